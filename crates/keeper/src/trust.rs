//! Which of the pairings on disk count.
//!
//! Any program of this user can edit `relay/`. So a sealed vault vouches for each approver and each share by a hash,
//! and the keeper takes no other.

use hush_approvals::peers::{self, Share};
use hush_approvals::{Peer, goodbye, hash};
use hush_base::Result;
use hush_proto::relay::{Cap, Role};
use hush_vault::{Member, Rule, Vouched};

use crate::{Call, KeeperError};

/// Whether a rule's fingerprints could be given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fingerprints {
    Available,
    /// Only by laptops that had no reader when they paired.
    Doubtful,
    Unavailable,
}

/// All that decides whose answers count as this approver's, and as what.
pub(crate) fn approver_hash(peer: &Peer) -> String {
    hash(&("approver", peer.pairing(), &peer.name, peer.x, peer.is_phone(), &peer.extras.passkey, peer.is_reserved()))
}

pub(crate) fn share_hash(peer: &Peer, set: &str, share: Share) -> String {
    hash(&("share", peer.pairing(), &peer.name, set, share.grants))
}

/// The hashes of every approver and share in `peers`.
pub(crate) fn hashes<'a>(peers: impl IntoIterator<Item = &'a Peer>) -> Vouched {
    let of_one = |peer: &Peer| match peer.kind {
        Role::Approver => vec![approver_hash(peer)],
        Role::Requester => peer.extras.shares.iter().map(|(set, share)| share_hash(peer, set, *share)).collect(),
    };
    peers.into_iter().flat_map(of_one).collect()
}

/// `peers` less the approvers and shares that are not `vouched` for, each of which is named to `refused`.
pub(crate) fn vouched_for(mut peers: Vec<Peer>, vouched: &Vouched, mut refused: impl FnMut(String)) -> Vec<Peer> {
    let strangers = peers.extract_if(.., |peer| peer.kind == Role::Approver && !vouched.contains(&approver_hash(peer)));
    strangers.for_each(|peer| refused(format!("the approver {}", peer.name)));
    for peer in &mut peers {
        for (set, share) in std::mem::take(&mut peer.extras.shares) {
            if vouched.contains(&share_hash(peer, &set, share)) {
                peer.extras.shares.insert(set, share);
            } else {
                refused(format!("the share of {set} with {}", peer.name));
            }
        }
    }
    peers
}

/// Whether `approvers`, or a reader `here`, could give the fingerprints that `rule` demands.
pub(crate) fn fingerprints_for(rule: &Rule, here: impl FnOnce() -> bool, approvers: &[Peer]) -> Fingerprints {
    let is_member = |members: &[Member], peer: &Peer| members.iter().any(|member| member.key == peer.spk.to_string());
    let (needed, voters): (_, Vec<_>) = match rule {
        Rule::Fingerprint if !here() => (1, approvers.iter().collect()),
        Rule::Quorum { needed, members, fingerprint: true } => {
            (*needed, approvers.iter().filter(|peer| is_member(members, peer)).collect())
        }
        _ => return Fingerprints::Available,
    };
    let possible = voters.into_iter().filter(|peer| !peer.is_phone() || peer.extras.passkey.is_some());
    if possible.clone().filter(|peer| !peer.can(Cap::NoReader)).count() >= needed {
        Fingerprints::Available
    } else if possible.count() >= needed {
        Fingerprints::Doubtful
    } else {
        Fingerprints::Unavailable
    }
}

/// Whether `rule` demands a fingerprint or a quorum that `approvers`, and a reader `here`, cannot give.
pub(crate) fn is_out_of_reach(rule: &Rule, here: impl FnOnce() -> bool, approvers: &[Peer]) -> bool {
    let is_paired = |member: &&Member| approvers.iter().any(|peer| peer.spk.to_string() == member.key);
    matches!(rule, Rule::Quorum { needed, members, .. } if members.iter().filter(is_paired).count() < *needed)
        || fingerprints_for(rule, here, approvers) == Fingerprints::Unavailable
}

/// Whether a recovery lowers `rule`: also where only a laptop that had no reader is left to give its fingerprint.
pub(crate) fn needs_recovery(rule: &Rule, here: impl Fn() -> bool, approvers: &[Peer]) -> bool {
    is_out_of_reach(rule, &here, approvers) || fingerprints_for(rule, here, approvers) == Fingerprints::Doubtful
}

impl Call<'_> {
    /// The pairings that count, with a note on each that does not.
    pub(crate) fn peers(&self) -> Result<Vec<Peer>> {
        self.peers_noting(|what| self.note(format!("{what} was written into relay/ outside hush, and is ignored")))
    }

    /// The approvers that are asked.
    pub(crate) fn approvers(&self) -> Result<Vec<Peer>> {
        Ok(self.peers_noting(drop)?.into_iter().filter(Peer::is_asked).collect())
    }

    pub(crate) fn peers_noting(&self, refused: impl FnMut(String)) -> Result<Vec<Peer>> {
        let peers = peers::all(&self.context.home)?;
        Ok(match self.vault().vouched() {
            Some(vouched) => vouched_for(peers, &vouched, refused),
            None => peers,
        })
    }

    /// Makes the seal vouch for `added` and no longer for `removed`. Pairings that have gone from the files go too, so
    /// that an old copy of those does not bring them back.
    pub(crate) fn vouch(&self, added: Vouched, removed: &Vouched) -> Result<()> {
        let on_disk = hashes(&peers::all(&self.context.home)?);
        Ok(self.vault().vouch(|vouched| {
            vouched.retain(|hash| on_disk.contains(hash) && !removed.contains(hash));
            vouched.extend(added);
        })?)
    }

    /// Drops those of `approvers` that have said goodbye, from the files and from the seal, and returns them.
    pub(crate) fn collect_goodbyes(&self, approvers: &[Peer]) -> Result<Vec<Peer>> {
        let gone = goodbye::collect(self.context, approvers)?;
        gone.iter().try_for_each(|peer| self.stop_vouching_for(peer)).map(|()| gone)
    }

    /// The seal of a locked vault has to wait for its next change of pairings.
    pub(crate) fn stop_vouching_for(&self, peer: &Peer) -> Result<()> {
        if self.vault().is_locked() { Ok(()) } else { self.vouch(Vouched::new(), &hashes([peer])) }
    }

    pub(crate) fn has_reader(&self) -> bool {
        self.keeper.screen().is_some_and(|screen| screen.reads_fingerprints())
    }

    /// The approvers of these names, by the keys that they have now.
    pub(crate) fn quorum_members(&self, names: &[String]) -> Result<Vec<Member>> {
        let (peers, mut members) = (self.peers()?, Vec::<Member>::new());
        for name in names {
            let peer = peers::named(&peers, Role::Approver, name)?;
            if !peer.is_asked() {
                return Err(KeeperError::Reserved(name.clone()).into());
            }
            let key = peer.spk.to_string();
            if let Some(twin) = members.iter().find(|member| member.key == key) {
                return Err(KeeperError::SameDevice(twin.name.clone(), name.clone()).into());
            }
            members.push(Member { name: name.clone(), key });
        }
        Ok(members)
    }
}
