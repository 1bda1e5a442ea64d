//! Each way in which the gate says no.

use hush_proto::relay::{MAX_FORWARDED_BYTES, Rejection};

use crate::Error;

pub const HOW_TO_PAIR: &str = "pair a laptop or phone with `hush approvals pair --relay URL`";
pub(super) const LOST_APPROVER: &str = "see \"A lost approver\" in docs/approvals.md";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("denied by {by}")]
    Denied { by: String },
    /// The journal lists what was `ignored`.
    #[error("timed out with no approval{}", list(.ignored))]
    TimedOut { ignored: Vec<Rejection> },
    #[error("this needs an approval, and there is nobody to ask: no screen here and no paired approver")]
    NobodyToAsk,
    #[error("this change needs an approval, and this machine no longer has anyone to ask")]
    NobodyLeft,
    #[error("this needs a fingerprint, and no approver that is left can read one")]
    NoFingerprint,
    #[error("the approval dialog failed: {0}")]
    DialogFailed(String),
    #[error("{0} could not put this to its person")]
    CouldNotAsk(String),
    #[error("too few of the approvers that this needs are still paired")]
    TooFewApprovers,
    #[error("this request is too long for {0} to show whole")]
    TooLong(String),
    #[error("{0} cannot forward sets")]
    CannotForward(String),
    #[error("{0} shares no such set with this machine")]
    NotShared(String),
    #[error("the sets asked of {0} are too large to forward")]
    TooLarge(String),
    #[error("{0} could not release the sets")]
    NotReleased(String),
}

fn list(ignored: &[Rejection]) -> String {
    ignored.iter().map(|rejection| format!("; ignored a message because {rejection}")).collect()
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let error = Self::refused(&refusal);
        match refusal {
            Refusal::Denied { .. } => error,
            Refusal::TimedOut { .. } => Self::refused(Refusal::TimedOut { ignored: Vec::new() })
                .hint("try again; an approver's laptop must run `hush approvals listen`"),
            Refusal::NobodyToAsk => error.hint(HOW_TO_PAIR),
            Refusal::NobodyLeft => error.hint(format!("do it at this machine's screen, or {LOST_APPROVER}")),
            Refusal::NoFingerprint => error.hint(format!("enrol a finger, or {HOW_TO_PAIR}")),
            Refusal::DialogFailed(_) => error.hint(format!("check that DISPLAY names your screen, or {HOW_TO_PAIR}")),
            Refusal::TooFewApprovers => error.hint("pair the same devices again; `hush approvals ls` lists what is"),
            Refusal::TooLong(_) => error.hint("shorten it, for example by putting the command in a script"),
            Refusal::CannotForward(_) => {
                error.hint("only `hush approvals listen` can; pair with a machine that runs it")
            }
            Refusal::NotShared(peer) => error.hint(format!("on {peer}, run `hush approvals share PEER SET`")),
            Refusal::TooLarge(_) => error.hint(format!(
                "names and values may take {} KiB in all; share a smaller set",
                MAX_FORWARDED_BYTES / 1024
            )),
            Refusal::NotReleased(peer) | Refusal::CouldNotAsk(peer) => {
                error.hint(format!("the listener on {peer} says why"))
            }
        }
    }
}

/// Why asking ended with no Allow.
#[derive(Debug)]
pub(in crate::approvals) enum Stop {
    Refused(Refusal),
    Error(Error),
}

impl Stop {
    pub fn timed_out() -> Self {
        Self::Refused(Refusal::TimedOut { ignored: Vec::new() })
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
