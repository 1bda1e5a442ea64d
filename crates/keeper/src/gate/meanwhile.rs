//! What has happened to a request's sets while it waited for its turn or for a person.

use hush_base::Result;
use hush_vault::{Error as VaultError, Rule, SetInfo, Snapshot};

use crate::Call;

impl Call<'_> {
    /// Fails if a rule has been tightened, or a secret removed, since `snapshots` were taken. Otherwise says whether
    /// a person has by now seen each value that is under `ask`.
    pub(super) fn look_again(&self, snapshots: &[Snapshot]) -> Result<bool> {
        let mut is_seen = true;
        for then in snapshots.iter().map(Snapshot::info) {
            let still_holds = |now: &SetInfo| {
                then.rule.covers(&now.rule) && then.secrets.iter().all(|it| now.secret(&it.name).is_some())
            };
            let now = self.as_it_is_now(then)?.filter(still_holds);
            let now = now.ok_or_else(|| VaultError::Changed(then.name.clone()))?;
            let mut unseen = then.secrets.iter().filter(|secret| secret.unseen && then.rule == Rule::Ask);
            is_seen &= unseen.all(|old| now.secret(&old.name).is_some_and(|it| !it.unseen && then.covers(it)));
        }
        Ok(is_seen)
    }

    fn as_it_is_now(&self, set: &SetInfo) -> Result<Option<SetInfo>> {
        if set.team.is_some() {
            self.forget_team();
        }
        match self.sets().team_behind(set)? {
            Some(team) => team.set(self, &set.name).map(Some),
            None => Ok(self.vault().set(&set.name)?),
        }
    }
}
