//! The command line: arguments in, terminal output out. The work happens in the other crates.

mod commands;
mod error;
mod terminal;
mod usage;

use std::process::ExitCode;

use clap::Parser;
pub use error::CliError;
use hush_client::Kind;

/// Does what this process's arguments say.
pub fn run() -> ExitCode {
    let outcome = if hush_client::shield::is_started_as_browser() {
        commands::browse().map(|()| ExitCode::SUCCESS)
    } else {
        commands::Cli::try_parse().map_or_else(|error| Ok(usage::report(error)), commands::Cli::run)
    };
    outcome.unwrap_or_else(|error| {
        terminal::report(&error);
        ExitCode::from(match error.kind() {
            Kind::Failed => 1,
            Kind::Usage => 2,
            Kind::Gone => 3,
            Kind::Refused | Kind::Cancelled => 4,
        })
    })
}
