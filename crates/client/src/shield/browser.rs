//! Opening a page in the user's browser from inside the confinement, as a login needs.
//!
//! Inside, the usual openers' names and `BROWSER` lead to hush, which sends the address out as an errand.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hush_base::{Context, Error, Result};
use hush_keeper::operations::Confirm;
use hush_run::Variable;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Session;
use super::provisions::plain;
use crate::ClientError;
use crate::errands::Errand;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Opens this address, once a person allows it.
#[derive(Serialize, Deserialize)]
pub struct Browse(pub String);

/// The system's opener, as it was found before the command started.
pub(super) struct Browser(PathBuf);

pub fn is_started_as_browser() -> bool {
    env::args_os().next().is_some_and(|name| Path::new(&name).file_name() == Some(OsStr::new(OPENER)))
}

impl Browser {
    pub fn find(dir: &Path) -> Option<Self> {
        hush_run::locate(OPENER.as_ref(), dir).ok().map(Self)
    }

    pub fn program(&self) -> PathBuf {
        self.0.clone()
    }

    /// Puts hush into `folder` under the opener's name, and returns the variables that lead there.
    pub fn lead_here(folder: &Path, path: &OsStr) -> Result<Vec<Variable>> {
        let bin = folder.join("bin");
        let link = bin.join(OPENER);
        hush_files::create_dir(&bin).map_err(|cause| Error::file("write", &bin, cause))?;
        #[cfg(unix)]
        env::current_exe()
            .and_then(|hush| std::os::unix::fs::symlink(hush, &link))
            .map_err(|cause| Error::file("write", &link, cause))?;
        let path = env::join_paths([bin].into_iter().chain(env::split_paths(path))).map_err(Error::failed)?;
        Ok(vec![plain("BROWSER", link), plain("PATH", path)])
    }

    fn open(&self, url: &Url) -> Result<()> {
        let mut command = Command::new(&self.0);
        // An opener looks for helpers on `PATH`, where the command could have put its own.
        command.envs(hush_prompt::clean_environment().into_iter().filter(|(name, _)| *name == "PATH"));
        command.arg(url.as_str()).current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut opener = command.spawn().map_err(|cause| Error::file("run", &self.0, cause))?;
        std::thread::spawn(move || opener.wait());
        Ok(())
    }
}

impl Errand for Browse {
    type Output = ();

    fn perform(self, context: &Context, shield: Option<&Session>) -> Result<()> {
        let (shield, browser) =
            shield.and_then(|shield| Some((shield, shield.browser.as_ref()?))).ok_or(ClientError::NoBrowser)?;
        let url = Url::parse(&self.0).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or(ClientError::NotAWebAddress)?;
        let (program, host) = (&shield.overseer.program, url.host_str().unwrap_or_default());
        let summary = format!("let {program}, in the shield, open a page of {host} in your browser: {url}");
        shield.overseer.call(context, Confirm { summary, fingerprint: false }, None)?;
        browser.open(&url)
    }
}
