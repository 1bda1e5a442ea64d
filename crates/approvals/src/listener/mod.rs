//! The approver: a thread for each paired requester, kept in step with `peers.json`.

mod ledger;
mod prompt;
mod queue;
mod requester;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::Duration;

use hush_base::{CancelOnDrop, Cause, Context, Result};
use hush_prompt::Screen;
use hush_proto::relay::seal::Envelope;
use hush_proto::relay::{Decision, Device, Received, Request, Role, Via};
use serde::{Deserialize, Serialize};

use self::requester::Requester;
use crate::{Peer, Refusal, peers};

const PAIRINGS_POLL: Duration = Duration::from_secs(1);

/// When the listener asks for a fingerprint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Biometry {
    /// For every request, and it denies where there is no reader.
    Required,
    /// For every request, where there is a reader.
    Preferred,
    /// Never, so it denies the requests that need one.
    Off,
}

/// Whoever holds this machine's sets, and decides on the requests for them.
pub trait SetHolder: Send + Sync {
    fn release(
        &self,
        context: &Context,
        requester: &Peer,
        request: &Arrival,
        screen: Screen,
        biometry: Biometry,
    ) -> Result<Released>;
}

/// A verified request, and the message that carried it, for a holder that verifies it again.
#[derive(Clone)]
pub struct Arrival {
    pub received: Received,
    pub wire: String,
}

/// An Allow for forwarded sets.
#[derive(Serialize, Deserialize)]
pub struct Released {
    pub decision: Decision,
    pub via: Via,
    /// Sealed to the request's one-time key, so the listener cannot read them.
    pub values: Envelope,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum ListenError {
    #[error("this machine has no fingerprint reader with an enrolled finger")]
    #[diagnostic(help("enrol one, or listen with `--biometry preferred`"))]
    NoReader,
    #[error("another `hush approvals listen` is running here")]
    #[diagnostic(help("use that one, or stop it first"))]
    AlreadyListening,
}

impl Cause for ListenError {}

/// What the threads of all requesters share.
struct Listener {
    context: Context,
    device: Device,
    screen: Screen,
    biometry: Biometry,
    holder: Box<dyn SetHolder>,
}

/// Each running thread's requester, by pairing. Dropping an entry ends the thread.
type Running = BTreeMap<String, (String, CancelOnDrop)>;

impl Listener {
    /// A listener runs for weeks, in which a fingerprint reader may be set up, so a desktop is looked at afresh.
    fn screen(&self) -> Screen {
        self.screen.is_desktop().then(Screen::desktop).flatten().unwrap_or_else(|| self.screen.clone())
    }
}

impl Biometry {
    /// Whether an Allow on `screen` is confirmed by a fingerprint. Fails where one is `demanded` and cannot be had.
    pub fn uses_reader(self, screen: &Screen, demanded: bool) -> Result<bool, Refusal> {
        let uses = self != Self::Off && screen.reads_fingerprints();
        if !uses && (demanded || self == Self::Required) { Err(Refusal::NoFingerprint) } else { Ok(uses) }
    }
}

/// Shows the requests of every paired requester on `screen`, until cancelled.
pub fn listen(context: &Context, screen: Screen, biometry: Biometry, holder: Box<dyn SetHolder>) -> Result<()> {
    let home = &context.home;
    if biometry == Biometry::Required && !screen.reads_fingerprints() {
        return Err(ListenError::NoReader.into());
    }
    // Two listeners would each show, and answer, every request.
    let _only_listener = home.try_lock("relay/listener")?.ok_or(ListenError::AlreadyListening)?;
    let listener =
        Arc::new(Listener { context: context.clone(), device: peers::device(home)?, screen, biometry, holder });
    if !peers::all(home)?.iter().any(|peer| peer.kind == Role::Requester) {
        context.ui.note("nothing is paired yet; waiting for `hush approvals accept`");
    }
    ledger::sweep(home);
    thread::scope(|scope| {
        let (mut running, mut last_trouble) = (Running::new(), None);
        while context.cancel.check().is_ok() {
            let trouble = peers::all(home).map(|peers| follow(&listener, scope, &mut running, peers)).err();
            let trouble = trouble.map(|error| error.to_string());
            trouble.iter().filter(|_| trouble != last_trouble).for_each(|trouble| context.ui.note(trouble));
            last_trouble = trouble;
            _ = context.cancel.sleep(PAIRINGS_POLL);
        }
    });
    Ok(())
}

/// What the listener's log, the journal and a grant call a request. A command loses its arguments, since one may be
/// a secret.
pub fn title(Request { action, summary, .. }: &Request) -> String {
    match summary.match_indices(' ').nth(1) {
        Some((arguments, _)) if action == "run" => format!("{} …", &summary[..arguments]),
        _ => summary.clone(),
    }
}

/// Starts a thread for each new requester, and ends those of requesters that have gone.
fn follow<'scope>(listener: &Arc<Listener>, scope: &'scope Scope<'scope, '_>, running: &mut Running, peers: Vec<Peer>) {
    let ui = &listener.context.ui;
    let requesters = peers.into_iter().filter(|peer| peer.kind == Role::Requester);
    let requesters: BTreeMap<_, _> = requesters.map(|peer| (peer.pairing(), peer)).collect();
    for (_, (name, _stop)) in running.extract_if(.., |pairing, _| !requesters.contains_key(pairing)) {
        ui.note(&format!("no longer listening to {name}"));
    }
    for (pairing, peer) in requesters {
        running.entry(pairing).or_insert_with(|| {
            ui.note(&format!("listening to {} through {}", peer.name, peer.relay));
            let (name, stop) = (peer.name.clone(), CancelOnDrop::default());
            let (listener, closed) = (listener.clone(), stop.0.clone());
            scope.spawn(move || Requester::serve(listener, peer, &closed));
            (name, stop)
        });
    }
}
