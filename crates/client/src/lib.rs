//! Each hush operation, composed once for the command line and the MCP server from the crates below.
//!
//! It has no state of its own. An operation takes a [`Context`], blocks, stops when that context's cancel fires, and
//! reaches the user only through its [`Ui`]. What the keeper does alone needs no composing: see [`perform`].

pub mod approvals;
pub mod doctor;
pub mod edit;
pub mod errands;
mod error;
pub mod init;
pub mod links;
pub mod run;
pub mod running;
pub mod shield;
pub mod team;
pub mod vault;

pub use error::ClientError;
pub use hush_base::{
    Cancel, Cancelled, Cause, Context, Error, Home, HomeError, Hook, Kind, Report, Result, Ui, http, journal, redact,
};
use hush_keeper::{Caller, Operation};

/// Has the keeper perform `operation` for this process.
pub fn perform<T: Operation>(context: &Context, operation: T) -> Result<T::Output> {
    hush_keeper::call(context, &Caller::of(context)?, operation)
}
