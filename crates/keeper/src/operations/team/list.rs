//! Who is in the team, and what is left to do. This needs no key.

use std::ffi::OsString;

use hush_base::Result;
use hush_team::Teammate;
use hush_vault::{SecretRef, SetName};
use serde::{Deserialize, Serialize};

use crate::team::Team;
use crate::{Call, Operation};

#[derive(Serialize, Deserialize)]
pub struct ListTeam;

#[derive(Serialize, Deserialize)]
pub struct TeamInfo {
    pub folder: OsString,
    /// Former ones too.
    pub members: Vec<MemberInfo>,
    /// The secrets that a former member can read.
    pub to_rotate: Vec<SecretRef>,
    /// For `HUSH_TEAM_PIN`, once somebody has been removed.
    pub pin: Option<String>,
    /// Whether the vault still has copies of sets that were moved here.
    pub has_own_copies: bool,
}

#[derive(Serialize, Deserialize)]
pub struct MemberInfo {
    pub name: String,
    pub id: String,
    pub machine: bool,
    pub you: bool,
    pub sets: Vec<SetName>,
    pub added_by: Option<String>,
    pub removed_by: Option<String>,
    /// Whoever added them was removed on another branch, so they never got in.
    pub void: bool,
}

impl Operation for ListTeam {
    type Output = TeamInfo;

    fn perform(&self, call: &Call) -> Result<TeamInfo> {
        let team = call.team()?;
        let label = |id| team.chain.label(id).to_owned();
        let describe = |teammate: &Teammate| MemberInfo {
            name: teammate.label.clone(),
            id: teammate.id.to_string(),
            machine: teammate.member.is_machine(),
            you: teammate.id == team.me,
            sets: teammate.sets.iter().filter(|set| teammate.is_in(set)).cloned().collect(),
            added_by: teammate.added_by.map(label),
            removed_by: teammate.removed_by.map(label),
            void: teammate.is_void,
        };
        let mut teammates: Vec<_> = team.chain.teammates().collect();
        teammates.sort_by_key(|teammate| (!teammate.is_member(), &teammate.label));
        team.lacks().inspect(|lacks| call.note(format!("this checkout lacks {lacks}, which holds all the same")));
        Ok(TeamInfo {
            folder: team.folder.path().into(),
            members: teammates.into_iter().map(describe).collect(),
            to_rotate: to_rotate(&team)?,
            pin: pin(&team),
            has_own_copies: team.memory().is_some_and(|memory| !memory.moved.is_empty()),
        })
    }
}

pub(super) fn to_rotate(team: &Team) -> Result<Vec<SecretRef>> {
    let mut exposed = Vec::new();
    for set in team.chain.sets().filter(|set| team.chain.has_outsiders(set)) {
        let values = team.values(set, |_| true)?.into_iter();
        let values = values.filter(|(_, value)| value.as_ref().is_ok_and(|it| !team.exposed_to(set, it).is_empty()));
        exposed.extend(values.map(|(name, _)| SecretRef { set: set.clone(), name }));
    }
    Ok(exposed)
}

pub(super) fn pin(team: &Team) -> Option<String> {
    let removals: Vec<_> = team.chain.latest_removals().map(|id| id.to_string()).collect();
    (!removals.is_empty()).then(|| removals.join(","))
}
