//! Getting what [`Demand::need`] says is missing, until nothing is.

use std::fs::File;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hush_api::random;
use hush_approvals::clock::{after, now};
use hush_approvals::{Allowed, Consent, Forwarded, Goal, GrantOffer, Inquiry, Peer, Refusal, THIS_SCREEN, host_name};
use hush_base::{Error, Result};
use hush_prompt::Screen;
use hush_proto::relay::{Role, Via};
use hush_vault::{Rule, SetInfo, Snapshot};

use super::decide::{Demand, Need, Vote};
use super::grants::MaskedRun;
use super::wording::quote;
use super::{Action, Change, GRANT_LIFE, Grant, Output, Passed, Run};
use crate::Call;
use crate::key::Purpose;

const AGENT_GRANT_LIFE: Duration = Duration::from_hours(1);
const MOVE_KEEPER: &str =
    "the keeper asks on the screen where the vault was unlocked; to move it, run `hush unlock` at another";
/// A command that waits for its turn looks this often whether it still needs one.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// A second dialog within this time suggests `hush allow`.
const SOON_AFTER: Duration = Duration::from_secs(10 * 60);

pub(super) struct Asking<'a> {
    call: &'a Call<'a>,
    action: &'a Action<'a>,
    sets: &'a [&'a SetInfo],
    demand: Demand,
    inquiry: Inquiry<'a>,
}

impl<'a> Asking<'a> {
    pub fn new(
        call: &'a Call,
        action: &'a Action,
        sets: &'a [&'a SetInfo],
        demand: Demand,
        forwarded: &'a [Forwarded],
    ) -> Self {
        let mut inquiry = Inquiry {
            context: call.context,
            who: format!("A program on {}", host_name()),
            wording: action.wording(call.caller, sets),
            code: (1000 + u64::from_le_bytes(random()) % 9000).to_string(),
            deadline: after(now(), call.caller.timeout()),
            grant: None,
            lasts: None,
            forwarded,
        };
        let mut life = GRANT_LIFE;
        match action {
            Action::Forward { to, request, grant, .. } => {
                (inquiry.who, inquiry.code, inquiry.deadline) =
                    (to.name.clone(), request.code.clone(), request.expires);
                life = grant.unwrap_or_default();
            }
            Action::Shield { shield, .. } if shield.covered_agent(call.caller, sets).is_some() => {
                life = AGENT_GRANT_LIFE
            }
            Action::Allow { life, .. } => inquiry.lasts = Some(*life),
            _ => {}
        }
        let query = demand.query.as_ref().filter(|_| demand.is_grantable());
        let note = action.grant_note(call.caller, sets);
        inquiry.grant = query.map(|query| GrantOffer { covers: query.exact.clone(), life, note });
        Self { call, action, sets, demand, inquiry }
    }

    /// After each wait, the sets of `snapshots` must still have these secrets and no stricter rule.
    pub fn meet(mut self, mut peers: Vec<Peer>, snapshots: &[Snapshot]) -> Result<Passed> {
        let (mut passed, mut votes, mut is_queued) = (Passed::default(), Vec::new(), false);
        loop {
            let grants = self.call.keeper.grants.live(&peers)?;
            let approvers: Vec<_> = peers.iter().filter(|peer| peer.is_asked()).cloned().collect();
            let (consents, by_name) = match self.demand.need(&votes, &grants) {
                Need::Nothing(grants) if self.any_giver_has_left(&grants, &mut peers)? => continue,
                Need::Nothing(grants) => {
                    passed.by_grant = !grants.is_empty();
                    return self.remember(&passed).map(|()| passed);
                }
                Need::ThisScreen => (vec![self.ask_about_forwarding(&approvers)?], false),
                Need::Named(goals) => {
                    let allowed = self.ask_approvers(&approvers, &goals)?;
                    passed.forwarded = allowed.forwarded;
                    (allowed.consents, true)
                }
                // The dialog that is ahead of this one may give a grant, so all is decided again after it.
                Need::Anyone { fingerprint } if passed.turn.is_none() && self.screen_for(fingerprint).is_ok() => {
                    if !std::mem::replace(&mut is_queued, true) {
                        self.call.context.ui.awaiting_approval(&self.inquiry.code, THIS_SCREEN);
                        passed.turn = self.inquiry.try_turn(self.queue())?;
                    } else {
                        passed.turn = self.inquiry.wait_for_turn(self.queue(), LOOK_AGAIN)?;
                        peers = self.call.peers_noting(drop)?;
                        self.demand.note_seen(self.call.look_again(snapshots)?);
                    }
                    continue;
                }
                Need::Anyone { fingerprint } => match self.ask_anyone(&approvers, fingerprint, &mut passed.turn) {
                    Err(error) if self.passphrase_serves(error.variant(), fingerprint)? => {
                        return self.call.look_again(snapshots).map(|_| Passed { by_passphrase: true, ..passed });
                    }
                    consent => (vec![consent?], false),
                },
            };
            self.call.look_again(snapshots)?;
            let vote =
                |consent: &Consent| Vote { voter: consent.peer().map(|peer| peer.spk), via: consent.via(), by_name };
            votes.extend(consents.iter().map(vote));
            passed.consents.extend(consents);
        }
    }

    /// This screen if it can serve, else every paired approver.
    fn ask_anyone(&self, approvers: &[Peer], fingerprint: bool, turn: &mut Option<File>) -> Result<Consent> {
        let is_guarded_change = !self.call.is_unguarded()? && matches!(self.action, Action::Change(_));
        let passed_on = match self.screen_for(fingerprint) {
            Ok(screen) => match self.ask_here(screen, fingerprint) {
                Err(ref error)
                    if let Some(failure @ (Refusal::DialogFailed(_) | Refusal::ReaderFailed(_))) = error.variant() =>
                {
                    failure.clone()
                }
                decided => return decided,
            },
            Err(Refusal::NobodyToAsk) if is_guarded_change && !self.call.vault().is_sealed() => Refusal::NobodyLeft,
            Err(refusal) => refusal,
        };
        *turn = None;
        if approvers.is_empty() {
            return Err(self.with_ways_without_screen(passed_on));
        }
        let anyone = Goal::any_of(approvers.iter().map(|peer| peer.spk), fingerprint);
        Ok(self.ask_approvers(approvers, &[anyone])?.consents.pop().ok_or(passed_on)?)
    }

    /// This screen, or why it cannot be asked.
    fn screen_for(&self, fingerprint: bool) -> Result<&Screen, Refusal> {
        match self.call.keeper.screen() {
            None => Err(Refusal::NobodyToAsk),
            Some(_) if self.call.caller.paired_only => Err(Refusal::NobodyPaired),
            Some(screen) if fingerprint && !screen.reads_fingerprints() => Err(Refusal::NoFingerprint),
            Some(screen) => Ok(screen),
        }
    }

    fn ask_approvers(&self, approvers: &[Peer], goals: &[Goal]) -> Result<Allowed> {
        self.inquiry.ask_approvers(approvers, goals, &|peer| self.call.stop_vouching_for(peer))
    }

    /// Tells the owner of a protected vault what else can be done about `refusal`.
    fn with_ways_without_screen(&self, refusal: Refusal) -> Error {
        if !self.call.vault().is_sealed() {
            return refusal.into();
        }
        if matches!(refusal, Refusal::DialogFailed(_)) {
            return Error::from(refusal).hint(MOVE_KEEPER);
        }
        let has_display = self.call.caller.variables.iter().any(|name| name == "DISPLAY" || name == "WAYLAND_DISPLAY");
        if refusal == Refusal::NobodyToAsk && has_display {
            self.call.note(MOVE_KEEPER);
        }
        let is_masked_run =
            matches!(self.action, Action::Run(Run { output: Output::Masked, .. }) | Action::Credential { .. });
        let is_nobody_there = matches!(refusal, Refusal::NobodyToAsk | Refusal::NobodyPaired);
        if is_nobody_there && is_masked_run && self.demand.is_grantable() {
            self.call.note("with no screen, `hush allow` takes the passphrase for a day's runs");
        }
        refusal.into()
    }

    /// A host can answer its own prompt and leave the hook's dialog up, which must hold up no other.
    fn queue(&self) -> &'static str {
        if matches!(self.action, Action::Tool { .. }) { "tools" } else { "screen" }
    }

    fn ask_here(&self, screen: &Screen, fingerprint: bool) -> Result<Consent> {
        let outcome = self.inquiry.ask_screen(screen, fingerprint);
        let has_failed = &self.call.keeper.last_dialog_failed;
        match outcome.as_ref().map_err(Error::variant) {
            Err(Some(Refusal::DialogFailed(_))) => has_failed.store(true, Ordering::Relaxed),
            // A cancel says nothing about the screen.
            Err(None) => {}
            _ => has_failed.store(false, Ordering::Relaxed),
        }
        outcome
    }

    /// The listener shows one request of each requester at a time, so this takes no turn.
    fn ask_about_forwarding(&self, approvers: &[Peer]) -> Result<Consent> {
        let fingerprint = matches!(self.action, Action::Forward { fingerprint: true, .. });
        if self.demand.rules.contains(&Rule::Fingerprint) && !fingerprint && approvers.is_empty() {
            return Err(Refusal::NoFingerprint.into());
        }
        let outcome = self.ask_here(self.call.keeper.screen().ok_or(Refusal::NobodyToAsk)?, fingerprint);
        outcome.map_err(|error| match error.variant() {
            Some(failure @ Refusal::DialogFailed(_)) => self.with_ways_without_screen(failure.clone()),
            _ => error,
        })
    }

    /// Whether the owner has given the passphrase in place of an approval that nobody is there to give.
    fn passphrase_serves(&self, refusal: Option<&Refusal>, fingerprint: bool) -> Result<bool> {
        let is_nobody_there = match refusal {
            Some(Refusal::NobodyToAsk | Refusal::NobodyPaired | Refusal::Left(_)) => true,
            Some(Refusal::DialogFailed(_)) => !fingerprint,
            Some(Refusal::NoFingerprint | Refusal::ReaderFailed(_)) => {
                matches!(self.action, Action::Change(Change::Pair { .. } | Change::Loosen { .. }))
            }
            _ => false,
        };
        // The passphrase may loosen a `fingerprint` rule, but never reads a set under one.
        let is_enough = if fingerprint { self.action.is_for_the_owner() } else { self.action.takes_passphrase() };
        if !is_nobody_there || !is_enough || !self.call.vault().is_sealed() {
            return Ok(false);
        }
        // The caller reads this, and has yet to show that it is the owner.
        let detail = match *self.action {
            Action::Change(Change::Import { file, .. }) => {
                Action::Change(Change::Import { file, differing: None }).wording(self.call.caller, self.sets).detail
            }
            _ => self.inquiry.wording.detail.clone(),
        };
        let detail = detail.into_iter().map(|line| line.text).collect();
        (self.call.proves_owner)(Purpose { summary: self.inquiry.wording.summary.clone(), detail })
    }

    /// Looks whether an approver that gave one of `grants` has said goodbye since, and drops it from `peers` if so.
    fn any_giver_has_left(&self, grants: &[&Grant], peers: &mut Vec<Peer>) -> Result<bool> {
        let gave_one =
            |peer: &&Peer| peer.kind == Role::Approver && grants.iter().any(|it| it.pairing == Some(peer.pairing()));
        let gone = self.call.collect_goodbyes(&peers.iter().filter(gave_one).cloned().collect::<Vec<_>>())?;
        peers.retain(|peer| gone.iter().all(|gone| gone.pairing() != peer.pairing()));
        Ok(!gone.is_empty())
    }

    /// Keeps the grant that a person chose, and suggests `hush allow` to one who is asked again and again.
    fn remember(&self, passed: &Passed) -> Result<()> {
        // An approver's own memory of an earlier grant must not renew ours.
        let giver = passed.consents.iter().find(|consent| consent.for_a_while() && consent.via() != Via::None);
        let is_ours_to_keep = self.demand.this_screen || self.demand.rules.contains(&Rule::Ask);
        if let Some((offer, giver)) = self.inquiry.grant.as_ref().zip(giver).filter(|_| is_ours_to_keep) {
            let (tied_to, place) = match self.action {
                Action::Forward { to, .. } => (Some(*to), format!("on {}", to.name)),
                _ => (giver.peer(), format!("in {}", quote(self.call.caller.dir().as_os_str()))),
            };
            let what = self.action.granted(self.call.caller, self.sets);
            let sets = self.sets.iter().map(|set| set.name.clone()).collect();
            let grant = Grant::new(giver.name(), tied_to, offer.life);
            let runs_in = matches!(self.action, Action::Run(_)).then(|| self.call.caller.dir().into());
            self.call.keeper.grants.add(Grant { covers: offer.covers.clone(), runs_in, sets, what, place, ..grant })?;
        }
        let run = self.demand.query.as_ref().and_then(|query| query.masked_run.as_ref());
        if passed.was_seen() && self.demand.is_grantable() && run.is_some_and(MaskedRun::is_coverable) {
            let before = self.call.keeper.grants.change(|granted| std::mem::replace(&mut granted.last_asked, now()))?;
            if now() < after(before, SOON_AFTER) {
                self.call.note("to be asked once for a day's runs in this terminal, use `hush allow`");
            }
        }
        Ok(())
    }
}
