//! A command under a real pseudo-terminal.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::process::{Child, Command, ExitStatus};

use pty_process::Size;
use pty_process::blocking::Pty;

use super::Stream;

pub struct Terminal {
    pub child: Child,
    pub screen: Stream,
    pub pty: Pty,
}

impl Terminal {
    /// Starts `command`, with its own variables only, on a terminal of 24 rows and 80 columns.
    pub fn start(command: &Command) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
        let child = pty_process::blocking::Command::new(command.get_program())
            .args(command.get_args())
            .env_clear()
            .env("TERM", "xterm-256color")
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(command.get_current_dir().unwrap())
            .spawn(pts)
            .unwrap();
        let screen = Stream::collect(File::from(pty.as_fd().try_clone_to_owned().unwrap()));
        Self { child, screen, pty }
    }

    pub fn press(&self, keys: &str) {
        (&self.pty).write_all(keys.as_bytes()).unwrap();
    }

    /// Types a line once `prompt` is on the screen.
    #[track_caller]
    pub fn answer(&self, prompt: &str, line: &str) {
        self.screen.wait_for(prompt);
        self.press(&format!("{line}\r"));
    }

    /// Waits for the end, and returns the status and all that was shown.
    #[track_caller]
    pub fn finish(mut self) -> (ExitStatus, String) {
        self.screen.until_end();
        (self.child.wait().unwrap(), self.screen.text())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
