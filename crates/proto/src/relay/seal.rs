//! Encryption to a public key.
//!
//! ```text
//! key = HKDF-SHA256(X25519(ephemeral, recipient), salt = epk ‖ recipient, info = "hush/relay/v1/seal")
//! ct, tag = AES-256-GCM(key, random iv, aad = "hush/relay/v1|seal|" ‖ recipient)
//! ```
//!
//! Anyone can seal, so an envelope says nothing of its sender: the signature inside does.

use hush_api::b64u;
use serde::{Deserialize, Serialize};
use x25519_dalek::SharedSecret;
use zeroize::Zeroizing;

use super::{BadKey, OpenKey, Rejection, SealKey};
use crate::crypto::{self, TAG_LEN};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Envelope {
    v: u32,
    epk: String,
    iv: String,
    ct: String,
    tag: String,
}

impl Envelope {
    /// Fails where `recipient` is a low-order point, to which nothing can be sealed.
    pub fn seal(plaintext: &[u8], recipient: &SealKey) -> Result<Self, BadKey> {
        let ephemeral = OpenKey::generate();
        let epk = ephemeral.public();
        let key = derive(&ephemeral.agree(recipient).ok_or(BadKey)?, &epk, recipient);
        let mut data = plaintext.to_vec();
        let (iv, tag) = crypto::encrypt(&key, &aad(recipient), &mut data);
        let [epk, iv, ct, tag] = [epk.0.as_slice(), &iv, &data, &tag].map(b64u::encode);
        Ok(Self { v: VERSION, epk, iv, ct, tag })
    }

    pub fn from_wire(wire: &str) -> Result<Self, Rejection> {
        serde_json::from_str(wire).map_err(|_| Rejection::NotSealed)
    }

    pub fn to_wire(&self) -> String {
        serde_json::to_string(self).expect("strings serialise")
    }

    pub fn open(&self, opener: &OpenKey) -> Result<Zeroizing<Vec<u8>>, Rejection> {
        self.decrypt(opener).filter(|_| self.v == VERSION).ok_or(Rejection::DoesNotOpen)
    }

    fn decrypt(&self, opener: &OpenKey) -> Option<Zeroizing<Vec<u8>>> {
        let (epk, recipient) = (SealKey(b64u::decode_array(&self.epk)?), opener.public());
        let key = derive(&opener.agree(&epk)?, &epk, &recipient);
        let mut data = Zeroizing::new(b64u::decode(&self.ct)?);
        data.extend(b64u::decode_array::<TAG_LEN>(&self.tag)?);
        let length = crypto::decrypt(&key, b64u::decode_array(&self.iv)?, &aad(&recipient), &mut data)?.len();
        data.truncate(length);
        Some(data)
    }
}

fn derive(shared: &SharedSecret, epk: &SealKey, recipient: &SealKey) -> Zeroizing<[u8; 32]> {
    crypto::hkdf(shared.as_bytes(), &[epk.0, recipient.0].concat(), b"hush/relay/v1/seal")
}

fn aad(recipient: &SealKey) -> Vec<u8> {
    [b"hush/relay/v1|seal|".as_slice(), &recipient.0].concat()
}
