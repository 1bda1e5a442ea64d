//! Small bindings to the system.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::path::Path;
use std::time::Duration;

use rustix::event::{self, FdSetElement, Timespec};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Keeps this process's memory out of core dumps and, on Linux, from the user's other processes.
/// Commands inherit the limit on dumps, since they hold the secrets too; they may raise it again.
pub fn forbid_core_dumps() {
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    // The limit alone does not stop a dump that is piped to a crash reporter.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

#[cfg(target_os = "linux")]
pub fn is_in_memory(folder: &Path) -> bool {
    const TMPFS_MAGIC: rustix::fs::FsWord = 0x0102_1994;
    rustix::fs::statfs(folder).is_ok_and(|filesystem| filesystem.f_type == TMPFS_MAGIC)
}

#[cfg(not(target_os = "linux"))]
pub fn is_in_memory(_: &Path) -> bool {
    false
}

/// Whether stdin is a file, pipe or socket, and not a terminal or `/dev/null`.
pub fn is_fed_input() -> bool {
    let status = rustix::fs::fstat(rustix::stdio::stdin());
    status.is_ok_and(|status| !rustix::fs::FileType::from_raw_mode(status.st_mode).is_char_device())
}

/// Where that is possible, and `pipe` is one.
pub fn widen_pipe(_pipe: BorrowedFd, _size: usize) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_pipe, _size);
}

pub fn is_readable(fd: BorrowedFd) -> bool {
    select(&[fd], &[], Some(Duration::ZERO)) == Ok(1)
}

/// Waits until one of the descriptors is ready, a signal arrives or the time is up.
pub fn wait(readable: &[BorrowedFd], writable: &[BorrowedFd], timeout: Option<Duration>) -> io::Result<()> {
    match select(readable, writable, timeout) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

/// Not `poll`, which on macOS does not work with terminals.
fn select(readable: &[BorrowedFd], writable: &[BorrowedFd], timeout: Option<Duration>) -> Result<i32, Errno> {
    let bound = readable.iter().chain(writable).map(|fd| fd.as_raw_fd() + 1).max().unwrap_or(0);
    let [mut reads, mut writes] = [readable, writable].map(|fds| {
        let mut set = vec![FdSetElement::default(); event::fd_set_num_elements(fds.len(), bound)];
        fds.iter().for_each(|fd| event::fd_set_insert(&mut set, fd.as_raw_fd()));
        set
    });
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    // SAFETY: the sets are large enough for `bound`, and hold only descriptors that are borrowed, so open.
    unsafe { event::select(bound, Some(&mut reads), Some(&mut writes), None, timeout.as_ref()) }
}

/// Adds a byte to a terminal's input, as if typed. Many systems forbid that.
pub fn retype(terminal: BorrowedFd, byte: u8) {
    // SAFETY: TIOCSTI reads one byte through the pointer.
    unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSTI as _, &byte) };
}

/// While this is on, a BSD pseudo-terminal takes its input as edited and echoed already.
pub fn edit_externally(_master: BorrowedFd, _on: bool) {
    // SAFETY: TIOCEXT reads one int through the pointer.
    #[cfg(not(target_os = "linux"))]
    unsafe {
        libc::ioctl(_master.as_raw_fd(), libc::TIOCEXT as _, &libc::c_int::from(_on));
    }
}

/// Closes every descriptor but those in `kept`, which is sorted. Safe after a fork.
///
/// # Safety
/// Nothing that owns one of the others may run again.
pub unsafe fn close_all_but(kept: &[RawFd]) {
    let mut first = 0;
    for &end in kept.iter().chain(&[RawFd::MAX]) {
        // SAFETY: as the caller promises.
        unsafe {
            #[cfg(target_os = "linux")]
            if first < end && libc::syscall(libc::SYS_close_range, first, end - 1, 0) == 0 {
                first = end;
            }
            (first..end.min(libc::getdtablesize()).min(1 << 16)).for_each(|fd| _ = libc::close(fd));
        }
        first = end.saturating_add(1);
    }
}

/// Whether `stream` is this process's controlling terminal.
pub fn controls_us(stream: BorrowedFd) -> bool {
    // SAFETY: neither call takes a pointer. Both give 0 for a session whose leader is outside this process namespace,
    // which rustix takes to be impossible.
    unsafe { libc::tcgetsid(stream.as_raw_fd()) == libc::getsid(0) }
}

/// The descriptors beyond stderr that a shell's redirections can have left to this process.
pub fn inherited() -> impl Iterator<Item = BorrowedFd<'static>> {
    // SAFETY: `fcntl` only reads a flag. All that hush opens has that flag, so nothing here owns or closes the others.
    (3..32).filter_map(|fd| unsafe { (libc::fcntl(fd, libc::F_GETFD) == 0).then(|| BorrowedFd::borrow_raw(fd)) })
}
