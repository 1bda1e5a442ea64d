//! Who is asking. The gate reads nothing from the process that it runs in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use hush_approvals::hash;
use hush_base::{Context, Result};
use hush_proto::relay::MAX_LIFE;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::KeeperError;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Variables that change by themselves from one command or window to the next. A grant covers all others.
const VOLATILE: &[&str] = &[
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "ATUIN_HISTORY_ID",
    "COLUMNS",
    "LINES",
    "GPG_TTY",
    "SSH_CLIENT",
    "SSH_CONNECTION",
    "SSH_TTY",
    "TERM_SESSION_ID",
    "ITERM_SESSION_ID",
    "KITTY_WINDOW_ID",
    "WINDOWID",
    "WT_SESSION",
    "TMUX_PANE",
    "XDG_SESSION_ID",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "SYSTEMD_EXEC_PID",
];

/// What a program says of itself. The background keeper believes none of it where a lie would gain anything: a
/// program can enter any directory and set any variable, and can only make a request harder to allow with the rest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Caller {
    dir: OsString,
    /// The names of the variables that are set and not empty.
    pub(crate) variables: Vec<String>,
    /// A hash of all but the volatile variables, with their values.
    pub(crate) environment: String,
    /// Asks that paired approvers answer, and not this machine's screen.
    pub(crate) paired_only: bool,
    timeout: Duration,
    /// `HUSH_KEY`. With one, the caller is that machine in the team of its directory.
    pub(crate) machine_key: Option<MachineKeyText>,
    /// `HUSH_TEAM_PIN`: entries that the team's chain must have.
    pub(crate) team_pin: Option<String>,
    /// Taken from the process by whoever hosts the keeper, and never from the socket.
    #[serde(skip)]
    pub(crate) session: Option<Session>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MachineKeyText(pub Zeroizing<String>);

impl fmt::Debug for MachineKeyText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(hush_base::redact::HIDDEN)
    }
}

/// A terminal session. Its id can be used again once it has ended, but not with the same start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Session {
    pub id: u32,
    pub started: u64,
}

impl Caller {
    /// This process, working in the directory of `context`.
    pub fn of(context: &Context) -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let timeout = variable("HUSH_APPROVAL_TIMEOUT").map_or(Some(DEFAULT_TIMEOUT), |text| {
            let timeout = Duration::from_secs(text.to_str()?.parse().ok()?);
            (!timeout.is_zero() && timeout <= MAX_LIFE).then_some(timeout)
        });
        let paired = variable("HUSH_APPROVER").map(|who| who == "paired");
        if paired == Some(false) {
            return Err(KeeperError::BadApprover.into());
        }
        let stable: BTreeMap<_, _> = env::vars_os().filter(|(name, _)| !VOLATILE.iter().any(|it| name == it)).collect();
        let set = stable.iter().filter(|(_, value)| !value.is_empty());
        Ok(Self {
            dir: context.dir.clone().into(),
            variables: set.map(|(name, _)| name.to_string_lossy().into()).collect(),
            environment: hash(&Vec::from_iter(&stable)),
            paired_only: paired.is_some() || hush_prompt::over_ssh(),
            timeout: timeout.ok_or(KeeperError::BadTimeout)?,
            machine_key: variable("HUSH_KEY").map(|key| MachineKeyText(key.to_string_lossy().into_owned().into())),
            team_pin: variable("HUSH_TEAM_PIN").map(|pin| pin.to_string_lossy().into()),
            session: None,
        })
    }

    pub(crate) fn in_dir(self, dir: PathBuf) -> Self {
        Self { dir: dir.into(), ..self }
    }

    /// Waits for an answer this long, if given.
    #[must_use]
    pub fn waiting(self, timeout: Option<Duration>) -> Self {
        Self { timeout: timeout.unwrap_or(self.timeout), ..self }
    }

    pub fn dir(&self) -> &Path {
        Path::new(&self.dir)
    }

    pub(crate) fn has_machine_key(&self) -> bool {
        self.machine_key.is_some()
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.min(MAX_LIFE)
    }
}
