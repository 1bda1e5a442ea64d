//! The user at a terminal. Results go to stdout, and everything else to stderr.

#[cfg(unix)]
mod delivery;
mod editor;
mod input;
mod listing;
mod output;
#[cfg(unix)]
mod unseen;

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, PoisonError};

use hush_client::{Cancel, Context, Error, Home, Result, Ui};
use indicatif::{ProgressBar, ProgressStyle};
use secrecy::SecretString;

pub use editor::Editor;
pub use input::{await_input, confirm, secret};
pub use listing::Listing;
pub use output::{
    OutputError, check_stdout, deliver_secret, line, note, note_verbatim, print, qr_code, report, show_secret, write,
};

/// A context that talks to this terminal.
pub fn context() -> Result<Context> {
    Home::from_env().map(context_in)
}

/// As [`interruptible`], for what also works inside a shield.
pub fn even_if_shielded() -> Result<Context> {
    let context = context_in(Home::even_if_shielded()?);
    cancel_on_interrupt(&context).map(|()| context)
}

fn context_in(home: Home) -> Context {
    let cancel = Cancel::default();
    let ui = Arc::new(Terminal { transfer: Mutex::default(), cancel: cancel.clone() });
    Context::new(home, ui, cancel)
}

/// A context whose operation ends tidily on Ctrl-C.
pub fn interruptible() -> Result<Context> {
    let context = context()?;
    cancel_on_interrupt(&context).map(|()| context)
}

/// Makes Ctrl-C and SIGTERM cancel the operation of `context`, so that it can tidy up. A second one exits.
pub fn cancel_on_interrupt(context: &Context) -> Result<()> {
    if INTERRUPTS.lock().unwrap_or_else(PoisonError::into_inner).replace(Some(context.cancel.clone())).is_some() {
        return Ok(());
    }
    let inherited = hush_run::Signals::inherited();
    ctrlc::set_handler(|| match INTERRUPTS.lock().unwrap_or_else(PoisonError::into_inner).clone().flatten() {
        Some(cancel) if cancel.check().is_ok() => cancel.fire(),
        _ => std::process::exit(130),
    })
    .map_err(Error::failed)?;
    inherited.restore_nohup();
    Ok(())
}

/// As [`cancel_on_interrupt`], for `work` alone. Afterwards Ctrl-C exits again, as it must while input is being read.
pub fn while_interruptible<T>(context: &Context, work: impl FnOnce() -> Result<T>) -> Result<T> {
    cancel_on_interrupt(context)?;
    let outcome = work();
    *INTERRUPTS.lock().unwrap_or_else(PoisonError::into_inner) = Some(None);
    outcome
}

/// What an interrupt cancels, if anything, once its handler has been set.
static INTERRUPTS: Mutex<Option<Option<Cancel>>> = Mutex::new(None);

struct Terminal {
    cancel: Cancel,
    transfer: Mutex<Option<ProgressBar>>,
}

impl Ui for Terminal {
    fn note(&self, text: &str) {
        note(text);
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        note(&format!("waiting for approval from {who}; code {code}"));
    }

    fn ask_link(&self, link: &str) {
        _ = line(link);
    }

    fn passphrase(&self, prompt: &str) -> Result<SecretString> {
        input::passphrase(prompt, &self.cancel)
    }

    fn is_at_terminal(&self) -> bool {
        io::stderr().is_terminal() && input::has_keyboard()
    }

    fn progress(&self, done: u64, total: u64) {
        let Ok(mut transfer) = self.transfer.lock() else { return };
        let bar = transfer.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {bytes}/{total_bytes}").expect("a valid template");
            ProgressBar::new(total).with_style(style)
        });
        bar.set_position(done);
        if done >= total {
            bar.finish_and_clear();
            *transfer = None;
        }
    }
}
