//! Mistakes on the command line, reported without repeating a secret that was typed there.

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use hush_client::redact::{HIDDEN, is_ordinary};

pub fn report(mut error: clap::Error) -> ExitCode {
    let typed = match error.kind() {
        ErrorKind::UnknownArgument => Some(ContextKind::InvalidArg),
        ErrorKind::InvalidSubcommand => Some(ContextKind::InvalidSubcommand),
        ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::TooManyValues => {
            Some(ContextKind::InvalidValue)
        }
        _ => None,
    };
    if let Some(typed) = typed.filter(|&typed| error.get(typed).is_some_and(|text| !is_ordinary(&text.to_string()))) {
        error.insert(typed, ContextValue::String(HIDDEN.into()));
        error.remove(ContextKind::Suggested);
        if error.kind() == ErrorKind::UnknownArgument {
            let tip = "a secret goes on stdin or at the hidden prompt, never in an argument";
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
    }
    _ = error.print();
    match error.exit_code() {
        0 => ExitCode::SUCCESS,
        // Any other status of `hush run` is its child's.
        _ if std::env::args_os().nth(1).is_some_and(|command| command == "run") => ExitCode::from(125),
        _ => ExitCode::from(2),
    }
}
