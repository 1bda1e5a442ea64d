//! `hush vault get`, `export` and `ls`.

use std::collections::BTreeSet;

use hush_client::vault::{self, Purpose};
use hush_client::{Context, Error, Result};
use hush_keeper::envfile::{self, Format};
use hush_keeper::{Binding, Ref, SecretInfo, SecretName, SetInfo, SetName, VaultError, names};
use serde::Serialize;

use super::{near, set_name, timestamp};
use crate::CliError;
use crate::commands::team::TeamRow;
use crate::terminal::{self, Listing};

/// Print one secret, once its set's rule is met
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush vault get prod/API_KEY")]
pub struct Get {
    /// NAME, or SET/NAME
    #[arg(value_name = "REF")]
    secret: String,
}

/// Print a set as a file that `import` reads back exactly, once its rule is met
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush vault export prod | hush vault import - --set staging")]
pub struct Export {
    set: String,
    /// Print a JSON object in place of a .env file
    #[arg(long)]
    json: bool,
}

/// List sets, their rules and the names of their secrets
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush vault ls prod")]
pub struct Ls {
    /// List only this set
    set: Option<String>,
    #[command(flatten)]
    listing: Listing,
}

/// A secret, or a set that has none.
#[derive(Serialize)]
struct Row<'a> {
    set: &'a SetName,
    name: Option<&'a SecretName>,
    rule: String,
    plain: bool,
    file: bool,
    pass: bool,
    binding: Option<&'a Binding>,
    received: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<TeamRow>,
    /// The names whose values it holds, and follows.
    follows: BTreeSet<&'a SecretName>,
    changed: Option<String>,
}

impl Get {
    pub fn run(self, context: &Context) -> Result<()> {
        let what = self.secret.parse()?;
        if let Ref::Set(set) = &what {
            return Err(Error::from(CliError::WholeSet(set.clone())).hint(format!("use `hush vault export {set}`")));
        }
        let suggest = |error: Error| match error.variant() {
            Some(VaultError::NoSecret(at)) if let Some(meant) = near::meant_in_project(context, at) => {
                error.hint(meant)
            }
            _ => error,
        };
        vault::read(context, &what, Purpose::Print)
            .map_err(suggest)?
            .iter()
            .try_for_each(|secret| terminal::show_secret(&secret.value))
    }
}

impl Export {
    pub fn run(self, context: &Context) -> Result<()> {
        let format = if self.json { Format::Json } else { Format::Env };
        let secrets = vault::read(context, &Ref::Set(set_name(&self.set)?), Purpose::Print)?;
        terminal::show_secret(&envfile::write(&secrets, format)?)
    }
}

impl Ls {
    pub fn run(self, context: &Context) -> Result<()> {
        let sets = match &self.set {
            Some(set) => vec![vault::existing_set(context, &set_name(set)?)?],
            None => vault::sets(context)?,
        };
        let rows: Vec<_> = sets.iter().flat_map(rows).collect();
        let if_empty = "the vault is empty; start with `hush init` in a project, or `hush vault add NAME`";
        self.listing.print(&rows, if_empty, ["SECRET", "RULE", "CHANGED", "NOTES"], |row| {
            let bound = row.binding.map(|binding| format!("bound to {}", names(binding.hosts())));
            let team = row.team.as_ref().map(TeamRow::to_string);
            let follows = format!("follows {}", names(&row.follows));
            let notes = [
                (team.is_some(), team.as_deref().unwrap_or_default()),
                (row.name.is_none(), "empty set"),
                (row.plain, "plain"),
                (row.file, "file"),
                (row.pass, "pass"),
                (bound.is_some(), bound.as_deref().unwrap_or_default()),
                (!row.follows.is_empty(), &follows),
                (row.received, "newly received"),
            ];
            let notes: Vec<_> = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
            let day = row.changed.as_deref().and_then(|time| time.split('T').next()).unwrap_or_default();
            [
                format!("{}/{}", row.set, row.name.map_or("", SecretName::as_str)),
                row.rule.clone(),
                day.into(),
                notes.join(", "),
            ]
        })
    }
}

fn rows<'a>(set: &'a SetInfo) -> Vec<Row<'a>> {
    let row = |secret: Option<&'a SecretInfo>| Row {
        set: &set.name,
        name: secret.map(|secret| &secret.name),
        rule: set.rule.to_string(),
        plain: secret.is_some_and(|secret| secret.marks.is_plain()),
        file: secret.is_some_and(|secret| secret.marks.file),
        pass: secret.is_some_and(|secret| secret.marks.pass),
        binding: secret.and_then(|secret| secret.marks.binding.as_ref()),
        received: secret.is_some_and(|secret| secret.received),
        team: TeamRow::of(set, secret),
        follows: secret.iter().flat_map(|secret| &secret.marks.references).map(|it| &it.name).collect(),
        changed: secret.and_then(|secret| secret.changed).and_then(timestamp),
    };
    if set.secrets.is_empty() { vec![row(None)] } else { set.secrets.iter().map(Some).map(row).collect() }
}
