//! What the keeper refuses or cannot do, beside the refusals of those whom it asks.

use hush_base::{Cause, Kind};
use hush_proto::relay::MAX_FORWARDED_BYTES;
use hush_vault::{Ref, Rule, SecretRef, SetName};

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum KeeperError {
    #[error("HUSH_APPROVAL_TIMEOUT is not a number of seconds from 1 to 600")]
    #[diagnostic(help("correct it, or unset it"))]
    BadTimeout,
    #[error("HUSH_APPROVER can only be `paired`")]
    #[diagnostic(help("correct it, or unset it"))]
    BadApprover,
    // The name is not quoted: it may be a value, given by mistake for its name.
    #[error("--file names a secret that is not in these sets: {0}")]
    #[diagnostic(help("give the name alone, as `hush vault ls` shows it, and its set with -s"))]
    NoSuchFile(String),
    #[error("--pass names a secret that is not in these sets: {0}")]
    #[diagnostic(help("give the name alone, as `hush vault ls` shows it, and its set with -s"))]
    NoSuchPass(String),
    #[error("{0} is bound, and the shield never hands a bound key over")]
    #[diagnostic(help("use its stand-in, or first unbind it with `hush vault bind SET/{0} --rm`"))]
    BoundIsNotPassed(String),
    #[error("a command that is not confined could read this vault's key, which is a file")]
    #[diagnostic(help("give the vault a passphrase first: hush vault protect"))]
    UnconfinedWithFileKey,
    #[error("{0} has a binding that this hush does not understand")]
    #[diagnostic(help("upgrade hush on this machine"))]
    UnknownBinding(String),
    #[error("{0} is larger than the 128 KiB that an environment variable can hold")]
    #[diagnostic(help("pass it as a file: hush run --file {0}, or keep it in another set"))]
    TooLargeForEnvironment(String),
    #[error("nobody could meet the rule {0}, and it could then not be changed back")]
    #[diagnostic(help("nothing was changed; first enrol a finger here, or pair a phone that has a passkey"))]
    CannotBeMet(Rule),
    #[error("{name} can give no fingerprint, which the rule of {set} demands, so it was not paired")]
    #[diagnostic(help("pair a device that has a reader or a passkey first, or run `hush vault rule {set} ask`"))]
    FirstApproverGivesNoFingerprint { name: String, set: SetName },
    #[error("{0} is reserved for one login, and is never asked")]
    #[diagnostic(help("pair it again with `hush approvals pair`"))]
    Reserved(String),
    #[error("{0} and {1} are the same device")]
    #[diagnostic(help("name each approver once"))]
    SameDevice(String, String),
    #[error("two approvers are called {0}, so one of them was written outside hush")]
    #[diagnostic(help("recover without keeping that name, and pair the real one again"))]
    Namesakes(String),
    #[error("hush has been upgraded since this program started")]
    #[diagnostic(help("start it again"))]
    Outdated,
    #[error("{0} cannot ask for forwarded sets")]
    #[diagnostic(help("install this hush there, and pair again"))]
    CannotAskForSets(String),
    #[error("{0} is too large to forward")]
    #[diagnostic(help("names and values may take {} KiB in all; share a smaller set", MAX_FORWARDED_BYTES / 1024))]
    TooLargeToForward(SetName),
    #[error("{set} is not shared with {peer}")]
    #[diagnostic(help("`hush approvals ls` lists what is"))]
    NotShared { set: SetName, peer: String },
    #[error("the answer to ask {handle} was refused: {why}")]
    #[diagnostic(help("nothing was stored; drop it with `hush links revoke --force {handle}`, and ask again"))]
    BadAnswer { handle: String, why: String },
    #[error("a set can only go to a set")]
    #[diagnostic(help("end the second name with / too"))]
    SetIntoSecret,
    #[error("{0} is there already")]
    #[diagnostic(help("name another place"))]
    SamePlace(Ref),
    #[error("{0} is a team's set, which git keeps, so nothing moves in or out of it in one step")]
    #[diagnostic(help("use `hush vault cp` and `hush vault rm`, or take a change back with git"))]
    OnlyCopiedForTeams(SetName),
    #[error("{0} is a team's set, whose past git keeps")]
    #[diagnostic(help("leave out --purge, and change the secret where it was issued"))]
    NotPurgedForTeams(SetName),
    #[error("there is no such change to undo")]
    #[diagnostic(help("`hush vault history` lists those of the last 30 days; a whole set is written SET/"))]
    NothingToUndo,
    #[error("{0} has been moved or removed since, so it cannot be moved back")]
    #[diagnostic(help("undo that first; `hush vault history {0}` shows it"))]
    GoneSince(SecretRef),
    #[error("the vault has a set named {0} already, with other values than its file")]
    #[diagnostic(help(
        "nothing was stored; for another project, add --name NAME. For this one, use `hush vault import FILE --set {0} --force`"
    ))]
    HoldsOtherValues(SetName),
    #[error("{file} would replace stored secrets with empty values: {names}")]
    #[diagnostic(help("nothing was stored; take those lines out, or first remove the secrets with `hush vault rm`"))]
    Blanked { file: String, names: String },
    #[error("the set {0} does not read back as it was stored")]
    #[diagnostic(help("keep your files, and check the disk that the vault is on"))]
    NotReadBack(SetName),
    #[error("{at} is not bound to {host}, so git does not get it")]
    #[diagnostic(help("if it is meant for that host: hush vault bind {at} {host}"))]
    NotBoundTo { at: SecretRef, host: String },
    #[error("no grant has that id")]
    #[diagnostic(help("`hush approvals grants` lists them"))]
    NoSuchGrant,
    #[error("the set {0} has the rule {1}, which asks every time")]
    #[diagnostic(help("`hush allow` is for sets whose rule is ask; leave this one out"))]
    NotAllowable(SetName, Rule),
    #[error("this command is in no terminal session that a grant could cover")]
    #[diagnostic(help("cover a folder instead: hush allow --dir ."))]
    NoSession,
    #[error("a grant lasts from a minute to 24 hours")]
    #[diagnostic(help("choose a time such as 8h"))]
    BadGrantLife,
    #[error("the vault stays unlocked from a second to 7 days")]
    #[diagnostic(help("choose a time such as 12h"))]
    BadUnlockLife,
    #[error("this needs a terminal, where it shows what it is about to do")]
    #[diagnostic(help("run it in one"))]
    NeedsTerminal,
    #[error("the vault's key is a file, so there is no passphrase")]
    #[diagnostic(help("`hush vault protect` gives it one; for a lost approver, see docs/approvals.md"))]
    NotProtected,
    #[error("this vault's key has no seal")]
    #[diagnostic(help("`hush unlock` gives it one; if it had one, key.age is an old copy, so put the right one back"))]
    NotSealed,
    #[error("there is no vault yet")]
    #[diagnostic(help("start with `hush init` or `hush vault add`"))]
    NoVault,
    #[error("another command is still asking for the vault's passphrase")]
    #[diagnostic(help("answer or end that one, then run this again"))]
    UnlockPending,
    #[error("the keeper stopped before it had answered")]
    #[diagnostic(help("run the command again"))]
    Stopped,
    #[error("the keeper does not answer")]
    #[diagnostic(help("end it with `hush lock`, then run the command again"))]
    Unresponsive,
    #[error("another keeper holds this HUSH_HOME, and cannot be reached from here")]
    #[diagnostic(help("run `hush lock` where it was unlocked, or give this machine a HUSH_HOME of its own"))]
    HeldElsewhere,
    #[error("cannot start or reach the keeper: {0}")]
    #[diagnostic(help("check that HUSH_HOME is yours and writable"))]
    Unreachable(String),
}

impl Cause for KeeperError {
    fn kind(&self) -> Kind {
        use KeeperError::*;
        match self {
            BadTimeout | BadApprover | NoSuchFile(_) | NoSuchPass(_) | BoundIsNotPassed(_) | Reserved(_)
            | SetIntoSecret | SamePlace(_) | SameDevice(..) | NotAllowable(..) | NoSession | BadGrantLife
            | BadUnlockLife | NeedsTerminal => Kind::Usage,
            _ => Kind::Failed,
        }
    }
}
