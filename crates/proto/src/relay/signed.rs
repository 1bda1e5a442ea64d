//! What is inside a seal: `{"body": JSON text, "sig": base64url}`.
//!
//! The signature is Ed25519 over `"hush/relay/v1/" ‖ t ‖ "\n" ‖ body`, where `t` is the body's own
//! field. So no kind of message can pass for another, and the bytes are never re-serialised.

use hush_api::b64u;
use hush_api::relay::PROTOCOL;
use serde::{Deserialize, Serialize};

use super::json::{canonical, parse};
use super::seal::Envelope;
use super::{BadKey, Device, Rejection, SealKey, SignKey};

#[derive(Serialize, Deserialize)]
struct Signed {
    body: String,
    sig: String,
}

/// A message whose signature holds.
pub(super) struct Message {
    pub kind: String,
    pub body: String,
}

impl Message {
    pub fn new(kind: &str, fields: &impl Serialize) -> Self {
        #[derive(Serialize)]
        struct Tagged<'a, T> {
            t: &'a str,
            #[serde(flatten)]
            fields: T,
        }
        Self { kind: kind.into(), body: canonical(&Tagged { t: kind, fields }) }
    }

    pub fn seal(&self, sender: &Device, recipient: &SealKey) -> Result<String, BadKey> {
        let signed = Signed { body: self.body.clone(), sig: b64u::encode(sender.sign(&self.signed_bytes())) };
        Ok(Envelope::seal(canonical(&signed).as_bytes(), recipient)?.to_wire())
    }

    pub fn open(wire: &str, recipient: &Device, sender: &SignKey) -> Result<Self, Rejection> {
        #[derive(Deserialize)]
        struct Tag {
            t: String,
        }
        let plaintext = Envelope::from_wire(wire)?.open(recipient.opener())?;
        let Signed { body, sig } = serde_json::from_slice(&plaintext).map_err(|_| Rejection::Malformed)?;
        let message = Self { kind: parse::<Tag>(&body)?.t, body };
        match b64u::decode_array(sig) {
            Some(signature) if sender.signed(&message.signed_bytes(), &signature) => Ok(message),
            _ => Err(Rejection::BadSignature),
        }
    }

    fn signed_bytes(&self) -> Vec<u8> {
        format!("{PROTOCOL}/{}\n{}", self.kind, self.body).into_bytes()
    }
}
