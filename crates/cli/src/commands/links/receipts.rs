//! `hush links`.

use hush_api::links::{Delivery, State};
use hush_client::Result;
use hush_client::links::{self, Status};

use super::with_stdout;
use crate::terminal::{self, Listing};

/// See what became of the links you made, revoke one, or collect answers
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, after_help = "Example:\n  hush links ls")]
pub struct Links {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    listing: Listing,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the links made on this machine, with their state
    #[command(alias = "list", after_help = "Example:\n  hush links ls --json")]
    Ls(Listing),
    /// Delete a link that nobody has opened
    #[command(after_help = "Example:\n  hush links revoke 3fa9c01b7e")]
    Revoke {
        /// Its ID in `hush links ls`, its label, or the link itself
        id: String,
        /// Delete an ask's answer too, unread, if one has come
        #[arg(short, long)]
        force: bool,
    },
    /// Pick up the answers to your asks
    #[command(after_help = "Example:\n  hush links collect")]
    Collect {
        /// One ask's ID in `hush links ls` [default: all]
        id: Option<String>,
    },
}

impl Links {
    pub fn run(self) -> Result<()> {
        let context = &terminal::context()?;
        match self.command.unwrap_or(Command::Ls(self.listing)) {
            Command::Ls(listing) => {
                let row = |link: &Status| [link.handle.clone(), word(link.kind), state(link), link.label.clone()];
                listing.print(
                    &links::list(context)?,
                    "no link was made here lately",
                    ["ID", "KIND", "STATE", "LABEL"],
                    row,
                )
            }
            Command::Revoke { id, force } => {
                let Status { handle, state, answered_at, .. } = links::revoke(context, &id, force)?;
                let how = if state == Some(State::Expired) { "had already expired" } else { "is revoked" };
                let unused = if answered_at.is_some() { "and its answer is deleted unread" } else { "unopened" };
                terminal::note(&format!("link {handle} {how}, {unused}"));
                Ok(())
            }
            Command::Collect { id } => {
                with_stdout(context, |stdout| links::collect_answers(context, id.as_deref(), stdout))
            }
        }
    }
}

fn state(link: &Status) -> String {
    let Some(state) = link.state else { return if link.collected { "collected" } else { "unknown" }.into() };
    let since = link.at.as_ref().map_or(word(state), |at| format!("{} at {at}", word(state)));
    match (state, link.delivery) {
        (State::Waiting, _) => format!("waiting until {}", link.expires_at),
        (State::Opened, Some(Delivery::Unconfirmed)) => format!("{since}, not known to have arrived"),
        (State::Opened, Some(Delivery::Stopped)) => format!("{since}, deleted before it was known to arrive"),
        (State::Opened, _) => since,
        _ if link.collected => format!("{since}, collected"),
        (State::Answered, _) => format!("{since}, collect by {}", link.expires_at),
        _ if link.answered_at.is_some() => format!("{since}, its answer never collected"),
        _ => since,
    }
}

fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
