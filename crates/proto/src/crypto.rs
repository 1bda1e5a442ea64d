//! The two constructions that links and the relay share: HKDF-SHA256 and AES-256-GCM.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::hkdf::{HKDF_SHA256, Salt};
use zeroize::Zeroizing;

pub const NONCE_LEN: usize = 12;
pub const TAG_LEN: usize = 16;

/// 32 bytes of HKDF-SHA256.
pub fn hkdf(secret: &[u8], salt: &[u8], info: &[u8]) -> Zeroizing<[u8; 32]> {
    let mut key = Zeroizing::new([0; 32]);
    Salt::new(HKDF_SHA256, salt)
        .extract(secret)
        .expand(&[info], HKDF_SHA256)
        .and_then(|output| output.fill(key.as_mut()))
        .expect("one block is within HKDF's limit");
    key
}

/// Encrypts `data` in place under a fresh random nonce, and returns that nonce and the tag.
pub fn encrypt(key: &[u8; 32], aad: &[u8], data: &mut [u8]) -> ([u8; NONCE_LEN], [u8; TAG_LEN]) {
    let nonce = hush_api::random();
    let mut tag = [0; TAG_LEN];
    let sealed = cipher(key)
        .seal_in_place_separate_tag(Nonce::assume_unique_for_key(nonce), Aad::from(aad), data)
        .expect("hush's messages are far below GCM's 64 GiB limit");
    tag.copy_from_slice(sealed.as_ref());
    (nonce, tag)
}

/// Decrypts ciphertext followed by its tag, in place, and returns the plaintext part.
pub fn decrypt<'a>(key: &[u8; 32], nonce: [u8; NONCE_LEN], aad: &[u8], sealed: &'a mut [u8]) -> Option<&'a mut [u8]> {
    cipher(key).open_in_place(Nonce::assume_unique_for_key(nonce), Aad::from(aad), sealed).ok()
}

fn cipher(key: &[u8; 32]) -> LessSafeKey {
    LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key).expect("an AES-256 key is 32 bytes"))
}
