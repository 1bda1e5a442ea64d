//! Reading sets: their names and rules without the key, and their values with it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use crate::key::{Recipient, plaintext_size};
use crate::{Error, Key, Ref, Result, Rule, Secret, SecretName, SecretRef, SetName, Vault, files, parallel};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SetInfo {
    pub name: SetName,
    pub rule: Rule,
    /// Sorted by name.
    pub secrets: Vec<SecretInfo>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SecretInfo {
    pub name: SecretName,
    /// The value is no secret, and is left unmasked in a command's output.
    pub plain: bool,
    /// The value came from someone else, and no approval has shown that yet.
    pub received: bool,
}

/// A set as it stood at one moment. It holds the ciphertexts, so what a person is asked about is
/// what is decrypted afterwards, whatever happens to the vault meanwhile.
pub struct Snapshot {
    pub(crate) info: SetInfo,
    files: Vec<Vec<u8>>,
    recipient: Option<Recipient>,
}

/// `set.json`. The folder says which secrets exist; this only adds to it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SetFile {
    rule: Rule,
    #[serde(default)]
    plain: BTreeSet<SecretName>,
    #[serde(default)]
    received: BTreeSet<SecretName>,
}

pub(crate) fn set_path(set: &SetName) -> PathBuf {
    Path::new(set.as_str()).join("set.json")
}

pub(crate) fn secret_path(set: &SetName, name: &SecretName) -> PathBuf {
    Path::new(set.as_str()).join(format!("{name}.age"))
}

impl Vault {
    /// Every set, sorted by name.
    pub fn sets(&self) -> Result<Vec<SetInfo>> {
        let _reading = self.reading()?;
        self.recipient()?;
        self.set_names()?.iter().filter_map(|set| self.load(set).transpose()).collect()
    }

    pub fn set(&self, set: &SetName) -> Result<Option<SetInfo>> {
        let _reading = self.reading()?;
        self.recipient()?;
        self.find(set)
    }

    /// A whole set, or one secret under its set's rule.
    pub fn snapshot(&self, what: &Ref) -> Result<Snapshot> {
        let _reading = self.reading()?;
        self.load_snapshot(what)
    }

    /// Fails if the key has been replaced since `snapshot` was taken, and so can no longer open it.
    pub fn check_key_of(&self, snapshot: &Snapshot) -> Result<()> {
        if self.recipient()? == snapshot.recipient { Ok(()) } else { Err(Error::KeyChanged) }
    }

    pub(crate) fn load_snapshot(&self, what: &Ref) -> Result<Snapshot> {
        let (recipient, info) = (self.recipient()?, self.load_part(what)?);
        let read = |secret: &SecretInfo| files::require(&self.dir.join(secret_path(&info.name, &secret.name)));
        let files = info.secrets.iter().map(read).collect::<Result<_>>()?;
        Ok(Snapshot { info, files, recipient })
    }

    pub(crate) fn set_names(&self) -> Result<Vec<SetName>> {
        let entries = files::list(&self.dir)?.unwrap_or_default();
        let folders = entries.iter().filter(|name| self.dir.join(name).is_dir());
        let mut names: Vec<SetName> = folders.filter_map(|name| name.parse().ok()).collect();
        names.sort();
        Ok(names)
    }

    pub(crate) fn load(&self, set: &SetName) -> Result<Option<SetInfo>> {
        let Some(entries) = files::list(&self.dir.join(set.as_str()))? else { return Ok(None) };
        // No default rule stands in for a lost one, which may have been stricter.
        let path = self.dir.join(set_path(set));
        let file: SetFile = files::read_json(&path)?.ok_or(Error::Missing(path))?;
        let mut secrets: Vec<_> = entries
            .iter()
            .filter_map(|entry| entry.strip_suffix(".age")?.parse().ok())
            .map(|name| SecretInfo { plain: file.plain.contains(&name), received: file.received.contains(&name), name })
            .collect();
        secrets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Some(SetInfo { name: set.clone(), rule: file.rule, secrets }))
    }

    /// Only by its exact name. Where the file system ignores case, `PROD` would open the folder of
    /// `prod`, and removing it under that name would leave the shares of `prod` in force.
    fn find(&self, set: &SetName) -> Result<Option<SetInfo>> {
        let entries = files::list(&self.dir)?.unwrap_or_default();
        if entries.iter().any(|entry| entry == set.as_str()) { self.load(set) } else { Ok(None) }
    }

    fn load_part(&self, what: &Ref) -> Result<SetInfo> {
        match (what, self.find(what.set())?) {
            (Ref::Set(set), info) => info.ok_or_else(|| Error::NoSet(set.clone())),
            (Ref::Secret(secret), info) => info
                .map(|info| info.only(|name| *name == secret.name))
                .filter(|info| !info.secrets.is_empty())
                .ok_or_else(|| Error::NoSecret(secret.clone())),
        }
    }
}

impl SetInfo {
    pub fn has(&self, name: &SecretName) -> bool {
        self.secrets.binary_search_by(|secret| secret.name.cmp(name)).is_ok()
    }

    /// This set with only some of its secrets.
    #[must_use]
    pub fn only(mut self, keep: impl Fn(&SecretName) -> bool) -> Self {
        self.secrets.retain(|secret| keep(&secret.name));
        self
    }

    pub(crate) fn to_file(&self) -> Vec<u8> {
        let marked = |mark: fn(&SecretInfo) -> bool| {
            self.secrets.iter().filter(|secret| mark(secret)).map(|secret| secret.name.clone()).collect()
        };
        let (plain, received) = (marked(|secret| secret.plain), marked(|secret| secret.received));
        files::to_json(&SetFile { rule: self.rule.clone(), plain, received })
    }
}

impl Snapshot {
    pub fn info(&self) -> &SetInfo {
        &self.info
    }

    /// Changes with the rule, the names, the values and the plain marks. It leaves out the
    /// received marks, which the approval that it is made for clears.
    pub fn digest(&self) -> [u8; 32] {
        let secrets: Vec<_> = self.entries().map(|(secret, file)| (&secret.name, secret.plain, file.len())).collect();
        let mut hash = Context::new(&SHA256);
        hash.update(&serde_json::to_vec(&(&self.info.name, &self.info.rule, secrets)).expect("plain data"));
        self.files.iter().for_each(|file| hash.update(file));
        hash.finish().as_ref().try_into().expect("SHA-256 gives 32 bytes")
    }

    /// Each value's size in bytes, in the order of [`SetInfo::secrets`].
    pub fn sizes(&self) -> Vec<usize> {
        self.files.iter().map(|file| plaintext_size(file)).collect()
    }

    pub fn decrypt(&self, key: &Key) -> Result<Vec<Secret>> {
        parallel::compute(&self.entries().collect::<Vec<_>>(), |(secret, file)| {
            let name = secret.name.clone();
            match key.decrypt(file) {
                Some(value) => Ok(Secret { name, value, plain: secret.plain }),
                None => Err(Error::Undecryptable(SecretRef { set: self.info.name.clone(), name })),
            }
        })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&SecretInfo, &[u8])> {
        self.info.secrets.iter().zip(self.files.iter().map(Vec::as_slice))
    }
}
