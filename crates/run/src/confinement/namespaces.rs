//! Confinement on Linux. A builder, which is this program again, makes the namespaces, and the monitor enters them.
//!
//! | Guard | Keeps the command from |
//! |---|---|
//! | A user and a mount namespace, with [`mounts`] | hush's files, sockets in the file system, the user's terminals |
//! | A second pair inside those | undoing the mounts; other processes' memory, environment and files in `/proc` |
//! | A process namespace | seeing and signalling other processes |
//! | A Landlock scope | sockets that have no file, such as the X display's |
//!
//! Landlock gets no rule about files, which would stop an agent's own bubblewrap.

use std::collections::BTreeSet;
use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, ptr, thread};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::process::{getegid, geteuid};

use super::layout::Layout;
use super::{Walls, mounts};
use crate::Launch;

const ARGUMENT: &str = "confinement";
const READY: &str = "ready\n";

/// Namespaces that last until this is dropped and the last process in them has ended.
pub struct Confinement {
    namespaces: [File; 3],
    scope: Option<OwnedFd>,
    builder: PathBuf,
    gap: Option<&'static str>,
    pub(crate) folder: PathBuf,
    pub(crate) unset: Vec<&'static str>,
    _lifeline: UnixStream,
}

/// What the monitor needs to enter a [`Confinement`], which must outlive it.
pub(crate) struct Entrance {
    namespaces: [RawFd; 3],
    scope: Option<RawFd>,
    dir: CString,
}

impl Confinement {
    /// Fails where this system does not allow it.
    pub fn new(walls: &Walls) -> io::Result<Self> {
        let mut layout = Layout::of(walls);
        let unset = layout.misleading_variables();
        let (lifeline, its_end) = UnixStream::pair()?;
        let mut command = Command::new("/proc/self/exe");
        command.arg(ARGUMENT).env_clear().current_dir("/").stderr(Stdio::null());
        for paths in parts(&mut layout) {
            command.args(&*paths).arg("");
        }
        let mut builder = command.stdin(OwnedFd::from(its_end.try_clone()?)).stdout(OwnedFd::from(its_end)).spawn()?;
        let in_proc = PathBuf::from(format!("/proc/{}", builder.id()));
        drop(command);
        thread::spawn(move || builder.wait());

        let mut answer = String::new();
        BufReader::new(&lifeline).read_line(&mut answer)?;
        if answer != READY {
            return Err(io::Error::other(answer.trim()));
        }
        let open = |kind| File::open(in_proc.join("ns").join(kind));
        let namespaces = [open("user")?, open("mnt")?, open("pid_for_children")?];
        keep_ways_out_from_children();
        let (scope, folder) = (socket_scope(), walls.folder.clone());
        Ok(Self { namespaces, scope, builder: in_proc, gap: layout.gap, folder, unset, _lifeline: lifeline })
    }

    /// What the command can still reach on this machine.
    pub fn gaps(&self) -> Vec<String> {
        let display = self.scope.is_none() && env::var_os("DISPLAY").is_some();
        let gaps = [
            (display, "the X display, which only Linux 6.12 and later can close"),
            (geteuid().is_root(), "the disk and the kernel, since it runs as root"),
        ];
        gaps.into_iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap).chain(self.gap).map(String::from).collect()
    }

    /// Our side of a pseudo-terminal that the command can find by name.
    pub(crate) fn open_terminal(&self) -> io::Result<OwnedFd> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let master = rustix::fs::open(self.builder.join("root/dev/pts/ptmx"), flags, Mode::empty())?;
        rustix::pty::unlockpt(&master)?;
        Ok(master)
    }

    /// The program to start for `launch`, and its arguments.
    pub(crate) fn command(&self, launch: &Launch, _terminal: Option<BorrowedFd>) -> (PathBuf, Vec<OsString>) {
        (launch.program.clone(), launch.argv.clone())
    }

    pub(crate) fn entrance(&self, dir: CString) -> Entrance {
        let scope = self.scope.as_ref().map(AsRawFd::as_raw_fd);
        Entrance { namespaces: self.namespaces.each_ref().map(AsRawFd::as_raw_fd), scope, dir }
    }
}

impl Entrance {
    /// Confines the children of this process, which has one thread. Safe after a fork.
    pub fn pass(&self) -> io::Result<()> {
        // SAFETY: these calls are given only descriptors and a C string.
        let has_entered = unsafe {
            self.namespaces.iter().all(|&namespace| libc::setns(namespace, 0) == 0)
                && self.scope.is_none_or(|scope| libc::syscall(libc::SYS_landlock_restrict_self, scope, 0) == 0)
                && libc::chdir(self.dir.as_ptr()) == 0
        };
        if has_entered { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

/// A Landlock ruleset that only forbids connecting to an abstract socket outside it.
fn socket_scope() -> Option<OwnedFd> {
    // A `landlock_ruleset_attr`: no files, no ports, and LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET.
    let handled = [0_u64, 0, 1];
    // SAFETY: the call reads `handled`, whose size it is given, and what it returns is a new descriptor.
    unsafe {
        let ruleset = libc::syscall(libc::SYS_landlock_create_ruleset, handled.as_ptr(), size_of_val(&handled), 0);
        RawFd::try_from(ruleset).ok().filter(|&ruleset| ruleset >= 0).map(|ruleset| OwnedFd::from_raw_fd(ruleset))
    }
}

/// An inherited folder, socket or terminal would lead past the mounts. Files and pipes, as from `<(…)`, stay.
fn keep_ways_out_from_children() {
    for entry in fs::read_dir("/proc/self/fd").into_iter().flatten().flatten() {
        let kind = rustix::fs::stat(entry.path()).map(|status| FileType::from_raw_mode(status.st_mode));
        let number = entry.file_name().to_str().and_then(|name| name.parse::<RawFd>().ok());
        if let Some(number @ 3..) = number.filter(|_| !matches!(kind, Ok(FileType::RegularFile | FileType::Fifo))) {
            // SAFETY: this only sets a flag that every descriptor of hush's own has already.
            unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
}

/// In the order of the builder's arguments, where an empty one ends each.
fn parts(layout: &mut Layout) -> [&mut BTreeSet<PathBuf>; 5] {
    let Layout { closed, reopened, pinned, read_only, hidden, gap: _ } = layout;
    [closed, reopened, pinned, read_only, hidden]
}

/// Becomes the builder, and never returns, if that is what this process was started for. It must have one thread.
pub fn build_if_started_to() {
    let mut arguments = env::args_os().skip(1).peekable();
    if arguments.next().is_none_or(|first| first != ARGUMENT) || arguments.peek().is_none() {
        return;
    }
    let mut layout = Layout::default();
    for paths in parts(&mut layout) {
        paths.extend(arguments.by_ref().take_while(|path| !path.is_empty()).map(PathBuf::from));
    }
    std::process::exit(build(&layout).inspect_err(|cause| println!("{cause}")).is_err().into())
}

fn build(layout: &Layout) -> io::Result<()> {
    rustix::process::setsid()?;
    // SAFETY: this process has just started, so nothing in it owns a descriptor but the standard ones.
    unsafe { crate::unix::close_all_but(&[0, 1, 2]) };
    unshare(libc::CLONE_NEWNS)?;
    mounts::apply(layout)?;
    unshare(libc::CLONE_NEWNS | libc::CLONE_NEWPID)?;
    // SAFETY: this process has one thread, and `signal` and `wait` are given nothing to write to.
    unsafe {
        // Orphans then need no reaping, and `wait` returns once no child is left.
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => be_first_process()?,
            _ => {}
        }
        libc::wait(ptr::null_mut());
    }
    Ok(())
}

/// The namespace ends with its first process, which therefore waits for hush.
fn be_first_process() -> io::Result<()> {
    // Or `/proc/1/exe` would lead to the hush program, past its mount.
    crate::forbid_core_dumps();
    mounts::renew_proc()?;
    print!("{READY}");
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}

/// Enters a new user namespace, as the same user, and new namespaces of `kinds` that belong to it.
fn unshare(kinds: libc::c_int) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: the process shares no descriptors that this could take from another thread.
    let entered = if unsafe { libc::unshare(libc::CLONE_NEWUSER | kinds) } == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    };
    let write = |file, text: String| fs::write(Path::new("/proc/self").join(file), text);
    entered
        .and_then(|()| write("setgroups", "deny".into()))
        .and_then(|()| write("uid_map", format!("{user} {user} 1")))
        .and_then(|()| write("gid_map", format!("{group} {group} 1")))
        .map_err(|cause| io::Error::new(cause.kind(), format!("this system allows hush no user namespace: {cause}")))
}
