//! Pairing and unpairing, on both sides.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, SystemTime};

use hush_prompt::inert;
use hush_proto::BaseUrl;
use hush_proto::relay::{Cap, Device, Hello, Millis, PairingCode, Role, safety_number};
use hush_vault::Rule;
use serde::{Deserialize, Serialize};

use super::mailbox::{Letter, Mailbox, PAGES_IN_FLIGHT, StopOnDrop};
use super::peers::{Extras, Peer};
use super::{Request, after, hash, now, time_until};
use crate::journal::Event;
use crate::{Cancel, Client, Error, Result};

const ACCEPTED: &str = "relay/accepted.json";

/// Far more than anyone accepts in the hour that a code can live.
const CODES_REMEMBERED: usize = 256;

/// Hashes of the codes that this device has used, newest first. They outlast their pairings, whose
/// hellos may still be on the relay.
#[derive(Default, Serialize, Deserialize)]
struct Accepted {
    codes: Vec<String>,
}

#[derive(Debug, Serialize)]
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
    fn new(peer: Peer, device: &Device) -> Self {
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

impl Client {
    /// Adds an approver: passes the gate, gives `show` the code, and waits for it to be accepted.
    pub fn pair(
        &self,
        relay: BaseUrl,
        name: &str,
        timeout: Duration,
        show: impl FnOnce(&str) -> Result<()>,
    ) -> Result<PeerInfo> {
        let code = PairingCode::generate(relay);
        let (outbox, inbox) =
            (Mailbox::new(&code.relay, code.to_approver()), Mailbox::new(&code.relay, code.to_requester()));
        // Before a person is troubled for an approval.
        inbox.contents()?;
        let _approved = self.approve_new_approver(&code.relay)?;

        let device = self.device()?;
        let deadline = after(now(), timeout);
        let hello = |expires| {
            let hello = Hello::new(Role::Requester, name, device.identity());
            Hello {
                caps: vec![Cap::Withdraw, Cap::Forward, Cap::LongText, Cap::Passkey, Cap::Push],
                expires: Some(expires),
                ..hello
            }
            .to_wire(&code)
        };
        let mut letter = Letter::new(hello(deadline));
        letter.deliver(&outbox)?;
        let reply = show(&code.expose()).and_then(|()| {
            let to_approver = outbox.clone();
            self.first_page_with(
                deadline,
                move |stop, heard| letter.correspond((&to_approver, &inbox), stop, || {}, heard),
                |page| page.iter().find_map(|wire| Hello::open_reply(wire, &code, &device.identity().spk).ok()),
            )
        });
        let reply = reply.inspect_err(|_| _ = outbox.post(&hello(0)))?.ok_or_else(|| {
            Error::refused("timed out: nobody accepted the pairing code")
                .hint("pair again, and enter the new code with `hush approvals accept` on the other device")
        })?;
        self.guard()?;
        self.add_peer(&device, &code, reply)
    }

    /// Becomes an approver of the machine that showed `code`.
    pub fn accept(&self, code: &PairingCode, name: &str, wait: Duration) -> Result<PeerInfo> {
        let dead = |why| {
            Error::failed(format!("this pairing code {why}")).hint("run `hush approvals pair` again for a new one")
        };
        if self.has_accepted(code)? {
            return Err(dead("has been used"));
        }
        let (outbox, inbox) =
            (Mailbox::new(&code.relay, code.to_requester()), Mailbox::new(&code.relay, code.to_approver()));
        let earlier = outbox.contents()?;
        let hellos = self.first_page_with(
            after(now(), wait),
            move |stop, heard| inbox.watch(stop, heard),
            |page| {
                let hellos = page.iter().filter_map(|wire| Hello::open(wire, code, Role::Requester).ok());
                hellos.min_by_key(|hello| hello.expires)
            },
        )?;
        let hello = hellos.ok_or_else(|| dead("is mistyped, or nothing waits for it"))?;
        if hello.expires.is_some_and(|expires| expires < now()) {
            return Err(dead("has expired"));
        }

        // A machine that approved itself would do so on its own terminal, where an agent can type.
        let device = self.device()?;
        if hello.spk == device.identity().spk {
            return Err(Error::usage("this pairing code is this machine's own, and it cannot be its own approver")
                .hint("enter it on your laptop, where it still works; the two must not share a HUSH_HOME"));
        }

        // The requester takes the first reply. If that is ours, an earlier attempt was cut short.
        let taken = |page: &[String]| {
            let first = page.iter().find_map(|wire| Hello::open_reply(wire, code, &hello.spk).ok());
            first.is_some_and(|first| first.spk != device.identity().spk)
        };
        if taken(&earlier) {
            return Err(dead("has been used"));
        }
        let caps = vec![Cap::Withdraw, Cap::Forward, Cap::LongText];
        let reply = Hello { peer: Some(hello.spk), caps, ..Hello::new(Role::Approver, name, device.identity()) };
        outbox.post(&reply.to_wire(code))?;
        // The reply is out, so a relay that fails now must not stop this side from pairing too.
        if taken(&outbox.contents().unwrap_or_default()) {
            return Err(dead("has been used"));
        }
        let peer = self.add_peer(&device, code, hello)?;
        self.home.update(ACCEPTED, |Accepted { codes }| {
            codes.insert(0, hash(&code.to_approver()));
            codes.truncate(CODES_REMEMBERED);
            Ok(peer)
        })
    }

    fn has_accepted(&self, code: &PairingCode) -> Result<bool> {
        let (Accepted { codes }, id) = (self.home.load(ACCEPTED)?, code.to_approver());
        Ok(codes.contains(&hash(&id))
            || self.peers()?.iter().any(|peer| peer.kind == Role::Requester && peer.to_approver == id))
    }

    pub fn pairings(&self) -> Result<Vec<PeerInfo>> {
        let peers = self.peers()?;
        if peers.is_empty() {
            return Ok(Vec::new());
        }
        let device = self.device()?;
        Ok(peers.into_iter().map(|peer| PeerInfo::new(peer, &device)).collect())
    }

    /// Ends every pairing called `name`, with its shares and grants. Removing an approver is asked.
    pub fn unpair(&self, name: &str) -> Result<()> {
        let (leaving, staying): (Vec<_>, Vec<_>) = self.peers()?.into_iter().partition(|peer| peer.name == name);
        if leaving.is_empty() {
            return Err(
                Error::failed(format!("nothing named {name} is paired")).hint("`hush approvals ls` lists what is")
            );
        }
        if leaving.iter().any(|peer| peer.kind == Role::Approver) {
            let last = !staying.iter().any(Peer::is_asked);
            let warning = "It is the last one. With no screen here, nobody will be left to allow a new pairing.";
            let _approved = self.approve_change(&Request {
                action: "unpair",
                summary: format!("remove the approver {name}"),
                detail: last.then(|| warning.into()).into_iter().collect(),
                rules: vec![Rule::Ask],
                ..Request::default()
            })?;
        }
        let pairings: Vec<_> = leaving.iter().map(Peer::pairing).collect();
        self.change_peers(|peers| peers.retain(|peer| !pairings.contains(&peer.pairing())))?;
        self.record(Event::Unpaired, name);
        leaving.iter().try_for_each(|peer| self.end_grants_of(peer))
    }

    /// A device that pairs again replaces itself. It never replaces another, whatever it calls itself.
    fn add_peer(&self, device: &Device, code: &PairingCode, hello: Hello) -> Result<PeerInfo> {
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
                shares: Default::default(),
            },
        };
        self.change_peers(|peers| {
            peers.retain(|other| (other.kind, other.spk) != (peer.kind, peer.spk));
            let mut number = 1;
            while peers.iter().any(|other| other.kind == peer.kind && other.name == peer.name) {
                number += 1;
                peer.name = format!("{wanted}-{number}");
            }
            peers.push(peer.clone());
        })?;
        if peer.name != wanted {
            self.ui.note(&format!(
                "another device is paired as {wanted}, so this one is {}; `hush approvals rm` removes the old one",
                peer.name
            ));
        }
        self.record(Event::Paired, &peer.name);
        Ok(PeerInfo::new(peer, device))
    }

    /// Runs `read` on a thread until one of its pages gives `find` something, or `deadline`.
    fn first_page_with<T>(
        &self,
        deadline: Millis,
        read: impl FnOnce(&Cancel, &mut dyn FnMut(Result<Vec<String>>)) + Send + 'static,
        find: impl Fn(&[String]) -> Option<T>,
    ) -> Result<Option<T>> {
        let (tell, pages) = mpsc::sync_channel(PAGES_IN_FLIGHT);
        let stop = StopOnDrop::default();
        let (interrupt, reader_stop) = (tell.clone(), stop.0.clone());
        let _hook = self.cancel.on_fire(move || _ = interrupt.try_send(Vec::new()));
        thread::spawn(move || read(&reader_stop, &mut |page| _ = tell.send(page.unwrap_or_default())));
        while let Ok(page) = pages.recv_timeout(time_until(deadline))
            && now() <= deadline
        {
            self.cancel.check()?;
            if let Some(found) = find(&page) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
