//! Runs a child process with secrets masked in its output.
//!
//! [`Launch::run`] stands in for the command, at a terminal or in a pipeline. [`Launch::capture`] runs it
//! apart from both and returns what it printed.

mod alteration;
mod capture;
mod confinement;
mod launch;
#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
mod windows;

use std::io;

pub use alteration::{Alteration, Harm};
pub use capture::{CaptureHandle, Captured};
pub use confinement::{Confinement, Walls, build_if_started_to};
pub use launch::{Launch, Variable, locate, private_folder};
#[cfg(unix)]
use unix as os;
#[cfg(not(unix))]
use windows as os;

pub use os::{Caught, Signals, exit_by_signal, forbid_core_dumps, is_fed_input};

/// How a command came to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// Only a captured command has a time limit.
    TimedOut,
}

/// What [`Launch::run`] saw.
#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub alteration: Option<Alteration>,
    /// The command died of a key that the terminal had handed to it alone. A script that started
    /// it would have had that signal too.
    pub interrupted_alone: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}: command not found")]
    NotFound(String),
    #[error("cannot execute {program}: {cause}")]
    NotExecutable { program: String, cause: io::Error },
    #[error("{0} holds a NUL byte, which an environment variable cannot")]
    NulInValue(String),
    #[error("{0} is not text, which an environment variable on Windows has to be")]
    NotText(String),
    #[error("{0} is larger than the 128 KiB that an environment variable can hold")]
    ValueTooLarge(String),
    #[error("the secrets and arguments together are more than this system lets a command have; the largest is {0}")]
    EnvironmentTooLarge(String),
    #[error("cannot write a temporary file: {0}")]
    File(io::Error),
    #[error("cannot pass on the command's output: {0}")]
    Output(io::Error),
    #[error("cannot run the command: {0}")]
    System(#[from] io::Error),
}
