//! The fingerprint reader of each OS, behind one set of names.
//!
//! `available()` says whether there is a reader with an enrolled finger. A `Scan` waits for one
//! finger, and lets go of the reader when dropped. `ATTEMPTS` is how many scans a person gets: one,
//! where the system retries by itself.

#[cfg_attr(target_os = "macos", path = "touch_id.rs")]
#[cfg_attr(windows, path = "windows_hello.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "fprintd.rs")]
mod reader;

pub use reader::{ATTEMPTS, Scan, available};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Match,
    NoMatch,
    Cancelled,
}
