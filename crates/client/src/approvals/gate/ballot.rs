//! One approver's copy of a request.

use hush_api::relay::MAX_MESSAGE_BYTES;
use hush_api::{b64u, random};
use hush_proto::relay::{self, Cap, Device, Forward, OpenKey, Pending};

use super::{Asking, Refusal, layout};
use crate::approvals::grants::GRANT_LIFE;
use crate::approvals::peers::Peer;
use crate::approvals::{host_name, now};

/// What a post adds to a message, with room to spare.
const POST_OVERHEAD: usize = 128;

pub(super) struct Ballot {
    pub peer: Peer,
    pub pending: Pending,
    pub wire: String,
    /// The positions in `Request::forwarded` of the sets that this approver is asked for.
    pub sets: Vec<usize>,
}

impl Asking<'_> {
    /// Fails where `peer` could not show or serve this request.
    pub(super) fn ballot(&self, device: &Device, peer: Peer, biometry: bool, forward: bool) -> Result<Ballot, Refusal> {
        let wanted =
            self.request.forwarded.iter().enumerate().filter(|(_, wanted)| forward && wanted.peer == peer.name);
        let (sets, names): (Vec<_>, Vec<_>) = wanted.map(|(position, wanted)| (position, wanted.set.clone())).unzip();
        let one_time_key = (!sets.is_empty()).then(OpenKey::generate);
        if one_time_key.is_some() && !peer.can(Cap::Forward) {
            return Err(Refusal::CannotForward(peer.name));
        }
        // The holder of a set decides whether a grant is offered, and says so itself.
        let mut detail = if sets.is_empty() { self.detail() } else { self.request.detail.clone() };
        // The original approver remembers a grant by the request's words, so they must change with what it covers.
        if let Some((covers, note)) = self.covers.as_ref().filter(|_| peer.is_plain()).zip(detail.last_mut()) {
            *note += &format!(" ({covers:.32})");
        }
        let too_long = || Refusal::TooLong(peer.name.clone());
        let (summary, detail) =
            layout::fit(&self.request.summary, &detail, peer.can(Cap::LongText)).ok_or_else(too_long)?;
        let scope = self.covers.clone().unwrap_or_default();
        let request = relay::Request {
            id: b64u::encode(random::<16>()),
            from: device.identity().spk,
            created: now(),
            expires: self.deadline,
            host: host_name(),
            action: self.request.action.into(),
            summary,
            detail,
            code: self.code.clone(),
            ttl_seconds: self.covers.as_ref().map(|_| GRANT_LIFE.as_secs() as u32),
            biometry,
            forward: one_time_key.as_ref().map(|key| Forward { sets: names, key: key.public(), scope }),
            push: (peer.can(Cap::Push) && peer.extras.push.is_none()).then_some(false),
        };
        let pending = Pending::new(request, peer.identity(), peer.fingerprints(), one_time_key);
        let wire = pending.seal(device).map_err(|_| Refusal::TooFewApprovers)?;
        if wire.len() + POST_OVERHEAD > MAX_MESSAGE_BYTES {
            return Err(too_long());
        }
        Ok(Ballot { peer, pending, wire, sets })
    }
}
