//! One value: its place, its marks and its ciphertext, signed together by a member of its set.

use hush_vault::{Marks, SecretName, SecretRef, SetName};
use serde::{Deserialize, Serialize};

use crate::document::{Body, Bytes, Document};
use crate::{Chain, Error, File, Id, MemberName, PublicKey, Result, SETS};

/// The last second of the year 9999, since a counter is usually a time.
pub(crate) const MAX_COUNTER: u64 = 253_402_300_799;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fields {
    pub set: SetName,
    pub name: SecretName,
    pub by: MemberName,
    pub counter: u64,
    pub marks: Marks,
    pub team: Id,
    pub signer: Id,
    pub key: PublicKey,
    /// An older key that the secret in this value has been under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_key: Option<PublicKey>,
    pub age: Bytes,
}

impl Body for Fields {
    const KIND: &str = "value";
}

/// A value that a member of its set wrote for this very place.
#[derive(Clone)]
pub struct Value {
    id: Id,
    pub(crate) fields: Fields,
}

impl Chain {
    /// Checks the `text` of the file that is at the place of `at`.
    pub fn value(&self, at: &SecretRef, text: String) -> Result<Value> {
        let path = Value::path(at);
        let document = Document::<Fields>::parse(&File { path: path.clone(), text })?;
        let Fields { set, name, by, team, signer, key, counter, .. } = &document.body;
        if (*team, set, name) != (self.id(), &at.set, &at.name) {
            return Err(Error::Misplaced(at.clone()));
        }
        let author = self.teammate(*signer).filter(|author| {
            author.sets.contains(set)
                && self.was_added_as(*signer, by)
                && author.member.signs_with.as_ref().is_some_and(|key| document.is_signed_by(key))
        });
        let author = author.filter(|_| self.has_key(set, key)).ok_or_else(|| Error::Unsigned(at.clone()))?;
        if !author.is_member() && !self.keeps(*signer, set, document.id) {
            return Err(Error::ByFormerMember { at: at.clone(), author: author.label.clone() });
        }
        if *counter > MAX_COUNTER {
            return Err(Error::Damaged(path));
        }
        Ok(Value { id: document.id, fields: document.body })
    }

    fn was_added_as(&self, id: Id, name: &MemberName) -> bool {
        let mut admissions = self.steps.iter().filter_map(|step| step.entry().admits());
        admissions.any(|(admitted, member)| admitted == name && member.id() == id)
    }
}

impl Value {
    /// Within the team's folder.
    pub fn path(at: &SecretRef) -> String {
        format!("{SETS}/{}/{}.json", at.set, at.name)
    }

    /// Changes with each of its fields.
    pub fn id(&self) -> Id {
        self.id
    }

    pub fn author(&self) -> Id {
        self.fields.signer
    }

    /// Greater than that of every value which its author had seen in this place.
    pub fn counter(&self) -> u64 {
        self.fields.counter
    }

    pub fn marks(&self) -> &Marks {
        &self.fields.marks
    }

    pub fn key(&self) -> &PublicKey {
        &self.fields.key
    }

    /// The oldest key that its secret has been under. Whoever holds a later one was given this too.
    pub fn first_key(&self) -> &PublicKey {
        self.fields.first_key.as_ref().unwrap_or(&self.fields.key)
    }

    /// A standard age file.
    pub fn into_ciphertext(self) -> Vec<u8> {
        self.fields.age.0
    }
}
