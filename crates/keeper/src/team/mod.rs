//! The team in whose folder a caller works: its checked chain, and who the caller is in it.

mod error;
mod folder;
mod memory;
mod read;
mod write;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use hush_base::{Error, Result};
use hush_team::{Chain, Id, Identity, MachineKey, Teammate};
use hush_vault::{Error as VaultError, Membership, SetName};

pub use self::error::TeamError;
pub(crate) use self::folder::Folder;
pub(crate) use self::memory::{Memory, Shown};
pub(crate) use self::write::next_counter;
use crate::names::all;
use crate::{Call, key};

/// What one operation has found in its caller's directory.
#[derive(Default)]
pub(crate) struct TeamCache(Mutex<Option<TeamHere>>);

#[derive(Clone)]
pub(crate) enum TeamHere {
    Absent,
    /// It is not joined, or is refused. The vault's own sets go on working beside it.
    Unusable {
        folder: Folder,
        why: Error,
        known_sets: BTreeSet<SetName>,
        winning: BTreeSet<SetName>,
    },
    Usable(Arc<Team>),
}

pub(crate) struct Team {
    pub folder: Folder,
    /// With the removals that this machine remembers.
    pub chain: Chain,
    pub me: Id,
    reader: Reader,
    /// What the folder lacks of that chain, in words.
    lacks: Option<String>,
}

enum Reader {
    Person { membership: Membership, memory: Box<Memory> },
    Machine(MachineKey),
}

impl Call<'_> {
    pub(crate) fn presence(&self) -> TeamHere {
        let known = self.team.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let presence = known.unwrap_or_else(|| self.look_for_team());
        *self.team.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(presence.clone());
        presence
    }

    /// For when its folder or memory is about to change.
    pub(crate) fn forget_team(&self) {
        *self.team.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    pub(crate) fn team(&self) -> Result<Arc<Team>> {
        match self.presence() {
            TeamHere::Absent => Err(TeamError::NoTeam.into()),
            TeamHere::Unusable { why, .. } => Err(why),
            TeamHere::Usable(team) => Ok(team),
        }
    }

    fn look_for_team(&self) -> TeamHere {
        let Some(folder) = Folder::find(self.caller.dir()) else { return TeamHere::Absent };
        let mut remembered = None;
        let team = match &self.caller.machine_key {
            Some(key) => key.0.parse().map_err(Error::from).and_then(|key| Team::for_machine(&folder, key)),
            None => Team::for_person(self, &folder, &mut remembered),
        };
        match team.and_then(|team| team.check_pin(self.caller.team_pin.as_deref()).map(|()| team)) {
            Ok(team) => TeamHere::Usable(Arc::new(team)),
            Err(why) => {
                let known_sets = remembered.iter().flat_map(|memory| memory.sets.keys()).cloned().collect();
                let winning = remembered.iter().flat_map(Memory::winning).cloned().collect();
                TeamHere::Unusable { folder, why, known_sets, winning }
            }
        }
    }
}

/// The id of the team whose folder `dir` is in, as that folder claims.
pub fn team_in(dir: &Path) -> Option<String> {
    Some(Chain::id_of(&Folder::find(dir)?.founding().ok()?).ok()?.to_string())
}

impl Team {
    fn for_machine(folder: &Folder, key: MachineKey) -> Result<Self> {
        let founding = folder.founding()?;
        if Chain::id_of(&founding)? != key.team {
            return Err(TeamError::KeyOfAnotherTeam(folder.path().into()).into());
        }
        let chain = Chain::read(founding, folder.entries()?)?;
        if !chain.has(key.added_by) {
            return Err(TeamError::OlderThanKey.into());
        }
        // Whoever made that entry void could have made its sets anew, and added the machine to those.
        if !chain.counts(key.added_by) {
            return Err(TeamError::NotAdded.into());
        }
        let me = key.identity.as_machine().id();
        Ok(Self { folder: folder.clone(), chain, me, reader: Reader::Machine(key), lacks: None })
    }

    /// Even where it fails, it leaves in `remembered` what this machine knows of the team that belongs here.
    fn for_person(call: &Call, folder: &Folder, remembered: &mut Option<Memory>) -> Result<Self> {
        let founding = folder.founding();
        let id = founding.clone().and_then(|founding| Ok(Chain::id_of(&founding)?));
        let membership = id.iter().map(|id| call.vault().membership(&id.to_string())).next().transpose()?.flatten();
        *remembered = membership.as_ref().map(Memory::of).transpose()?.flatten();
        if !remembered.as_ref().is_some_and(|memory| memory.knows(folder))
            && let Some((_, rival)) = call.rivals(folder, id.clone().ok())?.pop()
        {
            *remembered = Some(rival);
            return Err(id.err().unwrap_or_else(|| TeamError::Replaced(folder.path().into()).into()));
        }
        let (id, founding) = (id?, founding?);
        let (membership, memory) =
            membership.zip(remembered.clone()).ok_or_else(|| TeamError::NotJoined(folder.path().into()))?;

        let entries = folder.entries()?;
        let (chain, lacks) = match Chain::read(founding.clone(), entries.clone()) {
            Ok(chain) if memory.entries.keys().all(|id| chain.has(*id)) => (chain, None),
            alone => {
                let chain =
                    Chain::read(founding, entries.into_iter().chain(memory.entries.values().cloned()).collect())?;
                let lacking = chain.removals().filter(|(id, _)| alone.as_ref().is_ok_and(|alone| !alone.has(*id)));
                let lacks = match all(lacking.map(|(_, name)| name)) {
                    names if names.is_empty() => "an entry of the team's chain".into(),
                    names => format!("the removal of {names}"),
                };
                (chain, Some(lacks))
            }
        };
        let my_sets = chain.teammate(memory.me.id()).into_iter().flat_map(|teammate| &teammate.sets);
        let first: Vec<_> = my_sets.filter(|set| matches!(call.vault().has_set(set), Ok(false))).collect();
        let learn = |memory: &mut Memory| {
            memory.learn(folder, &chain);
            first.iter().for_each(|set| memory.set(set).came_first = true);
        };
        let mut learned = memory.clone();
        learn(&mut learned);
        if learned != memory && !call.vault().is_locked() {
            if let Some(other) = memory.folders.first().filter(|_| !memory.knows(folder)) {
                call.note(format!("{} holds the team that you joined in {other}", folder.path().display()));
            }
            call.edit_memory(id, &memory, |_, memory| {
                learn(memory);
                Ok(())
            })?;
        }
        let (me, reader) = (memory.me.id(), Reader::Person { membership, memory: Box::new(learned) });
        Ok(Self { folder: folder.clone(), chain, me, reader, lacks })
    }

    fn check_pin(&self, pin: Option<&str>) -> Result<()> {
        for id in pin.into_iter().flat_map(|pin| pin.split(',')) {
            if !self.chain.has(id.trim().parse().map_err(|_| TeamError::BadPin)?) {
                return Err(TeamError::OlderThanPin.into());
            }
        }
        Ok(())
    }

    /// `None` for a machine key.
    pub fn memory(&self) -> Option<&Memory> {
        if let Reader::Person { memory, .. } = &self.reader { Some(memory) } else { None }
    }

    pub fn lacks(&self) -> Option<&str> {
        self.lacks.as_deref()
    }

    /// The caller's own, if they are a member.
    pub fn teammate(&self) -> Result<&Teammate, TeamError> {
        match self.chain.teammate(self.me) {
            Some(Teammate { name, removed_by: Some(by), .. }) => {
                Err(TeamError::Removed { name: name.to_string(), by: self.chain.label(*by).into() })
            }
            teammate => teammate.filter(|teammate| teammate.is_member()).ok_or(TeamError::NotAdded),
        }
    }

    /// Fails unless the caller is in `set`, and it is the set that they have known.
    pub fn check_access(&self, set: &SetName) -> Result<()> {
        let origin = self.chain.origin(set).ok_or_else(|| VaultError::NoSet(set.clone()))?;
        if self.memory().and_then(|memory| memory.sets.get(set)?.origin).is_some_and(|known| known != origin) {
            return Err(TeamError::SetReplaced(set.clone()).into());
        }
        if self.teammate()?.is_in(set) { Ok(()) } else { Err(TeamError::NotInSet(set.clone()).into()) }
    }

    /// Does `work` with the caller's private key.
    pub fn with_identity<R>(&self, call: &Call, work: impl FnOnce(&Identity) -> Result<R>) -> Result<R> {
        match &self.reader {
            Reader::Machine(key) => work(&key.identity),
            Reader::Person { membership, .. } => work(&call.identity_in(self.chain.id(), membership)?),
        }
    }
}

impl Call<'_> {
    pub(crate) fn identity_in(&self, team: Id, membership: &Membership) -> Result<Identity> {
        let file = self.vault().team_identity(&team.to_string(), membership, key::for_one_use(self)?.as_ref())?;
        Ok(Identity::parse(&file).ok_or_else(|| VaultError::Damaged(self.vault().dir().join(".teams")))?)
    }
}
