//! What the command line refuses before any operation begins: its arguments, its input and its surroundings.

use std::path::PathBuf;
use std::process::ExitStatus;

use hush_client::{Cause, Kind};
use hush_keeper::{SecretName, SecretRef, SetName};

pub(crate) const CHOOSE_EDITOR: &str = "set VISUAL or EDITOR to one that waits, such as nano or `code --wait`";

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum CliError {
    #[error("expected a time such as 30m, 12h or 3d")]
    BadTime,
    #[error("{flag} cannot use that address")]
    #[diagnostic(help("{why}"))]
    BadAddress { flag: &'static str, why: String },
    #[error("cannot ask for \"{0}\": this command has neither the keyboard nor a screen")]
    #[diagnostic(help(
        "run it in the foreground of a terminal; for the vault, `hush unlock` there serves for the day"
    ))]
    NowhereToType(String),
    #[error("a secret is never taken from an argument, which other programs can see")]
    #[diagnostic(help("pipe it in, or run `hush send` alone and type it; for a file, use --file PATH"))]
    SecretInArgument,

    #[error("a value is never an argument, where ps and the shell's history would show it")]
    #[diagnostic(help("give only the name, then type the value or pipe it in"))]
    ValueInArgument,
    #[error("the value is empty, so nothing was stored")]
    #[diagnostic(help("check where it comes from"))]
    EmptyValue,
    #[error("{0} holds no values, so nothing was stored")]
    #[diagnostic(help("check that it is the right file, and that its lines are not commented out"))]
    NoValues(String),
    #[error("{file} has no {name}")]
    #[diagnostic(help("give --plain a name from that file"))]
    NoSuchPlain { file: String, name: SecretName },
    #[error("{0}/ is a whole set")]
    WholeSet(SetName),
    #[error("the last word is not a mark")]
    #[diagnostic(help("end with secret, plain, auto, file, no-file, pass or no-pass"))]
    NotAMark,
    #[error("{0} is not bound")]
    #[diagnostic(help("name its hosts: hush vault bind {0} HOST"))]
    NotBound(SecretRef),
    #[error("cannot start the editor")]
    #[diagnostic(help("{CHOOSE_EDITOR}"))]
    NoEditor,
    #[error("the editor ended with {0}")]
    EditorEnded(ExitStatus),
    #[error("{0} goes only to an https host")]
    #[diagnostic(help("give the remote an https:// address"))]
    RemoteNotHttps(SecretRef),
    #[error("{0} or --user is not one line of text")]
    #[diagnostic(help("store the token alone"))]
    NotOneLine(SecretRef),
    #[error("a machine has no join code")]
    #[diagnostic(help("leave out either the code or --machine"))]
    MachineWithCode,

    #[error("the summary is empty")]
    #[diagnostic(help("say what the person is asked to allow"))]
    EmptySummary,
    #[error("no dialog can be shown here")]
    #[diagnostic(help("use `hush approvals listen --terminal`; on a Linux desktop, install zenity or kdialog"))]
    NoDialog,
    #[error("that is not a pairing code")]
    #[diagnostic(help("{0}"))]
    NotAPairingCode(hush_proto::relay::BadCode),
    #[error("{} is there already, and differs", .0.display())]
    #[diagnostic(help("choose an empty folder, or add --force to replace the app's files"))]
    AppFileDiffers(PathBuf),

    #[error("--host names no address")]
    #[diagnostic(help("give one such as 127.0.0.1"))]
    BadHost,
    #[error("this user has no data directory")]
    #[diagnostic(help("name one with --data"))]
    NoDataFolder,
    #[error("a create token is required, but HUSH_CREATE_TOKEN is not set")]
    #[diagnostic(help("set it to a long random value, such as the output of `openssl rand -hex 32`"))]
    NoCreateToken,
    #[error("HUSH_RELAY_TOKEN must be 22 or more letters, digits, - or _")]
    #[diagnostic(help("set it to the output of `openssl rand -hex 16`, or unset it to let anyone use the relay"))]
    BadRelayToken,
}

impl Cause for CliError {
    fn kind(&self) -> Kind {
        use CliError::*;
        match self {
            EmptyValue | NoValues(_) | NotBound(_) | NoEditor | RemoteNotHttps(_) | NotOneLine(_) | NoDialog
            | AppFileDiffers(_) => Kind::Failed,
            NowhereToType(_) => Kind::Refused,
            EditorEnded(_) => Kind::Cancelled,
            _ => Kind::Usage,
        }
    }
}
