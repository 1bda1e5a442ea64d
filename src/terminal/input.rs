//! Secrets coming in: from a pipe or a hidden prompt, never from an argument.

use std::io::{self, IsTerminal, Read};

use hush_client::{Error, Result};
use secrecy::{ExposeSecret, SecretString};
use zeroize::Zeroizing;

/// One line typed at the terminal, unseen.
pub fn hidden(prompt: &str) -> Result<SecretString> {
    rpassword::prompt_password(format!("{}: ", hush_prompt::inert(prompt))).map(SecretString::from).map_err(|cause| {
        Error::failed(format!("cannot ask for \"{prompt}\": {cause}")).hint("run this command in a terminal")
    })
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
