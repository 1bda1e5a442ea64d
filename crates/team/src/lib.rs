//! The format of a team's folder, which docs/team-format.md describes. It does no I/O and reads no clock.
//!
//! ```text
//! team.json            the founding entry. Its hash is the team's id
//! chain/*.json         one entry each: a new set, an added or removed member, set keys wrapped to members
//! sets/SET/NAME.json   one value: an age file under a key of its set, signed by its author
//! ```
//!
//! Files of the chain are only ever added, so branches merge. Only [`Chain::read`] makes a [`Chain`], and only a chain
//! makes a [`Value`], so whoever holds either holds something that was checked.
//!
//! A folder can be replaced by an older state of itself. To notice that, the caller must remember what it has seen.

// age prefers its post-quantum keys, which the `age` programs that systems ship today cannot read.
#![allow(deprecated)]

mod author;
mod chain;
mod code;
mod document;
mod entry;
mod error;
mod history;
mod keys;
mod member;
#[cfg(test)]
mod tests;
mod value;

pub use author::Author;
pub use chain::{Chain, Teammate};
pub use code::{JoinCode, MachineKey};
pub use document::{File, Id};
pub use error::{Error, Result};
pub use keys::{Keyring, PublicKey};
pub use member::{Identity, Member, MemberName};
pub use value::Value;

/// The name of a team's folder.
pub const FOLDER: &str = ".hush-team";
/// The founding entry, in that folder.
pub const FOUNDING: &str = "team.json";
/// The folder of all other entries.
pub const CHAIN: &str = "chain";
/// The folder that has a folder of values for each set.
pub const SETS: &str = "sets";

pub const MAX_ENTRIES: usize = 5000;
/// The bytes of all entries together.
pub const MAX_CHAIN: usize = 256 << 20;
/// The largest value, in base64, with room for its fields.
pub const MAX_FILE: usize = hush_vault::MAX_VALUE / 2 * 3;
