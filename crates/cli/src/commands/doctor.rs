//! `hush doctor`.

use std::time::Duration;

use hush_client::doctor::{Check, LONGEST_HOLD, Verdict, doctor};
use hush_client::{Error, Result};
use hush_prompt::inert;

use crate::terminal;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Test a server and this machine, and say what to do about each fault
    #[command(after_help = "Example:\n  hush doctor https://hush.example.com")]
    Doctor {
        /// The server to test [default: the configured one]
        url: Option<String>,
        /// How long to hold a read of the relay open [default: 23, or a moment on this machine]
        #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=LONGEST_HOLD.as_secs()))]
        hold: Option<u64>,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Self::Doctor { url, hold, json } = self;
        let server = url.map(|url| url.parse()).transpose().map_err(Error::usage)?;
        let (mut checks, mut printed) = (Vec::new(), Ok(()));
        doctor(&terminal::context()?, server, hold.map(Duration::from_secs), |check| {
            if !json {
                printed = terminal::print(&lines(&check));
            }
            checks.push(check);
        });
        printed?;
        if json {
            terminal::line(&serde_json::to_string_pretty(&checks).map_err(Error::failed)?)?;
        }
        match checks.iter().filter(|check| check.verdict == Verdict::Fail).count() {
            0 => Ok(()),
            failed => Err(Error::failed(format!("{failed} of {} checks failed", checks.len()))),
        }
    }
}

fn lines(check: &Check) -> String {
    let verdict = match check.verdict {
        Verdict::Ok => "ok",
        Verdict::Warn => "warn",
        Verdict::Fail => "FAIL",
    };
    let hint = check.hint.as_ref().map(|hint| format!("\n{:24}{}", "", inert(hint))).unwrap_or_default();
    format!("{verdict:6}{:18}{}{hint}\n", check.name, inert(&check.detail))
}
