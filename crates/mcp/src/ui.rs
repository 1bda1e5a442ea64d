//! How a job reaches the model, through its next reply, and the person, through a dialog.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use hush_client::approvals::passphrase_dialog;
use hush_client::run::CaptureHandle;
use hush_client::{Cancel, Error, Result, Ui, redact};
use hush_prompt::{Screen, inert};
use secrecy::SecretString;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::McpError;
use crate::jobs::Reply;

const PASSPHRASE_TIMEOUT: Duration = Duration::from_secs(120);
/// Room for a long path.
const LONGEST_WORD: usize = 200;

#[derive(Default)]
pub struct Progress {
    /// What the model must pass on to a person before the job can finish.
    pub announcement: Option<String>,
    /// The approval that it waits for now.
    pub approval: Option<String>,
    notes: Vec<String>,
    command: CaptureHandle,
    pub finished: Option<(Instant, Result<Reply>)>,
}

impl Progress {
    pub fn state(&self) -> &'static str {
        match self {
            Self { finished: Some(_), .. } => "finished",
            Self { approval: Some(_), command, .. } if command.has_started() => {
                "running, and a request of it waits for approval"
            }
            Self { approval: Some(_), .. } => "waiting for approval",
            Self { command, .. } if command.has_started() => "running",
            Self { announcement: Some(_), .. } => "waiting for an answer",
            _ => "working",
        }
    }

    /// It has what a command has printed since the last such reply.
    pub fn pending(&self, handle: &str) -> String {
        let next = format!("Pending. It is {}. Call hush_wait with handle \"{handle}\".", self.state());
        let lines = self.announcement.iter().chain(&self.approval).chain(&self.notes).chain([&next]);
        lines.map(String::as_str).collect::<Vec<_>>().join("\n") + &printed(self.command.take_output())
    }
}

/// Stdout and stderr, to follow a reply.
pub fn printed(streams: [String; 2]) -> String {
    let named = ["stdout", "stderr"].into_iter().zip(streams).filter(|(_, text)| !text.is_empty());
    named.map(|(name, text)| format!("\n--- {name} ---\n{text}")).collect()
}

/// `text` with each long word cut, and then the whole. A model pays for every argument that comes back to it.
pub fn abridged(text: &str, most: usize) -> String {
    let cut = |text: &str, most| match text.char_indices().nth(most) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.into(),
    };
    cut(&text.split(' ').map(|word| cut(word, LONGEST_WORD)).collect::<Vec<_>>().join(" "), most)
}

pub struct Reporter {
    progress: watch::Sender<Progress>,
    cancel: Cancel,
}

impl Reporter {
    pub fn new(cancel: Cancel) -> (Arc<Self>, watch::Receiver<Progress>) {
        let (progress, watcher) = watch::channel(Progress::default());
        (Arc::new(Self { progress, cancel }), watcher)
    }

    /// For the job's command, if it runs one.
    pub fn command(&self) -> CaptureHandle {
        self.progress.borrow().command.clone()
    }

    /// `first`, then the notes so far, a line each.
    pub fn with_notes(&self, first: String) -> Reply {
        self.progress.borrow().notes.iter().fold(first, |text, note| format!("{text}\n{note}")).into()
    }

    pub fn finish(&self, outcome: Result<Reply>) {
        self.progress.send_modify(|now| now.finished = Some((Instant::now(), outcome)));
    }
}

impl Ui for Reporter {
    fn note(&self, text: &str) {
        self.progress.send_modify(|now| now.notes.push(inert(&redact(text))));
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        let text = inert(&format!("Approval was asked of {who}. Tell the user that it shows code {code}."));
        _ = writeln!(std::io::stderr(), "hush: {text}");
        self.progress.send_modify(|now| now.approval = Some(text));
    }

    fn approval_ended(&self) {
        self.progress.send_modify(|now| now.approval = None);
    }

    fn ask_link(&self, link: &str) {
        let next = "Show this link to the user now, to fill in or to pass to whoever has the values.";
        self.progress.send_modify(|now| now.announcement = Some(format!("{link}\n{next}")));
    }

    /// stdio carries the protocol, and a model must never see a passphrase: it is a dialog or nothing.
    fn passphrase(&self, prompt: &str) -> Result<SecretString> {
        let in_a_terminal = "ask the user to do this with the hush command in a terminal; never ask for the passphrase";
        let screen = Screen::desktop().ok_or_else(|| Error::from(McpError::NoDialog).hint(in_a_terminal))?;
        self.note("A dialog on the user's screen asks for a passphrase.");
        let typed = passphrase_dialog(&screen, prompt, PASSPHRASE_TIMEOUT, &self.cancel);
        self.progress.send_modify(|now| _ = now.notes.pop());
        typed.map_err(|error| error.hint(in_a_terminal))
    }
}
