//! Secrets coming in: from a pipe or a hidden prompt, never from an argument.

use std::io::{self, IsTerminal, Read};

use hush_client::{Error, Kind, Result};
use secrecy::{ExposeSecret, SecretString};
use zeroize::Zeroizing;

#[cfg(unix)]
use super::unseen::read as read_unseen;
#[cfg(not(unix))]
use rpassword::prompt_password as read_unseen;

/// What is typed or pasted at the terminal, unseen.
pub fn hidden(prompt: &str) -> Result<SecretString> {
    let typed = read_unseen(format!("{}: ", hush_prompt::inert(prompt))).map_err(|cause| match cause.kind() {
        io::ErrorKind::Interrupted => Error::new(Kind::Cancelled, "cancelled"),
        io::ErrorKind::InvalidData => {
            Error::usage(format!("what was typed was not used: {cause}")).hint("run the command again")
        }
        _ => Error::failed(format!("cannot ask for \"{prompt}\": {cause}")).hint("run this command in a terminal"),
    })?;
    Ok(Zeroizing::new(typed).as_str().into())
}

/// A passphrase that is being chosen, typed twice.
pub fn new_passphrase() -> Result<SecretString> {
    let passphrase = hidden("New passphrase")?;
    if passphrase.expose_secret().is_empty() {
        return Err(Error::usage("the passphrase is empty").hint("run the command again and type one"));
    }
    if passphrase.expose_secret() != hidden("The same again")?.expose_secret() {
        return Err(Error::usage("the two passphrases differ").hint("run the command again"));
    }
    Ok(passphrase)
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
