//! `.hush.toml`: the sets that a project uses by default, and in each of its environments.
//!
//! It may come from a cloned repository, so it can name sets and do nothing else. It may also be a
//! link to any file of the user's, so no error quotes it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use hush_keeper::{SetName, names};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, table, value};

use crate::{ClientError, Context, Error, Result};

pub const FILE: &str = ".hush.toml";
/// Version 1 has no environments.
const VERSION: u32 = 2;
const HEADING: &str = "# The sets that `hush run` uses; a later one wins. This file holds no secret, so commit it.\n";
const LARGEST: u64 = 64 * 1024;
pub const EXPECTED: &str = "it can hold only lines such as sets = [\"shop\"] and, under [environments], staging = [\"shop\", \"shop-staging\"]";

pub struct Project {
    pub file: PathBuf,
    /// `None` if each run has to choose an environment.
    pub sets: Option<Vec<String>>,
    /// An environment is named as a set is.
    pub environments: BTreeMap<SetName, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "version")]
    _version: Option<u32>,
    sets: Option<Vec<String>>,
    #[serde(default)]
    environments: BTreeMap<SetName, Vec<String>>,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

impl Project {
    /// The nearest one in `dir` or above it.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        dir.ancestors().map(|folder| folder.join(FILE)).find(|file| file.is_file()).map(Self::read).transpose()
    }

    /// That of the directory where the user works, for a hint. One that cannot be read gives none.
    pub fn here(context: &Context) -> Option<Self> {
        Self::find(&context.dir).ok()?
    }

    pub fn read(file: PathBuf) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(&file)
            .and_then(|opened| opened.take(LARGEST + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::file("read", &file, cause))?;
        let refuse = |cause: &str| Error::failed(format!("{} {cause}", file.display())).hint(EXPECTED);
        if bytes.len() as u64 > LARGEST {
            return Err(refuse("is larger than 64 KiB"));
        }
        let text = str::from_utf8(&bytes).map_err(|_| refuse("is not UTF-8 text").hint("save it as UTF-8"))?;
        if toml_edit::de::from_str(text).is_ok_and(|header: Header| header.version > VERSION) {
            return Err(refuse("was written for a newer hush").hint("upgrade hush"));
        }
        let Contents { sets, environments, .. } = toml_edit::de::from_str(text).map_err(|cause| {
            let before = bytes.iter().take(cause.span().map_or(0, |span| span.start));
            refuse(&format!("is not understood at line {}", 1 + before.filter(|&&byte| byte == b'\n').count()))
        })?;
        if sets.is_none() && environments.is_empty() {
            return Err(refuse("names no sets"));
        }
        Ok(Self { file, sets, environments })
    }

    /// Gives `file` the default `sets` and each of the `environments`, unless it has them. The rest of it stays as it is.
    pub fn extend(file: PathBuf, sets: &[SetName], environments: &BTreeMap<SetName, Vec<SetName>>) -> Result<Self> {
        let unwritten = |cause: &dyn Display| Error::file("write", &file, cause);
        let before = hush_files::found(fs::read_to_string(&file)).map_err(|cause| unwritten(&cause))?;
        let mut toml: DocumentMut =
            before.as_deref().unwrap_or_default().parse().map_err(|_| unwritten(&"it has changed"))?;
        let list = |sets: &[SetName]| value(Array::from_iter(sets.iter().map(SetName::as_str)));
        if !environments.is_empty() {
            toml["version"] = value(i64::from(VERSION));
            let known = toml.entry("environments").or_insert_with(table);
            let known = known.as_table_like_mut().ok_or_else(|| unwritten(&"it has changed"))?;
            environments.iter().for_each(|(name, sets)| _ = known.entry(name.as_str()).or_insert(list(sets)));
        }
        if !sets.is_empty() {
            toml.entry("sets").or_insert(list(sets));
        }
        let text = format!("{}{toml}", if before.is_none() { HEADING } else { "" });
        if before.as_ref() != Some(&text) {
            hush_files::replace_shared(&file, text.as_bytes()).map_err(|cause| unwritten(&cause))?;
        }
        Self::read(file)
    }

    /// The sets of `environment`, or the default ones.
    pub fn sets_of(&self, environment: Option<&SetName>) -> Result<&[String]> {
        let found = environment.map_or(self.sets.as_ref(), |name| self.environments.get(name));
        found.map(Vec::as_slice).ok_or_else(|| {
            let lack = match environment {
                Some(name) => ClientError::NoSuchEnvironment { file: self.file.clone(), name: name.clone() },
                None => ClientError::NoDefaultSets(self.file.clone()),
            };
            Error::from(lack).hint(match self.environments.is_empty() {
                true => EXPECTED.into(),
                false => format!("give -e one of: {}", names(self.environments.keys())),
            })
        })
    }

    /// Every set that it names, as often as it does.
    pub fn all_sets(&self) -> impl Iterator<Item = &str> {
        self.sets.iter().chain(self.environments.values()).flatten().map(String::as_str)
    }
}
