//! Who can be asked, and the gate's guard on its own settings.

use hush_prompt::Screen;
use hush_proto::BaseUrl;
use hush_proto::relay::Role;
use hush_vault::{Member, Rule};
use serde_json::Map;

use super::refusal::LOST_APPROVER;
use super::{Approved, Refusal, Request, THIS_SCREEN};
use crate::approvals::peers::Peer;
use crate::{Client, Error, Result, vault};

/// Exists once this machine has had a screen or an approver, so that hiding both frees nothing.
const GUARDED: &str = "relay/guarded.json";

impl Client {
    /// Passes the gate for a change that weakens it. That is free on a machine that has never had
    /// anyone to ask, which could otherwise never be set up.
    pub fn approve_change(&self, request: &Request) -> Result<Approved> {
        self.decide_change(request)?.map_err(with_way_back)
    }

    /// An approver's fingerprint is only its own word, so where a set demands one, so does adding
    /// an approver. A quorum's members need not be asked: a newcomer is none of them.
    pub(in crate::approvals) fn approve_new_approver(&self, relay: &BaseUrl) -> Result<Approved> {
        let strict = self.sets()?.into_iter().filter(|set| set.rule.covers(&Rule::Fingerprint));
        let strict: Vec<_> = strict.map(|set| set.name).collect();
        let names = vault::names(&strict);
        let mut detail = vec!["Whoever enters the pairing code can then allow requests from this machine.".into()];
        detail.extend((!strict.is_empty()).then(|| format!("Its word then counts as a fingerprint, for: {names}")));
        detail.push(format!("relay: {relay}"));
        let rules = vec![if strict.is_empty() { Rule::Ask } else { Rule::Fingerprint }];
        let request =
            Request { action: "pair", summary: "pair a new approver".into(), detail, rules, ..Request::default() };
        self.decide_change(&request)?.map_err(|refusal| match refusal {
            Refusal::NoFingerprint => Error::from(refusal).hint(format!(
                "pairing needs one because of the rule of {names}; enrol a finger here, or {LOST_APPROVER}"
            )),
            other => with_way_back(other),
        })
    }

    fn decide_change(&self, request: &Request) -> Result<std::result::Result<Approved, Refusal>> {
        self.audience()?;
        let quorum = request.rules.iter().any(|rule| matches!(rule, Rule::Quorum { .. }));
        if !quorum && self.home.read(GUARDED)?.is_none() {
            return Ok(Ok(Approved::unasked()));
        }
        Ok(self.decide(request)?.map_err(|refusal| match refusal {
            Refusal::NobodyToAsk => Refusal::NobodyLeft,
            other => other,
        }))
    }

    /// Who would be asked under the rule `ask`, if anyone.
    pub fn who_approves(&self) -> Result<Option<String>> {
        Ok(match self.audience()? {
            (Some(_), _) => Some(THIS_SCREEN.into()),
            (None, approvers) if approvers.is_empty() => None,
            (None, approvers) => Some(approvers.into_iter().map(|peer| peer.name).collect::<Vec<_>>().join(", ")),
        })
    }

    /// The approvers of these names, by the keys that they have now.
    pub fn quorum_members(&self, names: &[&str]) -> Result<Vec<Member>> {
        let mut members: Vec<Member> = Vec::new();
        for &name in names {
            let peer = self.peer(Role::Approver, name)?;
            if !peer.is_asked() {
                return Err(Error::usage(format!("{name} is reserved for one login, and is never asked"))
                    .hint("pair it again with `hush approvals pair`"));
            }
            let key = peer.spk.to_string();
            if let Some(twin) = members.iter().find(|member| member.key == key) {
                return Err(Error::usage(format!("{} and {name} are the same device", twin.name))
                    .hint("name each approver once"));
            }
            members.push(Member { name: peer.name, key });
        }
        Ok(members)
    }

    /// This machine's screen, and the approvers that are asked. Having either guards it for good.
    pub(super) fn audience(&self) -> Result<(Option<Screen>, Vec<Peer>)> {
        let (screen, mut peers) = (Screen::desktop(), self.peers()?);
        if screen.is_some() || peers.iter().any(|peer| peer.kind == Role::Approver) {
            self.guard()?;
        }
        peers.retain(Peer::is_asked);
        Ok((screen, peers))
    }

    pub(in crate::approvals) fn guard(&self) -> Result<()> {
        if self.home.read(GUARDED)?.is_some() { Ok(()) } else { self.home.save(GUARDED, &Map::new()) }
    }
}

/// Someone whose approver is lost learns it here, when replacing that approver times out.
fn with_way_back(refusal: Refusal) -> Error {
    match refusal {
        Refusal::TimedOut { .. } => Error::from(refusal)
            .hint(format!("an approver's laptop must run `hush approvals listen`; if it is gone, {LOST_APPROVER}")),
        other => other.into(),
    }
}
