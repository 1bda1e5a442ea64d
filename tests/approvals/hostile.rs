//! The table of what a hostile relay may try, row by row. Where a row needs a signature that no
//! relay could make, the paired device itself misbehaves.

use hush_approvals::pairing::PairingError;
use hush_proto::relay::seal::Envelope;
use hush_proto::relay::{Device, Hello, PairingCode, Rejection, Role};
use serde_json::{Value, json};

use crate::listener::listening;
use crate::mock_relay::Relay;
use crate::puppet::{Opened, Puppet, now, seal, with, withdrawal};
use crate::support::{Machine, denied_by, timed_out};
use crate::{ask, box_and_laptop, list};

fn flip(wire: &str) -> String {
    let mut envelope: Value = serde_json::from_str(wire).unwrap();
    let mut ciphertext = hush_api::b64u::decode(envelope["ct"].as_str().unwrap()).unwrap();
    ciphertext[20] ^= 1;
    envelope["ct"] = hush_api::b64u::encode(ciphertext).into();
    envelope.to_string()
}

/// Asks, lets `forge` answer, and expects the request to name `rejection` and stay open.
#[track_caller]
fn refused_as(rejection: Rejection, flags: &[&str], forge: impl FnOnce(&Puppet, &Opened) -> String) {
    let (relay, machine) = (Relay::start(), Machine::new());
    let laptop = Puppet::approver(&relay, &machine, "laptop");
    let asking = machine.spawn(&[&["approvals", "ask", "deploy"], flags].concat());
    relay.inject(&laptop.outbox, &forge(&laptop, &laptop.message(1)));
    asking.stderr.wait_for(&format!("ignored a message because {rejection}"));
    laptop.send(&laptop.message(1).answer("deny", "dialog"));
    asking.finish().fails_with(denied_by("laptop"));
}

#[test]
fn it_cannot_read_a_request_or_an_answer() {
    let (relay, machine, _laptop) = box_and_laptop();
    ask(&machine, "deploy the moon").finish().ok();
    let carried = relay.carried();
    assert!(carried.iter().all(|(_, body)| !body.contains("moon") && !body.contains("decision")));
    let open = |(_, wire): &(String, String)| Envelope::from_wire(wire).ok()?.open(Device::generate().opener()).err();
    assert_eq!(carried.iter().filter_map(open).collect::<Vec<_>>(), [Rejection::DoesNotOpen; 2]);
}

#[test]
fn it_cannot_change_write_or_hold_back_a_request() {
    let relay = Relay::start();
    let (puppet, screen, listener, _machine) = listening(&relay, &[]);
    let (request, stranger) = (puppet.request("forged"), Device::generate());
    let changed = |changes| puppet.seal(&with(request.clone(), changes));
    for (wire, rejection) in [
        (flip(&puppet.seal(&request)), Rejection::DoesNotOpen),
        (seal("request", &request, &stranger, puppet.other), Rejection::BadSignature),
        (changed(json!({ "from": stranger.identity().spk })), Rejection::WrongSender),
        (changed(json!({ "expires": now() - 1 })), Rejection::Expired),
        (changed(json!({ "created": now() + 3_600_000 })), Rejection::FromTheFuture),
        (changed(json!({ "expires": u64::from(u32::MAX) << 20 })), Rejection::LivesTooLong),
        (changed(json!({ "t": "answer" })), Rejection::WrongKind),
    ] {
        relay.inject(&puppet.outbox, &wire);
        listener.stderr.wait_for(&format!("ignored a message because {rejection}"));
    }
    assert_eq!((screen.shown().len(), puppet.messages_so_far()), (0, 0));
}

#[test]
fn it_cannot_have_a_request_shown_twice() {
    let relay = Relay::start();
    let (puppet, screen, _listener, _machine) = listening(&relay, &[]);
    let first = puppet.seal(&puppet.request("first"));
    relay.inject_all(&puppet.outbox, &[&first, &first]);
    puppet.message(1);
    let second = puppet.request("second");
    relay.inject_all(&puppet.outbox, &[&first, &puppet.seal(&second)]);
    assert_eq!(puppet.message(2).fields["id"], second["id"]);
    assert_eq!(screen.shown().len(), 2);
}

#[test]
fn it_cannot_change_an_answer() {
    refused_as(Rejection::DoesNotOpen, &[], |laptop, request| flip(&laptop.seal(&request.answer("once", "dialog"))));
}

#[test]
fn it_cannot_write_an_answer() {
    refused_as(Rejection::BadSignature, &[], |laptop, request| {
        seal("answer", &request.answer("once", "dialog"), &Device::generate(), laptop.other)
    });
}

#[test]
fn an_allow_of_other_words_does_not_count() {
    refused_as(Rejection::AlteredRequest, &[], |laptop, request| {
        laptop.seal(&with(request.answer("once", "dialog"), json!({ "request": "0".repeat(64) })))
    });
}

#[test]
fn it_cannot_replay_an_old_allow() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let laptop = Puppet::approver(&relay, &machine, "laptop");
    let asking = ask(&machine, "deploy");
    let allow = laptop.seal(&laptop.message(1).answer("once", "dialog"));
    relay.inject(&laptop.outbox, &allow);
    asking.finish().ok();

    let asking = machine.spawn(&["approvals", "ask", "deploy", "--timeout", "3"]);
    laptop.message(2);
    relay.inject(&laptop.outbox, &allow);
    asking.finish().fails_with(timed_out());
    assert!(machine.run(&["log"]).ok().contains(&Rejection::OtherRequest.to_string()));
}

#[test]
fn a_grant_that_was_not_offered_does_not_count() {
    refused_as(Rejection::GrantNotOffered, &[], |laptop, request| laptop.seal(&request.answer("session", "dialog")));
}

#[test]
fn a_click_is_no_fingerprint() {
    refused_as(Rejection::FingerprintMissing, &["--fingerprint"], |laptop, request| {
        laptop.seal(&request.answer("once", "dialog"))
    });
}

#[test]
fn it_cannot_put_its_keys_in_the_middle_of_pairing() {
    let (relay, machine, laptop) = (Relay::start(), Machine::new(), Machine::new());
    relay.filter(|_, _| false);
    let pairing = machine.spawn(&["approvals", "pair", "--relay", &relay.url, "--timeout", "3"]);
    let code: PairingCode = pairing.stdout.first_line().parse().unwrap();
    let hello: Value = serde_json::from_str(&relay.carried()[0].1).unwrap();
    let middle = Device::generate().identity();
    let as_requester = with(hello.clone(), json!({ "x": middle.x, "spk": middle.spk }));
    let as_approver = with(as_requester.clone(), json!({ "role": "approver", "peer": hello["spk"] }));
    for (to, forged, role) in
        [(code.to_approver(), as_requester, Role::Requester), (code.to_requester(), as_approver, Role::Approver)]
    {
        assert_eq!(Hello::open(&forged.to_string(), &code, role).unwrap_err(), Rejection::BadMac);
        relay.inject(&to.encode(), &forged.to_string());
    }
    // Its own hello, sent back to it.
    assert_eq!(Hello::open(&hello.to_string(), &code, Role::Approver).unwrap_err(), Rejection::WrongKind);
    relay.inject(&code.to_requester().encode(), &hello.to_string());

    laptop.run(&["approvals", "accept", &code.expose(), "--wait", "1"]).fails_with(PairingError::Unknown);
    pairing.finish().fails_with(PairingError::NotAccepted);
    assert_eq!((list(&machine, "ls").len(), list(&laptop, "ls").len()), (0, 0));
}

#[test]
fn a_drop_ends_in_a_timeout_and_a_relay_that_never_waits_causes_no_spin() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let _laptop = Puppet::approver(&relay, &machine, "laptop");
    relay.filter(|_, _| false);
    relay.never_wait();
    let before = relay.reads();
    machine.run(&["approvals", "ask", "deploy", "--timeout", "2"]).fails_with(timed_out());
    assert!(relay.reads() - before <= 12);
}

#[test]
fn it_cannot_withdraw_a_request() {
    let relay = Relay::start();
    let (puppet, screen, listener, _machine) = listening(&relay, &[]);
    screen.hold();
    let request = puppet.request("deploy");
    puppet.send(&request);
    screen.wait_for_dialogs(1);
    puppet.send(&withdrawal(&puppet.request("an earlier one")));
    puppet.send(&with(withdrawal(&request), json!({ "request": "0".repeat(64) })));
    relay.inject(&puppet.outbox, &seal("withdraw", &withdrawal(&request), &Device::generate(), puppet.other));
    listener.stderr.wait_for(&Rejection::BadSignature.to_string());
    screen.allow();
    assert_eq!(puppet.message(1).fields["decision"], "once");
}
