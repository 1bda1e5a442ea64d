//! `hush vault protect`.

use std::path::PathBuf;

use hush_client::{Context, Result, vault};
use hush_keeper::PluginIdentity;
use hush_keeper::key::NewProtection;

use crate::terminal::note;

/// Give the vault a new key, wrapped with a passphrase or with hardware through an age plugin
#[derive(clap::Args)]
#[command(after_help = "\
Using secrets then takes one unlock a day. Adding and listing take none.

Examples:
  hush vault protect
  age-plugin-yubikey --identity > yubikey.txt && hush vault protect --plugin yubikey.txt")]
pub struct Protect {
    /// An age plugin's identity file. A passphrase is set too, as a second way in
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Take the protection off
    #[arg(long, conflicts_with = "plugin")]
    off: bool,
}

impl Protect {
    pub fn run(self, context: &Context) -> Result<()> {
        let (protection, done) = match self.plugin {
            Some(path) => (
                NewProtection::Plugin(PluginIdentity::parse(&vault::read_file(&path)?)?),
                "the vault now opens with that plugin, or with the passphrase",
            ),
            None if self.off => (NewProtection::None, "the vault's key is now unprotected"),
            None => {
                (NewProtection::Passphrase, "the vault now opens only with that passphrase, which nobody can reset")
            }
        };
        vault::protect(context, protection)?;
        note(done);
        Ok(())
    }
}
