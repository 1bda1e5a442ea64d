//! What a machine with a file key may change before it has anyone who can allow that. Under a seal the passphrase serves.

use hush_approvals::guard::{self, Guard};
use hush_approvals::peers;
use hush_base::Result;
use hush_proto::relay::Role;
use hush_vault::Rule;

use super::Change;
use crate::Call;

impl Call<'_> {
    /// Whether this machine has never had anyone to ask. It may then change its own settings, or it could not be set up.
    pub(crate) fn is_unguarded(&self) -> Result<bool> {
        Ok(self.guard()?.is_none())
    }

    /// Takes from `rules` what would keep this machine from ever making `change`.
    pub(super) fn ease_for_setup(&self, change: &Change, rules: &mut Vec<Rule>) -> Result<()> {
        let guard = self.guard()?;
        if self.vault().is_sealed() {
            return Ok(());
        }
        let may_pair_again = guard.is_some_and(|guard| guard.approver_left)
            && matches!(change, Change::Pair { .. })
            && self.keeper.screen().is_none()
            && self.approvers()?.is_empty();
        match guard {
            Some(guard)
                if guard.awaits_fingerprint && matches!(change, Change::Loosen { .. } | Change::Pair { .. }) =>
            {
                rules.iter_mut().filter(|rule| **rule == Rule::Fingerprint).for_each(|rule| *rule = Rule::Ask);
            }
            Some(_) if !may_pair_again => {}
            _ => rules.retain(|rule| matches!(rule, Rule::Quorum { .. })),
        }
        Ok(())
    }

    /// The record of this machine's guard, which its first screen or approver raises.
    fn guard(&self) -> Result<Option<Guard>> {
        let home = &self.context.home;
        let save = |guard| guard::save(home, guard).map(|()| Some(guard));
        match guard::load(home)? {
            Some(guard) if guard.awaits_fingerprint && self.has_reader() => return save(Guard::default()),
            Some(guard) => return Ok(Some(guard)),
            None => {}
        }
        let has_approver = peers::all(home)?.iter().any(|peer| peer.kind == Role::Approver);
        if !has_approver && self.keeper.screen().is_none() {
            return Ok(None);
        }
        let has_strict_set = self.every_rule().is_ok_and(|sets| sets.iter().any(|set| set.rule == Rule::Fingerprint));
        save(Guard { awaits_fingerprint: has_strict_set && !has_approver && !self.has_reader(), ..Guard::default() })
    }
}
