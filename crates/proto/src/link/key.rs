//! The key of a plain or rich link, and what is derived from it.
//!
//! A plain ciphertext is base64url of nonce (12) ‖ AES-256-GCM ‖ tag (16), under the key itself.

use std::num::NonZeroU32;

use aws_lc_rs::pbkdf2;
use hush_api::{Token, b64u};
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use super::{Header, Payload, Unreadable, derive, derive_token};
use crate::crypto::{self, NONCE_LEN};

const PASSPHRASE_ROUNDS: NonZeroU32 = NonZeroU32::new(600_000).unwrap();

#[derive(PartialEq, Eq)]
pub struct Key(Zeroizing<[u8; 32]>);

/// What a rich link's envelope is sealed under: its key, with its passphrase if it has one.
pub struct RichKey {
    envelope_key: Zeroizing<[u8; 32]>,
    pub passphrase_proof: Option<Token>,
}

impl Key {
    pub fn random() -> Self {
        Self(Zeroizing::new(hush_api::random()))
    }

    pub fn decode(text: &str) -> Option<Self> {
        b64u::decode_array(text).map(Zeroizing::new).map(Self)
    }

    pub fn encode(&self) -> Zeroizing<String> {
        Zeroizing::new(b64u::encode(self.0.as_slice()))
    }

    pub fn plain_proof(&self) -> Token {
        derive_token(&*self.0, "proof")
    }

    pub fn seal_plain(&self, text: &[u8]) -> String {
        let mut body = text.to_vec();
        let (nonce, tag) = crypto::encrypt(&self.0, &[], &mut body);
        b64u::encode([&nonce[..], &body, &tag].concat())
    }

    pub fn open_plain(&self, ciphertext: &str) -> Result<Payload, Unreadable> {
        let mut bytes = Zeroizing::new(b64u::decode(ciphertext).ok_or(Unreadable::Undecryptable)?);
        let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>().ok_or(Unreadable::Undecryptable)?;
        let text = crypto::decrypt(&self.0, *nonce, &[], sealed).ok_or(Unreadable::Undecryptable)?;
        Ok(Payload::text(text))
    }

    pub fn rich_proof(&self) -> Token {
        derive_token(&*self.0, "rich/proof")
    }

    /// Slow on purpose when there is a passphrase.
    pub fn rich(&self, passphrase: Option<&str>) -> RichKey {
        let stretched = passphrase.map(|passphrase| self.stretch(passphrase));
        let secret = Zeroizing::new([&self.0[..], stretched.as_ref().map_or(&[], |bytes| &bytes[..])].concat());
        RichKey {
            envelope_key: derive(&secret, "rich/key"),
            passphrase_proof: passphrase.map(|_| derive_token(&secret, "rich/passphrase")),
        }
    }

    fn stretch(&self, passphrase: &str) -> Zeroizing<[u8; 32]> {
        let composed = Zeroizing::new(passphrase.nfc().collect::<String>());
        let salt = derive(&*self.0, "rich/salt");
        let mut stretched = Zeroizing::new([0; 32]);
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, PASSPHRASE_ROUNDS, &*salt, composed.as_bytes(), &mut *stretched);
        stretched
    }
}

impl RichKey {
    pub fn seal(&self, payload: Payload) -> Vec<u8> {
        payload.seal(&self.envelope_key)
    }

    pub fn open(&self, envelope: Vec<u8>) -> Result<Payload, Unreadable> {
        let payload = Payload::open(&self.envelope_key, envelope)?;
        match payload.header() {
            Header::Question { .. } => Err(Unreadable::WrongKind),
            _ => Ok(payload),
        }
    }
}
