//! Whether what was written to stdout has reached anyone. A link is used up only once it has.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hush_client::{Cancel, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::process::{getpgid, getpgrp, getppid};
use rustix::stdio::stdout;

use super::output::{OutputError, unwritten};

/// How long a pipe may stay unread, where its reader may be waiting for this process to end first.
const PATIENCE: Duration = Duration::from_secs(10);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

static WAS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Runs before `main`, and so before Rust opens /dev/null in the place of a closed stdout.
#[used]
#[expect(unsafe_code)]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static AT_START: extern "C" fn() = {
    extern "C" fn look_at_stdout() {
        WAS_CLOSED.store(rustix::io::fcntl_getfd(stdout()).is_err(), Relaxed);
    }
    look_at_stdout
};

/// Whether this process was started with no stdout, as by `>&-`.
pub fn stdout_is_closed() -> bool {
    WAS_CLOSED.load(Relaxed)
}

/// Waits until what was written is on disk, if stdout is a file, or has been read, if it is a pipe.
pub fn wait(cancel: &Cancel) -> Result<()> {
    match FileType::from_raw_mode(fstat(stdout()).map_err(unwritten)?.st_mode) {
        FileType::Fifo => wait_for_reader(cancel),
        FileType::RegularFile => match rustix::fs::fsync(stdout()) {
            // Some file systems have nothing to sync.
            Ok(()) | Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOTSUP) => Ok(()),
            Err(cause) => Err(unwritten(cause)),
        },
        _ => Ok(()),
    }
}

/// No system tells a writer when its pipe has been emptied, so this looks again and again.
fn wait_for_reader(cancel: &Cancel) -> Result<()> {
    let (started, mut pause) = (Instant::now(), SHORTEST_PAUSE);
    loop {
        let mut pipe = [PollFd::from_borrowed_fd(stdout(), PollFlags::OUT)];
        _ = poll(&mut pipe, Some(&Timespec::default()));
        let reader_has_left = pipe[0].revents().intersects(PollFlags::ERR | PollFlags::HUP);
        match unread_bytes().map_err(unwritten)? {
            // Other systems drop what is unread when the reader leaves.
            0 if cfg!(target_os = "linux") || !reader_has_left => return Ok(()),
            _ if reader_has_left => return Err(OutputError::NeverRead.into()),
            _ if started.elapsed() > PATIENCE && !is_typed_pipeline() => return Err(OutputError::NotReadYet.into()),
            _ => cancel.sleep(pause)?,
        }
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

fn unread_bytes() -> rustix::io::Result<u64> {
    match cfg!(target_os = "linux") {
        true => rustix::io::ioctl_fionread(stdout()),
        false => Ok(fstat(stdout())?.st_size.unsigned_abs()),
    }
}

/// Whether a shell at a terminal started this as a job, whose reader runs beside it and may be waiting for a person.
fn is_typed_pipeline() -> bool {
    io::stderr().is_terminal() && getpgid(getppid()).is_ok_and(|parents| parents != getpgrp())
}
