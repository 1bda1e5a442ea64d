//! Tells secrets from settings, and replaces secrets in a stream with `[hush:NAME]`.
//!
//! `sort` judges a named value. `parts` finds the credentials and the random stretches inside a secret, `find` looks
//! for all of those in a text, and [`Masker`] does that for a stream. Bytes are held back only while they could be the
//! beginning of a secret, and memory does not grow with the stream.

mod binary;
mod chunk;
mod find;
mod masker;
mod parts;
mod secrets;
mod sort;
mod stream;

pub use chunk::Chunk;
pub use masker::Masker;
pub use secrets::Secrets;
pub use sort::{is_never_masked, is_setting, printed_widely};
