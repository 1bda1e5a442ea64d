//! Captured commands. No signal handler or other state of the process is touched, so many can run at once.

use std::io;
use std::os::fd::AsFd;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hush_mask::Masker;

use super::outlet::{self, EndedAt, Outlet};
use super::process::{Change, Process, Setup};
use super::sys;
use crate::{CaptureHandle, Ending, Error, Launch};

/// Returns how the command ended, and the number of masks.
pub fn capture(launch: Launch, timeout: Duration, handle: &CaptureHandle) -> Result<(Ending, usize), Error> {
    let mut sinks = handle.sinks();
    let ((stdout, its_stdout), (stderr, its_stderr)) = (outlet::pipe()?, outlet::pipe()?);
    let stdio = [Stdio::null(), its_stdout.into(), its_stderr.into()];
    let process = Process::start(&launch, Setup { stdio, terminal: None, sweep: true })?;
    let started = Instant::now();
    let secrets = launch.into_secrets();
    let mut outlets = [
        Outlet::new(stdout, Masker::for_display(secrets.clone()))?,
        Outlet::new(stderr, Masker::for_display(secrets))?,
    ];
    let (ended, mut ending) = (EndedAt::new(), None);
    loop {
        let mut awaited = Vec::new();
        if ended.get().is_none() {
            if let Some(Change::Ended(how)) = process.change()? {
                ending.get_or_insert(how);
                ended.get_or_init(Instant::now);
            } else {
                if ending.is_none() && (handle.is_stopped() || started.elapsed() >= timeout) {
                    ending = Some(Ending::TimedOut);
                    process.abandon();
                }
                awaited.push(process.as_fd());
            }
        }
        for (outlet, sink) in outlets.iter_mut().zip(&mut sinks) {
            io::Write::write_all(sink, outlet.take(&ended).unwrap_or_default())?;
            if outlet.outlasts_command() {
                io::Write::write_all(sink, outlet.cut_off())?;
            }
        }
        awaited.extend(outlets.iter().filter(|outlet| outlet.is_open()).map(Outlet::as_fd));
        if let (Some(ending), true) = (ending, awaited.is_empty()) {
            return Ok((ending, outlets.iter().map(|outlet| outlet.masker().masks()).sum()));
        }
        sys::wait(&awaited, &[], Some(CaptureHandle::INTERVAL))?;
    }
}
