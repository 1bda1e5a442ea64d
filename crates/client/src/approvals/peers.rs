//! This device's keys, and whom it is paired with.

use std::collections::BTreeMap;

use hush_api::Token;
use hush_proto::BaseUrl;
use hush_proto::phone::{Passkey, Subscription};
use hush_proto::relay::{Cap, Device, Fingerprints, Identity, Role, SealKey, SignKey, relay_url};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value, json};

use super::hash;
use super::mailbox::Mailbox;
use crate::{Client, Error, Result};

const DEVICE: &str = "relay/device.json";
const PEERS: &str = "relay/peers.json";
const EXTRAS: &str = "relay/extensions.json";

/// An entry of `peers.json`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Peer {
    /// The other side's role.
    pub kind: Role,
    pub name: String,
    #[serde(deserialize_with = "private_url")]
    pub relay: BaseUrl,
    pub to_approver: Token,
    pub to_requester: Token,
    pub x: SealKey,
    pub spk: SignKey,
    pub paired_at: String,
    /// What another implementation keeps here, such as `for`.
    #[serde(flatten)]
    pub foreign: Map<String, Value>,
    #[serde(skip)]
    pub extras: Extras,
}

/// What the extensions know of a pairing.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Extras {
    pub caps: Vec<Cap>,
    pub passkey: Option<Passkey>,
    pub push: Option<Subscription>,
    /// The sets that this requester may ask for, by name.
    pub shares: BTreeMap<String, Share>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Share {
    pub grants: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct ExtrasFile {
    /// By [`Peer::pairing`], so that nothing carries over to a later pairing, whichever program unpairs.
    pairings: BTreeMap<String, Extras>,
}

impl Peer {
    pub fn identity(&self) -> Identity {
        Identity { x: self.x, spk: self.spk }
    }

    /// Names this pairing, and no other of the same device or name.
    pub fn pairing(&self) -> String {
        hash(&(self.kind, self.to_approver, self.spk))
    }

    pub fn can(&self, cap: Cap) -> bool {
        self.extras.caps.contains(&cap)
    }

    /// Whether it announced no extension.
    pub fn is_plain(&self) -> bool {
        self.extras.caps.is_empty()
    }

    pub fn fingerprints(&self) -> Fingerprints {
        match &self.extras.passkey {
            None if !self.can(Cap::Passkey) => Fingerprints::Claimed,
            enrolled => Fingerprints::Proved(enrolled.clone()),
        }
    }

    /// Whether another implementation reserved this approver for certain logins.
    pub fn is_reserved(&self) -> bool {
        self.foreign.get("for").is_some_and(|logins| !logins.is_null() && *logins != json!([]))
    }

    pub fn is_asked(&self) -> bool {
        self.kind == Role::Approver && !self.is_reserved()
    }

    /// The box that the peer reads.
    pub fn outbox(&self) -> Mailbox {
        Mailbox::new(&self.relay, if self.kind == Role::Approver { self.to_approver } else { self.to_requester })
    }

    /// The box that the peer writes to.
    pub fn inbox(&self) -> Mailbox {
        Mailbox::new(&self.relay, if self.kind == Role::Approver { self.to_requester } else { self.to_approver })
    }
}

fn private_url<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<BaseUrl, D::Error> {
    relay_url(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

impl Client {
    /// This machine's keys, which are made on first use.
    pub(super) fn device(&self) -> Result<Device> {
        let _lock = self.home.lock(DEVICE)?;
        let Some(json) = self.home.read(DEVICE)? else {
            let device = Device::generate();
            return self.home.write(DEVICE, &device.to_json()).map(|()| device);
        };
        Device::from_json(&json).map_err(|_| {
            Error::failed(format!("{} is damaged", self.home.path(DEVICE).display()))
                .hint("restore it from a backup, or move it away and pair again")
        })
    }

    pub(super) fn peers(&self) -> Result<Vec<Peer>> {
        let Some(json) = self.home.read(PEERS)? else { return Ok(Vec::new()) };
        // serde's own message could quote a box id.
        let mut peers: Vec<Peer> = serde_json::from_slice(&json).map_err(|cause| {
            Error::failed(format!("{} is damaged at line {}", self.home.path(PEERS).display(), cause.line()))
                .hint("mend it, or move it away and pair again")
        })?;
        let extras: ExtrasFile = self.home.load(EXTRAS)?;
        for peer in &mut peers {
            peer.extras = extras.pairings.get(&peer.pairing()).cloned().unwrap_or_default();
        }
        Ok(peers)
    }

    /// `peer` as it stands now, unless it has been unpaired.
    pub(super) fn refresh(&self, peer: &Peer) -> Result<Option<Peer>> {
        let pairing = peer.pairing();
        Ok(self.peers()?.into_iter().find(|other| other.pairing() == pairing))
    }

    pub(super) fn peer(&self, kind: Role, name: &str) -> Result<Peer> {
        self.peers()?.into_iter().find(|peer| peer.kind == kind && peer.name == name).ok_or_else(|| {
            let kind = if kind == Role::Approver { "approver" } else { "requester" };
            Error::failed(format!("no {kind} named {name} is paired")).hint("`hush approvals ls` lists what is")
        })
    }

    pub(super) fn change_peers<R>(&self, change: impl FnOnce(&mut Vec<Peer>) -> R) -> Result<R> {
        let _lock = self.home.lock(PEERS)?;
        let mut peers = self.peers()?;
        let extras = |peers: &[Peer]| peers.iter().map(|peer| (peer.pairing(), peer.extras.clone())).collect();
        let mut pairings: BTreeMap<_, _> = extras(&peers);
        let outcome = change(&mut peers);
        // First for old and new pairings both: a crash must not leave a phone without the passkey
        // that it is held to.
        pairings.append(&mut extras(&peers));
        let any_unpaired = pairings.len() > peers.len();
        self.home.save(EXTRAS, &ExtrasFile { pairings })?;
        self.home.write(PEERS, &serde_json::to_vec_pretty(&peers).map_err(Error::failed)?)?;
        if any_unpaired {
            self.home.save(EXTRAS, &ExtrasFile { pairings: extras(&peers) })?;
        }
        Ok(outcome)
    }

    /// Does nothing if `peer` has been unpaired.
    pub(super) fn change_extras(&self, peer: &Peer, change: impl FnOnce(&mut Extras)) -> Result<()> {
        let pairing = peer.pairing();
        self.change_peers(|peers| {
            if let Some(peer) = peers.iter_mut().find(|other| other.pairing() == pairing) {
                change(&mut peer.extras);
            }
        })
    }
}
