//! Getting the vault's key from its owner, and changing how it is kept.
//!
//! A passphrase is only ever typed into the command that asks for it. It never crosses the keeper's socket, where
//! another program could be listening.

mod passphrase;
mod protect;
mod recover;
mod unlock;

use hush_base::Result;
use hush_vault::{Key, StoredKey};

pub(crate) use self::passphrase::Purpose;
use self::passphrase::unwrap_for;
pub(crate) use self::protect::offer_protection;
pub use self::protect::{NewProtection, protect};
pub use self::recover::recover;
pub(crate) use self::unlock::unlock_on_demand;
pub use self::unlock::{DEFAULT_LIFE, State, lock, state, unlock};
use crate::Call;

pub const FILE_KEY_NOTICE: &str = "the vault's key is a file that any program of yours can read, an agent too; `hush vault protect` gives it a passphrase";

/// The key for one use of a vault that has no seal: from its file, or for the passphrase. An unlocked vault has its own.
pub(crate) fn for_one_use(call: &Call) -> Result<Option<Key>> {
    if call.vault().is_sealed() {
        return Ok(None);
    }
    match call.vault().stored_key()? {
        StoredKey::Plain(key) => Ok(Some(key)),
        StoredKey::Wrapped(wrapped) => {
            let _turn = unlock::take_turn(call.context)?;
            passphrase::unwrap(call.context, &wrapped).map(Some)
        }
    }
}
