//! The homes of hush 0.1.0 get their seal.

use std::fs;

use hush_keeper::KeeperError;

use crate::approver::Screen;
use crate::keeper::{self, CHOOSE, UNLOCK, converse, status, succeed, unlock, unlock_at_screen};
use crate::support::terminal::Terminal;
use crate::support::{HUSH, Machine, Server};
use crate::{assert_in_no_file, assert_says, edit_json, in_vault, recovered_by_age, refusal, stored_home};

const GET: [&str; 3] = ["vault", "get", "deploy/KEY"];

/// The laptop's vault was protected by 0.1.0. Its one set is made `open`, as it could be by hand there.
fn protected_by_the_last_release(server: &Server) -> Machine {
    let machine = stored_home("home-v1/laptop", server);
    edit_json(&in_vault(&machine, "deploy/set.json"), |set| set["rule"] = "open".into());
    machine
}

#[test]
fn a_protected_vault_asks_each_time_until_its_owner_unlocks_it() {
    let server = Server::start(&[]);
    let machine = protected_by_the_last_release(&server);
    let old_key = fs::read(in_vault(&machine, "key.age")).unwrap();
    assert_says(&succeed(&machine.command(&GET), &[UNLOCK]), "moss-3");
    assert_says(&refusal(&machine.run(&GET)), crate::NEEDS_PASSPHRASE);
    assert_says(&machine.run(&["status"]).ok(), "asks for its passphrase at every use");
    machine.run(&["unlock"]).fails_with(KeeperError::NeedsTerminal);

    let screen = unlock(&machine);
    assert_says(&screen, "the set deploy, with the rule open");
    assert_says(&screen, "it shares deploy with build-box");
    assert_eq!(machine.run(&GET).ok(), "moss-3");
    assert_says(&recovered_by_age(&machine, "deploy/KEY"), "moss-3");

    // The key from before would open a vault with no seal.
    keeper::lock(&machine);
    fs::write(in_vault(&machine, "key.age"), old_key).unwrap();
    let (code, screen) = converse(&machine.command(&GET), &[UNLOCK]);
    assert!(code == Some(1) && screen.contains("key.age is an old copy") && !screen.contains("moss-3"), "{screen}");
}

#[test]
fn both_homes_keep_their_values_pairing_quorum_share_and_ask() {
    let (server, screen) = (Server::start(&[]), Screen::new());
    let machine = stored_home("home-v1/box", &server);
    let laptop = screen.attach(stored_home("home-v1/laptop", &server));
    screen.allow();
    unlock_at_screen(&laptop);
    let _listener = laptop.spawn(&["approvals", "listen"]);
    assert_says(&succeed(&machine.command(&["vault", "protect"]), &CHOOSE), "it trusts the approver laptop");
    ["AGE-SECRET-KEY", "private_key"].iter().for_each(|key| assert_in_no_file(&machine, key));

    unlock(&machine);
    for (secret, value) in [("API_KEY", "plum-7391"), ("DEBUG", "1"), ("prod/TOKEN", "fern-2")] {
        assert_eq!(machine.run(&["vault", "get", secret]).ok(), value);
    }
    assert_says(&machine.run(&["vault", "ls"]).ok(), "newly received");
    assert_says(&machine.run(&["vault", "export", "inbox"]).ok(), "FROM_SAM=");
    machine.run(&["run", "-s", "laptop:deploy", "--", "sh", "-c", "test $KEY = moss-3"]).ok();
    assert!(in_vault(&machine, ".asks/70e1fa75bf.age").exists());
}

#[test]
fn a_killed_upgrade_leaves_the_old_vault_or_the_new_one() {
    // Each try costs seconds of scrypt, so only the steps that touch the live files are tried: what comes before the
    // first rename is staged aside, and tests/vault/crash.rs tries every step of that.
    let server = Server::start(&[]);
    let survived_at = (1..20).find(|count| {
        println!("killed at rename number {count}");
        let machine = protected_by_the_last_release(&server);
        let mut unlock = machine.program("strace");
        let kill = format!("inject=?rename,?renameat,?renameat2:signal=KILL:when={count}");
        let finished = converse(unlock.args(["-o", "/dev/null", "-e", &kill, HUSH, "unlock"]), &[UNLOCK]).0 == Some(0);
        let answers = if status(&machine)["vault"] == "unlocked" { &[][..] } else { &[UNLOCK] };
        assert_says(&succeed(&machine.command(&GET), answers), "moss-3");
        assert_eq!(in_vault(&machine, "seal.json").exists(), *count > 1);
        finished
    });
    assert!(survived_at > Some(2), "hush was never killed, or never finished");
}

#[test]
fn a_value_that_is_put_into_an_open_set_behind_the_prompt_is_not_adopted() {
    let server = Server::start(&[]);
    let machine = stored_home("home-v1/laptop", &server);
    machine.pipe(&["vault", "add", "dev/TOKEN", "--rule", "open"], "sage-1").ok();
    let unlock = Terminal::start(&machine.command(&["unlock"]));
    unlock.screen.wait_for(UNLOCK.0);
    keeper::copy(&in_vault(&machine, "deploy/KEY.age"), &in_vault(&machine, "dev/KEY.age"));
    unlock.answer(UNLOCK.0, UNLOCK.1);
    assert_says(&unlock.finish().1, "the set dev was changed meanwhile");
    assert!(!in_vault(&machine, "seal.json").exists());
}

#[test]
fn the_new_key_is_not_wrapped_for_a_plugin_that_was_planted() {
    let (server, plugins) = (Server::start(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vault"));
    let path = format!("{plugins}:{}", std::env::var("PATH").unwrap());
    let machine = stored_home("home-v1/laptop", &server).with_env("PATH", &path);
    fs::write(in_vault(&machine, "plugin.txt"), "AGE-PLUGIN-TEST-1PZRY9X8GQUE0Y0\n").unwrap();
    fs::write(in_vault(&machine, "key.plugin.age"), "planted").unwrap();
    fs::write(machine.dir().join("device"), "sixteen byte key").unwrap();
    assert_says(&converse(&machine.command(&["unlock"]), &[UNLOCK]).1, "the age plugin failed");
    assert_eq!(fs::read(in_vault(&machine, "key.plugin.age")).unwrap(), b"planted");
}
