//! Confinement on macOS: the command starts under `sandbox-exec`, with a profile that allows all but the ways out.

use std::ffi::OsString;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Walls;
use super::layout::Layout;
use crate::Launch;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Of the rules that fit, the last decides.
const START: &str = r#"(version 1)
(allow default)
(deny signal process-info* mach-priv-task-port)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
(allow process-info-listpids)
(deny lsopen appleevent-send launch-creation hid-control)
(deny mach-lookup
  (global-name "com.apple.windowserver.active")
  (global-name "com.apple.coreservices.appleevents")
  (global-name "com.apple.lsd.open")
  (global-name "com.apple.pasteboard.1"))
(deny file-read-data file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (require-not (extension "com.apple.sandbox.pty"))))
"#;

/// Each `@` stands for a path. Rules go by path, so a hard link would be a way around one.
const CLOSE: &str =
    "(deny file-read* file-write* file-link (subpath @)) (deny network-outbound (remote unix-socket (subpath @)))";
const CLOSE_OTHER_RUNS: &str = "(deny file-read* file-write* file-link (prefix @))";
const REOPEN: &str =
    "(allow file-read* file-write* file-link (subpath @)) (allow network-outbound (remote unix-socket (subpath @)))";
const PIN: &str = "(deny file-write-unlink (literal @))";
const FORBID_WRITING: &str = "(deny file-write* file-link (subpath @))";
const OPEN_TERMINAL: &str = "(allow file-read-data file-write* file-ioctl (literal @))";

pub struct Confinement {
    profile: Profile,
    gap: Option<&'static str>,
    pub(crate) folder: PathBuf,
    pub(crate) unset: Vec<&'static str>,
}

/// Paths are given as parameters, so that none is ever read as a rule.
#[derive(Clone)]
struct Profile {
    text: String,
    parameters: Vec<OsString>,
}

impl Confinement {
    /// Fails where this system does not allow it, as inside another sandbox.
    pub fn new(walls: &Walls) -> io::Result<Self> {
        let (layout, folder) = (Layout::of(walls), walls.folder.canonicalize()?);
        let mut profile = Profile { text: START.into(), parameters: Vec::new() };
        profile.add(CLOSE, &layout.closed);
        profile.add(CLOSE_OTHER_RUNS, [folder.with_file_name(crate::launch::FOLDER_PREFIX)]);
        profile.add(REOPEN, layout.reopened.iter().chain([&folder]));
        profile.add(PIN, &layout.pinned);
        profile.add(FORBID_WRITING, &layout.read_only);
        profile.add(CLOSE, &layout.hidden);
        let trial =
            Command::new(SANDBOX_EXEC).args(profile.arguments()).arg("/usr/bin/true").stdin(Stdio::null()).output()?;
        if !trial.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&trial.stderr).trim()));
        }
        Ok(Self { profile, gap: layout.gap, folder, unset: layout.misleading_variables() })
    }

    /// What the command can still reach on this machine.
    pub fn gaps(&self) -> Vec<String> {
        let always = "the arguments and environments of your other programs, which macOS shows to any sandbox";
        [always].into_iter().chain(self.gap).map(String::from).collect()
    }

    pub(crate) fn open_terminal(&self) -> io::Result<OwnedFd> {
        crate::unix::open_master()
    }

    /// The program to start for `launch`, and its arguments.
    pub(crate) fn command(&self, launch: &Launch, terminal: Option<BorrowedFd>) -> (PathBuf, Vec<OsString>) {
        let mut profile = self.profile.clone();
        let name = terminal.and_then(|terminal| rustix::termios::ttyname(terminal, Vec::new()).ok());
        profile.add(OPEN_TERMINAL, name.map(|name| OsString::from_vec(name.into_bytes())));
        let mut argv = vec![SANDBOX_EXEC.into()];
        argv.extend(
            profile.arguments().chain([launch.program.clone().into()]).chain(launch.argv.iter().skip(1).cloned()),
        );
        (SANDBOX_EXEC.into(), argv)
    }
}

impl Profile {
    fn add(&mut self, rule: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            let name = format!("PATH_{}", self.parameters.len());
            self.text += &(rule.replace('@', &format!("(param \"{name}\")")) + "\n");
            let mut parameter = OsString::from(format!("-D{name}="));
            parameter.push(path.as_ref());
            self.parameters.push(parameter);
        }
    }

    fn arguments(&self) -> impl Iterator<Item = OsString> {
        ["-p".into(), (&self.text).into()].into_iter().chain(self.parameters.clone()).chain(["--".into()])
    }
}

/// macOS needs no builder.
pub fn build_if_started_to() {}
