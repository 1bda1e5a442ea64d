//! Asking the person at this machine.

use std::fs::File;
use std::time::{Duration, Instant};

use hush_base::{Cancel, Context, Hook, Result};
use hush_prompt::{Answer, Dismiss, Question, Screen};
use hush_proto::relay::Via;

use super::{Consent, Inquiry, THIS_SCREEN};
use crate::clock::{after, now, time_until};
use crate::{Asked, Refusal};

const TURN_POLL: Duration = Duration::from_millis(100);

/// Takes a dialog off the screen when `cancel` fires, for as long as the hook is kept.
pub fn dismiss_on(cancel: &Cancel) -> (Dismiss, Hook) {
    let dismiss = Dismiss::default();
    let trigger = dismiss.clone();
    (dismiss, cancel.on_fire(move || trigger.fire()))
}

impl Inquiry<'_> {
    /// `None` while another command in this `queue` has a dialog up, so that a flood shows one at a time.
    pub fn try_turn(&self, queue: &str) -> Result<Option<File>> {
        self.context.home.try_lock(&format!("relay/{queue}"))
    }

    /// `None` if the turn has not come within `patience`.
    pub fn wait_for_turn(&self, queue: &str, patience: Duration) -> Result<Option<File>> {
        let started = Instant::now();
        loop {
            if time_until(self.deadline).is_zero() {
                return Err(timed_out().into());
            }
            self.context.cancel.sleep(TURN_POLL)?;
            let turn = self.try_turn(queue)?;
            if turn.is_some() || started.elapsed() >= patience {
                return Ok(turn);
            }
        }
    }

    pub fn ask_screen(&self, screen: &Screen, fingerprint: bool) -> Result<Consent> {
        let question = Question {
            who: self.who.clone(),
            what: self.wording.summary.clone(),
            detail: self.detail_with_grant().into_iter().map(|line| line.text).collect(),
            code: self.code.clone(),
            once: self.lasts.is_none(),
            grant: self.lasts.or(self.grant.as_ref().map(|offer| offer.life)),
            timeout: time_until(self.deadline),
        };
        show(self.context, screen, &question, fingerprint)
    }
}

pub(crate) fn show(context: &Context, screen: &Screen, question: &Question, fingerprint: bool) -> Result<Consent> {
    let deadline = after(now(), question.timeout);
    let (dismiss, _hook) = dismiss_on(&context.cancel);
    let (answer, via) = match fingerprint {
        true => (screen.ask_with_fingerprint(question, &dismiss), Via::Biometry),
        false => (screen.ask(question, &dismiss), Via::Dialog),
    };
    context.cancel.check()?;
    let refusal = match answer {
        Ok(answer @ (Answer::Once | Answer::ForAWhile)) if now() <= deadline => {
            let for_a_while = answer == Answer::ForAWhile && question.grant.is_some();
            return Ok(Consent { peer: None, via, for_a_while });
        }
        Ok(Answer::Deny) => Refusal::Denied { by: THIS_SCREEN.into() },
        Ok(_) => timed_out(),
        Err(hush_prompt::Error::NoMatch) => Refusal::Denied { by: "the fingerprint reader".into() },
        Err(hush_prompt::Error::Reader(cause)) => Refusal::ReaderFailed(cause),
        Err(cause) => Refusal::DialogFailed(cause.to_string()),
    };
    Err(refusal.into())
}

fn timed_out() -> Refusal {
    Refusal::TimedOut { asked: Asked::ThisScreen, ignored: Vec::new() }
}
