//! Values entering the vault. Adding is free, and replacing passes the set's rule.

use std::collections::{BTreeMap, BTreeSet};

use hush_approvals::{HOW_TO_PAIR, Refusal};
use hush_base::journal::Event;
use hush_base::{Error, Result};
use hush_mask::{is_never_masked, printed_widely};
use hush_vault::{
    Batch, Error as VaultError, Floor, Protection, Ref, Rule, RuleSpec, SecretName, SecretRef, SetInfo, SetName,
    Snapshot,
};
use serde::{Deserialize, Serialize};

use super::references::{Follower, with_followers};
use super::values::entries;
use super::{NewValue, WhoApproves};
use crate::gate::{Action, Change};
use crate::sets::Whereabouts;
use crate::{Call, KeeperError, Operation, key, names};

const REPLACING: &str = "replace";

/// Stores all of `values` in `set`, or none.
#[derive(Serialize, Deserialize)]
pub struct Store {
    pub set: SetName,
    pub values: Vec<NewValue>,
    /// The file that they are from, which the approval names.
    pub file: Option<String>,
    /// The rule of the set, if it has to be made.
    pub rule: Option<RuleSpec>,
    /// Replace secrets of the same names, once the set's rule is met.
    pub force: bool,
    /// What has been allowed already.
    pub reservation: Reservation,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    /// The names that are now unmasked.
    pub plain: Vec<SecretName>,
    /// The names of a file that had their values already, and were left alone.
    pub unchanged: BTreeSet<SecretName>,
}

/// Fails as storing into `targets` would, before a value is typed or a link used up for nothing. With `force`,
/// replacing what they hold passes the set's rule now.
#[derive(Serialize, Deserialize)]
pub struct Reserve {
    pub targets: Vec<Ref>,
    pub rule: Option<RuleSpec>,
    pub force: bool,
}

/// Where values that are still to come may go. It can be stored until they do.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reservation {
    /// The rule that each set had, or would have been made with.
    pub(super) rules: BTreeMap<SetName, Rule>,
    /// The very values that a person allowed to be replaced.
    replacing: Vec<SetInfo>,
    /// A sealed vault's word that it asked about `replacing`.
    tag: Option<String>,
    pub(super) whereabouts: Whereabouts,
}

impl Operation for Reserve {
    type Output = Reservation;
    const MAY_MAKE_VAULT: bool = true;

    fn perform(&self, call: &Call) -> Result<Reservation> {
        let (mut reservation, mut whole_sets, mut secrets) = (Reservation::default(), Vec::new(), Vec::new());
        for target in &self.targets {
            match target {
                Ref::Set(set) => whole_sets.push(set.clone()),
                Ref::Secret(secret) => secrets.push(secret.clone()),
            }
        }
        let mut held = Vec::new();
        for name in self.targets.iter().map(Ref::set).collect::<BTreeSet<_>>() {
            let set = call.sets().set(name)?;
            reservation.rules.insert(name.clone(), set.as_ref().map(|set| set.rule.clone()).unwrap_or_default());
            set.iter().for_each(|set| reservation.whereabouts.record(call, set));
            let is_target = |secret: &SecretName| {
                whole_sets.contains(name) || secrets.iter().any(|at| at.set == *name && at.name == *secret)
            };
            held.extend(
                set.map(|set| with_followers(set, is_target)).filter(|set| self.force && !set.secrets.is_empty()),
            );
        }
        let rule = self.rule.as_ref().map(|rule| call.resolve(rule)).transpose()?;
        call.sets().rehearse(&whole_sets, &secrets, rule, &held).map_err(suggest_force)?;
        if !held.is_empty() {
            call.permit(&Action::Change(Change::Replace), &held.iter().collect::<Vec<_>>())?;
            (reservation.tag, reservation.replacing) = (call.vault().sign(REPLACING, &held), held);
        }
        Ok(reservation)
    }
}

impl Reservation {
    /// For a `set` whose rule has just been met.
    pub(super) fn for_all_of(call: &Call, set: SetInfo) -> Self {
        let mut whereabouts = Whereabouts::default();
        whereabouts.record(call, &set);
        let (rules, replacing) = ([(set.name.clone(), set.rule.clone())].into(), vec![set]);
        Self { rules, whereabouts, tag: call.vault().sign(REPLACING, &replacing), replacing }
    }

    /// The least rule under which a value for `set` may be kept.
    pub(super) fn floor(&self, set: &SetName) -> Option<Floor> {
        self.rules.get(set).map(|rule| Floor { rule: rule.clone(), meant_for: None })
    }

    pub fn replaces_anything(&self) -> bool {
        !self.replacing.is_empty()
    }

    /// The first set that it is for.
    pub fn set(&self) -> Option<&SetName> {
        self.rules.keys().next()
    }

    /// The values that may be replaced. A program could write a reservation, so a sealed vault takes only its own.
    pub(super) fn replaceable(&self, call: &Call) -> Result<Vec<SetInfo>> {
        if self.replacing.is_empty() || !call.vault().is_sealed() {
            return Ok(self.replacing.clone());
        }
        call.require_unlocked()?;
        let is_ours = self.tag.as_ref().is_some_and(|tag| call.vault().verify(REPLACING, &self.replacing, tag));
        Ok(if is_ours { self.replacing.clone() } else { Vec::new() })
    }
}

impl Operation for Store {
    type Output = Stored;
    const MAY_MAKE_VAULT: bool = true;

    fn perform(&self, call: &Call) -> Result<Stored> {
        let (rule, mut replaceable) = (self.rule_to_use(call)?, self.reservation.replaceable(call)?);
        let mut unchanged = BTreeSet::new();
        // Another process may take one more of the names while a person decides, who is then asked again.
        let entries = loop {
            let mut entries = entries(&self.set, &self.values, replaceable.iter().find(|set| set.name == self.set));
            entries.retain(|entry| !unchanged.contains(&entry.at.name));
            let mut batch = Batch { entries, rule: rule.clone(), ..Batch::default() };
            match call.store(&mut batch, &replaceable) {
                Err(error) if self.force && matches!(error.variant(), Some(VaultError::Exists(_))) => {
                    let (old, same) = self.approve_replacing(call)?;
                    (replaceable, unchanged) = (vec![old], same);
                }
                outcome => break outcome.map(|()| batch.entries).map_err(suggest_force)?,
            }
        };
        if !entries.is_empty() {
            let replaced = replaceable.iter().map(|old| {
                format!(
                    ", replacing {}",
                    names(old.secrets.iter().map(|it| &it.name).filter(|it| !unchanged.contains(it)))
                )
            });
            let stored = names(entries.iter().map(|entry| &entry.at.name));
            call.context.record(Event::Stored, format!("{stored} in {}{}", self.set, replaced.collect::<String>()));
        }
        let plain = entries.into_iter().filter(|entry| entry.marks.is_plain()).map(|entry| entry.at.name).collect();
        Ok(Stored { plain, unchanged })
    }
}

impl Store {
    /// The rule that was asked for, once it is known that a new set can have it.
    fn rule_to_use(&self, call: &Call) -> Result<Option<Rule>> {
        let Some(rule) = self.rule.as_ref().map(|rule| call.resolve(rule)).transpose()? else { return Ok(None) };
        if let Some(set) = call.sets().set(&self.set)? {
            // The set may be gone again by the time of storing, and must not then be made open.
            return if set.rule == rule {
                Ok(Some(rule).filter(|rule| *rule != Rule::Open))
            } else {
                Err(VaultError::OtherRule(set.name).into())
            };
        }
        call.check_can_be_met(&self.set, &rule)?;
        if rule != Rule::Open || !call.vault().is_sealed() {
            return Ok(Some(rule));
        }
        // A program could otherwise make `prod` an open set, and wait for its owner to fill it.
        let is_nobody_there =
            |error: &Error| matches!(error.variant(), Some(Refusal::NobodyToAsk | Refusal::NobodyPaired));
        if !call.vault().is_locked() {
            match call.permit(&Action::Change(Change::MakeOpen(&self.set)), &[]) {
                Err(error) if is_nobody_there(&error) => {}
                outcome => return outcome.map(|()| Some(rule)),
            }
        }
        call.note(format!("in a protected vault only a person makes a set open: `hush vault rule {} open`", self.set));
        Ok(None)
    }

    /// What may now be replaced, and the names that have their values already.
    fn approve_replacing(&self, call: &Call) -> Result<(SetInfo, BTreeSet<SecretName>)> {
        call.require_unlocked()?;
        let new: BTreeSet<_> = self.values.iter().map(|new| &new.name).collect();
        let old = with_followers(call.sets().existing_set(&self.set)?, |name| new.contains(name));
        let unchanged = match &self.file {
            Some(file) => {
                self.refuse_blanks(call, file)?;
                call.permit_replacing(&old, &self.values, file)?
            }
            None => call.permit(&Action::Change(Change::Replace), &[&old]).map(|()| BTreeSet::new())?,
        };
        Ok((old, unchanged))
    }

    /// A template has its secrets empty, and so has a file that was pulled from a host which withholds them.
    fn refuse_blanks(&self, call: &Call, file: &str) -> Result<()> {
        let blanks: BTreeSet<_> = self.values.iter().filter(|new| new.value.is_empty()).map(|new| &new.name).collect();
        if blanks.is_empty() {
            return Ok(());
        }
        // A value that cannot be read can still be replaced, and must not hide the others.
        let read = |what| call.sets().snapshot(&what).ok();
        let alone = |&name: &&SecretName| read(Ref::Secret(SecretRef { set: self.set.clone(), name: name.clone() }));
        let stored = match read(Ref::Set(self.set.clone())) {
            Some(whole) => vec![whole],
            None => blanks.iter().filter_map(alone).collect(),
        };
        let secrets = stored.iter().flat_map(Snapshot::sizes).filter(|(it, size)| *size > 0 && !it.marks.is_plain());
        let lost: Vec<_> = secrets.map(|(it, _)| &it.name).filter(|name| blanks.contains(name)).collect();
        if lost.is_empty() {
            Ok(())
        } else {
            Err(KeeperError::Blanked { file: file.into(), names: names(lost) }.into())
        }
    }
}

impl Call<'_> {
    /// Stores `batch` with its known keys bound, and with the values that follow those which it replaces. Tells its owner
    /// what they could not know: of a new vault, a new set, or a useless mask.
    pub(super) fn store(&self, batch: &mut Batch, replaceable: &[SetInfo]) -> Result<()> {
        let is_first = !self.vault().exists();
        // A value from within the vault keeps the binding that it had, or none.
        let is_new = batch.entries.iter().all(|entry| entry.origin.is_none());
        let known = if is_new { self.known_bindings(&batch.entries) } else { Vec::new() };
        let is_locked = self.vault().is_locked();
        for (position, binding) in known.iter().filter(|_| !is_locked) {
            batch.entries[*position].marks.binding = Some(binding.clone());
        }
        let followers = self.followers(batch, replaceable)?;
        let mut whole = batch.clone();
        whole.entries.extend(followers.iter().map(Follower::entry));
        let created = self.sets().store(&whole, replaceable)?;
        followers.iter().for_each(|follower| self.note_followed(follower));
        if is_first && self.vault().protection()? == Some(Protection::None) {
            self.note(key::FILE_KEY_NOTICE);
        }
        for set in created {
            self.note(format!("made the set {}, with the rule {}", set.name, set.rule));
            self.note_if_nobody_can_approve(&set.name, &set.rule);
        }
        for (SecretRef { set, name }, binding) in known.iter().map(|(position, it)| (&batch.entries[*position].at, it))
        {
            self.note(match is_locked {
                true => format!("the vault is locked, so {name} is not bound yet: `hush vault bind {set}/ --known`"),
                false => format!("in `hush shield`, {name} goes only to {}", names(binding.hosts())),
            });
        }
        let secrets = batch.entries.iter().filter(|entry| is_new && !entry.marks.is_plain() && !entry.value.is_empty());
        let settings = batch.entries.iter().filter(|it| it.marks.is_plain());
        let printed = printed_widely(settings.map(|it| (it.at.name.as_str(), it.value)));
        let exposed = secrets.filter(|entry| is_never_masked(entry.value) || printed.contains(entry.value));
        let exposed: Vec<_> = exposed.map(|it| &it.at.name).collect();
        if !exposed.is_empty() {
            self.note(format!("never masked, since a mask would give so common a value away: {}", names(exposed)));
        }
        Ok(())
    }

    /// The set is stored by now, so trouble in finding an approver is left for its first use to report.
    pub(super) fn note_if_nobody_can_approve(&self, set: &SetName, rule: &Rule) {
        if *rule != Rule::Open && matches!(WhoApproves.perform(self), Ok(None)) {
            self.note(format!("nobody can approve its use yet: {HOW_TO_PAIR}"));
            self.note(match self.vault().is_sealed() && *rule == Rule::Ask {
                true => format!("or allow a day's runs with the passphrase: `hush allow -s {set}`"),
                false => format!("or let it be used without asking: `hush vault rule {set} open`"),
            });
        }
    }
}

pub(super) fn suggest_force(error: Error) -> Error {
    match error.variant() {
        Some(VaultError::Exists(_)) => error.hint("nothing was stored; add --force to replace what is there"),
        _ => error,
    }
}
