//! What a member's machine remembers of a team, since its folder can be put back to any earlier state.

use std::collections::{BTreeMap, BTreeSet};

use hush_base::{Error, Result};
use hush_team::{Chain, File, Id, Member};
use hush_vault::{Marks, Membership, Rule, SecretName, SetName};
use serde::{Deserialize, Serialize};

use super::Folder;
use crate::Call;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub me: Member,
    /// Where this team has been seen.
    pub folders: BTreeSet<String>,
    /// Each removal that has been seen, and the entries before it.
    pub entries: BTreeMap<Id, File>,
    /// The vault's own sets that were moved to the team, each with its digest at that time.
    pub moved: BTreeMap<SetName, String>,
    pub sets: BTreeMap<SetName, SetMemory>,
    /// When this machine last changed a value, in seconds since 1970.
    pub last_write: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SetMemory {
    /// The entry that made it.
    pub origin: Option<Id>,
    /// This machine has been in it with no set of its own under that name, so none that is made later hides it.
    #[serde(default)]
    pub came_first: bool,
    /// The name of everyone who has been seen in it, on any branch.
    pub holders: BTreeMap<Id, String>,
    /// The highest counter that has been seen for each name.
    pub latest: BTreeMap<SecretName, u64>,
    /// Its members and values as the last approval showed them.
    pub shown_members: BTreeMap<String, String>,
    pub shown: BTreeMap<SecretName, Shown>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shown {
    pub digest: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks: Marks,
    /// The highest counter that had been seen by then. It is above the value's own if that was shown as an older one.
    pub latest: u64,
    /// Who changed it since, where this machine has signed over that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_by: Option<String>,
}

pub(crate) type Rules = BTreeMap<SetName, Rule>;

impl Memory {
    pub fn new(me: Member) -> Self {
        Self {
            me,
            folders: BTreeSet::new(),
            entries: BTreeMap::new(),
            moved: BTreeMap::new(),
            sets: BTreeMap::new(),
            last_write: 0,
        }
    }

    /// `None` for a membership that a recovery has emptied.
    pub fn of(membership: &Membership) -> Result<Option<Self>> {
        Deserialize::deserialize(&membership.memory).map_err(|_| {
            Error::failed("this machine's record of a team is damaged").hint("restore vault/.teams from a backup")
        })
    }

    pub fn knows(&self, folder: &Folder) -> bool {
        self.folders.contains(&*folder.path().to_string_lossy())
    }

    pub fn set(&mut self, name: &SetName) -> &mut SetMemory {
        self.sets.entry(name.clone()).or_default()
    }

    /// The sets that no set of the vault hides.
    pub fn winning(&self) -> impl Iterator<Item = &SetName> {
        self.sets.iter().filter(|(_, set)| set.came_first).map(|(name, _)| name).chain(self.moved.keys())
    }

    /// Takes in what must not be forgotten of `chain`.
    pub fn learn(&mut self, folder: &Folder, chain: &Chain) {
        self.folders.insert(folder.path().to_string_lossy().into());
        for (id, file) in chain.to_remember() {
            self.entries.entry(id).or_insert_with(|| file.compacted());
        }
        for name in chain.sets() {
            let set = self.set(name);
            set.origin = set.origin.or(chain.origin(name));
            if set.origin == chain.origin(name) {
                set.holders.extend(chain.members_of(name).map(|teammate| (teammate.id, teammate.name.to_string())));
            }
        }
    }
}

impl SetMemory {
    pub fn has_seen(&mut self, name: &SecretName, counter: u64) {
        let latest = self.latest.entry(name.clone()).or_default();
        *latest = counter.max(*latest);
    }
}

impl Call<'_> {
    /// Changes the rules and the memory of a team as they are on disk now. `first` serves if it has no memory yet.
    pub(crate) fn edit_memory(
        &self,
        team: Id,
        first: &Memory,
        edit: impl FnOnce(&mut Rules, &mut Memory) -> Result<()>,
    ) -> Result<()> {
        self.forget_team();
        self.vault().edit_membership(&team.to_string(), |membership| {
            let mut memory = Memory::of(membership)?.unwrap_or_else(|| first.clone());
            edit(&mut membership.rules, &mut memory)?;
            // So that whatever passes every rule of the vault knows of each set.
            memory.sets.keys().for_each(|set| _ = membership.rules.entry(set.clone()).or_default());
            membership.memory = serde_json::to_value(memory).map_err(Error::failed)?;
            Ok(())
        })
    }

    /// The other teams that this machine has seen in `folder`.
    pub(crate) fn rivals(&self, folder: &Folder, team: Option<Id>) -> Result<Vec<(Id, Memory)>> {
        let mut rivals = Vec::new();
        for (id, membership) in self.vault().memberships()? {
            let memory = Memory::of(&membership)?.filter(|memory| memory.knows(folder));
            rivals.extend(id.parse().ok().filter(|id| Some(*id) != team).zip(memory));
        }
        Ok(rivals)
    }
}

fn is_default(marks: &Marks) -> bool {
    *marks == Marks::default()
}
