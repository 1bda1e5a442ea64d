//! What every operation needs: this machine's state, a way to reach the user, a way to stop, and one error type.

mod cancel;
mod error;
mod home;
pub mod http;
pub mod journal;
pub mod redact;
mod ui;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use cancel::{Cancel, CancelOnDrop, Cancelled, Hook};
pub use error::{Cause, Error, Kind, Report, Result};
pub use home::{Home, HomeError};
pub use redact::redact;
pub use ui::{Ui, UiError};

/// The surroundings of one operation. Operations block, stop when `cancel` fires, and reach the user only through `ui`.
#[derive(Clone)]
pub struct Context {
    pub home: Home,
    /// Where the user works, which decides the project and the team. It is not always this process's directory.
    pub dir: PathBuf,
    pub ui: Arc<dyn Ui>,
    pub cancel: Cancel,
}

impl Context {
    /// In this process's directory.
    pub fn new(home: Home, ui: Arc<dyn Ui>, cancel: Cancel) -> Self {
        Self { home, dir: std::env::current_dir().unwrap_or_else(|_| ".".into()), ui, cancel }
    }

    /// The same in `dir`, by its real path, so that no approval shows a link's name for it.
    pub fn in_dir(&self, dir: &Path) -> Result<Self> {
        // On Windows a canonical path is one that many programs cannot work in.
        let resolved = if cfg!(windows) { std::path::absolute(dir) } else { dir.canonicalize() };
        let dir = resolved.ok().filter(|dir| dir.is_dir()).ok_or_else(|| {
            Error::usage(format!("there is no directory {}", dir.display())).hint("run the command in one that exists")
        })?;
        Ok(Self { dir, ..self.clone() })
    }
}
