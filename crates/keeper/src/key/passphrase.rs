//! Asking for what unwraps the key: a plugin's touch or PIN, or the passphrase.

use std::sync::Arc;

use hush_base::{Context, Result, Ui};
use hush_vault::{Callbacks, Error as VaultError, Key, StoredKey, WrappedKey};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::unlock::take_turn_to_approve;
use crate::KeeperError;
use crate::host::vault_in;

const TRIES: usize = 3;
const PROMPT: &str = "Vault passphrase";

/// What a passphrase is to allow, in place of an approval.
#[derive(Serialize, Deserialize)]
pub(crate) struct Purpose {
    pub summary: String,
    pub detail: Vec<String>,
}

impl Purpose {
    /// Shows it and asks for the passphrase, once no other command is doing so.
    pub fn ask_in_turn(&self, context: &Context) -> Result<Key> {
        let _turn = take_turn_to_approve(context)?;
        self.show_detail(context);
        unwrap_for(context, &self.summary).map(|(key, _)| key)
    }

    pub(super) fn show_detail(&self, context: &Context) {
        self.detail.iter().for_each(|line| context.ui.note(line));
    }
}

/// Through the plugin if there is one and it works, else for the passphrase.
pub(super) fn unwrap(context: &Context, wrapped: &WrappedKey) -> Result<Key> {
    if !context.ui.can_unlock() {
        return Err(VaultError::Locked.into());
    }
    match wrapped.unlock_with_plugin(PluginUi(context.ui.clone())) {
        Some(Ok(key)) => return Ok(key),
        Some(Err(cause)) => context.ui.note(&format!("{cause}; the vault's passphrase opens it too")),
        None => {}
    }
    ask(context, wrapped, PROMPT).map(|(key, _)| key)
}

/// For a passphrase that also stands for an approval. The prompt says of what, so that a program cannot have its
/// own change allowed by someone who thinks that they are only unlocking.
pub(super) fn unwrap_for(context: &Context, purpose: &str) -> Result<(Key, SecretString)> {
    ask(context, &wrapped(context)?, &format!("{PROMPT}, to {purpose}"))
}

pub(super) fn wrapped(context: &Context) -> Result<WrappedKey> {
    let vault = vault_in(&context.home);
    if !vault.exists() {
        return Err(KeeperError::NoVault.into());
    }
    match vault.stored_key()? {
        StoredKey::Wrapped(wrapped) => Ok(wrapped),
        StoredKey::Plain(_) => Err(KeeperError::NotProtected.into()),
    }
}

fn ask(context: &Context, wrapped: &WrappedKey, prompt: &str) -> Result<(Key, SecretString)> {
    let (mut tries_left, mut shown) = (TRIES, prompt.to_owned());
    loop {
        context.cancel.check()?;
        tries_left -= 1;
        let passphrase = context.ui.passphrase(&shown)?;
        match wrapped.unlock_with_passphrase(&passphrase) {
            // In the prompt, since whoever types into a dialog may see no notes.
            Err(VaultError::WrongPassphrase) if tries_left > 0 => {
                shown = format!("Wrong passphrase; try again. {prompt}")
            }
            outcome => return Ok((outcome?, passphrase)),
        }
    }
}

/// Lets a plugin ask for a touch or a PIN.
#[derive(Clone)]
pub(super) struct PluginUi(pub Arc<dyn Ui>);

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
        // Any program could have named this plugin, which must not pass for hush.
        let description = description.trim_end_matches([':', ' ']);
        self.0.passphrase(&format!("The age plugin asks (never give it the vault's passphrase): {description}")).ok()
    }
}
