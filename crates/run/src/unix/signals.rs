//! Catching the signals that are meant for the command, and ending or stopping as it did.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{mem, ptr};

use libc::{SIG_DFL, SIG_IGN, c_int, sighandler_t};
use rustix::process::Signal;

const RELAYED: [Signal; 9] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
    Signal::ALARM,
    Signal::TSTP,
    Signal::WINCH,
];

/// Where the handler writes each signal's number.
static MAILBOX: AtomicI32 = AtomicI32::new(-1);

/// Which signals this process was told to ignore, as by `nohup`. The command is to ignore them too.
#[derive(Clone, Copy)]
pub struct Signals([bool; RELAYED.len()]);

impl Signals {
    /// To be called before any handler is installed.
    pub fn inherited() -> Self {
        Self(RELAYED.map(|signal| {
            // SAFETY: with no new action this only fills in `current`, for which zeroes are valid.
            unsafe {
                let mut current: libc::sigaction = mem::zeroed();
                libc::sigaction(signal.as_raw(), ptr::null(), &mut current);
                current.sa_sigaction == SIG_IGN
            }
        }))
    }

    /// Undoes a handler for hang-ups that were to be ignored, so that `nohup` still holds.
    pub fn restore_nohup(self) {
        if RELAYED.into_iter().zip(self.0).any(|(signal, ignored)| signal == Signal::HUP && ignored) {
            set_handler(libc::SIGHUP, SIG_IGN);
        }
    }

    /// Takes over the signal handlers, which is the last thing that a process does.
    pub fn catch(self) -> io::Result<Caught> {
        let (inbox, mailbox) = UnixStream::pair()?;
        inbox.set_nonblocking(true)?;
        mailbox.set_nonblocking(true)?;
        // Never closed, since a handler may be running on another thread at any time.
        MAILBOX.store(mailbox.into_raw_fd(), Ordering::SeqCst);
        self.handle_with(post as extern "C" fn(c_int) as sighandler_t);
        Ok(Caught { inherited: self, inbox })
    }

    fn handle_with(self, handler: sighandler_t) {
        for (signal, ignored) in RELAYED.into_iter().zip(self.0) {
            set_handler(signal.as_raw(), if ignored { SIG_IGN } else { handler });
        }
    }
}

extern "C" fn post(signal: c_int) {
    // SAFETY: `write` is safe in a handler and reads one byte. It sets errno only if the mailbox is full.
    unsafe { libc::write(MAILBOX.load(Ordering::SeqCst), [signal as u8].as_ptr().cast(), 1) };
}

/// Signals are queued here until this is dropped.
pub struct Caught {
    inherited: Signals,
    inbox: UnixStream,
}

impl Caught {
    /// Queues a SIGTERM, for a signal that went to the handlers from before.
    pub fn terminate() {
        post(libc::SIGTERM);
    }

    pub(super) fn next(&self) -> Option<Signal> {
        let mut number = [0];
        (&self.inbox).read_exact(&mut number).ok()?;
        Signal::from_named_raw(number[0].into())
    }
}

impl AsFd for Caught {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.inbox.as_fd()
    }
}

impl Drop for Caught {
    fn drop(&mut self) {
        self.inherited.handle_with(SIG_DFL);
    }
}

/// Returns the handler that was there. Safe between `fork` and `exec`.
pub fn set_handler(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: every handler in this crate does only what is safe in one.
    unsafe { libc::signal(signal, handler) }
}

/// Lets `signal` do what it does by default, to this process or to its whole group.
/// For a signal that stops, this returns when the job is continued.
pub fn suffer(signal: c_int, with_group: bool) {
    let handler = set_handler(signal, SIG_DFL);
    // SAFETY: neither call touches memory.
    unsafe { if with_group { libc::kill(0, signal) } else { libc::raise(signal) } };
    set_handler(signal, handler);
}

/// Dies of `signal`, so that a shell sees what it would have seen of the command.
pub fn exit_by_signal(signal: i32, with_group: bool) -> ! {
    suffer(signal, with_group);
    // Process 1 of a container, or one that has the signal blocked, survives it.
    std::process::exit(128 + signal)
}
