//! zenity, on most Linux desktops.

use std::process::Command;

use super::{TITLE, Toolkit};
use crate::window::View;

pub const TOOLKIT: Toolkit = Toolkit { program: "zenity", buttons, passphrase, closed: &[0, CLOSED] };

/// Cancel and Escape would otherwise exit with 1, as a display that cannot be opened does.
const CLOSED: i32 = 3;

/// A warning has one button of its own, which takes Enter and prints nothing: that one is Deny.
fn buttons(command: &mut Command, view: &View, seconds: u64) {
    common(command.args(["--warning", "--no-markup", "--no-wrap"]), seconds)
        .arg(format!("--text={}", view.text))
        .arg(format!("--ok-label={}", view.close))
        .args(view.buttons.iter().map(|button| format!("--extra-button={}", button.label)));
}

/// An entry has no `--no-markup`. It reads backslash escapes, and an underscore as a mnemonic.
fn passphrase(command: &mut Command, prompt: &str, seconds: u64) {
    common(command.args(["--entry", "--hide-text"]), seconds)
        .arg(format!("--text={}", prompt.replace('\\', r"\\").replace('_', "__")));
}

fn common(command: &mut Command, seconds: u64) -> &mut Command {
    command
        .arg(format!("--title={TITLE}"))
        .arg(format!("--timeout={seconds}"))
        .env("ZENITY_OK", "0")
        .envs(["ZENITY_CANCEL", "ZENITY_ESC"].map(|name| (name, CLOSED.to_string())))
        // In the C locale of a service, GLib would refuse any argument that is not ASCII.
        .env("CHARSET", "UTF-8")
}
