//! AppleScript, on macOS. The text travels as arguments and is never part of the script.

use std::process::Command;

use super::{TITLE, Toolkit};
use crate::window::View;

pub const TOOLKIT: Toolkit = Toolkit { program: "osascript", buttons, passphrase, closed: &[] };

const BUTTONS: &str = "on run argv
    set labels to items 4 thru -1 of argv
    activate
    set reply to display dialog (item 3 of argv) with title (item 1 of argv) with icon caution ¬
        buttons labels default button 1 giving up after ((item 2 of argv) as integer)
    return button returned of reply
end run";

const PASSPHRASE: &str = r#"on run argv
    activate
    try
        set reply to display dialog (item 3 of argv) with title (item 1 of argv) default answer "" ¬
            with hidden answer giving up after ((item 2 of argv) as integer)
        return text returned of reply
    on error number -128
        return ""
    end try
end run"#;

fn buttons(command: &mut Command, view: &View, seconds: u64) {
    run(command, BUTTONS, view.text, seconds).arg(view.close).args(view.buttons.iter().map(|button| &button.label));
}

fn passphrase(command: &mut Command, prompt: &str, seconds: u64) {
    run(command, PASSPHRASE, prompt, seconds);
}

fn run<'a>(command: &'a mut Command, script: &str, text: &str, seconds: u64) -> &'a mut Command {
    command.args(["-e", script, "--", TITLE, &seconds.to_string(), text])
}
