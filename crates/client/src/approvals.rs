//! Approvals, where the listener or a dialog meets the keeper.

use std::sync::Arc;
use std::time::Duration;

use crate::ClientError;
use hush_approvals::clock::time_until;
pub use hush_approvals::listener::Biometry;
use hush_approvals::listener::{self, Arrival, Released, SetHolder};
pub use hush_approvals::pairing::PeerInfo;
pub use hush_approvals::{HOW_TO_PAIR, Refusal, host_name};
use hush_approvals::{Peer, dismiss_on, pairing};
use hush_base::{Cancel, Context, Error, Result, Ui};
use hush_keeper::Caller;
use hush_keeper::key::{self, State};
use hush_keeper::operations::{Forward, WhoApproves};
use hush_prompt::Screen;
use hush_proto::relay::PairingCode;
use secrecy::SecretString;

/// Becomes an approver of the machine that showed `code`.
pub fn accept(context: &Context, code: &PairingCode, name: &str, wait: Duration) -> Result<PeerInfo> {
    let screen = Screen::desktop().or_else(|| Screen::terminal().ok());
    pairing::accept(context, code, name, screen.is_some_and(|screen| screen.reads_fingerprints()), wait)
}

/// Shows the requests of every paired requester on `screen`, until cancelled.
pub fn listen(context: &Context, screen: Screen, biometry: Biometry) -> Result<()> {
    if !screen.is_desktop() && matches!(key::state(&context.home), Ok(State::Locked | State::Unlocked(_))) {
        context.ui.note("a protected vault forwards its sets only after a dialog on the desktop, never on a terminal");
    }
    let caller = Caller::of(context)?;
    // So that this machine records that it has a screen, and no longer changes its rules unasked.
    hush_keeper::call_here(context, &caller, WhoApproves)?;
    listener::listen(context, screen, biometry, Box::new(Keeper(caller)))
}

/// Asks for a passphrase in a dialog, which leaves the screen when `cancel` fires.
pub fn passphrase_dialog(screen: &Screen, prompt: &str, timeout: Duration, cancel: &Cancel) -> Result<SecretString> {
    if screen.is_replaceable() {
        return Err(ClientError::ReplaceableDialog.into());
    }
    let (dismiss, _hook) = dismiss_on(cancel);
    let typed = screen.passphrase(prompt, timeout, &dismiss).map_err(Error::refused)?;
    cancel.check()?;
    typed.ok_or_else(|| ClientError::NoPassphrase.into())
}

/// The keeper, as the holder of the sets that requesters ask for.
struct Keeper(Caller);

impl SetHolder for Keeper {
    fn release(
        &self,
        context: &Context,
        requester: &Peer,
        request: &Arrival,
        screen: Screen,
        biometry: Biometry,
    ) -> Result<Released> {
        let timeout = time_until(request.received.request().expires);
        let ui = Arc::new(PassphraseOnScreen { context: context.clone(), screen: screen.clone(), timeout });
        let forward = Forward { pairing: requester.pairing(), wire: request.wire.clone(), biometry };
        hush_keeper::call_on(Some(screen), &Context { ui, ..context.clone() }, &self.0, forward)
    }
}

/// Nobody watches a listener's terminal unless that is its screen, so a passphrase is asked where its requests are.
struct PassphraseOnScreen {
    context: Context,
    screen: Screen,
    timeout: Duration,
}

impl Ui for PassphraseOnScreen {
    fn note(&self, text: &str) {
        self.context.ui.note(text);
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        self.context.ui.awaiting_approval(code, who);
    }

    fn passphrase(&self, prompt: &str) -> Result<SecretString> {
        match self.screen.is_desktop() {
            true => passphrase_dialog(&self.screen, prompt, self.timeout, &self.context.cancel),
            false => self.context.ui.passphrase(prompt),
        }
    }
}
