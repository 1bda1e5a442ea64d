//! A device's two key pairs: X25519, which messages are sealed to, and Ed25519, which signs them.
//!
//! ```text
//! hush_pk_   base64url of the X25519 public key
//! hush_spk_  base64url of the Ed25519 public key
//! hush_sk_   base64url of the X25519 public key, then its private key
//! ```

use std::fmt;
use std::str::FromStr;

use aws_lc_rs::digest::{SHA512, digest};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hush_api::{b64u, random};
use serde::{Deserialize, Serialize};
use x25519_dalek::{PublicKey, SharedSecret, StaticSecret};
use zeroize::Zeroizing;

const PRIVATE_PREFIX: &str = "hush_sk_";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a hush key")]
pub struct BadKey;

macro_rules! public_key {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(pub(super) [u8; 32]);

        impl FromStr for $name {
            type Err = BadKey;

            fn from_str(text: &str) -> Result<Self, BadKey> {
                text.strip_prefix($prefix).and_then(b64u::decode_array).map(Self).ok_or(BadKey)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, b64u::encode(self.0))
            }
        }

        impl TryFrom<String> for $name {
            type Error = BadKey;

            fn try_from(text: String) -> Result<Self, BadKey> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(key: $name) -> Self {
                key.to_string()
            }
        }
    };
}

public_key!(
    /// What a message is sealed to.
    SealKey,
    "hush_pk_"
);
public_key!(
    /// What a signature is checked with. It is what identifies a device.
    SignKey,
    "hush_spk_"
);

impl SignKey {
    pub(super) fn signed(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .and_then(|key| key.verify_strict(message, &Signature::from_bytes(signature)))
            .is_ok()
    }
}

/// The public half of a device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    pub x: SealKey,
    pub spk: SignKey,
}

/// The private key that opens what was sealed to its [`SealKey`].
pub struct OpenKey {
    secret: StaticSecret,
    public: SealKey,
}

impl OpenKey {
    pub fn generate() -> Self {
        Self::from(random::<32>())
    }

    pub fn public(&self) -> SealKey {
        self.public
    }

    /// `None` for a low-order point, which would make the secret public.
    pub(super) fn agree(&self, other: &SealKey) -> Option<SharedSecret> {
        Some(self.secret.diffie_hellman(&other.0.into())).filter(SharedSecret::was_contributory)
    }
}

impl From<[u8; 32]> for OpenKey {
    fn from(bytes: [u8; 32]) -> Self {
        let secret = StaticSecret::from(bytes);
        Self { public: SealKey(PublicKey::from(&secret).to_bytes()), secret }
    }
}

pub struct Device {
    opener: OpenKey,
    signer: SigningKey,
}

/// `relay/device.json`.
#[derive(Serialize, Deserialize)]
struct DeviceFile {
    x: Zeroizing<String>,
    seed: Zeroizing<String>,
}

impl Device {
    pub fn generate() -> Self {
        Self { opener: OpenKey::generate(), signer: SigningKey::from_bytes(&random()) }
    }

    pub fn from_json(json: &[u8]) -> Result<Self, BadKey> {
        let file: DeviceFile = serde_json::from_slice(json).map_err(|_| BadKey)?;
        let pair = file.x.strip_prefix(PRIVATE_PREFIX).and_then(b64u::decode_array::<64>);
        let pair = Zeroizing::new(pair.ok_or(BadKey)?);
        let seed = Zeroizing::new(b64u::decode_array(&*file.seed).ok_or(BadKey)?);
        let opener = OpenKey::from(*pair.last_chunk::<32>().ok_or(BadKey)?);
        if !pair.starts_with(&opener.public.0) {
            return Err(BadKey);
        }
        Ok(Self { opener, signer: SigningKey::from_bytes(&seed) })
    }

    pub fn to_json(&self) -> Zeroizing<Vec<u8>> {
        let pair = Zeroizing::new([self.opener.public.0.as_slice(), self.opener.secret.as_bytes()].concat());
        let file = DeviceFile {
            x: [PRIVATE_PREFIX, &Zeroizing::new(b64u::encode(&pair))].concat().into(),
            seed: b64u::encode(self.signer.as_bytes()).into(),
        };
        serde_json::to_vec(&file).expect("two strings serialise").into()
    }

    pub fn identity(&self) -> Identity {
        Identity { x: self.opener.public, spk: SignKey(self.signer.verifying_key().to_bytes()) }
    }

    pub fn opener(&self) -> &OpenKey {
        &self.opener
    }

    /// Signs exactly these bytes. The caller supplies the prefix that says what they are.
    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.signer.sign(message).to_bytes()
    }
}

/// Sixty digits that two paired devices both show.
pub fn safety_number(one: &SignKey, other: &SignKey) -> String {
    let hash = digest(&SHA512, &[b"hush/safety-number/v1".as_slice(), &one.min(other).0, &one.max(other).0].concat());
    let words = hash.as_ref().as_chunks().0.iter().take(12);
    words.map(|word| format!("{:05}", u32::from_be_bytes(*word) % 100_000)).collect::<Vec<_>>().join(" ")
}
