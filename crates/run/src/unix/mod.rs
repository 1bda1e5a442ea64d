//! Commands on Unix.
//!
//! ```text
//! user's terminal ── hush ── pseudo-terminal ── command      a session of its own,
//! files and pipes ──  │   ── pipes ───────────────┤          led by the monitor
//!                     └───── socket ─────────── monitor
//! ```
//!
//! Where the command leaves a process running that can still write, a copy of hush stays behind for
//! each such stream, until its last writer has gone.

#[allow(unsafe_code)]
mod background;
mod capture;
mod console;
mod flood;
mod keyboard;
#[allow(unsafe_code)]
mod monitor;
mod outlet;
#[allow(unsafe_code)]
mod process;
mod redirects;
mod run;
#[allow(unsafe_code)]
mod signals;
#[allow(unsafe_code)]
mod sys;
mod terminal;

pub(crate) use capture::capture;
pub use run::run;
pub use signals::{Caught, Signals, exit_by_signal};
#[cfg(target_os = "linux")]
pub(crate) use sys::close_all_but;
pub use sys::{forbid_core_dumps, is_fed_input, is_in_memory};
#[cfg(not(target_os = "linux"))]
pub(crate) use terminal::open_master;
