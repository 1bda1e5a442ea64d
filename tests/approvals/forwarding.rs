//! Sets that stay on the laptop.

use std::path::Path;

use hush_api::b64u;
use hush_approvals::{PeerError, Refusal, THIS_SCREEN};
use hush_keeper::KeeperError;
use hush_proto::relay::seal::Envelope;
use hush_proto::relay::{MAX_FORWARDED_BYTES, OpenKey, Rejection};
use serde_json::json;

use crate::approver::{Laptop, pair};
use crate::listener::listening;
use crate::mock_relay::Relay;
use crate::puppet::{Puppet, device_of, open, with};
use crate::support::terminal::Terminal;
use crate::support::{Finished, Machine, denied_by, timed_out};
use crate::{add_secret, box_and_laptop, console, list};

const VALUE: &str = "plum-fern-7391";

/// The laptop has shown one dialog, for the sharing, unless `rule` is `open`.
fn shared(rule: &str, flags: &[&str]) -> (Relay, Machine, Laptop) {
    let (relay, machine, laptop) = box_and_laptop();
    add_secret(&laptop.machine, "prod/KEY", VALUE, rule);
    laptop.machine.run(&[&["approvals", "share", "build-box", "prod"], flags].concat()).ok();
    (relay, machine, laptop)
}

/// Prints the value in upper case, which masking does not know.
fn deploy(machine: &Machine, set: &str) -> Finished {
    machine.run(&["run", "-s", set, "--", "sh", "-c", "printf %s \"$KEY\" | tr a-z A-Z"])
}

fn all_files(dir: &Path) -> Vec<u8> {
    let paths = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { all_files(&path) } else { std::fs::read(path).unwrap() }).collect()
}

#[test]
fn the_box_uses_a_set_and_keeps_nothing_that_yields_it() {
    let (relay, machine, laptop) = shared("open", &[]);
    assert_eq!(deploy(&machine, "laptop:prod").ok(), VALUE.to_uppercase());
    let dialog = &laptop.screen.shown()[0];
    assert!(dialog.contains("Set prod: KEY") && dialog.contains("It claims") && dialog.contains("> run sh -c"));
    assert!(dialog.ends_with("[Allow once]"));

    let on_disk = String::from_utf8_lossy(&all_files(machine.dir())).into_owned();
    assert!(!on_disk.contains(VALUE) && !on_disk.contains(&b64u::encode(VALUE)));
    // The box's stored key opens the answer, but not the values in it, and nothing stored names their key.
    let carried = relay.carried();
    let (request, release) =
        (open(&carried[2].1, &device_of(&laptop.machine)), open(&carried[3].1, &device_of(&machine)));
    let values: Envelope = serde_json::from_value(release.fields["values"].clone()).unwrap();
    assert_eq!(values.open(device_of(&machine).opener()).unwrap_err(), Rejection::DoesNotOpen);
    assert!(!release.fields.to_string().contains(VALUE));
    let key = &request.fields["forward"]["key"];
    let words = on_disk.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    assert!(words.filter_map(b64u::decode_array::<32>).all(|bytes| json!(OpenKey::from(bytes).public()) != *key));

    assert!(!machine.run(&["run", "-s", "laptop:prod", "--", "printenv", "KEY"]).ok().contains(VALUE));
    laptop.screen.deny();
    assert_eq!(deploy(&machine, "laptop:prod").refuses_to_run(denied_by("laptop")).stdout(), "");
}

#[test]
fn what_is_not_shared_is_refused_with_no_dialog_and_alike_whether_or_not_it_exists() {
    let relay = Relay::start();
    let (puppet, screen, _listener, laptop) = listening(&relay, &[]);
    add_secret(&laptop, "prod/KEY", VALUE, "open");
    add_secret(&laptop, "test/KEY", VALUE, "open");
    laptop.run(&["approvals", "share", "puppet", "test"]).ok();
    let asked_for = [json!(["prod"]), json!(["none"]), json!(["test", "prod"]), json!(["test/../prod"]), json!([])];
    for (sets, number) in asked_for.into_iter().zip(1..) {
        let forward = json!({ "sets": sets, "key": OpenKey::generate().public(), "scope": "" });
        puppet.send(&with(puppet.request("run env"), json!({ "t": "forward", "forward": forward })));
        let blank = json!({ "id": "", "request": "", "answeredAt": 0 });
        let expected = json!({ "t": "release", "decision": "deny", "via": "none", "reason": "not-shared" });
        assert_eq!(with(puppet.message(number).fields, blank.clone()), with(expected, blank));
    }
    assert_eq!(screen.shown().len(), 0);
}

#[test]
fn sharing_passes_the_sets_rule_and_is_for_one_requester() {
    let (relay, machine, laptop) = box_and_laptop();
    add_secret(&laptop.machine, "prod/KEY", VALUE, "ask");
    laptop.screen.deny();
    laptop.machine.run(&["approvals", "share", "build-box", "prod"]).fails_with(denied_by(THIS_SCREEN));
    deploy(&machine, "laptop:prod").refuses_to_run(Refusal::NotShared("laptop".into()));
    laptop.screen.allow();
    laptop.machine.run(&["approvals", "share", "build-box", "prod"]).ok();
    assert_eq!(list(&laptop.machine, "ls")[0]["shares"], json!(["prod"]));

    let namesake = Machine::new();
    pair(&relay.url, &namesake, &laptop.machine, "laptop");
    deploy(&namesake, "laptop:prod").refuses_to_run(Refusal::NotShared("laptop".into()));
    deploy(&machine, "laptop:prod").ok();
    laptop.machine.run(&["approvals", "share", "build-box", "prod", "--rm"]).ok();
    deploy(&machine, "laptop:prod").refuses_to_run(Refusal::NotShared("laptop".into()));
}

#[test]
fn a_share_that_ends_while_the_dialog_is_up_releases_nothing() {
    let (_relay, machine, laptop) = shared("open", &[]);
    laptop.screen.hold();
    let running = machine.spawn(&["run", "-s", "laptop:prod", "--", "true"]);
    laptop.screen.wait_for_dialogs(1);
    laptop.machine.run(&["approvals", "share", "build-box", "prod", "--rm"]).ok();
    laptop.screen.allow();
    running.finish().refuses_to_run(Refusal::NotShared("laptop".into()));
}

#[test]
fn a_grant_lives_on_the_laptop_and_covers_one_command_and_one_state_of_the_set() {
    let (_relay, machine, laptop) = shared("open", &["--grants"]);
    laptop.screen.allow_for_a_while();
    deploy(&machine, "laptop:prod").ok();
    laptop.screen.deny();
    assert_eq!(deploy(&machine, "laptop:prod").ok(), VALUE.to_uppercase());
    assert_eq!((list(&machine, "grants").len(), list(&laptop.machine, "grants").len()), (0, 1));
    machine.run(&["run", "-s", "laptop:prod", "--", "env"]).refuses_to_run(denied_by("laptop"));
    laptop.machine.pipe(&["vault", "add", "prod/MORE"], VALUE).ok();
    deploy(&machine, "laptop:prod").refuses_to_run(denied_by("laptop"));
}

#[test]
fn a_secret_typed_as_an_argument_is_shown_but_kept_by_neither_side() {
    let (_relay, machine, laptop) = shared("open", &["--grants"]);
    add_secret(&machine, "OTHER", "other-value-1234", "ask");
    let run = |set, last| ["run", "-s", set, "--", "true", "--token=quince-4417", last];
    laptop.screen.allow_for_a_while();
    for set in ["default", "laptop:prod"] {
        machine.run(&run(set, "granted")).ok();
    }
    laptop.screen.deny();
    machine.run(&run("default", "denied")).refuses_to_run(denied_by("laptop"));
    laptop.screen.hold();
    let running = machine.spawn(&run("default", "withdrawn"));
    assert!(laptop.screen.wait_for_dialogs(4).iter().all(|dialog| dialog.contains("quince")));
    running.signal(rustix::process::Signal::INT);
    running.finish();

    assert!(!laptop.listener.stderr.wait_for("withdrawn (cancelled): run true …").contains("quince"));
    for side in [&machine, &laptop.machine] {
        assert!(list(side, "grants")[0]["what"].as_str().unwrap().ends_with("run true …"));
        assert!(!String::from_utf8_lossy(&all_files(&side.hush_home())).contains("quince"));
    }
}

#[test]
fn unpairing_ends_shares_and_grants_for_good() {
    let (relay, machine, laptop) = shared("open", &["--grants"]);
    laptop.screen.allow_for_a_while();
    deploy(&machine, "laptop:prod").ok();
    laptop.machine.run(&["approvals", "rm", "build-box"]).ok();
    assert_eq!(list(&laptop.machine, "grants").len(), 0);
    let (_screen, console) = console(&machine);
    pair(&relay.url, &console, &laptop.machine, "laptop");
    deploy(&machine, "laptop:prod").refuses_to_run(Refusal::NotShared("laptop".into()));
}

#[test]
fn a_new_set_does_not_inherit_the_share_of_a_removed_one() {
    let (_relay, machine, laptop) = shared("open", &[]);
    laptop.machine.run(&["vault", "rm", "prod/"]).ok();
    add_secret(&laptop.machine, "prod/KEY", VALUE, "ask");
    deploy(&machine, "laptop:prod").refuses_to_run(Refusal::NotShared("laptop".into()));
}

#[test]
fn one_request_serves_a_forwarded_set_and_a_local_one() {
    let (_relay, machine, laptop) = shared("open", &[]);
    add_secret(&machine, "OTHER", "other-value-1234", "ask");
    machine.run(&["run", "-s", "default", "-s", "laptop:prod", "--", "printenv", "KEY", "OTHER"]).ok();
    assert_eq!(laptop.screen.shown().len(), 1);
}

#[test]
fn the_laptops_own_rule_is_met_too() {
    let (relay, machine, laptop) = shared("open", &["--grants"]);
    let colleague = Puppet::approver(&relay, &laptop.machine, "colleague");
    laptop.machine.run(&["vault", "rule", "prod", "quorum:1:colleague"]).ok();
    for (decision, status, number) in [("deny", 125, 1), ("once", 0, 2)] {
        let running = machine.spawn(&["run", "-s", "laptop:prod", "--", "true"]);
        colleague.send(&colleague.message(number).answer(decision, "dialog"));
        running.finish().exits(status, "");
    }
    assert!(laptop.screen.shown().iter().all(|dialog| dialog.ends_with("[Allow once]")));

    let (_relay, machine, laptop) = shared("open", &[]);
    laptop.screen.add_reader(true);
    laptop.machine.run(&["vault", "rule", "prod", "fingerprint"]).ok();
    laptop.screen.remove_reader();
    deploy(&machine, "laptop:prod").refuses_to_run(Refusal::NotReleased("laptop".into()));
    laptop.screen.add_reader(true);
    deploy(&machine, "laptop:prod").ok();
}

#[test]
fn a_protected_vault_is_unlocked_on_the_laptops_screen() {
    let (_relay, machine, laptop) = shared("open", &[]);
    let protecting = Terminal::start(&laptop.machine.command(&["vault", "protect"]));
    protecting.answer("New passphrase", "correct horse battery");
    protecting.answer("The same again", "correct horse battery");
    assert!(protecting.finish().0.success());
    laptop.screen.type_passphrase("correct horse battery");
    assert_eq!(deploy(&machine, "laptop:prod").ok(), VALUE.to_uppercase());
}

#[test]
fn the_largest_set_is_carried_and_one_byte_more_is_refused_before_any_dialog() {
    let (_relay, machine, laptop) = shared("open", &[]);
    let largest = MAX_FORWARDED_BYTES - "[[{\"name\":\"KEY\",\"plain\":false,\"size\":35000}]]\n".len();
    let replace = |size| laptop.machine.pipe(&["vault", "add", "prod/KEY", "--force"], "x".repeat(size)).ok();
    replace(largest);
    assert_eq!(deploy(&machine, "laptop:prod").ok().len(), largest);
    replace(largest + 1);
    deploy(&machine, "laptop:prod").refuses_to_run(Refusal::TooLarge("laptop".into()));
    laptop
        .machine
        .run(&["approvals", "share", "build-box", "prod"])
        .fails_with(KeeperError::TooLargeToForward("prod".parse().unwrap()));
    assert_eq!(laptop.screen.shown().len(), 1);
}

#[test]
fn a_plain_v1_approver_is_not_asked_to_forward() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let plain = Puppet::approver(&relay, &machine, "plain");
    deploy(&machine, "plain:prod").refuses_to_run(Refusal::CannotForward("plain".into()));
    deploy(&machine, "nobody:prod").refuses_to_run(PeerError::NoApprover("nobody".into()));
    assert_eq!(plain.messages_so_far(), 0);
}

#[test]
fn a_hostile_relay_cannot_replay_a_release() {
    let (relay, machine, mut laptop) = shared("open", &[]);
    deploy(&machine, "laptop:prod").ok();
    laptop.crash();
    let (to, release) = &relay.carried()[3];
    let machine = machine.with_env("HUSH_APPROVAL_TIMEOUT", "3");
    let running = machine.spawn(&["run", "-s", "laptop:prod", "--", "echo", "ran"]);
    relay.sealed_posts(&relay.carried()[2].0, 2);
    relay.inject(to, release);
    assert_eq!(running.finish().refuses_to_run(timed_out()).stdout(), "");
    assert!(machine.run(&["log"]).ok().contains(&Rejection::OtherRequest.to_string()));
}
