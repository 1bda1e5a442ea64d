//! `hush send`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use hush_client::links::{Question, Source};
use hush_client::{Client, Error, Result};
use secrecy::ExposeSecret;
use zeroize::Zeroizing;

use super::{lifetime, note_terms};
use crate::terminal;

/// Make a one-time link for a secret, from stdin or a hidden prompt
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush send                              Type or paste the secret, unseen
  pbpaste | hush send --ttl 1h           Pipe it in, byte for byte
  hush send --file id_ed25519 --passphrase
  hush send --from prod/ --label \"for Sam\"
  hush send --to 'https://hush.example.com/a/ID#KEY'")]
pub struct Send {
    /// How long the link lasts, from 5m to 7d [default: 1d]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    ttl: Option<Duration>,
    /// Send this file, with its name
    #[arg(long, value_name = "PATH", value_parser = super::path())]
    file: Option<PathBuf>,
    /// Send a stored secret (NAME or SET/NAME) or a whole set (SET/)
    #[arg(long, value_name = "REF", conflicts_with = "file")]
    from: Option<String>,
    /// Also require a passphrase, which you will be asked for
    #[arg(long)]
    passphrase: bool,
    /// What to call the link in `hush links ls`; it stays on this machine
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Answer this ask link, and make no link
    #[arg(long, value_name = "ASK_LINK", conflicts_with_all = ["ttl", "passphrase", "label"])]
    to: Option<String>,
    // Caught here because clap's own refusal would print it.
    #[arg(hide = true)]
    misplaced: Vec<String>,
}

impl Send {
    pub fn run(self) -> Result<()> {
        if !self.misplaced.is_empty() {
            return Err(Error::usage("a secret is never taken from an argument, which other programs can see")
                .hint("pipe it in, or run `hush send` alone and type it; for a file, use --file PATH"));
        }
        let client = terminal::client()?;
        let from = self.from.map(|from| from.parse()).transpose()?;
        let named = self.file.map(Source::File).or(from.map(Source::Vault));
        if let Some(link) = &self.to {
            return answer(&client, link, named);
        }
        let sender = client.sender(self.ttl)?;
        if self.passphrase {
            sender.require_passphrases()?;
        }
        let source = or_input(&client, named, sender.limit())?;
        let passphrase = self.passphrase.then(terminal::new_passphrase).transpose()?;
        let sent = sender.send(source, self.label.as_deref(), passphrase.as_ref())?;
        terminal::line(sent.link.expose_secret())?;
        note_terms(&sent, "it opens");
        Ok(())
    }
}

fn answer(client: &Client, link: &str, named: Option<Source>) -> Result<()> {
    let question = client.question(link)?;
    terminal::note(&format!("this link asks for {}", question.wanted()));
    if !question.note.is_empty() {
        terminal::note(&format!("its note says: {}", question.note));
    }
    if named.is_none() && !question.names.is_empty() && io::stdin().is_terminal() {
        let values = question.names.iter().map(|name| typed_value(name)).collect::<Result<Vec<_>>>()?;
        question.answer(&values)?;
    } else {
        question.answer_from(or_input(client, named, Question::LIMIT)?)?;
    }
    terminal::note("answered; only the asker can read it");
    Ok(())
}

/// A bare Enter is taken for a slip, since an ask can be answered only once.
fn typed_value(name: &str) -> Result<Zeroizing<Vec<u8>>> {
    let value = terminal::secret(name, Question::LIMIT)?;
    if value.is_empty() {
        return Err(
            Error::usage(format!("no value was given for {name}")).hint("nothing was sent; run the command again")
        );
    }
    Ok(value)
}

fn or_input(client: &Client, named: Option<Source>, limit: usize) -> Result<Source> {
    match named {
        // So that Ctrl-C takes the request off the approver's screen.
        Some(source @ Source::Vault(_)) => terminal::cancel_on_interrupt(client).map(|()| source),
        Some(source) => Ok(source),
        None => terminal::secret("Secret", limit).map(Source::Text),
    }
}
