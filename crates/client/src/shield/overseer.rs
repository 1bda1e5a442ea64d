//! The proxy's way to a person: through the keeper's gate, into the journal, and onto stderr.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hush_approvals::THIS_SCREEN;
use hush_base::{Cancel, Context, Home, Result, Ui, journal};
use hush_keeper::operations::{ConfirmRequest, KeptSet};
use hush_keeper::{Agent, Caller, Operation, VaultError};
use hush_prompt::Screen;
use hush_proxy::{Event, ShownRequest};
use secrecy::SecretString;

use crate::ClientError;

pub struct Overseer {
    context: Context,
    caller: Caller,
    screen: Option<Screen>,
    /// What a grant for a request is tied to: this shield, or the agent for which it runs.
    id: String,
    pub(super) program: String,
    sets_of_keys: Mutex<BTreeMap<String, KeptSet>>,
}

impl Overseer {
    pub(super) fn new(
        context: &Context,
        caller: Caller,
        screen: Option<Screen>,
        program: String,
        agent: Option<&Agent>,
    ) -> Self {
        let ui = Arc::new(Discreet { ui: context.ui.clone(), shares_terminal: agent.is_none() });
        let id = agent.map_or_else(|| hex::encode(hush_api::random::<16>()), |agent| agent.id.clone());
        Self { context: Context { ui, ..context.clone() }, caller, screen, id, program, sets_of_keys: Mutex::default() }
    }

    pub(super) fn home(&self) -> &Home {
        &self.context.home
    }

    /// Takes the set of each key that is from this vault, whose rule its requests must meet.
    pub(super) fn learn(&self, sets_of_keys: BTreeMap<String, KeptSet>) {
        self.sets_of_keys.lock().unwrap_or_else(PoisonError::into_inner).extend(sets_of_keys);
    }

    /// Has the keeper perform an operation that asks a person.
    pub fn call<T: Operation>(&self, context: &Context, operation: T, timeout: Option<Duration>) -> Result<T::Output> {
        let caller = self.caller.clone().waiting(timeout);
        hush_keeper::call_from_shield(self.screen.clone(), context, &caller, operation).map_err(|error| {
            if matches!(error.variant(), Some(VaultError::Locked)) {
                ClientError::LockedDuringShield.into()
            } else {
                error
            }
        })
    }

    fn confirm(&self, request: &ShownRequest, if_granted: bool, cancel: Cancel) -> Result<bool> {
        let sets: BTreeSet<_> = {
            let sets_of_keys = self.sets_of_keys.lock().unwrap_or_else(PoisonError::into_inner);
            request.keys.iter().filter_map(|key| sets_of_keys.get(key)).cloned().collect()
        };
        let (shield, program, request) = (self.id.clone(), self.program.clone(), request.clone());
        let asked = ConfirmRequest { shield, program, sets: sets.into_iter().collect(), request, if_granted };
        self.call(&Context { cancel, ..self.context.clone() }, asked, None)
    }
}

impl hush_proxy::Overseer for Overseer {
    fn ask(&self, request: &ShownRequest, cancel: &Cancel) -> Result<()> {
        let outcome = self.confirm(request, false, cancel.clone());
        self.context.ui.approval_ended();
        outcome.map(drop)
    }

    fn has_allowed(&self, request: &ShownRequest) -> bool {
        self.confirm(request, true, Cancel::default()).unwrap_or(false)
    }

    fn hear(&self, event: Event) {
        match event {
            Event::Denied { request, reason } => {
                self.context
                    .record(journal::Event::Refused, format!("{} ({reason})", ConfirmRequest::summary(&request)));
            }
            Event::Misplaced { key, host, binding } => self.context.ui.note(&format!(
                "{host} answered 401 to the stand-in for {key}, which was not where its binding says ({binding}); \
                 if it belongs where it was sent, give `hush vault bind` --in header:NAME or --in query:NAME"
            )),
        }
    }
}

/// The user, while the command runs.
struct Discreet {
    ui: Arc<dyn Ui>,
    /// The command has the terminal, so a dialog is not announced over what it draws.
    shares_terminal: bool,
}

impl Ui for Discreet {
    fn note(&self, text: &str) {
        self.ui.note(text);
    }

    fn awaiting_approval(&self, code: &str, who: &str) {
        if who != THIS_SCREEN || !self.shares_terminal {
            self.ui.awaiting_approval(code, who);
        }
    }

    fn approval_ended(&self) {
        self.ui.approval_ended();
    }

    fn can_unlock(&self) -> bool {
        false
    }

    fn passphrase(&self, _prompt: &str) -> Result<SecretString> {
        Err(VaultError::Locked.into())
    }
}
