//! `hush vault add` and `import`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use hush_client::vault::{self, Reservation, names};
use hush_client::{Context, Error, Result, perform};
use hush_keeper::operations::{NewValue, Reserve, Store, Stored};
use hush_keeper::{MAX_VALUE, Masking, Ref, RuleSpec, SecretName, SecretRef, envfile, trim_line_end};

use super::{near, set_name};
use crate::CliError;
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
    /// Leave this value unmasked in `hush run`, as settings are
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
    fn rule(&self) -> Result<Option<RuleSpec>> {
        Ok(self.rule.as_ref().map(|rule| rule.parse()).transpose()?)
    }
}

impl Add {
    pub fn run(self, context: &Context) -> Result<()> {
        if !self.value.is_empty() || self.secret.contains('=') {
            return Err(CliError::ValueInArgument.into());
        }
        let (at, rule, force) = (self.secret.parse::<SecretRef>()?, self.options.rule()?, self.options.force);
        let remark = near::check_target(context, &at, force && rule.is_none())?;
        let is_piped = !io::stdin().is_terminal();
        let has_input = terminal::await_input();
        // A person is asked before the input is read, so that a Deny leaves it with whoever sent it.
        let replaces = force && has_input;
        let reserve = Reserve { targets: vec![Ref::Secret(at.clone())], rule: rule.clone(), force: replaces };
        let reservation = terminal::while_interruptible(context, || perform(context, reserve))
            .map_err(|error| if force && !has_input { CliError::EmptyValue.into() } else { error })?;
        // Two more bytes, for a line end that is not stored.
        let mut value = terminal::secret(&format!("Value of {at}"), MAX_VALUE + 2)?;
        let length = trim_line_end(&value).len();
        value.truncate(length);
        // Most often the command that should have supplied it has failed.
        if value.trim_ascii().is_empty() && is_piped && reservation.replaces_anything() {
            return Err(CliError::EmptyValue.into());
        }
        if value.is_empty() && !self.plain {
            return Err(Error::from(CliError::EmptyValue)
                .hint("check where it comes from, or add --plain if it is meant to be empty"));
        }
        let has_mark = BYTE_ORDER_MARKS.iter().any(|mark| value.starts_with(mark));
        let masking = if self.plain { Masking::Plain } else { Masking::Secret };
        let values = vec![NewValue { name: at.name.clone(), value, masking, references: Vec::new() }];
        let store = Store { set: at.set.clone(), values, file: None, rule, force, reservation };
        let Stored { plain, .. } = terminal::while_interruptible(context, || perform(context, store))?;
        note(&format!(
            "stored {at}{}",
            if plain.is_empty() { "" } else { ", marked as plain, so not masked in output" }
        ));
        remark.iter().for_each(|remark| note(remark));
        if has_mark {
            note("it starts with a byte order mark, as text from PowerShell or Notepad may, and that was kept");
            note(&format!("if only the text is meant, paste it into `hush vault add --force {at}`"));
        }
        Ok(())
    }
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        let (set, rule) = (set_name(&self.set)?, self.options.rule()?);
        let is_stdin = self.file == Path::new("-");
        let (source, bytes) = match is_stdin {
            true => ("stdin".into(), terminal::secret("Paste the file", envfile::MAX_FILE)?),
            false => (self.file.display().to_string(), vault::read_file(&self.file)?),
        };
        let mut values: Vec<_> =
            vault::parse_values(context, &source, &bytes)?.into_iter().map(NewValue::from).collect();
        for name in &self.plain {
            let name: SecretName = name.parse()?;
            let unknown = || CliError::NoSuchPlain { file: source.clone(), name: name.clone() };
            values.iter_mut().find(|value| value.name == name).ok_or_else(unknown)?.masking = Masking::Plain;
        }
        if values.is_empty() {
            return Err(CliError::NoValues(source).into());
        }
        let mut stored: Vec<_> = values.iter().map(|value| value.name.clone()).collect();
        let (file, force, reservation) = (Some(source.clone()), self.options.force, Reservation::default());
        let store = Store { set: set.clone(), values, file, rule, force, reservation };
        let Stored { plain, unchanged } = terminal::while_interruptible(context, || perform(context, store))?;

        stored.retain(|name| !unchanged.contains(name));
        if !stored.is_empty() {
            note(&format!("stored {} in {set}: {}", stored.len(), names(&stored)));
        }
        if !unchanged.is_empty() {
            note(&format!("{} in {set} already had the same value", unchanged.len()));
        }
        if !plain.is_empty() {
            let plain: Vec<_> = plain.iter().map(SecretName::as_str).collect();
            note(&format!("marked as plain, so not masked in output: {}", plain.join(", ")));
            note("if one of those is a secret: hush vault mark REF secret");
        }
        if !is_stdin && self.file.is_file() && io::stderr().is_terminal() {
            note(&format!("you can now delete {source}, and use `hush run -s {set} -- COMMAND`"));
        }
        Ok(())
    }
}
