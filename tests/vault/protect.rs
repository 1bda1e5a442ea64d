//! Wrapping the key with a passphrase, or through the age plugin protocol.

use std::fs;
use std::process::Command;

use hush_keeper::VaultError;

use crate::approver::Screen;
use crate::support::terminal::Terminal;
use crate::support::{HUSH, Machine, finish};
use crate::{add, assert_not_on_disk, files, listing, machine_with, vault_dir};

const PLUGIN_IDENTITY: &str = "# serial 1\nAGE-PLUGIN-TEST-1PZRY9X8GQUE0Y0\n";
pub const CHOOSE: [(&str, &str); 2] = [("New passphrase", "moss reed"), ("The same again", "moss reed")];
pub const UNLOCK: (&str, &str) = ("Vault passphrase", "moss reed");
const PIN: (&str, &str) = ("Device PIN", "4821");

/// Runs `command` on a terminal and answers its prompts. Returns its exit code and the screen.
#[track_caller]
pub fn converse(command: &Command, answers: &[(&str, &str)]) -> (Option<i32>, String) {
    let terminal = Terminal::start(command);
    for (index, (prompt, answer)) in answers.iter().enumerate() {
        let times = answers[..=index].iter().filter(|(earlier, _)| earlier == prompt).count();
        terminal.screen.wait_until(|screen| screen.matches(prompt).count() == times);
        terminal.press(&format!("{answer}\r"));
    }
    let (status, screen) = terminal.finish();
    (status.code(), screen)
}

#[track_caller]
fn hush(machine: &Machine, args: &[&str], answers: &[(&str, &str)], code: i32, words: &str) -> String {
    let (status, screen) = converse(&machine.command(args), answers);
    assert!(status == Some(code) && screen.contains(words) && !screen.contains("moss"), "{status:?}: {screen}");
    screen
}

fn machine_with_plugin() -> Machine {
    let path = format!("{}/tests/vault:{}", env!("CARGO_MANIFEST_DIR"), std::env::var("PATH").unwrap());
    let machine = Machine::new().with_env("PATH", &path);
    fs::write(machine.dir().join("identity.txt"), PLUGIN_IDENTITY).unwrap();
    fs::write(machine.dir().join("device"), "sixteen byte key").unwrap();
    add(&machine, "A", "plum-1");
    machine
}

#[test]
fn a_passphrase_guards_reading_but_not_adding_or_listing() {
    let machine = Machine::new();
    add(&machine, "A", "plum-1");
    hush(&machine, &["vault", "protect"], &CHOOSE, 0, "only with that passphrase");
    assert_not_on_disk(&machine, "AGE-SECRET-KEY");
    add(&machine, "B", "fern-2");
    assert_eq!(listing(&machine).len(), 2);

    let answers = [(UNLOCK.0, "reed"), UNLOCK];
    let screen = hush(&machine, &["vault", "export", "default"], &answers, 0, "Wrong passphrase; try again");
    assert!(screen.contains("A='plum-1'\r\nB='fern-2'"), "{screen}");

    let mut age = machine.program("age");
    age.current_dir(vault_dir(&machine)).args(["-d", "-i", "key.age", "default/B.age"]);
    assert!(converse(&age, &[("Enter passphrase", UNLOCK.1)]).1.contains("fern-2"));

    hush(&machine, &["vault", "protect", "--off"], &[UNLOCK], 0, "unprotected");
    assert_eq!(machine.run(&["vault", "get", "B"]).ok(), "fern-2");
}

#[test]
fn a_key_from_before_opens_no_value_afterwards() {
    let machine = Machine::new();
    add(&machine, "A", "plum-1");
    fs::copy(vault_dir(&machine).join("key.txt"), machine.dir().join("backup.txt")).unwrap();
    hush(&machine, &["vault", "protect"], &CHOOSE, 0, "older copies still open");
    add(&machine, "B", "fern-2");
    for file in ["default/A.age", "default/B.age"] {
        let mut age = machine.program("age");
        finish(age.args(["-d", "-i", "backup.txt"]).arg(vault_dir(&machine).join(file)), b"").exits(1, "no identity");
    }
}

#[test]
fn a_vault_that_starts_out_protected_never_writes_its_key_unwrapped() {
    let machine = Machine::new();
    let mut command = machine.program("strace");
    command.args(["-f", "-o", "opened", "-e", "trace=?open,openat", HUSH, "vault", "protect"]);
    assert_eq!(converse(&command, &CHOOSE).0, Some(0));
    let opened = fs::read_to_string(machine.dir().join("opened")).unwrap();
    assert!(opened.contains("/key.age\"") && !opened.contains("/key.txt\""), "{opened}");
    add(&machine, "A", "plum-1");
    let mut age = machine.program("age");
    age.current_dir(vault_dir(&machine)).args(["-d", "-i", "key.age", "default/A.age"]);
    assert!(converse(&age, &[("Enter passphrase", UNLOCK.1)]).1.contains("plum-1"));
}

#[test]
fn a_value_that_cannot_move_to_the_new_key_keeps_the_old_one_in_place() {
    let machine = Machine::new();
    add(&machine, "A", "plum-1");
    fs::write(vault_dir(&machine).join("default/B.age"), "damaged").unwrap();
    let before = files(&vault_dir(&machine));
    machine.run(&["vault", "protect", "--off"]).fails_with(VaultError::Undecryptable("default/B".parse().unwrap()));
    assert_eq!(files(&vault_dir(&machine)), before);
}

#[test]
fn a_key_that_is_replaced_during_a_command_is_not_taken_for_damage() {
    let (machine, screen) = (Machine::new(), Screen::new());
    machine.pipe(&["vault", "add", "A"], "plum-1").ok();
    let changed = machine_with(&machine.hush_home());
    changed.run(&["vault", "protect", "--off"]).ok();
    screen.hold();
    let machine = screen.attach(machine);
    let reader = machine.spawn(&["vault", "get", "A"]);
    screen.wait_for_dialogs(1);
    fs::remove_dir_all(vault_dir(&machine)).unwrap();
    fs::rename(vault_dir(&changed), vault_dir(&machine)).unwrap();
    screen.allow();
    reader.finish().fails_with(VaultError::KeyChanged);
}

#[test]
fn a_plugin_unlocks_and_the_passphrase_replaces_a_lost_device() {
    let machine = machine_with_plugin();
    hush(&machine, &["vault", "protect", "--plugin", "identity.txt"], &[CHOOSE[0], CHOOSE[1], PIN], 0, "plugin");
    assert_not_on_disk(&machine, "AGE-SECRET-KEY");
    add(&machine, "B", "fern-2");
    let screen = hush(&machine, &["vault", "export", "default"], &[PIN], 0, "A='plum-1'\r\nB='fern-2'");
    assert_eq!(screen.matches("touch the device").count(), 1);

    let mut age = machine.program("age");
    age.current_dir(vault_dir(&machine)).args(["-d", "-i", "plugin.txt", "key.plugin.age"]);
    assert!(converse(&age, &[PIN]).1.contains("AGE-SECRET-KEY-1"));

    machine.run(&["lock"]).ok();
    fs::remove_file(machine.dir().join("device")).unwrap();
    let screen = hush(&machine, &["vault", "get", "A"], &[UNLOCK], 0, "no device is connected");
    assert!(screen.contains("plum-1"));
}

#[test]
fn protection_that_could_not_be_unlocked_changes_nothing() {
    let machine = machine_with_plugin();
    let before = files(&vault_dir(&machine));
    hush(&machine, &["vault", "protect"], &[CHOOSE[0], (CHOOSE[1].0, "reed")], 2, "differ");
    let wrong_pin = [CHOOSE[0], CHOOSE[1], (PIN.0, "0000")];
    hush(&machine, &["vault", "protect", "--plugin", "identity.txt"], &wrong_pin, 1, "wrong PIN");
    // A software key would be stored in the clear, beside the key that it wraps.
    hush(&machine, &["vault", "protect", "--plugin", ".hush/vault/key.txt"], &[], 1, "not an age plugin's identity");
    assert_eq!(files(&vault_dir(&machine)), before);
}
