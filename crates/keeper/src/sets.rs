//! The sets that a caller can name: those of the vault, and those of the team in whose folder it works.
//!
//! Where both have a name, the one that came first wins, unless `hush team init` moved it. So no commit can take over
//! a name of the vault, and nothing done outside a clone changes what is used in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

use hush_base::{Error, Result};
use hush_vault::{Batch, Entry, Error as VaultError, Marks, Ref, Rule, SecretRef, SetInfo, SetName, Snapshot, Vault};
use serde::{Deserialize, Serialize};

use crate::Call;
use crate::team::{Team, TeamHere};

/// Has the vault's own methods, each of which goes to where its set is kept.
pub(crate) struct Sets<'a> {
    call: &'a Call<'a>,
    vault: &'a Vault,
}

/// Where some sets were found, for values that arrive later and may be collected from any directory.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Whereabouts {
    dir: OsString,
    /// The id of the team of each set that has one. Any other is the vault's.
    teams: BTreeMap<SetName, String>,
}

impl Call<'_> {
    pub(crate) fn sets(&self) -> Sets<'_> {
        Sets { call: self, vault: self.vault() }
    }

    /// Every set whose rule this vault keeps, wherever the caller is. A team's has no names.
    pub(crate) fn every_rule(&self) -> Result<Vec<SetInfo>> {
        Ok([self.vault().sets()?, self.vault().team_sets()?].concat())
    }

    /// Does `work` with each set where it was then.
    pub(crate) fn back_at<R>(&self, then: &Whereabouts, work: impl FnOnce(&Call) -> Result<R>) -> Result<R> {
        if !then.teams.is_empty() {
            self.require_unlocked()?;
        }
        let caller = self.caller.clone().in_dir(then.dir.clone().into());
        work(&Call { caller: &caller, team: Default::default(), whereabouts: Some(then), ..*self })
    }
}

impl Whereabouts {
    pub fn record(&mut self, call: &Call, set: &SetInfo) {
        if let Some(team) = set.team_id() {
            self.dir = call.caller.dir().into();
            self.teams.insert(set.name.clone(), team.into());
        }
    }
}

impl Sets<'_> {
    pub fn all(&self) -> Result<Vec<SetInfo>> {
        let mut sets: BTreeMap<_, _> = self.vault.sets()?.into_iter().map(|set| (set.name.clone(), set)).collect();
        match self.call.team().and_then(|team| Ok((team.teammate()?.sets.clone(), team))) {
            Ok((names, _)) => {
                for name in names {
                    match self.set(&name) {
                        Ok(set) => sets.extend(set.map(|set| (name, set))),
                        Err(why) => self.call.note(why.to_string()),
                    }
                }
            }
            Err(_) if matches!(self.call.presence(), TeamHere::Absent) => {}
            Err(why) => self.call.note(format!("the team's sets are not listed: {why}")),
        }
        Ok(sets.into_values().collect())
    }

    pub fn set(&self, name: &SetName) -> Result<Option<SetInfo>> {
        match self.team_of(name)? {
            Some(team) => team.set(self.call, name).map(Some),
            None => Ok(self.vault.set(name)?),
        }
    }

    pub fn existing_set(&self, name: &SetName) -> Result<SetInfo> {
        Ok(self.set(name)?.ok_or_else(|| VaultError::NoSet(name.clone()))?)
    }

    pub fn snapshot(&self, what: &Ref) -> Result<Snapshot> {
        let Some(team) = self.team_of(what.set())? else {
            let snapshot = self.vault.snapshot(what).map_err(|error| self.explain(error))?;
            self.note_if_hiding(what.set());
            return Ok(snapshot);
        };
        team.snapshot(self.call, what)
    }

    /// Fails as storing these new `secrets`, or any in these `sets`, would.
    pub fn rehearse(
        &self,
        sets: &[SetName],
        secrets: &[SecretRef],
        rule: Option<Rule>,
        approved: &[SetInfo],
    ) -> Result<()> {
        let teams = self.teams_of(sets.iter().chain(secrets.iter().map(|secret| &secret.set)))?;
        for (name, team) in &teams {
            let entries: Vec<_> = secrets.iter().filter(|at| at.set == *name).map(Entry::empty).collect();
            team.plan(self.call, name, (&Vec::from_iter(&entries), rule.as_ref()), approved)?;
        }
        let sets: Vec<_> = sets.iter().filter(|set| !teams.contains_key(set)).cloned().collect();
        let secrets: Vec<_> = secrets.iter().filter(|at| !teams.contains_key(&at.set)).cloned().collect();
        Ok(self.vault.rehearse(&sets, &secrets, rule, &own(approved))?)
    }

    /// Returns the sets that it created, which are always the vault's.
    pub fn store(&self, batch: &Batch, approved: &[SetInfo]) -> Result<Vec<SetInfo>> {
        let names = batch.entries.iter().map(|entry| &entry.at.set).chain(batch.removals.iter().map(Ref::set));
        let teams = self.teams_of(names)?;
        let entries_of = |name: &SetName| batch.entries.iter().filter(|it| it.at.set == *name).collect::<Vec<_>>();
        for (name, team) in &teams {
            team.plan(self.call, name, (&entries_of(name), batch.rule.as_ref()), approved)?;
        }
        let mut rest = batch.clone();
        rest.entries.retain(|entry| !teams.contains_key(&entry.at.set));
        rest.removals.retain(|removal| !teams.contains_key(removal.set()));
        let created = self.vault.store(&rest, &own(approved))?;
        rest.entries.first().inspect(|entry| self.note_if_hiding(&entry.at.set));
        for (name, team) in &teams {
            team.store(self.call, name, (&entries_of(name), batch.rule.as_ref()), approved)?;
            if self.vault.has_set(name)? {
                self.call.note(format!("your own set {name} is unchanged; it is used outside this clone"));
            }
            for removal in batch.removals.iter().filter(|removal| removal.set() == name) {
                let approved = approved.iter().find(|set| set.name == *name);
                team.remove(self.call, removal, approved.ok_or_else(|| VaultError::Changed(name.clone()))?)?;
            }
        }
        Ok(created)
    }

    pub fn remove(&self, what: &Ref, approved: &SetInfo) -> Result<()> {
        match self.team_behind(approved)? {
            Some(team) => team.remove(self.call, what, approved),
            None => Ok(self.vault.remove(what, approved)?),
        }
    }

    pub fn set_rule(&self, approved: &SetInfo, rule: Rule) -> Result<()> {
        match self.team_behind(approved)? {
            Some(team) => team.set_rule(self.call, approved, rule),
            None => Ok(self.vault.set_rule(approved, rule)?),
        }
    }

    pub fn mark(&self, approved: &SetInfo, edit: impl Fn(&mut Marks)) -> Result<()> {
        match self.team_behind(approved)? {
            Some(team) => team.mark(self.call, approved, edit),
            None => Ok(self.vault.mark(approved, edit)?),
        }
    }

    pub fn mark_seen(&self, shown: &Snapshot) -> Result<()> {
        match self.team_behind(shown.info())? {
            Some(team) => team.mark_seen(self.call, shown.info()),
            None => Ok(self.vault.mark_seen(shown)?),
        }
    }

    /// The team that `set` came from, if any. It must still be the one in the folder.
    pub fn team_behind(&self, set: &SetInfo) -> Result<Option<Arc<Team>>> {
        set.team_id().map(|id| self.team_with_id(id, &set.name)).transpose()
    }

    /// The team whose set the caller means by `name`, or `None` for the vault.
    pub fn team_of(&self, name: &SetName) -> Result<Option<Arc<Team>>> {
        if let Some(then) = self.call.whereabouts {
            return then.teams.get(name).map(|id| self.team_with_id(id, name)).transpose();
        }
        if name.is_reserved() {
            return Ok(None);
        }
        let serves = |team_wins: bool| Ok::<_, VaultError>(team_wins || !self.vault.has_set(name)?);
        match self.call.presence() {
            TeamHere::Usable(team) if team.chain.origin(name).is_some() => {
                let team_wins = team.memory().is_none_or(|memory| memory.winning().any(|it| it == name));
                Ok(serves(team_wins)?.then_some(team))
            }
            TeamHere::Unusable { folder, why, known_sets, winning } => {
                let is_claimed = known_sets.contains(name) || folder.claims(name) || self.call.caller.has_machine_key();
                if is_claimed && serves(winning.contains(name))? { Err(why) } else { Ok(None) }
            }
            _ => Ok(None),
        }
    }

    fn team_with_id(&self, id: &str, set: &SetName) -> Result<Arc<Team>> {
        let team = Some(self.call.team()?).filter(|team| team.chain.id().to_string() == id);
        Ok(team.ok_or_else(|| VaultError::Changed(set.clone()))?)
    }

    fn teams_of<'n>(&self, names: impl Iterator<Item = &'n SetName>) -> Result<BTreeMap<SetName, Arc<Team>>> {
        let mut teams = BTreeMap::new();
        for name in names.collect::<std::collections::BTreeSet<_>>() {
            teams.extend(self.team_of(name)?.map(|team| (name.clone(), team)));
        }
        Ok(teams)
    }

    /// In a clone, a missing set is most often one that its owner has not shared.
    fn explain(&self, error: VaultError) -> Error {
        match &error {
            VaultError::NoSet(name) if !name.is_reserved() && self.call.team().is_ok() => {
                let hint =
                    format!("the team has none either; whoever has it can share it with `hush team init {name}`");
                Error::from(error).hint(hint)
            }
            _ => error.into(),
        }
    }

    fn note_if_hiding(&self, name: &SetName) {
        let is_teams = |team: Arc<Team>| team.chain.origin(name).is_some();
        if !name.is_reserved() && self.call.whereabouts.is_none() && self.call.team().is_ok_and(is_teams) {
            self.call.note(format!("your own set {name} hides the team's; to use that, `hush vault mv {name}/ NAME/`"));
        }
    }
}

/// An approval for a team's set is none for the vault's set of that name.
fn own(approved: &[SetInfo]) -> Vec<SetInfo> {
    approved.iter().filter(|set| set.team.is_none()).cloned().collect()
}
