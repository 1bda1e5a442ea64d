//! `hush vault`.
//!
//! Names are parsed after clap, whose errors would quote a value that was given in place of one.

mod bind;
mod copy;
mod diff;
mod edit;
mod history;
mod key;
mod manage;
mod mark;
mod near;
mod read;
mod store;

use std::time::{Duration, UNIX_EPOCH};

use hush_client::Result;
use hush_keeper::SetName;

use crate::terminal;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Keep secrets encrypted on this machine, in sets that each have a rule
    #[command(after_help = "\
Examples:
  hush vault import .env              Store a project's secrets in the default set
  hush vault add prod/API_KEY         Type one more, into the set prod
  hush vault rule prod fingerprint    Demand a fingerprint for that set")]
    Vault {
        #[command(subcommand)]
        command: Vault,
    },
}

#[derive(clap::Subcommand)]
pub enum Vault {
    Add(store::Add),
    Import(store::Import),
    Get(read::Get),
    Export(read::Export),
    #[command(alias = "list")]
    Ls(read::Ls),
    #[command(alias = "remove")]
    Rm(manage::Rm),
    Edit(edit::Edit),
    #[command(alias = "copy")]
    Cp(copy::Cp),
    #[command(aliases = ["move", "rename"])]
    Mv(copy::Mv),
    Diff(diff::Diff),
    History(history::History),
    Undo(history::Undo),
    Rule(manage::SetRule),
    Mark(mark::Mark),
    Bind(bind::Bind),
    Protect(key::Protect),
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Self::Vault { command } = self;
        // Until their input has been read, `add` and `import` have nothing to tidy up.
        let context = if matches!(command, Vault::Add(_) | Vault::Import(_)) {
            terminal::context()
        } else {
            terminal::interruptible()
        }?;
        match command {
            Vault::Add(command) => command.run(&context),
            Vault::Import(command) => command.run(&context),
            Vault::Get(command) => command.run(&context),
            Vault::Export(command) => command.run(&context),
            Vault::Ls(command) => command.run(&context),
            Vault::Rm(command) => command.run(&context),
            Vault::Edit(command) => command.run(&context),
            Vault::Cp(command) => command.run(&context),
            Vault::Mv(command) => command.run(&context),
            Vault::Diff(command) => command.run(&context),
            Vault::History(command) => command.run(&context),
            Vault::Undo(command) => command.run(&context),
            Vault::Rule(command) => command.run(&context),
            Vault::Mark(command) => command.run(&context),
            Vault::Bind(command) => command.run(&context),
            Vault::Protect(command) => command.run(&context),
        }
    }
}

/// `SET`, or `SET/` as a REF spells it.
pub(super) fn set_name(text: &str) -> Result<SetName> {
    Ok(text.strip_suffix('/').unwrap_or(text).parse()?)
}

/// Seconds since 1970 in RFC 3339, in UTC. `None` past the year 9999, which only an edited file has.
fn timestamp(seconds: u64) -> Option<String> {
    const LAST: u64 = 253_402_300_799;
    (seconds <= LAST).then(|| humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string())
}
