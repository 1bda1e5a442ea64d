//! `pair`, `accept`, `ls`, `rm`, `share` and `recover`.

use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use hush_client::approvals::{self, PeerInfo, host_name};
use hush_client::{Context, Result, Ui, perform};
use hush_keeper::{SetName, key, operations};
use hush_proto::BaseUrl;
use hush_proto::relay::{PairingCode, Role, relay_url};
use secrecy::SecretString;
use zeroize::Zeroizing;

use crate::CliError;
use crate::terminal::{self, Listing, interruptible, note};

const MAX_CODE_BYTES: usize = 4096;

/// Add an approver to this machine: prints a code to enter on the laptop or phone
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush approvals pair --relay http://localhost:8787
  hush approvals pair --relay https://hush.example.com --app https://approve.example.com")]
pub struct Pair {
    /// A relay that both devices can reach: https, or http on localhost
    #[arg(long, value_name = "URL")]
    relay: String,
    /// Where the phone app is hosted; the QR code then opens it
    #[arg(long, value_name = "URL")]
    app: Option<String>,
    /// What the approver calls this machine [default: its host name]
    #[arg(long)]
    name: Option<String>,
    /// How long the code works
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Show no QR code
    #[arg(long)]
    no_qr: bool,
}

impl Pair {
    pub fn run(self) -> Result<()> {
        let address =
            |flag, url: &str| relay_url(url).map_err(|why| CliError::BadAddress { flag, why: why.to_string() });
        let relay = address("--relay", &self.relay)?;
        let app = self.app.map(|app| address("--app", &app)).transpose()?;
        if app.is_some() && relay.is_loopback() {
            note("a phone cannot reach a relay on localhost: only a browser on this machine will pair");
        }
        let context = interruptible()?;
        let ui = Arc::new(ShowingCode { terminal: context.ui.clone(), app, qr: !self.no_qr });
        let (name, timeout) = (self.name.unwrap_or_else(host_name), Duration::from_secs(self.timeout));
        report(&perform(&Context { ui, ..context }, operations::Pair { relay: relay.into(), name, timeout })?);
        Ok(())
    }
}

/// The terminal, which shows a pairing code as the options of `pair` say.
struct ShowingCode {
    terminal: Arc<dyn Ui>,
    app: Option<BaseUrl>,
    qr: bool,
}

impl Ui for ShowingCode {
    fn note(&self, text: &str) {
        self.terminal.note(text);
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        self.terminal.awaiting_approval(code, who);
    }

    fn passphrase(&self, prompt: &str) -> Result<SecretString> {
        self.terminal.passphrase(prompt)
    }

    fn pairing_code(&self, code: &str) -> Result<()> {
        let link = self.app.as_ref().map(|app| app.join(&format!("/#{code}")));
        if self.qr {
            terminal::qr_code(link.as_deref().unwrap_or(code));
        }
        match link {
            Some(link) => terminal::note_verbatim(&format!("scan the QR code with the phone, or open {link}")),
            None => note("on the approving machine, run `hush approvals accept` and enter this code:"),
        }
        terminal::line(code)
    }
}

/// Become an approver of the machine that printed a pairing code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush approvals accept hushpair1:…@http://localhost:8787")]
pub struct Accept {
    /// The pairing code [default: read from stdin]
    code: Option<String>,
    /// What the other machine calls this one [default: its host name]
    #[arg(long)]
    name: Option<String>,
    /// How long to wait for the other machine
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = value_parser!(u64).range(1..=300))]
    wait: u64,
}

impl Accept {
    pub fn run(self) -> Result<()> {
        let text = match self.code {
            Some(code) => Zeroizing::new(code.into_bytes()),
            None => terminal::secret("Pairing code", MAX_CODE_BYTES)?,
        };
        let code = PairingCode::find_in(&String::from_utf8_lossy(&text)).map_err(CliError::NotAPairingCode)?;
        let name = self.name.unwrap_or_else(host_name);
        report(&approvals::accept(&interruptible()?, &code, &name, Duration::from_secs(self.wait))?);
        note("to see its requests, keep this running: hush approvals listen");
        Ok(())
    }
}

fn report(peer: &PeerInfo) {
    note(&format!("paired with {}; both devices must show this safety number:", peer.name));
    note(&peer.safety_number);
}

pub fn list(listing: &Listing) -> Result<()> {
    let headings = ["NAME", "ROLE", "RELAY", "SHARES", "SAFETY NUMBER"];
    let nothing = "nothing is paired; start with `hush approvals pair --relay URL`";
    listing.print(&perform(&terminal::context()?, operations::ListPairings)?, nothing, headings, |peer| {
        let role = match peer.role {
            Role::Approver if peer.reserved => "approver (reserved, not asked)",
            Role::Approver => "approver",
            Role::Requester => "requester",
        };
        let shares = if peer.shares.is_empty() { "-".into() } else { peer.shares.join(",") };
        [peer.name.clone(), role.into(), peer.relay.to_string(), shares, peer.safety_number.clone()]
    })
}

/// Unpair a device, which ends its shares and grants; removing an approver needs an approval
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush approvals rm old-laptop")]
pub struct Rm {
    name: String,
}

impl Rm {
    pub fn run(self) -> Result<()> {
        perform(&interruptible()?, operations::Unpair(self.name.clone()))?;
        note(&format!("unpaired {}", self.name));
        Ok(())
    }
}

/// Let a paired machine ask for a set of this vault, which it uses without storing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush approvals share builder prod     On the laptop
  hush run -s laptop:prod -- ./deploy     On builder")]
pub struct Share {
    /// The requester, as `hush approvals ls` names it
    peer: String,
    set: String,
    /// Also offer "Allow for 15 min", where the set's rule is no stricter than ask
    #[arg(long)]
    grants: bool,
    /// Stop sharing it
    #[arg(long, conflicts_with = "grants")]
    rm: bool,
}

impl Share {
    pub fn run(self) -> Result<()> {
        let (context, peer, set) = (interruptible()?, self.peer, self.set.trim_end_matches('/').parse::<SetName>()?);
        if self.rm {
            perform(&context, operations::Unshare { peer: peer.clone(), set: set.clone() })?;
            note(&format!("{set} is no longer shared with {peer}"));
        } else {
            perform(&context, operations::Share { peer: peer.clone(), set: set.clone(), grants: self.grants })?;
            note(&format!("{peer} can now ask for {set}, with `hush run -s NAME:{set} -- COMMAND`"));
            note("NAME is what `hush approvals ls` calls this machine there");
        }
        Ok(())
    }
}

/// Get back in with the vault's passphrase, after losing an approver
#[derive(clap::Args)]
#[command(after_help = "\
It removes every approver but those that you keep, lowers to `ask` each rule that nobody is left to meet, and repairs
files of the vault that were edited by hand.

Examples:
  hush approvals recover
  hush approvals recover --keep laptop")]
pub struct Recover {
    /// An approver that you still have
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
}

impl Recover {
    pub fn run(self) -> Result<()> {
        key::recover(&interruptible()?, &self.keep)?;
        note("recovered; `hush vault ls` shows the rules, and `hush approvals pair` adds an approver");
        Ok(())
    }
}
