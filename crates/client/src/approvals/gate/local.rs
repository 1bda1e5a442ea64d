//! Asking the person at this machine.

use std::fs::File;
use std::time::Duration;

use hush_prompt::{Answer, Dismiss, Question, Screen};
use hush_proto::relay::{Millis, Via};

use super::{Consent, Refusal, Stop, THIS_SCREEN};
use crate::approvals::{after, now, time_until};
use crate::{Cancel, Client, Hook};

const TURN_POLL: Duration = Duration::from_millis(100);

/// Waits until no other process of this user has a dialog up, so that a flood shows one at a time.
pub(super) fn take_turn(client: &Client, deadline: Millis) -> Result<File, Stop> {
    loop {
        if let Some(turn) = client.home.try_lock("relay/screen")? {
            return Ok(turn);
        }
        if time_until(deadline).is_zero() {
            return Err(Stop::timed_out());
        }
        client.cancel.sleep(TURN_POLL)?;
    }
}

/// Takes a dialog off the screen when `cancel` fires, for as long as the hook is kept.
pub fn dismiss_on(cancel: &Cancel) -> (Dismiss, Hook) {
    let dismiss = Dismiss::default();
    let trigger = dismiss.clone();
    (dismiss, cancel.on_fire(move || trigger.fire()))
}

pub(in crate::approvals) fn consult(
    screen: &Screen,
    question: &Question,
    fingerprint: bool,
    cancel: &Cancel,
) -> Result<Consent, Stop> {
    let deadline = after(now(), question.timeout);
    let (dismiss, _hook) = dismiss_on(cancel);
    let (answer, via) = if fingerprint {
        (screen.ask_with_fingerprint(question, &dismiss), Via::Biometry)
    } else {
        (screen.ask(question, &dismiss), Via::Dialog)
    };
    cancel.check()?;
    match answer {
        Ok(Answer::Once | Answer::ForAWhile) if now() > deadline => Err(Stop::timed_out()),
        Ok(Answer::Once) => Ok(Consent { peer: None, via, for_a_while: false }),
        Ok(Answer::ForAWhile) => Ok(Consent { peer: None, via, for_a_while: question.grant.is_some() }),
        Ok(Answer::Deny) => Err(Refusal::Denied { by: THIS_SCREEN.into() }.into()),
        Ok(Answer::TimedOut | Answer::Withdrawn) => Err(Stop::timed_out()),
        Err(hush_prompt::Error::NoMatch) => Err(Refusal::Denied { by: "the fingerprint reader".into() }.into()),
        Err(cause) => Err(Refusal::DialogFailed(cause.to_string()).into()),
    }
}
