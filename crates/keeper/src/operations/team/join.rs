//! Coming to be in a team: by starting it, or by joining it.

use std::ffi::OsString;

use hush_base::Result;
use hush_base::journal::Event;
use hush_team::{Author, Chain, Id, Identity, JoinCode};
use hush_vault::{Ref, Secret, SecretRef, SetInfo, SetName, parallel};
use serde::{Deserialize, Serialize};

use crate::gate::{Action, Change, TeamChange};
use crate::names::all;
use crate::team::{Folder, Memory, Shown, Team, TeamError, TeamHere, next_counter};
use crate::{Call, Operation};

/// Moves sets of the vault to the team here, which it founds if there is none. It passes their rules.
#[derive(Serialize, Deserialize)]
pub struct InitTeam {
    /// What the founder is called.
    pub name: String,
    pub sets: Vec<SetName>,
}

/// Trusts the team here from now on. `afresh` takes it as it stands, whatever this machine has seen before.
#[derive(Serialize, Deserialize)]
pub struct JoinTeam {
    pub afresh: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Joined {
    pub code: String,
    pub safety_number: String,
    /// The caller's name, once a member has added them.
    pub name: Option<String>,
}

/// Removes the vault's copies of the sets that were moved to the team here, for a caller that has seen them committed.
#[derive(Serialize, Deserialize)]
pub struct DropMovedSets;

impl Operation for InitTeam {
    /// The team's folder.
    type Output = OsString;

    fn perform(&self, call: &Call) -> Result<OsString> {
        check_is_person(call)?;
        let team = if matches!(call.presence(), TeamHere::Absent) { None } else { Some(call.team()?) };
        let founder = match &team {
            Some(team) => team.check_writable(call).map(|_| None)?,
            None => Some(self.name.parse()?),
        };
        let mut snapshots = Vec::new();
        for set in self.sets.iter().collect::<std::collections::BTreeSet<_>>() {
            let mut taken = team.iter().flat_map(|team| team.chain.sets());
            if let Some(taken) = taken.find(|taken| taken.as_str().eq_ignore_ascii_case(set.as_str())) {
                return Err(TeamError::HasSet(taken.clone()).into());
            }
            if set.is_reserved() {
                return Err(TeamError::ReservedName(set.clone()).into());
            }
            snapshots.push(call.vault().snapshot(&Ref::Set(set.clone()))?);
        }
        let folder = team.as_ref().map_or_else(|| Folder::proposed(call.caller.dir()), |team| team.folder.clone());
        let sets: Vec<_> = snapshots.iter().map(|set| (set.info().clone(), set.digest())).collect();
        let change = Change::Team(TeamChange::Init { folder: folder.path() });
        let values = call.release(&Action::Change(change), snapshots)?.open(call)?.local;

        let team = match (team, founder) {
            (Some(team), _) => team,
            (None, founder) => {
                let identity = Identity::generate();
                let author = Author::found(founder.expect("parsed above"), &identity)?;
                trust(call, &folder, author.chain(), &identity, true)?;
                author.new_entries().try_for_each(|founding| folder.create(founding))?;
                call.forget_team();
                call.team()?
            }
        };
        for ((set, digest), values) in sets.iter().zip(values) {
            team.change(call, |team, author| move_set(call, team, author, (set, digest), &values))?;
        }
        call.keeper.grants.move_to_team(&self.sets, &team.chain.id().to_string())?;
        call.context
            .record(Event::Changed, format!("{} to be the team's in {}", all(&self.sets), folder.path().display()));
        Ok(folder.path().into())
    }
}

/// The entry that makes the set comes last, so that a crash leaves nothing that could be taken for all of it.
fn move_set(
    call: &Call,
    team: &Team,
    author: &mut Author,
    (set, digest): (&SetInfo, &String),
    values: &[Secret],
) -> Result<()> {
    let (origin, counter) = (author.make_set(&set.name)?, next_counter(0));
    let write = |&(info, Secret { name, value, .. }): &(&hush_vault::SecretInfo, &Secret)| {
        let at = SecretRef { set: set.name.clone(), name: name.clone() };
        let file = author.write(&at, value, info.marks.clone(), counter)?;
        let digest = author.chain().value(&at, file.text.clone())?.id().to_string();
        Ok::<_, hush_team::Error>((file, (at.name, Shown { digest, marks: info.marks.clone(), ..Shown::default() })))
    };
    let (files, shown): (Vec<_>, Vec<_>) =
        parallel::compute(&set.secrets.iter().zip(values).collect::<Vec<_>>(), write)?.into_iter().unzip();
    team.folder.write(&files)?;
    call.edit_memory(team.chain.id(), team.check_writable(call)?, |rules, memory| {
        let rule = rules.get(&set.name).map_or(set.rule.clone(), |old| set.rule.raised_to(old));
        rules.insert(set.name.clone(), rule);
        memory.moved.insert(set.name.clone(), digest.clone());
        let set = memory.set(&set.name);
        shown.iter().for_each(|(name, _)| set.has_seen(name, counter));
        (set.origin, set.shown) = (Some(origin), shown.into_iter().collect());
        Ok(())
    })?;
    team.write_entries(call, author)
}

impl Operation for JoinTeam {
    type Output = Joined;
    const MAY_MAKE_VAULT: bool = true;

    fn perform(&self, call: &Call) -> Result<Joined> {
        check_is_person(call)?;
        let folder = Folder::find(call.caller.dir()).ok_or(TeamError::NoTeam)?;
        let known = match call.team() {
            _ if self.afresh => None,
            Err(error) if matches!(error.variant(), Some(TeamError::NotJoined(_))) => None,
            Ok(team) if !matches!(team.teammate(), Err(TeamError::Removed { .. })) => return joined(&team),
            team => Some(team?.chain.clone()),
        };
        let chain = known.map_or_else(|| Result::<_>::Ok(Chain::read(folder.founding()?, folder.entries()?)?), Ok)?;
        let membership = call.vault().membership(&chain.id().to_string())?;
        let memory = membership.as_ref().map(Memory::of).transpose()?.flatten();

        let members = chain.teammates().filter(|teammate| teammate.is_member()).map(|teammate| teammate.label.clone());
        let forgets = if self.afresh { forgotten(call, &folder, &chain, memory.as_ref())? } else { Vec::new() };
        let change =
            TeamChange::Join { folder: folder.path(), members: &members.collect::<Vec<_>>(), forgets: &forgets };
        call.permit(&Action::Change(Change::Team(change)), &[])?;
        forgets.iter().for_each(|what| call.note(format!("this machine has forgotten {what}")));

        // A key that has been removed never counts again.
        let is_removed =
            |old: &Identity| chain.teammate(old.as_person().id()).is_some_and(|teammate| teammate.removed_by.is_some());
        let old = membership.map(|membership| call.identity_in(chain.id(), &membership)).transpose()?;
        let identity = old.filter(|old| !is_removed(old)).unwrap_or_else(Identity::generate);
        trust(call, &folder, &chain, &identity, self.afresh)?;
        call.context.record(Event::Changed, format!("this machine to trust the team in {}", folder.path().display()));
        joined(&*call.team()?)
    }
}

fn joined(team: &Team) -> Result<Joined> {
    let member = team.memory().ok_or(TeamError::ReadOnly)?.me.clone();
    let (safety_number, code) = (member.safety_number(), JoinCode { team: team.chain.id(), member }.to_string());
    Ok(Joined { code, safety_number, name: team.teammate().ok().map(|teammate| teammate.label.clone()) })
}

/// What this machine knows that `chain` goes against.
fn forgotten(call: &Call, folder: &Folder, chain: &Chain, memory: Option<&Memory>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if !call.rivals(folder, Some(chain.id()))?.is_empty() {
        lines.push("that this folder held another team".into());
    }
    let Some(memory) = memory else { return Ok(lines) };
    // Two checkouts that were read at once can leave removals that contest each other.
    let known = Chain::read(folder.founding()?, memory.entries.values().cloned().collect());
    lines.extend(known.is_err().then(|| "every removal that this folder lacks".into()));
    let undone = known.iter().flat_map(Chain::removals).filter(|(id, _)| !chain.has(*id));
    lines.extend(undone.map(|(_, name)| format!("the removal of {name}, who can then read what you store")));
    let remade = memory.sets.iter().filter(|(name, set)| chain.origin(name).is_some_and(|it| set.origin != Some(it)));
    lines.extend(remade.map(|(name, _)| format!("that {name} was another set")));
    Ok(lines)
}

/// Records that `folder` holds the team of `chain`, and that this machine is `identity` in it.
fn trust(call: &Call, folder: &Folder, chain: &Chain, identity: &Identity, afresh: bool) -> Result<()> {
    let team: Id = chain.id();
    for (rival, memory) in call.rivals(folder, Some(team))? {
        call.edit_memory(rival, &memory, |_, memory| {
            memory.folders.remove(&*folder.path().to_string_lossy());
            Ok(())
        })?;
    }
    call.vault().join(&team.to_string(), &identity.to_file())?;
    call.edit_memory(team, &Memory::new(identity.as_person()), |_, memory| {
        memory.me = identity.as_person();
        if afresh {
            memory.entries.clear();
            memory.sets.values_mut().for_each(|set| (set.origin, set.holders) = Default::default());
        }
        memory.learn(folder, chain);
        Ok(())
    })
}

fn check_is_person(call: &Call) -> Result<()> {
    if call.caller.has_machine_key() { Err(TeamError::ReadOnly.into()) } else { call.require_unlocked() }
}

impl Operation for DropMovedSets {
    type Output = ();

    /// The caller could be lying, so a copy goes only if the folder has a good value for each of its names.
    fn perform(&self, call: &Call) -> Result<()> {
        let team = call.team()?;
        let memory = team.check_writable(call)?;
        for (name, digest) in &memory.moved {
            if call.vault().has_set(name)? {
                let (own, values) = (call.vault().snapshot(&Ref::Set(name.clone()))?, team.values(name, |_| true)?);
                let is_there = |secret: &hush_vault::SecretInfo| values.get(&secret.name).is_some_and(Result::is_ok);
                if own.digest() != *digest
                    || team.check_access(name).is_err()
                    || !own.info().secrets.iter().all(is_there)
                {
                    call.note(format!(
                        "your own {name} differs from the team's, and is kept; outside this clone, \
                         `hush vault rm {name}/` removes it"
                    ));
                    continue;
                }
                call.remove_set(own.info())?;
                call.note(format!("{name} is committed, so your own copy of it has been removed"));
            }
            call.edit_memory(team.chain.id(), memory, |_, memory| {
                memory.moved.remove(name);
                Ok(())
            })?;
        }
        Ok(())
    }
}
