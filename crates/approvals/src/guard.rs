//! A record of whether this machine has ever had someone to ask.
//!
//! A machine that never has may change its own settings unasked, or it could not be set up. The record keeps a
//! program from getting that freedom back by hiding the screen.

use hush_base::{Error, Home, Result};
use serde::{Deserialize, Serialize};

const FILE: &str = "relay/guarded.json";

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Guard {
    /// An approver has said goodbye, and none has been paired since.
    pub approver_left: bool,
    /// The rule `fingerprint` was set before there was anyone to ask, and nobody here has been able to give one yet.
    pub awaits_fingerprint: bool,
}

/// `None` if this machine has never had a screen or an approver.
pub fn load(home: &Home) -> Result<Option<Guard>> {
    home.load(FILE)
}

/// For a first pairing that is taken back at once.
pub fn restore(home: &Home, earlier: Option<Guard>) -> Result<()> {
    match earlier {
        Some(guard) => save(home, guard),
        None => std::fs::remove_file(home.path(FILE)).map_err(|cause| Error::file("remove", &home.path(FILE), cause)),
    }
}

pub fn save(home: &Home, guard: Guard) -> Result<()> {
    home.save(FILE, &guard)
}
