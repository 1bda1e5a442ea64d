//! The keeper's end of the socket: a thread for each caller, and one that watches the time.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use hush_approvals::clock::{Millis, after, now};
use hush_base::{Cancel, Context, Error, Home, Result, Ui};
use secrecy::SecretString;

use super::process;
use super::rest::Rest;
use super::socket::{self, Listener, Stream};
use super::wire::{self, Event, Hello, Reply, Status};
use crate::KeeperError;
use crate::host::Keeper;

/// How often an idle keeper looks whether its time is up, or its socket has gone.
const TICK: Duration = Duration::from_secs(5);
/// How long requests get to take their dialogs down when the keeper ends.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Server {
    keeper: Keeper,
    home: Home,
    ends: Millis,
    /// Counts while the wall clock is set back, as `ends` does while the machine sleeps.
    awake_until: Instant,
    program: (PathBuf, Option<(u64, SystemTime)>),
    ending: Cancel,
    rest: Rest,
}

impl Server {
    pub fn new(keeper: Keeper, home: Home, life: Duration) -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        let program = (program.clone(), fingerprint(&program));
        let (ends, awake_until) = (after(now(), life), Instant::now() + life);
        Self { keeper, home, ends, awake_until, program, ending: Cancel::default(), rest: Rest::start() }
    }

    /// Serves until the time is up, someone locks the vault, or the socket is no longer this keeper's.
    pub fn run(self, listener: Listener) {
        let (server, listener) = (Arc::new(self), Arc::new(listener));
        let (accepting, weak) = (listener.clone(), Arc::downgrade(&server));
        thread::spawn(move || {
            loop {
                match (accepting.accept(), weak.upgrade()) {
                    (Ok(stream), Some(server)) => _ = thread::Builder::new().spawn(move || server.serve(stream)),
                    (Err(_), Some(_)) => thread::sleep(Duration::from_millis(50)),
                    (_, None) => return,
                }
            }
        });
        let pause = || TICK.min(server.awake_until.saturating_duration_since(Instant::now()));
        while server.ending.sleep(pause()).is_ok() && server.is_current() && listener.is_reachable() {}
        server.ending.fire();
        listener.close();
        let ended = Instant::now();
        while Arc::strong_count(&server) > 1 && ended.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Whether it is in date, and hush has not been upgraded under it.
    fn is_current(&self) -> bool {
        now() < self.ends && Instant::now() < self.awake_until && fingerprint(&self.program.0) == self.program.1
    }

    fn serve(&self, stream: Stream) {
        // A caller that has gone, or is no hush, cannot be told anything.
        _ = self.converse(stream);
        self.rest.postpone();
    }

    fn converse(&self, stream: Stream) -> io::Result<()> {
        // At once, since a process id can be used again.
        let process = socket::peer_process(&stream)?;
        let session = process::session_of(process);
        let version: Hello = wire::receive(&stream)?;
        if version.is_empty() || !self.is_current() {
            self.ending.fire();
        }
        if version != wire::VERSION || self.ending.check().is_err() {
            return Ok(());
        }
        let status = Status { process: std::process::id(), ends: self.ends, has_screen: self.keeper.shows_dialogs() };
        wire::send(&stream, &status)?;
        let frame = wire::read_frame(&stream)?;
        let (mut caller, request) = wire::parse_request(&frame)?;
        caller.session = session;

        let ui = Arc::new(Remote { stream, writing: Mutex::default() });
        let context = Context::new(self.home.clone(), ui.clone(), Cancel::default());
        let cancel = context.cancel.clone();
        let _hook = self.ending.on_fire(move || cancel.fire());
        let proofs = ui.clone().listen(context.cancel.clone());
        let proves_owner = |purpose| {
            let nonce = hush_api::random();
            ui.tell(&Event::ProveOwner { nonce, purpose });
            let facts = wire::owner_facts(&nonce, &frame, process);
            let proof = proofs.recv().ok().flatten();
            Ok(proof.is_some_and(|proof| self.keeper.vault.verify(wire::OWNER_PROOF, &facts, &proof)))
        };
        let outcome = request.perform(&self.keeper.call(&context, &caller, &proves_owner));
        ui.finish(if self.ending.check().is_ok() { outcome } else { outcome.map_err(|_| KeeperError::Stopped.into()) })
    }
}

/// Changes when the file is replaced.
fn fingerprint(program: &PathBuf) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(program).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// The caller's user, through the socket.
struct Remote {
    stream: Stream,
    writing: Mutex<()>,
}

impl Remote {
    /// Fires `cancel` when the caller gives up or goes, and yields its proofs until then.
    fn listen(self: Arc<Self>, cancel: Cancel) -> mpsc::Receiver<Option<String>> {
        let (tell, proofs) = mpsc::sync_channel(1);
        thread::spawn(move || {
            while let Ok(Reply::Proof(proof)) = wire::receive(&self.stream) {
                _ = tell.try_send(proof);
            }
            cancel.fire();
        });
        proofs
    }

    fn tell(&self, event: &Event) {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        _ = wire::send(&self.stream, event);
    }

    fn finish(&self, outcome: Result<zeroize::Zeroizing<Vec<u8>>>) -> io::Result<()> {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        match outcome {
            Ok(output) => {
                wire::send(&self.stream, &Event::Done).and_then(|()| wire::write_frame(&self.stream, &output))
            }
            Err(error) => {
                // A refusal keeps its variant, unless it was given another next step.
                let refusal = error.variant().cloned().filter(|refusal: &hush_approvals::Refusal| {
                    Error::from(refusal.clone()).report() == error.report()
                });
                wire::send(&self.stream, &refusal.map_or_else(|| Event::Failed(error.report()), Event::Refused))
            }
        }
    }
}

impl Ui for Remote {
    fn note(&self, text: &str) {
        self.tell(&Event::Note(text.into()));
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        self.tell(&Event::AwaitingApproval { code: code.into(), who: who.into() });
    }

    fn passphrase(&self, _prompt: &str) -> Result<SecretString> {
        Err(Error::refused("the keeper takes no passphrase"))
    }

    fn pairing_code(&self, code: &str) -> Result<()> {
        self.tell(&Event::PairingCode(code.to_owned().into()));
        Ok(())
    }
}
