//! Writing entries and values. Each new entry is read back as anyone else will read it.

use std::collections::{BTreeMap, BTreeSet};

use age::x25519;
use aws_lc_rs::signature::Ed25519KeyPair;
use hush_vault::{Marks, SecretRef, SetName};

use crate::document::sign;
use crate::entry::{Change, Entry};
use crate::keys::Wrap;
use crate::value::{Fields, MAX_COUNTER};
use crate::{CHAIN, Chain, Error, FOUNDING, File, Id, Identity, Member, MemberName, Result, Teammate, Value, history};

/// A person who adds to a chain.
pub struct Author<'a> {
    chain: Chain,
    identity: &'a Identity,
    signing_key: Ed25519KeyPair,
    me: Id,
    name: MemberName,
    /// How many entries the chain had at first.
    had: usize,
}

impl<'a> Author<'a> {
    /// Starts a team.
    pub fn found(name: MemberName, identity: &'a Identity) -> Result<Self> {
        let (member, signing_key) = (identity.as_person(), identity.signing_key());
        let (me, change) = (member.id(), Change::Found { member });
        let entry = Entry { by: name.clone(), change, signer: me, parents: BTreeSet::new(), keys: Vec::new() };
        let chain = Chain::read(File { path: FOUNDING.into(), text: sign(&entry, &signing_key).1 }, Vec::new())?;
        Ok(Self { chain, identity, signing_key, me, name, had: 0 })
    }

    /// `None` unless `identity` is that of a member.
    pub fn new(chain: Chain, identity: &'a Identity) -> Option<Self> {
        let me = identity.as_person().id();
        let name = chain.teammate(me).filter(|teammate| teammate.is_member())?.name.clone();
        Some(Self { had: chain.steps.len(), chain, identity, signing_key: identity.signing_key(), me, name })
    }

    /// With all that was added.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The entries to write, each after its parents.
    pub fn new_entries(&self) -> impl Iterator<Item = &File> {
        self.chain.entries().skip(self.had).map(|(_, file)| file)
    }

    pub fn make_set(&mut self, set: &SetName) -> Result<Id> {
        let keys = self.new_key(set, [&self.identity.as_person()])?;
        self.append(Change::Make { set: set.clone() }, keys)
    }

    /// Gives `member` every key of `sets`, the old ones too, since a value on some branch may be under any of them.
    pub fn add(&mut self, name: MemberName, member: Member, sets: BTreeSet<SetName>) -> Result<Id> {
        let keys = sets.iter().map(|set| self.missing_keys(set, self.members(set).chain([&member])));
        let keys = keys.collect::<Result<Vec<_>>>()?.concat();
        self.append(Change::Add { name, sets, member }, keys)
    }

    /// Removes a member, keeps these `values` of theirs, and gives each of the author's sets a new key.
    pub fn remove<'v>(&mut self, teammate: &Teammate, values: impl IntoIterator<Item = &'v Value>) -> Result<Id> {
        let mut keeps: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for value in values {
            keeps.entry(value.fields.set.clone()).or_default().insert(value.id());
        }
        let staying = |set| self.members(set).filter(|member| **member != teammate.member);
        let sets = self.chain.teammate(self.me).into_iter().flat_map(|me| &me.sets);
        let keys = sets.map(|set| self.new_key(set, staying(set))).collect::<Result<Vec<_>>>()?.concat();
        self.append(Change::Remove { name: teammate.name.clone(), member: teammate.id, keeps }, keys)
    }

    /// Makes good what a merge has left in `set`: a member without a key, or no key that is safe to encrypt to.
    pub fn refresh(&mut self, set: &SetName) -> Result<()> {
        let mut keys = self.missing_keys(set, self.members(set))?;
        let current = self.chain.current_key(set);
        // The author may be the one who lacks it, and cannot then hand it on.
        let reaches = |key, teammate: &Teammate| {
            self.chain.was_given(set, key, teammate.id)
                || keys.iter().any(|wrap| wrap.key == *key && wrap.to == teammate.id)
        };
        if !current.is_some_and(|key| self.chain.members_of(set).all(|teammate| reaches(key, teammate))) {
            keys.extend(self.new_key(set, self.members(set))?);
        }
        if keys.is_empty() { Ok(()) } else { self.append(Change::Keys, keys).map(drop) }
    }

    /// Encrypts and signs a value. Its set must have been [refreshed](Self::refresh).
    pub fn write(&self, at: &SecretRef, value: &[u8], marks: Marks, counter: u64) -> Result<File> {
        self.write_after(None, at, value, marks, counter)
    }

    /// As [`Self::write`], for a value that still holds the secret of an `old` one.
    pub fn write_after(
        &self,
        old: Option<&Value>,
        at: &SecretRef,
        value: &[u8],
        marks: Marks,
        counter: u64,
    ) -> Result<File> {
        let key = self.chain.current_key(&at.set).ok_or_else(|| Error::NoKey(at.clone()))?.clone();
        let (set, name, age) = (at.set.clone(), at.name.clone(), key.encrypt(value)?);
        let (by, team, signer) = (self.name.clone(), self.chain.id(), self.me);
        let first_key = old.map(Value::first_key).filter(|first| **first != key).cloned();
        Ok(self.sign_value(Fields { set, name, by, counter, marks, team, signer, key, first_key, age }))
    }

    /// Signs the same ciphertext with other marks, so whoever could read it still counts as able to.
    pub fn mark(&self, value: Value, marks: Marks, counter: u64) -> File {
        self.sign_value(Fields { by: self.name.clone(), signer: self.me, marks, counter, ..value.fields })
    }

    fn sign_value(&self, mut fields: Fields) -> File {
        fields.counter = fields.counter.min(MAX_COUNTER);
        let path = Value::path(&SecretRef { set: fields.set.clone(), name: fields.name.clone() });
        File { path, text: sign(&fields, &self.signing_key).1 }
    }

    fn members(&self, set: &SetName) -> impl Iterator<Item = &Member> {
        self.chain.members_of(set).map(|teammate| &teammate.member)
    }

    fn new_key<'m>(&self, set: &SetName, members: impl IntoIterator<Item = &'m Member>) -> Result<Vec<Wrap>> {
        let key = x25519::Identity::generate();
        members.into_iter().map(|member| Wrap::new(self.chain.id(), self.me, set, &key, member)).collect()
    }

    /// Each key of `set` that the author has, for each of `members` who lacks it.
    fn missing_keys<'m>(&self, set: &SetName, members: impl Iterator<Item = &'m Member>) -> Result<Vec<Wrap>> {
        let members: BTreeMap<_, _> = members.map(|member| (member.id(), member)).collect();
        let lacks = |key: &_, id: &Id| !self.chain.was_given(set, key, *id);
        let keyring = self.chain.keyring(set, self.me, self.identity, |key| members.keys().any(|id| lacks(key, id)));
        let mut wraps = Vec::new();
        for (public, key) in &keyring.0 {
            let lacking = members.iter().filter(|(id, _)| lacks(public, id));
            wraps.extend(lacking.map(|(_, member)| Wrap::new(self.chain.id(), self.me, set, key, member)));
        }
        wraps.into_iter().collect()
    }

    fn append(&mut self, change: Change, keys: Vec<Wrap>) -> Result<Id> {
        let parents = history::heads(&self.chain.steps);
        let entry = Entry { by: self.name.clone(), change, signer: self.me, parents, keys };
        let (id, text) = sign(&entry, &self.signing_key);
        let path = format!("{CHAIN}/{:04}-{}-{}.json", self.chain.steps.len(), entry.title(), id.short());
        let mut files = self.chain.entries().map(|(_, file)| file.clone());
        let founding = files.next().expect("a chain has one");
        self.chain = Chain::read(founding, files.chain([File { path, text }]).collect())?;
        Ok(id)
    }
}
