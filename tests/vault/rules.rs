//! Reading and every change that loses or loosens something pass the set's rule.

use hush_approvals::Refusal;
use hush_keeper::{KeeperError, Rule, VaultError};

use crate::approver::{Screen, pair};
use crate::support::{Machine, Server};
use crate::{exported, files, values, vault_dir};

const READS: [&[&str]; 2] = [&["vault", "get", "prod/KEY"], &["vault", "export", "prod"]];
const CHANGES: [&[&str]; 6] = [
    &["vault", "add", "prod/KEY", "--force"],
    &["vault", "import", "-", "--set", "prod", "--force"],
    &["vault", "rm", "prod/KEY"],
    &["vault", "rm", "prod/"],
    &["vault", "rule", "prod", "open"],
    &["vault", "protect"],
];

fn at_a_screen() -> (Screen, Machine) {
    let screen = Screen::new();
    let machine = screen.attach(Machine::new());
    machine.pipe(&["vault", "add", "prod/KEY"], "plum-7391").exits(0, "with the rule ask");
    (screen, machine)
}

#[test]
fn with_nobody_to_ask_a_set_is_stored_but_not_read() {
    let machine = Machine::new();
    machine.pipe(&["vault", "add", "prod/KEY"], "plum").exits(0, "nobody can approve").exits(0, "hush approvals pair");
    READS.iter().for_each(|args| assert_eq!(machine.run(args).exits(4, "").stdout(), ""));
    machine.run(&["vault", "rule", "prod", "open"]).ok();
    assert_eq!(machine.run(READS[0]).ok(), "plum");
}

#[test]
fn a_deny_releases_and_changes_nothing() {
    let (screen, machine) = at_a_screen();
    let before = files(&vault_dir(&machine));
    screen.deny();
    for args in READS.iter().chain(&CHANGES) {
        assert_eq!(machine.pipe(args, "KEY=fern").exits(4, "").stdout(), "", "{args:?}");
    }
    assert_eq!(screen.shown().len(), READS.len() + CHANGES.len());
    assert_eq!(files(&vault_dir(&machine)), before);
}

#[test]
fn the_dialog_says_what_will_be_printed_and_neither_it_nor_the_log_has_the_value() {
    let (screen, machine) = at_a_screen();
    screen.allow();
    assert_eq!(machine.run(READS[0]).ok(), "plum-7391");
    let (dialog, log) = (screen.shown().concat(), machine.run(&["log"]).ok());
    assert!(dialog.contains("print the secret prod/KEY") && dialog.contains("in the clear"), "{dialog}");
    assert!(log.contains("prod/KEY") && !(dialog + &log).contains("plum"));
}

#[test]
fn adding_and_tightening_are_free_and_loosening_passes_the_old_rule() {
    let (screen, machine) = at_a_screen();
    screen.allow();
    machine.pipe(&["vault", "add", "prod/NEW", "--force"], "fern").ok();
    screen.add_reader(true);
    machine.run(&["vault", "rule", "prod", "fingerprint"]).ok();
    screen.remove_reader();
    assert!(screen.shown().is_empty());
    // This screen would allow anything, but it has no fingerprint reader.
    machine.run(&["vault", "rule", "prod", "ask"]).fails_with(Refusal::NoFingerprint);
    assert_eq!(machine.run(&["vault", "rule", "prod"]).ok(), "fingerprint\n");
}

#[test]
fn allowed_changes_happen() {
    let (screen, machine) = at_a_screen();
    screen.allow();
    machine.pipe(CHANGES[0], "fern").ok();
    machine.run(CHANGES[4]).ok();
    assert_eq!(exported(&machine, "prod"), values(&[("KEY", "fern")]));
    let shown = screen.shown();
    assert!(shown.len() == 2 && shown[0].contains("replace the secret prod/KEY"), "{shown:?}");
    assert!(shown[1].contains("From: ask") && shown[1].contains("To: open"), "{shown:?}");
}

#[test]
fn removing_a_set_ends_its_shares() {
    let (server, (screen, laptop)) = (Server::start(&[]), at_a_screen());
    screen.allow();
    pair(&server.url, &Machine::new(), &laptop, "laptop");
    laptop.run(&["approvals", "share", "build-box", "prod"]).ok();
    let is_shared = || laptop.run(&["approvals", "ls"]).ok().contains("prod");
    assert!(is_shared());
    laptop.run(&["vault", "rm", "prod/"]).ok();
    assert!(!is_shared());
}

#[test]
fn a_quorum_takes_only_paired_approvers_and_a_number_that_they_can_reach() {
    let machine = Machine::new();
    let add = |rule| machine.pipe(&["vault", "add", "KEY", "--rule", rule], "plum");
    add("quorum:3:ann,bo").fails_with(VaultError::BadQuorum { needed: 3, members: 2 });
    add("sometimes").fails_with(VaultError::BadRule);
    assert!(add("quorum:1:ann").stderr().contains("ann"));
    machine.run(&["vault", "ls"]).exits(0, "the vault is empty");
}

#[test]
fn loosening_does_not_cover_a_secret_that_was_added_while_the_dialog_was_up() {
    let (screen, machine) = at_a_screen();
    screen.hold();
    let loosening = machine.spawn(CHANGES[4]);
    screen.wait_for_dialogs(1);
    machine.pipe(&["vault", "add", "prod/LATE"], "fern").ok();
    screen.allow();
    loosening.finish().fails_with(VaultError::Changed("prod".parse().unwrap()));
    assert_eq!(machine.run(&["vault", "rule", "prod"]).ok(), "ask\n");
}

#[test]
fn the_next_approval_leads_with_every_name_that_is_new_since_the_last() {
    let (screen, machine) = at_a_screen();
    screen.allow();
    let lead = || {
        machine.run(&["run", "-s", "prod", "true"]).ok();
        screen
            .shown()
            .pop()
            .unwrap()
            .split("\n\n")
            .nth(1)
            .unwrap()
            .replace("\n    ", " ")
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(lead(), "Set prod: KEY");
    let crowd: String = (0..60).map(|number| format!("A{number}=1\n")).collect();
    machine.pipe(&["vault", "import", "-", "--set", "prod"], crowd + "HTTPS_PROXY=http://localhost:1\n").ok();
    let news = lead();
    assert!(
        news.starts_with("New or changed since the last approval: prod/A0, ") && news.ends_with("prod/HTTPS_PROXY"),
        "{news}"
    );
    assert!(lead().starts_with("Set prod: "));

    // A file that is swapped behind hush's back is a change too.
    std::fs::copy(vault_dir(&machine).join("prod/A0.age"), vault_dir(&machine).join("prod/KEY.age")).unwrap();
    assert_eq!(lead(), "New or changed since the last approval: prod/KEY");
}

#[test]
fn a_rule_that_nobody_could_meet_or_take_back_is_refused() {
    let (_screen, machine) = at_a_screen();
    machine.run(&["vault", "rule", "prod", "fingerprint"]).fails_with(KeeperError::CannotBeMet(Rule::Fingerprint));
    let new_set = machine.pipe(&["vault", "add", "new/KEY", "--rule", "fingerprint"], "fern");
    new_set.fails_with(KeeperError::CannotBeMet(Rule::Fingerprint));
    assert_eq!(crate::listing(&machine).len(), 1);
}
