//! `hush shield`.

use std::ffi::OsString;
use std::path::PathBuf;

use hush_client::run::{Failure, Outcome, RunRequest, Signals};
use hush_client::shield::{Browse, ShieldOptions, shield};
use hush_client::{Error, errands};

use super::choice::Sets;
use crate::terminal;

/// Run a command, such as an agent, that uses keys without ever holding them
#[derive(clap::Args)]
#[command(after_help = "\
The command gets a stand-in for each bound key, and hush puts the real one into requests to that
key's hosts. Reads pass, and a person is asked about the rest. Other secrets are withheld.

Examples:
  hush shield -- claude
  hush shield -s shop --pass SESSION_SECRET -- npm run dev
  hush shield --keep /var/run/docker.sock -- make test

The exit status is as for `hush run`.")]
pub struct Shield {
    #[command(flatten)]
    sets: Sets,
    /// Set this for one run, over the sets. It is shown and not masked, so give no secret
    #[arg(long = "env", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Hand this unbound secret over, masked in the output
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pass: Vec<String>,
    /// Leave passed secrets in the output; the approval says so
    #[arg(long)]
    no_mask: bool,
    /// Leave this socket or folder within the command's reach; the approval says so
    #[arg(long, value_name = "PATH", conflicts_with = "no_confine")]
    keep: Vec<PathBuf>,
    /// Do not confine the command, so that it can use its own sandbox on macOS; needs a protected vault
    #[arg(long)]
    no_confine: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Shield {
    pub fn start(self) -> Result<Outcome, Failure> {
        let (signals, Self { sets, settings, pass, no_mask, keep, no_confine, command }) = (Signals::inherited(), self);
        let run = RunRequest { command, sets: sets.into(), settings, ..RunRequest::default() };
        let options = ShieldOptions { pass, unconfined: no_confine, keep, agent: None };
        shield(&terminal::even_if_shielded()?, &run, &options, !no_mask, signals)
    }
}

/// What hush does inside a shield, when it is started in place of the browser.
pub fn browse() -> Result<(), Error> {
    let address = std::env::args_os().skip(1).last().unwrap_or_default();
    errands::run(&terminal::even_if_shielded()?, Browse(address.to_string_lossy().into()))
}
