//! Who is asked, and that everything but an Allow refuses.

use hush_approvals::{Asked, Refusal, THIS_SCREEN};
use hush_client::{Cancelled, Error};
use hush_keeper::KeeperError;
use hush_proto::relay::Cap;
use rustix::process::Signal;

use crate::approver::{Laptop, pair};
use crate::mock_relay::Relay;
use crate::puppet::Puppet;
use crate::support::{Machine, denied_by, timed_out};
use crate::{add_secret, ask, box_and_laptop, desktop};

const FINGERPRINT: &[&str] = &["approvals", "ask", "deploy", "--fingerprint"];

/// The same home as `machine`, with no screen.
fn headless(machine: &Machine) -> Machine {
    Machine::new().with_env("HUSH_HOME", machine.hush_home().to_str().unwrap())
}

#[test]
fn with_nobody_to_ask_it_refuses_and_says_how_to_pair() {
    Machine::new().pipe(&["approvals", "ask", "deploy"], "y\n").fails_with(Refusal::NobodyToAsk);
}

#[test]
fn the_code_is_printed_before_the_wait_and_shown_in_the_dialog() {
    let (screen, machine) = desktop();
    screen.hold();
    let asking = ask(&machine, "deploy to prod");
    let printed = asking.stderr.first_line();
    let dialog = &screen.wait_for_dialogs(1)[0];
    assert!(dialog.contains("deploy to prod") && dialog.contains(&format!("Code {}", &printed[printed.len() - 4..])));
    assert!(dialog.ends_with("[Allow once]"));
    screen.allow();
    assert_eq!(asking.finish().ok(), "");
}

#[test]
fn a_deny_a_crash_silence_and_a_button_that_was_not_offered_all_refuse() {
    let (screen, machine) = desktop();
    ask(&machine, "one").finish().fails_with(denied_by(THIS_SCREEN));
    screen.crash();
    ask(&machine, "two").finish().exits(4, "dialog failed");
    screen.allow_for_a_while();
    ask(&machine, "three").finish().exits(4, "");
    screen.hold();
    machine.run(&["approvals", "ask", "four", "--timeout", "1"]).fails_with(timed_out());
    assert_eq!(screen.open_dialogs(), 0);
    assert_eq!(machine.run(&["log"]).ok().matches("refused").count(), 4);
}

#[test]
fn dialogs_take_turns_and_a_cancel_closes_one() {
    let (screen, machine) = desktop();
    screen.hold();
    let first = ask(&machine, "first");
    screen.wait_for_dialogs(1);
    machine.run(&["approvals", "ask", "second", "--timeout", "1"]).fails_with(timed_out());
    first.signal(Signal::TERM);
    first.finish().fails_with(Cancelled);
    assert_eq!((screen.shown().len(), screen.open_dialogs()), (1, 0));
}

#[test]
fn the_screen_comes_first_except_over_ssh_or_when_it_is_broken() {
    let (relay, (screen, machine)) = (Relay::start(), desktop());
    let laptop = Laptop::pair(&relay.url, &headless(&machine), "laptop");
    ask(&machine, "here").finish().fails_with(denied_by(THIS_SCREEN));
    screen.crash();
    ask(&machine, "past a broken screen").finish().ok();
    let over_ssh = machine.with_env("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22");
    ask(&over_ssh, "from afar").finish().exits(0, "from laptop");
    assert_eq!((screen.shown().len(), laptop.screen.shown().len()), (2, 2));
}

#[test]
fn a_fingerprint_must_match() {
    let (screen, machine) = desktop();
    screen.allow();
    machine.run(FINGERPRINT).fails_with(Refusal::NoFingerprint);
    assert_eq!(screen.shown().len(), 0);
    screen.add_reader(false);
    machine.run(FINGERPRINT).fails_with(denied_by("the fingerprint reader"));
    screen.add_reader(true);
    machine.run(FINGERPRINT).ok();
}

#[test]
fn those_with_no_reader_pass_a_fingerprint_request_on() {
    let (relay, (screen, machine)) = (Relay::start(), desktop());
    let old = Laptop::pair(&relay.url, &headless(&machine), "old");
    machine.run(FINGERPRINT).fails_with(Refusal::NoFingerprint);
    assert!(old.screen.wait_for_dialogs(1)[0].contains("fingerprint"));

    let new = Laptop::pair(&relay.url, &headless(&machine), "new");
    new.screen.add_reader(true);
    new.screen.hold();
    let asking = machine.spawn(FINGERPRINT);
    asking.stderr.wait_for("old has no fingerprint to give");
    new.screen.allow();
    asking.finish().ok();
    assert_eq!(screen.shown().len(), 0);
}

#[test]
fn hiding_the_screen_does_not_free_a_change() {
    let relay = Relay::start();
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    let hidden = headless(&machine);
    hidden.run(&["vault", "rule", "default", "open"]).fails_with(Refusal::NobodyLeft);
    hidden.run(&["approvals", "pair", "--relay", &relay.url]).fails_with(Refusal::NobodyLeft);
    screen.allow();
    pair(&relay.url, &machine, &Machine::new(), "laptop");
    assert_eq!(screen.shown().len(), 1);
}

#[test]
fn a_request_is_never_cut_to_fit_an_approver() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let plain = Puppet::approver(&relay, &machine, "plain");
    let asking = ask(&machine, &"Z".repeat(3000));
    let request = plain.message(1);
    assert_eq!(format!("{}{}", request.fields["summary"], request.fields["detail"]).matches('Z').count(), 3000);
    plain.send(&request.answer("once", "dialog"));
    asking.finish().ok();
    ask(&machine, &"Z".repeat(9000)).finish().fails_with(Refusal::TooLong("plain".into()));

    let (_relay, machine, laptop) = box_and_laptop();
    ask(&machine, &"Z".repeat(9000)).finish().ok();
    assert_eq!(laptop.screen.shown().concat().matches('Z').count(), 9000);
    ask(&machine, &"Z".repeat(50_000)).finish().fails_with(Refusal::TooLong("laptop".into()));
}

#[test]
fn what_cannot_be_shown_is_spelled_out_here_and_afar() {
    let (_relay, machine, laptop) = box_and_laptop();
    let (screen, console) = crate::console(&machine);
    for (machine, screen) in [(&machine, &laptop.screen), (&console, &screen)] {
        ask(machine, "échō a\u{3164}#\u{200b}b\r# \u{1b}\nls").finish().ok();
        assert!(screen.shown()[0].contains(r"échō a\u{3164}#\u{200b}b\r# \u{1b} ⏎ ls"), "{:?}", screen.shown());
    }
}

#[test]
fn the_wait_is_set_by_the_environment() {
    let (screen, machine) = desktop();
    screen.hold();
    let machine = machine.with_env("HUSH_APPROVAL_TIMEOUT", "1");
    ask(&machine, "deploy").finish().fails_with(timed_out());
    ask(&machine.with_env("HUSH_APPROVAL_TIMEOUT", "soon"), "deploy").finish().fails_with(KeeperError::BadTimeout);
}

#[test]
fn an_approver_that_is_removed_during_the_wait_has_no_say() {
    let (_relay, machine, laptop) = box_and_laptop();
    laptop.screen.hold();
    let asking = ask(&machine, "deploy");
    laptop.screen.wait_for_dialogs(1);
    crate::edit_peers(&machine, Vec::clear);
    laptop.screen.allow();
    asking.finish().fails_with(Refusal::TooFewApprovers);
}

#[test]
fn a_machine_with_a_screen_can_send_a_request_to_its_approvers() {
    let (relay, (screen, machine)) = (Relay::start(), desktop());
    let laptop = Laptop::pair(&relay.url, &headless(&machine), "laptop");
    ask(&machine.with_env("HUSH_APPROVER", "paired"), "deploy").finish().ok();
    assert_eq!((screen.shown().len(), laptop.screen.shown().len()), (0, 1));
}

#[test]
fn a_timeout_speaks_of_whoever_was_asked() {
    let (relay, (screen, at_screen)) = (Relay::start(), desktop());
    let [with_phone, with_laptop] = [(); 2].map(|()| Machine::new());
    Puppet::approver_with(&relay, &with_phone, "phone", |hello, _| hello.caps = vec![Cap::Passkey]);
    Puppet::approver(&relay, &with_laptop, "laptop");
    screen.hold();
    for (machine, asked) in [(at_screen, Asked::ThisScreen), (with_phone, Asked::Phones), (with_laptop, Asked::Laptops)]
    {
        let expected = Error::from(Refusal::TimedOut { asked, ignored: Vec::new() }).report();
        machine.run(&["approvals", "ask", "deploy", "--timeout", "1"]).exits(4, &expected.hint.unwrap());
    }
}

#[test]
fn a_wrong_clock_is_named() {
    let (relay, machine) = (crate::support::Server::start(&[]), Machine::new());
    pair(&relay.url, &machine, &Machine::new(), "laptop");
    ask(&machine.with_clock("-20m"), "deploy").stderr.wait_for("requests are lost when clocks differ");
}

#[test]
fn a_first_approver_that_could_not_meet_a_rule_is_not_paired() {
    let (relay, machine, laptop) = (Relay::start(), Machine::new(), desktop().1);
    add_secret(&machine, "prod/KEY", "plum-fern-7391", "fingerprint");
    let pairing = machine.spawn(&["approvals", "pair", "--relay", &relay.url, "--no-qr"]);
    laptop.run(&["approvals", "accept", &pairing.stdout.first_line(), "--name", "laptop"]).ok();
    let (name, set) = ("laptop".into(), "prod".parse().unwrap());
    pairing.finish().fails_with(hush_keeper::KeeperError::FirstApproverGivesNoFingerprint { name, set });
    machine.run(&["vault", "rule", "prod", "ask"]).ok();
    let _laptop = Laptop::pair(&relay.url, &machine, "laptop");
    machine.run(&["run", "-s", "prod", "--", "true"]).ok();
}

#[test]
fn a_screen_that_appears_while_the_first_approver_is_awaited_guards_for_good() {
    let (relay, (_screen, at_screen)) = (Relay::start(), desktop());
    let (machine, loosen) = (headless(&at_screen), ["vault", "rule", "prod", "open"]);
    add_secret(&machine, "prod/KEY", "plum-fern-7391", "fingerprint");
    let pairing = machine.spawn(&["approvals", "pair", "--relay", &relay.url, "--no-qr"]);
    let code = pairing.stdout.first_line();
    at_screen.run(&loosen).fails_with(denied_by(THIS_SCREEN));
    Machine::new().run(&["approvals", "accept", &code, "--name", "laptop"]).ok();
    let (name, set) = ("laptop".into(), "prod".parse().unwrap());
    pairing.finish().fails_with(KeeperError::FirstApproverGivesNoFingerprint { name, set });
    machine.run(&loosen).fails_with(Refusal::NobodyLeft);
}

#[test]
fn a_rule_that_only_a_laptop_with_no_reader_could_meet_is_tried_first() {
    let (_relay, machine, laptop) = box_and_laptop();
    add_secret(&machine, "prod/KEY", "plum-fern-7391", "ask");
    machine.run(&["vault", "rule", "prod", "fingerprint"]).fails_with(Refusal::NoFingerprint);
    assert_eq!(machine.run(&["vault", "rule", "prod"]).ok(), "ask\n");
    laptop.screen.add_reader(true);
    machine.run(&["vault", "rule", "prod", "fingerprint"]).ok();
}
