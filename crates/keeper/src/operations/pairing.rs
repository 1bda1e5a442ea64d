//! Adding and removing approvers, which changes who can pass the gate.

use std::time::Duration;

use hush_approvals::guard::{self, Guard};
use hush_approvals::pairing::{self, Invitation, NewApprover, PeerInfo};
use hush_approvals::{Peer, PeerError, Refusal, goodbye, peers};
use hush_base::{Error, Result};
use hush_proto::BaseUrl;
use hush_proto::relay::{Role, relay_url};
use hush_vault::{Rule, SetInfo, Vouched};
use serde::{Deserialize, Serialize};

use crate::gate::{Action, Change};
use crate::trust::{self, Fingerprints};
use crate::{Call, KeeperError, Operation, names};

const LONGEST_WAIT: Duration = Duration::from_hours(1);
const LOST_APPROVER: &str = "if an approver is gone for good, see \"A lost approver\" in docs/approvals.md";

/// Adds an approver: passes the gate, shows a code, and waits for a device to accept it.
#[derive(Serialize, Deserialize)]
pub struct Pair {
    pub relay: String,
    /// What the approver calls this machine.
    pub name: String,
    pub timeout: Duration,
}

/// Ends every pairing of this name, with its shares and grants. Removing an approver is asked.
#[derive(Serialize, Deserialize)]
pub struct Unpair(pub String);

/// This machine's pairings, less the approvers that have said goodbye.
#[derive(Serialize, Deserialize)]
pub struct ListPairings;

impl Operation for ListPairings {
    type Output = Vec<PeerInfo>;

    fn perform(&self, call: &Call) -> Result<Vec<PeerInfo>> {
        call.collect_goodbyes(&peers::all(&call.context.home)?)?;
        pairing::list(&call.context.home)
    }
}

impl Operation for Pair {
    type Output = PeerInfo;

    fn perform(&self, call: &Call) -> Result<PeerInfo> {
        call.require_unlocked()?;
        let relay = relay_url(&self.relay).map_err(Error::usage)?;
        let invitation = Invitation::new(relay.clone())?;
        call.despite_goodbyes(|| approve_pairing(call, &relay))?;
        let NewApprover { peer, earlier_guard } =
            invitation.send(call.context, &self.name, self.timeout.min(LONGEST_WAIT))?;
        if earlier_guard.is_none_or(|guard| guard.awaits_fingerprint) && !call.vault().is_sealed() {
            keep_way_back(call, &peer, earlier_guard)?;
        }
        call.vouch(trust::hashes([&peer]), &Vouched::new())?;
        Ok(PeerInfo::new(peer, &peers::device(&call.context.home)?))
    }
}

/// An approver's fingerprint is only its own word, so where a set demands one, so does adding an approver: unless the
/// last device that could give one has left. A quorum's members need not be asked, since a newcomer is none of them.
fn approve_pairing(call: &Call, relay: &BaseUrl) -> Result<()> {
    let strict = call.every_rule()?.into_iter().filter(|set| set.rule.covers(&Rule::Fingerprint));
    let strict: Vec<_> = strict.map(|set| set.name).collect();
    // Any program can write that file, so under a seal it is the passphrase that stands in.
    let was_left =
        !call.vault().is_sealed() && guard::load(&call.context.home)?.is_some_and(|guard| guard.approver_left);
    let approvers = call.approvers()?;
    let can_give =
        || trust::fingerprints_for(&Rule::Fingerprint, || call.has_reader(), &approvers) == Fingerprints::Available;
    let fingerprint = !strict.is_empty() && (!was_left || can_give());
    call.permit(&Action::Change(Change::Pair { relay, strict: &strict, fingerprint }), &[]).map_err(|error| match error.variant() {
        Some(Refusal::NoFingerprint) => error.hint(format!(
            "pairing needs one because of the rule of {}; enrol a finger here, or unpair on the approver itself; {LOST_APPROVER}",
            names(&strict)
        )),
        _ => error,
    })
}

/// Takes back a machine's first pairing if `peer` cannot meet a rule that was set for it, since from then on nobody could
/// loosen that rule or pair another.
fn keep_way_back(call: &Call, peer: &Peer, earlier_guard: Option<Guard>) -> Result<()> {
    let alone = std::slice::from_ref(peer);
    let is_beyond_it =
        |set: &SetInfo| set.rule == Rule::Fingerprint && trust::needs_recovery(&set.rule, || call.has_reader(), alone);
    let Some(set) = call.every_rule()?.into_iter().find(is_beyond_it) else { return Ok(()) };
    goodbye::unpair(call.context, alone)?;
    guard::restore(&call.context.home, earlier_guard)?;
    Err(KeeperError::FirstApproverGivesNoFingerprint { name: peer.name.clone(), set: set.name }.into())
}

impl Operation for Unpair {
    type Output = ();

    fn perform(&self, call: &Call) -> Result<()> {
        let Self(name) = self;
        let named =
            || Ok::<_, Error>(peers::all(&call.context.home)?.into_iter().filter(|peer| peer.name == *name).collect());
        let leaving: Vec<Peer> = named()?;
        if leaving.is_empty() {
            return Err(PeerError::NotPaired(name.clone()).into());
        }
        let vouched = trust::hashes(&leaving);
        if !vouched.is_empty() {
            call.require_unlocked()?;
            let consequences = consequences(call, name)?;
            call.despite_goodbyes(|| match named()?.iter().any(|peer| peer.kind == Role::Approver) {
                true => call.permit(&Action::Change(Change::Unpair { name, consequences: &consequences }), &[]),
                false => Ok(()),
            })?;
            call.vouch(Vouched::new(), &vouched)?;
            consequences.iter().for_each(|consequence| call.note(consequence));
        }
        call.keeper.grants.end(|grant| leaving.iter().any(|peer| grant.pairing == Some(peer.pairing())))?;
        goodbye::unpair(call.context, &named()?)
    }
}

/// What removing the approver `name` does to this machine's rules.
fn consequences(call: &Call, name: &str) -> Result<Vec<String>> {
    let (leaving, staying): (Vec<_>, Vec<_>) = call.approvers()?.into_iter().partition(|peer| peer.name == name);
    if leaving.is_empty() {
        return Ok(Vec::new());
    }
    let effect = |SetInfo { name: set, rule, .. }| match &rule {
        _ if trust::is_out_of_reach(&rule, || call.has_reader(), &staying) => {
            Some(format!("nobody is left who can meet the rule of {set}, {rule}, or loosen it"))
        }
        Rule::Quorum { needed, members, .. }
            if members.iter().any(|it| leaving.iter().any(|peer| peer.spk.to_string() == it.key)) =>
        {
            Some(format!("{set} still needs {needed} of the others in {rule}"))
        }
        _ => None,
    };
    let mut lines: Vec<_> = call.every_rule()?.into_iter().filter_map(effect).collect();
    if staying.is_empty() && call.keeper.screen().is_none() && !call.vault().is_sealed() {
        lines.push("it is the last approver; with no screen here, nobody is left to allow a new pairing".into());
    }
    Ok(lines)
}

impl Call<'_> {
    /// Asks without waiting for an approver that has said goodbye, whether before the asking or in answer to it.
    fn despite_goodbyes(&self, ask: impl Fn() -> Result<()>) -> Result<()> {
        self.collect_goodbyes(&self.approvers()?)?;
        match ask() {
            Err(error) if matches!(error.variant(), Some(Refusal::Left(_))) => ask(),
            Err(error) if matches!(error.variant(), Some(Refusal::TimedOut { .. })) => {
                Err(error.and_hint(LOST_APPROVER))
            }
            outcome => outcome,
        }
    }
}
