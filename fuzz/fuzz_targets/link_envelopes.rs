//! The envelopes of links. An input is a JSON header, a line end and data, sealed as by a sender who has the key.
#![no_main]

use hush_api::{Token, b64u};
use hush_proto::crypto;
use hush_proto::link::{Asker, Header, Key, Payload};

const KEY: [u8; 32] = [7; 32];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (key, asker, id) = (Key::decode(&b64u::encode(KEY)).unwrap(), Asker::new(KEY, KEY), Token::from(KEY));
    let (rich, fragment) = (key.rich(None), asker.fragment());

    assert!(rich.open(input.into()).is_err() && fragment.open_question(input.into()).is_err(), "nothing is forged");
    assert!(key.open_plain(&b64u::encode(input)).is_err() && asker.open_answer(&id, &[], input).is_err());
    assert_eq!(key.open_plain(&key.seal_plain(input)).unwrap().data(), input);
    assert_eq!(rich.open(rich.seal(Payload::text(input))).unwrap().data(), input, "text comes back exactly");
    _ = rich.open(seal(input.into()));

    let (header, data) = memchr::memchr(b'\n', input).map_or((input, &[][..]), |at| (&input[..at], &input[at + 1..]));
    let envelope = seal([&(header.len() as u32).to_be_bytes(), header, data].concat());
    let payload = match rich.open(envelope.clone()) {
        Ok(payload) => payload,
        Err(_) => return assert_ne!(header, br#"{"kind":"text"}"#, "this target seals as hush does"),
    };
    assert_eq!(payload.data(), data);
    let mut altered = envelope.clone();
    altered[data.len() % envelope.len()] ^= 1;
    assert!(rich.open(altered).is_err(), "every byte is authenticated");

    let Header::Values { values } = payload.header().clone() else { return };
    assert_eq!(payload.entries().flat_map(|(_, value)| value.to_vec()).collect::<Vec<_>>(), data);
    assert_eq!(payload.entries().count(), values.len());
    let mut names: Vec<_> = values.into_iter().map(|entry| entry.name).collect();
    let answer = fragment.seal_answer(&id, payload).unwrap();
    assert_eq!(asker.open_answer(&id, &names, &answer).is_ok(), !names.is_empty());
    names.pop();
    assert!(asker.open_answer(&id, &names, &answer).is_err(), "a name that was not asked for is refused");
});

/// A rich link's envelope around any plaintext, as in docs/link-formats.md.
fn seal(mut plaintext: Vec<u8>) -> Vec<u8> {
    let key = crypto::hkdf(&KEY, b"hush/link/v1", b"rich/key");
    let (nonce, tag) = crypto::encrypt(&key, b"hush/envelope/v1", &mut plaintext);
    [&[1][..], &nonce, &plaintext, &tag].concat()
}
