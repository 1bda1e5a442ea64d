//! Values for a shield, and the approval of its command's requests.

use std::collections::BTreeMap;

use hush_base::Result;
use hush_binding::Binding;
use hush_proxy::ShownRequest;
use hush_vault::{Error as VaultError, Protection, Ref, SecretRef, SetInfo, SetName, Snapshot};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::references::holding_bound_keys;
use super::run::{Offered, last_of_each_name};
use crate::gate::{Action, Treatment};
use crate::{Call, KeeperError, Operation, SetSource, Shield};

/// A shorter key is part of too many other values by chance.
const SHORTEST_SOUGHT: usize = 8;

/// One value of a shield's sets, and what becomes of it.
#[derive(Serialize, Deserialize)]
pub struct Provision {
    pub source: SetSource,
    /// The id of the team whose set that is.
    pub team: Option<String>,
    pub name: String,
    pub treatment: Treatment,
    /// Empty where it is withheld.
    pub value: Zeroizing<Vec<u8>>,
    pub as_file: bool,
}

/// A set, by where its rule is kept. A shielded command can edit its folder, and so what a bare name means there.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KeptSet {
    pub name: SetName,
    pub team: Option<String>,
}

/// Asks a person whether a shielded command's request may be sent with its keys.
#[derive(Serialize, Deserialize)]
pub struct ConfirmRequest {
    /// Tells this shield from every other.
    pub shield: String,
    pub program: String,
    /// The sets on this machine that the keys are from.
    pub sets: Vec<KeptSet>,
    pub request: ShownRequest,
    /// Asks nobody, and only passes the request if a grant covers it.
    pub if_granted: bool,
}

/// Gives a running shield keys that have been stored or bound since it started.
#[derive(Serialize, Deserialize)]
pub struct Admit {
    pub program: String,
    pub keys: Vec<SecretRef>,
    /// For those that have no binding, which then keep it.
    pub proposed: Option<Binding>,
}

impl Operation for Shield {
    type Output = Vec<Provision>;

    fn perform(&self, call: &Call) -> Result<Vec<Provision>> {
        if !self.is_confined && call.vault().protection()? == Some(Protection::None) {
            return Err(KeeperError::UnconfinedWithFileKey.into());
        }
        let snapshots = self.run.snapshots(call)?;
        // Only its holder knows what a forwarded set has.
        if snapshots.len() == self.run.sets.len() {
            let secrets = snapshots.iter().flat_map(|set| &set.info().secrets);
            self.check_passes(secrets.map(|secret| (secret.name.as_str(), secret.marks.binding.is_some())))?;
        }
        call.confirm_widenings(&snapshots)?;
        let action = Action::Shield { shield: self, grants: &call.grants_in_reach()? };
        let teams = snapshots.iter().map(Snapshot::info).map(|set| (set.name.clone(), set.team_id().map(String::from)));
        let teams: BTreeMap<_, _> = teams.collect();
        let offered = self.run.release(call, &action, snapshots)?;
        self.check_passes(offered.iter().map(|it| (it.name.as_str(), it.marks.binding.is_some())))?;
        self.run.record(call, " in the shield,");

        let keys = offered.iter().filter(|it| it.marks.binding.is_some());
        let keys: Vec<_> = keys.map(|key| (key.name.clone(), key.value.clone())).collect();
        let holders = holding_bound_keys(&offered);
        let provide = |Offered { source, name, value, marks }| {
            let held = holders.iter().find(|(set, holder, _)| *set == source && holder.as_str() == name);
            let treatment = match self.treatment(&name, &marks) {
                _ if let Some((.., key)) = held => Treatment::Contains(key.clone()),
                bound @ Treatment::Bound(_) => bound,
                other => match keys.iter().find(|(_, key)| Provision::holds(&value, key)) {
                    Some((key, _)) => Treatment::Contains(key.clone()),
                    None => other,
                },
            };
            let is_withheld = matches!(treatment, Treatment::Withheld | Treatment::Contains(_));
            let value = if is_withheld { Zeroizing::default() } else { value };
            let team = teams.get(&source.set).filter(|_| source.peer.is_none()).cloned().flatten();
            Provision { source, team, name, treatment, value, as_file: marks.file }
        };
        Ok(last_of_each_name(offered).map(provide).collect())
    }
}

impl Operation for Admit {
    type Output = Vec<Provision>;

    fn perform(&self, call: &Call) -> Result<Vec<Provision>> {
        let (mut snapshots, mut keys) = (Vec::new(), Vec::new());
        for at in &self.keys {
            let snapshot = call.sets().snapshot(&Ref::Secret(at.clone()))?;
            if let Some(binding) = snapshot.info().secrets[0].marks.binding.as_ref().or(self.proposed.as_ref()) {
                keys.push((at.clone(), binding.clone()));
                snapshots.push(snapshot);
            }
        }
        let approved: Vec<_> = snapshots.iter().map(|snapshot| snapshot.info().clone()).collect();
        let opened = call.release(&Action::Admit { program: &self.program, keys: &keys }, snapshots)?.open(call)?;
        let mut provisions = Vec::new();
        for (((at, binding), secret), approved) in
            keys.into_iter().zip(opened.local.into_iter().flatten()).zip(approved)
        {
            if approved.secrets[0].marks.binding.is_none() {
                call.bind(&approved, Some(&binding))?;
            }
            let (source, name) = (SetSource { peer: None, set: at.set }, at.name.to_string());
            let (team, treatment) = (approved.team_id().map(String::from), Treatment::Bound(binding));
            provisions.push(Provision { source, team, name, treatment, value: secret.value, as_file: false });
        }
        Ok(provisions)
    }
}

impl Provision {
    /// Whether a variable with this `value` would give `key` away.
    pub fn holds(value: &[u8], key: &[u8]) -> bool {
        match key.trim_ascii() {
            [] => false,
            key if key.len() < SHORTEST_SOUGHT => value.trim_ascii() == key,
            key => memchr::memmem::find(value, key).is_some(),
        }
    }
}

impl Shield {
    /// Takes each name of its sets in order, and whether that secret is bound.
    fn check_passes<'a>(
        &self,
        secrets: impl DoubleEndedIterator<Item = (&'a str, bool)> + Clone,
    ) -> Result<(), KeeperError> {
        self.pass.iter().try_for_each(|passed| match secrets.clone().rfind(|(name, _)| name == passed) {
            Some((_, false)) => Ok(()),
            Some((_, true)) => Err(KeeperError::BoundIsNotPassed(passed.clone())),
            None => Err(KeeperError::NoSuchPass(self.run.set_names())),
        })
    }
}

impl KeptSet {
    /// `None` for a set that was read with a machine key, and so has no rule here.
    fn with_rule(&self, call: &Call) -> Result<Option<SetInfo>> {
        let is_this = |set: &SetInfo| set.name == self.name && set.team_id() == self.team.as_deref();
        let set = match &self.team {
            Some(_) if call.caller.has_machine_key() => return Ok(None),
            Some(_) => call.vault().team_sets()?.into_iter().find(is_this),
            None => call.vault().set(&self.name)?,
        };
        Ok(Some(set.ok_or_else(|| VaultError::NoSet(self.name.clone()))?))
    }
}

impl Operation for ConfirmRequest {
    /// Whether it may be sent. Where a person is asked, all else is an error.
    type Output = bool;

    fn perform(&self, call: &Call) -> Result<bool> {
        let sets = self.sets.iter().filter_map(|set| set.with_rule(call).transpose()).collect::<Result<Vec<_>>>()?;
        let (action, sets) = (Action::Request(self), Vec::from_iter(&sets));
        if self.if_granted && !call.is_granted(&action, &sets)? {
            return Ok(false);
        }
        call.permit(&action, &sets).map(|()| true)
    }
}
