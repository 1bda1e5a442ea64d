//! fprintd, through the two programs that come with it.

use std::process::Command;
use std::time::Duration;

use super::Outcome;
use crate::program::Program;
use crate::wait::Wait;
use crate::{Dismiss, Error, Result, inert};

pub const ATTEMPTS: usize = 3;

/// The daemon is started on demand, and has to wake the reader.
const DAEMON_PATIENCE: Duration = Duration::from_secs(5);

/// Whether there is a fingerprint reader on which this user has enrolled a finger.
pub fn available() -> bool {
    // fprintd takes the empty name to mean the caller.
    let Ok(mut list) = start("fprintd-list", &[""]) else { return false };
    let ended = Wait::new(DAEMON_PATIENCE, &Dismiss::default()).until(|| list.poll());
    ended.is_ok_and(|ended| ended.printed().lines().any(|line| line.starts_with(" - #")))
}

pub struct Scan(Program);

impl Scan {
    pub fn start(_reason: &str) -> Result<Self> {
        start("fprintd-verify", &["--finger", "any"]).map(Self)
    }

    pub fn poll(&mut self) -> Result<Option<Outcome>> {
        let Some(ended) = self.0.poll()? else { return Ok(None) };
        match ended.printed().lines().last() {
            Some("Verify result: verify-match (done)") if ended.status.success() => Ok(Some(Outcome::Match)),
            Some("Verify result: verify-no-match (done)") => Ok(Some(Outcome::NoMatch)),
            Some(complaint) => Err(Error::Reader(inert(complaint))),
            None => Err(ended.no_answer()),
        }
    }
}

fn start(program: &'static str, args: &[&str]) -> Result<Program> {
    Program::start(program, Command::new(program).args(args).env("LC_ALL", "C"))
}
