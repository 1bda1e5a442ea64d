//! Changing sets.
//!
//! Nobody holds the lock while a person decides. So each change that needs approval takes the
//! [`SetInfo`] that was `approved`, and goes no further than it: not to another secret, and not
//! past a rule that was set since.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::error::At;
use crate::set::{secret_path, set_path};
use crate::{
    Error, MAX_VALUE, Ref, Result, Rule, SecretInfo, SecretRef, SetInfo, SetName, Snapshot, Vault, files, parallel,
};

/// Secrets to store together or not at all.
#[derive(Default)]
pub struct Batch<'a> {
    pub secrets: Vec<NewSecret<'a>>,
    /// The rule of a set that has to be created. One that exists must have it already.
    pub rule: Option<Rule>,
    /// The values came from someone else.
    pub received: bool,
}

pub struct NewSecret<'a> {
    pub at: SecretRef,
    pub value: &'a [u8],
    pub plain: bool,
}

/// A set as a batch leaves it.
struct Outcome {
    before: Option<SetInfo>,
    after: SetInfo,
}

impl Vault {
    /// Stores `batch`, replacing only secrets that `approved` lists. Returns the sets that it created.
    pub fn store(&self, batch: &Batch, approved: Option<&SetInfo>) -> Result<Vec<SetInfo>> {
        if batch.secrets.is_empty() {
            return Ok(Vec::new());
        }
        let mut change = self.change()?;
        let recipient = self.recipient_for(&mut change)?;
        let outcomes = self.plan(batch, approved)?;
        let files = parallel::compute(&batch.secrets, |secret| recipient.encrypt(secret.value))?;
        for (secret, file) in batch.secrets.iter().zip(files) {
            change.write(secret_path(&secret.at.set, &secret.at.name), &file)?;
        }
        for Outcome { after, .. } in &outcomes {
            change.write(set_path(&after.name), &after.to_file())?;
        }
        change.commit()?;
        Ok(outcomes.into_iter().filter(|set| set.before.is_none()).map(|set| set.after).collect())
    }

    /// Fails as storing these new `secrets`, or any in these `sets`, would. It stores nothing.
    pub fn rehearse(&self, sets: &[SetName], secrets: &[SecretRef], rule: Option<Rule>) -> Result<()> {
        let mut change = self.change()?;
        self.recipient_for(&mut change)?;
        let new = secrets.iter().map(|at| NewSecret { at: at.clone(), value: b"", plain: false });
        self.plan(&Batch { secrets: new.collect(), rule, received: false }, None)?;
        let sets: BTreeSet<_> = sets.iter().chain(secrets.iter().map(|secret| &secret.set)).collect();
        self.check_set_names(sets.iter().copied())?;
        for set in sets {
            change.write(set_path(set), b"{}")?;
            if self.load(set)?.is_some() {
                let dir = self.dir.join(set.as_str());
                tempfile::tempfile_in(&dir).at("write to", &dir)?;
            }
        }
        Ok(())
    }

    /// Removes a secret, or a set with its rule. A set outlives its last secret, and so keeps its rule.
    pub fn remove(&self, what: &Ref, approved: &SetInfo) -> Result<()> {
        let mut change = self.change()?;
        let set = self.load_unchanged(what.set(), approved)?;
        match what {
            Ref::Secret(secret) if approved.has(&secret.name) => {
                change.remove(secret_path(&set.name, &secret.name))?;
                change.write(set_path(&secret.set), &set.only(|name| *name != secret.name).to_file())?;
            }
            Ref::Set(name) if set.secrets.iter().all(|secret| approved.has(&secret.name)) => {
                change.remove(name.as_str())?;
            }
            _ => return Err(Error::Changed(set.name)),
        }
        change.commit()
    }

    pub fn set_rule(&self, approved: &SetInfo, rule: Rule) -> Result<()> {
        let mut change = self.change()?;
        let set = SetInfo { rule, ..self.load_unchanged(&approved.name, approved)? };
        change.write(set_path(&set.name), &set.to_file())?;
        change.commit()
    }

    /// Clears the received marks that a person saw in `shown`. A value received since keeps its mark.
    pub fn mark_seen(&self, shown: &Snapshot) -> Result<()> {
        let seen: HashMap<_, _> =
            shown.entries().filter(|(secret, _)| secret.received).map(|(secret, file)| (&secret.name, file)).collect();
        if seen.is_empty() {
            return Ok(());
        }
        let mut change = self.change()?;
        let Some(mut set) = self.load(&shown.info.name)? else { return Ok(()) };
        for secret in &mut set.secrets {
            if let Some(file) = seen.get(&secret.name) {
                secret.received &= files::require(&self.dir.join(secret_path(&set.name, &secret.name)))? != *file;
            }
        }
        change.write(set_path(&set.name), &set.to_file())?;
        change.commit()
    }

    fn load_unchanged(&self, set: &SetName, approved: &SetInfo) -> Result<SetInfo> {
        self.recipient()?;
        let unchanged = |now: &SetInfo| now.name == approved.name && now.rule == approved.rule;
        self.load(set)?.filter(unchanged).ok_or_else(|| Error::Changed(set.clone()))
    }

    fn plan(&self, batch: &Batch, approved: Option<&SetInfo>) -> Result<Vec<Outcome>> {
        let mut additions: BTreeMap<&SetName, BTreeMap<_, _>> = BTreeMap::new();
        for NewSecret { at, value, plain } in &batch.secrets {
            if value.len() > MAX_VALUE {
                return Err(Error::TooLarge(at.clone()));
            }
            let Entry::Vacant(slot) = additions.entry(&at.set).or_default().entry(at.name.clone()) else {
                return Err(Error::Repeated(at.clone()));
            };
            slot.insert(SecretInfo { name: at.name.clone(), plain: *plain, received: batch.received });
        }
        self.check_set_names(additions.keys().copied())?;

        let mut outcomes = Vec::new();
        let mut taken = Vec::new();
        for (set, mut secrets) in additions {
            let before = self.load(set)?;
            let rule = match (&before, &batch.rule) {
                (Some(old), Some(rule)) if old.rule != *rule => return Err(Error::OtherRule(set.clone())),
                (Some(old), _) => old.rule.clone(),
                (None, rule) => rule.clone().unwrap_or_default(),
            };
            let old_secrets = before.iter().flat_map(|old| &old.secrets);
            let old_names = old_secrets.clone().map(|secret| secret.name.as_str());
            if let Some((new, old)) = find_case_clash(old_names, secrets.keys().map(|name| name.as_str())) {
                return Err(Error::CaseClash { new, old });
            }
            let approved = approved.filter(|approved| approved.name == *set && approved.rule == rule);
            for old in old_secrets {
                if !secrets.contains_key(&old.name) {
                    secrets.insert(old.name.clone(), old.clone());
                } else if !approved.is_some_and(|approved| approved.has(&old.name)) {
                    taken.push(SecretRef { set: set.clone(), name: old.name.clone() });
                }
            }
            let after = SetInfo { name: set.clone(), rule, secrets: secrets.into_values().collect() };
            outcomes.push(Outcome { before, after });
        }
        if taken.is_empty() { Ok(outcomes) } else { Err(Error::Exists(taken)) }
    }

    fn check_set_names<'a>(&self, new: impl Iterator<Item = &'a SetName>) -> Result<()> {
        let old = self.set_names()?;
        let clash = find_case_clash(old.iter().map(SetName::as_str), new.map(|set| set.as_str()));
        clash.map_or(Ok(()), |(new, old)| Err(Error::SetCaseClash { new, old }))
    }
}

/// Names that differ only in case are one file on macOS and one variable on Windows.
fn find_case_clash<'a>(
    old: impl Iterator<Item = &'a str>,
    mut new: impl Iterator<Item = &'a str>,
) -> Option<(String, String)> {
    let mut known: HashMap<_, _> = old.map(|name| (name.to_ascii_lowercase(), name)).collect();
    new.find_map(|name| {
        let old = *known.entry(name.to_ascii_lowercase()).or_insert(name);
        (old != name).then(|| (name.to_owned(), old.to_owned()))
    })
}
