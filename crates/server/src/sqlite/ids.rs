//! Ids that say where their row is, so that links need no index in random order.
//!
//! ```text
//! id = nonce (24 random bytes) ‖ row number XOR the first 8 bytes of HMAC-SHA256(the store's key, nonce)
//! ```
//!
//! The nonce makes an id unguessable, and is compared with the row's. The mask keeps row numbers, which would tell
//! how many links there are, from whoever holds an id.

use aws_lc_rs::hmac;
use hush_api::Token;

pub type Nonce = [u8; 24];

#[derive(Clone, Copy)]
pub struct Place {
    pub row: i64,
    pub nonce: Nonce,
}

pub struct Ids(hmac::Key);

impl Ids {
    pub fn new(key: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, key))
    }

    pub fn id(&self, Place { row, nonce }: Place) -> Token {
        let mut id = [0; 32];
        id[..24].copy_from_slice(&nonce);
        id[24..].copy_from_slice(&(row ^ self.mask(&nonce)).to_be_bytes());
        id.into()
    }

    pub fn place(&self, id: &Token) -> Place {
        let nonce = std::array::from_fn(|index| id.as_bytes()[index]);
        Place { row: number(&id.as_bytes()[24..]) ^ self.mask(&nonce), nonce }
    }

    fn mask(&self, nonce: &Nonce) -> i64 {
        number(hmac::sign(&self.0, nonce).as_ref())
    }
}

fn number(bytes: &[u8]) -> i64 {
    i64::from_be_bytes(std::array::from_fn(|index| bytes[index]))
}
