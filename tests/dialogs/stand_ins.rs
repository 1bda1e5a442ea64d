//! A dialog program that misbehaves never allows.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Finished, Machine};

fn ask_with(script: &str) -> Finished {
    let programs = tempfile::tempdir().unwrap();
    let zenity = programs.path().join("zenity");
    fs::write(&zenity, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&zenity, fs::Permissions::from_mode(0o755)).unwrap();
    let user = Machine::new().with_env("DISPLAY", "none").with_env("PATH", programs.path().to_str().unwrap());
    user.run(&["approvals", "ask", "deploy to prod"])
}

#[test]
fn only_an_offered_label_from_a_program_that_ended_normally_allows() {
    ask_with("echo Allow once").ok();
    ask_with("exit 0").exits(4, "denied");
    ask_with("echo Allow for 15 min").exits(4, "denied");
    ask_with("echo \"$@\"").exits(4, "denied");
    ask_with("exit 1").exits(4, "zenity ended without an answer");
    ask_with("echo Allow once; kill -KILL $$").exits(4, "zenity ended without an answer");
}
