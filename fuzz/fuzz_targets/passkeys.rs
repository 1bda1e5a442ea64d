//! Passkey assertions. An input is client data, a line end and authenticator data, signed by the enrolled key.
#![no_main]

use std::sync::LazyLock;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use hush_api::b64u;
use hush_proto::phone::{Assertion, Passkey, verify};
use serde_json::Value;

const ORIGIN: &str = "https://app.example";
const RELYING_PARTY: &str = "app.example";

static KEY: LazyLock<EcdsaKeyPair> = LazyLock::new(|| EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(at) = memchr::memchr(b'\n', input) else { return };
    let (client, authenticator) = (&input[..at], &input[at + 1..]);
    let key = b64u::encode(KEY.public_key());
    let passkey = Passkey { id: "id".into(), key, origin: ORIGIN.into(), rp_id: RELYING_PARTY.into() };
    let accepts = |signature: &[u8], request: &str, decision: &str| {
        let [authenticator_data, client_data, signature] = [authenticator, client, signature].map(b64u::encode);
        verify(Some(&passkey), Some(&Assertion { authenticator_data, client_data, signature }), request, decision)
            .is_ok()
    };
    assert!(!accepts(authenticator, "00", "once"), "no signature is forged");

    let signature =
        KEY.sign(&SystemRandom::new(), &[authenticator, digest(&SHA256, client).as_ref()].concat()).unwrap();
    if !accepts(signature.as_ref(), "00", "once") {
        return;
    }
    assert!(!accepts(signature.as_ref(), "01", "once") && !accepts(signature.as_ref(), "00", "session"));
    assert_eq!(&authenticator[..32], digest(&SHA256, RELYING_PARTY.as_bytes()).as_ref());
    assert!(authenticator.len() >= 37 && authenticator[32] & 0b101 == 0b101, "the user was present and verified");
    // Fields that the check skips may hold numbers or escapes that a full parse refuses.
    if let Ok(client) = serde_json::from_slice::<Value>(client) {
        assert_eq!(client["challenge"], b64u::encode(digest(&SHA256, b"hush/relay/v1/passkey\n00\nonce")));
        assert!(client["type"] == "webauthn.get" && client["origin"] == ORIGIN && client["crossOrigin"] != true);
    }
});
