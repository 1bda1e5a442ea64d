//! What holds for the command line as a whole.

#[path = "../support/mod.rs"]
mod support;

use support::Machine;

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Machine::new().run(&["completions", shell]).ok().contains("completions"));
    }
}
