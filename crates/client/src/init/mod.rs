//! `hush init`: a project's `.env` files become sets, and a `.hush.toml` that names them.
//!
//! It can be cut off anywhere and run again. No file may be deleted until its set has been read back and named.

mod layers;
mod surroundings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hush_base::{Context, Error, Result};
use hush_keeper::operations::{Adopt, NewValue, Reservation, Store};
use hush_keeper::{RuleSpec, Secret, SecretName, SetName, follow, names};
use zeroize::Zeroizing;

use self::layers::{Layer, Layers};
use crate::run::project::{self, Project};
use crate::{ClientError, perform, vault};

/// Leaves room for an environment's name in a set's.
const LONGEST_NAME: usize = 32;

pub struct Initialized {
    /// Each after those that it is loaded over.
    pub files: Vec<Taken>,
    /// As it is now.
    pub project: Project,
}

/// A file whose every value the vault holds.
pub struct Taken {
    pub name: String,
    pub set: SetName,
    pub secrets: Vec<SecretName>,
    pub settings: Vec<SecretName>,
    /// Its set is from an earlier run.
    pub was_there: bool,
    /// It has a comment that looks like `# NAME=value`, which is not stored.
    pub has_disabled_lines: bool,
    path: PathBuf,
    bytes: Zeroizing<Vec<u8>>,
}

/// Takes in the files of the directory, as sets whose names start with `name`, or else with the folder's.
pub fn init(context: &Context, name: Option<SetName>, rule: Option<RuleSpec>) -> Result<Initialized> {
    let dir = &context.dir;
    let name = name.map_or_else(|| name_of(dir), Ok)?;
    let project_file = dir.join(project::FILE);
    let before = project_file.exists().then(|| Project::read(project_file.clone())).transpose()?;
    let layers = Layers::find(dir)?;
    let (mut files, values) = read_all(context, dir, &name, &layers)?;

    let store = |(file, values): (&Taken, Vec<Secret>)| Store {
        set: file.set.clone(),
        values: values.into_iter().map(NewValue::from).collect(),
        file: None,
        rule: rule.clone(),
        force: false,
        reservation: Reservation::default(),
    };
    let were_there = perform(context, Adopt(files.iter().zip(values).map(store).collect()))?;
    files.iter_mut().for_each(|file| file.was_there = were_there.contains(&file.set));

    // A layer whose file was deleted after an earlier run is still part of the project.
    let is_known = |set: &SetName| {
        files.iter().any(|file| file.set == *set)
            || before.iter().flat_map(Project::all_sets).any(|it| it == set.as_str())
    };
    let sets_of = |environment| -> Vec<SetName> {
        layers.order(environment).iter().filter_map(|layer| layer.set(&name).ok()).filter(is_known).collect()
    };
    let environments = layers.environments().map(|environment| (environment.clone(), sets_of(Some(environment))));
    let project = Project::extend(project_file, &sets_of(None), &environments.collect())?;
    let unnamed: Vec<_> =
        files.iter().map(|it| &it.set).filter(|set| project.all_sets().all(|it| it != set.as_str())).collect();
    if !unnamed.is_empty() {
        context.ui.note(&format!(
            "{} keeps the lists that it had, so add these to them: {}",
            project::FILE,
            names(unnamed)
        ));
    }
    Ok(Initialized { files, project })
}

/// Says whether git has ever held one of the files, and what will miss them.
pub fn tell_of_surroundings(context: &Context) {
    surroundings::tell(&*context.ui, &context.dir);
}

/// Each file that has any, with its values.
fn read_all(
    context: &Context,
    dir: &Path,
    project: &SetName,
    layers: &Layers,
) -> Result<(Vec<Taken>, Vec<Vec<Secret>>)> {
    let (mut files, mut read) = (Vec::<Taken>::new(), Vec::<(&Layer, Vec<Secret>)>::new());
    for (layer, name) in &layers.0 {
        let order = layers.order(layer.environment.as_ref());
        let earlier =
            order.iter().take_while(|it| *it != layer).filter_map(|it| read.iter().find(|(layer, _)| *layer == it));
        let beneath: BTreeMap<_, _> = earlier.flat_map(|(_, values)| values).map(|it| (&it.name, it)).collect();
        let beneath: Vec<_> = beneath.into_values().cloned().collect();

        let (path, set) = (dir.join(name), layer.set(project)?);
        let bytes = vault::read_file(&path)?;
        let mut values = vault::parse_values_over(context, name, &bytes, &beneath)?;
        if values.is_empty() {
            context.ui.note(&format!("{name} holds no values, so it is left alone"));
            continue;
        }
        if let Some(other) = files.iter().find(|other| other.set.as_str().eq_ignore_ascii_case(set.as_str())) {
            return Err(ClientError::TwoFilesForOneSet { first: other.name.clone(), second: name.clone(), set }.into());
        }
        // A reference stays within its set, so this one needs its own copy of a value that holds what it overrides.
        let followed = follow(&beneath, values.iter().map(|it| (&it.name, &it.value[..], it.plain)))?;
        if !followed.is_empty() {
            let followed = names(followed.iter().map(|it| &it.name));
            context.ui.note(&format!("{name} overrides a part of {followed}, so {set} gets its own"));
        }
        values.extend(followed);

        let named = |plain| values.iter().filter(|it| it.plain == plain).map(|it| it.name.clone()).collect();
        let (secrets, settings, has_disabled_lines) = (named(false), named(true), has_disabled_lines(&bytes));
        files.push(Taken {
            name: name.clone(),
            set,
            secrets,
            settings,
            was_there: false,
            has_disabled_lines,
            path,
            bytes,
        });
        read.push((layer, values));
    }
    if files.is_empty() {
        return Err(ClientError::NoEnvFile(dir.into()).into());
    }
    Ok((files, read.into_iter().map(|(_, values)| values).collect()))
}

fn has_disabled_lines(file: &[u8]) -> bool {
    let is_definition = |comment: &[u8]| {
        let definition = str::from_utf8(comment).ok().and_then(|text| text.split_once('='));
        let name = |text: &str| text.trim().trim_start_matches("export ").parse::<SecretName>();
        definition.is_some_and(|(before, value)| name(before).is_ok() && !value.trim().is_empty())
    };
    file.split(|&byte| byte == b'\n').filter_map(|line| line.trim_ascii().strip_prefix(b"#")).any(is_definition)
}

fn name_of(dir: &Path) -> Result<SetName> {
    let folder = dir.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = folder.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let name: String =
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").chars().take(LONGEST_NAME).collect();
    name.parse().map_err(|_| ClientError::BadFolderName.into())
}

/// Deletes the `files`, if each is as it was read. Returns those that were links, each with the file that is left.
pub fn delete(files: &[Taken]) -> Result<Vec<(&str, PathBuf)>> {
    for Taken { name, set, path, bytes, .. } in files {
        if vault::read_file(path)? != *bytes {
            return Err(ClientError::FileChanged { file: name.clone(), set: set.clone() }.into());
        }
    }
    let links = files.iter().filter(|file| file.path.is_symlink());
    let mut left: Vec<_> = links.filter_map(|link| Some((&*link.name, link.path.canonicalize().ok()?))).collect();
    // The later ones are read over the earlier, so a run that is cut off here can be repeated.
    for Taken { path, .. } in files.iter().rev() {
        fs::remove_file(path).map_err(|cause| Error::file("delete", path, cause))?;
    }
    left.retain(|(_, target)| target.exists());
    Ok(left)
}
