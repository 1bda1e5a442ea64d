//! Either side ends a pairing, and the other learns of it.

use hush_approvals::Refusal;
use hush_proto::relay::Cap;
use serde_json::{Value, json};

use crate::approver::pair;
use crate::mock_relay::Relay;
use crate::puppet::Puppet;
use crate::support::{Machine, eventually};
use crate::{add_secret, ask, box_and_laptop, console, list};

const RUN: &[&str] = &["run", "--", "true"];

fn phone<'a>(relay: &'a Relay, machine: &Machine) -> Puppet<'a> {
    Puppet::approver_with(relay, machine, "phone", |hello, _| hello.caps = vec![Cap::Passkey, Cap::Goodbye])
}

fn goodbye(to_approver: &str) -> Value {
    json!({ "t": "goodbye", "box": to_approver })
}

#[test]
fn after_its_only_phone_has_left_a_machine_drops_its_grants_and_may_pair_again_but_loosen_nothing() {
    let (relay, machine) = (Relay::start(), Machine::new());
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    add_secret(&machine, "prod/KEY", "plum-fern-7391", "ask");
    let pairing = machine.spawn(&["approvals", "pair", "--relay", &relay.url, "--no-qr"]);
    let phone = Puppet::accepting(&relay, pairing, "phone", |hello, _| hello.caps = vec![Cap::Passkey, Cap::Goodbye]);
    // As 0.1.0 could leave it: a rule that this phone, with no passkey, cannot meet.
    let set = machine.hush_home().join("vault/prod/set.json");
    std::fs::write(&set, std::fs::read_to_string(&set).unwrap().replace(r#""ask""#, r#""fingerprint""#)).unwrap();
    let running = machine.spawn(RUN);
    phone.send(&phone.message(1).answer("session", "dialog"));
    running.finish().ok();
    machine.spawn(RUN).finish().ok();

    phone.send(&goodbye(&phone.inbox));
    machine.spawn(RUN).finish().refuses_to_run(Refusal::NobodyToAsk);
    assert_eq!((list(&machine, "grants").len(), list(&machine, "ls").len()), (0, 0));
    machine.run(&["vault", "rule", "default", "open"]).fails_with(Refusal::NobodyLeft);
    pair(&relay.url, &machine, &Machine::new(), "laptop");
    // That freedom is used up.
    let second = machine.with_env("HUSH_APPROVAL_TIMEOUT", "1").run(&["approvals", "pair", "--relay", &relay.url]);
    assert_eq!(second.exits(4, "").stdout(), "");
}

#[test]
fn a_goodbye_in_answer_to_a_request_ends_the_wait() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let phone = phone(&relay, &machine);
    let (asking, removing) = (ask(&machine, "deploy"), machine.spawn(&["approvals", "rm", "phone"]));
    phone.message(2);
    phone.send(&goodbye(&phone.inbox));
    asking.finish().fails_with(Refusal::Left("phone".into()));
    removing.finish().ok();
}

#[test]
fn a_goodbye_of_another_pairing_or_signer_ends_nothing() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let (phone, stranger) = (phone(&relay, &machine), phone(&relay, &Machine::new()));
    phone.send(&goodbye(&stranger.inbox));
    relay.inject(&phone.outbox, &crate::puppet::seal("goodbye", &goodbye(&phone.inbox), &stranger.device, phone.other));
    assert_eq!(list(&machine, "ls").len(), 1);
}

#[test]
fn a_removed_phone_is_told() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let phone = phone(&relay, &machine);
    console(&machine).1.run(&["approvals", "rm", "phone"]).ok();
    assert_eq!(phone.message(1).fields, goodbye(&phone.inbox));
}

#[test]
fn a_laptop_and_a_box_each_hear_when_the_other_unpairs() {
    let (_relay, machine, laptop) = box_and_laptop();
    machine.run(&["approvals", "rm", "laptop"]).ok();
    eventually("the laptop to drop the box", || list(&laptop.machine, "ls").is_empty());

    let (_relay, machine, laptop) = box_and_laptop();
    laptop.machine.run(&["approvals", "rm", "build-box"]).ok();
    assert!(list(&machine, "ls").is_empty());
}
