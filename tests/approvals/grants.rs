//! "Allow for 15 min".

use hush_approvals::{Refusal, THIS_SCREEN};
use hush_client::ClientError;
use hush_keeper::{KeeperError, VaultError};
use serde_json::{Value, json};

use crate::approver::Screen;
use crate::mock_relay::Relay;
use crate::puppet::Puppet;
use crate::support::{Machine, denied_by};
use crate::{add_secret, box_and_laptop, console, desktop, list};

const RUN: &[&str] = &["run", "--", "true"];

#[test]
fn a_grant_outlives_its_process_and_covers_only_what_was_shown() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    screen.allow_for_a_while();
    machine.run(RUN).ok();
    assert!(screen.shown()[0].contains("whatever it runs"));
    screen.deny();
    machine.run(RUN).ok();
    assert_eq!(screen.shown().len(), 1);
    machine.run(&["run", "--", "true", "again"]).refuses_to_run(denied_by(THIS_SCREEN));
    machine.run(&["vault", "get", "KEY"]).fails_with(denied_by(THIS_SCREEN));
    assert!(screen.shown()[2].ends_with("[Allow once]"));
}

/// Starts three runs at once, and presses `label` once all are waiting.
fn run_three_at_once(screen: &Screen, machine: &Machine, label: &str) {
    screen.hold();
    let runs = [(); 3].map(|()| machine.spawn(RUN));
    runs.iter().for_each(|run| _ = run.stderr.wait_for("waiting for approval"));
    screen.press(label);
    runs.into_iter().for_each(|run| _ = run.finish().ok());
}

#[test]
fn a_grant_serves_the_runs_that_wait_behind_its_dialog_and_one_allow_does_not() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    run_three_at_once(&screen, &machine, "Allow once");
    assert_eq!(screen.shown().len(), 3);
    run_three_at_once(&screen, &machine, "Allow for 15 min");
    assert_eq!(screen.shown().len(), 4);
}

#[test]
fn under_a_days_grant_a_new_name_takes_one_approval_however_many_runs_wait() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    screen.press("Allow for 8 h");
    machine.run(&["allow", "--dir", "."]).ok();
    machine.pipe(&["vault", "add", "TOKEN"], "sage-4410-dill").ok();
    run_three_at_once(&screen, &machine, "Allow once");
    assert_eq!(screen.shown().len(), 2);
}

#[test]
fn a_run_gets_nothing_if_its_rule_is_tightened_or_its_secret_removed_while_it_waits() {
    for change in [&["vault", "rule", "default", "fingerprint"][..], &["vault", "rm", "KEY"]] {
        let ((screen, machine), other) = (desktop(), Screen::new());
        other.add_reader(true);
        add_secret(&machine, "KEY", "plum-fern-7391", "open");
        add_secret(&machine, "prod/TOKEN", "sage-4410-dill", "ask");
        screen.hold();
        let runs = [(); 2].map(|()| machine.spawn(&["run", "-s", "default", "-s", "prod", "--", "true"]));
        runs.iter().for_each(|run| _ = run.stderr.wait_for("waiting for approval"));
        screen.wait_for_dialogs(1);
        let machine = other.attach(machine);
        machine.run(change).ok();
        screen.allow_for_a_while();
        runs.into_iter()
            .for_each(|run| _ = run.finish().refuses_to_run(VaultError::Changed("default".parse().unwrap())));
        assert_eq!((screen.shown().len(), list(&machine, "grants").len()), (1, 0));
    }
}

#[test]
fn a_run_that_a_grant_covers_by_now_waits_for_no_other_dialog() {
    let (_relay, machine, laptop) = box_and_laptop();
    let screen = Screen::new();
    let machine = screen.attach(machine);
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    screen.hold();
    let _reading = machine.spawn(&["vault", "get", "KEY"]);
    screen.wait_for_dialogs(1);
    let run = machine.spawn(RUN);
    run.stderr.wait_for("waiting for approval");
    laptop.screen.press("Allow");
    let machine = machine.with_env("HUSH_APPROVER", "paired");
    machine.run(&["allow", "--dir", "."]).ok();
    run.finish().ok();
    assert_eq!((screen.shown().len(), screen.open_dialogs()), (1, 1));
}

#[test]
fn a_laptop_does_not_call_a_days_grant_once_and_its_own_sets_get_none() {
    let (_relay, machine, laptop) = box_and_laptop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    laptop.screen.press("Allow");
    machine.run(&["allow", "--dir", "."]).ok();
    machine.run(RUN).ok();
    assert!(matches!(&laptop.screen.shown()[..], [dialog] if dialog.contains("for 8h") && dialog.ends_with("[Allow]")));
    machine.run(&["allow", "-s", "laptop:prod"]).fails_with(ClientError::NotAllowableHere("laptop:prod".into()));
}

#[test]
fn grants_are_listed_and_revoked() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    screen.allow_for_a_while();
    machine.run(RUN).ok();
    machine.run(&["run", "--", "echo"]).ok();
    screen.deny();
    let grants = list(&machine, "grants");
    assert_eq!(
        json!([grants[0]["what"], grants[0]["by"], grants[1]["what"]]),
        json!(["run true", "this screen", "run echo"])
    );

    machine.run(&["approvals", "revoke", "00000000"]).fails_with(KeeperError::NoSuchGrant);
    machine.run(&["approvals", "revoke", grants[0]["id"].as_str().unwrap()]).exits(0, "revoked 1 grant");
    machine.run(RUN).refuses_to_run(denied_by(THIS_SCREEN));
    machine.run(&["run", "--", "echo"]).ok();
    machine.run(&["approvals", "revoke"]).ok();
    machine.run(&["run", "--", "echo"]).refuses_to_run(denied_by(THIS_SCREEN));
}

#[test]
fn a_grant_ends_after_15_minutes() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    screen.allow_for_a_while();
    machine.run(RUN).ok();
    let path = machine.hush_home().join("relay/grants.json");
    let mut file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for time in ["created", "expires"] {
        file["grants"][0][time] = (file["grants"][0][time].as_u64().unwrap() - 15 * 60_000).into();
    }
    std::fs::write(path, file.to_string()).unwrap();
    screen.deny();
    machine.run(RUN).refuses_to_run(denied_by(THIS_SCREEN));
    assert_eq!(list(&machine, "grants").len(), 0);
}

#[test]
fn a_fingerprint_rule_is_offered_no_grant() {
    let (screen, machine) = desktop();
    screen.add_reader(true);
    add_secret(&machine, "KEY", "plum-fern-7391", "fingerprint");
    screen.allow();
    machine.run(RUN).ok();
    assert!(screen.shown()[0].ends_with("[Allow once]"));
}

#[test]
fn a_grant_from_afar_lives_with_the_secret_and_ends_with_the_pairing() {
    let (_relay, machine, laptop) = box_and_laptop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    laptop.screen.allow_for_a_while();
    machine.run(RUN).ok();
    machine.run(RUN).ok();
    assert_eq!(laptop.screen.shown().len(), 1);
    assert_eq!((list(&machine, "grants").len(), list(&laptop.machine, "grants").len()), (1, 0));

    let (_screen, console) = console(&machine);
    console.run(&["approvals", "rm", "laptop"]).ok();
    machine.run(RUN).refuses_to_run(Refusal::NobodyToAsk);
}

#[test]
fn a_plain_approver_that_remembers_words_is_sent_others_once_a_value_has_changed() {
    let (relay, machine) = (Relay::start(), Machine::new());
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    let original = Puppet::approver(&relay, &machine, "original");
    let words = |number| {
        let running = machine.spawn(RUN);
        let request = original.message(number);
        original.send(&request.answer("once", "dialog"));
        running.finish().ok();
        request.fields["detail"].clone()
    };
    let before = words(1);
    assert_eq!(words(2), before);
    let (_screen, console) = console(&machine);
    console.pipe(&["vault", "add", "KEY", "--force"], "quince-moss-4417").ok();
    assert_ne!(words(3), before);
}

#[test]
fn an_approvers_memory_of_a_grant_allows_once_and_starts_no_new_one() {
    let (relay, machine) = (Relay::start(), Machine::new());
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    let original = Puppet::approver(&relay, &machine, "original");
    let running = machine.spawn(RUN);
    original.send(&original.message(1).answer("session", "none"));
    running.finish().ok();
    assert_eq!(list(&machine, "grants").len(), 0);
}

#[test]
fn a_grant_covers_the_whole_environment_but_for_what_changes_by_itself() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    let run_with = |name, value| crate::support::finish(machine.command(RUN).env(name, value), b"");
    screen.allow_for_a_while();
    run_with("SHLVL", "1").ok();
    screen.deny();
    run_with("SHLVL", "2").ok();
    for name in ["OPENAI_BASE_URL", "https_proxy", "ANYTHING_ELSE"] {
        run_with(name, "http://localhost:1").refuses_to_run(denied_by(THIS_SCREEN));
    }
    assert!(screen.shown()[1].contains("changes where requests go: OPENAI_BASE_URL (set by the caller)"));
}

#[test]
fn the_list_of_grants_names_their_sets_and_directory() {
    let (screen, machine) = desktop();
    add_secret(&machine, "shop/KEY", "plum-fern-7391", "ask");
    screen.allow_for_a_while();
    machine.run(&["run", "-s", "shop", "true"]).ok();
    let listed = machine.run(&["approvals", "grants"]).ok();
    assert!(
        listed.contains(" shop ") && listed.contains(machine.dir().canonicalize().unwrap().to_str().unwrap()),
        "{listed}"
    );
}

#[test]
fn a_second_dialog_suggests_allow_which_serves_a_file_key_too() {
    let (screen, machine) = desktop();
    add_secret(&machine, "KEY", "plum-fern-7391", "ask");
    screen.allow();
    let suggests = || machine.run(RUN).exits(0, "").stderr().contains("hush allow");
    assert_eq!([suggests(), suggests()], [false, true]);
    screen.press("Allow for 8 h");
    machine.run(&["allow", "--dir", "."]).ok();
    screen.deny();
    machine.run(&["run", "echo", "another"]).ok();
    machine.run(&["run", "--no-mask", "true"]).refuses_to_run(denied_by(THIS_SCREEN));
    machine.run(&["lock"]).ok();
    machine.run(RUN).refuses_to_run(denied_by(THIS_SCREEN));
}
