//! What crosses the keeper's socket.
//!
//! ```text
//! frame = length (4 bytes, little-endian) ‖ postcard of a message
//!
//! caller: Hello             keeper: Status
//! caller: (Caller, AnyOperation) keeper: any number of Events, the last of which is Done, Refused or Failed
//! caller: a Reply to ProveOwner, or to give up
//! ```
//!
//! Both ends are one version of hush: a keeper hangs up on any other. So only `Hello` must never change.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, SystemTime};

use hush_approvals::Refusal;
use hush_approvals::clock::Millis;
use hush_base::Report;
use postcard::ser_flavors::Size;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::Caller;
use crate::key::Purpose;
use crate::operations::AnyOperation;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(super) const OWNER_PROOF: &str = "owner";

/// Room for the largest import, and for what a run or an export of several such sets returns.
const MAX_FRAME_BYTES: usize = 512 << 20;

/// A caller's version of hush, or nothing to make the keeper end.
pub(super) type Hello = String;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status {
    pub process: u32,
    pub(super) ends: Millis,
    /// Whether it can show dialogs.
    pub has_screen: bool,
}

impl Status {
    pub fn ends(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.ends)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Note(String),
    AwaitingApproval {
        code: String,
        who: String,
    },
    PairingCode(Zeroizing<String>),
    /// Asks for the vault key's tag on [`owner_facts`].
    ProveOwner {
        nonce: [u8; 32],
        purpose: Purpose,
    },
    /// The operation's output follows, in a frame of its own.
    Done,
    Refused(Refusal),
    Failed(Report),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// `None` where no passphrase could be had.
    Proof(Option<String>),
    Cancel,
}

/// What a proof of the passphrase covers. A program in the middle cannot use it for its own request or session.
pub(super) fn owner_facts(nonce: &[u8; 32], request: &[u8], process: u32) -> impl Serialize {
    (hex::encode(nonce), hush_approvals::hash(&request), process)
}

pub fn parse_request(frame: &[u8]) -> io::Result<(Caller, AnyOperation)> {
    decode(frame)
}

/// Into a buffer of the right size, since one that grew would leave values behind.
pub fn encode(message: &impl Serialize) -> Zeroizing<Vec<u8>> {
    let size = postcard::serialize_with_flavor(message, Size::default()).expect("plain data");
    let mut bytes = Zeroizing::new(vec![0; size]);
    postcard::to_slice(message, &mut bytes).expect("it has just been measured");
    bytes
}

pub(super) fn decode<T: DeserializeOwned>(frame: &[u8]) -> io::Result<T> {
    match postcard::take_from_bytes(frame) {
        Ok((message, [])) => Ok(message),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

pub(super) fn send(stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    write_frame(stream, &encode(message))
}

pub(super) fn receive<T: DeserializeOwned>(stream: impl Read) -> io::Result<T> {
    decode(&read_frame(stream)?)
}

pub(super) fn write_frame(mut stream: impl Write, frame: &[u8]) -> io::Result<()> {
    let length = u32::try_from(frame.len()).map_err(|_| ErrorKind::FileTooLarge)?;
    stream.write_all(&length.to_le_bytes())?;
    stream.write_all(frame)?;
    stream.flush()
}

pub fn read_frame(mut stream: impl Read) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_FRAME_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    // Memory is taken as the bytes come, and not for a length that is only claimed.
    let mut frame = Zeroizing::new(Vec::with_capacity(length.min(1 << 20)));
    stream.take(length as u64).read_to_end(&mut frame)?;
    if frame.len() == length { Ok(frame) } else { Err(ErrorKind::UnexpectedEof.into()) }
}
