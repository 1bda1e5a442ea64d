//! Secrets coming in: from a pipe or a hidden prompt, never from an argument.

use std::io::{self, IsTerminal, Read, Write};
use std::time::Duration;

use hush_client::approvals::passphrase_dialog;
use hush_client::{Cancel, Cancelled, Error, Result};
use hush_prompt::Screen;
use secrecy::{ExposeSecret, SecretString};
use zeroize::Zeroizing;

#[cfg(unix)]
use super::unseen::read as read_unseen;
#[cfg(not(unix))]
use rpassword::prompt_password as read_unseen;

use crate::CliError;

const DIALOG_TIMEOUT: Duration = Duration::from_secs(120);
const HANDOVER: Duration = Duration::from_millis(60);

/// What is typed or pasted at the terminal, unseen.
pub fn hidden(prompt: &str) -> Result<SecretString> {
    let typed = read_unseen(format!("{}: ", hush_prompt::inert(prompt))).map_err(|cause| match cause.kind() {
        io::ErrorKind::Interrupted => Cancelled.into(),
        io::ErrorKind::InvalidData => {
            Error::usage(format!("what was typed was not used: {cause}")).hint("run the command again")
        }
        _ => Error::failed(format!("cannot ask for \"{prompt}\": {cause}")).hint("run this command in a terminal"),
    })?;
    Ok(Zeroizing::new(typed).as_str().into())
}

/// Asks on the terminal if this process has the keyboard, and else in a dialog.
pub fn passphrase(prompt: &str, cancel: &Cancel) -> Result<SecretString> {
    if has_keyboard() {
        return hidden(prompt);
    }
    let screen = Screen::desktop().ok_or_else(|| CliError::NowhereToType(prompt.into()))?;
    passphrase_dialog(&screen, prompt, DIALOG_TIMEOUT, cancel)
}

/// Whether a person at the terminal answers `question` with yes. `None` if there is nobody to ask.
pub fn confirm(question: &str) -> Option<bool> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal() && has_keyboard()) {
        return None;
    }
    write!(io::stderr(), "{} [y/N] ", hush_prompt::inert(question)).ok()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).ok()?;
    Some(["y", "yes"].contains(&&*answer.trim().to_ascii_lowercase()))
}

/// Whether what is typed would come to this process. In the background it would go to the shell.
pub fn has_keyboard() -> bool {
    // In `diff <(hush …)` the shell hands the keyboard to diff just after it has started us.
    if !io::stdout().is_terminal() {
        std::thread::sleep(HANDOVER);
    }
    #[cfg(unix)]
    return std::fs::File::open("/dev/tty").is_ok_and(|terminal| {
        rustix::termios::tcgetpgrp(terminal).is_ok_and(|group| group == rustix::process::getpgrp())
    });
    #[cfg(not(unix))]
    io::stderr().is_terminal()
}

/// Waits until stdin has something to read, and takes none of it. Returns whether it has, and has not just ended.
pub fn await_input() -> bool {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, poll};
        let stdin = io::stdin();
        let is_pipe =
            rustix::fs::fstat(&stdin).is_ok_and(|it| rustix::fs::FileType::from_raw_mode(it.st_mode).is_fifo());
        if is_pipe && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], None).is_ok() {
            return rustix::io::ioctl_fionread(&stdin) != Ok(0);
        }
    }
    true
}

/// All of stdin, or what is typed at a hidden prompt if stdin is a terminal. Reads no more than
/// one byte past `limit`, which is enough for the operation to refuse it.
pub fn secret(prompt: &str, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    if io::stdin().is_terminal() {
        return Ok(Zeroizing::new(hidden(prompt)?.expose_secret().into()));
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(limit.min(64 * 1024)));
    io::stdin()
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::failed(format!("cannot read stdin: {cause}")).hint("pipe or redirect the value in"))?;
    Ok(bytes)
}
