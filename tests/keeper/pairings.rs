//! Approvers and shares: those that the seal vouches for work through the keeper, and no others do.

use std::fs;

use serde_json::json;

use crate::approver::{Laptop, Screen, pair};
use crate::keeper::{GUARDED, UNLOCK, copy, lock, stocked, succeed, unlock, unlock_at_screen};
use crate::support::{Machine, Server};
use crate::{GET, NEEDS_PASSPHRASE, NOBODY_TO_ASK, as_ordinary_user, assert_says, edit_json, refusal};

const IGNORED: &str = "was written into relay/ outside hush, and is ignored";

/// An unlocked vault whose owner has paired a laptop at its screen, which now denies.
pub fn paired(server: &Server) -> (Machine, Laptop, Screen) {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    screen.allow();
    unlock_at_screen(&machine);
    let laptop = Laptop::pair(&server.url, &machine, "laptop");
    screen.deny();
    (machine.with_env("HUSH_APPROVER", "paired"), laptop, screen)
}

pub fn copy_pairings(from: &Machine, to: &Machine) {
    copy(&from.hush_home().join("relay"), &to.hush_home().join("relay"));
}

#[test]
fn an_approver_that_is_written_into_the_files_is_not_asked() {
    as_ordinary_user(|| {
        let (server, accomplice, machine) = (Server::start(&[]), Machine::new(), stocked(Machine::new()));
        let laptop = Laptop::pair(&server.url, &accomplice, "laptop");
        copy_pairings(&accomplice, &machine);
        assert_says(&refusal(&machine.run(&GET)), NEEDS_PASSPHRASE);
        unlock(&machine);
        let why = refusal(&machine.run(&GET));
        assert_says(&why, &format!("the approver laptop {IGNORED}"));
        assert_says(&why, NOBODY_TO_ASK);
        assert!(laptop.screen.shown().is_empty());
    });
}

#[test]
fn an_approver_counts_until_it_is_edited_or_removed_and_no_old_copy_brings_it_back() {
    as_ordinary_user(|| {
        let (server, old) = (Server::start(&[]), Machine::new());
        let (machine, _laptop, _screen) = paired(&server);
        let is_ignored = |name| assert_says(&refusal(&machine.run(&GET)), &format!("the approver {name} {IGNORED}"));
        assert_eq!(machine.run(&GET).ok(), GUARDED);
        fs::create_dir(old.hush_home()).unwrap();
        copy_pairings(&machine, &old);

        edit_json(&machine.hush_home().join("relay/peers.json"), |peers| peers[0]["name"] = json!("phone"));
        is_ignored("phone");
        copy_pairings(&old, &machine);
        machine.run(&["approvals", "rm", "laptop"]).ok();
        copy_pairings(&old, &machine);
        is_ignored("laptop");
        lock(&machine);
        unlock(&machine);
        is_ignored("laptop");
    });
}

#[test]
fn no_old_copy_brings_back_an_approver_that_has_said_goodbye() {
    for hearing_it in [&["approvals", "ls"][..], &GET] {
        let (server, old) = (Server::start(&[]), Machine::new());
        let (machine, laptop, _screen) = paired(&server);
        fs::create_dir(old.hush_home()).unwrap();
        copy_pairings(&machine, &old);
        laptop.machine.run(&["approvals", "rm", "build-box"]).ok();
        assert_says(&machine.run(hearing_it).stderr(), "laptop has ended its pairing");
        copy_pairings(&old, &machine);
        assert_says(&refusal(&machine.run(&GET)), &format!("the approver laptop {IGNORED}"));
    }
}

#[test]
fn deleting_the_approvers_frees_nothing() {
    as_ordinary_user(|| {
        let server = Server::start(&[]);
        let (machine, _laptop, _screen) = paired(&server);
        fs::remove_dir_all(machine.hush_home().join("relay")).unwrap();
        let machine = machine.with_env("DISPLAY", "");
        let pair = ["approvals", "pair", "--relay", &server.url];
        for step in [lock, |machine: &Machine| drop(unlock(machine))] {
            for command in [&GET[..], &["vault", "rule", "prod", "open"], &pair] {
                refusal(&machine.run(command));
            }
            step(&machine);
        }
        assert_eq!(machine.run(&["vault", "rule", "prod"]).ok(), "ask\n");
    });
}

#[test]
fn the_keeper_forwards_a_shared_set_and_none_that_is_shared_by_hand_or_by_an_old_copy() {
    as_ordinary_user(|| {
        let (server, screen, requester) = (Server::start(&[]), Screen::new(), Machine::new());
        let holder = stocked(screen.attach(Machine::new()));
        let run = |set| requester.run(&["run", "--no-mask", "-s", set, "--", "sh", "-c", "echo $KEY$TOKEN"]);
        let (extras, old) = (holder.hush_home().join("relay/extensions.json"), holder.dir().join("old.json"));
        screen.allow();
        unlock_at_screen(&holder);
        pair(&server.url, &requester, &holder, "laptop");
        holder.run(&["approvals", "share", "build-box", "prod"]).ok();
        let listener = holder.spawn(&["approvals", "listen"]);
        assert_eq!(run("laptop:prod").ok().trim(), GUARDED);
        let dialogs = screen.shown().len();
        copy(&extras, &old);

        edit_json(&extras, |extras| {
            let mut pairings = extras["pairings"].as_object_mut().unwrap().values_mut();
            pairings.next().unwrap()["shares"]["dev"] = json!({ "grants": true });
        });
        assert_says(&refusal(&run("laptop:dev")), "shares no such set");
        listener.stderr.wait_for(&format!("the share of dev with build-box {IGNORED}"));

        holder.run(&["approvals", "share", "build-box", "prod", "--rm"]).ok();
        copy(&old, &extras);
        assert_says(&refusal(&run("laptop:prod")), "shares no such set");
        lock(&holder);
        unlock_at_screen(&holder);
        assert_says(&refusal(&run("laptop:prod")), "shares no such set");
        assert_eq!(screen.shown().len(), dialogs);
    });
}

#[test]
fn with_nobody_to_ask_the_passphrase_pairs_the_first_approver() {
    let (server, machine, laptop) = (Server::start(&[]), stocked(Machine::new()), Machine::new());
    unlock(&machine);
    let mut pair = machine.program("sh");
    let accept = format!("HUSH_HOME={} hush approvals accept $code --name laptop", laptop.hush_home().display());
    pair.args(["-c", &format!("hush approvals pair --no-qr --relay {} | (read code; {accept}; cat)", server.url)]);
    assert_says(&succeed(&pair, &[UNLOCK]), "to pair a new approver");
    assert_says(&machine.run(&["approvals", "ls"]).ok(), "laptop");
}
