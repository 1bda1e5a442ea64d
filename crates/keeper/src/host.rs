//! The keeper's state, and the choice of the process in which an operation runs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hush_base::{Context, Home, Result};
use hush_prompt::Screen;
use hush_vault::{Error as VaultError, Vault};

use crate::background::{self, process};
use crate::gate::Grants;
use crate::key::Purpose;
use crate::sets::Whereabouts;
use crate::{Caller, Operation, key, team};

/// What outlasts one operation.
pub(crate) struct Keeper {
    pub vault: Vault,
    pub grants: Grants,
    /// Whether the last dialog that said which values of a file differ is still up, or was not allowed.
    pub has_told_unallowed: AtomicBool,
    /// As it does once the desktop session has ended in which the vault was unlocked.
    pub last_dialog_failed: AtomicBool,
    screen: OnceLock<Option<Screen>>,
}

/// One operation's view of the keeper and of its caller.
pub struct Call<'a> {
    pub(crate) keeper: &'a Keeper,
    pub(crate) context: &'a Context,
    pub(crate) caller: &'a Caller,
    /// Has the caller show that it knows the vault's passphrase, for the purpose given.
    pub(crate) proves_owner: &'a dyn Fn(Purpose) -> Result<bool>,
    pub(crate) team: team::TeamCache,
    /// Where its sets are, if that was settled by an earlier call.
    pub(crate) whereabouts: Option<&'a Whereabouts>,
}

/// Performs `operation` where the vault's key is, and unlocks the vault if the operation needs that.
pub fn call<T: Operation>(context: &Context, caller: &Caller, operation: T) -> Result<T::Output> {
    call_on(None, context, caller, operation)
}

/// As [`call`], for a listener, whose `screen` serves unless there is a background keeper.
pub fn call_on<T: Operation>(
    screen: Option<Screen>,
    context: &Context,
    caller: &Caller,
    operation: T,
) -> Result<T::Output> {
    if T::MAY_MAKE_VAULT {
        key::offer_protection(context)?;
    }
    if let Some(connection) = background::connect(&context.home)? {
        return connection.request(context, caller, operation);
    }
    let keeper = Keeper::in_this_process(vault_in(&context.home), &context.home, screen);
    match keeper.serve(context, caller, &|_| Ok(false), |call| operation.perform(call)) {
        Err(error) if matches!(error.variant(), Some(VaultError::Locked)) => {
            key::unlock_on_demand(context)?.request(context, caller, operation)
        }
        outcome => outcome,
    }
}

/// As [`call`], while a confined command runs. It could have planted any program since it started, so this looks for
/// none: it asks on the `screen` that was chosen before, and unlocks nothing.
pub fn call_from_shield<T: Operation>(
    screen: Option<Screen>,
    context: &Context,
    caller: &Caller,
    operation: T,
) -> Result<T::Output> {
    if let Some(connection) = background::connect(&context.home)? {
        return connection.request(context, caller, operation);
    }
    let keeper = Keeper::new(vault_in(&context.home), Grants::InFile(context.home.clone()), screen.into());
    keeper.serve(context, caller, &|_| Ok(false), |call| operation.perform(call))
}

/// Performs an operation that releases nothing in this process, so that it needs no unlock.
pub fn call_here<T: Operation>(context: &Context, caller: &Caller, operation: T) -> Result<T::Output> {
    let keeper = Keeper::in_this_process(vault_in(&context.home), &context.home, None);
    keeper.serve(context, caller, &|_| Ok(false), |call| operation.perform(call))
}

pub(crate) fn vault_in(home: &Home) -> Vault {
    Vault::new(home.path("vault"))
}

/// This process's desktop, unless its user could swap the programs that ask there.
pub(crate) fn fixed_screen() -> Option<Screen> {
    Screen::desktop().filter(|screen| !screen.is_replaceable())
}

impl Keeper {
    pub fn in_this_process(vault: Vault, home: &Home, screen: Option<Screen>) -> Self {
        let screen = screen.map_or_else(OnceLock::new, |screen| Some(screen).into());
        Self::new(vault, Grants::InFile(home.clone()), screen)
    }

    /// Its screen is chosen now, and never again.
    pub fn in_background(vault: Vault) -> Self {
        Self::new(vault, Grants::InMemory(Default::default()), fixed_screen().into())
    }

    fn new(vault: Vault, grants: Grants, screen: OnceLock<Option<Screen>>) -> Self {
        Self { vault, grants, has_told_unallowed: false.into(), last_dialog_failed: false.into(), screen }
    }

    pub fn shows_dialogs(&self) -> bool {
        self.screen().is_some() && !self.last_dialog_failed.load(Ordering::Relaxed)
    }

    pub fn screen(&self) -> Option<&Screen> {
        self.screen.get_or_init(Screen::desktop).as_ref()
    }

    /// Does `work` for a caller that is this process.
    pub fn serve<R>(
        &self,
        context: &Context,
        caller: &Caller,
        proves_owner: &dyn Fn(Purpose) -> Result<bool>,
        work: impl FnOnce(&Call) -> Result<R>,
    ) -> Result<R> {
        let mut caller = caller.clone();
        caller.session = process::session_of(std::process::id());
        work(&self.call(context, &caller, proves_owner))
    }

    pub fn call<'a>(
        &'a self,
        context: &'a Context,
        caller: &'a Caller,
        proves_owner: &'a dyn Fn(Purpose) -> Result<bool>,
    ) -> Call<'a> {
        Call { keeper: self, context, caller, proves_owner, team: team::TeamCache::default(), whereabouts: None }
    }
}

impl Call<'_> {
    pub(crate) fn vault(&self) -> &Vault {
        &self.keeper.vault
    }

    pub(crate) fn note(&self, text: impl AsRef<str>) {
        self.context.ui.note(text.as_ref());
    }

    /// Fails in a way that makes [`call`] unlock the vault and try again.
    pub(crate) fn require_unlocked(&self) -> Result<()> {
        if self.vault().is_locked() { Err(VaultError::Locked.into()) } else { Ok(()) }
    }
}
