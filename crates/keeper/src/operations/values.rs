//! A value that is about to be stored, and the marks that it gets.

use std::collections::BTreeSet;

use hush_vault::{Entry, Marks, Masking, Reference, Secret, SecretName, SecretRef, SetInfo, SetName};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::references::holding_secrets;

#[derive(Clone, Serialize, Deserialize)]
pub struct NewValue {
    pub name: SecretName,
    pub value: Zeroizing<Vec<u8>>,
    pub masking: Masking,
    pub references: Vec<Reference>,
}

/// As it was sorted when its file was read.
impl From<Secret> for NewValue {
    fn from(Secret { name, value, plain, references }: Secret) -> Self {
        Self { name, value, masking: if plain { Masking::Setting } else { Masking::Secret }, references }
    }
}

/// `values` as entries of `set`, of which `old` has the secrets that a person has allowed to be replaced.
///
/// A value may hold only those, and others of `values`: anyone can add a value, and must not get another that way. One that
/// holds a secret is a secret, unless it is being marked plain right now.
pub(super) fn entries<'a>(set: &SetName, values: &'a [NewValue], old: Option<&SetInfo>) -> Vec<Entry<'a>> {
    let new: BTreeSet<_> = values.iter().map(|new| &new.name).collect();
    let may_be_held = |name: &SecretName| new.contains(name) || old.is_some_and(|set| set.secret(name).is_some());
    let mut entries: Vec<_> = values.iter().map(|new| new.entry(set, old)).collect();
    entries.iter_mut().for_each(|entry| entry.marks.references.retain(|it| may_be_held(&it.name)));
    let secrets = holding_secrets(entries.iter().map(|it| (&it.at.name, &it.marks)), old);
    for (entry, new) in entries.iter_mut().zip(values) {
        if secrets.contains(&new.name) && new.masking != Masking::Plain {
            entry.marks.masking = Masking::Secret;
        }
    }
    entries
}

impl NewValue {
    /// Whether `stored`, which are sorted by name, have this value under its name.
    pub(crate) fn is_among(&self, stored: &[Secret]) -> bool {
        stored.binary_search_by(|it| it.name.cmp(&self.name)).is_ok_and(|position| stored[position].value == self.value)
    }

    /// Whether storing it over the same value would leave these marks as they are.
    pub(crate) fn keeps(&self, old: &Marks) -> bool {
        self.marks_over(Some(old)) == *old
    }

    fn entry(&self, set: &SetName, old: Option<&SetInfo>) -> Entry<'_> {
        let marks = self.marks_over(old.and_then(|set| set.secret(&self.name)).map(|old| &old.marks));
        Entry::new(SecretRef { set: set.clone(), name: self.name.clone() }, &self.value, marks)
    }

    /// A value that replaces another keeps its marks. One that hush had only taken for a setting is sorted afresh,
    /// since a placeholder is often replaced by the real key.
    fn marks_over(&self, old: Option<&Marks>) -> Marks {
        let masking = match old.map(|marks| marks.masking) {
            _ if self.masking == Masking::Plain => Masking::Plain,
            Some(Masking::Setting) if !hush_mask::is_setting(self.name.as_str(), &self.value) => Masking::Secret,
            kept => kept.unwrap_or(self.masking),
        };
        Marks { masking, references: self.references.clone(), ..old.cloned().unwrap_or_default() }
    }
}
