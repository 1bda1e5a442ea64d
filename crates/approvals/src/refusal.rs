//! Each way in which asking ends with no Allow.

use hush_base::{Cause, Kind};
use hush_proto::relay::MAX_FORWARDED_BYTES;
use serde::{Deserialize, Serialize};

pub const HOW_TO_PAIR: &str = "pair a laptop or phone with `hush approvals pair --relay URL`";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, miette::Diagnostic)]
pub enum Refusal {
    #[error("denied by {by}")]
    Denied { by: String },
    /// `ignored` says why each message that came was not believed. The journal lists those.
    #[error("timed out with no approval")]
    #[diagnostic(help("try again; {}", asked.advice()))]
    TimedOut { asked: Asked, ignored: Vec<String> },
    #[error("this needs an approval, and there is nobody to ask: no screen here and no paired approver")]
    #[diagnostic(help("{}", HOW_TO_PAIR))]
    NobodyToAsk,
    #[error("this change needs an approval, and this machine no longer has anyone to ask")]
    #[diagnostic(help("do it at this machine's screen, or see \"A lost approver\" in docs/approvals.md"))]
    NobodyLeft,
    #[error("over SSH or with HUSH_APPROVER=paired, only a paired approver is asked, and there is none")]
    #[diagnostic(help("{}", HOW_TO_PAIR))]
    NobodyPaired,
    #[error("this needs a fingerprint, and no approver that is left can read one")]
    #[diagnostic(help("enrol a finger, or {}", HOW_TO_PAIR))]
    NoFingerprint,
    #[error("the approval dialog failed: {0}")]
    #[diagnostic(help("check that DISPLAY names your screen, or {}", HOW_TO_PAIR))]
    DialogFailed(String),
    #[error("the fingerprint reader failed: {0}")]
    #[diagnostic(help("try again, or {}", HOW_TO_PAIR))]
    ReaderFailed(String),
    #[error("{0} could not put this to its person")]
    #[diagnostic(help("the listener on {0} says why"))]
    CouldNotAsk(String),
    #[error("{0} has ended its pairing, and nobody else can allow this")]
    #[diagnostic(help("{}", HOW_TO_PAIR))]
    Left(String),
    #[error("too few of the approvers that this needs are still paired")]
    #[diagnostic(help("pair the same devices again, or see \"A lost approver\" in docs/approvals.md"))]
    TooFewApprovers,
    #[error("this request is too long for {0} to show whole")]
    #[diagnostic(help("shorten it, for example by putting the command in a script"))]
    TooLong(String),
    #[error("{0} cannot forward sets")]
    #[diagnostic(help("only `hush approvals listen` can; pair with a machine that runs it"))]
    CannotForward(String),
    #[error("{0} shares no such set with this machine")]
    #[diagnostic(help("on {0}, run `hush approvals share PEER SET`"))]
    NotShared(String),
    #[error("the sets asked of {0} are too large to forward")]
    #[diagnostic(help("names and values may take {} KiB in all; share a smaller set", MAX_FORWARDED_BYTES / 1024))]
    TooLarge(String),
    #[error("{0} could not release the sets")]
    #[diagnostic(help("the listener on {0} says why"))]
    NotReleased(String),
}

impl Cause for Refusal {
    fn kind(&self) -> Kind {
        Kind::Refused
    }
}

impl Refusal {
    /// The refusal as the journal keeps it.
    pub fn for_the_record(&self) -> String {
        let Self::TimedOut { ignored, .. } = self else { return self.to_string() };
        ignored.iter().fold(self.to_string(), |text, why| format!("{text}; ignored a message because {why}"))
    }
}

/// Who was asked, and did not answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Asked {
    ThisScreen,
    Phones,
    Laptops,
    PhonesAndLaptops,
}

impl Asked {
    fn advice(self) -> &'static str {
        match self {
            Self::ThisScreen => "the dialog is on this machine's screen, maybe behind another window",
            Self::Phones => "open the hush app on the phone",
            Self::Laptops => "an approver's laptop must run `hush approvals listen`",
            Self::PhonesAndLaptops => "open the hush app on the phone, or run `hush approvals listen` on the laptop",
        }
    }
}
