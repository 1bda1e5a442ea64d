//! Changing a file that belongs to another program: backed up, in one step, and only if it parses.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hush_client::{Error, Result};
use tempfile::NamedTempFile;

use crate::McpError;

/// A file's new text, `None` if it is right already, or why it cannot be understood.
pub type Edited = std::result::Result<Option<String>, String>;

#[must_use]
pub struct Edit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

pub enum Change {
    Unchanged(PathBuf),
    Created(PathBuf),
    Edited { path: PathBuf, backup: PathBuf },
}

/// Works out the new text. `edit` sees no byte order mark and no CR; both are put back.
pub fn plan(path: &Path, edit: impl FnOnce(&str) -> Edited) -> Result<Edit> {
    let unreadable = |cause| McpError::BadSettings { path: path.into(), cause };
    let before = match fs::read_to_string(path) {
        Ok(text) => Some(text),
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        Err(cause) => return Err(unreadable(cause.to_string()).into()),
    };
    let whole = before.as_deref().unwrap_or_default();
    let text = whole.trim_start_matches('\u{feff}');
    let mark = &whole[..whole.len() - text.len()];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let after = edit(&text.replace("\r\n", "\n")).map_err(unreadable)?;
    let after = after.map(|text| format!("{mark}{}", text.replace('\n', line_end)));
    Ok(Edit { path: path.into(), before, after })
}

impl Edit {
    pub fn changes(&self) -> bool {
        self.after.is_some()
    }

    pub fn apply(self) -> Result<Change> {
        let Self { path, before, after } = self;
        let Some(after) = after else { return Ok(Change::Unchanged(path)) };
        let change = match before {
            None => create(&path, &after).map(|()| Change::Created(path.clone())),
            Some(before) => replace(&path, &before, &after).map(|backup| Change::Edited { path: path.clone(), backup }),
        };
        change.map_err(|cause| Error::file("write", &path, cause))
    }
}

/// A symbolic link whose file is not there yet is followed, not replaced.
fn create(path: &Path, text: &str) -> io::Result<()> {
    let target = fs::read_link(path).map_or_else(|_| path.into(), |target| path.with_file_name("").join(target));
    hush_files::create(&target, text.as_bytes())
}

fn replace(path: &Path, before: &str, after: &str) -> io::Result<PathBuf> {
    let target = fs::canonicalize(path)?;
    let metadata = fs::metadata(&target)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut staged = NamedTempFile::new_in(target.with_file_name(""))?;
    staged.write_all(after.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(&staged, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    staged.as_file().set_permissions(metadata.permissions())?;
    staged.as_file().sync_all()?;
    let backup = back_up(path, before)?;
    // A running host rewrites its own file now and then.
    if fs::read_to_string(&target)? != before {
        return Err(io::Error::other("another program changed it just now"));
    }
    staged.persist(&target)?;
    Ok(backup)
}

/// Backups are private, since these files hold other servers' tokens, and never replace an older one.
fn back_up(path: &Path, text: &str) -> io::Result<PathBuf> {
    let mut number = 1;
    loop {
        let backup = path.with_added_extension(format!("hush-backup-{number}"));
        match hush_files::create(&backup, text.as_bytes()) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
            outcome => return outcome.map(|()| backup),
        }
    }
}
