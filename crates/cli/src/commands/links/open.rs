//! `hush open`.

use std::path::PathBuf;

use hush_client::links::{self, MAX_LINK_TEXT_BYTES};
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
    /// With --save, replace what is stored under that name, once the set's rule is met
    #[arg(short, long, requires = "save")]
    force: bool,
}

impl Open {
    pub fn run(self) -> Result<()> {
        let context = &terminal::context()?;
        let target = self.save.map(|target| target.parse()).transpose()?;
        let text = Zeroizing::new(match self.link.is_empty() {
            true => String::from_utf8_lossy(&terminal::secret("Link", MAX_LINK_TEXT_BYTES)?).into(),
            false => self.link.join(" "),
        });
        // A secret that is on its way is delivered first.
        terminal::cancel_on_interrupt(context)?;
        match (target, self.out) {
            (Some(target), _) => {
                let stored = links::open_to_vault(context, &text, &target, self.force)?;
                terminal::note(&format!("stored {}", vault::names(stored)));
            }
            (None, Some(path)) => {
                terminal::note(&format!("saved {}", links::open_to_file(context, &text, &path)?.display()));
            }
            (None, None) => {
                terminal::check_stdout().map_err(links::intact)?;
                super::with_stdout(context, |stdout| links::open_to_stream(context, &text, stdout))?;
            }
        }
        Ok(())
    }
}
