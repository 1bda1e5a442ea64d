//! Putting one verified request to the person, and turning what they do into an answer.

use std::sync::Arc;
use std::time::Duration;

use hush_base::journal::Event;
use hush_base::{Context, Error, Kind, Result};
use hush_prompt::Question;
use hush_proto::relay::{Answer, Decision, Reason, Via};

use super::{Arrival, Biometry, Listener, title};
use crate::asking::show;
use crate::clock::{now, time_until};
use crate::{Peer, Refusal, dismiss_on, peers};

const NOTICE_LIFE: Duration = Duration::from_secs(30);

pub(super) struct Prompt {
    pub listener: Arc<Listener>,
    /// Cancelled when the request is withdrawn.
    pub context: Context,
    pub peer: Peer,
    pub arrival: Arrival,
}

impl Prompt {
    /// Calls `send` at most once. A request that expires or is withdrawn gets no answer.
    pub fn run(&self, send: impl FnOnce(Answer)) {
        let received = &self.arrival.received;
        let what = format!("for {}: {}", self.peer.name, title(received.request()));
        let outcome = if received.request().forward.is_some() { self.release() } else { self.ask() };
        match outcome {
            Ok(answer) => {
                let how = if answer.via == Via::None { " (by a grant)" } else { "" };
                self.tell(Event::Approved, &format!("allowed {what}{how}"));
                send(answer);
            }
            Err(error) if error.kind() == Kind::Cancelled => {}
            Err(error) => self.deny(&what, &error, send),
        }
    }

    fn ask(&self) -> Result<Answer> {
        let (request, screen) = (self.arrival.received.request(), &self.listener.screen());
        let fingerprint = self.listener.biometry.uses_reader(screen, request.biometry)?;
        let host = Some(&request.host).filter(|host| !host.is_empty() && **host != self.peer.name);
        let question = Question {
            who: self.peer.name.clone(),
            what: request.summary.clone(),
            detail: request.detail.iter().cloned().chain(host.map(|host| format!("host: {host}"))).collect(),
            code: request.code.clone(),
            // `hush allow` asks for hours, which its summary gives.
            once: request.action != "allow",
            grant: request.ttl_seconds.map(|seconds| Duration::from_secs(seconds.into())),
            timeout: time_until(request.expires),
        };
        let consent = show(&self.context, screen, &question, fingerprint)?;
        peers::refresh(&self.context.home, &self.peer)?.ok_or(Refusal::Denied { by: "unpairing".into() })?;
        let decision = if consent.for_a_while() { Decision::Session } else { Decision::Once };
        Ok(self.arrival.received.answer(decision, consent.via(), now()))
    }

    fn release(&self) -> Result<Answer> {
        let Listener { holder, biometry, .. } = &*self.listener;
        let released = holder.release(&self.context, &self.peer, &self.arrival, self.listener.screen(), *biometry)?;
        let mut answer = self.arrival.received.answer(released.decision, released.via, now());
        answer.values = Some(released.values);
        Ok(answer)
    }

    fn deny(&self, what: &str, error: &Error, send: impl FnOnce(Answer)) {
        let received = &self.arrival.received;
        let (via, reason, why) = match error.variant() {
            Some(Refusal::TimedOut { .. }) => return self.tell(Event::Refused, &format!("no answer {what}")),
            Some(Refusal::Denied { .. }) => (Via::Dialog, None, error.cause()),
            Some(Refusal::NoFingerprint) => {
                (Via::None, (!received.request().biometry).then_some(Reason::Failed), self.why_no_fingerprint().into())
            }
            Some(Refusal::NotShared(_)) => (Via::None, Some(Reason::NotShared), "not shared with it".into()),
            Some(Refusal::TooLarge(_)) => (Via::None, Some(Reason::TooLarge), "too large to forward".into()),
            _ => (Via::None, Some(Reason::Failed), error.to_string()),
        };
        let failed = reason == Some(Reason::Failed);
        let denied = format!("{} {what} ({why})", if failed { "could not answer" } else { "denied" });
        self.tell(Event::Refused, &denied);
        // A plain requester would take this for a person's Deny, and stop waiting for its other approvers.
        if !(failed && self.peer.is_plain()) {
            let mut answer = received.answer(Decision::Deny, via, now());
            answer.reason = reason;
            send(answer);
        }
        if error.variant() == Some(&Refusal::NoFingerprint) {
            let (dismiss, _hook) = dismiss_on(&self.context.cancel);
            _ = self.listener.screen.notice(&format!("hush {denied}"), NOTICE_LIFE, &dismiss);
        }
    }

    fn why_no_fingerprint(&self) -> &'static str {
        match self.listener.biometry {
            Biometry::Off => "it needs a fingerprint, and the listener runs with --biometry off",
            _ => "it needs a fingerprint, and this machine has no reader with an enrolled finger",
        }
    }

    fn tell(&self, event: Event, text: &str) {
        self.context.record(event, text);
        self.context.ui.note(text);
    }
}
