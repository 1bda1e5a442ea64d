//! Cases recorded from the original implementation. hush departs from none of basis `spec` or `reference`.

use std::sync::LazyLock;

use hush_proto::relay::seal::Envelope;
use hush_proto::relay::{
    Device, Fingerprints, Hello, Incoming, PairingCode, Pending, Rejection, Verdict, canonical, safety_number,
};
use serde_json::{Value, from_value, json};

use crate::puppet::hex;

/// Leniencies of the original that hush does not copy.
const STRICTER: [&str; 2] = ["fractional created", "padded base64 in envelope"];

static VECTORS: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(include_str!("../data/vectors.json")).unwrap());

fn cases(section: &str) -> &'static [Value] {
    let cases = VECTORS[section]["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    cases
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn device(name: &str) -> Device {
    Device::from_json(text(&VECTORS["devices"]["cases"][name]["device_json"]).as_bytes()).unwrap()
}

#[test]
fn device_files_are_read_and_written_as_the_original_does() {
    for (name, case) in VECTORS["devices"]["cases"].as_object().unwrap() {
        let device = device(name);
        assert_eq!(json!([device.identity().x, device.identity().spk]), json!([case["x"], case["spk"]]));
        assert_eq!(**device.to_json(), *text(&case["device_json"]).trim_end().as_bytes());
    }
}

#[test]
fn a_code_gives_its_boxes() {
    for case in cases("pairing") {
        let code: PairingCode = text(&case["code"]).parse().unwrap();
        assert_eq!(
            json!([code.to_approver(), code.to_requester()]),
            json!([case["to_approver"], case["to_requester"]])
        );
        assert_eq!(*code.expose(), case["code"]);
    }
}

#[test]
fn pairing_codes() {
    for case in cases("pairing_codes") {
        let read = text(&case["code"]).parse::<PairingCode>().ok().map(|code| code.expose().to_string());
        let expected = case["secret"].as_str().map(|secret| format!("hushpair1:{secret}@{}", text(&case["relay"])));
        assert_eq!(read, expected, "{}", case["code"]);
    }
}

#[test]
fn canonical_json() {
    // That one is covered by the hello whose name is cut inside an emoji.
    for case in cases("canonical_json").iter().filter(|case| case["name"] != "lone surrogate") {
        let value: Value = serde_json::from_str(text(&case["input"])).unwrap();
        assert_eq!(canonical(&value), case["output"], "{}", case["name"]);
    }
}

#[test]
fn hellos() {
    let code = format!("hushpair1:{}@https://relay.example", text(&VECTORS["hellos"]["secret"])).parse().unwrap();
    for case in cases("hellos") {
        let (name, wire, role) = (&case["name"], text(&case["wire"]), from_value(case["expect_role"].clone()).unwrap());
        let hello = Hello::open(wire, &code, role);
        assert_eq!(hello.is_ok(), case["accepted"], "{name}");
        if let Some(peer_name) = case["peer_name"].as_str() {
            assert_eq!(hello.unwrap().name, peer_name, "{name}");
        }
        if let Some(matches) = case["peer_matches"].as_bool() {
            let reply = Hello::open_reply(wire, &code, &device("requester").identity().spk);
            assert_eq!(reply.err(), (!matches).then_some(Rejection::OtherRequester), "{name}");
        }
        if let Some(made) = case["made_from"].as_object().filter(|_| case["basis"] == "spec") {
            let peer = made.get("peer").map(|peer| text(peer).parse().unwrap());
            let ours =
                Hello { peer, ..Hello::new(role, text(&made["name"]), device(text(&made["device"])).identity()) };
            assert_eq!(ours.to_wire(&code), canonical(&serde_json::from_str::<Value>(wire).unwrap()), "{name}");
        }
    }
}

#[test]
fn safety_numbers() {
    for case in cases("safety_numbers") {
        let [a, b] = ["a", "b"].map(|key| text(&case[key]).parse().unwrap());
        assert_eq!([safety_number(&a, &b), safety_number(&b, &a)], [text(&case["number"]); 2]);
    }
}

#[test]
fn seals() {
    for case in cases("seals") {
        let opened = Envelope::from_wire(text(&case["wire"])).unwrap().open(device(text(&case["recipient"])).opener());
        assert_eq!(hex(opened.unwrap()), case["plaintext_hex"]);
    }
}

fn why_request_fails(name: &str) -> Rejection {
    match name {
        "future created" => Rejection::FromTheFuture,
        "expired" => Rejection::Expired,
        "too long a life" => Rejection::LivesTooLong,
        "from mismatch" => Rejection::WrongSender,
        "a hello in the request box" | "not JSON" => Rejection::NotSealed,
        "signed under the answer prefix" | "body changed after signing" | "t is not request" => Rejection::BadSignature,
        "sealed to another device" | "envelope v 2" | "all-zero epk" | "tag cut to 4 bytes" => Rejection::DoesNotOpen,
        "padded base64 in envelope" => Rejection::DoesNotOpen,
        _ if name.starts_with("wrong signer") => Rejection::BadSignature,
        _ if name.starts_with("flipped") => Rejection::DoesNotOpen,
        _ => Rejection::Malformed,
    }
}

#[test]
fn requests() {
    let (approver, requester) = (device("approver"), device("requester").identity().spk);
    for case in cases("requests") {
        let name = text(&case["name"]);
        let stricter = case["basis"] == "quirk" && STRICTER.contains(&name);
        match Incoming::open(text(&case["wire"]), &approver, &requester, case["now"].as_u64().unwrap()) {
            Ok(Incoming::Request(received)) if !stricter => assert_eq!(received.hash(), case["hash"], "{name}"),
            Err(rejection) if stricter || case["accepted"] == false => {
                assert_eq!(rejection, why_request_fails(name), "{name}")
            }
            other => panic!("{name}: {other:?}"),
        }
    }
}

fn why_answer_fails(name: &str) -> Rejection {
    match name {
        "wrong id" | "replayed answer to another request" => Rejection::OtherRequest,
        "wrong hash" | "upper-case hash" => Rejection::AlteredRequest,
        "session where not offered" => Rejection::GrantNotOffered,
        "dialog where biometry required" | "none where biometry required" => Rejection::FingerprintMissing,
        "flipped ciphertext" | "sealed to another device" => Rejection::DoesNotOpen,
        "unknown decision" => Rejection::Malformed,
        _ => Rejection::BadSignature,
    }
}

#[test]
fn answers() {
    let requester = device("requester");
    for case in cases("answers") {
        let name = text(&case["name"]);
        // The last approver listed is the one that answers, where any does.
        let approver = text(case["approvers"].as_array().unwrap().last().unwrap());
        let request = serde_json::from_str(text(&case["pending_body"])).unwrap();
        let pending = Pending::new(request, device(approver).identity(), Fingerprints::Claimed, None);
        let decision = match pending.judge(text(&case["wire"]), &requester).map(|ruling| ruling.verdict) {
            Ok(Verdict::Allowed(allow)) => json!(allow.decision()),
            Ok(Verdict::Denied { .. }) => json!("deny"),
            Err(rejection) => {
                assert_eq!((&case["accepted"], rejection), (&json!(false), why_answer_fails(name)), "{name}");
                continue;
            }
        };
        assert_eq!(json!([decision, approver]), json!([case["decision"], case["answered_by"]]), "{name}");
    }
}
