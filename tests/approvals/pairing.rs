//! `pair`, `accept`, `ls` and `rm`.

use std::os::unix::fs::PermissionsExt;

use hush_approvals::pairing::PairingError;
use hush_approvals::{PeerError, Refusal};
use hush_client::Cancelled;
use rustix::process::Signal;
use serde_json::json;

use crate::approver::{Laptop, pair};
use crate::mock_relay::Relay;
use crate::support::{Machine, Running, Server, denied_by};
use crate::{add_secret, ask, box_and_laptop, console, desktop, edit_peers, list};

fn start_pairing(relay: &str, machine: &Machine, flags: &[&str]) -> (Running, String) {
    let pairing = machine.spawn(&[&["approvals", "pair", "--relay", relay, "--name", "build-box"], flags].concat());
    let code = pairing.stdout.first_line();
    (pairing, code)
}

fn names(machine: &Machine) -> Vec<String> {
    list(machine, "ls").iter().map(|peer| peer["name"].as_str().unwrap().into()).collect()
}

#[test]
fn both_sides_show_one_safety_number_and_only_the_code_is_on_stdout() {
    let (server, machine, laptop) = (Server::start(&[]), Machine::new(), Machine::new());
    let (pairing, code) = start_pairing(&server.url, &machine, &[]);
    let accepted = laptop.pipe(&["approvals", "accept", "--name", "laptop"], format!("{code}\r\n"));
    assert_eq!(accepted.ok(), "");
    assert!(accepted.stderr().ends_with("hush approvals listen\n"));
    let paired = pairing.finish();
    assert_eq!(paired.exits(0, "█").stdout(), format!("{code}\n"));

    let (approver, requester) = (&list(&machine, "ls")[0], &list(&laptop, "ls")[0]);
    assert_eq!(json!([approver["name"], approver["role"]]), json!(["laptop", "approver"]));
    assert_eq!(json!([requester["name"], requester["role"]]), json!(["build-box", "requester"]));
    let number = approver["safety_number"].as_str().unwrap();
    paired.exits(0, number);
    accepted.exits(0, number);
    for file in ["relay/device.json", "relay/peers.json", "relay/extensions.json"] {
        assert_eq!(machine.hush_home().join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_code_is_found_in_what_people_paste() {
    let relay = Relay::start();
    let pastes: [fn(&str) -> String; 4] = [
        |code| format!("hush approvals accept {code}"),
        |code| format!("\u{feff}Here it is: “{code}”."),
        |code| format!("https://app.example/#{code}"),
        |code| format!("{}\n  {}", &code[..30], &code[30..]),
    ];
    for paste in pastes {
        let machine = Machine::new();
        let (pairing, code) = start_pairing(&relay.url, &machine, &[]);
        Machine::new().pipe(&["approvals", "accept"], paste(&code)).ok();
        pairing.finish().ok();
    }
}

#[test]
fn a_code_works_once() {
    let (relay, machine, laptop) = (Relay::start(), Machine::new(), Machine::new());
    let (pairing, code) = start_pairing(&relay.url, &machine, &[]);
    laptop.run(&["approvals", "accept", &code]).ok();
    pairing.finish().ok();
    laptop.run(&["approvals", "accept", &code]).fails_with(PairingError::Used);
    let latecomer = Machine::new();
    latecomer.run(&["approvals", "accept", &code]).fails_with(PairingError::Used);
    assert_eq!((names(&machine).len(), names(&latecomer).len()), (1, 0));

    // Nor does it come back to life once its pairing has been replaced or removed.
    let (_screen, console) = console(&machine);
    pair(&relay.url, &console, &laptop, "laptop");
    laptop.run(&["approvals", "accept", &code]).fails_with(PairingError::Used);
    laptop.run(&["approvals", "rm", "build-box"]).ok();
    laptop.run(&["approvals", "accept", &code]).fails_with(PairingError::Used);
}

#[test]
fn a_code_entered_on_its_own_machine_pairs_nothing_and_still_works() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let (pairing, code) = start_pairing(&relay.url, &machine, &[]);
    machine.run(&["approvals", "accept", &code]).fails_with(PairingError::Own);
    Machine::new().run(&["approvals", "accept", &code, "--name", "laptop"]).ok();
    pairing.finish().ok();
    assert_eq!(names(&machine), ["laptop"]);
}

#[test]
fn removing_an_approver_that_no_longer_answers_points_to_the_way_back() {
    let (relay, machine) = (Relay::start(), Machine::new().with_env("HUSH_APPROVAL_TIMEOUT", "1"));
    pair(&relay.url, &machine, &Machine::new(), "lost");
    machine.run(&["approvals", "rm", "lost"]).exits(4, "A lost approver");
}

#[test]
fn a_code_dies_when_its_time_is_up_or_pairing_is_cancelled() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let (pairing, code) = start_pairing(&relay.url, &machine, &["--timeout", "1"]);
    pairing.finish().fails_with(PairingError::NotAccepted);
    Machine::new().run(&["approvals", "accept", &code]).fails_with(PairingError::Expired);

    let (pairing, code) = start_pairing(&relay.url, &machine, &[]);
    pairing.signal(Signal::INT);
    pairing.finish().fails_with(Cancelled);
    Machine::new().run(&["approvals", "accept", &code]).fails_with(PairingError::Expired);
}

#[test]
fn mistakes_are_named_and_no_code_is_quoted() {
    let (relay, machine, secret) = (Relay::start(), Machine::new(), "A".repeat(43));
    let unknown = format!("hushpair1:{secret}@{}", relay.url);
    let short = format!("hushpair1:{}@{}", &secret[1..], relay.url);
    for (code, status, words) in [(&unknown, 1, "mistyped"), (&short, 2, "43 characters")] {
        let refused = machine.run(&["approvals", "accept", code, "--wait", "1"]);
        assert!(!refused.exits(status, words).stderr().contains("AAAA"));
    }
    machine.run(&["approvals", "pair", "--relay", "http://relay.invalid"]).exits(2, "must be https");
    machine.run(&["approvals", "rm", "nobody"]).fails_with(PeerError::NotPaired("nobody".into()));

    let Server { url, process, .. } = Server::start(&[]);
    drop(process);
    assert_eq!(machine.run(&["approvals", "pair", "--relay", &url]).exits(1, "hush relay serve").stdout(), "");
}

#[test]
fn a_second_approver_is_asked_of_the_first_before_any_code_is_shown() {
    let (relay, machine, laptop) = box_and_laptop();
    laptop.screen.deny();
    assert_eq!(machine.run(&["approvals", "pair", "--relay", &relay.url]).fails_with(denied_by("laptop")).stdout(), "");
    assert!(laptop.screen.shown()[0].contains("pair a new approver"));
    laptop.screen.allow();
    pair(&relay.url, &machine, &Machine::new(), "phone");
    assert_eq!(names(&machine), ["laptop", "phone"]);
}

#[test]
fn a_click_adds_no_approver_where_a_set_demands_a_fingerprint() {
    for rule in ["fingerprint", "quorum:1:laptop:fingerprint"] {
        let (relay, machine, laptop) = box_and_laptop();
        laptop.screen.add_reader(true);
        add_secret(&machine, "prod/KEY", "plum-fern-7391", rule);
        laptop.screen.remove_reader();
        let refused = machine.run(&["approvals", "pair", "--relay", &relay.url, "--timeout", "1"]);
        assert_eq!(refused.exits(4, "because of the rule of prod").stdout(), "");
        laptop.screen.add_reader(true);
        pair(&relay.url, &machine, &Machine::new(), "phone");
        assert!(laptop.screen.shown().concat().contains("counts as a fingerprint, for: prod"));
    }
}

#[test]
fn a_fingerprint_rule_from_before_the_first_screen_reads_nothing_and_is_loosened_by_a_click_until_a_reader_comes() {
    let machine = Machine::new();
    add_secret(&machine, "a/KEY", "plum-fern-7391", "fingerprint");
    add_secret(&machine, "b/KEY", "plum-fern-7391", "fingerprint");
    let (screen, console) = console(&machine);
    console.spawn(&["approvals", "listen"]).stderr.first_line();
    machine.run(&["vault", "rule", "a", "ask"]).fails_with(Refusal::NobodyLeft);
    console.run(&["vault", "get", "a/KEY"]).fails_with(Refusal::NoFingerprint);
    console.run(&["vault", "cp", "a/KEY", "c/KEY"]).fails_with(Refusal::NoFingerprint);
    console.run(&["vault", "rule", "a", "ask"]).ok();
    assert_eq!(screen.shown().len(), 1);

    screen.add_reader(true);
    console.run(&["vault", "get", "b/KEY"]).ok();
    screen.remove_reader();
    console.run(&["vault", "rule", "b", "ask"]).fails_with(Refusal::NoFingerprint);
}

#[test]
fn a_fingerprint_set_whose_reader_is_gone_has_a_way_back() {
    let (relay, (screen, machine)) = (Relay::start(), desktop());
    screen.allow();
    screen.add_reader(true);
    add_secret(&machine, "prod/KEY", "plum-fern-7391", "fingerprint");
    screen.remove_reader();
    machine.run(&["approvals", "pair", "--relay", &relay.url, "--timeout", "1"]).exits(4, "A lost approver");

    let path = machine.hush_home().join("vault/prod/set.json");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("\"fingerprint\"", "\"ask\"")).unwrap();
    pair(&relay.url, &machine, &Machine::new(), "phone");
    assert_eq!(names(&machine), ["phone"]);
}

#[test]
fn a_device_replaces_itself_but_never_another_of_its_name() {
    let (relay, machine, laptop) = box_and_laptop();
    pair(&relay.url, &machine, &Machine::new(), "laptop");
    assert_eq!(names(&machine), ["laptop", "laptop-2"]);
    pair(&relay.url, &machine, &laptop.machine, "work: laptop\u{1b}");
    assert_eq!(names(&machine), ["laptop-2", "work- laptop"]);
    ask(&machine, "over the new pairing").finish().ok();
}

#[test]
fn removing_the_last_approver_is_asked_and_frees_nothing() {
    let (relay, machine, laptop) = box_and_laptop();
    laptop.screen.deny();
    machine.run(&["approvals", "rm", "laptop"]).fails_with(denied_by("laptop"));
    laptop.screen.allow();
    machine.run(&["approvals", "rm", "laptop"]).ok();
    assert!(laptop.screen.shown()[1].contains("it is the last approver"));
    machine.run(&["approvals", "pair", "--relay", &relay.url]).exits(4, "A lost approver");

    // The documented way back.
    std::fs::remove_file(machine.hush_home().join("relay/guarded.json")).unwrap();
    let _new = Laptop::pair(&relay.url, &machine, "new-laptop");
    ask(&machine, "again").finish().ok();
}

#[test]
fn an_approver_reserved_for_a_login_stays_so_and_is_not_asked() {
    let (relay, machine, laptop) = box_and_laptop();
    edit_peers(&machine, |peers| peers[0]["for"] = json!([]));
    assert_eq!(list(&machine, "ls")[0]["reserved"], false);
    edit_peers(&machine, |peers| peers[0]["for"] = json!(["ann@example.com"]));
    ask(&machine, "deploy").finish().fails_with(Refusal::NobodyToAsk);
    assert_eq!(laptop.screen.shown().len(), 0);

    let (_screen, console) = console(&machine);
    pair(&relay.url, &console, &Machine::new(), "phone");
    edit_peers(&machine, |peers| {
        assert_eq!(json!([peers[0]["for"], peers[1]["name"]]), json!([["ann@example.com"], "phone"]))
    });
}

#[test]
fn damaged_or_newer_state_refuses_and_is_left_alone() {
    let (_relay, machine, laptop) = box_and_laptop();
    for (file, text, words) in [
        ("relay/device.json", "{}", "device.json is damaged"),
        ("relay/extensions.json", r#"{"version":2}"#, "newer hush"),
        ("relay/peers.json", "[{", "peers.json is damaged"),
    ] {
        std::fs::write(machine.hush_home().join(file), text).unwrap();
        ask(&machine, "deploy").finish().exits(1, words);
        assert_eq!(std::fs::read_to_string(machine.hush_home().join(file)).unwrap(), text);
    }
    assert_eq!(laptop.screen.shown().len(), 0);
}
