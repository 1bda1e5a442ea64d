//! A system on which hush cannot confine a command.

use std::io;
use std::path::PathBuf;

use super::Walls;

pub struct Confinement {
    pub(crate) folder: PathBuf,
    pub(crate) unset: Vec<&'static str>,
}

impl Confinement {
    pub fn new(_: &Walls) -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "hush can do that only on Linux and macOS"))
    }

    pub fn gaps(&self) -> Vec<String> {
        Vec::new()
    }

    #[cfg(unix)]
    pub(crate) fn open_terminal(&self) -> io::Result<std::os::fd::OwnedFd> {
        crate::unix::open_master()
    }

    #[cfg(unix)]
    pub(crate) fn command(
        &self,
        launch: &crate::Launch,
        _: Option<std::os::fd::BorrowedFd>,
    ) -> (PathBuf, Vec<std::ffi::OsString>) {
        (launch.program.clone(), launch.argv.clone())
    }
}

pub fn build_if_started_to() {}
