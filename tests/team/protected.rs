//! Promise 10 for a team's sets: bob's vault is protected, and a program of his edits its files.

use std::fs;
use std::path::PathBuf;

use hush_approvals::Refusal;
use hush_cli::CliError;
use hush_keeper::{TeamError, TeamFormatError, VaultError};
use serde_json::json;

use crate::assert_says;
use crate::keeper::{CHOOSE, UNLOCK, lock, restore, succeed, unlock};
use crate::office::{DEV, Office, PROD, Person, ROTATED, edit_json};
use crate::support::Machine;

/// Unlocked, and in `live` under the rule `ask` and `test` under `open`.
fn protected_member(office: &Office, ann: &Person) -> Person {
    ann.pipe("vault add live/KEY --rule open", PROD).ok();
    ann.pipe("vault add test/KEY --rule open", DEV).ok();
    ann.hush("team init live test").ok();
    ann.push();
    let bob = office.visitor("bob", Machine::new());
    restore(&bob.machine, "home-v2/desk");
    unlock(&bob.machine);
    bob.hush("team join").exits(4, "");
    succeed(&bob.command("team join"), &[UNLOCK]);
    ann.add(&bob, &["live", "test"]);
    ann.push();
    bob.pull();
    succeed(&bob.command("vault rule test open"), &[UNLOCK]);
    bob
}

fn record(person: &Person) -> PathBuf {
    fs::read_dir(person.machine.hush_home().join("vault/.teams")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_program_gets_no_value_and_no_way_to_one_unasked() {
    let (office, ann) = Office::open();
    let bob = protected_member(&office, &ann);
    assert_eq!(bob.get("test/KEY").ok(), DEV);
    assert_eq!(bob.get("live/KEY").fails_with(Refusal::NobodyToAsk).stdout(), "");
    for line in
        ["team add eve --machine live", "team add eve --machine test", "vault rule live open", "team join --afresh"]
    {
        assert_eq!(bob.hush(line).exits(4, "").stdout(), "");
    }
    fs::copy(bob.file("live/KEY"), bob.file("test/KEY")).unwrap();
    assert_eq!(bob.get("test/KEY").fails_with(TeamFormatError::Misplaced("test/KEY".parse().unwrap())).stdout(), "");
    bob.shell("! grep -rl -D skip AGE-SECRET-KEY ~/.hush .hush-team").ok();
}

#[test]
fn an_edited_or_old_record_is_refused_and_recovery_keeps_the_key() {
    let (office, ann) = Office::open();
    let bob = protected_member(&office, &ann);
    let (path, while_open) = (record(&bob), fs::read(record(&bob)).unwrap());
    bob.hush("vault rule test ask").ok();
    fs::write(&path, while_open).unwrap();
    bob.get("test/KEY").fails_with(VaultError::Tampered(path.clone()));
    edit_json(&path, |record| record["rules"]["live"] = json!("open"));
    bob.get("live/KEY").fails_with(VaultError::Tampered(path.clone()));
    lock(&bob.machine);
    assert_eq!(bob.get("live/KEY").fails_with(CliError::NowhereToType("Vault passphrase".into())).stdout(), "");
    unlock(&bob.machine);
    bob.get("live/KEY").fails_with(VaultError::Tampered(path));

    assert_says(&succeed(&bob.command("approvals recover"), &[UNLOCK]), "the record of a team was changed");
    bob.get("live/KEY").fails_with(TeamError::NotJoined(bob.folder()));
    assert_says(&succeed(&bob.command("team join"), &[UNLOCK]), "you are a member already, as bob");
    bob.get("live/KEY").fails_with(Refusal::NobodyToAsk);
}

#[test]
fn a_planted_record_joins_no_team() {
    let (office, ann) = Office::open();
    let bob = office.visitor("bob", Machine::new());
    restore(&bob.machine, "home-v2/desk");
    ann.pipe("vault add live/KEY --rule open", PROD).ok();
    ann.hush("team init live").ok();
    ann.push();
    bob.pull();
    let teams = |person: &Person| person.machine.hush_home().join("vault/.teams");
    crate::keeper::copy(&teams(&ann), &teams(&bob));
    bob.pipe("vault add live/NEW", ROTATED).fails_with(CliError::NowhereToType("Vault passphrase".into()));
    unlock(&bob.machine);
    bob.pipe("vault add live/NEW", ROTATED).fails_with(TeamError::NotJoined(bob.folder()));
}

#[test]
fn protecting_a_vault_takes_its_teams_along() {
    let (_office, ann) = Office::open();
    assert_says(&succeed(&ann.command("vault protect"), &CHOOSE), "it keeps a team's set prod, with the rule open");
    assert_says(&ann.hush("vault ls").ok(), "prod/KEY");
    assert_says(&succeed(&ann.command("vault get prod/KEY"), &[UNLOCK]), PROD);
    ann.pipe("vault add prod/NEW", ROTATED).ok();
    assert_eq!(ann.get("prod/NEW").ok(), ROTATED);
}
