//! Unlocking and protecting the vault's key.

use std::sync::Arc;

use hush_vault::{Callbacks, Error as VaultError, Key, PluginIdentity, StoredKey, WrappedKey, Wrapping};
use secrecy::{ExposeSecret, SecretString};

use super::names;
use crate::journal::Event;
use crate::{Client, Error, Result, Ui};

const PASSPHRASE_TRIES: usize = 3;

pub enum NewProtection {
    None,
    Passphrase,
    /// With a passphrase as the second way in.
    Plugin(PluginIdentity),
}

impl Client {
    /// Replaces the key and how it is kept. Whoever does that could lock the owner out of every set,
    /// or leave them all unprotected, so it passes each set's rule.
    pub fn protect(&self, protection: NewProtection, choose: impl FnOnce() -> Result<SecretString>) -> Result<()> {
        let (vault, sets) = (self.vault(), self.sets()?);
        let summary = match protection {
            NewProtection::None => "leave the vault's key unprotected",
            NewProtection::Passphrase => "protect the vault's key with a new passphrase",
            NewProtection::Plugin(_) => "protect the vault's key with an age plugin and a new passphrase",
        };
        let detail = vec![format!("Sets: {}", names(sets.iter().map(|set| &set.name)))];
        self.approve_vault_change(summary.into(), detail, sets.into_iter().map(|set| set.rule).collect())?;
        let before = vault.protection()?;
        let old = before.map(|_| self.unlock()).transpose()?;
        let (wrapping, done) = match protection {
            NewProtection::None => (Wrapping::None, "none"),
            NewProtection::Passphrase => (Wrapping::Passphrase(choose()?), "a passphrase"),
            NewProtection::Plugin(identity) => {
                self.ui.note("choose a passphrase too: it is the way in when the hardware is lost");
                (Wrapping::Plugin { identity, passphrase: choose()? }, "an age plugin")
            }
        };
        vault.protect(old.as_ref(), &wrapping, PluginUi(self.ui.clone()))?;
        self.record(Event::Changed, format!("the protection of the vault's key to {done}"));
        if before.is_some() {
            self.ui.note("the vault has a new key, so back it up again; older copies still open as they did");
        }
        Ok(())
    }

    pub(super) fn unlock(&self) -> Result<Key> {
        let wrapped = match self.vault().stored_key()? {
            StoredKey::Plain(key) => return Ok(key),
            StoredKey::Wrapped(wrapped) => wrapped,
        };
        match wrapped.unlock_with_plugin(PluginUi(self.ui.clone())) {
            Some(Ok(key)) => return Ok(key),
            Some(Err(cause)) => self.ui.note(&format!("{cause}; the vault's passphrase opens it too")),
            None => {}
        }
        self.unlock_with_passphrase(&wrapped)
    }

    fn unlock_with_passphrase(&self, wrapped: &WrappedKey) -> Result<Key> {
        let mut tries_left = PASSPHRASE_TRIES;
        loop {
            self.cancel.check()?;
            tries_left -= 1;
            match wrapped.unlock_with_passphrase(&self.ui.passphrase("Vault passphrase")?) {
                Err(VaultError::WrongPassphrase) if tries_left > 0 => self.ui.note("wrong passphrase; try again"),
                outcome => return outcome.map_err(Error::from),
            }
        }
    }
}

/// Lets a plugin ask for a touch or a PIN.
#[derive(Clone)]
struct PluginUi(Arc<dyn Ui>);

impl Callbacks for PluginUi {
    fn display_message(&self, message: &str) {
        self.0.note(message);
    }

    fn confirm(&self, message: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let other = no.map(|no| format!(", n: {no}")).unwrap_or_default();
        let answer = self.request_public_string(&format!("{message} [Enter: {yes}{other}]"))?;
        Some(!answer.starts_with(['n', 'N']))
    }

    fn request_public_string(&self, description: &str) -> Option<String> {
        self.request_passphrase(description).map(|answer| answer.expose_secret().to_owned())
    }

    fn request_passphrase(&self, description: &str) -> Option<SecretString> {
        self.0.passphrase(description.trim_end_matches([':', ' '])).ok()
    }
}
