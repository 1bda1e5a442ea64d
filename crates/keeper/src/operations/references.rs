//! Keeping values in step with those that they hold, and their marks no looser than those.

use std::collections::{BTreeMap, BTreeSet};

use hush_base::Result;
use hush_binding::{Protocol, known};
use hush_vault::{
    Batch, Entry, Error as VaultError, Marks, Masking, Ref, Reference, Secret, SecretName, SecretRef, SetInfo, follow,
    followers,
};
use zeroize::Zeroizing;

use super::run::Offered;
use crate::{Call, SetSource};

/// A stored value, as it has to become with a batch.
pub(super) struct Follower {
    pub at: SecretRef,
    pub value: Zeroizing<Vec<u8>>,
    pub marks: Marks,
    has_same_secret: bool,
}

impl Follower {
    pub fn entry(&self) -> Entry<'_> {
        Entry { has_same_secret: self.has_same_secret, ..Entry::new(self.at.clone(), &self.value, self.marks.clone()) }
    }
}

/// The secrets of `set` that are `chosen`, and those that change with them.
pub(super) fn with_followers(set: SetInfo, chosen: impl Fn(&SecretName) -> bool) -> SetInfo {
    let followers = set.followers(set.secrets.iter().map(|it| &it.name).filter(|name| chosen(name)));
    set.only(|name| chosen(name) || followers.contains(name))
}

/// The names of those `entries` that hold a secret: one of them, or one of `stored` that they leave as it is.
pub(super) fn holding_secrets<'a>(
    entries: impl Iterator<Item = (&'a SecretName, &'a Marks)> + Clone,
    stored: Option<&'a SetInfo>,
) -> BTreeSet<SecretName> {
    let new: BTreeSet<_> = entries.clone().map(|(name, _)| name).collect();
    let kept = stored.iter().flat_map(|set| &set.secrets).filter(|it| !new.contains(&it.name));
    let all = entries.chain(kept.map(|it| (&it.name, &it.marks)));
    let secrets = all.clone().filter(|(_, marks)| !marks.is_plain()).map(|(name, _)| name);
    followers(all.map(|(name, marks)| (name, &marks.references[..])), secrets)
}

/// Each of a shield's values that holds a bound key of its set, however short, with that key's name.
pub(super) fn holding_bound_keys(offered: &[Offered]) -> Vec<(SetSource, SecretName, String)> {
    let names: Vec<Option<SecretName>> = offered.iter().map(|it| it.name.parse().ok()).collect();
    let named = || offered.iter().zip(&names).filter_map(|(it, name)| Some((it, name.as_ref()?)));
    let holders: Vec<_> = named().filter(|(it, _)| !it.marks.references.is_empty()).collect();
    let of_key = |(key, name): (&Offered, &SecretName)| {
        let beside = holders.iter().filter(|(it, _)| it.source == key.source);
        let found = followers(beside.map(|(it, name)| (*name, &it.marks.references[..])), [name]);
        Vec::from_iter(found.into_iter().map(|holder| (key.source.clone(), holder, key.name.clone())))
    };
    named().filter(|(it, _)| it.marks.binding.is_some()).flat_map(of_key).collect()
}

impl Call<'_> {
    /// The stored values that change with `batch`. Like those that it replaces, they have to be `replaceable`.
    pub(super) fn followers(&self, batch: &Batch, replaceable: &[SetInfo]) -> Result<Vec<Follower>> {
        let mut found = Vec::new();
        for approved in replaceable {
            let Some(set) = self.sets().set(&approved.name)? else { continue };
            let new: Vec<_> = batch.entries.iter().filter(|entry| entry.at.set == set.name).collect();
            let replaced: BTreeSet<_> =
                new.iter().map(|it| &it.at.name).filter(|name| set.secret(name).is_some()).collect();
            let at = |name: &SecretName| SecretRef { set: set.name.clone(), name: name.clone() };
            let mut following = set.followers(replaced.iter().copied());
            following.retain(|name| !batch.removals.iter().any(|removal| removal.includes(&at(name))));
            if following.is_empty() {
                continue;
            }
            let old = match self.replaced_values(approved, |name| replaced.contains(name) || following.contains(name)) {
                // A damaged value has to be replaceable.
                Err(error)
                    if matches!(error.variant(), Some(VaultError::Undecryptable(_) | VaultError::Unlisted(_))) =>
                {
                    self.note(format!("{}, so these did not follow: {}", error.cause(), crate::names(&following)));
                    continue;
                }
                old => old?,
            };
            let changed = follow(&old, new.iter().map(|it| (&it.at.name, it.value, it.marks.is_plain())))?;
            let rotated = set.followers(new.iter().filter(|it| !it.marks.is_plain()).map(|it| &it.at.name));
            for Secret { name, value, plain, references } in changed {
                let old = set.secret(&name).map(|it| it.marks.clone()).unwrap_or_default();
                let masking = if plain { old.masking } else { Masking::Secret };
                let (marks, has_same_secret) = (Marks { masking, references, ..old }, !rotated.contains(&name));
                found.push(Follower { at: at(&name), value, marks, has_same_secret });
            }
        }
        Ok(found)
    }

    /// A follower keeps its binding, or replacing a host's name would send a password there.
    pub(super) fn note_followed(&self, Follower { at, value, marks, .. }: &Follower) {
        self.note(format!("{at} holds what was replaced, and has followed"));
        let database = marks.binding.as_ref().filter(|it| *it.protocol() == Protocol::Postgres);
        if database.is_some_and(|bound| known(at.name.as_str(), value, []).is_some_and(|now| now.widens(Some(bound)))) {
            self.note(format!(
                "it is still bound to its old host; to move it: hush vault bind {at} HOST --in postgres"
            ));
        }
    }

    /// A reference stays within its set, so a later set or `--env` does not reach into the value that holds it.
    ///
    /// The `settings` are never compared with a stored value. A shield's grant covers any, so they could be guesses at one
    /// that it withholds.
    pub(super) fn note_overridden_parts(&self, offered: &[Offered], settings: &BTreeMap<SecretName, String>) {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        offered.iter().for_each(|it| by_name.entry(it.name.as_str()).or_default().push(it));
        let winners = by_name.values().filter_map(|all| all.last());
        for holder in winners.filter(|holder| settings.keys().all(|name| name.as_str() != holder.name)) {
            let is_overridden = |Reference { name, .. }: &&Reference| {
                let all = by_name.get(name.as_str()).map_or(&[][..], Vec::as_slice);
                let own = all.iter().find(|it| it.source == holder.source);
                settings.contains_key(name)
                    || all.last().is_some_and(|last| own.is_none_or(|own| own.value != last.value))
            };
            if let Some(Reference { name, .. }) = holder.marks.references.iter().find(is_overridden) {
                let (holder, set) = (&holder.name, &holder.source);
                self.note(format!("{holder} holds the {name} of {set}, not the one that overrides it in this run"));
            }
        }
    }

    fn replaced_values(&self, approved: &SetInfo, wanted: impl Fn(&SecretName) -> bool) -> Result<Vec<Secret>> {
        let snapshot = self.sets().snapshot(&Ref::Set(approved.name.clone()))?.only(wanted);
        Ok(self.release_replaced(snapshot, approved)?.open(self)?.local.remove(0))
    }
}
