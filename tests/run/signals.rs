//! Signals arrive once, and hush ends as the command does.

use std::os::unix::process::{CommandExt, ExitStatusExt};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::*;

/// Counts one kind of signal, tidies up for 300 ms after the first, and exits 7.
const COUNTER: &str = "
import signal, sys, time
seen = []
signal.signal(getattr(signal, sys.argv[1]), lambda *_: seen.append(1))
print('ready', flush=True)
while not seen: time.sleep(0.01)
time.sleep(0.3)
print('saw', len(seen))
sys.exit(7)";

#[test]
fn ctrl_c_arrives_once_and_last_words_show() {
    for setup in ["", "stty -icanon;"] {
        let machine = machine();
        write(&machine, "counter.py", COUNTER);
        let terminal = on_terminal(&machine, &format!("{setup} exec python3 counter.py SIGINT"));
        terminal.screen.wait_for("ready");
        terminal.press("\x03");
        let (status, screen) = terminal.finish();
        assert_eq!((status.code(), screen.as_str()), (Some(7), "ready\r\n^Csaw 1\r\n"));
    }
}

#[test]
fn a_signal_to_hush_or_to_its_group_arrives_once() {
    let machine = machine();
    for (signal, name, to_group) in [
        (Signal::TERM, "SIGTERM", false),
        (Signal::TERM, "SIGTERM", true),
        (Signal::INT, "SIGINT", true),
        (Signal::HUP, "SIGHUP", false),
        (Signal::USR1, "SIGUSR1", false),
    ] {
        let hush = Running::start(machine.command(&["run", "python3", "-c", COUNTER, name]).process_group(0));
        hush.stdout.wait_for("ready");
        match to_group {
            true => kill_process_group(Pid::from_child(&hush.child), signal).unwrap(),
            false => hush.signal(signal),
        }
        assert_eq!(hush.finish().exits(7, "").stdout(), "ready\nsaw 1\n");
    }
}

/// A journal that is a full pipe holds hush between its approval and the command's start.
#[cfg(target_os = "linux")]
#[test]
fn a_signal_just_before_the_start_is_not_lost() {
    use std::io::{Read, Write};
    use std::os::unix::fs::OpenOptionsExt;

    let machine = machine();
    let journal = machine.hush_home().join("journal.jsonl");
    std::fs::remove_file(&journal).unwrap();
    support::finish(machine.program("mkfifo").arg(&journal), b"").ok();
    let nonblocking = rustix::fs::OFlags::NONBLOCK.bits() as i32;
    let mut pipe = std::fs::File::options().read(true).write(true).custom_flags(nonblocking).open(&journal).unwrap();
    while pipe.write(b"\n").is_ok() {}

    let hush = spawn(&machine, "sleep 600");
    let open_files = || std::fs::read_dir(format!("/proc/{}/fd", hush.child.id())).unwrap().flatten();
    let is_journal = |file: std::fs::DirEntry| file.path().read_link().is_ok_and(|path| path == journal);
    eventually("the journal", || open_files().any(is_journal));
    hush.signal(Signal::TERM);
    _ = pipe.read(&mut [0; 1 << 16]);
    assert!(!hush.finish().0.status.success());
}

#[test]
fn death_by_signal_is_passed_on() {
    let machine = machine();
    for signal in [2, 9, 15] {
        assert_eq!(sh(&machine, &format!("kill -{signal} $$")).0.status.signal(), Some(signal));
    }
    assert_eq!(shell(&machine, "hush run -- sh -c 'kill -TERM $$'; echo $?").ok(), "143\n");
}

#[test]
fn ctrl_c_ends_the_script_that_called_hush() {
    for setup in ["", "stty -icanon;"] {
        let line = format!("hush run -- sh -c '{setup} echo ready; exec sleep 600'; echo carried on");
        let machine = machine();
        let terminal = shell_on_terminal(&machine, &line);
        terminal.screen.wait_for("ready");
        terminal.press("\x03");
        let (status, screen) = terminal.finish();
        assert_eq!(status.signal(), Some(2), "{screen}");
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    assert_eq!(shell(&machine(), "nohup hush run -- sh -c 'kill -HUP $$; echo alive'").ok(), "alive\n");
}

#[test]
fn killing_hush_ends_the_command_and_its_children_even_if_they_resist() {
    let machine = machine();
    let hush = spawn(&machine, "trap '' TERM; sleep 600 & echo $$ $!; wait");
    let pids = hush.stdout.first_line();
    hush.signal(Signal::KILL);
    eventually("the group to end", || pids.split(' ').all(|pid| state(pid).is_none()));
}

#[test]
fn a_stalled_reader_does_not_keep_hush_from_being_ended() {
    let machine = machine();
    let script = format!("head -c {OVERFLOW} /dev/zero; touch written; exec yes");
    let mut command = machine.command(&["run", "sh", "-c", &script]);
    let mut hush = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    eventually("the pipe to fill", || machine.dir().join("written").exists());
    rustix::process::kill_process(Pid::from_child(&hush), Signal::TERM).unwrap();
    assert_eq!(hush.wait().unwrap().signal(), Some(15));
}
