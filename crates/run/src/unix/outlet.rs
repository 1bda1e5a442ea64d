//! The reading end of one of the command's output streams, masked.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use hush_mask::{Chunk, Masker};
use rustix::io::Errno;

use super::flood::{self, CHUNK};
use super::sys;

/// After this much silence a command is taken to be waiting, perhaps at a prompt.
const IDLE: Duration = Duration::from_millis(30);

/// How long to wait, once the command has ended, for helpers such as `tee` to write their last before hush returns.
const LINGER: Duration = Duration::from_millis(250);

/// The most that a stream can have had in it when the command ended: Linux's largest pipe.
const BACKLOG: usize = 1024 * 1024;

/// The size of reads, until one is full.
const FIRST_CHUNK: usize = 8 * 1024;

/// When the command ended, once it has. Its streams stay open if it left processes behind.
pub type EndedAt = OnceLock<Instant>;

pub struct Outlet {
    source: OwnedFd,
    masker: Masker,
    /// The second is for a flood.
    chunks: [Chunk; 2],
    /// Grows with the reads, so that a quiet command costs no memory to wipe.
    read_size: usize,
    last_read: Instant,
    /// The last read filled a whole [`CHUNK`].
    is_flooded: bool,
    read_since_end: usize,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    /// All that the command wrote has been taken, and a process that it left behind has the stream.
    Outlasting,
    Closed,
}

/// A pipe for the command to write to: our end, and its end.
pub fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

impl Outlet {
    pub fn new(source: OwnedFd, masker: Masker) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&source, true)?;
        Ok(Self {
            source,
            masker,
            chunks: Default::default(),
            read_size: FIRST_CHUNK,
            last_read: Instant::now(),
            is_flooded: false,
            read_since_end: 0,
            state: State::Open,
        })
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub fn outlasts_command(&self) -> bool {
        self.state == State::Outlasting
    }

    /// Goes on with a stream that outlasts the command.
    pub fn resume(&mut self) {
        self.state = State::Open;
    }

    /// Gives up a stream that outlasts the command. What was held back is returned, unless it was
    /// cut from a flood, perhaps in a secret.
    pub fn cut_off(&mut self) -> &[u8] {
        self.state = State::Closed;
        if self.read_since_end > BACKLOG { &[] } else { self.masker.finish() }
    }

    pub fn masker(&self) -> &Masker {
        &self.masker
    }

    /// Takes what there is, without waiting. `None` means: wait for the descriptor, or for [`Self::patience`].
    pub fn take(&mut self, ended: &EndedAt) -> Option<&[u8]> {
        if !self.is_open() {
            return None;
        }
        // Looked at before the read, so that nothing written in between is lost or counted as late.
        let ended = ended.get();
        let overdue = ended.is_some_and(|at| at.elapsed() >= LINGER);
        match rustix::io::read(&self.source, self.chunks[0].room(self.read_size)) {
            Ok(length @ 1..) => {
                (self.last_read, self.is_flooded) = (Instant::now(), length == CHUNK);
                self.read_since_end += if ended.is_some() { length } else { 0 };
                if overdue && self.read_since_end > BACKLOG {
                    self.state = State::Outlasting;
                }
                if length == self.read_size {
                    self.read_size = CHUNK;
                }
                Some(self.masker.push_chunk(&mut self.chunks[0], length))
            }
            Err(Errno::INTR) => Some(&[]),
            Err(Errno::AGAIN) if self.masker.awaits_idle() && self.last_read.elapsed() >= IDLE => {
                Some(self.masker.idle())
            }
            Err(Errno::AGAIN) if overdue => {
                self.state = State::Outlasting;
                Some(&[])
            }
            Err(Errno::AGAIN) => None,
            // A terminal ends with an error where a pipe ends with nothing.
            _ => {
                self.state = State::Closed;
                Some(self.masker.finish())
            }
        }
    }

    /// How long until [`Self::take`] may have something although nothing was written.
    pub fn patience(&self, ended: &EndedAt) -> Option<Duration> {
        let idle = self.masker.awaits_idle().then(|| IDLE.saturating_sub(self.last_read.elapsed()));
        idle.into_iter().chain(ended.get().map(|at| LINGER.saturating_sub(at.elapsed()))).min()
    }

    /// Copies the stream until it ends or outlasts the command. `alarm` becomes readable once `ended` is set.
    pub fn pump(&mut self, mut sink: Sink, ended: &EndedAt, alarm: Option<BorrowedFd>) -> io::Result<()> {
        let mut widened = false;
        while self.is_open() {
            // Under a flood, more room lets the command, the masker and the reader wake each other less often.
            if !widened && self.read_size == CHUNK {
                widened = true;
                [self.as_fd(), sink.0].into_iter().for_each(|pipe| sys::widen_pipe(pipe, BACKLOG));
            }
            let running = alarm.filter(|_| ended.get().is_none());
            // Only while the command runs: the copy of this process that may stay behind must start no thread.
            let written = if self.is_flooded && running.is_some() {
                self.copy_flood(&mut sink, ended)
            } else if let Some(bytes) = self.take(ended) {
                sink.write_all(bytes)
            } else {
                let awaited: Vec<_> = [self.as_fd()].into_iter().chain(running).collect();
                sys::wait(&awaited, &[], self.patience(ended))
            };
            match written {
                // Closing our end tells the command in turn, as the reader would have.
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => self.close()?,
                written => written?,
            }
        }
        Ok(())
    }

    /// Copies until the stream has nothing, or the command ends. [`Self::take`] then finds out which.
    fn copy_flood(&mut self, sink: &mut Sink, ended: &EndedAt) -> io::Result<()> {
        let read = |room: &mut [u8]| match ended.get() {
            None => rustix::io::read(&self.source, room).ok().filter(|&length| length > 0),
            Some(_) => None,
        };
        let copied = flood::copy(read, &mut self.masker, sink, &mut self.chunks);
        (self.last_read, self.is_flooded) = (Instant::now(), false);
        copied
    }

    /// Closes our end of the stream, and keeps the masker's account of it.
    fn close(&mut self) -> io::Result<()> {
        self.state = State::Closed;
        self.source = std::fs::File::open("/dev/null")?.into();
        Ok(())
    }
}

impl AsFd for Outlet {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.source.as_fd()
    }
}

/// One of this process's own streams, unbuffered. Waits for room even if another process made it non-blocking.
pub struct Sink(pub BorrowedFd<'static>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(self.0, bytes) {
                Err(Errno::AGAIN) => sys::wait(&[], &[self.0], None)?,
                written => return Ok(written?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_is_cut_off_shows_no_part_of_a_secret() {
        let (reader, mut writer) = io::pipe().unwrap();
        let secrets = [("KEY".into(), b"plumfern-7391".to_vec().into())].into_iter().collect();
        let mut outlet = Outlet::new(reader.into(), Masker::new(secrets)).unwrap();
        let long_ago = EndedAt::from(Instant::now() - LINGER);
        let mut shown: Vec<u8> = Vec::new();
        writer.write_all(b"plumfern-").unwrap();
        while outlet.is_open() {
            shown.extend(outlet.take(&long_ago).unwrap());
            writer.write_all("7391plumfern-".repeat(39).as_bytes()).unwrap();
        }
        shown.extend(outlet.cut_off());
        assert!(shown.ends_with(b"[hush:KEY]"));
    }
}
