//! The requester's side of a phone: its passkey and its push subscription. The app has browser tests.

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use hush_api::b64u;
use hush_cli::CliError;
use hush_proto::phone::{Passkey, PasskeyRefusal};
use hush_proto::relay::Cap;
use hush_proto::relay::seal::Envelope;
use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

use crate::ask;
use crate::mock_relay::Relay;
use crate::puppet::{Opened, Puppet, with};
use crate::support::{Machine, PATIENCE, denied_by, eventually};

const ORIGIN: &str = "https://app.example";
const PRESENT: u8 = 1;
const VERIFIED: u8 = 5;

struct Authenticator(EcdsaKeyPair);

impl Authenticator {
    fn new() -> Self {
        Self(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap())
    }

    fn passkey(&self) -> Passkey {
        let key = b64u::encode(self.0.public_key());
        Passkey { id: "one".into(), key, origin: ORIGIN.into(), rp_id: "app.example".into() }
    }

    fn assert(&self, request: &Opened, decision: &str, flags: u8) -> Value {
        let sha256 = |bytes: &[u8]| digest(&SHA256, bytes).as_ref().to_vec();
        let challenge = sha256(format!("hush/relay/v1/passkey\n{}\n{decision}", request.hash).as_bytes());
        let client =
            json!({ "type": "webauthn.get", "challenge": b64u::encode(challenge), "origin": ORIGIN }).to_string();
        let data = [sha256(b"app.example"), vec![flags, 0, 0, 0, 0]].concat();
        let signature = self.0.sign(&SystemRandom::new(), &[data.clone(), sha256(client.as_bytes())].concat()).unwrap();
        let [data, client, signature] = [&data, client.as_bytes(), signature.as_ref()].map(b64u::encode);
        json!({ "passkey": { "authenticatorData": data, "clientData": client, "signature": signature } })
    }
}

fn phone_with_passkey<'a>(relay: &'a Relay, machine: &Machine, passkey: Option<Passkey>) -> Puppet<'a> {
    Puppet::approver_with(relay, machine, "phone", |hello, _| {
        (hello.caps, hello.passkey) = (vec![Cap::Passkey], passkey)
    })
}

#[test]
fn only_an_assertion_by_the_enrolled_passkey_is_a_phones_fingerprint() {
    let (relay, machine, authenticator) = (Relay::start(), Machine::new(), Authenticator::new());
    let phone = phone_with_passkey(&relay, &machine, Some(authenticator.passkey()));
    let asking = machine.spawn(&["approvals", "ask", "deploy", "--fingerprint"]);
    let request = phone.message(1);
    for (proof, refusal) in [
        (json!({}), PasskeyRefusal::Missing),
        (Authenticator::new().assert(&request, "once", VERIFIED), PasskeyRefusal::BadSignature),
        (authenticator.assert(&request, "deny", VERIFIED), PasskeyRefusal::WrongChallenge),
        (authenticator.assert(&request, "once", PRESENT), PasskeyRefusal::UserNotVerified),
    ] {
        phone.send(&with(request.answer("once", "biometry"), proof));
        asking.stderr.wait_for(&refusal.to_string());
    }
    phone.send(&with(request.answer("once", "biometry"), authenticator.assert(&request, "once", VERIFIED)));
    asking.finish().ok();
}

#[test]
fn a_phone_that_enrolled_no_passkey_can_click_but_claim_no_fingerprint() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let phone = phone_with_passkey(&relay, &machine, None);
    let asking = ask(&machine, "deploy");
    phone.send(&phone.message(1).answer("once", "biometry"));
    asking.stderr.wait_for(&PasskeyRefusal::NotEnrolled.to_string());
    phone.send(&phone.message(1).answer("once", "dialog"));
    asking.finish().ok();
}

fn subscription(service: &Server, path: &str) -> Value {
    let vectors: Value = serde_json::from_str(include_str!("../data/phone-vectors.json")).unwrap();
    with(vectors["subscription"].clone(), json!({ "endpoint": format!("http://{}{path}", service.server_addr()) }))
}

fn next_push(service: &Server) -> Request {
    service.recv_timeout(PATIENCE).unwrap().expect("a push")
}

#[test]
fn a_failed_push_fails_no_request_and_a_dead_subscription_is_renewed() {
    let (relay, machine, service) = (Relay::start(), Machine::new(), Server::http("127.0.0.1:0").unwrap());
    let phone = Puppet::approver_with(&relay, &machine, "phone", |hello, requester| {
        let sealed = Envelope::seal(subscription(&service, "/first").to_string().as_bytes(), &requester.x);
        (hello.caps, hello.push) = (vec![Cap::Push], sealed.ok());
    });
    let stored = || std::fs::read_to_string(machine.hush_home().join("relay/extensions.json")).unwrap();

    let asking = ask(&machine, "the push is never answered");
    let unanswered = next_push(&service);
    phone.send(&phone.message(1).answer("once", "dialog"));
    assert!(!asking.finish().exits(0, "").stderr().contains("/first"));
    assert_eq!((unanswered.url(), &phone.message(1).fields["push"]), ("/first", &Value::Null));

    let asking = ask(&machine, "the subscription is gone");
    next_push(&service).respond(Response::empty(410)).unwrap();
    eventually("the subscription to be dropped", || !stored().contains("/first"));
    phone.send(&phone.message(2).answer("once", "dialog"));
    asking.finish().ok();

    let asking = ask(&machine, "a new one is asked for");
    assert_eq!(phone.message(3).fields["push"], false);
    phone.send(&with(phone.message(3).answer("deny", "dialog"), json!({ "push": subscription(&service, "/second") })));
    asking.finish().fails_with(denied_by("phone"));

    let _asking = ask(&machine, "and used");
    assert_eq!(next_push(&service).url(), "/second");
}

#[test]
fn pairing_shows_a_link_that_opens_the_app() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let pairing = machine.spawn(&["approvals", "pair", "--relay", &relay.url, "--app", "https://app.example/hush/"]);
    pairing.stderr.wait_for(&format!("https://app.example/hush/#{}", pairing.stdout.first_line()));
}

#[test]
fn the_app_is_written_out_and_replaces_nothing_unasked() {
    let machine = Machine::new();
    let index = machine.dir().join("site/index.html");
    machine.run(&["approvals", "app", "site"]).ok();
    machine.run(&["approvals", "app", "site"]).ok();
    std::fs::write(&index, "my own page").unwrap();
    machine.run(&["approvals", "app", "site"]).fails_with(CliError::AppFileDiffers("site/index.html".into()));
    assert_eq!(std::fs::read_to_string(&index).unwrap(), "my own page");
    machine.run(&["approvals", "app", "site", "--force"]).ok();
    assert!(std::fs::read_to_string(&index).unwrap().contains("<script"));
}

#[test]
fn a_phone_is_told_what_each_line_is() {
    let (relay, machine) = (Relay::start(), Machine::new());
    crate::add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    let phone = phone_with_passkey(&relay, &machine, None);
    let _running = machine.spawn(&["run", "--no-mask", "true"]);
    let roles = phone.message(1).fields["roles"].clone();
    assert_eq!(roles.as_array().unwrap()[..3], [json!("warning"), json!("secrets"), json!("context")]);
    assert_eq!(roles.as_array().unwrap().len(), phone.message(1).fields["detail"].as_array().unwrap().len());
}
