//! kdialog, on a desktop that has no zenity.

use std::env;
use std::os::unix::fs::symlink;

use crate::desktop::Desktop;

#[test]
fn only_choosing_allow_allows() {
    let programs = tempfile::tempdir().unwrap();
    let path = env::var_os("PATH").unwrap();
    let kdialog = env::split_paths(&path).map(|dir| dir.join("kdialog")).find(|file| file.exists());
    symlink(kdialog.expect("kdialog is installed"), programs.path().join("kdialog")).unwrap();
    let desktop = Desktop::start();
    let user = desktop.user().with_env("PATH", programs.path().to_str().unwrap());

    for (keys, exit, words) in [
        (&["Return"][..], 4, "denied"),
        (&["a", "Return"], 4, "denied"),
        (&["Escape"], 4, "denied"),
        (&["Down", "Return"], 0, ""),
    ] {
        let asking = user.spawn(&["approvals", "ask", "deploy to prod"]);
        desktop.dialog("--menu").press(keys);
        asking.finish().exits(exit, words);
    }
}
