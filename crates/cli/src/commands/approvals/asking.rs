//! `ask`, `hook`, `listen`, `grants` and `revoke`.

use std::time::Duration;

use clap::value_parser;
use hush_client::approvals::{self, Biometry};
use hush_client::{Error, Result, errands, perform};
use hush_keeper::operations::{self, Confirm, ListGrants};
use hush_prompt::Screen;

use crate::CliError;
use crate::terminal::{self, Listing, interruptible, note};

/// Ask a person, and exit 0 if they allow it or 4 if not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush approvals ask \"deploy to prod\" && ./deploy")]
pub struct Ask {
    /// What they are asked to allow
    summary: String,
    /// How long to wait [default: $HUSH_APPROVAL_TIMEOUT, or 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=600))]
    timeout: Option<u64>,
    /// Accept only a fingerprint
    #[arg(long)]
    fingerprint: bool,
}

impl Ask {
    pub fn run(self) -> Result<()> {
        if self.summary.trim().is_empty() {
            return Err(CliError::EmptySummary.into());
        }
        let question = Confirm { summary: self.summary, fingerprint: self.fingerprint };
        let timeout = self.timeout.map(Duration::from_secs);
        errands::run(&terminal::even_if_shielded()?, errands::Confirm { question, timeout })?;
        note("allowed");
        Ok(())
    }
}

/// Answer a permission prompt of Claude Code or Codex through the gate
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush mcp install claude-code --hook")]
pub struct Hook {
    /// How long to wait [default: $HUSH_APPROVAL_TIMEOUT, or 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=600))]
    timeout: Option<u64>,
}

impl Hook {
    /// With no decision printed and a status of 0, the host asks in its own way.
    pub fn run(self) -> Result<()> {
        let timeout = self.timeout.map(Duration::from_secs);
        let answer = |context| hush_mcp::hook::answer(&context, std::io::stdin().lock(), timeout);
        match terminal::even_if_shielded().and_then(answer) {
            Ok(decision) => terminal::line(&decision),
            Err(error) => {
                note(&format!("{error}; leaving it to the host"));
                Ok(())
            }
        }
    }
}

/// Show the requests of paired machines, until stopped
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hush approvals listen\n  hush approvals listen --terminal")]
pub struct Listen {
    /// Ask in this terminal, not in dialogs
    #[arg(long)]
    terminal: bool,
    /// When to ask for a fingerprint
    #[arg(long, value_enum, default_value_t = When::Preferred)]
    biometry: When,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum When {
    /// Always, and deny where there is no reader
    Required,
    /// Always, where there is a reader
    Preferred,
    /// Never, and deny the requests that need one
    Off,
}

impl Listen {
    pub fn run(self) -> Result<()> {
        let screen = if self.terminal {
            Screen::terminal()
                .map_err(|cause| Error::failed(cause).hint("run it in a terminal, or without --terminal"))?
        } else {
            Screen::desktop().ok_or(CliError::NoDialog)?
        };
        let biometry = match self.biometry {
            When::Required => Biometry::Required,
            When::Preferred => Biometry::Preferred,
            When::Off => Biometry::Off,
        };
        approvals::listen(&interruptible()?, screen, biometry)
    }
}

pub fn grants(listing: &Listing) -> Result<()> {
    let (grants, headings) =
        (perform(&terminal::context()?, ListGrants)?, ["ID", "UNTIL", "BY", "SETS", "WHERE", "WHAT"]);
    listing.print(&grants, "nothing is granted", headings, |grant| {
        let sets = if grant.sets.is_empty() { "-".into() } else { hush_keeper::names(&grant.sets) };
        [&grant.id, &grant.expires, &grant.by, &sets, &grant.place, &grant.what].map(String::clone)
    })
}

/// End a grant, or all of them
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hush approvals revoke\n  hush approvals revoke 3fa09c1e")]
pub struct Revoke {
    /// An id from `hush approvals grants` [default: every grant]
    id: Option<String>,
    /// Every grant, as when no id is given
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

impl Revoke {
    pub fn run(self) -> Result<()> {
        note(&match perform(&terminal::context()?, operations::Revoke(self.id))? {
            0 => "nothing was granted".into(),
            1 => "revoked 1 grant".into(),
            count => format!("revoked {count} grants"),
        });
        Ok(())
    }
}
