//! Ending a pairing from either side, and telling the other.

use std::thread;
use std::time::Duration;

use hush_base::journal::Event;
use hush_base::{Context, Result};
use hush_proto::relay::{Cap, Device, Goodbye, Role};

use crate::guard::{self, Guard};
use crate::{Peer, peers, push};

/// How long a dead relay may hold up a command that only looks for goodbyes, or leaves one.
const PATIENCE: Duration = Duration::from_secs(2);
/// A relay keeps a message for this long, so a later push would lead to nothing.
const RETENTION: Duration = Duration::from_secs(600);

/// Ends these pairings here, and tells the other sides if their relays can be reached.
pub fn unpair(context: &Context, leaving: &[Peer]) -> Result<()> {
    forget(context, leaving)?;
    let device = peers::device(&context.home)?;
    for peer in leaving.iter().filter(|peer| peer.can(Cap::Goodbye)) {
        let Ok(wire) = Goodbye::new(peer.to_approver).seal(&device, &peer.x) else { continue };
        match peer.outbox().within(PATIENCE).post(&wire) {
            Ok(_) => push::wake(context, peer, RETENTION, Some(PATIENCE)),
            Err(trouble) => context.ui.note(&format!("{} was not told: {}", peer.name, trouble.cause())),
        }
    }
    Ok(())
}

/// Drops those of `approvers` that have said goodbye, and returns them. A relay that does not answer drops nobody.
pub fn collect(context: &Context, approvers: &[Peer]) -> Result<Vec<Peer>> {
    // A pairing from before this extension did not record it, so every hush approver may leave this way.
    let able: Vec<_> = approvers.iter().filter(|peer| peer.kind == Role::Approver && !peer.is_plain()).collect();
    if able.is_empty() {
        return Ok(Vec::new());
    }
    let device = &peers::device(&context.home)?;
    let has_left = |peer: &Peer| {
        let messages = peer.inbox().within(PATIENCE).contents().unwrap_or_default();
        messages.iter().any(|wire| is_from(peer, wire, device))
    };
    let gone: Vec<Peer> = thread::scope(|scope| {
        let reads: Vec<_> = able.iter().map(|&peer| scope.spawn(move || has_left(peer).then_some(peer))).collect();
        reads.into_iter().filter_map(|read| read.join().ok()?.cloned()).collect()
    });
    gone.iter().try_for_each(|peer| accept(context, peer))?;
    Ok(gone)
}

/// Whether `wire` is the goodbye of `peer`, for this very pairing.
pub(crate) fn is_from(peer: &Peer, wire: &str, device: &Device) -> bool {
    Goodbye::open(wire, device, &peer.spk).is_ok_and(|goodbye| goodbye.ends(&peer.to_approver))
}

/// Drops a peer that has said goodbye. Its grants and shares go with the pairing.
pub(crate) fn accept(context: &Context, peer: &Peer) -> Result<()> {
    // Before the approver is dropped, so that a crash cannot leave the machine with no way to pair another.
    if peer.kind == Role::Approver {
        guard::save(&context.home, Guard { approver_left: true, ..Guard::default() })?;
    }
    forget(context, std::slice::from_ref(peer))?;
    context.ui.note(&format!("{} has ended its pairing with this machine", peer.name));
    Ok(())
}

fn forget(context: &Context, leaving: &[Peer]) -> Result<()> {
    let pairings: Vec<_> = leaving.iter().map(Peer::pairing).collect();
    peers::change(&context.home, |peers| peers.retain(|peer| !pairings.contains(&peer.pairing())))?;
    leaving.iter().for_each(|peer| context.record(Event::Unpaired, &peer.name));
    Ok(())
}
