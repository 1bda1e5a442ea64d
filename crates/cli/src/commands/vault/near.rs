//! Catching a slip in the name that `add` or `get` is given.

use hush_client::run::project::Project;
use hush_client::{Context, Error, Result, vault};
use hush_keeper::{SecretRef, SetInfo, SetName, VaultError};

/// Fails where `at` is meant to `replace` a secret of a set that does not exist, since a typo would pass for a rotation.
/// Returns what to remark once it is stored, if it may not be what was meant.
pub fn check_target(context: &Context, at: &SecretRef, replace: bool) -> Result<Option<String>> {
    let is_bare = at.set == SetName::default();
    let unused = meant_in_project(context, at);
    if !replace {
        return Ok(unused);
    }
    if let Some(set) = vault::set(context, &at.set)? {
        let near = nearest(at.name.as_str(), set.secrets.iter().map(|it| it.name.as_str()));
        let meant = near.map(|name| format!("; you may have meant {}/{name}", at.set)).unwrap_or_default();
        return Ok(set
            .secret(&at.name)
            .is_none()
            .then(|| format!("it is new, so nothing was replaced{meant}"))
            .or(unused));
    }
    let sets = vault::sets(context)?;
    let holds_it = |set: &&SetInfo| set.secret(&at.name).is_some();
    let holders = || sets.iter().filter(holds_it).map(|set| set.name.as_str());
    let near = nearest(at.set.as_str(), holders())
        .or_else(|| nearest(at.set.as_str(), sets.iter().map(|set| set.name.as_str())));
    let meant = match near.or_else(|| holders().next()) {
        Some(set) => format!("did you mean {set}/{}? To", at.name),
        // No set was named, so none was misspelt.
        None if is_bare => return Ok(unused),
        None => "`hush vault ls` shows what there is. To".into(),
    };
    Err(Error::from(VaultError::NoSet(at.set.clone())).hint(format!("{meant} make a new set, leave out --force")))
}

/// What to remark of a bare name in a project that does not use the set `default`.
pub fn meant_in_project(context: &Context, at: &SecretRef) -> Option<String> {
    let project = (at.set == SetName::default()).then(|| Project::here(context))??;
    let meant = project.all_sets().next().filter(|_| project.all_sets().all(|set| set != at.set.as_str()))?;
    Some(format!("this project does not use the set default; you may have meant {meant}/{}", at.name))
}

/// The one of `known` that `typed` is most likely a slip for, or a short form of.
fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_ascii_lowercase();
    let distances = known.map(|name| {
        let lower = name.to_ascii_lowercase();
        (strsim::damerau_levenshtein(&typed, &lower), lower.contains(&typed) || typed.contains(&lower), name)
    });
    distances
        .filter(|(distance, is_part, _)| *is_part || *distance <= typed.len().div_ceil(4))
        .min()
        .map(|(.., name)| name)
}
