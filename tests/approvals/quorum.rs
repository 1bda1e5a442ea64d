//! Several approvers for one set. Most here speak plain v1.

use hush_approvals::Refusal;
use hush_keeper::KeeperError;
use serde_json::json;

use crate::approver::Laptop;
use crate::mock_relay::Relay;
use crate::puppet::Puppet;
use crate::support::{Machine, Running, denied_by};
use crate::{add_secret, console, edit_peers};

const VALUE: &str = "plum-fern-7391";

fn board<'a>(relay: &'a Relay, rule: &str) -> (Machine, [Puppet<'a>; 3]) {
    let machine = Machine::new();
    add_secret(&machine, "prod/KEY", VALUE, "open");
    let members = ["ann", "bo", "cy"].map(|name| Puppet::approver(relay, &machine, name));
    machine.run(&["vault", "rule", "prod", rule]).ok();
    (machine, members)
}

fn get(machine: &Machine) -> Running {
    machine.spawn(&["vault", "get", "prod/KEY"])
}

fn vote(member: &Puppet, decision: &str, via: &str) {
    member.send(&member.message(1).answer(decision, via));
}

#[test]
fn it_shows_who_has_answered_and_withdraws_from_the_rest() {
    let (relay, machine) = (Relay::start(), Machine::new());
    add_secret(&machine, "prod/KEY", VALUE, "open");
    let cy = Laptop::pair(&relay.url, &machine, "cy");
    let [ann, bo] = ["ann", "bo"].map(|name| Puppet::approver(&relay, &machine, name));
    machine.run(&["vault", "rule", "prod", "quorum:2:ann,bo,cy"]).ok();
    cy.screen.hold();
    let (screen, console) = console(&machine);
    let getting = get(&console);
    cy.screen.wait_for_dialogs(1);
    vote(&ann, "once", "dialog");
    getting.stderr.wait_for("ann allowed; 1 more needed");
    vote(&bo, "once", "dialog");
    assert_eq!(getting.finish().ok(), VALUE);
    cy.screen.wait_until_clear();
    assert_eq!(screen.shown().len(), 0);
    assert!(machine.run(&["log"]).ok().contains("by ann, bo"));
}

#[test]
fn a_deny_before_the_last_allow_refuses() {
    let relay = Relay::start();
    let (machine, [ann, bo, _]) = board(&relay, "quorum:2:ann,bo,cy");
    let getting = get(&machine);
    vote(&ann, "once", "dialog");
    getting.stderr.wait_for("ann allowed");
    vote(&bo, "deny", "dialog");
    assert_eq!(getting.finish().fails_with(denied_by("bo")).stdout(), "");
}

#[test]
fn one_key_counts_once_however_often_it_answers_is_paired_or_is_copied_by_the_relay() {
    let relay = Relay::start();
    let (machine, [ann, bo, _]) = board(&relay, "quorum:2:ann,bo,cy");
    edit_peers(&machine, |peers| peers.push(crate::puppet::with(peers[0].clone(), json!({ "name": "twin" }))));
    machine
        .run(&["vault", "rule", "prod", "quorum:2:ann,twin"])
        .fails_with(KeeperError::SameDevice("ann".into(), "twin".into()));

    let getting = get(&machine);
    for number in [1, 2, 1] {
        ann.send(&ann.message(number).answer("once", "dialog"));
    }
    relay.inject(&bo.outbox, &ann.seal(&bo.message(1).answer("once", "dialog")));
    for words in ["ann allowed; 1 more needed", "twin allowed; 1 more needed", "not signed by the paired"] {
        getting.stderr.wait_for(words);
    }
    vote(&bo, "deny", "dialog");
    getting.finish().fails_with(denied_by("bo"));
}

#[test]
fn neither_removing_a_member_nor_pairing_its_name_again_weakens_the_rule() {
    let relay = Relay::start();
    let (machine, [ann, ..]) = board(&relay, "quorum:2:ann,bo");
    let (_screen, console) = console(&machine);
    console.run(&["approvals", "rm", "bo"]).ok();
    let impostor = Puppet::approver(&relay, &machine, "bo");
    get(&machine).finish().fails_with(Refusal::TooFewApprovers);
    console.run(&["vault", "rule", "prod", "ask"]).fails_with(Refusal::TooFewApprovers);
    assert_eq!((ann.messages_so_far(), impostor.messages_so_far()), (0, 0));
}

#[test]
fn a_member_with_no_reader_drops_out_of_a_fingerprint_quorum() {
    let relay = Relay::start();
    let (machine, [ann, bo, cy]) = board(&relay, "quorum:2:ann,bo,cy:fingerprint");
    let getting = get(&machine);
    vote(&ann, "deny", "none");
    getting.stderr.wait_for("ann has no fingerprint");
    vote(&bo, "once", "biometry");
    vote(&cy, "once", "biometry");
    getting.finish().ok();

    let getting = get(&machine);
    for member in [&ann, &bo] {
        member.send(&member.message(2).answer("deny", "none"));
    }
    getting.finish().fails_with(Refusal::NoFingerprint);
}

#[test]
fn a_quorum_serves_for_ask_too_but_its_clicks_are_no_fingerprint() {
    let relay = Relay::start();
    let (machine, [ann, _, cy]) = board(&relay, "quorum:1:ann");
    add_secret(&machine, "asked/KEY", VALUE, "ask");
    add_secret(&machine, "touched/KEY", VALUE, "fingerprint");
    let running = machine.spawn(&["run", "-s", "prod", "-s", "asked", "--", "true"]);
    assert_eq!(ann.message(1).fields["ttlSeconds"], json!(null));
    vote(&ann, "once", "dialog");
    running.finish().ok();

    let running = machine.spawn(&["run", "-s", "prod", "-s", "touched", "--", "true"]);
    ann.send(&ann.message(2).answer("once", "dialog"));
    assert_eq!(cy.message(1).fields["biometry"], true);
    vote(&cy, "once", "biometry");
    running.finish().ok();
}

#[test]
fn removing_a_member_says_what_that_does_to_the_rule() {
    let relay = Relay::start();
    let (machine, _members) = board(&relay, "quorum:2:ann,bo,cy");
    let (screen, console) = console(&machine);
    for (name, effect) in
        [("ann", "prod still needs 2 of the others"), ("bo", "nobody is left who can meet the rule of prod")]
    {
        console.run(&["approvals", "rm", name]).exits(0, effect);
        assert!(screen.shown().pop().unwrap().contains(effect));
    }
}
