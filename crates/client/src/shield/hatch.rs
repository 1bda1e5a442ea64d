//! How errands leave a shield: a port on loopback, behind a token, with a connection for each.
//!
//! ```text
//! inside:  the token, then the errand    shield: any number of Events, the last of which is Done or Failed
//! ```
//!
//! Each is a line, and all but the token are JSON. Closing its half of the connection cancels an errand.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, thread};

use aws_lc_rs::constant_time::verify_slices_are_equal;
use hush_base::{Cancel, Context, Report, Result, Ui};
use hush_run::Variable;
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Session;
use super::provisions::plain;
use crate::ClientError;
use crate::errands::AnyErrand;

/// `ADDRESS/TOKEN`.
const VARIABLE: &str = "HUSH_SHIELD_HATCH";
/// Room for the largest text that a link holds, with every byte escaped.
const LONGEST_ERRAND: u64 = 128 << 20;
const MOST_AT_ONCE: usize = 256;
/// How long a caller may take to show the token.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
enum Event {
    Note(String),
    AwaitingApproval { code: String, who: String },
    ApprovalEnded,
    AskLink(String),
    Done(serde_json::Value),
    Failed(Report),
}

/// The shield's end, where errands come in.
pub(super) struct Hatch {
    listener: TcpListener,
    address: SocketAddr,
    token: String,
}

impl Hatch {
    pub fn open() -> Result<Self> {
        let failed = |cause: io::Error| ClientError::CannotListen(cause.to_string());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
        let token = hex::encode(hush_api::random::<16>());
        Ok(Self { address: listener.local_addr().map_err(failed)?, listener, token })
    }

    pub fn variable(&self) -> Variable {
        plain(VARIABLE, format!("{}/{}", self.address, self.token))
    }

    /// Does errands until the command has `ended`, and then cancels those that are left.
    pub fn serve(&self, context: &Context, session: &Session, ended: &Cancel) {
        let (address, under_way) = (self.address, &AtomicUsize::new(0));
        let _wake = ended.on_fire(move || _ = TcpStream::connect(address));
        thread::scope(|scope| {
            for stream in self.listener.incoming().take_while(|_| ended.check().is_ok()) {
                match stream {
                    Ok(stream) if under_way.load(Ordering::SeqCst) < MOST_AT_ONCE => {
                        under_way.fetch_add(1, Ordering::SeqCst);
                        scope.spawn(move || {
                            _ = self.converse(stream, context, session, ended);
                            under_way.fetch_sub(1, Ordering::SeqCst);
                        });
                    }
                    Ok(_) => {}
                    // Out of file descriptors, until a connection ends.
                    Err(_) => _ = ended.sleep(Duration::from_millis(50)),
                }
            }
        });
    }

    fn converse(&self, stream: TcpStream, outside: &Context, session: &Session, ended: &Cancel) -> io::Result<()> {
        let (mut input, at_end) = (BufReader::new(stream.try_clone()?), stream.try_clone()?);
        let _hook = ended.on_fire(move || _ = at_end.shutdown(Shutdown::Both));
        let mut token = vec![0; self.token.len() + 1];
        stream.set_read_timeout(Some(PATIENCE))?;
        input.read_exact(&mut token)?;
        verify_slices_are_equal(token.trim_ascii_end(), self.token.as_bytes())
            .map_err(|_| io::ErrorKind::InvalidData)?;
        stream.set_read_timeout(None)?;
        let errand: AnyErrand = receive(&mut input)?;

        let ui = Arc::new(Remote(Mutex::new(stream.try_clone()?)));
        let context = Context { ui: ui.clone(), cancel: Cancel::default(), ..outside.clone() };
        thread::scope(|scope| {
            scope.spawn(|| {
                _ = input.read(&mut [0]);
                context.cancel.fire();
            });
            ui.tell(&errand.perform(&context, session).map_or_else(|error| Event::Failed(error.report()), Event::Done));
            stream.shutdown(Shutdown::Both)
        })
    }
}

/// Has the shield around this process do `errand`, and passes on what it says meanwhile.
pub(crate) fn send_errand<T: DeserializeOwned>(context: &Context, errand: AnyErrand) -> Result<T> {
    let unreachable =
        |cause: io::Error| ClientError::ShieldUnreachable { cause: cause.to_string(), variable: VARIABLE }.into();
    let connect = || {
        let hatch = env::var(VARIABLE).map_err(io::Error::other)?;
        let (address, token) = hatch.split_once('/').ok_or(io::ErrorKind::InvalidInput)?;
        let mut stream = TcpStream::connect(address.parse::<SocketAddr>().map_err(io::Error::other)?)?;
        stream.write_all(format!("{token}\n").as_bytes())?;
        send(&stream, &errand)?;
        Ok((stream.try_clone()?, BufReader::new(stream)))
    };
    let (for_cancel, mut events) = connect().map_err(unreachable)?;
    let _hook = context.cancel.on_fire(move || _ = for_cancel.shutdown(Shutdown::Write));
    loop {
        match receive(&mut events).map_err(unreachable)? {
            Event::Note(text) => context.ui.note(&text),
            Event::AwaitingApproval { code, who } => context.ui.awaiting_approval(&code, &who),
            Event::ApprovalEnded => context.ui.approval_ended(),
            Event::AskLink(link) => context.ui.ask_link(&link),
            Event::Done(output) => return serde_json::from_value(output).map_err(|_| unreachable(garbled())),
            Event::Failed(report) => return Err(report.into()),
        }
    }
}

fn send(mut stream: &TcpStream, message: &impl Serialize) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    match input.take(LONGEST_ERRAND).read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        // serde's own message would quote the line.
        _ => serde_json::from_str(&line).map_err(|_| garbled()),
    }
}

fn garbled() -> io::Error {
    io::Error::other("it is another version of hush")
}

/// The user of the hush inside.
struct Remote(Mutex<TcpStream>);

impl Remote {
    fn tell(&self, event: &Event) {
        _ = send(&self.0.lock().unwrap_or_else(PoisonError::into_inner), event);
    }
}

impl Ui for Remote {
    fn note(&self, text: &str) {
        self.tell(&Event::Note(text.into()));
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        self.tell(&Event::AwaitingApproval { code: code.into(), who: who.into() });
    }

    fn approval_ended(&self) {
        self.tell(&Event::ApprovalEnded);
    }

    fn ask_link(&self, link: &str) {
        self.tell(&Event::AskLink(link.into()));
    }

    fn can_unlock(&self) -> bool {
        false
    }

    fn passphrase(&self, _prompt: &str) -> Result<SecretString> {
        Err(ClientError::PassphraseInShield.into())
    }
}
