//! One-time links: their keys, their payloads, and reading one out of pasted text.
//!
//! `docs/link-formats.md` gives every byte. The server decides who gets a ciphertext and how often;
//! this module only ensures that nobody without the link can read or forge one.

mod ask;
mod key;
mod payload;
mod reader;
#[cfg(test)]
mod tests;
mod unescape;

use hush_api::Token;
use secrecy::SecretString;
use zeroize::Zeroizing;

pub use ask::{AskFragment, Asker};
pub use key::{Key, RichKey};
pub use payload::{Entry, Header, Payload, Unreadable};
pub use reader::{BadLink, Found, MAX_TEXT_BYTES, read};

use crate::{BaseUrl, crypto};

#[derive(PartialEq, Eq)]
pub struct Link {
    pub server: BaseUrl,
    pub id: Token,
    pub fragment: Fragment,
}

/// What follows the `#`, by the kind of link.
#[derive(PartialEq, Eq)]
pub enum Fragment {
    Plain(Key),
    Rich(Key),
    Ask(AskFragment),
}

impl Link {
    pub fn to_text(&self) -> SecretString {
        let (path, fragment) = match &self.fragment {
            Fragment::Plain(key) => ('s', key.encode()),
            Fragment::Rich(key) => ('x', key.encode()),
            Fragment::Ask(fragment) => ('a', fragment.encode()),
        };
        format!("{}/{path}/{}#{}", self.server, self.id.encode(), *fragment).into()
    }
}

fn derive(secret: &[u8], label: &str) -> Zeroizing<[u8; 32]> {
    crypto::hkdf(secret, b"hush/link/v1", label.as_bytes())
}

fn derive_token(secret: &[u8], label: &str) -> Token {
    Token::from(*derive(secret, label))
}
