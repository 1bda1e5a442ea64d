//! What only hush clients see: link cryptography, pairing, sealing and signing.
//!
//! Nothing here does I/O or reads a clock: callers pass in bytes and the time.

mod base_url;
pub mod crypto;
pub mod link;
pub mod phone;
pub mod relay;

pub use base_url::{BadUrl, BaseUrl};
