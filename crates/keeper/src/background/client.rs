//! A command's end of the socket.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hush_base::{Context, Home, Kind, Result};

use super::socket::{self, Stream};
use super::wire::{self, Event, Reply, Status};
use super::{RUNNING, process};
use crate::{Caller, KeeperError, Operation};

/// How long a keeper may take to say hello.
const GREETING_PATIENCE: Duration = Duration::from_secs(10);
/// How long a keeper that was told to end may take, before it is killed.
const ENDING_PATIENCE: Duration = Duration::from_secs(4);
/// Longer than a keeper takes to notice that its socket has gone.
pub(super) const NOTICING_PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(5);

/// Good for one request.
pub(crate) struct Connection {
    stream: Arc<Stream>,
    pub status: Status,
}

/// `None` if no keeper is running, or if the one that was has just ended because hush was upgraded.
pub(crate) fn connect(home: &Home) -> Result<Option<Connection>> {
    let Some(stream) = socket::connect(home).map_err(unreachable)? else { return Ok(None) };
    let greet = || {
        socket::set_patience(&stream, Some(GREETING_PATIENCE))?;
        wire::send(&stream, &wire::VERSION)?;
        let status = wire::receive(&stream)?;
        socket::set_patience(&stream, None).map(|()| status)
    };
    match greet() {
        Ok(status) => Ok(Some(Connection { stream: Arc::new(stream), status })),
        Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
            Err(KeeperError::Unresponsive.into())
        }
        Err(_) => Ok(None),
    }
}

/// Ends the keeper, by force if need be, and says whether there was one.
pub(crate) fn end(home: &Home) -> Result<bool> {
    let Some(stream) = socket::connect(home).map_err(unreachable)? else {
        if !home.path("keeper").exists() || wait_for_end(home, Duration::ZERO)?.is_some() {
            return Ok(false);
        }
        // One whose socket has been moved away ends when it notices.
        return Ok(wait_for_end(home, NOTICING_PATIENCE)?.map(|_| true).ok_or(KeeperError::HeldElsewhere)?);
    };
    let keeper = socket::peer_process(&stream);
    _ = wire::send(&stream, &"");
    if wait_for_end(home, ENDING_PATIENCE)?.is_none() {
        keeper.and_then(process::kill).map_err(unreachable)?;
        wait_for_end(home, ENDING_PATIENCE)?.ok_or(KeeperError::HeldElsewhere)?;
    }
    Ok(true)
}

/// The lock that a keeper holds, once none does.
pub(super) fn wait_for_end(home: &Home, patience: Duration) -> Result<Option<std::fs::File>> {
    let started = Instant::now();
    loop {
        let lock = home.try_lock(RUNNING)?;
        if lock.is_some() || started.elapsed() > patience {
            return Ok(lock);
        }
        thread::sleep(POLL);
    }
}

pub(super) fn unreachable(cause: io::Error) -> hush_base::Error {
    KeeperError::Unreachable(cause.to_string()).into()
}

impl Connection {
    /// Has the keeper perform `operation`, and passes on what it says meanwhile.
    pub fn request<T: Operation>(self, context: &Context, caller: &Caller, operation: T) -> Result<T::Output> {
        let (stream, stopped) = (&*self.stream, |_| KeeperError::Stopped);
        let request = wire::encode(&(caller, operation.into()));
        wire::write_frame(stream, &request).map_err(stopped)?;
        // The keeper answers a cancel once it has taken its dialog down.
        let for_cancel = self.stream.clone();
        let _hook = context.cancel.on_fire(move || _ = wire::send(&*for_cancel, &Reply::Cancel));
        loop {
            match wire::receive(stream).map_err(stopped)? {
                Event::Note(text) => context.ui.note(&text),
                Event::AwaitingApproval { code, who } => context.ui.awaiting_approval(&code, &who),
                Event::PairingCode(code) => context.ui.pairing_code(&code)?,
                Event::ProveOwner { nonce, purpose } => {
                    let facts = wire::owner_facts(&nonce, &request, std::process::id());
                    let proof = match purpose.ask_in_turn(context) {
                        Ok(key) => Some(key.sign(wire::OWNER_PROOF, &facts)),
                        Err(error) if error.kind() == Kind::Refused => {
                            context.ui.note(&error.cause());
                            None
                        }
                        Err(error) => return Err(error),
                    };
                    wire::send(stream, &Reply::Proof(proof)).map_err(stopped)?;
                }
                Event::Done => return Ok(wire::receive(stream).map_err(stopped)?),
                Event::Refused(refusal) => return Err(refusal.into()),
                Event::Failed(report) => return Err(report.into()),
            }
        }
    }
}
