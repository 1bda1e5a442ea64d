//! Values leaving the vault.

use std::slice;

use hush_vault::envfile::{self, Format};
use hush_vault::{Ref, Secret, SetName, Snapshot};
use zeroize::Zeroizing;

use super::describe;
use crate::approvals::{Approved, Request};
use crate::journal::Event;
use crate::{Client, Result};

/// Where values are going, which the approval says.
pub enum Purpose {
    Print,
    /// Into a link. `detail` says which kind, and to whom.
    Send {
        detail: Vec<String>,
    },
}

impl Client {
    /// A set as it now stands. Take it before the approval, and [`release`](Self::release) it after.
    pub fn snapshot(&self, set: &SetName) -> Result<Snapshot> {
        Ok(self.vault().snapshot(&Ref::Set(set.clone()))?)
    }

    /// Decrypts each of `sets`, with one unlock.
    pub fn release(&self, sets: &[Snapshot], approved: &Approved) -> Result<Vec<Vec<Secret>>> {
        if sets.iter().all(|set| set.info().secrets.is_empty()) {
            return Ok(sets.iter().map(|_| Vec::new()).collect());
        }
        let key = self.unlock()?;
        let decrypt =
            |set: &Snapshot| set.decrypt(&key).or_else(|cause| self.vault().check_key_of(set).and(Err(cause)));
        let secrets = sets.iter().map(decrypt).collect::<hush_vault::Result<_>>()?;
        // A mark that stays is only shown once more, which is no reason to fail.
        if approved.asked()
            && let Err(cause) = sets.iter().try_for_each(|set| self.vault().mark_seen(set))
        {
            self.ui.note(&cause.to_string());
        }
        Ok(secrets)
    }

    /// One secret or a whole set, once the set's rule is met.
    pub fn read_secrets(&self, what: &Ref, purpose: Purpose) -> Result<Vec<Secret>> {
        let snapshot = self.vault().snapshot(what)?;
        let subject = match what {
            Ref::Secret(secret) => format!("the secret {secret}"),
            Ref::Set(set) => format!("every secret of the set {set}"),
        };
        let (action, verb, mut detail) = match purpose {
            Purpose::Print => ("read", "print", vec!["Whoever ran this command will see it in the clear.".into()]),
            Purpose::Send { detail } => ("send", "send", detail),
        };
        detail.extend(describe(snapshot.info()));
        let (summary, rules) = (format!("{verb} {subject}"), vec![snapshot.info().rule.clone()]);
        let approved = self.approve(&Request { action, summary, detail, rules, ..Request::default() })?;
        let secrets = self.release(slice::from_ref(&snapshot), &approved)?;
        self.record(Event::Read, format!("{what}, to {verb} it"));
        Ok(secrets.into_iter().flatten().collect())
    }

    /// A set as a file that `import` reads back exactly.
    pub fn export(&self, set: &SetName, format: Format) -> Result<Zeroizing<Vec<u8>>> {
        Ok(envfile::write(&self.read_secrets(&Ref::Set(set.clone()), Purpose::Print)?, format)?)
    }
}
