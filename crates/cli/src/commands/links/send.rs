//! `hush send`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use hush_client::links::{self, Content, Feature, Question, Sender};
use hush_client::{Context, Result};
use secrecy::ExposeSecret;
use zeroize::Zeroizing;

use super::{lifetime, note_terms};
use crate::CliError;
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
    /// With --to, leave this name out of the answer
    #[arg(long, value_name = "NAME", requires = "to", value_delimiter = ',')]
    skip: Vec<String>,
    // Caught here because clap's own refusal would print it.
    #[arg(hide = true)]
    misplaced: Vec<String>,
}

impl Send {
    pub fn run(self) -> Result<()> {
        if !self.misplaced.is_empty() {
            return Err(CliError::SecretInArgument.into());
        }
        let context = &terminal::context()?;
        let from = self.from.map(|from| from.parse()).transpose()?;
        let named = self.file.map(Content::File).or(from.map(Content::Vault));
        if let Some(link) = &self.to {
            return answer(context, link, named, &self.skip);
        }
        terminal::check_stdout()?;
        let sender = Sender::new(context, self.ttl)?;
        if self.passphrase {
            sender.require(Feature::Passphrases)?;
        }
        let content = or_input(context, named, sender.limit())?;
        let passphrase = self.passphrase.then(|| context.ui.required_passphrase()).transpose()?;
        let sent = links::send(context, sender, content, self.label.as_deref(), passphrase.as_ref())?;
        terminal::line(sent.link.expose_secret())?;
        note_terms(&sent, "it opens");
        Ok(())
    }
}

fn answer(context: &Context, link: &str, named: Option<Content>, skip: &[String]) -> Result<()> {
    let question = Question::fetch(context, link)?;
    terminal::note_verbatim(&format!("this link asks for {}", links::wanted(&question.names)));
    if !question.note.is_empty() {
        terminal::note_verbatim(&format!("its note says: {}", question.note));
    }
    if named.is_none() && !question.names.is_empty() && io::stdin().is_terminal() {
        links::answer_typed(question, skip, typed_value)?;
    } else {
        links::answer(context, question, or_input(context, named, Question::LIMIT)?, skip)?;
    }
    terminal::note("answered; only the asker can read it");
    Ok(())
}

/// It takes a second Enter to leave a name out: one may be a slip, and an ask can be answered only once.
fn typed_value(name: &str) -> Result<Zeroizing<Vec<u8>>> {
    match terminal::secret(name, Question::LIMIT)? {
        value if value.is_empty() => terminal::secret(&format!("{name} (Enter again leaves it out)"), Question::LIMIT),
        value => Ok(value),
    }
}

fn or_input(context: &Context, named: Option<Content>, limit: usize) -> Result<Content> {
    match named {
        // So that Ctrl-C takes the request off the approver's screen.
        Some(content @ Content::Vault(_)) => terminal::cancel_on_interrupt(context).map(|()| content),
        Some(content) => Ok(content),
        None => terminal::secret("Secret", limit).map(Content::Text),
    }
}
