//! Adding and removing members.

use std::collections::BTreeSet;

use hush_base::Result;
use hush_base::journal::Event;
use hush_team::{Identity, JoinCode, MachineKey, Member, MemberName, Teammate};
use hush_vault::{Error as VaultError, SecretRef, SetInfo, SetName};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::list::{pin, to_rotate};
use crate::gate::{Action, Change, TeamChange};
use crate::names::all;
use crate::team::{Team, TeamError};
use crate::{Call, Operation};

/// Lets somebody read `sets`, or all of the caller's if it names none. It passes their rules.
#[derive(Serialize, Deserialize)]
pub struct AddMember {
    pub name: String,
    /// `None` gives more sets to a member.
    pub newcomer: Option<Newcomer>,
    pub sets: Vec<SetName>,
}

#[derive(Serialize, Deserialize)]
pub enum Newcomer {
    /// By their join code.
    Person(String),
    Machine,
}

#[derive(Serialize, Deserialize)]
pub struct Added {
    pub sets: Vec<SetName>,
    /// For a new machine. It is kept nowhere.
    pub key: Option<Zeroizing<String>>,
}

/// Removes the member of this name. It passes the rules of the sets that they share with the caller.
#[derive(Serialize, Deserialize)]
pub struct RemoveMember(pub String);

#[derive(Serialize, Deserialize)]
pub struct Removal {
    /// The members whom they added, who stay.
    pub added: Vec<String>,
    /// The values that they wrote, which stay good.
    pub kept: Vec<SecretRef>,
    pub to_rotate: Vec<SecretRef>,
    /// The sets that no person is in any more.
    pub deserted: Vec<SetName>,
    pub pin: String,
}

impl Newcomer {
    /// `None` if `text` is not meant as a join code.
    pub fn by_code(text: &str) -> Option<Self> {
        JoinCode::is_meant(text).then(|| Self::Person(text.into()))
    }
}

impl Operation for AddMember {
    type Output = Added;

    fn perform(&self, call: &Call) -> Result<Added> {
        let team = call.team()?;
        team.check_writable(call)?;
        let identity = Identity::generate();
        let (name, member) = self.whom(&team, &identity)?;
        let sets: BTreeSet<_> = match &self.sets[..] {
            [] if self.newcomer.is_none() => return Err(TeamError::NoSetsNamed(name.to_string()).into()),
            [] => team.teammate()?.sets.clone(),
            named => named.iter().cloned().collect(),
        };
        let approved = sets.iter().map(|set| team.set(call, set)).collect::<Result<Vec<_>>>()?;
        let number = (!member.is_machine()).then(|| member.safety_number());
        let change =
            TeamChange::Add { name: name.as_str(), safety_number: number.as_deref(), folder: team.folder.path() };
        call.permit(&Action::Change(Change::Team(change)), &Vec::from_iter(&approved))?;

        let added_by = team.change(call, |team, author| {
            if self.whom(team, &identity)?.1 != member {
                return Err(TeamError::NameTaken(name.to_string()).into());
            }
            check_unchanged(call, team, &approved)?;
            let entry = author.add(name.clone(), member.clone(), sets.clone())?;
            team.write_entries(call, author).map(|()| entry)
        })?;
        call.context.record(Event::Changed, format!("the team to give {name} the sets {}", all(&sets)));
        let is_new_machine = matches!(self.newcomer, Some(Newcomer::Machine));
        let key = is_new_machine.then(|| MachineKey { team: team.chain.id(), added_by, identity }.to_text());
        Ok(Added { sets: sets.into_iter().collect(), key })
    }
}

impl AddMember {
    /// A new machine gets `identity`.
    fn whom(&self, team: &Team, identity: &Identity) -> Result<(MemberName, Member)> {
        let member = match &self.newcomer {
            None => return named(team, &self.name).map(|teammate| (teammate.name.clone(), teammate.member.clone())),
            Some(Newcomer::Machine) => identity.as_machine(),
            Some(Newcomer::Person(code)) => match code.parse()? {
                JoinCode { team: theirs, member } if theirs == team.chain.id() => member,
                _ => return Err(TeamError::CodeOfAnotherTeam.into()),
            },
        };
        let name: MemberName = self.name.parse()?;
        let is_namesake =
            |teammate: &Teammate| teammate.is_member() && teammate.name.as_str().eq_ignore_ascii_case(name.as_str());
        match team.chain.teammate(member.id()) {
            Some(teammate) if teammate.removed_by.is_some() => Err(TeamError::CodeOfFormerMember.into()),
            Some(teammate) if teammate.is_member() && teammate.name == name => Ok((name, member)),
            Some(teammate) if teammate.is_member() => Err(TeamError::CodeInUse(teammate.label.clone()).into()),
            _ if team.chain.teammates().any(is_namesake) => Err(TeamError::NameTaken(name.to_string()).into()),
            _ => Ok((name, member)),
        }
    }
}

impl Operation for RemoveMember {
    type Output = Removal;

    fn perform(&self, call: &Call) -> Result<Removal> {
        let team = call.team()?;
        team.check_writable(call)?;
        let (teammate, me) = (named(&team, &self.0)?, team.teammate()?);
        let stays = |other: &Teammate| other.is_member() && other.id != teammate.id && !other.member.is_machine();
        if teammate.id == me.id {
            let is_last = !team.chain.teammates().any(stays);
            return Err(if is_last { TeamError::LastPerson } else { TeamError::RemovingOneself }.into());
        }
        let (deserted, staffed): (Vec<_>, Vec<_>) =
            teammate.sets.iter().cloned().partition(|set| !team.chain.members_of(set).any(stays));
        // Read before the approval, so that nothing which they slip in meanwhile is kept.
        let (mut approved, mut kept, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for set in &staffed {
            for (name, value) in team.values(set, |_| true)? {
                let Some(value) = value.ok().filter(|value| value.author() == teammate.id) else { continue };
                if !me.is_in(set) {
                    return Err(TeamError::CannotKeep { name: teammate.label.clone(), set: set.clone() }.into());
                }
                kept.push(SecretRef { set: set.clone(), name });
                values.push(value);
            }
            approved.extend(me.is_in(set).then(|| team.set(call, set)).transpose()?);
        }
        let change = TeamChange::Remove { name: &teammate.label, folder: team.folder.path() };
        call.permit(&Action::Change(Change::Team(change)), &Vec::from_iter(&approved))?;

        team.change(call, |team, author| {
            author.remove(teammate, &values)?;
            team.write_entries(call, author)
        })?;
        call.context.record(Event::Changed, format!("the team to be without {}", teammate.label));
        let team = call.team()?;
        let added = team.chain.teammates().filter(|other| other.is_member() && other.added_by == Some(teammate.id));
        let added = added.map(|other| other.label.clone()).collect();
        Ok(Removal { added, kept, to_rotate: to_rotate(&team)?, deserted, pin: pin(&team).unwrap_or_default() })
    }
}

fn named<'a>(team: &'a Team, label: &str) -> Result<&'a Teammate> {
    Ok(team
        .chain
        .teammates()
        .find(|teammate| teammate.is_member() && teammate.label == label)
        .ok_or(TeamError::NoSuchMember)?)
}

/// A rule may have been raised while a person decided.
fn check_unchanged(call: &Call, team: &Team, approved: &[SetInfo]) -> Result<()> {
    for set in approved {
        if team.set(call, &set.name)?.rule != set.rule {
            return Err(VaultError::Changed(set.name.clone()).into());
        }
    }
    Ok(())
}
