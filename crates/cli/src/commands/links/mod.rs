//! `hush send`, `hush open`, `hush ask` and `hush links`.

mod ask;
mod open;
mod receipts;
mod send;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use hush_client::links::{Sent, Stream, in_words};
use hush_client::{Context, Result};

use super::lifetime;
use crate::terminal::{self, OutputError};

#[derive(clap::Subcommand)]
pub enum Command {
    Send(send::Send),
    Open(open::Open),
    Ask(ask::Ask),
    Links(receipts::Links),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Send(command) => command.run(),
            Self::Open(command) => command.run(),
            Self::Ask(command) => command.run(),
            Self::Links(command) => command.run(),
        }
    }
}

/// A path, and neither a link nor `-`.
fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match &*path.to_string_lossy() {
        "-" => Err("leave this option out to use a pipe"),
        text if text.contains("://") => Err("expected a path, not a link"),
        _ => Ok(path),
    })
}

/// Runs an operation that delivers a secret to stdout. On a terminal, a file is saved in this folder instead.
fn with_stdout(context: &Context, operation: impl FnOnce(Stream) -> Result<()>) -> Result<()> {
    let folder = io::stdout().is_terminal().then_some(Path::new("."));
    match operation(Stream { write: &|bytes| terminal::deliver_secret(bytes, &context.cancel), folder }) {
        Err(error) if error.variant() == Some(&OutputError::NotReadYet) => {
            terminal::note(&error.to_string());
            Ok(())
        }
        outcome => outcome,
    }
}

/// What the maker of a link should know of it.
fn note_terms(sent: &Sent, verb: &str) {
    let (ttl, handle) = (in_words(sent.ttl), &sent.handle);
    terminal::note(&format!("{verb} once, within {ttl}; take it back with `hush links revoke {handle}`"));
}
