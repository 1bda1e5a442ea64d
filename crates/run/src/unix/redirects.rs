//! Output that goes to files and pipes. Each has a thread, so that a slow reader delays nothing else.

use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use super::outlet::{self, EndedAt, Outlet, Sink};
use crate::Secrets;

#[derive(Default)]
pub struct Redirects(Vec<Redirect>);

struct Redirect {
    target: BorrowedFd<'static>,
    reader: OwnedFd,
    writer: OwnedFd,
}

pub struct Pumps {
    /// Closed to wake the threads.
    alarm: PipeWriter,
    results: mpsc::Receiver<io::Result<usize>>,
}

impl Redirects {
    /// A pipe that leads to `target`. After `2>&1` both streams get the same one, which keeps their order.
    pub fn to(&mut self, target: BorrowedFd<'static>) -> io::Result<OwnedFd> {
        let identity = |fd| rustix::fs::fstat(fd).map(|status| (status.st_dev, status.st_ino)).ok();
        let same = |known: &&Redirect| identity(target).is_some_and(|target| Some(target) == identity(known.target));
        if let Some(known) = self.0.iter().find(same) {
            return known.writer.try_clone();
        }
        let (reader, writer) = outlet::pipe()?;
        self.0.push(Redirect { target, reader, writer: writer.try_clone()? });
        Ok(writer)
    }

    pub fn start(self, secrets: &Secrets, ended: &Arc<EndedAt>) -> io::Result<Pumps> {
        let (bell, alarm) = io::pipe()?;
        let (done, results) = mpsc::channel();
        for Redirect { target, reader, .. } in self.0 {
            let outlet = Outlet::new(reader, secrets.clone())?;
            let (bell, done, ended) = (bell.try_clone()?, done.clone(), ended.clone());
            thread::Builder::new().spawn(move || done.send(outlet.pump(Sink(target), &ended, bell.as_fd())))?;
        }
        Ok(Pumps { alarm, results })
    }
}

impl Pumps {
    /// Waits for the readers to take the rest, each for at most `patience`. Returns the number of masks.
    pub fn finish(self, patience: Duration) -> io::Result<usize> {
        drop(self.alarm);
        std::iter::from_fn(|| self.results.recv_timeout(patience).ok()).sum()
    }
}
