//! The extensions' vectors, which were sealed and signed by other code than hush's.

use hush_api::b64u;
use hush_proto::relay::{Fingerprints, Hello, Incoming, OpenKey, Pending, Role, Verdict};
use serde_json::{Value, json};

use crate::vectors::{device, text};

/// Gives `judge` each case of `section`, and expects what the case does.
fn check(section: &str, judge: impl Fn(&Value, &Value) -> Value) {
    let vectors: Value = serde_json::from_str(include_str!("../data/relay-extension-vectors.json")).unwrap();
    let cases = vectors[section]["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        assert_eq!(judge(&vectors[section], case), case["expect"], "{}", case["name"]);
    }
}

fn rejected(rejection: impl std::fmt::Debug) -> Value {
    json!({ "rejected": format!("{rejection:?}") })
}

#[test]
fn caps() {
    check("caps", |section, case| {
        let hello = Hello::open(text(&case["wire"]), &text(&section["code"]).parse().unwrap(), Role::Approver);
        hello.map_or_else(rejected, |hello| json!({ "caps": hello.caps }))
    });
}

#[test]
fn withdrawals_and_requests_for_sets() {
    check("to_approver", |section, case| {
        let (requester, now) = (device("requester").identity().spk, section["now"].as_u64().unwrap());
        match Incoming::open(text(&case["wire"]), &device("approver"), &requester, now) {
            Ok(Incoming::Withdrawal(withdrawal)) => json!(withdrawal),
            Ok(Incoming::Request(received)) => {
                json!({ "hash": received.hash(), "forward": received.request().forward })
            }
            Err(rejection) => rejected(rejection),
        }
    });
}

#[test]
fn releases() {
    check("releases", |section, case| {
        let key = OpenKey::from(b64u::decode_array::<32>(text(&section["one_time_private_key"])).unwrap());
        let request = serde_json::from_str(text(&section["pending_body"])).unwrap();
        let pending = Pending::new(request, device("approver").identity(), Fingerprints::Claimed, Some(key));
        match pending.judge(text(&case["wire"]), &device("requester")).map(|ruling| ruling.verdict) {
            Ok(Verdict::Allowed(allow)) => {
                let sets = allow.into_parcel().0.into_iter().map(|set| {
                    set.iter()
                        .map(|s| json!({ "name": s.name, "plain": s.plain, "value": b64u::encode(&s.value) }))
                        .collect::<Value>()
                });
                json!({ "sets": sets.collect::<Value>() })
            }
            Ok(Verdict::Denied { reason, .. }) => json!({ "denied": reason }),
            Err(rejection) => rejected(rejection),
        }
    });
}
