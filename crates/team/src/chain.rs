//! Who is in the team and in each set, and who holds which key, once all branches are merged.

use std::collections::{BTreeMap, BTreeSet};

use hush_vault::SetName;

use crate::document::Document;
use crate::entry::{Change, Entry};
use crate::history::{self, Step};
use crate::keys::Wrap;
use crate::{Error, File, Id, Member, MemberName, PublicKey, Result};

/// A team's chain, with every signature checked.
#[derive(Clone)]
pub struct Chain {
    pub(crate) steps: Vec<Step>,
    /// Everyone whom an entry has ever added.
    teammates: BTreeMap<Id, Teammate>,
    /// The position of the entry that made each set.
    sets: BTreeMap<SetName, usize>,
    keys: BTreeMap<SetName, BTreeMap<PublicKey, SetKey>>,
}

/// A member, or a former one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Teammate {
    pub id: Id,
    pub member: Member,
    pub name: MemberName,
    /// The name, with a part of the id where two branches gave it to two members.
    pub label: String,
    /// Those that they are in, or were in until their removal.
    pub sets: BTreeSet<SetName>,
    /// `None` for the founder.
    pub added_by: Option<Id>,
    pub removed_by: Option<Id>,
    /// Only an entry that lost to a removal adds them.
    pub is_void: bool,
}

#[derive(Clone, Default)]
struct SetKey {
    /// The position of the first entry that has it.
    since: usize,
    /// Everyone who was given it or gave it, whether or not that entry counts.
    holders: BTreeSet<Id>,
    /// Those who were given it by an entry that counts.
    given_to: BTreeSet<Id>,
}

impl Teammate {
    pub fn is_member(&self) -> bool {
        self.removed_by.is_none() && !self.is_void
    }

    pub fn is_in(&self, set: &SetName) -> bool {
        self.is_member() && self.sets.contains(set)
    }
}

impl Chain {
    /// The id that a folder claims. Nothing is checked.
    pub fn id_of(founding: &File) -> Result<Id> {
        Ok(Document::<Entry>::parse(founding)?.id)
    }

    pub fn read(founding: File, entries: Vec<File>) -> Result<Self> {
        let steps = history::read(founding, entries)?;
        Ok(Self { teammates: teammates(&steps), sets: sets(&steps)?, keys: keys(&steps), steps })
    }

    pub fn id(&self) -> Id {
        self.steps[0].document.id
    }

    /// The id and the file of each entry, the founding first.
    pub fn entries(&self) -> impl Iterator<Item = (Id, &File)> {
        self.steps.iter().map(|step| (step.document.id, &step.file))
    }

    pub fn has(&self, entry: Id) -> bool {
        self.entries().any(|(id, _)| id == entry)
    }

    /// Whether it has `entry`, and no removal has made that void.
    pub fn counts(&self, entry: Id) -> bool {
        self.steps.iter().any(|step| step.document.id == entry && step.counts)
    }

    /// Each removal's id, and whom it removes.
    pub fn removals(&self) -> impl Iterator<Item = (Id, &MemberName)> {
        self.steps.iter().filter_map(|step| Some((step.document.id, step.entry().removes()?.1)))
    }

    /// The removals that no other follows. A chain that has these has them all.
    pub fn latest_removals(&self) -> impl Iterator<Item = Id> {
        let is_latest = |(at, _): &(usize, &Step)| !self.removal_steps().any(|(_, later)| later.follows(*at));
        self.removal_steps().filter(is_latest).map(|(_, step)| step.document.id)
    }

    /// The removals and all that they follow but the founding: what a machine keeps, so that none can be taken back.
    pub fn to_remember(&self) -> impl Iterator<Item = (Id, &File)> {
        let removals: Vec<_> = self.removal_steps().collect();
        let is_kept = move |position| removals.iter().any(|(at, removal)| *at == position || removal.follows(position));
        self.entries().enumerate().skip(1).filter(move |(position, _)| is_kept(*position)).map(|(_, entry)| entry)
    }

    pub fn teammate(&self, id: Id) -> Option<&Teammate> {
        self.teammates.get(&id)
    }

    pub fn teammates(&self) -> impl Iterator<Item = &Teammate> {
        self.teammates.values()
    }

    pub fn members_of(&self, set: &SetName) -> impl Iterator<Item = &Teammate> {
        self.teammates().filter(move |teammate| teammate.is_in(set))
    }

    pub fn label(&self, id: Id) -> &str {
        self.teammate(id).map_or("a stranger", |teammate| &teammate.label)
    }

    pub fn sets(&self) -> impl Iterator<Item = &SetName> {
        self.sets.keys()
    }

    /// The entry that made `set`. Another set of that name would have another.
    pub fn origin(&self, set: &SetName) -> Option<Id> {
        self.sets.get(set).map(|&position| self.steps[position].document.id)
    }

    /// Those who hold `key`, and are not in `set` now.
    pub fn outsiders_with(&self, set: &SetName, key: &PublicKey) -> impl Iterator<Item = Id> {
        let holders = self.key(set, key).into_iter().flat_map(|key| &key.holders);
        holders.copied().filter(move |&holder| !self.teammate(holder).is_some_and(|teammate| teammate.is_in(set)))
    }

    /// Whether anybody outside `set` holds one of its keys.
    pub fn has_outsiders(&self, set: &SetName) -> bool {
        self.keys
            .get(set)
            .into_iter()
            .flat_map(BTreeMap::keys)
            .any(|key| self.outsiders_with(set, key).next().is_some())
    }

    /// The key to encrypt to, if there is one that only the set's members hold, and that is newer than every removal.
    ///
    /// A key from before a removal may have reached that member through an entry which they have since deleted.
    pub(crate) fn current_key(&self, set: &SetName) -> Option<&PublicKey> {
        let is_fresh =
            |key: &SetKey| self.removal_steps().all(|(at, _)| key.since == at || self.steps[key.since].follows(at));
        let keys = self.keys.get(set)?.iter().filter(|(public, key)| {
            is_fresh(key) && !key.given_to.is_empty() && self.outsiders_with(set, public).next().is_none()
        });
        keys.max_by_key(|(_, key)| (key.given_to.len(), key.since)).map(|(public, _)| public)
    }

    pub(crate) fn has_key(&self, set: &SetName, key: &PublicKey) -> bool {
        self.key(set, key).is_some()
    }

    pub(crate) fn was_given(&self, set: &SetName, key: &PublicKey, member: Id) -> bool {
        self.key(set, key).is_some_and(|key| key.given_to.contains(&member))
    }

    /// Whether a removal of `author` keeps their `value`.
    pub(crate) fn keeps(&self, author: Id, set: &SetName, value: Id) -> bool {
        self.steps.iter().any(|step| match &step.entry().change {
            Change::Remove { member, keeps, .. } => {
                *member == author && keeps.get(set).is_some_and(|kept| kept.contains(&value))
            }
            _ => false,
        })
    }

    /// The wrapped keys of `set`, each with its signer. Those of a void set of that name are not among them.
    pub(crate) fn wraps(&self, set: &SetName) -> impl Iterator<Item = (Id, &Wrap)> {
        let origin = self.sets.get(set).copied();
        let is_since = move |(at, step): &(usize, &Step)| origin.is_some_and(|made| *at == made || step.follows(made));
        let entries = self.steps.iter().enumerate().filter(is_since).map(|(_, step)| step.entry());
        let wraps = entries.flat_map(|entry| entry.keys.iter().map(|wrap| (entry.signer, wrap)));
        wraps.filter(move |(_, wrap)| wrap.set == *set)
    }

    fn removal_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        self.steps.iter().enumerate().filter(|(_, step)| step.entry().removes().is_some())
    }

    fn key(&self, set: &SetName, key: &PublicKey) -> Option<&SetKey> {
        self.keys.get(set)?.get(key)
    }
}

fn teammates(steps: &[Step]) -> BTreeMap<Id, Teammate> {
    let mut teammates = BTreeMap::new();
    let (counting, void): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step.counts);
    for step in counting.iter().chain(&void) {
        let Some((name, member)) = step.entry().admits() else { continue };
        let id = member.id();
        teammates.entry(id).or_insert_with(|| Teammate {
            id,
            member: member.clone(),
            name: name.clone(),
            label: name.to_string(),
            sets: BTreeSet::new(),
            added_by: Some(step.entry().signer).filter(|signer| *signer != id),
            removed_by: None,
            is_void: !step.counts,
        });
    }
    for entry in counting.iter().map(|step| step.entry()) {
        for (member, set) in entry.grants() {
            teammates.entry(member).and_modify(|teammate| _ = teammate.sets.insert(set.clone()));
        }
        if let Some((member, _)) = entry.removes() {
            teammates.entry(member).and_modify(|teammate| teammate.removed_by = Some(entry.signer));
        }
    }
    let mut bearers: BTreeMap<String, usize> = BTreeMap::new();
    for teammate in teammates.values().filter(|teammate| teammate.is_member()) {
        *bearers.entry(teammate.label.to_ascii_lowercase()).or_default() += 1;
    }
    for teammate in teammates.values_mut() {
        if bearers
            .get(&teammate.label.to_ascii_lowercase())
            .is_some_and(|&count| count > usize::from(teammate.is_member()))
        {
            teammate.label = format!("{}~{}", teammate.name, teammate.id.short());
        }
    }
    teammates
}

/// Whoever makes a set is in it. So a second set of one name, made on a fork, must not pass for the first.
fn sets(steps: &[Step]) -> Result<BTreeMap<SetName, usize>> {
    let (mut sets, mut spellings) = (BTreeMap::new(), BTreeMap::new());
    for (position, step) in steps.iter().enumerate().filter(|(_, step)| step.counts) {
        let Change::Make { set } = &step.entry().change else { continue };
        if let Some(first) = spellings.insert(set.as_str().to_ascii_lowercase(), step) {
            return Err(Error::MadeTwice(first.file.path.clone(), step.file.path.clone(), set.clone()));
        }
        sets.insert(set.clone(), position);
    }
    Ok(sets)
}

fn keys(steps: &[Step]) -> BTreeMap<SetName, BTreeMap<PublicKey, SetKey>> {
    let mut keys: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for (since, step) in steps.iter().enumerate() {
        for wrap in &step.entry().keys {
            let of_set = keys.entry(wrap.set.clone()).or_default();
            let key = of_set.entry(wrap.key.clone()).or_insert_with(|| SetKey { since, ..SetKey::default() });
            key.holders.extend([step.entry().signer, wrap.to]);
            key.given_to.extend(step.counts.then_some(wrap.to));
        }
    }
    keys
}
