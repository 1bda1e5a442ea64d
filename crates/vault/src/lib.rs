//! The hush vault: sets of secrets and their rules, on disk.

pub mod private;
mod rule;

pub use rule::{Member, Rule};
