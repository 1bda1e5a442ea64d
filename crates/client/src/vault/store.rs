//! Values entering the vault.

use std::collections::HashSet;
use std::slice;

use hush_vault::{
    Batch, Error as VaultError, NewSecret, Rule, RuleSpec, Secret, SecretName, SecretRef, SetInfo, SetName, envfile,
};

use super::{names, secret_names};
use crate::journal::Event;
use crate::{Client, Error, Result};

#[derive(Default)]
pub struct StoreOptions {
    /// The rule of a set that has to be created.
    pub rule: Option<RuleSpec>,
    /// Replace secrets of the same names, once the set's rule is met.
    pub force: bool,
}

impl Client {
    /// Stores all of `secrets` in `set`, or none.
    pub fn store(&self, set: &SetName, secrets: &[Secret], options: &StoreOptions) -> Result<()> {
        let new = secrets.iter().map(|Secret { name, value, plain }| NewSecret {
            at: SecretRef { set: set.clone(), name: name.clone() },
            value,
            plain: *plain,
        });
        let batch = Batch { secrets: new.collect(), rule: self.new_rule(options)?, received: false };
        let mut approved = None;
        // Another process may take one more of the names while a person decides, who is then asked again.
        let created = loop {
            match self.vault().store(&batch, approved.as_ref()) {
                Err(VaultError::Exists(_)) if options.force => approved = Some(self.approve_replacing(set, secrets)?),
                outcome => break outcome.map_err(suggest_force)?,
            }
        };
        let replaced = approved.map(|old| format!(", replacing {}", secret_names(&old, |_| true)));
        let stored = names(secrets.iter().map(|secret| &secret.name));
        self.record(Event::Stored, format!("{stored} in {set}{}", replaced.unwrap_or_default()));
        self.announce(&created);
        Ok(())
    }

    /// Fails as [`Client::store`] would, before someone types a value for nothing.
    pub fn check_storable(&self, secret: &SecretRef, options: &StoreOptions) -> Result<()> {
        match self.vault().rehearse(&[], slice::from_ref(secret), self.new_rule(options)?) {
            Err(VaultError::Exists(_)) if options.force => Ok(()),
            outcome => outcome.map_err(suggest_force),
        }
    }

    /// The secrets in a `.env` file or JSON object. `source` is what messages call it.
    pub fn parse_values(&self, source: &str, file: &[u8]) -> Result<Vec<Secret>> {
        const WARNINGS_SHOWN: usize = 50;
        let envfile::Parsed { secrets, warnings } = envfile::parse(file).map_err(|cause| {
            Error::failed(format!("{source}: {cause}")).hint("nothing was taken from it; correct it and try again")
        })?;
        warnings.iter().take(WARNINGS_SHOWN).for_each(|warning| self.ui.note(&format!("{source}: {warning}")));
        if warnings.len() > WARNINGS_SHOWN {
            self.ui.note(&format!("{source}: {} more warnings", warnings.len() - WARNINGS_SHOWN));
        }
        Ok(secrets)
    }

    /// Checks that these names are free and can be written. Call it before a link is burned.
    pub fn check_free(&self, secrets: &[SecretRef]) -> Result<()> {
        Ok(self.vault().rehearse(&[], secrets, None)?)
    }

    /// As [`Client::check_free`], where the names are not known yet.
    pub fn check_writable(&self, set: &SetName) -> Result<()> {
        Ok(self.vault().rehearse(slice::from_ref(set), &[], None)?)
    }

    /// Stores all of `secrets` or none, and never over another. The next approval marks them as newly received.
    pub fn store_received(&self, secrets: Vec<NewSecret>) -> Result<()> {
        Ok(self.receive(secrets)?)
    }

    /// Stores a received value in the `inbox` set, under a free name that resembles `stem`.
    pub fn store_in_inbox(&self, stem: &str, value: &[u8]) -> Result<SecretRef> {
        let (mut set, mut number) = (SetName::inbox(), 1);
        loop {
            let at = SecretRef { set: set.clone(), name: SecretName::resembling(stem, number) };
            match self.receive(vec![NewSecret { at: at.clone(), value, plain: false }]) {
                Err(VaultError::Exists(_) | VaultError::CaseClash { .. }) => number += 1,
                // The value has nowhere else to go, so the user's own `Inbox` serves.
                Err(VaultError::SetCaseClash { old, .. }) => set = old.parse()?,
                outcome => return Ok(outcome.map(|()| at)?),
            }
        }
    }

    fn receive(&self, secrets: Vec<NewSecret>) -> hush_vault::Result<()> {
        self.announce(&self.vault().store(&Batch { secrets, rule: None, received: true }, None)?);
        Ok(())
    }

    fn new_rule(&self, options: &StoreOptions) -> Result<Option<Rule>> {
        options.rule.as_ref().map(|rule| self.resolve(rule)).transpose()
    }

    fn approve_replacing(&self, set: &SetName, secrets: &[Secret]) -> Result<SetInfo> {
        let new: HashSet<_> = secrets.iter().map(|secret| &secret.name).collect();
        let old = self.existing_set(set)?.only(|name| new.contains(name));
        let summary = match &old.secrets[..] {
            [secret] => format!("replace the secret {set}/{}", secret.name),
            several => format!("replace {} secrets of the set {set}", several.len()),
        };
        self.approve_loss(summary, &old)?;
        Ok(old)
    }

    fn announce(&self, created: &[SetInfo]) {
        for set in created {
            self.ui.note(&format!("made the set {}, with the rule {}", set.name, set.rule));
            self.note_if_unusable(&set.name, &set.rule);
        }
    }
}

fn suggest_force(cause: VaultError) -> Error {
    match cause {
        VaultError::Exists(_) => Error::failed(cause).hint("nothing was stored; add --force to replace what is there"),
        _ => cause.into(),
    }
}
