//! Changing a team's folder. As in the vault, each change goes no further than the [`SetInfo`] that was `approved`.

use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use hush_base::{Error, Result};
use hush_team::{Author, FOLDER, File};
use hush_vault::{
    Entry, Error as VaultError, MAX_VALUE, Marks, Ref, Rule, SecretName, SecretRef, SetInfo, SetName, find_case_clash,
    parallel,
};

use super::read::Values;
use super::{Memory, Team, TeamError};
use crate::Call;
use crate::names::all;

/// A value that has just been signed.
struct Written<'a> {
    name: &'a SecretName,
    file: File,
    marks: Marks,
    /// Only its marks are new.
    is_same_value: bool,
}

impl Team {
    /// Fails unless the caller may write here.
    pub fn check_writable(&self, call: &Call) -> Result<&Memory> {
        let memory = self.memory().ok_or(TeamError::ReadOnly)?;
        call.require_unlocked()?;
        self.teammate()?;
        self.lacks.clone().map_or(Ok(memory), |lacks| Err(TeamError::Behind(lacks).into()))
    }

    /// Does `work` as this machine's only writer, on the team as it is by now.
    pub fn change<R>(&self, call: &Call, work: impl FnOnce(&Self, &mut Author) -> Result<R>) -> Result<R> {
        self.check_writable(call)?;
        let _lock = call.context.home.lock("team")?;
        call.forget_team();
        let team = call.team()?;
        if team.chain.id() != self.chain.id() {
            return Err(TeamError::Replaced(team.folder.path().into()).into());
        }
        team.check_writable(call)?;
        let outcome = team.with_identity(call, |identity| {
            work(&team, &mut Author::new(team.chain.clone(), identity).ok_or(TeamError::NotAdded)?)
        });
        call.forget_team();
        outcome
    }

    /// Writes what `author` has added to the chain, and remembers it.
    pub fn write_entries(&self, call: &Call, author: &Author) -> Result<()> {
        self.folder.write(&author.new_entries().cloned().collect::<Vec<_>>())?;
        call.edit_memory(self.chain.id(), self.check_writable(call)?, |_, memory| {
            memory.learn(&self.folder, author.chain());
            Ok(())
        })
    }

    /// Fails as storing `entries` in the set `name` would.
    pub fn plan(
        &self,
        call: &Call,
        name: &SetName,
        (entries, rule): (&[&Entry], Option<&Rule>),
        approved: &[SetInfo],
    ) -> Result<SetInfo> {
        self.check_writable(call)?;
        let mut names = BTreeSet::new();
        for Entry { at, value, .. } in entries {
            if value.len() > MAX_VALUE {
                return Err(VaultError::TooLarge(at.clone()).into());
            }
            if !names.insert(&at.name) {
                return Err(VaultError::Repeated(at.clone()).into());
            }
        }
        let (set, _) = self.load(call, name, |name| names.contains(name))?;
        if rule.is_some_and(|rule| *rule != set.rule) {
            return Err(VaultError::OtherRule(name.clone()).into());
        }
        if entries.iter().filter_map(|entry| entry.floor.as_ref()).any(|floor| !set.rule.covers(&floor.rule)) {
            return Err(VaultError::WeakerRule(name.clone()).into());
        }
        let old_names = self.folder.names(name)?;
        let clash = find_case_clash(old_names.iter().map(SecretName::as_str), names.iter().map(|name| name.as_str()));
        if let Some((new, old)) = clash {
            return Err(VaultError::CaseClash { new, old }.into());
        }
        let approved = approved.iter().find(|approved| is_same_set(approved, &set));
        let taken = set.secrets.iter().filter(|old| !approved.is_some_and(|approved| approved.covers(old)));
        let taken: Vec<_> = taken.map(|old| SecretRef { set: name.clone(), name: old.name.clone() }).collect();
        if taken.is_empty() { Ok(set) } else { Err(VaultError::Exists(taken).into()) }
    }

    pub fn store(
        &self,
        call: &Call,
        name: &SetName,
        (entries, rule): (&[&Entry], Option<&Rule>),
        approved: &[SetInfo],
    ) -> Result<()> {
        self.change(call, |team, author| {
            let old = team.plan(call, name, (entries, rule), approved)?;
            author.refresh(name)?;
            team.write_entries(call, author)?;
            let kept: BTreeSet<_> = entries.iter().filter(|it| it.has_same_secret).map(|it| &it.at.name).collect();
            let kept =
                if kept.is_empty() { Default::default() } else { team.values(name, |name| kept.contains(name))? };
            let written = parallel::compute(entries, |&Entry { at, value, marks, .. }| {
                let before = kept.get(&at.name).and_then(|value| value.as_ref().ok());
                let file = author.write_after(before, at, value, marks.clone(), team.counter_after(&old, &at.name));
                file.map(|file| Written { name: &at.name, file, marks: marks.clone(), is_same_value: false })
            })?;
            team.write_values(call, &old, written)?;
            team.note_hidden_holders(call, name);
            Ok(())
        })
    }

    pub fn mark(&self, call: &Call, approved: &SetInfo, edit: impl Fn(&mut Marks)) -> Result<()> {
        self.change(call, |team, author| {
            let (old, values) = team.load_approved(call, approved, |name| approved.secret(name).is_some())?;
            let mut written = Vec::new();
            for (secret, value) in old.secrets.iter().zip(values.into_values()) {
                if secret.unseen && old.team.as_ref().is_some_and(|team| team.values[&secret.name].is_older) {
                    return Err(TeamError::Older(SecretRef { set: old.name, name: secret.name.clone() }).into());
                }
                let mut marks = secret.marks.clone();
                edit(&mut marks);
                let file = author.mark(value?, marks.clone(), team.counter_after(&old, &secret.name));
                written.push(Written { name: &secret.name, file, marks, is_same_value: true });
            }
            team.write_values(call, &old, written)
        })
    }

    /// A set itself stays in the chain, with its members.
    pub fn remove(&self, call: &Call, what: &Ref, approved: &SetInfo) -> Result<()> {
        self.change(call, |team, _| {
            let is_doomed =
                |name: &SecretName| if let Ref::Secret(secret) = what { secret.name == *name } else { true };
            let (old, _) = team.load_approved(call, approved, is_doomed)?;
            for secret in &old.secrets {
                team.folder.remove(&SecretRef { set: old.name.clone(), name: secret.name.clone() })?;
            }
            call.note(format!("commit {FOLDER} to share this; git's history still holds what was there"));
            call.edit_memory(team.chain.id(), team.check_writable(call)?, |_, memory| {
                memory.last_write = next_counter(0);
                let set = memory.set(&old.name);
                for secret in &old.secrets {
                    // If it is put back, it is then older.
                    set.has_seen(&secret.name, team.counter_after(&old, &secret.name));
                    set.shown.remove(&secret.name);
                }
                Ok(())
            })
        })
    }

    /// The rule is this machine's alone.
    pub fn set_rule(&self, call: &Call, approved: &SetInfo, rule: Rule) -> Result<()> {
        call.edit_memory(self.chain.id(), self.memory().ok_or(TeamError::ReadOnly)?, |rules, _| {
            match rules.insert(approved.name.clone(), rule).unwrap_or_default() == approved.rule {
                true => Ok(()),
                false => Err(VaultError::Changed(approved.name.clone()).into()),
            }
        })
    }

    fn load_approved(
        &self,
        call: &Call,
        approved: &SetInfo,
        touches: impl Fn(&SecretName) -> bool,
    ) -> Result<(SetInfo, Values)> {
        let (set, values) = self.load(call, &approved.name, touches)?;
        let is_as_approved = is_same_set(approved, &set) && set.secrets.iter().all(|secret| approved.covers(secret));
        if is_as_approved { Ok((set, values)) } else { Err(Error::from(VaultError::Changed(set.name))) }
    }

    /// Writes the new values, or marks, of what is `old`. Marks that their author has just chosen are no news to them.
    /// But a signature of this machine must not hide somebody's change that no approval has shown yet.
    fn write_values(&self, call: &Call, old: &SetInfo, written: Vec<Written>) -> Result<()> {
        let (files, rest): (Vec<_>, Vec<_>) =
            written.into_iter().map(|it| (it.file, (it.name, it.marks, it.is_same_value))).unzip();
        self.folder.write(&files)?;
        call.note(format!("{} is the team's: commit {FOLDER} to share this", old.name));
        call.edit_memory(self.chain.id(), self.check_writable(call)?, |_, memory| {
            memory.last_write = next_counter(0);
            let set = memory.set(&old.name);
            for (name, marks, is_same_value) in &rest {
                let shown = set.shown.entry((*name).clone()).or_default();
                let before = old.team.as_ref().and_then(|team| team.values.get(name));
                let is_widened = before.is_some_and(|before| before.widened.is_some());
                let hides_a_change = is_widened || *is_same_value && old.secret(name).is_some_and(|it| it.unseen);
                shown.changed_by = before.filter(|_| hides_a_change).and_then(|before| {
                    let is_mine = before.author == self.chain.label(self.me);
                    if is_mine { before.earlier_author.clone() } else { Some(before.author.clone()) }
                });
                if !is_widened {
                    shown.marks = marks.clone();
                }
            }
            Ok(())
        })?;
        // Reading them back records their counters.
        let names: BTreeSet<_> = rest.iter().map(|(name, ..)| *name).collect();
        call.team()?.load(call, &old.name, |name| names.contains(name)).map(drop)
    }

    fn counter_after(&self, set: &SetInfo, name: &SecretName) -> u64 {
        let seen = self.memory().and_then(|memory| memory.sets.get(&set.name)?.latest.get(name)).copied();
        let present = set.team.as_ref().and_then(|team| team.values.get(name)).map(|value| value.counter);
        next_counter(seen.max(present).unwrap_or_default())
    }

    /// Dropping the entry that added somebody does not take their keys back.
    fn note_hidden_holders(&self, call: &Call, set: &SetName) {
        let holders = self.memory().and_then(|memory| memory.sets.get(set)).into_iter().flat_map(|set| &set.holders);
        let is_hidden =
            |id| self.chain.teammate(id).is_none_or(|teammate| teammate.is_member() && !teammate.is_in(set));
        let hidden = all(holders.filter(|(id, _)| is_hidden(**id)).map(|(_, name)| name));
        if !hidden.is_empty() {
            call.note(format!(
                "{hidden} may be able to read this too: added to {set} on another branch, or in a commit that was \
                 undone. Only `hush team rm` takes that back"
            ));
        }
    }
}

/// The time, so that a value is later than those on branches which its author never saw. A slow clock does no harm.
pub(crate) fn next_counter(floor: u64) -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().max(floor + 1)
}

/// Whether an approval of one is an approval of the other.
fn is_same_set(approved: &SetInfo, set: &SetInfo) -> bool {
    (&approved.name, &approved.rule, approved.team_id()) == (&set.name, &set.rule, set.team_id())
}
