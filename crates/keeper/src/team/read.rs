//! A team's set as the gate sees it: checked, and compared with what this machine has seen before.

use std::collections::{BTreeMap, BTreeSet};

use hush_base::Result;
use hush_team::{Keyring, Value};
use hush_vault::{
    Error as VaultError, Marks, Ref, Rule, SecretInfo, SecretName, SecretRef, SetInfo, SetName, Snapshot, TeamSet,
    TeamValue, parallel,
};

use super::memory::SetMemory;
use super::{Reader, Shown, Team, next_counter};
use crate::Call;

/// Stands for the contents of a file that is refused.
const REFUSED: &str = "refused";

/// How far a counter may be ahead of the clock: a century. The limit moves, so there is always room for a later value.
const MOST_AHEAD: u64 = 100 * 365 * 24 * 60 * 60;

/// Each name in a set's folder, with its value or the reason for refusing it.
pub(crate) type Values = BTreeMap<SecretName, Result<Value>>;

impl Team {
    /// Those values of `set` that are `wanted`. They take no membership to check.
    pub fn values(&self, set: &SetName, wanted: impl Fn(&SecretName) -> bool) -> Result<Values> {
        let names: Vec<_> = self.folder.names(set)?.into_iter().filter(wanted).collect();
        let checked = parallel::compute(&names, |name| {
            let at = SecretRef { set: set.clone(), name: name.clone() };
            match self.folder.value(&at).and_then(|text| Ok(self.chain.value(&at, text)?)) {
                Err(error) if matches!(error.variant(), Some(hush_team::Error::Newer(_))) => Err(error),
                Ok(value) if value.counter() > next_counter(0) + MOST_AHEAD => {
                    Ok(Err(hush_team::Error::Damaged(Value::path(&at)).into()))
                }
                value => Ok(value),
            }
        })?;
        Ok(names.into_iter().zip(checked).collect())
    }

    /// A value that is refused is listed with its fault, so that it can be replaced or removed.
    pub fn set(&self, call: &Call, set: &SetName) -> Result<SetInfo> {
        Ok(self.load(call, set, |_| true)?.0)
    }

    pub fn snapshot(&self, call: &Call, what: &Ref) -> Result<Snapshot> {
        let only = if let Ref::Secret(secret) = what { Some(secret) } else { None };
        let (info, values) = self.load(call, what.set(), |name| only.is_none_or(|only| only.name == *name))?;
        if let Some(secret) = only.filter(|_| values.is_empty()) {
            return Err(VaultError::NoSecret(secret.clone()).into());
        }
        let files = values.into_values().map(|value| Ok(value?.into_ciphertext())).collect::<Result<_>>()?;
        // Said here too, since the rule may be `open`, or a grant may cover the run.
        if !call.vault().is_locked() {
            self.lacks
                .iter()
                .for_each(|lacks| call.note(format!("this checkout lacks {lacks}, which holds all the same")));
            crate::gate::setbacks(&info).into_iter().for_each(|setback| call.note(setback));
        }
        Ok(Snapshot::of_team(info, files))
    }

    /// The keys that the values of `set` are under, as far as the caller has them.
    pub fn keyring(&self, call: &Call, set: &SetInfo) -> Result<Keyring> {
        let keys: BTreeSet<_> = set.team.iter().flat_map(|team| team.values.values()).map(|it| &*it.key).collect();
        self.with_identity(call, |identity| {
            Ok(self.chain.keyring(&set.name, self.me, identity, |key| keys.contains(key.as_str())))
        })
    }

    /// Records that a person saw what was new in `shown`.
    pub fn mark_seen(&self, call: &Call, shown: &SetInfo) -> Result<()> {
        let (Some(memory), Some(team)) = (self.memory(), &shown.team) else { return Ok(()) };
        let has_news = !team.gone.is_empty() || shown.secrets.iter().any(|secret| secret.unseen);
        if !has_news && memory.sets.get(&shown.name).is_some_and(|set| set.shown_members == team.members) {
            return Ok(());
        }
        call.edit_memory(self.chain.id(), memory, |_, memory| {
            let set = memory.set(&shown.name);
            set.shown_members.clone_from(&team.members);
            team.gone.iter().for_each(|name| _ = set.shown.remove(name));
            for secret in &shown.secrets {
                let digest = secret.digest().unwrap_or_default().into();
                let latest = set.latest.get(&secret.name).copied().unwrap_or_default();
                set.shown.insert(
                    secret.name.clone(),
                    Shown { digest, marks: secret.marks.clone(), latest, changed_by: None },
                );
            }
            Ok(())
        })
    }

    pub(super) fn load(
        &self,
        call: &Call,
        name: &SetName,
        wanted: impl Fn(&SecretName) -> bool,
    ) -> Result<(SetInfo, Values)> {
        self.check_access(name)?;
        let values = self.values(name, &wanted)?;
        let memory = self.memory().and_then(|memory| memory.sets.get(name));
        let rule = match &self.reader {
            Reader::Person { membership, .. } => membership.rules.get(name).cloned().unwrap_or_default(),
            Reader::Machine(_) => Rule::Open,
        };
        let shown_names = memory.iter().flat_map(|memory| memory.shown.keys());
        let mut team = TeamSet {
            team: self.chain.id().to_string(),
            by_machine: self.memory().is_none(),
            members: self
                .chain
                .members_of(name)
                .map(|teammate| (teammate.id.to_string(), teammate.label.clone()))
                .collect(),
            gone: shown_names.filter(|name| wanted(name) && !values.contains_key(name)).cloned().collect(),
            ..TeamSet::default()
        };
        team.news = memory.map(|memory| self.comings_and_goings(name, memory, &team)).unwrap_or_default();
        let mut secrets = Vec::new();
        for (secret, value) in &values {
            let (info, details) = self.describe((name, secret), value, memory);
            secrets.push(info);
            team.values.insert(secret.clone(), details);
        }
        self.remember_counters(call, name, &values)?;
        Ok((SetInfo { team: Some(team), ..SetInfo::new(name.clone(), rule, secrets) }, values))
    }

    fn describe(
        &self,
        (set, name): (&SetName, &SecretName),
        value: &Result<Value>,
        memory: Option<&SetMemory>,
    ) -> (SecretInfo, TeamValue) {
        let shown = memory.and_then(|memory| memory.shown.get(name));
        let value = match value {
            Ok(value) => value,
            Err(fault) => {
                // Whatever replaces it keeps the marks that it last had.
                let marks = shown.map(|shown| shown.marks.clone()).unwrap_or_default();
                let details = TeamValue { fault: Some(fault.cause()), ..TeamValue::default() };
                return (SecretInfo::of_team(name.clone(), REFUSED.into(), marks, false), details);
            }
        };
        let digest = value.id().to_string();
        let latest = memory.and_then(|memory| memory.latest.get(name)).copied().unwrap_or_default();
        let is_older = value.counter() < latest;
        // The value that was last approved is news again if a later one has been seen since.
        let is_as_shown = |shown: &Shown| shown.digest == digest && (!is_older || shown.latest == latest);
        let unseen = memory.is_some() && !shown.is_some_and(is_as_shown);
        let details = TeamValue {
            author: self.chain.label(value.author()).into(),
            key: value.key().to_string(),
            counter: value.counter(),
            is_older,
            earlier_author: shown.and_then(|shown| shown.changed_by.clone()).filter(|_| value.author() == self.me),
            widened: memory.and_then(|_| widening(shown.map(|shown| &shown.marks), value.marks())),
            exposed_to: self.exposed_to(set, value),
            fault: None,
        };
        let mut info = SecretInfo::of_team(name.clone(), digest, value.marks().clone(), unseen);
        info.changed = Some(value.counter());
        (info, details)
    }

    /// The names of those who can read `value`, and should not. A setting is no secret.
    pub fn exposed_to(&self, set: &SetName, value: &Value) -> Vec<String> {
        let keys = [value.key(), value.first_key()].into_iter().filter(|_| !value.marks().is_plain());
        let outsiders: BTreeSet<_> = keys.flat_map(|key| self.chain.outsiders_with(set, key)).collect();
        outsiders.into_iter().map(|id| self.chain.label(id).into()).collect()
    }

    fn comings_and_goings(&self, name: &SetName, memory: &SetMemory, now: &TeamSet) -> Vec<String> {
        let is_new = |id: &hush_team::Id| *id != self.me && !memory.shown_members.contains_key(&id.to_string());
        let came = self.chain.members_of(name).filter(|teammate| is_new(&teammate.id)).map(|teammate| {
            match teammate.added_by {
                Some(by) => format!("{} (added by {})", teammate.label, self.chain.label(by)),
                None => format!("{} (the founder)", teammate.label),
            }
        });
        let went = memory.shown_members.iter().filter(|(id, _)| !now.members.contains_key(*id)).map(|(id, label)| {
            match id.parse().ok().and_then(|id| self.chain.teammate(id)?.removed_by) {
                Some(by) => format!("{label} (removed by {})", self.chain.label(by)),
                None => format!("{label} (not removed, so still able to read it)"),
            }
        });
        let lists = [("Also in", crate::names::all(came)), ("No longer in", crate::names::all(went))];
        lists.iter().filter(|(_, list)| !list.is_empty()).map(|(lead, list)| format!("{lead} {name}: {list}")).collect()
    }

    fn remember_counters(&self, call: &Call, set: &SetName, values: &Values) -> Result<()> {
        let Some(memory) = self.memory().filter(|_| !call.vault().is_locked()) else { return Ok(()) };
        let counters = || values.iter().filter_map(|(name, value)| Some((name, value.as_ref().ok()?.counter())));
        let latest = |name| memory.sets.get(set).and_then(|set| set.latest.get(name)).copied();
        if counters().all(|(name, counter)| Some(counter) <= latest(name)) {
            return Ok(());
        }
        call.edit_memory(self.chain.id(), memory, |_, memory| {
            let set = memory.set(set);
            counters().for_each(|(name, counter)| set.has_seen(name, counter));
            // So that it is news if one of these turns plain, even if no approval has ever shown it.
            let secrets = values.iter().filter(|(_, value)| value.as_ref().is_ok_and(|it| !it.marks().is_plain()));
            secrets.for_each(|(name, _)| _ = set.shown.entry(name.clone()).or_default());
            Ok(())
        })
    }
}

/// How a value with the marks `now` can go further than it could `before`.
fn widening(before: Option<&Marks>, now: &Marks) -> Option<String> {
    let from = before.and_then(|marks| marks.binding.as_ref());
    let binding = match (from, &now.binding) {
        (None, Some(to)) => Some(format!("bound to {to}")),
        (Some(from), Some(to)) if to.widens(Some(from)) => Some(format!("bound to {to}, and was to {from}")),
        (Some(from), None) => Some(format!("no longer bound to {from}")),
        _ => None,
    };
    let passed = (now.pass && !before.is_some_and(|marks| marks.pass)).then(|| "handed over by the shield".into());
    let plain = (now.is_plain() && before.is_some_and(|marks| !marks.is_plain())).then(|| "no longer masked".into());
    Some([binding, passed, plain].into_iter().flatten().collect::<Vec<_>>().join("; ")).filter(|it| !it.is_empty())
}
