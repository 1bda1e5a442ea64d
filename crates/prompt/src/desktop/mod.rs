//! Dialogs, shown by a program that the desktop already has.
//!
//! Each program is made to print the label of the button that was pressed. No exit status means
//! Allow, so a program that crashes, or that is not what its name says, cannot allow by accident.

mod kdialog;
mod osascript;
mod powershell;
mod zenity;

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use secrecy::SecretString;

use crate::Result;
use crate::program::{Ended, Program};
use crate::wait::{Stop, Wait};
use crate::window::{Pressed, Surface, View, Window};

const TITLE: &str = "hush";

/// With the buttons and a page number, these fit a screen 768 pixels high.
const ROWS: usize = 24;

/// How to drive one dialog program. The last argument of each function is when to give up, in seconds.
#[derive(Debug)]
struct Toolkit {
    program: &'static str,
    buttons: fn(&mut Command, &View, u64),
    /// Prints the passphrase, or nothing if it is cancelled.
    passphrase: fn(&mut Command, &str, u64),
    /// The exit statuses that mean a person closed the window.
    closed: &'static [i32],
}

#[derive(Clone, Debug)]
pub struct Desktop {
    toolkit: &'static Toolkit,
    path: PathBuf,
}

impl Desktop {
    pub fn find() -> Option<Self> {
        let toolkits = toolkits(|name| env::var(name).unwrap_or_default());
        toolkits.iter().find_map(|&toolkit| Some(Self { toolkit, path: which::which(toolkit.program).ok()? }))
    }

    pub fn passphrase(&self, prompt: &str, wait: &Wait) -> Result<Option<SecretString>, Stop> {
        let mut command = Command::new(&self.path);
        (self.toolkit.passphrase)(&mut command, prompt, give_up_after(wait.left()?));
        let mut program = Program::start(self.toolkit.program, &mut command)?;
        let ended = wait.until(|| program.poll())?;
        if ended.status.success() && !ended.printed().is_empty() {
            Ok(Some(ended.printed().into()))
        } else if ended.status.success() || self.toolkit.was_closed(&ended) {
            Ok(None)
        } else {
            Err(ended.no_answer().into())
        }
    }
}

/// The programs that may show a dialog to the person who started us, best first.
fn toolkits(variable: impl Fn(&str) -> String) -> &'static [&'static Toolkit] {
    let any_set = |names: &[&str]| names.iter().any(|name| !variable(name).is_empty());
    if any_set(&["SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"]) {
        &[]
    } else if cfg!(target_os = "macos") {
        &[&osascript::TOOLKIT]
    } else if cfg!(windows) {
        &[&powershell::TOOLKIT]
    } else if any_set(&["DISPLAY", "WAYLAND_DISPLAY"]) {
        &[&zenity::TOOLKIT, &kdialog::TOOLKIT]
    } else {
        &[]
    }
}

/// Later than our own deadline: the program's timer only clears up after a hush that was killed.
fn give_up_after(lifetime: Duration) -> u64 {
    lifetime.as_secs().min(24 * 3600) + 2
}

impl Toolkit {
    fn was_closed(&self, ended: &Ended) -> bool {
        ended.status.code().is_some_and(|code| self.closed.contains(&code))
    }
}

impl Surface for Desktop {
    fn open(&self, view: &View, lifetime: Duration) -> Result<Box<dyn Window + '_>> {
        let mut command = Command::new(&self.path);
        (self.toolkit.buttons)(&mut command, view, give_up_after(lifetime));
        Ok(Box::new(Dialog {
            toolkit: self.toolkit,
            program: Program::start(self.toolkit.program, &mut command)?,
            close: view.close,
            labels: view.buttons.iter().map(|button| button.label.clone()).collect(),
        }))
    }

    fn rows(&self) -> usize {
        ROWS
    }
}

struct Dialog {
    toolkit: &'static Toolkit,
    program: Program,
    close: &'static str,
    labels: Vec<String>,
}

impl Window for Dialog {
    fn poll(&mut self) -> Result<Option<Pressed>> {
        let Some(ended) = self.program.poll()? else { return Ok(None) };
        let crashed = ended.status.code().is_none();
        match self.labels.iter().position(|label| label == ended.printed()) {
            Some(index) if !crashed => Ok(Some(Pressed::Button(index))),
            _ if ended.printed() == self.close || self.toolkit.was_closed(&ended) => Ok(Some(Pressed::Close)),
            _ => Err(ended.no_answer()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_display_forwarded_over_ssh_is_not_a_person_at_this_screen() {
        let with = |set: &[&str]| toolkits(|name| if set.contains(&name) { "1".into() } else { String::new() });
        assert!(!with(&["DISPLAY"]).is_empty());
        assert!(with(&["DISPLAY", "SSH_CONNECTION"]).is_empty());
    }
}
