//! Message encryption for Web Push (RFC 8291), in one record.
//!
//! ```text
//! salt (16) ‖ record size (4) ‖ 65 ‖ sender's one-time P-256 key (65) ‖ AES-128-GCM(message ‖ 2) ‖ tag (16)
//! ```

use aws_lc_rs::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::agreement::{ECDH_P256, PrivateKey, UnparsedPublicKey, agree};
use aws_lc_rs::error::Unspecified;

use crate::crypto::hkdf;

const RECORD_SIZE: u32 = 4096;
const LAST_RECORD: u8 = 2;

/// Fails if `browser_key` is not a point on the curve.
pub fn encrypt(message: &[u8], browser_key: &[u8; 65], auth: &[u8; 16]) -> Result<Vec<u8>, Unspecified> {
    encrypt_with(&PrivateKey::generate(&ECDH_P256)?, hush_api::random(), message, browser_key, auth)
}

fn encrypt_with(
    sender: &PrivateKey,
    salt: [u8; 16],
    message: &[u8],
    browser_key: &[u8; 65],
    auth: &[u8; 16],
) -> Result<Vec<u8>, Unspecified> {
    let sender_key = sender.compute_public_key()?;
    let info = [b"WebPush: info\0".as_slice(), browser_key, sender_key.as_ref()].concat();
    let browser = UnparsedPublicKey::new(&ECDH_P256, browser_key);
    let secret = agree(sender, browser, Unspecified, |shared| Ok(hkdf(shared, auth, &info)))?;

    // A shorter HKDF output is a prefix of a longer one.
    let key = hkdf(&*secret, &salt, b"Content-Encoding: aes128gcm\0");
    let nonce = hkdf(&*secret, &salt, b"Content-Encoding: nonce\0");
    let mut record = [message, &[LAST_RECORD]].concat();
    LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key[..AES_128_GCM.key_len()])?).seal_in_place_append_tag(
        Nonce::try_assume_unique_for_key(&nonce[..NONCE_LEN])?,
        Aad::empty(),
        &mut record,
    )?;
    Ok([salt.as_slice(), &RECORD_SIZE.to_be_bytes(), &[65], sender_key.as_ref(), &record].concat())
}

#[cfg(test)]
mod tests {
    use hush_api::b64u::{decode_array, encode};

    use super::*;

    #[test]
    fn gives_the_example_of_rfc_8291() {
        let sender: [u8; 32] = decode_array("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw").unwrap();
        let browser = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
        let body = encrypt_with(
            &PrivateKey::from_private_key(&ECDH_P256, &sender).unwrap(),
            decode_array("DGv6ra1nlYgDCS1FRnbzlw").unwrap(),
            b"When I grow up, I want to be a watermelon",
            &decode_array(browser).unwrap(),
            &decode_array("BTBZMqHH6r4Tts7J_aSIgg").unwrap(),
        );
        let expected = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6Tlz\
                        AC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN";
        assert_eq!(encode(body.unwrap()), expected);
    }
}
