//! The user's editor, on a private file that does not outlive this process.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use hush_client::{Error, Result, vault};
use tempfile::TempDir;
use zeroize::Zeroizing;

use crate::error::{CHOOSE_EDITOR, CliError};

/// The file has a folder of its own, which takes the editor's swap and backup files with it.
pub struct Editor {
    command: OsString,
    file: PathBuf,
    _folder: TempDir,
    janitor: Option<Child>,
}

impl Editor {
    /// `name` is the file's.
    pub fn new(name: &str) -> Result<Self> {
        let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|command| !command.is_empty());
        let command = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
        let unmade = |cause| {
            Error::failed(format!("cannot make a private folder: {cause}")).hint("check XDG_RUNTIME_DIR and TMPDIR")
        };
        let folder = hush_run::private_folder().map_err(unmade)?;
        let janitor = janitor(folder.path()).map_err(unmade)?;
        Ok(Self { command, file: folder.path().join(name), _folder: folder, janitor })
    }

    /// Shows `text`, and replaces it with what was saved, even if the editor then fails.
    pub fn edit(&self, text: &mut Zeroizing<Vec<u8>>) -> Result<()> {
        hush_files::replace_unsynced(&self.file, text).map_err(|cause| Error::file("write", &self.file, cause))?;
        let status = self
            .start()
            .status()
            .map_err(|cause| Error::failed(format!("cannot start the editor: {cause}")).hint(CHOOSE_EDITOR))?;
        *text = vault::read_file(&self.file)?;
        match status.code() {
            Some(0) => Ok(()),
            Some(126 | 127) => Err(CliError::NoEditor.into()),
            _ => Err(CliError::EditorEnded(status).into()),
        }
    }

    /// The variable holds a command line, as it does for git.
    fn start(&self) -> Command {
        let mut line = self.command.clone();
        let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        #[cfg(windows)]
        {
            line.extend([" \"".as_ref(), self.file.as_os_str(), "\"\"".as_ref()]);
            std::os::windows::process::CommandExt::raw_arg(&mut shell, OsString::from_iter(["/S /C \"".into(), line]));
        }
        #[cfg(not(windows))]
        {
            line.push(" \"$1\"");
            shell.arg("-c").arg(line).arg("hush").arg(&self.file);
        }
        shell
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.janitor.as_mut().map(Child::wait);
    }
}

/// A process that removes `folder` once this one has ended, even by `kill -9`.
#[cfg(unix)]
fn janitor(folder: &Path) -> std::io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", "trap '' HUP INT TERM; read -r line; /bin/rm -rf -- \"$1\"", "hush"])
        .arg(folder)
        .process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Some)
}

#[cfg(not(unix))]
fn janitor(_: &Path) -> std::io::Result<Option<Child>> {
    Ok(None)
}
