//! Opens age's X25519 stanza on aws-lc.
//!
//! `hush run` opens one for each secret. The age crate's own identity takes several times as long:
//! its X25519 is portable code, and it computes its public key again for every file.
//!
//! ```text
//! -> X25519 base64(share)
//! ChaCha20-Poly1305(file key), under HKDF-SHA256(X25519(key, share), salt = share ‖ public key, LABEL)
//! ```

use age::DecryptError;
use age_core::format::{FILE_KEY_BYTES, FileKey, Stanza};
use age_core::primitives::{aead_decrypt, bech32_decode, hkdf_into};
use aws_lc_rs::agreement::{self, PrivateKey, PublicKey, UnparsedPublicKey, X25519};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use secrecy::ExposeSecret;
use zeroize::Zeroizing;

const LABEL: &[u8] = b"age-encryption.org/v1/X25519";

pub(crate) struct Opener {
    private: PrivateKey,
    public: PublicKey,
}

impl Opener {
    /// From the `AGE-SECRET-KEY-1…` of an X25519 identity.
    pub(crate) fn new(identity: &str) -> Option<Self> {
        let secret: Zeroizing<Vec<u8>> =
            bech32_decode(identity, drop, |_| Ok(()), |_, bytes| Ok(Zeroizing::new(bytes.collect()))).ok()?;
        let private = PrivateKey::from_private_key(&X25519, &secret).ok()?;
        Some(Self { public: private.compute_public_key().ok()?, private })
    }

    fn open(&self, stanza: &Stanza) -> Option<FileKey> {
        let ("X25519", [share]) = (stanza.tag.as_str(), &stanza.args[..]) else { return None };
        let share = STANDARD_NO_PAD.decode(share).ok()?;
        let mut key = Zeroizing::new([0; 32]);
        // This refuses a share of small order, whose shared secret is zero.
        agreement::agree(&self.private, UnparsedPublicKey::new(&X25519, &share), (), |shared| {
            hkdf_into(&[&share, self.public.as_ref()].concat(), LABEL, shared, &mut key);
            Ok(())
        })
        .ok()?;
        let file_key = aead_decrypt(&key, FILE_KEY_BYTES, &stanza.body).ok()?;
        Some(FileKey::init_with_mut(|bytes| bytes.copy_from_slice(file_key.expose_secret())))
    }
}

impl age::Identity for Opener {
    fn unwrap_stanza(&self, stanza: &Stanza) -> Option<Result<FileKey, DecryptError>> {
        self.open(stanza).map(Ok)
    }
}

#[cfg(test)]
mod tests {
    use age_core::primitives::{aead_encrypt, hkdf};

    use super::*;

    #[test]
    fn a_stanza_that_anyone_could_open_is_refused() {
        #[allow(deprecated)]
        let opener = Opener::new(age::x25519::Identity::generate().to_string().expose_secret()).unwrap();
        let zero = [0; 32];
        let key = hkdf(&[&zero, opener.public.as_ref()].concat(), LABEL, &zero);
        let body = aead_encrypt(&key, &[7; FILE_KEY_BYTES]);
        assert!(
            opener.open(&Stanza { tag: "X25519".into(), args: vec![STANDARD_NO_PAD.encode(zero)], body }).is_none()
        );
    }
}
