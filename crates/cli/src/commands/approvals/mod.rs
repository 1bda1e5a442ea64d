//! `hush approvals`.

mod app;
mod asking;
mod pairing;

use hush_client::Result;

use crate::terminal::Listing;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Put a person in front of what a machine does: pair, listen, ask
    #[command(after_help = "\
Examples:
  hush approvals pair --relay https://hush.example.com    On the machine that asks
  hush approvals accept                                   On your laptop, with the code
  hush approvals listen                                   On your laptop
  hush approvals ask \"deploy to prod\" && ./deploy         In any script")]
    Approvals {
        #[command(subcommand)]
        action: Option<Action>,
    },
}

#[derive(clap::Subcommand)]
pub enum Action {
    Pair(pairing::Pair),
    Accept(pairing::Accept),
    Listen(asking::Listen),
    /// List this machine's approvers and requesters
    #[command(alias = "list", after_help = "Example:\n  hush approvals ls --json")]
    Ls(Listing),
    #[command(aliases = ["remove", "unpair"])]
    Rm(pairing::Rm),
    Ask(asking::Ask),
    /// List what is allowed for a while
    #[command(after_help = "Example:\n  hush approvals grants")]
    Grants(Listing),
    Revoke(asking::Revoke),
    Share(pairing::Share),
    Recover(pairing::Recover),
    App(app::App),
    Hook(asking::Hook),
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Self::Approvals { action } = self;
        match action.unwrap_or(Action::Ls(Listing::default())) {
            Action::Pair(pair) => pair.run(),
            Action::Accept(accept) => accept.run(),
            Action::Listen(listen) => listen.run(),
            Action::Ls(listing) => pairing::list(&listing),
            Action::Rm(rm) => rm.run(),
            Action::Ask(ask) => ask.run(),
            Action::Grants(listing) => asking::grants(&listing),
            Action::Revoke(revoke) => revoke.run(),
            Action::Share(share) => share.run(),
            Action::Recover(recover) => recover.run(),
            Action::App(app) => app.run(),
            Action::Hook(hook) => hook.run(),
        }
    }
}
