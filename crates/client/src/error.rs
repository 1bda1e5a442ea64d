//! What an operation refuses or cannot do itself, beside the failures of the parts that it is made of.

use std::path::PathBuf;

use hush_base::{Cause, Kind};
use hush_keeper::SetName;

use crate::run::project;

const OPEN_BY_HAND: &str = "show the address to the user, who can open it";

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum ClientError {
    #[error("the dialog program lies where any program of yours could swap it")]
    #[diagnostic(help(
        "give the passphrase at a terminal, with `hush unlock`, or install zenity for the whole system"
    ))]
    ReplaceableDialog,
    #[error("no passphrase was given")]
    NoPassphrase,
    #[error("{file}: {cause}")]
    #[diagnostic(help("nothing was taken from it; correct it and try again"))]
    BadFile { file: String, cause: String },
    #[error("{set} does not fit a file: {cause}")]
    #[diagnostic(help("change one value with `hush vault add --force`"))]
    NotEditable { set: SetName, cause: String },
    #[error("the edit has a mistake: {0}")]
    BadEdit(String),

    #[error("{0} is not covered: only the machine that holds a set can allow it")]
    #[diagnostic(help("there, `hush approvals share PEER SET --grants` lets an approval last"))]
    NotAllowableHere(String),

    #[error("{} has no .env file with values", .0.display())]
    #[diagnostic(help("run this where they are, or store another file with `hush vault import FILE --set SET`"))]
    NoEnvFile(PathBuf),
    #[error("{first} and {second} would both be the set {set}")]
    #[diagnostic(help("nothing was stored; rename or merge them"))]
    TwoFilesForOneSet { first: String, second: String, set: SetName },
    #[error("this folder's name cannot be a set's")]
    #[diagnostic(help("choose one with --name NAME"))]
    BadFolderName,
    #[error("{file} has changed since it was read, so nothing was deleted")]
    #[diagnostic(help("store it again: hush vault import {file} --set {set} --force"))]
    FileChanged { file: String, set: SetName },

    #[error("no name is asked for")]
    #[diagnostic(help("name each secret that you need, such as STRIPE_KEY"))]
    NothingAsked,
    #[error("an ask cannot let requests pass unasked")]
    #[diagnostic(help("the user can, with `hush vault bind --allow`"))]
    AskAllowsRequests,
    #[error("nothing is pending under that handle")]
    #[diagnostic(help("its result was returned already, or hush has restarted; hush_list shows what is stored"))]
    NothingPending,
    #[error("the file of ask {0} is damaged")]
    DamagedAsk(String),
    #[error("{} is a folder", .0.display())]
    #[diagnostic(help("pack it into one file with tar or zip"))]
    IsFolder(PathBuf),

    #[error("there is no command")]
    #[diagnostic(help("name a program"))]
    NoCommand,
    #[error("-e needs a {}, and there is none here or above", project::FILE)]
    #[diagnostic(help("make one with `hush init`, or name a set with -s"))]
    NoProject,
    #[error("{} has no default sets", .0.display())]
    NoDefaultSets(PathBuf),
    #[error("{} has no environment named {name}", file.display())]
    NoSuchEnvironment { file: PathBuf, name: SetName },
    #[error("-e takes the name of an environment")]
    #[diagnostic(help("for a setting, use --env NAME=VALUE"))]
    BadEnvironment,
    #[error("--env takes NAME=VALUE")]
    #[diagnostic(help("write it as --env PORT=3001; an environment is chosen with -e"))]
    BadSetting,

    #[error("cannot listen on loopback: {0}")]
    CannotListen(String),
    #[error("cannot reach the shield that this command runs in: {cause}")]
    #[diagnostic(help("it may have ended; a host or sandbox must pass on {variable}, and allow loopback"))]
    ShieldUnreachable { cause: String, variable: &'static str },
    #[error("this command does not run inside a shield")]
    NotInShield,
    #[error("this folder is another team's than the shield's")]
    #[diagnostic(help("work in {}, or ask your user to start a shield in this one", .0.display()))]
    OtherTeam(PathBuf),
    #[error("this command runs inside `hush shield`, which does not have the set {0}")]
    #[diagnostic(help("ask your user to start the shield with -s {0} too"))]
    SetNotInShield(String),
    #[error("this shield has the sets {has}, and not {wanted}")]
    OutsideShieldsSets { has: String, wanted: SetName },
    #[error("the vault has locked, so nobody can be asked until `hush unlock` is run outside the shield")]
    LockedDuringShield,
    #[error("--env-file does not work inside `hush shield`, whose proxy no container can reach")]
    #[diagnostic(help("ask your user to run this outside it"))]
    EnvFileInShield,
    #[error("--file names a secret that the shield has not set")]
    #[diagnostic(help("start the shield with --pass for it"))]
    FileNotInShield,
    #[error("a passphrase is needed, and none is asked for from inside the shield")]
    #[diagnostic(help("ask the user to do this with the hush command outside it"))]
    PassphraseInShield,
    #[error("hush opens no browser here")]
    #[diagnostic(help("{OPEN_BY_HAND}"))]
    NoBrowser,
    #[error("the shield opens only http and https addresses")]
    #[diagnostic(help("{OPEN_BY_HAND}"))]
    NotAWebAddress,
}

impl Cause for ClientError {
    fn kind(&self) -> Kind {
        use ClientError::*;
        match self {
            BadFolderName
            | NothingAsked
            | NothingPending
            | IsFolder(_)
            | NoCommand
            | NoProject
            | NotAllowableHere(_)
            | BadEnvironment
            | BadSetting
            | NoDefaultSets(_)
            | NoSuchEnvironment { .. }
            | OutsideShieldsSets { .. }
            | NotInShield
            | EnvFileInShield
            | FileNotInShield
            | NotAWebAddress => Kind::Usage,
            ReplaceableDialog | NoPassphrase | AskAllowsRequests | OtherTeam(_) | SetNotInShield(_)
            | PassphraseInShield | LockedDuringShield => Kind::Refused,
            _ => Kind::Failed,
        }
    }
}
