use hush_api::b64u;
use serde_json::Value;

use super::data;
use crate::link::{AskFragment, Asker, Header, Key, Payload, Unreadable};

fn cases(group: &str) -> Vec<Value> {
    let cases = data("link-vectors.json")[group].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap()
}

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    b64u::decode(text(case, field)).unwrap()
}

fn assert_outcome(case: &Value, outcome: Result<Payload, Unreadable>) {
    let expected = match case["error"].as_str() {
        None => Ok((serde_json::from_value::<Header>(case["header"].clone()).unwrap(), bytes(case, "data"))),
        Some("version") => Err(Unreadable::Version),
        Some("undecryptable") => Err(Unreadable::Undecryptable),
        Some("malformed") => Err(Unreadable::Malformed),
        Some("wrong-kind") => Err(Unreadable::WrongKind),
        Some("wrong-names") => Err(Unreadable::WrongNames),
        Some("weak-key") => Err(Unreadable::WeakKey),
        Some(other) => panic!("unknown error {other}"),
    };
    assert_eq!(
        outcome.map(|payload| (payload.header().clone(), payload.data().to_vec())),
        expected,
        "{}",
        case["name"]
    );
}

#[test]
fn plain_links_of_the_original() {
    for case in data("vectors.json")["links"]["cases"].as_array().unwrap() {
        let opened = Key::decode(text(case, "key")).and_then(|key| key.open_plain(text(case, "ciphertext")).ok());
        let expected = (case["opens"] == true).then(|| text(case, "plaintext").as_bytes());
        assert_eq!(opened.as_ref().map(Payload::data), expected, "{}", case["name"]);
    }
}

#[test]
fn plain_links() {
    for case in cases("plain") {
        let key = Key::decode(text(&case, "key")).unwrap();
        assert_eq!(key.plain_proof().encode(), case["proof"]);
        assert_eq!(key.plain_proof().sha256().encode(), case["proof_hash"]);
        assert_outcome(&case, key.open_plain(text(&case, "ciphertext")));
    }
}

#[test]
fn rich_links() {
    for case in cases("rich") {
        let key = Key::decode(text(&case, "key")).unwrap();
        let rich = key.rich(case["passphrase"].as_str());
        assert_eq!(key.rich_proof().encode(), case["proof"]);
        assert_eq!(rich.passphrase_proof.map(|proof| proof.encode()).as_deref(), case["passphrase_proof"].as_str());
        assert_outcome(&case, rich.open(bytes(&case, "envelope")));
    }
}

#[test]
fn questions() {
    for case in cases("questions") {
        let fragment = AskFragment::decode(text(&case, "fragment")).unwrap();
        assert_eq!(fragment.proof().encode(), case["proof"]);
        let question = fragment.open_question(bytes(&case, "envelope"));
        assert_outcome(&case, question.map(|(note, names)| Payload::new(Header::Question { note, names }, 0)));
    }
}

#[test]
fn answers() {
    for case in cases("answers") {
        let secret = bytes(&case, "fragment")[32..].try_into().unwrap();
        let asker = Asker::new(bytes(&case, "private_key").try_into().unwrap(), secret);
        assert_eq!(*asker.fragment().encode(), case["fragment"]);
        let names: Vec<String> = serde_json::from_value(case["names"].clone()).unwrap();
        assert_outcome(&case, asker.open_answer(&text(&case, "id").parse().unwrap(), &names, &bytes(&case, "answer")));
    }
}

#[test]
fn nothing_is_sealed_to_a_weak_key() {
    let fragment = AskFragment::decode(&b64u::encode([0; 64])).unwrap();
    assert_eq!(fragment.seal_answer(&[1; 32].into(), Payload::text(b"x")), Err(Unreadable::WeakKey));
}

#[test]
fn any_cut_or_changed_byte_makes_an_envelope_unreadable() {
    let key = Key::random().rich(None);
    let envelope = key.seal(Payload::values([("A", &b"one"[..], false), ("B", b"", true)]));
    let opened = key.open(envelope.clone()).unwrap();
    let entries: Vec<_> = opened.entries().map(|(entry, value)| (&*entry.name, value, entry.plain)).collect();
    assert_eq!(entries, [("A", &b"one"[..], false), ("B", b"", true)]);
    for at in 1..envelope.len() {
        let mut changed = envelope.clone();
        changed[at] ^= 1;
        assert_eq!(key.open(changed).err(), Some(Unreadable::Undecryptable));
        assert_eq!(key.open(envelope[..at].to_vec()).err(), Some(Unreadable::Undecryptable));
    }
}
