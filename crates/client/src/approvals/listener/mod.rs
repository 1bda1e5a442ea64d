//! The approver: one desk for each paired requester, kept in step with `peers.json`.

mod desk;
mod ledger;
mod prompt;
mod queue;
mod release;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::Duration;

use hush_prompt::{Screen, fingerprint_available};
use hush_proto::relay::{Device, Received, Role};

use self::desk::Desk;
use super::for_the_record;
use super::mailbox::StopOnDrop;
use super::peers::Peer;
use crate::{Client, Error, Result};

const PAIRINGS_POLL: Duration = Duration::from_secs(1);

/// When the listener asks for a fingerprint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Biometry {
    /// For every request, and it denies where there is no reader.
    Required,
    /// For every request, where there is a reader.
    Preferred,
    /// Never, so it denies the requests that need one.
    Off,
}

/// What all desks share.
struct Office {
    client: Client,
    device: Device,
    screen: Screen,
    biometry: Biometry,
}

impl Client {
    /// Shows the requests of every paired requester on `screen`, until cancelled.
    pub fn listen(&self, screen: Screen, biometry: Biometry) -> Result<()> {
        if biometry == Biometry::Required && !fingerprint_available() {
            return Err(Error::failed("this machine has no fingerprint reader with an enrolled finger")
                .hint("enrol one, or listen with `--biometry preferred`"));
        }
        // Two listeners would each show, and answer, every request.
        let _only_listener = self.home.try_lock("relay/listener")?.ok_or_else(|| {
            Error::failed("another `hush approvals listen` is running here").hint("use that one, or stop it first")
        })?;
        if Screen::desktop().is_some() {
            self.guard()?;
        }
        let office = Arc::new(Office { client: self.clone(), device: self.device()?, screen, biometry });
        if !self.peers()?.iter().any(|peer| peer.kind == Role::Requester) {
            self.ui.note("nothing is paired yet; waiting for `hush approvals accept`");
        }
        ledger::sweep(&self.home);
        thread::scope(|scope| {
            let (mut desks, mut last_trouble) = (BTreeMap::new(), None);
            while self.cancel.check().is_ok() {
                let trouble = self.peers().map(|peers| staff(&office, scope, &mut desks, peers)).err();
                let trouble = trouble.map(|error| error.to_string());
                trouble.iter().filter(|_| trouble != last_trouble).for_each(|trouble| self.ui.note(trouble));
                last_trouble = trouble;
                _ = self.cancel.sleep(PAIRINGS_POLL);
            }
        });
        Ok(())
    }
}

/// What the listener's log, the journal and a grant call a request.
fn title(received: &Received) -> String {
    for_the_record(&received.request().action, &received.request().summary)
}

/// Opens a desk for each new requester, and closes those of requesters that have gone.
fn staff<'scope>(
    office: &Arc<Office>,
    scope: &'scope Scope<'scope, '_>,
    desks: &mut BTreeMap<String, (String, StopOnDrop)>,
    peers: Vec<Peer>,
) {
    let requesters = peers.into_iter().filter(|peer| peer.kind == Role::Requester);
    let requesters: BTreeMap<_, _> = requesters.map(|peer| (peer.pairing(), peer)).collect();
    for (_, (name, _stop)) in desks.extract_if(.., |pairing, _| !requesters.contains_key(pairing)) {
        office.client.ui.note(&format!("no longer listening to {name}"));
    }
    for (pairing, peer) in requesters {
        desks.entry(pairing).or_insert_with(|| {
            office.client.ui.note(&format!("listening to {} through {}", peer.name, peer.relay));
            let (name, stop) = (peer.name.clone(), StopOnDrop::default());
            let (office, closed) = (office.clone(), stop.0.clone());
            scope.spawn(move || Desk::serve(office, peer, &closed));
            (name, stop)
        });
    }
}
