//! Nothing runs without the approval that its rule demands, and a grant covers only what was shown.

use approver::{Laptop, Screen};
use hush_approvals::Refusal;
use hush_keeper::KeeperError;
use support::Server;

use crate::*;

/// A machine with a screen, whose default set asks.
fn desk() -> (Screen, Machine) {
    let screen = Screen::new();
    let machine = screen.attach(Machine::new());
    machine.pipe(&["vault", "add", "TOKEN"], SECRET).ok();
    (screen, machine)
}

#[track_caller]
fn assert_started_nothing(machine: &Machine, run: &Finished) {
    run.exits(125, "");
    assert!(!machine.dir().join("started").exists());
}

#[test]
fn a_refused_timed_out_cancelled_or_unaskable_run_starts_nothing() {
    let (screen, machine) = desk();
    screen.deny();
    assert_started_nothing(&machine, &sh(&machine, "touch started"));
    screen.hold();
    let waiting = spawn(&machine, "touch started");
    screen.wait_for_dialogs(2);
    waiting.signal(rustix::process::Signal::INT);
    assert_started_nothing(&machine, &waiting.finish());
    assert_started_nothing(&machine, &shell(&machine, "HUSH_APPROVAL_TIMEOUT=1 hush run touch started"));

    let headless = Machine::new();
    headless.pipe(&["vault", "add", "TOKEN"], SECRET).ok();
    assert_started_nothing(&headless, sh(&headless, "touch started").refuses_to_run(Refusal::NobodyToAsk));
}

#[test]
fn the_dialog_shows_what_will_run_and_flags_what_is_risky() {
    let (screen, machine) = desk();
    add(&machine, "tools/NODE_OPTIONS", "--no-warnings");
    screen.allow();
    let line = r"BASH_ENV=x hush run -s default -s tools --file TOKEN --no-mask -- echo 'a b' $'c\u202ed'";
    shell(&machine, line).ok();
    let [dialog] = &screen.shown()[..] else { panic!("one request serves both sets") };
    for words in [
        r#"run echo 'a b' "c\u{202e}d""#,
        &format!("directory: {}", machine.dir().canonicalize().unwrap().display()),
        "bin/echo",
        "Set default: TOKEN",
        "Set tools: NODE_OPTIONS",
        "as temporary files: TOKEN",
        "--no-mask",
        "input: a file or pipe",
        "changes how programs load: NODE_OPTIONS",
        "BASH_ENV (set by the caller)",
    ] {
        assert!(dialog.contains(words), "no {words:?} in {dialog}");
    }
    assert!(!dialog.contains(SECRET));
}

#[test]
fn the_dialog_names_a_set_once_and_the_file_that_chose_it() {
    let (screen, machine) = desk();
    write(&machine, ".hush.toml", "sets = ['default']");
    screen.allow();
    machine.run(&["run", "true"]).ok();
    let dialog = &screen.shown()[0];
    assert!(dialog.contains("sets named by ") && dialog.contains(".hush.toml"), "{dialog}");
    assert!(dialog.contains("Set default") && !dialog.contains("sets: "), "{dialog}");
}

#[test]
fn under_nohup_a_hang_up_does_not_end_the_wait() {
    let (screen, machine) = desk();
    screen.hold();
    let waiting = Running::start(machine.program("nohup").args(["hush", "run", "echo", "ran"]));
    screen.wait_for_dialogs(1);
    waiting.signal(rustix::process::Signal::HUP);
    screen.allow();
    assert_eq!(waiting.finish().ok(), "ran\n");
}

#[test]
fn nobody_is_asked_about_a_run_that_cannot_start() {
    let (screen, machine) = desk();
    machine.run(&["run", "no-such-program"]).exits(127, "not found");
    machine.run(&["run", "--file", "OTHER", "true"]).refuses_to_run(KeeperError::NoSuchFile("default".into()));
    assert!(screen.shown().is_empty());
}

#[test]
fn a_grant_covers_no_other_command_directory_program_option_or_set() {
    let (screen, machine) = desk();
    shell(&machine, "mkdir other && ln -s /bin/echo other/printenv").ok();
    screen.allow_for_a_while();
    let granted = "hush run printenv TOKEN";
    shell(&machine, granted).ok();
    screen.deny();
    assert_eq!(shell(&machine, granted).ok(), "[hush:TOKEN]\n");
    for other in [
        "hush run printenv HOME",
        "cd other; hush run printenv TOKEN",
        "PATH=$PWD/other:$PATH hush run printenv TOKEN",
        "PATH=$PATH:$PWD/other hush run printenv TOKEN",
        "hush run printenv TOKEN </dev/null",
        "NODE_OPTIONS=--inspect hush run printenv TOKEN",
        "hush run --no-mask printenv TOKEN",
        "hush run --file TOKEN printenv TOKEN",
    ] {
        shell(&machine, other).exits(125, "");
    }
    assert_eq!(screen.shown().len(), 9);
    screen.allow();
    machine.pipe(&["vault", "add", "TOKEN", "--force"], "another-value").ok();
    screen.deny();
    shell(&machine, granted).exits(125, "");
}

#[test]
fn what_runs_is_the_set_as_it_was_shown() {
    let (screen, machine) = desk();
    screen.hold();
    let run = spawn(&machine, "echo $TOKEN ${LATE:-absent}");
    screen.wait_for_dialogs(1);
    machine.pipe(&["vault", "add", "LATE"], "slipped-in").ok();
    screen.allow();
    assert_eq!(run.finish().ok(), "[hush:TOKEN] absent\n");
}

#[test]
fn a_paired_laptop_approves_a_run_on_a_box() {
    let (relay, machine) = (Server::start(&[]), Machine::new());
    machine.pipe(&["vault", "add", "TOKEN"], SECRET).ok();
    let laptop = Laptop::pair(&relay.url, &machine, "laptop");
    laptop.screen.allow();
    assert_eq!(sh(&machine, "echo $TOKEN").exits(0, "code").stdout(), "[hush:TOKEN]\n");
    laptop.screen.deny();
    assert_started_nothing(&machine, &sh(&machine, "touch started"));
}
