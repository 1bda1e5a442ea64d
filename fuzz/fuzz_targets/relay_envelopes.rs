//! What arrives in a relay's box. An input is tried as it is, as a stranger could seal it, and as
//! the body of a message that the paired device signed. `SPK` and `HASH` in it are filled in.
#![no_main]

use std::sync::LazyLock;

use hush_api::b64u;
use hush_proto::relay::Fingerprints::Claimed;
use hush_proto::relay::seal::Envelope;
use hush_proto::relay::{Decision, Device, Hello, Incoming, PairingCode, Pending, Received, Role, Verdict, Via};
use serde_json::{Value, json};

const NOW: u64 = 1_000_000;

struct Pair {
    requester: Device,
    approver: Device,
    code: PairingCode,
    /// Offers no grant, and demands a fingerprint.
    pending: Pending,
    hash: String,
}

static PAIR: LazyLock<Pair> = LazyLock::new(|| {
    let (requester, approver) = (Device::generate(), Device::generate());
    let request = json!({
        "id": "0123456789abcdef", "from": requester.identity().spk, "created": NOW, "expires": NOW, "action": "run",
        "summary": "run true", "detail": [], "code": "1234", "ttlSeconds": null, "biometry": true,
    });
    let pending = Pending::new(serde_json::from_str(&request.to_string()).unwrap(), approver.identity(), Claimed, None);
    let hash = receive(&pending.seal(&requester).unwrap(), &requester, &approver).unwrap().hash().into();
    Pair { requester, approver, code: PairingCode::generate("https://relay.example".parse().unwrap()), pending, hash }
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Pair { requester, approver, code, pending, hash } = &*PAIR;
    let spk = requester.identity().spk;
    assert!(Hello::open(input, code, Role::Requester).is_err(), "no hello is forged");
    let sealed = Envelope::seal(input.as_bytes(), &approver.identity().x).unwrap().to_wire();
    assert_eq!(*Envelope::from_wire(&sealed).unwrap().open(approver.opener()).unwrap(), input.as_bytes());
    for wire in [input, &sealed] {
        assert!(Incoming::open(wire, approver, &spk, NOW).is_err(), "nothing unsigned is accepted");
    }

    let body = input.replace("SPK", &spk.to_string()).replace("HASH", hash);
    let Ok(fields) = serde_json::from_str::<Value>(&body) else { return };
    let Some(kind) = fields["t"].as_str() else { return };
    if let Some(received) = receive(&sign(kind, &body, requester, approver), requester, approver) {
        let request = received.request();
        assert!(request.from == spk && request.expires >= NOW && request.created <= NOW + 300_000);
        assert!(request.expires <= request.created + 600_000);
        let resent = Pending::new(request.clone(), approver.identity(), Claimed, None).seal(requester).unwrap();
        assert_eq!(receive(&resent, requester, approver).expect("a request can be sent again").request(), request);
    }
    let ruling = pending.judge(&sign(kind, &body, approver, requester), requester);
    if let Ok(Verdict::Allowed(allow)) = ruling.map(|ruling| ruling.verdict) {
        assert_eq!((allow.decision(), allow.via()), (Decision::Once, Via::Biometry));
        assert!(kind == "answer" && fields["id"] == pending.request().id && fields["request"] == *hash);
    }
    assert!(pending.judge(&sign(kind, &body, requester, requester), requester).is_err(), "only the approver answers");
});

fn receive(wire: &str, requester: &Device, approver: &Device) -> Option<Box<Received>> {
    match Incoming::open(wire, approver, &requester.identity().spk, NOW) {
        Ok(Incoming::Request(received)) => Some(received),
        _ => None,
    }
}

fn sign(kind: &str, body: &str, from: &Device, to: &Device) -> String {
    let sig = b64u::encode(from.sign(format!("hush/relay/v1/{kind}\n{body}").as_bytes()));
    Envelope::seal(json!({ "body": body, "sig": sig }).to_string().as_bytes(), &to.identity().x).unwrap().to_wire()
}
