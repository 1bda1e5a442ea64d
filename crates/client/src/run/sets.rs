//! Which sets a run uses.

use std::path::{Path, PathBuf};

use hush_base::{Error, Result};
use hush_keeper::{Ref, SetName, SetSource};

use super::project::{self, Project};
use crate::ClientError;

/// What a caller says about the sets. With nothing said they are those of `.hush.toml`, else `default`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Choice {
    /// One that `.hush.toml` names. Its sets come first.
    pub environment: Option<String>,
    /// Each `SET` or `PEER:SET`; a later one wins.
    pub sets: Option<Vec<String>>,
}

/// Who chose the sets.
#[derive(PartialEq)]
pub enum ChosenBy {
    Caller,
    Project(PathBuf),
    Default,
}

/// The sets in order, each at its last mention.
pub fn choose(choice: &Choice, dir: &Path) -> Result<(Vec<SetSource>, ChosenBy)> {
    let environment = choice.environment.as_deref().map(environment_name).transpose()?;
    if let (None, Some(named)) = (&environment, &choice.sets) {
        return Ok((parse(named)?, ChosenBy::Caller));
    }
    let project = match Project::find(dir)? {
        Some(project) => project,
        None if environment.is_none() => {
            return Ok((vec![SetSource { peer: None, set: SetName::default() }], ChosenBy::Default));
        }
        None => {
            return Err(ClientError::NoProject.into());
        }
    };
    let sets = project.sets_of(environment.as_ref())?;
    let sources =
        parse(sets).map_err(|error| Error::file("use", &project.file, error.cause()).hint(project::EXPECTED))?;
    match &choice.sets {
        Some(more) => Ok((parse(&[sets, more].concat())?, ChosenBy::Caller)),
        None => Ok((sources, ChosenBy::Project(project.file))),
    }
}

/// The text is not quoted, since `-e` sets a variable in other programs.
fn environment_name(text: &str) -> Result<SetName> {
    text.parse().map_err(|_| ClientError::BadEnvironment.into())
}

/// Those that are in this vault.
pub fn local(sources: &[SetSource]) -> Vec<SetName> {
    sources.iter().filter(|source| source.peer.is_none()).map(|source| source.set.clone()).collect()
}

/// Each is `SET` or `PEER:SET`.
fn parse(names: &[String]) -> Result<Vec<SetSource>> {
    let mut sources = Vec::new();
    for name in names {
        let (peer, set) = name.rsplit_once(':').map_or((None, &**name), |(peer, set)| (Some(peer.to_owned()), set));
        let source = SetSource { peer, set: set.strip_suffix('/').unwrap_or(set).parse()? };
        sources.retain(|earlier| *earlier != source);
        sources.push(source);
    }
    Ok(sources)
}

/// The sets of the project in `dir`, if it has a `.hush.toml`.
pub fn of_project(dir: &Path) -> Result<Option<Vec<SetSource>>> {
    let (sets, chosen_by) = choose(&Choice::default(), dir)?;
    Ok((chosen_by != ChosenBy::Default).then_some(sets))
}

/// What to store in place of `target`, so that a run with `sets` gets it.
pub fn instead_of(target: &Ref, sets: &[SetSource]) -> String {
    match (local(sets).pop(), target) {
        (Some(set), Ref::Secret(at)) => format!("use the name {set}/{}", at.name),
        (Some(set), Ref::Set(_)) => format!("use the name {set}/"),
        (None, _) => "those are on another machine, where the user can add it".into(),
    }
}
