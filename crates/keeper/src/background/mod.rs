//! The keeper as a background process, which holds a protected vault's key for a day.
//!
//! There is one for each `HUSH_HOME`. It holds the lock `keeper/running.lock` for as long as it lives, and serves
//! its own user on `keeper/socket`, or on Windows on a named pipe.

mod client;
pub(crate) mod process;
mod rest;
mod server;
#[cfg_attr(unix, path = "socket_unix.rs")]
#[cfg_attr(windows, path = "socket_windows.rs")]
mod socket;
mod start;
pub mod wire;

pub(crate) use client::{Connection, connect, end};
pub use start::serve_if_started_as_keeper;
pub(crate) use start::start;
pub use wire::Status;

const RUNNING: &str = "keeper/running";
