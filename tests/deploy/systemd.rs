//! The unit file, as far as it can be checked without being the machine's service manager.

use std::fs;

use crate::edited;
use crate::support::{Finished, HUSH, Machine, finish};

fn analyze(args: &[&str]) -> Finished {
    let machine = Machine::new();
    let unit = edited(include_str!("../../deploy/hush.service"), &[("ExecStart=hush", &format!("ExecStart={HUSH}"))]);
    fs::write(machine.dir().join("hush.service"), unit).unwrap();
    finish(machine.program("systemd-analyze").args(args).arg("./hush.service"), b"")
}

#[test]
fn systemd_understands_every_line() {
    let verdict = analyze(&["verify"]);
    assert!(!verdict.exits(0, "").stderr().contains("hush"), "{}", verdict.stderr());
}

#[test]
fn its_exposure_is_at_most_one_and_a_half_in_ten() {
    assert!(analyze(&["security", "--offline=true", "--threshold=15"]).ok().contains("Overall exposure level"));
}
