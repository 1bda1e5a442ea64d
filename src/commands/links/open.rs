//! `hush open`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use hush_client::links::MAX_LINK_TEXT_BYTES;
use hush_client::{Result, vault};
use zeroize::Zeroizing;

use crate::terminal;

/// Open a one-time link, which uses it up
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush open 'https://hush.example.com/s/ID#KEY'
  hush open --out id_ed25519             Paste the link at a hidden prompt
  pbpaste | hush open --save prod/DB_URL")]
pub struct Open {
    /// The link, or a message that holds it [default: stdin, or a hidden prompt]
    link: Vec<String>,
    /// Write the secret to this new file, or into this folder
    #[arg(long, value_name = "PATH", value_parser = super::path())]
    out: Option<PathBuf>,
    /// Store the secret in the vault, unseen: as NAME or SET/NAME, or a set as SET/
    #[arg(long, value_name = "REF", conflicts_with = "out")]
    save: Option<String>,
}

impl Open {
    pub fn run(self) -> Result<()> {
        let client = terminal::client()?;
        let target = self.save.map(|target| target.parse()).transpose()?;
        let text = Zeroizing::new(match self.link.is_empty() {
            true => String::from_utf8_lossy(&terminal::secret("Link", MAX_LINK_TEXT_BYTES)?).into(),
            false => self.link.join(" "),
        });
        // A secret that is on its way is delivered first.
        terminal::cancel_on_interrupt(&client)?;
        let saved = match (target, self.out) {
            (Some(target), _) => {
                terminal::note(&format!("stored {}", vault::names(client.open_to_vault(&text, &target)?)));
                None
            }
            (None, Some(path)) => Some(client.open_to_file(&text, &path)?),
            (None, None) => {
                let folder = io::stdout().is_terminal().then_some(Path::new("."));
                client.open_to_stream(&text, folder, terminal::show_secret)?
            }
        };
        if let Some(path) = saved {
            terminal::note(&format!("saved {}", path.display()));
        }
        Ok(())
    }
}
