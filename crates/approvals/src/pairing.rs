//! Pairing, on both sides.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, SystemTime};

use hush_base::journal::Event;
use hush_base::{Cancel, CancelOnDrop, Cause, Context, Home, Kind, Result};
use hush_prompt::inert;
use hush_proto::BaseUrl;
use hush_proto::relay::{Cap, Device, Hello, Millis, PairingCode, Role, safety_number};
use serde::{Deserialize, Serialize};

use crate::clock::{after, now, time_until};
use crate::guard::{self, Guard};
use crate::hash;
use crate::mailbox::{KeptMessage, Mailbox, PAGES_IN_FLIGHT};
use crate::peers::{self, Extras, Peer};

const ACCEPTED: &str = "relay/accepted.json";

/// Far more than anyone accepts in the hour that a code can live.
const CODES_REMEMBERED: usize = 256;

/// Hashes of the codes that this device has used, newest first. They outlast their pairings, whose
/// hellos may still be on the relay.
#[derive(Default, Serialize, Deserialize)]
struct Accepted {
    codes: Vec<String>,
}

const PAIR_AGAIN: &str = "run `hush approvals pair` again for a new one";

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum PairingError {
    #[error("timed out: nobody accepted the pairing code")]
    #[diagnostic(help("pair again, and enter the new code with `hush approvals accept` on the other device"))]
    NotAccepted,
    #[error("this pairing code has been used")]
    #[diagnostic(help("{}", PAIR_AGAIN))]
    Used,
    #[error("this pairing code is mistyped, or nothing waits for it")]
    #[diagnostic(help("{}", PAIR_AGAIN))]
    Unknown,
    #[error("this pairing code has expired")]
    #[diagnostic(help("{}", PAIR_AGAIN))]
    Expired,
    #[error("this pairing code is this machine's own, and it cannot be its own approver")]
    #[diagnostic(help("enter it on your laptop, where it still works; the two must not share a HUSH_HOME"))]
    Own,
}

impl Cause for PairingError {
    fn kind(&self) -> Kind {
        match self {
            Self::NotAccepted => Kind::Refused,
            Self::Own => Kind::Usage,
            _ => Kind::Failed,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PeerInfo {
    pub name: String,
    /// What the other side is.
    pub role: Role,
    pub relay: BaseUrl,
    pub paired_at: String,
    pub safety_number: String,
    pub extensions: Vec<Cap>,
    /// The sets that it may ask this machine for.
    pub shares: Vec<String>,
    /// An approver that another implementation reserved for one login, and that hush does not ask.
    pub reserved: bool,
}

impl PeerInfo {
    pub fn new(peer: Peer, device: &Device) -> Self {
        Self {
            safety_number: safety_number(&peer.spk, &device.identity().spk),
            reserved: peer.is_reserved(),
            name: peer.name,
            role: peer.kind,
            relay: peer.relay,
            paired_at: peer.paired_at,
            extensions: peer.extras.caps,
            shares: peer.extras.shares.into_keys().collect(),
        }
    }
}

/// An offer to pair, from the side that will ask.
pub struct Invitation {
    code: PairingCode,
}

pub struct NewApprover {
    pub peer: Peer,
    /// This machine's guard until it accepted.
    pub earlier_guard: Option<Guard>,
}

impl Invitation {
    /// Fails if the relay cannot be used, before anyone is troubled for an approval.
    pub fn new(relay: BaseUrl) -> Result<Self> {
        let code = PairingCode::generate(relay);
        Mailbox::new(&code.relay, code.to_requester()).contents()?;
        Ok(Self { code })
    }

    /// Shows the code, waits for a device to accept it, and adds that device as an approver.
    pub fn send(self, context: &Context, name: &str, timeout: Duration) -> Result<NewApprover> {
        let (Self { code }, device) = (self, peers::device(&context.home)?);
        let (outbox, inbox) =
            (Mailbox::new(&code.relay, code.to_approver()), Mailbox::new(&code.relay, code.to_requester()));
        let deadline = after(now(), timeout);
        let hello = |expires| {
            let caps = vec![Cap::Withdraw, Cap::Forward, Cap::LongText, Cap::Passkey, Cap::Push, Cap::Goodbye];
            let hello = Hello { caps, expires: Some(expires), ..Hello::new(Role::Requester, name, device.identity()) };
            hello.to_wire(&code)
        };
        let mut message = KeptMessage::new(hello(deadline));
        message.deliver(&outbox)?;
        let reply = context.ui.pairing_code(&code.expose()).and_then(|()| {
            let to_approver = outbox.clone();
            first_page_with(
                &context.cancel,
                deadline,
                move |stop, heard| message.await_replies((&to_approver, &inbox), stop, || {}, heard),
                |page| page.iter().find_map(|wire| Hello::open_reply(wire, &code, &device.identity().spk).ok()),
            )
        });
        let reply = reply.inspect_err(|_| _ = outbox.post(&hello(0)))?.ok_or(PairingError::NotAccepted)?;
        let earlier_guard = guard::load(&context.home)?;
        guard::save(&context.home, Guard::default())?;
        Ok(NewApprover { peer: add_peer(context, &device, &code, reply)?, earlier_guard })
    }
}

/// Becomes an approver of the machine that showed `code`.
pub fn accept(context: &Context, code: &PairingCode, name: &str, has_reader: bool, wait: Duration) -> Result<PeerInfo> {
    if has_accepted(&context.home, code)? {
        return Err(PairingError::Used.into());
    }
    let (outbox, inbox) =
        (Mailbox::new(&code.relay, code.to_requester()), Mailbox::new(&code.relay, code.to_approver()));
    let earlier = outbox.contents()?;
    outbox.wrong_clock().inspect(|warning| context.ui.note(warning));
    let hello = first_page_with(
        &context.cancel,
        after(now(), wait),
        move |stop, heard| inbox.watch(stop, heard),
        |page| {
            let hellos = page.iter().filter_map(|wire| Hello::open(wire, code, Role::Requester).ok());
            hellos.min_by_key(|hello| hello.expires)
        },
    )?;
    let hello = hello.ok_or(PairingError::Unknown)?;
    if hello.expires.is_some_and(|expires| expires < now()) {
        return Err(PairingError::Expired.into());
    }

    // A machine that approved itself would do so on its own terminal, where an agent can type.
    let device = peers::device(&context.home)?;
    if hello.spk == device.identity().spk {
        return Err(PairingError::Own.into());
    }

    // The requester takes the first reply. If that is ours, an earlier attempt was cut short.
    let check_not_taken = |page: &[String]| {
        let first = page.iter().find_map(|wire| Hello::open_reply(wire, code, &hello.spk).ok());
        if first.is_some_and(|first| first.spk != device.identity().spk) { Err(PairingError::Used) } else { Ok(()) }
    };
    check_not_taken(&earlier)?;
    let mut caps = vec![Cap::Withdraw, Cap::Forward, Cap::LongText, Cap::Goodbye];
    caps.extend((!has_reader).then_some(Cap::NoReader));
    let reply = Hello { peer: Some(hello.spk), caps, ..Hello::new(Role::Approver, name, device.identity()) };
    outbox.post(&reply.to_wire(code))?;
    // The reply is out, so a relay that fails now must not stop this side from pairing too.
    check_not_taken(&outbox.contents().unwrap_or_default())?;
    let peer = add_peer(context, &device, code, hello)?;
    context.home.update(ACCEPTED, |Accepted { codes }| {
        codes.insert(0, hash(&code.to_approver()));
        codes.truncate(CODES_REMEMBERED);
        Ok(PeerInfo::new(peer, &device))
    })
}

pub fn list(home: &Home) -> Result<Vec<PeerInfo>> {
    let peers = peers::all(home)?;
    if peers.is_empty() {
        return Ok(Vec::new());
    }
    let device = peers::device(home)?;
    Ok(peers.into_iter().map(|peer| PeerInfo::new(peer, &device)).collect())
}

fn has_accepted(home: &Home, code: &PairingCode) -> Result<bool> {
    let (Accepted { codes }, id) = (home.load(ACCEPTED)?, code.to_approver());
    Ok(codes.contains(&hash(&id))
        || peers::all(home)?.iter().any(|peer| peer.kind == Role::Requester && peer.to_approver == id))
}

/// A device that pairs again replaces itself. It never replaces another, whatever it calls itself.
fn add_peer(context: &Context, device: &Device, code: &PairingCode, hello: Hello) -> Result<Peer> {
    // A name is typed in `PEER:SET` and in a quorum's list.
    let wanted = Some(inert(&hello.name).trim().replace([':', ','], "-")).filter(|name| !name.is_empty());
    let wanted = wanted.unwrap_or_else(|| "unnamed".into());
    let mut peer = Peer {
        kind: hello.role,
        name: wanted.clone(),
        relay: code.relay.clone(),
        to_approver: code.to_approver(),
        to_requester: code.to_requester(),
        x: hello.x,
        spk: hello.spk,
        paired_at: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        foreign: Default::default(),
        extras: Extras {
            push: hello.subscription(device),
            passkey: hello.passkey,
            caps: hello.caps,
            ..Extras::default()
        },
    };
    peers::change(&context.home, |peers| {
        peers.retain(|other| (other.kind, other.spk) != (peer.kind, peer.spk));
        let mut number = 1;
        while peers.iter().any(|other| other.kind == peer.kind && other.name == peer.name) {
            number += 1;
            peer.name = format!("{wanted}-{number}");
        }
        peers.push(peer.clone());
    })?;
    if peer.name != wanted {
        context.ui.note(&format!(
            "another device is paired as {wanted}, so this one is {}; `hush approvals rm` removes the old one",
            peer.name
        ));
    }
    context.record(Event::Paired, &peer.name);
    Ok(peer)
}

/// Runs `read` on a thread until one of its pages gives `find` something, or `deadline`.
fn first_page_with<T>(
    cancel: &Cancel,
    deadline: Millis,
    read: impl FnOnce(&Cancel, &mut dyn FnMut(Result<Vec<String>>)) + Send + 'static,
    find: impl Fn(&[String]) -> Option<T>,
) -> Result<Option<T>> {
    let (tell, pages) = mpsc::sync_channel(PAGES_IN_FLIGHT);
    let stop = CancelOnDrop::default();
    let (interrupt, reader_stop) = (tell.clone(), stop.0.clone());
    let _hook = cancel.on_fire(move || _ = interrupt.try_send(Vec::new()));
    thread::spawn(move || read(&reader_stop, &mut |page| _ = tell.send(page.unwrap_or_default())));
    while let Ok(page) = pages.recv_timeout(time_until(deadline))
        && now() <= deadline
    {
        cancel.check()?;
        if let Some(found) = find(&page) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
