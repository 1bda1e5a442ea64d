//! Approval dialogs and fingerprint checks for hush, on each OS.

mod text;

pub use text::inert;
