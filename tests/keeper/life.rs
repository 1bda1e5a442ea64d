//! How the keeper starts and ends.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::time::Duration;

use hush_approvals::THIS_SCREEN;
use hush_keeper::background::wire;
use rustix::process::{Pid, Signal, kill_process};

use crate::approver::Screen;
use crate::keeper::{self, OPEN, PASSPHRASE, UNLOCK, lock, status, stocked, succeed, unlock, unlock_at_screen};
use crate::shell::Shell;
use crate::socket::frame;
use crate::support::{HUSH, Machine, denied_by, eventually, finish};
use crate::{GET, NEEDS_PASSPHRASE, assert_says, in_vault, refusal};

const GET_OPEN: [&str; 3] = ["vault", "get", "dev/TOKEN"];

#[track_caller]
fn wait_for_end(process: Pid) {
    let stat = || fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero()));
    eventually("the keeper to end", || stat().ok().is_none_or(|stat| stat.contains(") Z ")));
}

/// Starts a keeper as hush does, but as a child of this process, and with the whole environment of `machine`.
pub fn start_by_hand(machine: &Machine, seconds: u64) -> (Child, UnixStream) {
    let mut age = machine.program("age");
    succeed(age.args(["-d", "-o", "key.txt"]).arg(in_vault(machine, "key.age")), &[("passphrase", PASSPHRASE)]);
    let key = fs::read(machine.dir().join("key.txt")).unwrap();
    let handover = frame(&(OsString::from(machine.hush_home()), key, Duration::from_secs(seconds)));
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let (input, output) = (OwnedFd::from(theirs.try_clone().unwrap()), OwnedFd::from(theirs));
    let child = machine.command(&["keeper"]).stdin(input).stdout(output).spawn().unwrap();
    ours.write_all(&handover).unwrap();
    wire::read_frame(&ours).unwrap();
    (child, ours)
}

#[track_caller]
fn assert_locked(machine: &Machine) {
    assert_says(&refusal(&machine.run(&GET_OPEN)), NEEDS_PASSPHRASE);
    assert_eq!(status(machine)["vault"], "locked");
}

#[test]
fn the_first_use_starts_it_for_twelve_hours_and_it_outlives_that_terminal() {
    let machine = stocked(Machine::new());
    let shell = Shell::start(&machine);
    shell.enter("hush vault get dev/TOKEN");
    shell.terminal.answer(UNLOCK.0, UNLOCK.1);
    assert_says(&shell.ends_with(0), OPEN);
    shell.enter("kill -HUP 0");
    shell.terminal.finish();
    assert_eq!(machine.run(&GET_OPEN).ok(), OPEN);
    let said = machine.run(&["status"]).ok();
    assert!(said.contains("unlocked for 12h") || said.contains("unlocked for 11h 5"), "{said}");
}

#[test]
fn commands_that_race_ask_once_and_start_one_keeper() {
    let machine = stocked(Machine::new());
    let mut race = machine.program("sh");
    race.args(["-c", "for n in $(seq 12); do hush vault get dev/TOKEN > got-$n & done; wait"]);
    assert_eq!(succeed(&race, &[UNLOCK]).matches(UNLOCK.0).count(), 1);
    (1..=12).for_each(|n| assert_eq!(fs::read_to_string(machine.dir().join(format!("got-{n}"))).unwrap(), OPEN));
    assert_eq!(machine.run(&["log"]).ok().matches("the vault to unlocked").count(), 1);
}

#[test]
fn at_rest_it_gives_memory_back_and_then_serves_as_before() {
    let machine = stocked(Machine::new());
    unlock(&machine);
    let file = format!("/proc/{}/statm", keeper::process(&machine).unwrap().as_raw_nonzero());
    let resident = || fs::read_to_string(&file).unwrap().split(' ').nth(1).unwrap().parse::<usize>().unwrap();
    eventually("the keeper to rest", || resident() * rustix::param::page_size() < 10 << 20);
    assert_eq!(machine.run(&GET_OPEN).ok(), OPEN);
}

#[test]
fn it_holds_no_pipe_of_its_starter_open() {
    let machine = stocked(Machine::new());
    let pipeline = "hush vault get dev/TOKEN 2>&1 7>&1 | cat";
    assert_says(&succeed(machine.program("sh").args(["-c", pipeline]), &[UNLOCK]), OPEN);
    assert_eq!(status(&machine)["vault"], "unlocked");
}

#[test]
fn it_ends_when_its_time_is_up() {
    let machine = stocked(Machine::new());
    let (mut keeper, _handover) = start_by_hand(&machine, 1);
    assert!(keeper.wait().unwrap().success());
    assert_locked(&machine);

    succeed(&machine.command(&["unlock", "--for", "4h"]), &[UNLOCK]);
    let said = machine.run(&["status"]).ok();
    assert!(said.contains("unlocked for 4h") || said.contains("unlocked for 3h 5"), "{said}");
}

#[test]
fn time_asleep_counts() {
    let machine = stocked(Machine::new().with_clock("+0"));
    let (mut keeper, _handover) = start_by_hand(&machine, 12 * 3600);
    machine.set_clock("+11h");
    assert_eq!(machine.run(&GET_OPEN).ok(), OPEN);
    machine.set_clock("+13h");
    assert_locked(&machine);
    assert!(keeper.wait().unwrap().success());
}

#[test]
fn lock_ends_it_even_when_it_is_stopped() {
    let machine = stocked(Machine::new());
    for signal in [Signal::CONT, Signal::STOP] {
        unlock(&machine);
        let process = keeper::process(&machine).unwrap();
        kill_process(process, signal).unwrap();
        machine.run(&["lock"]).exits(0, "the vault is locked");
        wait_for_end(process);
        assert_locked(&machine);
    }
}

#[test]
fn lock_takes_a_dialog_down_and_ends_the_grants() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    unlock_at_screen(&machine);
    screen.allow_for_a_while();
    machine.run(&["allow", "-s", "prod", "--for", "15m", "--dir", "."]).ok();
    assert_says(&machine.run(&["status"]).ok(), "any masked run with prod");
    screen.hold();
    let reader = machine.spawn(&GET);
    screen.wait_for_dialogs(2);
    lock(&machine);
    assert_says(&refusal(&reader.finish()), "the keeper stopped");
    screen.wait_until_clear();

    unlock_at_screen(&machine);
    screen.deny();
    machine.run(&["run", "-s", "prod", "--", "true"]).refuses_to_run(denied_by(THIS_SCREEN));
}

#[test]
fn after_a_kill_nothing_hangs_and_the_next_command_asks_again() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    unlock_at_screen(&machine);
    screen.hold();
    let (reader, process) = (machine.spawn(&GET), keeper::process(&machine).unwrap());
    screen.wait_for_dialogs(1);
    kill_process(process, Signal::KILL).unwrap();
    assert_says(&refusal(&reader.finish()), "the keeper stopped");
    wait_for_end(process);

    assert!(machine.hush_home().join("keeper/socket").exists());
    assert_eq!(status(&machine)["vault"], "locked");
    assert_says(&succeed(&machine.command(&GET_OPEN), &[UNLOCK]), OPEN);
}

#[test]
fn it_ends_when_hush_is_replaced() {
    let machine = stocked(Machine::new());
    let shell = |script: &str| finish(machine.program("sh").args(["-c", script, HUSH]), b"").ok();
    shell("cp \"$0\" installed");
    succeed(machine.program("sh").args(["-c", "./installed unlock"]), &[UNLOCK]);
    let process = keeper::process(&machine).unwrap();
    shell("echo newer > next && mv next installed");
    assert_locked(&machine);
    wait_for_end(process);
}

#[test]
fn a_home_may_be_longer_than_a_sockets_address() {
    let machine = stocked(Machine::new());
    let home = machine.dir().join("long-".repeat(45));
    fs::rename(machine.hush_home(), &home).unwrap();
    let machine = machine.with_env("HUSH_HOME", home.to_str().unwrap());
    unlock(&machine);
    assert_eq!(machine.run(&GET_OPEN).ok(), OPEN);
    lock(&machine);
    assert_locked(&machine);
}
