//! Asking paired approvers, all at once, until every goal is met or one cannot be.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use hush_base::{Cancel, CancelOnDrop, Context, Result};
use hush_proto::relay::{Allow, Cap, Decision, Device, Millis, Reason, Rejection, Ruling, SignKey, Verdict, Via, Why};

use super::addressed::Addressed;
use super::{Allowed, Consent, Goal, Inquiry};
use crate::clock::{now, time_until};
use crate::mailbox::{KeptMessage, PAGES_IN_FLIGHT};
use crate::{Asked, Peer, Refusal, goodbye, peers, push};

/// How long a dead relay may hold up a decision that has been made.
const WITHDRAW_WAIT: Duration = Duration::from_secs(2);

/// What the reader of one approver's box heard, or `None` for a cancel.
type Event = Option<(usize, Result<Vec<String>>)>;

/// Is told of each approver that answers by leaving.
type OnGoodbye<'a> = &'a dyn Fn(&Peer) -> Result<()>;

struct Round<'a> {
    context: &'a Context,
    device: Device,
    goals: &'a [Goal],
    on_goodbye: OnGoodbye<'a>,
    requests: Vec<Addressed>,
    /// By request. `None` is an answer that is no Allow.
    answers: BTreeMap<usize, Option<Allow>>,
    ignored: Vec<Rejection>,
    unreachable: BTreeSet<usize>,
}

impl Inquiry<'_> {
    /// Asks those of `approvers` whom the goals name, until every goal is met.
    pub fn ask_approvers(&self, approvers: &[Peer], goals: &[Goal], on_goodbye: OnGoodbye) -> Result<Allowed> {
        let mut round = self.round(approvers, goals, on_goodbye)?;
        let names: Vec<_> = round.requests.iter().map(|request| request.peer.name.as_str()).collect();
        self.context.ui.awaiting_approval(&self.code, &names.join(", "));
        let outcome = round.run(self.deadline);
        round.withdraw(match outcome.as_ref().map_err(|error| error.variant()) {
            Err(Some(Refusal::TimedOut { .. })) => Why::Expired,
            Err(None) => Why::Cancelled,
            _ => Why::Answered,
        });
        outcome?;

        let (mut consents, mut sets) = (Vec::new(), BTreeMap::new());
        for (index, request) in round.requests.into_iter().enumerate() {
            let Some(allow) = round.answers.remove(&index).flatten() else { continue };
            let for_a_while = allow.decision() == Decision::Session;
            consents.push(Consent { peer: Some(request.peer), via: allow.via(), for_a_while });
            sets.extend(request.sets.into_iter().zip(allow.into_parcel().0));
        }
        // A key that is paired twice could allow through the pairing that was not asked for the sets.
        let mut wanted = self.forwarded.iter().enumerate().filter(|_| goals.iter().any(|goal| goal.forwards));
        match wanted.find(|(position, _)| !sets.contains_key(position)) {
            Some((_, missing)) => Err(Refusal::NotReleased(missing.peer.clone()).into()),
            None => Ok(Allowed { consents, forwarded: sets.into_values().collect() }),
        }
    }

    fn round<'a>(&'a self, approvers: &[Peer], goals: &'a [Goal], on_goodbye: OnGoodbye<'a>) -> Result<Round<'a>> {
        let (context, device) = (self.context, peers::device(&self.context.home)?);
        let (mut requests, mut obstacle) = (Vec::new(), Refusal::TooFewApprovers);
        for peer in approvers {
            let own: Vec<_> = goals.iter().filter(|goal| goal.voters.contains(&peer.spk)).collect();
            if own.is_empty() {
                continue;
            }
            let (biometry, forward) = (own.iter().any(|goal| goal.fingerprint), own.iter().any(|goal| goal.forwards));
            match self.address(&device, peer.clone(), biometry, forward) {
                Ok(request) => requests.push(request),
                Err(refusal) => obstacle = refusal,
            }
        }
        let (answers, ignored, unreachable) = Default::default();
        let round = Round { context, device, goals, on_goodbye, requests, answers, ignored, unreachable };
        if round.is_within_reach() { Ok(round) } else { Err(obstacle.into()) }
    }
}

impl Round<'_> {
    /// `Ok` only once every goal is met.
    fn run(&mut self, deadline: Millis) -> Result<()> {
        let (tell, events) = mpsc::sync_channel::<Event>(PAGES_IN_FLIGHT);
        let stop = CancelOnDrop::default();
        self.context.cancel.check()?;
        (0..self.requests.len()).for_each(|index| self.send(index, &stop.0, tell.clone()));
        let _hook = self.context.cancel.on_fire(move || _ = tell.try_send(None));
        loop {
            let event = events.recv_timeout(time_until(deadline));
            self.context.cancel.check()?;
            let Some((index, page)) = event.ok().flatten().filter(|_| now() <= deadline) else {
                return Err(self.timed_out().into());
            };
            match page {
                Ok(messages) => {
                    for wire in messages {
                        self.hear(index, &wire)?;
                        if self.short_by() == 0 {
                            return Ok(());
                        }
                    }
                }
                Err(trouble) if self.unreachable.insert(index) => {
                    self.context.ui.note(&format!("{}; still trying", trouble.cause()));
                }
                Err(_) => {}
            }
        }
    }

    fn timed_out(&self) -> Refusal {
        let silent = self.requests.iter().enumerate().filter(|(index, _)| !self.answers.contains_key(index));
        let is_phone: BTreeSet<bool> = silent.map(|(_, request)| request.peer.is_phone()).collect();
        let asked = match (is_phone.contains(&true), is_phone.contains(&false)) {
            (true, true) => Asked::PhonesAndLaptops,
            (true, false) => Asked::Phones,
            (false, _) => Asked::Laptops,
        };
        Refusal::TimedOut { asked, ignored: self.ignored.iter().map(Rejection::to_string).collect() }
    }

    fn send(&self, index: usize, stop: &Cancel, tell: SyncSender<Event>) {
        let Addressed { peer, wire, pending, .. } = &self.requests[index];
        let (context, expires) = (self.context.clone(), pending.request().expires);
        let (peer, message, stop) = (peer.clone(), KeptMessage::new(wire.clone()), stop.clone());
        thread::spawn(move || {
            let (outbox, inbox) = (peer.outbox(), peer.inbox());
            let posted = || {
                outbox.wrong_clock().inspect(|warning| context.ui.note(warning));
                thread::spawn(move || push::wake(&context, &peer, time_until(expires), None));
            };
            message.await_replies((&outbox, &inbox), &stop, posted, |page| _ = tell.send(Some((index, page))));
        });
    }

    fn hear(&mut self, index: usize, wire: &str) -> Result<()> {
        let Addressed { peer, pending, .. } = &self.requests[index];
        match pending.judge(wire, &self.device) {
            Ok(Ruling { verdict, push }) => {
                push::renew(&self.context.home, peer, push);
                match verdict {
                    Verdict::Allowed(allow) => self.allowed(index, allow),
                    Verdict::Denied { via, reason } => Ok(self.denied(index, via, reason)?),
                }
            }
            Err(Rejection::WrongKind) if goodbye::is_from(peer, wire, &self.device) => {
                goodbye::accept(self.context, peer)?;
                (self.on_goodbye)(peer)?;
                let refusal = Refusal::Left(peer.name.clone());
                self.answers.insert(index, None);
                if self.is_within_reach() { Ok(()) } else { Err(refusal.into()) }
            }
            Err(rejection) if rejection == Rejection::NotSealed || self.ignored.contains(&rejection) => Ok(()),
            Err(rejection) => {
                self.ignored.push(rejection);
                // Answers to earlier requests stay in the box, and are no news.
                if rejection != Rejection::OtherRequest {
                    self.context.ui.note(&format!("{}: ignored a message because {rejection}", peer.name));
                }
                Ok(())
            }
        }
    }

    fn allowed(&mut self, index: usize, allow: Allow) -> Result<()> {
        let peer = &self.requests[index].peer;
        if self.answers.contains_key(&index) {
            return Ok(());
        }
        // An approver that was removed during the wait has no say.
        if peers::refresh(&self.context.home, peer)?.is_none() {
            self.answers.insert(index, None);
            return if self.is_within_reach() { Ok(()) } else { Err(Refusal::TooFewApprovers.into()) };
        }
        self.answers.insert(index, Some(allow));
        match self.short_by() {
            0 if self.goals.iter().any(|goal| goal.needed > 1) => {
                self.context.ui.note(&format!("{} allowed", peer.name))
            }
            0 => {}
            more => self.context.ui.note(&format!("{} allowed; {more} more needed", peer.name)),
        }
        Ok(())
    }

    /// A Deny ends the round, unless it is for lack of a reader or a screen and others can still meet the goals.
    fn denied(&mut self, index: usize, via: Via, reason: Option<Reason>) -> Result<(), Refusal> {
        let Addressed { peer, pending, .. } = &self.requests[index];
        let (name, first) = (peer.name.clone(), self.answers.insert(index, None).is_none());
        let (news, if_last) = match reason {
            Some(Reason::NotShared) => return Err(Refusal::NotShared(name)),
            Some(Reason::TooLarge) => return Err(Refusal::TooLarge(name)),
            Some(Reason::Failed) if pending.request().forward.is_some() => return Err(Refusal::NotReleased(name)),
            Some(Reason::Failed) => (format!("{name} has dropped out"), Refusal::CouldNotAsk(name)),
            None if via == Via::None && pending.request().biometry => {
                (format!("{name} has no fingerprint to give"), Refusal::NoFingerprint)
            }
            None => return Err(Refusal::Denied { by: name }),
        };
        if first {
            self.context.ui.note(&news);
        }
        if self.is_within_reach() { Ok(()) } else { Err(if_last) }
    }

    fn short_by(&self) -> usize {
        self.short_given(|answer| matches!(answer, Some(Some(_))))
    }

    fn is_within_reach(&self) -> bool {
        self.short_given(|answer| !matches!(answer, Some(None))) == 0
    }

    /// The most Allows that any goal lacks, if the requests that `counts` are Allows.
    fn short_given(&self, counts: impl Fn(Option<&Option<Allow>>) -> bool) -> usize {
        let counted = self.requests.iter().enumerate().filter(|(index, _)| counts(self.answers.get(index)));
        let keys: BTreeSet<SignKey> = counted.map(|(_, request)| request.peer.spk).collect();
        self.goals.iter().map(|goal| goal.short_by(&keys)).max().unwrap_or(usize::MAX)
    }

    /// Takes the request off every screen that has not answered. If this is lost, it expires there.
    fn withdraw(&self, reason: Why) {
        let (done, all_done) = mpsc::channel::<()>();
        for (index, Addressed { peer, pending, .. }) in self.requests.iter().enumerate() {
            if !self.answers.contains_key(&index)
                && peer.can(Cap::Withdraw)
                && let Ok(wire) = pending.withdraw(&self.device, reason)
            {
                let (outbox, done) = (peer.outbox(), done.clone());
                thread::spawn(move || (outbox.post(&wire), drop(done)));
            }
        }
        drop(done);
        _ = all_done.recv_timeout(WITHDRAW_WAIT);
    }
}
