//! `hush vault add` and `import`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::slice;

use hush_client::vault::{StoreOptions, names};
use hush_client::{Client, Error, Result};
use hush_vault::{MAX_VALUE, Secret, SecretName, SecretRef, envfile, trim_line_end};

use super::{read_file, set_name};
use crate::terminal::{self, note};

/// Of UTF-8 and of Windows' UTF-16. A file that is stored whole may need its own, so none is dropped.
const BYTE_ORDER_MARKS: [&[u8]; 2] = [b"\xef\xbb\xbf", b"\xff\xfe"];

/// Store one secret, from stdin or a hidden prompt
#[derive(clap::Args)]
#[command(after_help = "\
One line of text loses its line end. Anything else is stored byte for byte.

Examples:
  hush vault add API_KEY
  hush vault add prod/KUBECONFIG --rule fingerprint < kubeconfig.yaml")]
pub struct Add {
    /// NAME, or SET/NAME
    #[arg(value_name = "REF")]
    secret: String,
    // Taken only to be refused without being quoted.
    #[arg(hide = true, allow_hyphen_values = true)]
    value: Vec<String>,
    /// The value is no secret: leave it unmasked in `hush run`
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    options: Options,
}

/// Store every value of a .env file or a flat JSON object, or none
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush vault import .env
  hush vault import secrets.json --set prod --rule fingerprint --plain DB_HOST")]
pub struct Import {
    /// The file, or - for stdin
    file: PathBuf,
    /// The set to store them in
    #[arg(short, long, default_value = "default")]
    set: String,
    /// Leave this value unmasked in `hush run`, as booleans and small numbers are
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    plain: Vec<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// The rule for a new set: open, ask (the default), fingerprint or quorum:2:ann,bo,cy
    #[arg(long)]
    rule: Option<String>,
    /// Replace what is stored under the same name, once the set's rule is met
    #[arg(short, long)]
    force: bool,
}

impl Options {
    fn parse(self) -> Result<StoreOptions> {
        Ok(StoreOptions { rule: self.rule.map(|rule| rule.parse()).transpose()?, force: self.force })
    }
}

impl Add {
    pub fn run(self, client: &Client) -> Result<()> {
        if !self.value.is_empty() || self.secret.contains('=') {
            return Err(Error::usage("a value is never an argument, where ps and the shell's history would show it")
                .hint("give only the name, then type the value or pipe it in"));
        }
        let (at, options) = (self.secret.parse::<SecretRef>()?, self.options.parse()?);
        client.check_storable(&at, &options)?;
        // Two more bytes, for a line end that is not stored.
        let mut value = terminal::secret(&format!("Value of {at}"), MAX_VALUE + 2)?;
        let length = trim_line_end(&value).len();
        value.truncate(length);
        if value.is_empty() && !self.plain {
            // Most often the command that should have supplied it has failed.
            return Err(Error::failed("the value is empty, so nothing was stored")
                .hint("check where it comes from, or add --plain if it is meant to be empty"));
        }
        terminal::cancel_on_interrupt(client)?;
        let secret = Secret { name: at.name.clone(), value, plain: self.plain };
        client.store(&at.set, slice::from_ref(&secret), &options)?;
        note(&format!("stored {at}"));
        if BYTE_ORDER_MARKS.iter().any(|mark| secret.value.starts_with(mark)) {
            note("it starts with a byte order mark, as text from PowerShell or Notepad may, and that was kept");
            note(&format!("if only the text is meant, paste it into `hush vault add --force {at}`"));
        }
        Ok(())
    }
}

impl Import {
    pub fn run(self, client: &Client) -> Result<()> {
        let (set, options) = (set_name(&self.set)?, self.options.parse()?);
        let is_stdin = self.file == Path::new("-");
        let (source, bytes) = match is_stdin {
            true => ("stdin".into(), terminal::secret("Paste the file", envfile::MAX_FILE)?),
            false => (self.file.display().to_string(), read_file(&self.file)?),
        };
        let mut secrets = client.parse_values(&source, &bytes)?;
        for name in &self.plain {
            let name: SecretName = name.parse()?;
            let unknown = || Error::usage(format!("{source} has no {name}")).hint("give --plain a name from that file");
            secrets.iter_mut().find(|secret| secret.name == name).ok_or_else(unknown)?.plain = true;
        }
        if secrets.is_empty() {
            note(&format!("{source} holds no values, so nothing was stored"));
            return Ok(());
        }
        terminal::cancel_on_interrupt(client)?;
        client.store(&set, &secrets, &options)?;

        note(&format!("stored {} in {set}: {}", secrets.len(), names(secrets.iter().map(|secret| &secret.name))));
        let plain: Vec<_> = secrets.iter().filter(|secret| secret.plain).map(|secret| secret.name.as_str()).collect();
        if !plain.is_empty() {
            note(&format!("marked as plain, so not masked in output: {}", plain.join(", ")));
        }
        if !is_stdin && self.file.is_file() && io::stderr().is_terminal() {
            note(&format!("you can now delete {source}, and use `hush run -s {set} -- COMMAND`"));
        }
        Ok(())
    }
}
