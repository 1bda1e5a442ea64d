//! `hush links`.

use hush_api::links::State;
use hush_client::Result;
use hush_client::links::Status;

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
        let client = terminal::client()?;
        match self.command.unwrap_or(Command::Ls(self.listing)) {
            Command::Ls(listing) => {
                listing.print(&client.links()?, "no link was made here lately", ["ID", "KIND", "STATE", "LABEL"], row)
            }
            Command::Revoke { id } => {
                let Status { handle, state, .. } = client.revoke_link(&id)?;
                let how = if state == Some(State::Expired) { "had already expired" } else { "is revoked" };
                terminal::note(&format!("link {handle} {how}, unopened"));
                Ok(())
            }
            Command::Collect { id } => client.collect_answers(id.as_deref(), &terminal::show_secret),
        }
    }
}

fn row(link: &Status) -> [String; 4] {
    let state = match (link.state, &link.at) {
        (Some(State::Waiting), _) => format!("waiting until {}", link.expires_at),
        (Some(state), Some(at)) => format!("{} at {at}", word(state)),
        (Some(state), None) => word(state),
        (None, _) => "unknown".into(),
    };
    [link.handle.clone(), word(link.kind), state, link.label.clone()]
}

fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
