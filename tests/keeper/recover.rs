//! `hush approvals recover`: the passphrase as the way back.

use std::fs;

use hush_keeper::KeeperError;
use serde_json::json;

use crate::approver::Laptop;
use crate::keeper::{GUARDED, OPEN, UNLOCK, converse, copy, stocked, succeed, unlock};
use crate::pairings::{copy_pairings, paired};
use crate::support::{Machine, Server};
use crate::{GET, NOBODY_TO_ASK, assert_says, edit_json, in_vault, refusal};

const RECOVER: [&str; 2] = ["approvals", "recover"];

#[test]
fn a_lost_approver_goes_and_its_quorum_becomes_ask() {
    let server = Server::start(&[]);
    let (machine, mut laptop, _screen) = paired(&server);
    machine.run(&["vault", "rule", "prod", "quorum:1:laptop"]).ok();
    laptop.crash();
    machine.run(&RECOVER).fails_with(KeeperError::NeedsTerminal);
    assert_eq!(converse(&machine.command(&RECOVER), &[(UNLOCK.0, "a guess"); 3]).0, Some(1));
    assert_eq!(machine.run(&["vault", "rule", "prod"]).ok(), "quorum:1:laptop\n");

    let screen = succeed(&machine.command(&RECOVER), &[UNLOCK]);
    assert_says(&screen, "removes the approvers laptop");
    assert_says(&screen, "the rule of prod is now ask");
    assert!(!machine.run(&["approvals", "ls"]).ok().contains("laptop"));
    assert_eq!(machine.run(&["vault", "get", "dev/TOKEN"]).ok(), OPEN);
}

#[test]
fn an_approver_that_is_kept_keeps_its_quorum() {
    let server = Server::start(&[]);
    let (machine, _laptop, _screen) = paired(&server);
    machine.run(&["vault", "rule", "prod", "quorum:1:laptop"]).ok();
    succeed(machine.command(&RECOVER).args(["--keep", "laptop"]), &[UNLOCK]);
    assert_eq!(machine.run(&["vault", "rule", "prod"]).ok(), "quorum:1:laptop\n");
    assert_eq!(machine.run(&GET).ok(), GUARDED);
}

#[test]
fn edits_are_undone_and_not_adopted() {
    let machine = stocked(Machine::new());
    unlock(&machine);
    edit_json(&in_vault(&machine, "prod/set.json"), |set| set["rule"] = json!("open"));
    copy(&in_vault(&machine, "prod/KEY.age"), &in_vault(&machine, "dev/KEY.age"));
    let screen = succeed(&machine.command(&RECOVER), &[UNLOCK]);
    assert_says(&screen, "the set prod was changed outside hush");
    assert_says(&screen, "dev/KEY is a copy from another place or time");
    assert_says(&refusal(&machine.run(&GET)), NOBODY_TO_ASK);
    assert_says(&refusal(&machine.run(&["vault", "get", "dev/KEY"])), "dev/KEY was put there");
}

#[test]
fn an_older_seal_that_is_put_back_does_not_bring_its_weaker_rule() {
    let machine = stocked(Machine::new());
    let (seal, older) = (in_vault(&machine, "seal.json"), machine.dir().join("older"));
    copy(&seal, &older);
    unlock(&machine);
    machine.run(&["vault", "rule", "dev", "ask"]).ok();
    copy(&older, &seal);
    assert_says(&succeed(&machine.command(&RECOVER), &[UNLOCK]), "dev was found with the rule ask");
    assert_says(&refusal(&machine.run(&["vault", "get", "dev/TOKEN"])), NOBODY_TO_ASK);
}

#[test]
fn without_its_seal_a_vault_keeps_every_value_and_no_open_set() {
    let machine = stocked(Machine::new());
    fs::remove_file(in_vault(&machine, "seal.json")).unwrap();
    edit_json(&in_vault(&machine, "prod/set.json"), |set| set["rule"] = json!("open"));
    succeed(&machine.command(&RECOVER), &[UNLOCK]);
    assert_eq!(["dev", "prod"].map(|set| machine.run(&["vault", "rule", set]).ok()), ["ask\n", "ask\n"]);
    succeed(&machine.command(&["vault", "rule", "prod", "open"]), &[UNLOCK]);
    assert_eq!(machine.run(&GET).ok(), GUARDED);
}

#[test]
fn a_stranger_is_not_kept_under_an_approvers_name() {
    let (server, accomplice) = (Server::start(&[]), Machine::new());
    let (machine, _laptop, _screen) = paired(&server);
    let stranger = Laptop::pair(&server.url, &accomplice, "laptop");
    let keep = || converse(machine.command(&RECOVER).args(["--keep", "laptop"]), &[]).1;
    edit_json(&machine.hush_home().join("relay/peers.json"), |peers| {
        let theirs = fs::read(accomplice.hush_home().join("relay/peers.json")).unwrap();
        peers.as_array_mut().unwrap().extend(serde_json::from_slice::<Vec<_>>(&theirs).unwrap());
    });
    assert_says(&keep(), "two approvers are called laptop");

    copy_pairings(&accomplice, &machine);
    succeed(machine.command(&RECOVER).args(["--keep", "laptop"]), &[UNLOCK]);
    assert_says(&refusal(&machine.run(&GET)), "the approver laptop was written into relay/");
    assert!(stranger.screen.shown().is_empty());
}
