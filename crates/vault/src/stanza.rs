//! Opens age's X25519 stanza (<https://c2sp.org/age#x25519-recipient-stanza>) on aws-lc.
//!
//! `hush run` opens one for each secret. The age crate's own identity takes several times as long:
//! its X25519 is portable code, and it computes its public key again for every file.
//!
//! ```text
//! -> X25519 base64(share)
//! ChaCha20-Poly1305(file key), under HKDF-SHA256(X25519(key, share), salt = share ‖ public key, LABEL)
//! ```

use age::DecryptError::{self, InvalidHeader};
use age_core::format::{FILE_KEY_BYTES, FileKey, Stanza};
use age_core::primitives::{aead_decrypt, bech32_decode, hkdf_into};
use aws_lc_rs::agreement::{self, PrivateKey, PublicKey, UnparsedPublicKey, X25519};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use secrecy::ExposeSecret;
use zeroize::Zeroizing;

const TAG: &str = "X25519";
const LABEL: &[u8] = b"age-encryption.org/v1/X25519";
/// The file key and its Poly1305 tag.
const BODY_BYTES: usize = FILE_KEY_BYTES + 16;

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

    /// `None` if the stanza is for another key.
    fn open(&self, stanza: &Stanza) -> Result<Option<FileKey>, DecryptError> {
        let ([share], BODY_BYTES) = (&stanza.args[..], stanza.body.len()) else { return Err(InvalidHeader) };
        // aws-lc would take a share in DER too, which age does not.
        let share = STANDARD_NO_PAD.decode(share).ok().filter(|share| share.len() == 32).ok_or(InvalidHeader)?;
        let mut key = Zeroizing::new([0; 32]);
        // This refuses a share of small order, whose shared secret is zero.
        agreement::agree(&self.private, UnparsedPublicKey::new(&X25519, &share), InvalidHeader, |shared| {
            hkdf_into(&[&share, self.public.as_ref()].concat(), LABEL, shared, &mut key);
            Ok(())
        })?;
        let file_key = aead_decrypt(&key, FILE_KEY_BYTES, &stanza.body).ok();
        Ok(file_key.map(|file_key| FileKey::init_with_mut(|bytes| bytes.copy_from_slice(file_key.expose_secret()))))
    }
}

impl age::Identity for Opener {
    fn unwrap_stanza(&self, stanza: &Stanza) -> Option<Result<FileKey, DecryptError>> {
        if stanza.tag == TAG { self.open(stanza).transpose() } else { None }
    }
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
