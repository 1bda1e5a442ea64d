//! What the MCP server, its installer and the hook refuse themselves. None of it quotes an argument's value.

use std::path::PathBuf;

use hush_client::{Cause, Kind};
use hush_keeper::SecretRef;

use crate::hook::EVENT;
use crate::jobs::MAX_JOBS;

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum McpError {
    /// The library's own message would quote the frame.
    #[error("the MCP handshake failed")]
    #[diagnostic(help("a host starts this; see `hush mcp install`"))]
    Handshake,
    #[error("an argument is unknown")]
    #[diagnostic(help("{tool} takes: {known:?}"))]
    UnknownArgument { tool: String, known: Vec<String> },
    #[error("`{0}` is missing")]
    #[diagnostic(help("call again with it"))]
    MissingArgument(String),
    #[error("`{name}` must be {kind}")]
    #[diagnostic(help("nothing was done; call again"))]
    MistypedArgument { name: String, kind: &'static str },
    #[error("`timeout_seconds` must be 1 to {most}")]
    #[diagnostic(help("call again"))]
    BadTimeout { most: u64 },
    #[error("the host has not said which folder you work in")]
    #[diagnostic(help("nothing ran; call again with `cwd`"))]
    NoFolder,
    #[error("the host has several folders open")]
    #[diagnostic(help("nothing ran; call again with `cwd`"))]
    SeveralFolders,
    #[error("{} would go into the set {}, and this project uses {used}", at.name, at.set)]
    UnusedSet { at: SecretRef, used: String },
    #[error("{MAX_JOBS} such calls are pending")]
    #[diagnostic(help("hush_list shows them; end some with hush_stop"))]
    TooManyJobs,
    #[error("no job has that handle")]
    #[diagnostic(help("hush_list shows those that there are"))]
    NoSuchJob,
    #[error("a passphrase is needed, and no dialog can be shown here")]
    NoDialog,

    #[error("{} did not answer as an MCP server: {cause}", program.display())]
    #[diagnostic(help("nothing was changed; reinstall hush and run this again"))]
    NotAServer { program: PathBuf, cause: String },
    #[error("cannot read {}: {cause}", path.display())]
    #[diagnostic(help("it was left as it is; mend it and run this again"))]
    BadSettings { path: PathBuf, cause: String },
    #[error("{0} lets no command answer its permission prompts")]
    #[diagnostic(help("leave out --hook"))]
    NoHooks(&'static str),
    #[error("this user has no home directory")]
    #[diagnostic(help("set HOME"))]
    NoHome,
    #[error("cmd.exe cannot be given the path {0}")]
    #[diagnostic(help("move it to another folder"))]
    PathNotForCmd(String),
    #[error("{} is not UTF-8, so a host's settings cannot name it", .0.display())]
    #[diagnostic(help("move it to another folder"))]
    PathNotText(PathBuf),

    #[error("stdin is not a {EVENT} event")]
    NotAnEvent,
    #[error("{0} is a question for the user")]
    QuestionForUser(String),
}

impl Cause for McpError {
    fn kind(&self) -> Kind {
        use McpError::*;
        match self {
            Handshake
            | TooManyJobs
            | NotAServer { .. }
            | BadSettings { .. }
            | NoHome
            | PathNotForCmd(_)
            | PathNotText(_) => Kind::Failed,
            NoDialog | QuestionForUser(_) => Kind::Refused,
            _ => Kind::Usage,
        }
    }
}
