//! A command, and the secrets that it is given.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hush_mask::{Secrets, printed_widely};
use tempfile::TempDir;
use zeroize::Zeroizing;

use crate::{Caught, Confinement, Error, Outcome, os};

/// Linux's limit for one `NAME=value` and its NUL. Other systems limit only the total.
const LONGEST_ASSIGNMENT: usize = 128 * 1024;

/// The variables that hold hush's own credentials. A command gets one only from a set.
const OWN_CREDENTIALS: [&str; 3] = ["HUSH_CREATE_TOKEN", "HUSH_RELAY_TOKEN", "HUSH_KEY"];

/// How the name of every private folder starts.
pub(crate) const FOLDER_PREFIX: &str = "hush-";

#[derive(Clone, Default)]
pub struct Launch {
    /// From [`locate`].
    pub program: PathBuf,
    /// The command as it was typed, its name first.
    pub argv: Vec<OsString>,
    pub dir: PathBuf,
    /// Added to this process's environment, less hush's own credentials. Names are distinct, and fit for a file.
    pub variables: Vec<Variable>,
    /// More variables that the command does not inherit.
    pub unset: Vec<OsString>,
    /// Whoever made it keeps it for as long as the command is to live.
    pub confinement: Option<Arc<Confinement>>,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: Zeroizing<Vec<u8>>,
    pub masked: bool,
    /// The variable holds the path of a private file with the value, for as long as the command's group runs.
    pub as_file: bool,
}

impl Variable {
    /// Whether a value of `size` bytes fits in the environment.
    pub fn check_size(name: &str, size: usize) -> Result<(), Error> {
        let too_large = cfg!(target_os = "linux") && name.len() + size + 2 > LONGEST_ASSIGNMENT;
        if too_large { Err(Error::ValueTooLarge(name.into())) } else { Ok(()) }
    }
}

/// The file that a shell in `dir` would run for `name`.
pub fn locate(name: &OsStr, dir: &Path) -> Result<PathBuf, Error> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let program = name.to_string_lossy().into_owned();
    which::which_in(name, Some(&path), dir).map(|found| dir.join(found)).map_err(|_| {
        let exists = match program.contains(std::path::is_separator) {
            true => dir.join(name).exists(),
            false => std::env::split_paths(&path).any(|folder| dir.join(folder).join(name).is_file()),
        };
        match exists {
            true => Error::NotExecutable { program, cause: ErrorKind::PermissionDenied.into() },
            // In `NAME=value command` and `'command --key=value'`, what follows may be a secret.
            false => Error::NotFound(match program.find(['=', ' ']) {
                Some(at) if !program[..at].contains(std::path::is_separator) => format!("{}…", &program[..=at]),
                _ => program,
            }),
        }
    })
}

impl Launch {
    /// Runs the command on this process's terminal and streams, and passes its signals on.
    pub fn run(self, caught: Caught) -> Result<Outcome, Error> {
        os::run(self, caught)
    }

    /// The variables of this process that the command does not inherit.
    pub(crate) fn not_inherited(&self) -> impl Iterator<Item = &OsStr> {
        let misleading = self.confinement.iter().flat_map(|confinement| &confinement.unset);
        OWN_CREDENTIALS.iter().chain(misleading).map(OsStr::new).chain(self.unset.iter().map(OsString::as_os_str))
    }

    /// A confined command can see no private folder but its own.
    fn folder_for_files(&self) -> io::Result<TempDir> {
        self.confinement.as_ref().map_or_else(private_folder, |confinement| TempDir::new_in(&confinement.folder))
    }

    /// Writes the files, and returns them with the variables as the command will see them.
    pub(crate) fn stage(&self) -> Result<Staged, Error> {
        let mut staged = Staged::default();
        for Variable { name, value, as_file, .. } in &self.variables {
            let value = match as_file {
                true => staged.write(self, name, value).map_err(Error::File)?,
                false if value.contains(&0) => return Err(Error::NulInValue(name.clone())),
                false => Variable::check_size(name, value.len()).map(|()| value.clone())?,
            };
            staged.environment.push((name.clone(), value));
        }
        Ok(staged)
    }

    pub(crate) fn explain(&self, cause: io::Error) -> Error {
        let program = self.program.display().to_string();
        let largest = self.variables.iter().filter(|variable| !variable.as_file).max_by_key(|v| v.value.len());
        match (cause.kind(), largest) {
            (ErrorKind::ArgumentListTooLong, Some(largest)) => Error::EnvironmentTooLarge(largest.name.clone()),
            (ErrorKind::NotFound, _) if self.program.exists() => {
                Error::NotExecutable { program, cause: io::Error::other("the interpreter that it names is missing") }
            }
            (ErrorKind::NotFound, _) => Error::NotFound(program),
            _ => Error::NotExecutable { program, cause },
        }
    }

    pub(crate) fn masks_anything(&self) -> bool {
        self.variables.iter().any(|variable| variable.masked)
    }

    pub(crate) fn into_secrets(self) -> Secrets {
        let (masked, plain): (Vec<_>, Vec<_>) = self.variables.into_iter().partition(|variable| variable.masked);
        let known = printed_widely(plain.iter().map(|it| (&*it.name, &**it.value)));
        masked.into_iter().filter(|it| !known.contains(&**it.value)).map(|it| (it.name, it.value)).collect()
    }
}

#[derive(Default)]
pub(crate) struct Staged {
    pub environment: Vec<(String, Zeroizing<Vec<u8>>)>,
    pub files: Vec<PathBuf>,
    /// Holds `files`, and removes them when dropped.
    pub folder: Option<TempDir>,
}

impl Staged {
    fn write(&mut self, launch: &Launch, name: &str, value: &[u8]) -> io::Result<Zeroizing<Vec<u8>>> {
        let folder = self.folder.take().map_or_else(|| launch.folder_for_files(), Ok)?;
        let path = self.folder.insert(folder).path().join(name);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(&path)?.write_all(value)?;
        self.files.push(path.clone());
        Ok(Zeroizing::new(path.into_os_string().into_encoded_bytes()))
    }
}

/// A new folder that only this user can enter, in memory where the system has such storage.
pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(FOLDER_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let places = std::env::var_os("XDG_RUNTIME_DIR").into_iter().chain(["/dev/shm".into()]).map(PathBuf::from);
    let in_memory = places.filter(|place| os::is_in_memory(place)).find_map(|place| builder.tempdir_in(place).ok());
    in_memory.map_or_else(|| builder.tempdir(), Ok)
}
