//! All that the keeper can be asked to do. Each operation is data, so that it can cross the socket.

mod adopt;
mod asks;
mod bind;
mod compare;
mod confirm;
mod copy;
mod credential;
mod edit;
mod forward;
mod grants;
mod history;
mod manage;
mod pairing;
mod plan;
mod read;
mod receive;
mod references;
mod run;
mod shield;
mod store;
mod team;
mod values;

use hush_base::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

pub use self::adopt::Adopt;
pub use self::asks::{AskSecrets, ForgetAsksBut, KeepAsk, KeyToPrintAnswer, StoreKeptAnswer};
pub use self::bind::{Bind, BindKnown};
pub use self::compare::{Compare, Comparison};
pub use self::confirm::{Confirm, ConfirmTool, WhoApproves};
pub use self::copy::CopyOrMove;
pub use self::credential::Credential;
pub use self::edit::{BeginEdit, SaveEdit};
pub use self::forward::{Forward, Share, Unshare};
pub use self::grants::{Allow, ListGrants, Revoke};
pub use self::history::{History, Purge, Undo, Undone};
pub use self::manage::{ListSets, Mark, MarkChange, Remove, SetRule};
pub use self::pairing::{ListPairings, Pair, Unpair};
pub use self::read::{Purpose, Read};
pub use self::receive::{Receive, ReceiveAnswer, ReceiveAside, Received};
pub use self::run::Variable;
pub use self::shield::{Admit, ConfirmRequest, KeptSet, Provision};
pub use self::store::{Reservation, Reserve, Store, Stored};
pub use self::team::{
    AddMember, Added, DropMovedSets, InitTeam, JoinTeam, Joined, ListTeam, MemberInfo, Newcomer, Removal, RemoveMember,
    TeamInfo,
};
pub use self::values::NewValue;
use crate::background::wire;
use crate::{Call, Run, Shield};

pub trait Operation: Into<AnyOperation> {
    type Output: Serialize + DeserializeOwned;

    /// Whether a person at a terminal is offered a passphrase first, if there is no vault yet.
    const MAY_MAKE_VAULT: bool = false;

    /// Where it needs a locked vault's key, it fails with `VaultError::Locked` before it has done anything.
    fn perform(&self, call: &Call) -> Result<Self::Output>;
}

macro_rules! requests {
    ($($operation:ident),* $(,)?) => {
        /// Any operation, as it crosses the socket.
        #[derive(Serialize, Deserialize)]
        pub enum AnyOperation {
            $($operation($operation),)*
        }

        impl AnyOperation {
            /// Performs it, and encodes its output.
            pub(crate) fn perform(&self, call: &Call) -> Result<Zeroizing<Vec<u8>>> {
                match self {
                    $(Self::$operation(operation) => operation.perform(call).map(|output| wire::encode(&output)),)*
                }
            }
        }

        $(impl From<$operation> for AnyOperation {
            fn from(operation: $operation) -> Self {
                Self::$operation(operation)
            }
        })*
    };
}

requests! {
    Admit, Allow, Bind, BindKnown, Confirm, ConfirmRequest, ConfirmTool, ForgetAsksBut, Forward, KeepAsk, KeyToPrintAnswer, ListGrants, ListPairings, ListSets,
    Mark, Pair, Read, Receive, ReceiveAnswer, ReceiveAside, Remove, Reserve, Revoke, Run, SetRule, Share, Shield, Store, StoreKeptAnswer, Unpair,
    Unshare, WhoApproves,
    AddMember, DropMovedSets, InitTeam, JoinTeam, ListTeam, RemoveMember,
    Adopt, BeginEdit, Compare, CopyOrMove, Credential, History, Purge, SaveEdit, Undo,
}
