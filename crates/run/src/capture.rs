//! A command with no terminal and no input, whose masked output is returned.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::{Ending, Error, Launch, os};

/// How much of each stream's beginning and end is kept. Failures are mostly explained at the end.
const HEAD: usize = 4 * 1024;
const TAIL: usize = 12 * 1024;

#[derive(Debug)]
pub struct Captured {
    pub ending: Ending,
    /// Less what was taken through the [`CaptureHandle`], as is `stderr`.
    pub stdout: String,
    pub stderr: String,
    /// Bytes cut from the middle of the streams. The text marks the place.
    pub omitted: u64,
    /// How many secrets were masked.
    pub masked: usize,
}

/// Another thread's hold on a captured command: it can read what that has printed so far, and stop it.
#[derive(Clone, Default)]
pub struct CaptureHandle(Arc<Shared>);

#[derive(Default)]
struct Shared {
    has_started: AtomicBool,
    is_stopped: AtomicBool,
    streams: [Stream; 2],
}

impl CaptureHandle {
    /// How often a running command looks whether it is to stop.
    pub(crate) const INTERVAL: Duration = Duration::from_millis(50);

    pub fn has_started(&self) -> bool {
        self.0.has_started.load(Ordering::SeqCst)
    }

    /// Stdout and stderr since the last call.
    pub fn take_output(&self) -> [String; 2] {
        self.0.streams.each_ref().map(|stream| stream.take().into_text())
    }

    pub fn stop(&self) {
        self.0.is_stopped.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.0.is_stopped.load(Ordering::SeqCst)
    }

    pub(crate) fn sinks(&self) -> [&Stream; 2] {
        self.0.streams.each_ref()
    }
}

impl Launch {
    /// Runs the command in a process group of its own. The group ends with the command, at `timeout`, when `handle`
    /// stops it, and when this process dies. Returns `None` if it was stopped.
    pub fn capture(self, timeout: Duration, handle: &CaptureHandle) -> Result<Option<Captured>, Error> {
        if handle.is_stopped() {
            return Ok(None);
        }
        handle.0.has_started.store(true, Ordering::SeqCst);
        let (ending, masked) = os::capture(self, timeout, handle)?;
        if handle.is_stopped() {
            return Ok(None);
        }
        let [stdout, stderr] = handle.sinks().map(Stream::take);
        let omitted = stdout.omitted + stderr.omitted;
        Ok(Some(Captured { ending, stdout: stdout.into_text(), stderr: stderr.into_text(), omitted, masked }))
    }
}

/// What nobody has taken yet of one stream.
#[derive(Default)]
pub(crate) struct Stream(Mutex<Excerpt>);

impl Stream {
    fn take(&self) -> Excerpt {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The head and tail of a stream.
#[derive(Default)]
struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted: u64,
}

impl Excerpt {
    fn into_text(mut self) -> String {
        if self.omitted > 0 {
            self.head.extend(format!("\n[hush: {} bytes left out]\n", self.omitted).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }

    fn add(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.omitted += excess as u64;
    }
}
