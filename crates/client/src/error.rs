//! The one error that operations return.

use std::fmt;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong and what to do next. Neither part may quote a secret, a key, an id or a token.
#[derive(Debug, Clone)]
pub struct Error {
    pub kind: Kind,
    pub cause: String,
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Failed,
    Usage,
    /// The link was opened, revoked or has expired.
    Gone,
    /// An approval was denied, timed out or could not be asked.
    Refused,
    Cancelled,
}

impl Error {
    pub fn new(kind: Kind, cause: impl fmt::Display) -> Self {
        Self { kind, cause: cause.to_string(), hint: None }
    }

    pub fn failed(cause: impl fmt::Display) -> Self {
        Self::new(Kind::Failed, cause)
    }

    pub fn usage(cause: impl fmt::Display) -> Self {
        Self::new(Kind::Usage, cause)
    }

    pub fn refused(cause: impl fmt::Display) -> Self {
        Self::new(Kind::Refused, cause)
    }

    /// A failure to `verb` the file at `path`.
    pub fn file(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::failed(format!("cannot {verb} {}: {cause}", path.display()))
            .hint("check that path, its permissions and the free space on its disk")
    }

    #[must_use]
    pub fn hint(self, hint: impl fmt::Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

impl std::error::Error for Error {}
