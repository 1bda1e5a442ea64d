//! Seals and opens age's X25519 stanza (<https://c2sp.org/age#x25519-recipient-stanza>) on aws-lc.
//!
//! A set has one for each secret. The age crate's own keys take several times as long: its X25519 is
//! portable code, and its identity computes the public key again for every file.
//!
//! ```text
//! -> X25519 base64(share)
//! ChaCha20-Poly1305(file key), under HKDF-SHA256(X25519(key, share), salt = share ‖ public key, LABEL)
//! ```

use std::collections::HashSet;
use std::io;

use age::DecryptError::{self, InvalidHeader};
use age::EncryptError;
use age_core::format::{FILE_KEY_BYTES, FileKey, Stanza};
use age_core::primitives::{aead_decrypt, aead_encrypt, bech32_decode, hkdf_into};
use aws_lc_rs::agreement::{self, PrivateKey, PublicKey, UnparsedPublicKey, X25519};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use secrecy::ExposeSecret;
use zeroize::Zeroizing;

const TAG: &str = "X25519";
const LABEL: &[u8] = b"age-encryption.org/v1/X25519";
/// The file key and its Poly1305 tag.
const BODY_BYTES: usize = FILE_KEY_BYTES + 16;

/// A public key.
#[derive(PartialEq)]
pub(crate) struct Sealer(Vec<u8>);

impl Sealer {
    /// From the `age1…` of an X25519 recipient.
    pub(crate) fn new(recipient: &str) -> Option<Self> {
        key_bytes(recipient).map(|public| Self(public.to_vec()))
    }

    fn seal(&self, file_key: &FileKey) -> Option<Stanza> {
        let mut secret = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *secret).ok()?;
        let one_time = PrivateKey::from_private_key(&X25519, &*secret).ok()?;
        let share = one_time.compute_public_key().ok()?;
        let key = wrapping_key(&one_time, &self.0, [share.as_ref(), &self.0])?;
        let body = aead_encrypt(&key, file_key.expose_secret());
        Some(Stanza { tag: TAG.into(), args: vec![STANDARD_NO_PAD.encode(share)], body })
    }
}

impl age::Recipient for Sealer {
    fn wrap_file_key(&self, file_key: &FileKey) -> Result<(Vec<Stanza>, HashSet<String>), EncryptError> {
        let stanza = self.seal(file_key).ok_or_else(|| io::Error::other("no key can be agreed with the vault's"))?;
        Ok((vec![stanza], HashSet::new()))
    }
}

pub(crate) struct Opener {
    private: PrivateKey,
    public: PublicKey,
}

impl Opener {
    /// From the `AGE-SECRET-KEY-1…` of an X25519 identity.
    pub(crate) fn new(identity: &str) -> Option<Self> {
        let private = PrivateKey::from_private_key(&X25519, &key_bytes(identity)?).ok()?;
        Some(Self { public: private.compute_public_key().ok()?, private })
    }

    /// `None` if the stanza is for another key.
    fn open(&self, stanza: &Stanza) -> Result<Option<FileKey>, DecryptError> {
        let ([share], BODY_BYTES) = (&stanza.args[..], stanza.body.len()) else { return Err(InvalidHeader) };
        // aws-lc would take a share in DER too, which age does not.
        let share = STANDARD_NO_PAD.decode(share).ok().filter(|share| share.len() == 32).ok_or(InvalidHeader)?;
        let key = wrapping_key(&self.private, &share, [&share, self.public.as_ref()]).ok_or(InvalidHeader)?;
        let file_key = aead_decrypt(&key, FILE_KEY_BYTES, &stanza.body).ok();
        Ok(file_key.map(|file_key| FileKey::init_with_mut(|bytes| bytes.copy_from_slice(file_key.expose_secret()))))
    }
}

impl age::Identity for Opener {
    fn unwrap_stanza(&self, stanza: &Stanza) -> Option<Result<FileKey, DecryptError>> {
        if stanza.tag == TAG { self.open(stanza).transpose() } else { None }
    }
}

fn key_bytes(bech32: &str) -> Option<Zeroizing<Vec<u8>>> {
    bech32_decode(bech32, drop, |_| Ok(()), |_, bytes| Ok(Zeroizing::new(bytes.collect()))).ok()
}

/// `None` if `theirs` is of small order, so that the shared secret is zero.
fn wrapping_key(ours: &PrivateKey, theirs: &[u8], salt: [&[u8]; 2]) -> Option<Zeroizing<[u8; 32]>> {
    let mut key = Zeroizing::new([0; 32]);
    let agreed = agreement::agree(ours, UnparsedPublicKey::new(&X25519, theirs), (), |shared| {
        hkdf_into(&salt.concat(), LABEL, shared, &mut key);
        Ok(())
    });
    agreed.ok().map(|()| key)
}

#[cfg(test)]
#[allow(deprecated)]
mod tests {
    use age::{Identity, Recipient, x25519};

    use super::*;

    const FILE_KEY: [u8; FILE_KEY_BYTES] = [7; FILE_KEY_BYTES];

    fn outcome(identity: &dyn Identity, stanza: &Stanza) -> Option<Option<[u8; FILE_KEY_BYTES]>> {
        identity.unwrap_stanza(stanza).map(|opened| opened.ok().map(|key| *key.expose_secret()))
    }

    #[test]
    fn the_age_crate_opens_what_it_seals_and_no_share_comes_twice() {
        let (theirs, file_key) = (x25519::Identity::generate(), FileKey::new(Box::new(FILE_KEY)));
        let ours = Sealer::new(&theirs.to_public().to_string()).unwrap();
        let [first, second] = [(); 2].map(|()| ours.seal(&file_key).unwrap());
        assert_eq!([outcome(&theirs, &first), outcome(&theirs, &second)], [Some(Some(FILE_KEY)); 2]);
        assert_ne!(first.args, second.args);
        assert!(Sealer(vec![0; 32]).wrap_file_key(&file_key).is_err());
    }

    #[test]
    fn it_opens_skips_and_rejects_what_the_age_crate_does() {
        let theirs = x25519::Identity::generate();
        let ours = Opener::new(theirs.to_string().expose_secret()).unwrap();
        let (stanzas, _) = theirs.to_public().wrap_file_key(&FileKey::new(Box::new(FILE_KEY))).unwrap();
        let Stanza { args, body, .. } = &stanzas[0];
        let check = |tag: &str, args: &[String], body: &[u8], expected| {
            let stanza = Stanza { tag: tag.into(), args: args.into(), body: body.into() };
            assert_eq!([outcome(&ours, &stanza), outcome(&theirs, &stanza)], [expected; 2], "{stanza:?}");
        };
        let (opened, skipped, rejected) = (Some(Some(FILE_KEY)), None, Some(None));
        check(TAG, args, body, opened);
        check("x25519", args, body, skipped);
        check(TAG, args, &[0; BODY_BYTES], skipped);
        check(TAG, args, &body[1..], rejected);
        check(TAG, &[], body, rejected);
        check(TAG, &[args[0].clone(), args[0].clone()], body, rejected);
        check(TAG, &[format!("{}=", args[0])], body, rejected);
        check(TAG, &[format!("{}B", &args[0][..42])], body, rejected);

        let share = STANDARD_NO_PAD.decode(&args[0]).unwrap();
        let encoded = |parts: &[&[u8]]| [STANDARD_NO_PAD.encode(parts.concat())];
        check(TAG, &encoded(&[&share[..31], &[share[31] | 0x80]]), body, skipped);
        check(TAG, &encoded(&[&share[..31]]), body, rejected);
        check(TAG, &encoded(&[b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x6e\x03\x21\x00", &share]), body, rejected);
        for small_order in [0, 1] {
            check(TAG, &encoded(&[&[small_order], &[0; 31]]), body, rejected);
        }
    }
}
