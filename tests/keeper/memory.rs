//! A program of the owner's looks into the keeper's process.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;

use hush_approvals::THIS_SCREEN;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};

use crate::keeper::{self, UNLOCK, stocked, succeed, unlock};
use crate::life::start_by_hand;
use crate::support::{HUSH, Machine, denied_by, finish};
use crate::{GET, as_ordinary_user, assert_says};

#[test]
fn its_memory_environment_and_open_files_are_closed_and_it_cannot_be_traced() {
    as_ordinary_user(|| {
        let machine = stocked(Machine::new());
        unlock(&machine);
        let id = keeper::process(&machine).unwrap().as_raw_nonzero().to_string();
        for part in ["mem", "environ", "maps", "fd/0"] {
            let error = File::open(format!("/proc/{id}/{part}")).expect_err(part);
            assert_eq!(error.kind(), ErrorKind::PermissionDenied, "{part}");
        }
        finish(machine.program("strace").args(["-p", &id]), b"").exits(1, "Operation not permitted");
        assert!(fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap().ends_with("hush\0keeper\0"));
    });
}

#[test]
fn it_dumps_no_core_even_with_the_limit_raised() {
    as_ordinary_user(|| {
        let machine = stocked(Machine::new());
        unlock(&machine);
        let id = keeper::process(&machine).unwrap();
        let limits = fs::read_to_string(format!("/proc/{}/limits", id.as_raw_nonzero())).unwrap();
        assert_says(&limits.split_whitespace().collect::<Vec<_>>().join(" "), "Max core file size 0 ");
        keeper::lock(&machine);

        // Only its parent learns whether a process dumped core, so this keeper is started by hand.
        let (mut by_hand, _handover) = start_by_hand(&machine, 600);
        let (id, maximum) = (keeper::process(&machine).unwrap(), getrlimit(Resource::Core).maximum);
        // The system may refuse this too.
        _ = prlimit(Some(id), Resource::Core, Rlimit { current: maximum, maximum });
        kill_process(id, Signal::ABORT).unwrap();
        let status = by_hand.wait().unwrap();
        assert!(!status.success() && !status.core_dumped());
    });
}

#[test]
fn what_it_starts_gets_none_of_the_unlockers_variables() {
    let machine = stocked(Machine::new()).with_env("DISPLAY", ":stand-in").with_env("GTK_MODULES", "planted");
    let (bin, seen) = (machine.dir().join("bin"), machine.dir().join("seen"));
    let script = format!("#!/bin/sh\n/usr/bin/env > {}\nexit 3\n", seen.display());
    let install = "mkdir bin && cat > bin/zenity && chmod +x bin/zenity";
    finish(machine.program("sh").args(["-c", install]), script.as_bytes()).ok();
    let path = format!("PATH={}", bin.display());
    succeed(machine.program("unshare").args(["-Ur", "env", &path, HUSH, "unlock"]), &[UNLOCK]);
    machine.run(&GET).fails_with(denied_by(THIS_SCREEN));
    let seen = fs::read_to_string(seen).unwrap();
    assert!(seen.contains("DISPLAY=:stand-in\n") && seen.contains("HOME=/\n") && !seen.contains("planted"), "{seen}");
}
