//! Asking someone for a secret.

use std::time::Duration;

use hush_api::Token;
use hush_api::links::{ENVELOPE_ROOM, cap};
use hush_proto::link::{Asker, Fragment};
use hush_vault::{SecretRef, SetName};
use serde::{Deserialize, Serialize};

use super::records::{self, ASKS, LinkKind, Record};
use super::send::Sent;
use crate::journal::Event;
use crate::vault;
use crate::{Client, Error, Home, Result};

const DEFAULT_TTL: Duration = Duration::from_hours(3 * 24);

/// An ask whose answer has not been collected.
#[derive(Debug, Clone, Serialize)]
pub struct PendingAsk {
    pub handle: String,
    /// Where the answer will be stored. With none, it will be printed.
    pub names: Vec<SecretRef>,
    pub note: String,
    pub expires_at: String,
}

/// What it takes to read an ask's answer.
#[derive(Serialize, Deserialize)]
pub struct Secrets {
    pub asker: Asker,
    pub names: Vec<SecretRef>,
    note: String,
}

pub struct OpenAsk {
    pub record: Record,
    pub token: Token,
    pub secrets: Secrets,
}

impl OpenAsk {
    pub fn load(home: &Home, handle: &str) -> Result<Option<Self>> {
        let secrets: Option<Secrets> = home.load(&records::file(ASKS, handle))?;
        let both = Record::load(home, handle)?.zip(secrets);
        Ok(both.and_then(|(record, secrets)| Some(Self { token: record.token?, record, secrets })))
    }
}

/// The names as the other person sees them: without the default set.
pub fn shown_names(names: &[SecretRef]) -> Vec<String> {
    names.iter().map(|at| if at.set == SetName::default() { at.name.to_string() } else { at.to_string() }).collect()
}

impl Client {
    /// Makes a link through which someone can fill in `names`, once. `ttl` defaults to three days.
    pub fn ask(&self, names: &[SecretRef], note: &str, ttl: Option<Duration>) -> Result<Sent> {
        let secrets = Secrets { asker: Asker::random(), names: names.into(), note: note.into() };
        let fragment = secrets.asker.fragment();
        let question = fragment.seal_question(note, &shown_names(names));
        if question.len() as u64 > ENVELOPE_ROOM {
            return Err(Error::usage("the note and the names are over the limit of 64 KiB").hint("shorten them"));
        }
        if !names.is_empty() {
            self.check_free(names)?;
        }
        let sender = self.sender(ttl.or(Some(DEFAULT_TTL)))?;
        sender.require(cap::ASK, "asks")?;
        let created = sender.upload("/api/asks", sender.headers(&fragment.proof()), &question)?;
        let label = if names.is_empty() { note.into() } else { vault::names(names) };
        let record = sender.record(&created, LinkKind::Ask, label);
        // Both are on disk before anyone has the link, so no answer can come that this machine cannot read.
        record.save(&self.home)?;
        self.home.save(&records::file(ASKS, &record.handle()), &secrets)?;
        self.record(Event::Asked, record.describe());
        Ok(sender.finish(created, Fragment::Ask(fragment)))
    }

    /// The asks that were open when last heard of, oldest first. No server is called.
    pub fn pending_asks(&self) -> Result<Vec<PendingAsk>> {
        let pending = self.open_asks()?.into_iter().filter(|ask| ask.record.stored.is_none());
        Ok(pending
            .map(|OpenAsk { record, secrets, .. }| PendingAsk {
                handle: record.handle(),
                names: secrets.names,
                note: secrets.note,
                expires_at: record.receipt.expires_at,
            })
            .collect())
    }

    pub(super) fn open_asks(&self) -> Result<Vec<OpenAsk>> {
        let handles = records::names(&self.home, ASKS)?;
        let mut asks: Vec<_> =
            handles.iter().filter_map(|handle| self.noting(OpenAsk::load(&self.home, handle))).collect();
        asks.sort_by(|a, b| a.record.created_at.cmp(&b.record.created_at));
        Ok(asks)
    }

    /// One damaged file is reported, and hides no other.
    pub(super) fn noting<T>(&self, loaded: Result<Option<T>>) -> Option<T> {
        loaded.inspect_err(|error| self.ui.note(&error.to_string())).ok().flatten()
    }
}
