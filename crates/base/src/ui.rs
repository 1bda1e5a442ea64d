//! How an operation reaches its user.

use secrecy::{ExposeSecret, SecretString};

use crate::{Cause, Kind, Result};

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum UiError {
    #[error("the two passphrases differ")]
    #[diagnostic(help("run the command again"))]
    PassphrasesDiffer,
    #[error("the passphrase is empty")]
    #[diagnostic(help("run the command again and type one"))]
    EmptyPassphrase,
    #[error("a pairing code cannot be shown here")]
    #[diagnostic(help("pair in a terminal"))]
    NowhereToShowCode,
}

impl Cause for UiError {
    fn kind(&self) -> Kind {
        Kind::Usage
    }
}

/// Implemented by the terminal and by the MCP server. Each makes the text inert before showing it.
pub trait Ui: Send + Sync {
    /// One line that the user should see, beside the result.
    fn note(&self, text: &str);

    /// An approval is about to be asked of `who`, and will show `code`.
    fn awaiting_approval(&self, code: &str, who: &str);

    /// That approval has been given or refused, and the operation goes on.
    fn approval_ended(&self) {}

    /// Shows the link of an ask whose answer is about to be waited for.
    fn ask_link(&self, link: &str) {
        self.note(link);
    }

    /// Whether a locked vault may be unlocked for this user, which runs a plugin or a dialog program from `PATH`.
    fn can_unlock(&self) -> bool {
        true
    }

    /// Asks a person for a passphrase, unseen.
    fn passphrase(&self, prompt: &str) -> Result<SecretString>;

    /// Whether a person at a terminal reads the notes as they come, and can type.
    fn is_at_terminal(&self) -> bool {
        false
    }

    /// Has a person choose a passphrase, and type it again unless it is empty.
    fn new_passphrase(&self) -> Result<SecretString> {
        let passphrase = self.passphrase("New passphrase")?;
        let typed = passphrase.expose_secret();
        if !typed.is_empty() && typed != self.passphrase("The same again")?.expose_secret() {
            return Err(UiError::PassphrasesDiffer.into());
        }
        Ok(passphrase)
    }

    /// As [`Ui::new_passphrase`], where an empty one would protect nothing.
    fn required_passphrase(&self) -> Result<SecretString> {
        let passphrase = self.new_passphrase()?;
        match passphrase.expose_secret() {
            "" => Err(UiError::EmptyPassphrase.into()),
            _ => Ok(passphrase),
        }
    }

    /// Shows the code that a new approver must enter.
    fn pairing_code(&self, _code: &str) -> Result<()> {
        Err(UiError::NowhereToShowCode.into())
    }

    /// Bytes of a transfer done so far.
    fn progress(&self, _done: u64, _total: u64) {}
}
