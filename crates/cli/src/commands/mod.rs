//! The command line's grammar. Each area parses its own arguments and prints its own results.
//!
//! To start sooner, an area with `defer` has its arguments built only if it is chosen. The list of commands then has no
//! description but the one on its variant.

mod approvals;
mod choice;
mod completions;
mod doctor;
mod git_credential;
mod init;
mod keeper;
mod links;
mod log;
mod mcp;
mod run;
mod serve;
mod shield;
mod team;
mod vault;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};
use hush_client::{Error, Result};

use crate::CliError;

pub use self::shield::browse;

/// Move secrets between people, agents and machines, with a person in front of their use
#[derive(Parser)]
#[command(
    name = "hush",
    version,
    after_help = "\
Examples:
  hush serve                    Start a server on this machine
  hush send                     Make a one-time link
  hush init                     Store a project's .env files
  hush run -- npm test          Use them, once a person allows it"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Links(links::Command),
    Init(init::Init),
    #[command(flatten)]
    Vault(vault::Command),
    #[command(flatten)]
    Run(run::Command),
    Shield(shield::Shield),
    #[command(subcommand, after_help = team::EXAMPLES)]
    Team(team::Team),
    #[command(flatten)]
    Keeper(keeper::Command),
    #[command(flatten)]
    Approvals(approvals::Command),
    #[command(flatten)]
    Mcp(mcp::Command),
    #[command(flatten)]
    Serve(serve::Command),
    #[command(flatten)]
    Doctor(doctor::Command),
    Log(log::Log),
    GitCredential(git_credential::GitCredential),
    Completions(completions::Completions),
    /// Write the manual pages into a folder
    #[command(hide = true, after_help = "Example:\n  hush man ~/.local/share/man/man1")]
    Man {
        dir: PathBuf,
    },
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Links(command) => command.run()?,
            Command::Vault(command) => command.run()?,
            Command::Run(command) => return Ok(command.run()),
            Command::Shield(command) => return Ok(run::conclude(command.start())),
            Command::Team(command) => command.run()?,
            Command::Keeper(command) => command.run()?,
            Command::Approvals(command) => command.run()?,
            Command::Mcp(command) => command.run()?,
            Command::Serve(command) => command.run()?,
            Command::Doctor(command) => command.run()?,
            Command::Log(command) => command.run()?,
            Command::Init(command) => command.run()?,
            Command::GitCredential(command) => command.run()?,
            Command::Completions(command) => command.run(Self::command())?,
            Command::Man { dir } => {
                clap_mangen::generate_to(Self::command(), &dir)
                    .map_err(|cause| Error::file("write to", &dir, cause))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// `90m` or `3d`, or a number of seconds.
fn lifetime(text: &str) -> Result<Duration> {
    let seconds = text.parse().map(Duration::from_secs);
    seconds.or_else(|_| humantime::parse_duration(text)).map_err(|_| CliError::BadTime.into())
}
