//! What there is to use, by name.

use hush_base::{Context, Result};
use hush_keeper::{SecretRef, SetInfo, SetName, team_in};
use serde::{Deserialize, Serialize};

use super::Errand;
use crate::shield::Session;
use crate::{ClientError, links, vault};

/// From inside a shield it sees only that shield's sets.
#[derive(Serialize, Deserialize)]
pub struct Survey;

#[derive(Serialize, Deserialize)]
pub struct Overview {
    pub sets: Vec<SetInfo>,
    /// The handle and names of each open ask whose answer goes into the vault.
    pub asks: Vec<(String, Vec<String>)>,
}

/// Fails if the shield was started in the clone of another team than this one, whose sets may have the same names.
#[derive(Serialize, Deserialize)]
pub struct CheckTeam(pub String);

impl Errand for CheckTeam {
    type Output = ();

    fn perform(self, context: &Context, _: Option<&Session>) -> Result<()> {
        match team_in(&context.dir) {
            Some(team) if team != self.0 => Err(ClientError::OtherTeam(context.dir.clone()).into()),
            _ => Ok(()),
        }
    }
}

impl Errand for Survey {
    type Output = Overview;
    const USES_SETS: bool = true;

    fn perform(self, context: &Context, shield: Option<&Session>) -> Result<Overview> {
        let is_seen = |set: &SetName| shield.is_none_or(|shield| shield.has(set));
        let is_for_these = |names: &[String]| {
            !names.is_empty() && names.iter().all(|name| name.parse().is_ok_and(|at: SecretRef| is_seen(&at.set)))
        };
        let asks = links::pending_asks(context)?.into_iter().filter(|ask| is_for_these(&ask.names));
        Ok(Overview {
            sets: vault::sets(context)?.into_iter().filter(|set| is_seen(&set.name)).collect(),
            asks: asks.map(|ask| (ask.handle, ask.names)).collect(),
        })
    }
}
