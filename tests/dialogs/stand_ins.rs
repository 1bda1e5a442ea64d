//! A dialog program that misbehaves never allows.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hush_approvals::THIS_SCREEN;

use crate::support::{Finished, Machine, denied_by};

fn install(folder: &Path, name: &str, script: &str) {
    fs::write(folder.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

fn ask_with(script: &str) -> Finished {
    let programs = tempfile::tempdir().unwrap();
    install(programs.path(), "zenity", script);
    let user = Machine::new().with_env("DISPLAY", "none").with_env("PATH", programs.path().to_str().unwrap());
    user.run(&["approvals", "ask", "deploy to prod"])
}

#[test]
fn only_an_offered_label_from_a_program_that_ended_normally_allows() {
    ask_with("echo Allow once").ok();
    ask_with("test -S /dev/stdin && test -S /dev/stdout && echo Allow once").ok();
    ask_with("exit 0").fails_with(denied_by(THIS_SCREEN));
    ask_with("echo Allow for 15 min").fails_with(denied_by(THIS_SCREEN));
    ask_with("echo \"$@\"").fails_with(denied_by(THIS_SCREEN));
    ask_with("exit 1").exits(4, "zenity ended without an answer");
    ask_with("echo Allow once; kill -KILL $$").exits(4, "zenity ended without an answer");
}

#[test]
fn a_program_that_appears_earlier_on_the_path_once_the_screen_is_made_is_not_used() {
    let user = Machine::new().with_env("DISPLAY", "none");
    let [earlier, later] = ["earlier", "later"].map(|name| user.dir().join(name));
    fs::create_dir(&later).unwrap();
    // The first thing that this zenity is asked, before any dialog, is its version.
    install(&later, "zenity", "/bin/ln -s . earlier; echo Deny");
    install(user.dir(), "zenity", "echo Allow once");
    let user = user.with_env("PATH", &format!("{}:{}", earlier.display(), later.display()));
    let ask = || user.run(&["approvals", "ask", "deploy to prod"]);
    ask().fails_with(denied_by(THIS_SCREEN));
    ask().ok();
}

#[test]
fn zenity_4_keeps_the_cancel_button_that_its_escape_key_needs() {
    let allows_with_cancel = |version| {
        ask_with(&format!("case $* in --version) echo {version};; *--no-cancel*) ;; *) echo Allow once;; esac"))
    };
    allows_with_cancel("4.0.1").ok();
    allows_with_cancel("3.44.0").fails_with(denied_by(THIS_SCREEN));
}
