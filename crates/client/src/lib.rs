//! Each hush operation, written once for the command line and the MCP server.
//!
//! Operations are methods of [`Client`]. They block, stop when its [`Cancel`] fires, and reach
//! the user only through its [`Ui`].

pub mod approvals;
mod cancel;
pub mod doctor;
mod error;
mod home;
pub mod http;
pub mod journal;
pub mod links;
pub mod run;
mod ui;
pub mod vault;

use std::sync::Arc;

pub use cancel::{Cancel, Hook};
pub use error::{Error, Kind, Result};
pub use home::Home;
pub use ui::Ui;

/// What every operation needs: this machine's state, a way to reach the user, and a way to stop.
#[derive(Clone)]
pub struct Client {
    pub home: Home,
    pub ui: Arc<dyn Ui>,
    pub cancel: Cancel,
}

impl Client {
    /// A client on `HUSH_HOME`. Nothing is read or created until an operation needs it.
    pub fn from_env(ui: Arc<dyn Ui>) -> Result<Self> {
        Ok(Self { home: Home::from_env()?, ui, cancel: Cancel::default() })
    }
}
