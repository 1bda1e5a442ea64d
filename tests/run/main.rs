//! `hush run`, from outside.

#![cfg(unix)]
// Some of its tests need Linux, and leave their helpers unused elsewhere.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

#[path = "../support/approver.rs"]
mod approver;
#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod approvals;
mod background;
mod captured;
mod damage;
mod files;
mod jobs;
mod keys;
mod masking;
mod recipes;
mod sets;
mod signals;
mod streams;
mod terminal;

use support::terminal::Terminal;
use support::{Finished, Machine, Running, eventually};

const SECRET: &str = "plumfern-7391";

/// More than the pipe out of hush holds, and less than that and the pipe into it.
const OVERFLOW: usize = if cfg!(target_os = "linux") { 1_500_000 } else { 100_000 };

/// A machine whose default set is open, and holds `TOKEN`.
fn machine() -> Machine {
    let machine = Machine::new();
    add(&machine, "TOKEN", SECRET);
    machine
}

/// Stores a secret in an open set.
fn add(machine: &Machine, name: &str, value: impl AsRef<[u8]>) {
    machine.pipe(&["vault", "add", name, "--rule", "open"], value).ok();
}

fn write(machine: &Machine, name: &str, contents: impl AsRef<[u8]>) {
    std::fs::write(machine.dir().join(name), contents).unwrap();
}

fn sh(machine: &Machine, script: &str) -> Finished {
    machine.run(&["run", "--", "sh", "-c", script])
}

fn spawn(machine: &Machine, script: &str) -> Running {
    machine.spawn(&["run", "--", "sh", "-c", script])
}

/// A command line that itself calls hush.
fn shell(machine: &Machine, line: &str) -> Finished {
    support::finish(machine.program("bash").args(["-c", line]), b"")
}

fn on_terminal(machine: &Machine, script: &str) -> Terminal {
    Terminal::start(&machine.command(&["run", "--", "bash", "-c", script]))
}

fn shell_on_terminal(machine: &Machine, line: &str) -> Terminal {
    Terminal::start(machine.program("bash").args(["-c", line]))
}

/// The first letter of a process's state in `ps`. One that has ended has none.
fn state(pid: &str) -> Option<char> {
    let listing = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
    String::from_utf8(listing.stdout).unwrap().trim().chars().next().filter(|&state| state != 'Z')
}
