//! `hush ask`.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use hush_client::links::{self, AskOptions, Asked, Collected, Received};
use hush_client::{Context, HomeError, Kind, Result, errands};
use hush_keeper::SecretRef;
use secrecy::ExposeSecret;

use super::{lifetime, note_terms, with_stdout};
use crate::terminal;

/// Make a link through which someone sends you a secret, and wait for it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush ask STRIPE_KEY prod/DB_URL --note \"for the billing fix\"
  hush ask NPM_TOKEN --no-wait           `hush run` or `hush links collect` picks it up
  hush ask > key.pem                     With no names, the one answer is printed

The link is the first line of stdout. Only where an answer is to be printed into a file or pipe
does the link go to stderr; a script can use --no-wait, and then `hush links collect`.")]
pub struct Ask {
    /// Where to store each value, unseen: NAME or SET/NAME [default: print one answer]
    #[arg(value_name = "REF")]
    names: Vec<String>,
    /// What the other person reads above the fields
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// How long they have to answer, from 5m to 7d [default: 3d]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    ttl: Option<Duration>,
    /// Print the link and exit
    #[arg(long)]
    no_wait: bool,
    /// Let the answer replace what is stored under these names, once their set's rule is met
    #[arg(short, long, requires = "names")]
    force: bool,
}

impl Ask {
    pub fn run(self) -> Result<()> {
        let names = self.names.iter().map(|name| Ok(name.parse()?)).collect::<Result<Vec<_>>>()?;
        terminal::check_stdout()?;
        let context = &terminal::even_if_shielded()?;
        if context.home.is_shielded() {
            return self.run_in_shield(context, names);
        }
        let options =
            AskOptions { note: self.note.unwrap_or_default(), ttl: self.ttl, force: self.force, server: None };
        let Asked { sent, key } = links::ask(context, &names, options)?;
        if names.is_empty() && !self.no_wait && !io::stdout().is_terminal() {
            // `hush ask > key` and `$(hush ask)` must hold the answer and nothing else.
            terminal::note("stdout will get the answer alone, so the link is here:");
            _ = writeln!(io::stderr(), "{}", sent.link.expose_secret());
        } else {
            terminal::line(sent.link.expose_secret())?;
        }
        note_terms(&sent, "it can be answered");
        let later = match names.is_empty() {
            true => "`hush links collect` will print the answer",
            false => "`hush run` or `hush links collect` will pick the answer up",
        };
        if self.no_wait {
            terminal::note(later);
            return Ok(());
        }
        terminal::note("waiting for the answer; Ctrl-C stops waiting, and leaves the ask open");
        with_stdout(context, |stdout| {
            match links::await_answer(context, &sent.handle, Some(key), Some(stdout)) {
                Ok(_) if names.is_empty() => {}
                Ok(collected) => terminal::note(&links::summary(&collected)),
                Err(error) if error.kind() == Kind::Cancelled => {
                    return Err(error.hint(format!("the ask is still open: {later}")));
                }
                Err(error) => return Err(error),
            }
            Ok(())
        })
    }

    /// An answer is only ever stored there, and replaces nothing.
    fn run_in_shield(self, context: &Context, names: Vec<SecretRef>) -> Result<()> {
        if self.force {
            return Err(HomeError::Shielded.into());
        }
        let (note, server) = (self.note.unwrap_or_default(), links::server_in_environment()?);
        let ask = errands::Ask { names, note, ttl: self.ttl, server, binding: None, wait: !self.no_wait };
        let errands::Answered { stored, missing } = errands::run(context, ask)?;
        terminal::note(&match self.no_wait {
            true => "`hush run` will pick the answer up".into(),
            false => links::summary(&Collected { received: Received { stored, missing }, is_new: true }),
        });
        Ok(())
    }
}
