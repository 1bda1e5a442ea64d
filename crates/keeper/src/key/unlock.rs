//! Starting and ending the background keeper.

use std::fs::File;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use hush_base::journal::Event;
use hush_base::{Context, Home, Result};
use hush_vault::{Key, Protection};

use super::{passphrase, protect};
use crate::KeeperError;
use crate::background::{self, Connection, Status};
use crate::host::{fixed_screen, vault_in};

pub const DEFAULT_LIFE: Duration = Duration::from_hours(12);
const LIVES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(7 * 24);

/// How long a command waits for another to be given the passphrase.
const TURN_PATIENCE: Duration = Duration::from_secs(180);
const TURN_POLL: Duration = Duration::from_millis(20);
/// Until then the other may be asking on this very terminal, where a note would break into its prompt.
const QUIET_WAIT: Duration = Duration::from_secs(5);

/// How the vault's key is kept, and whether it is at hand.
#[derive(Debug)]
pub enum State {
    NoVault,
    FileKey,
    /// Protected by hush 0.1.0, and not yet sealed: every use asks for the passphrase.
    AsksEachTime,
    Locked,
    Unlocked(Status),
}

pub fn state(home: &Home) -> Result<State> {
    if let Some(connection) = background::connect(home)? {
        return Ok(State::Unlocked(connection.status));
    }
    let vault = vault_in(home);
    if vault.is_sealed() {
        return Ok(State::Locked);
    }
    Ok(match vault.protection()? {
        None => State::NoVault,
        Some(Protection::None) => State::FileKey,
        Some(_) => State::AsksEachTime,
    })
}

/// Unlocks the vault for `life`. With none, a keeper that is running is left as it is, unless it lacks the screen
/// that this process has.
pub fn unlock(context: &Context, life: Option<Duration>) -> Result<Status> {
    if life.is_some_and(|life| !LIVES.contains(&life)) {
        return Err(KeeperError::BadUnlockLife.into());
    }
    let _turn = take_turn(context)?;
    let key = match state(&context.home)? {
        State::Unlocked(status) if life.is_none() && (status.has_screen || fixed_screen().is_none()) => {
            return Ok(status);
        }
        State::AsksEachTime => protect::seal(context)?,
        _ => passphrase::unwrap(context, &passphrase::wrapped(context)?)?,
    };
    Ok(restart(context, &key, life.unwrap_or(DEFAULT_LIFE))?.status)
}

/// Ends the keeper, and says whether there was one.
pub fn lock(context: &Context) -> Result<bool> {
    let was_running = background::end(&context.home)?;
    if was_running {
        context.record(Event::Changed, "the vault to locked");
    }
    Ok(was_running)
}

/// However many commands need the keeper at once, one asks for the passphrase and starts it.
pub(crate) fn unlock_on_demand(context: &Context) -> Result<Connection> {
    let _turn = take_turn(context)?;
    if let Some(connection) = background::connect(&context.home)? {
        return Ok(connection);
    }
    if !std::env::current_exe().is_ok_and(|program| program.exists()) {
        return Err(KeeperError::Outdated.into());
    }
    let connection = restart(context, &passphrase::unwrap(context, &passphrase::wrapped(context)?)?, DEFAULT_LIFE)?;
    context.ui.note("the vault is unlocked for 12 hours, or until `hush lock`");
    Ok(connection)
}

/// Starts a keeper with `key`, in place of any that is running.
pub(super) fn restart(context: &Context, key: &Key, life: Duration) -> Result<Connection> {
    background::end(&context.home)?;
    let connection = background::start(context, key, life)?;
    context.record(Event::Changed, format!("the vault to unlocked, for {}", humantime::format_duration(life)));
    Ok(connection)
}

/// Waits until no other command is asking for the passphrase, since two prompts on one terminal would split it.
pub(super) fn take_turn(context: &Context) -> Result<File> {
    take_turn_in(context, "keeper/passphrase")
}

/// The same among commands for which it is an approval. One of those that is left at its prompt holds up no unlock.
pub(super) fn take_turn_to_approve(context: &Context) -> Result<File> {
    take_turn_in(context, "keeper/approval")
}

fn take_turn_in(context: &Context, queue: &str) -> Result<File> {
    let (started, mut told) = (Instant::now(), false);
    loop {
        if let Some(turn) = context.home.try_lock(queue)? {
            return Ok(turn);
        }
        if started.elapsed() > TURN_PATIENCE {
            return Err(KeeperError::UnlockPending.into());
        }
        if started.elapsed() > QUIET_WAIT && !std::mem::replace(&mut told, true) {
            context.ui.note("waiting for another command, which is asking for the vault's passphrase");
        }
        context.cancel.sleep(TURN_POLL)?;
    }
}
