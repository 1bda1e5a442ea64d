//! Starting the command under its monitor, and hearing what becomes of it.

use std::collections::HashSet;
use std::ffi::CString;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, test_kill_process_group};
use tempfile::TempDir;

use super::monitor::{Plan, Strings};
use super::redirects;
use crate::launch::Staged;
use crate::{Ending, Error, Launch};

pub struct Setup<'a> {
    pub stdio: [Stdio; 3],
    /// Becomes the command's controlling terminal.
    pub terminal: Option<BorrowedFd<'a>>,
    /// Whether what the command leaves running in its group ends with it.
    pub sweep: bool,
}

pub enum Change {
    Stopped,
    Ended(Ending),
}

/// A running command. Dropping it ends the command's group, unless the command has ended by itself.
pub struct Process {
    /// Also the id of its group.
    pub id: Pid,
    monitor: Child,
    socket: UnixStream,
    files: Option<TempDir>,
    has_terminal: bool,
    /// The monitor stays for as long as the group has a member.
    monitor_stays: bool,
}

impl Process {
    pub fn start(launch: &Launch, setup: Setup) -> Result<Self, Error> {
        let staged = launch.stage()?;
        let (socket, monitors_socket) = UnixStream::pair()?;
        let temporary = staged.files.iter().map(|file| &**file).chain(staged.folder.as_ref().map(TempDir::path));
        let (program, argv) = match &launch.confinement {
            Some(confinement) => confinement.command(launch, setup.terminal),
            None => (launch.program.clone(), launch.argv.clone()),
        };
        let argv = argv.iter().map(|argument| [argument.as_bytes()]);
        let mut plan = Plan {
            program: c_path(&program)?,
            argv: Strings::new([[&b"sh"[..]]].into_iter().chain(argv)),
            environment: environment(launch, &staged),
            terminal: setup.terminal.map(|terminal| terminal.as_raw_fd()),
            socket: monitors_socket.as_raw_fd(),
            aliases: if launch.masks_anything() { redirects::aliases() } else { Vec::new() },
            sweep: setup.sweep,
            temporary: temporary.map(c_path).collect::<io::Result<_>>()?,
            #[cfg(target_os = "linux")]
            stack: Vec::with_capacity(4096),
            #[cfg(target_os = "linux")]
            entrance: launch.confinement.as_ref().zip(Some(c_path(&launch.dir)?)).map(|(it, dir)| it.entrance(dir)),
        };
        let [stdin, stdout, stderr] = setup.stdio;
        // `Command` forks, sets up the streams and carries an error back. It would leave copies of the
        // environment unwiped, so the plan calls `execve` itself. The arguments are given to be checked.
        let mut command = Command::new(&launch.program);
        command.args(&launch.argv).current_dir(&launch.dir).stdin(stdin).stdout(stdout).stderr(stderr);
        // SAFETY: `pre_exec` calls this in a fresh fork, while the socket and terminal are still borrowed here.
        let monitor =
            unsafe { command.pre_exec(move || Err(plan.carry_out())) }.spawn().map_err(|e| launch.explain(e))?;
        drop((command, monitors_socket));
        let id = Pid::from_raw(read_number(&socket)?).ok_or_else(lost)?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            id,
            monitor,
            socket,
            files: staged.folder,
            has_terminal: setup.terminal.is_some(),
            monitor_stays: false,
        })
    }

    /// What has happened since the last call. The descriptor is readable when something has.
    pub fn change(&self) -> io::Result<Option<Change>> {
        let status = match read_number(&self.socket) {
            Ok(status) => ExitStatus::from_raw(status),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(None),
            Err(_) => return Err(lost()),
        };
        let ending = status.code().map(Ending::Exited).or(status.signal().map(Ending::Signalled));
        Ok(Some(ending.map_or(Change::Stopped, Change::Ended)))
    }

    /// The command has ended, and hush is done with its side of the terminal. The monitor goes, unless
    /// the rest of the group needs it: for the files, or on a BSD, where the terminal ends with it.
    pub fn release(&mut self) {
        let is_needed = self.files.is_some() || self.has_terminal && !cfg!(target_os = "linux");
        self.monitor_stays = is_needed && self.has_survivors() && (&self.socket).write_all(&[1]).is_ok();
        self.abandon();
    }

    fn has_survivors(&self) -> bool {
        test_kill_process_group(self.id).is_ok()
    }

    /// Has the monitor end the command's group, if the command still runs: SIGTERM, and a second later SIGKILL.
    pub fn abandon(&self) {
        _ = self.socket.shutdown(Shutdown::Write);
    }
}

impl AsFd for Process {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.abandon();
        if self.monitor_stays && self.has_survivors() {
            _ = self.files.take().map(TempDir::keep);
        } else {
            _ = self.monitor.wait();
        }
    }
}

fn environment(launch: &Launch, staged: &Staged) -> Strings {
    let added = staged.environment.iter().map(|(name, value)| (name.as_bytes(), value.as_slice()));
    let left_out: HashSet<_> =
        added.clone().map(|(name, _)| name).chain(launch.not_inherited().map(OsStrExt::as_bytes)).collect();
    let inherited: Vec<_> = std::env::vars_os().filter(|(name, _)| !left_out.contains(name.as_bytes())).collect();
    let inherited = inherited.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes()));
    Strings::new(inherited.chain(added).map(|(name, value)| [name, b"=", value]))
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn read_number(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    socket.read_exact(&mut bytes)?;
    Ok(i32::from_ne_bytes(bytes))
}

fn lost() -> io::Error {
    io::Error::other("the hush process that watched over it was killed")
}
