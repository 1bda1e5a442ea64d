//! The private keys of open asks. Whoever has one can read its answer, so a sealed vault keeps them.

use hush_api::Token;
use hush_base::{Error, Result};
use hush_proto::link::Asker;
use hush_vault::SecretRef;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::{Received, Reservation};
use crate::gate::Action;
use crate::{Call, KeeperError, Operation, key};

/// An ask's key, and where its answer may go. They are kept together, so that no program can send the answer elsewhere.
#[derive(Clone, Serialize, Deserialize)]
pub struct AskSecrets {
    pub key: Asker,
    pub names: Vec<SecretRef>,
    pub reservation: Reservation,
}

/// Keeps an ask's secrets if the vault is sealed, and says whether it did. This needs no key.
#[derive(Serialize, Deserialize)]
pub struct KeepAsk {
    pub handle: String,
    pub secrets: AskSecrets,
}

/// Drops what is kept of every ask but these.
#[derive(Serialize, Deserialize)]
pub struct ForgetAsksBut(pub Vec<String>);

/// Opens the answer to an ask that the vault keeps, and stores it. The caller never sees it.
#[derive(Serialize, Deserialize)]
pub struct StoreKeptAnswer {
    pub handle: String,
    pub id: Token,
    /// The names as the question showed them.
    pub shown_names: Vec<String>,
    pub ciphertext: Vec<u8>,
}

/// The key of a kept ask that has no names, once a person allows its answer to be printed.
#[derive(Serialize, Deserialize)]
pub struct KeyToPrintAnswer(pub String);

impl Operation for KeepAsk {
    type Output = bool;

    fn perform(&self, call: &Call) -> Result<bool> {
        if call.vault().is_sealed() {
            let json = Zeroizing::new(serde_json::to_vec(&self.secrets).map_err(Error::failed)?);
            call.vault().keep_ask(&self.handle, &json)?;
        }
        Ok(call.vault().is_sealed())
    }
}

impl Operation for ForgetAsksBut {
    type Output = ();

    fn perform(&self, call: &Call) -> Result<()> {
        Ok(call.vault().forget_asks_but(&self.0)?)
    }
}

impl Operation for StoreKeptAnswer {
    /// Each name that was answered, and where its value is now.
    type Output = Vec<(SecretRef, SecretRef)>;

    fn perform(&self, call: &Call) -> Result<Self::Output> {
        let AskSecrets { key, names, reservation } = kept(call, &self.handle)?;
        let refused = |why: String| KeeperError::BadAnswer { handle: self.handle.clone(), why };
        let payload =
            key.open_answer(&self.id, &self.shown_names, &self.ciphertext).map_err(|why| refused(why.to_string()))?;
        let values = Received::from_answer(&payload, &names).ok_or_else(|| refused("it has other names".into()))?;
        call.receive_answer(&reservation, &values)
    }
}

impl Operation for KeyToPrintAnswer {
    type Output = Asker;

    fn perform(&self, call: &Call) -> Result<Asker> {
        let Self(handle) = self;
        let AskSecrets { key, names, .. } = kept(call, handle)?;
        if !names.is_empty() {
            return Err(KeeperError::BadAnswer { handle: handle.clone(), why: "it belongs in the vault".into() }.into());
        }
        call.permit(&Action::PrintAnswer { handle }, &[]).map(|()| key)
    }
}

fn kept(call: &Call, handle: &str) -> Result<AskSecrets> {
    #[expect(clippy::disallowed_methods, reason = "this is the one place that reads it, and it stays in the keeper")]
    let json = call.vault().ask(handle, key::for_one_use(call)?.as_ref())?;
    serde_json::from_slice(&json)
        .map_err(|_| KeeperError::BadAnswer { handle: handle.into(), why: "its key is damaged".into() }.into())
}
