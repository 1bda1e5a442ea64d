//! A program that prints one short answer, and is killed when nobody waits for it any more.

use std::io::Read;
use std::process::{Child, Command, ExitStatus, Stdio};

use zeroize::Zeroizing;

use crate::{Error, Result};

/// Room for any answer, so that a passphrase is not left behind by a growing buffer.
const ANSWER_CAPACITY: usize = 4096;

pub struct Program {
    name: &'static str,
    child: Child,
}

pub struct Ended {
    name: &'static str,
    pub status: ExitStatus,
    stdout: Zeroizing<String>,
}

impl Program {
    pub fn start(name: &'static str, command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        Ok(Self { name, child: child.map_err(|cause| Error::CannotRun { program: name, cause })? })
    }

    pub fn poll(&mut self) -> Result<Option<Ended>> {
        let failed = |cause| Error::CannotRun { program: self.name, cause };
        let Some(status) = self.child.try_wait().map_err(failed)? else { return Ok(None) };
        let mut stdout = Zeroizing::new(String::with_capacity(ANSWER_CAPACITY));
        if let Some(mut pipe) = self.child.stdout.take() {
            pipe.read_to_string(&mut stdout).map_err(failed)?;
        }
        Ok(Some(Ended { name: self.name, status, stdout }))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Ended {
    /// What it printed, less the last line end.
    pub fn printed(&self) -> &str {
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout)
    }

    pub fn no_answer(&self) -> Error {
        Error::NoAnswer { program: self.name, status: self.status }
    }
}
