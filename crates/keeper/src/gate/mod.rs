//! The one gate. Every way through it but a person's Allow, a grant or the rule `open` is a refusal.

mod action;
mod asking;
mod decide;
mod grants;
mod guard;
mod meanwhile;
mod release;
mod risky;
mod shield;
mod team;
mod transfer;
mod within;
mod wording;

use std::fs::File;
use std::time::Duration;

use hush_approvals::{Consent, Peer, Refusal, hash, peers};
use hush_base::Result;
use hush_base::journal::Event;
use hush_proto::relay::{ForwardedSecret, Role, Via};
use hush_vault::{Rule, SetInfo, Snapshot};

pub(crate) use self::action::{Action, Change};
pub use self::action::{Output, Run, SetSource};
use self::asking::Asking;
use self::decide::{Demand, Need};
pub use self::grants::GrantInfo;
pub(crate) use self::grants::{Grant, Grants, Scope};
use self::grants::{GrantQuery, MaskedRun};
pub use self::release::Release;
pub use self::shield::{Agent, Shield, Treatment};
pub(crate) use self::team::{TeamChange, setbacks};
pub(crate) use self::transfer::{Effects, Transfer};
use crate::Call;

pub(crate) const GRANT_LIFE: Duration = Duration::from_secs(15 * 60);

/// How a request came through.
#[derive(Default)]
pub(crate) struct Passed {
    consents: Vec<Consent>,
    forwarded: Vec<Vec<ForwardedSecret>>,
    by_grant: bool,
    by_passphrase: bool,
    /// Keeps the next dialog waiting until what this one gave has been recorded.
    turn: Option<File>,
}

impl Call<'_> {
    /// Meets the rules of `sets`, which can then be decrypted.
    pub(crate) fn release(&self, action: &Action, sets: Vec<Snapshot>) -> Result<Release> {
        self.release_under(action, sets, &[])
    }

    /// As [`Self::release`], where the rules of `others` have to be met too.
    pub(crate) fn release_under(&self, action: &Action, sets: Vec<Snapshot>, others: &[SetInfo]) -> Result<Release> {
        let passed = self.pass_with(action, &sets, others)?;
        Ok(Release::new(sets, Passed { turn: None, ..passed }))
    }

    /// Meets the rules of `sets` for an action that decrypts nothing.
    pub(crate) fn permit(&self, action: &Action, sets: &[&SetInfo]) -> Result<()> {
        self.pass(action, sets, &[]).map(drop)
    }

    /// Whether [`Self::permit`] would ask nobody.
    pub(crate) fn is_granted(&self, action: &Action, sets: &[&SetInfo]) -> Result<bool> {
        let demand =
            Demand { rules: rules_of(action, sets), query: self.grant_query(action, &[]), ..Demand::default() };
        Ok(matches!(demand.need(&[], &self.keeper.grants.live(&self.peers_noting(drop)?)?), Need::Nothing(_)))
    }

    /// The grants for runs that could load what a command in the caller's directory writes.
    pub(crate) fn grants_in_reach(&self) -> Result<Vec<Grant>> {
        let mut grants = self.keeper.grants.live(&self.peers_noting(drop)?)?;
        grants.retain(|grant| grant.lets_run_near(self.caller));
        Ok(grants)
    }

    /// As [`Self::release`], for a grant that is asked for ahead of its runs.
    pub(crate) fn grant(&self, scope: Scope, life: Duration, sets: &[Snapshot]) -> Result<Grant> {
        let passed = self.pass_with(&Action::Allow { scope: &scope, life }, sets, &[])?;
        let teams = sets.iter().map(Snapshot::info).filter_map(|set| Some((set.name.clone(), set.team_id()?.into())));
        let teams = teams.collect();
        let (place, sets) = (scope.to_string(), sets.iter().map(|set| set.info().name.clone()).collect());
        let grant = Grant::new(&passed.by(), passed.consents.first().and_then(Consent::peer), life);
        let grant = Grant { scope: Some(scope), sets, teams, what: "any masked run".into(), place, ..grant };
        self.keeper.grants.add(grant.clone()).map(|()| grant)
    }

    /// Has a person see each binding that has grown in a team's open set, since no other approval would show it.
    pub(crate) fn confirm_widenings(&self, sets: &[Snapshot]) -> Result<()> {
        for set in sets.iter().filter(|set| set.info().rule == Rule::Open) {
            let widenings = team::widenings(set.info());
            if !widenings.is_empty() {
                self.permit(&Action::Change(Change::Team(TeamChange::Widen)), &[set.info()])?;
                widenings.iter().for_each(|widening| self.note(widening));
                self.sets().mark_seen(set)?;
            }
        }
        Ok(())
    }

    fn pass_with(&self, action: &Action, snapshots: &[Snapshot], others: &[SetInfo]) -> Result<Passed> {
        let sets: Vec<_> = snapshots.iter().map(Snapshot::info).chain(others).collect();
        let passed = self.pass(action, &sets, snapshots)?;
        // A name that stays unseen is only shown once more, which is no reason to fail.
        if passed.was_seen()
            && let Err(cause) = snapshots.iter().try_for_each(|set| self.sets().mark_seen(set))
        {
            self.note(cause.to_string());
        }
        Ok(passed)
    }

    fn pass(&self, action: &Action, sets: &[&SetInfo], snapshots: &[Snapshot]) -> Result<Passed> {
        // The rules and approvers of a locked vault could be anyone's writing.
        if sets.iter().any(|set| set.needs_vault()) || action.is_for_the_owner() {
            self.require_unlocked()?;
        }
        let (mut rules, forwarded) = (rules_of(action, sets), action.forwarded());
        if let Action::Change(change) = action {
            self.ease_for_setup(change, &mut rules)?;
        }
        let this_screen = matches!(action, Action::Forward { .. });
        if rules.is_empty() && forwarded.is_empty() && !this_screen {
            return self.context.cancel.check().map(|()| Passed::default());
        }
        let peers = self.peers()?;
        let holder = |name| peers::named(&peers, Role::Approver, name).map(|peer: &Peer| peer.spk);
        let holders = forwarded.iter().map(|set| holder(&set.peer)).collect::<Result<_, _>>()?;
        let demand = Demand { rules, holders, this_screen, query: self.grant_query(action, snapshots) };
        // What an undo brings back is in the history, and in no set.
        let is_undo = matches!(action, Action::Change(Change::Transfer(Transfer::Undo { .. }, _)));
        let held = if is_undo { &[] } else { snapshots };
        let outcome = Asking::new(self, action, sets, demand, &forwarded).meet(peers, held);
        // An Allow that crosses a cancel releases nothing.
        let outcome = self.context.cancel.check().and(outcome);
        self.record(action, sets, &outcome);
        outcome
    }

    /// What a grant would have to cover, for an action that can have one.
    fn grant_query(&self, action: &Action, sets: &[Snapshot]) -> Option<GrantQuery> {
        let (caller, digests) = (self.caller, || sets.iter().map(Snapshot::digest).collect::<Vec<_>>());
        let masked_run = || {
            let asking = sets.iter().map(Snapshot::info).filter(|set| set.rule == Rule::Ask);
            MaskedRun {
                session: caller.session,
                dir: caller.dir().into(),
                is_seen: asking.clone().all(|set| set.secrets.iter().all(|secret| !secret.unseen)),
                sets: asking.map(|set| (set.name.clone(), set.team_id().map(String::from))).collect(),
            }
        };
        match action {
            Action::Run(run) => Some(GrantQuery {
                exact: hash(&(run, caller.dir().as_os_str(), &caller.environment, digests())),
                masked_run: (run.output == Output::Masked).then(masked_run),
            }),
            // A program that may run any command with the set could run git with it.
            Action::Credential { at, host } => Some(GrantQuery {
                exact: hash(&(at, host, caller.dir().as_os_str(), digests())),
                masked_run: Some(masked_run()),
            }),
            Action::Shield { shield, .. } => {
                let state = (&caller.environment, digests());
                Some(GrantQuery::exactly(
                    match shield.covered_agent(caller, &Vec::from_iter(sets.iter().map(Snapshot::info))) {
                        Some(agent) => hash(&(agent, shield.is_confined, &shield.gaps, state)),
                        None => hash(&(shield, caller.dir().as_os_str(), state)),
                    },
                ))
            }
            Action::Request(asked) => {
                Some(GrantQuery::exactly(hash(&(&asked.shield, &asked.sets, asked.request.scope()))))
            }
            Action::Forward { to, request, grant: Some(_), .. } => {
                let claimed = (&request.action, &request.summary, &request.detail, &request.forward.as_ref()?.scope);
                Some(GrantQuery::exactly(hash(&(to.pairing(), claimed, digests()))))
            }
            _ => None,
        }
    }

    /// The listener keeps the record of what it was asked.
    fn record(&self, action: &Action, sets: &[&SetInfo], outcome: &Result<Passed>) {
        let (event, how) = match outcome {
            _ if matches!(action, Action::Forward { .. }) => return,
            Ok(passed) => (Event::Approved, format!("by {}", passed.by())),
            Err(error) => (Event::Refused, error.variant().map_or_else(|| error.cause(), Refusal::for_the_record)),
        };
        self.context.record(event, format!("{} ({how})", action.for_the_record(sets)));
    }
}

/// Those that demand anything.
fn rules_of(action: &Action, sets: &[&SetInfo]) -> Vec<Rule> {
    sets.iter().map(|set| set.rule.clone()).chain([action.own_rule()]).filter(|rule| *rule != Rule::Open).collect()
}

impl Passed {
    /// Whether a person read this very request.
    fn was_seen(&self) -> bool {
        self.by_passphrase || self.consents.iter().any(|consent| consent.via() != Via::None)
    }

    fn by(&self) -> String {
        let others = [(self.by_grant, "a grant"), (self.by_passphrase, "the passphrase")];
        let others = others.into_iter().filter_map(|(applies, name)| applies.then_some(name));
        crate::names::all(self.consents.iter().map(Consent::name).chain(others))
    }
}
