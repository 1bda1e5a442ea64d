//! The one thread that touches the database. It commits whatever is waiting as one group, and answers after the sync.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::Shared;
use super::db::{Db, Due};
use super::transaction::{Done, Task, Transaction};
use crate::clock::Clock;
use crate::links::store::StoreError;

const MAX_GROUP: usize = 256;
/// A sweep runs in parts of this many links, with requests in between. After a lull, it takes larger ones.
const SWEEP_PART: usize = 128;
const IDLE_SWEEP_PART: usize = 1024;
const LULL: Duration = Duration::from_millis(50);
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// With the sweep, this bounds how long an ended link's ciphertext stays in the files.
const PURGE_EVERY: Duration = Duration::from_secs(3);
/// At worst: a row can take a page of twice its size, and that page is in the log as well as in the database. On a disk
/// that links had filled, none could be opened or expire, since those are writes too.
const DISK_BYTES_A_BYTE: u64 = 4;

type Result<T> = std::result::Result<T, StoreError>;

pub struct QueuedTask {
    pub task: Task,
    pub answer: oneshot::Sender<Result<Done>>,
    pub _place_in_queue: OwnedSemaphorePermit,
}

pub struct Writer {
    db: Db,
    shared: Arc<Shared>,
    clock: Clock,
    next_sweep: Instant,
    /// How far the sweep in progress has come, so that a link that cannot be deleted holds up no other.
    swept_to: Due,
    /// The last row that counts in its creator's share. The rows that a start finds are added up between requests.
    counted_to: i64,
    next_purge: Instant,
    /// Whether the files may still hold a body that was deleted. After a crash they may.
    needs_purge: bool,
    complaint: Option<StoreError>,
}

impl Writer {
    pub fn new(db: Db, shared: Arc<Shared>, clock: Clock) -> Self {
        let (now, swept_to) = (Instant::now(), Due::default());
        Self {
            db,
            shared,
            clock,
            next_sweep: now,
            swept_to,
            counted_to: 0,
            next_purge: now,
            needs_purge: true,
            complaint: None,
        }
    }

    /// Works until the queue has no sender.
    pub fn run(mut self, jobs: &Receiver<QueuedTask>) {
        self.tidy(IDLE_SWEEP_PART);
        let mut answered_at = Instant::now();
        loop {
            match jobs.recv_timeout(self.next_sweep.saturating_duration_since(Instant::now())) {
                Ok(first) => {
                    self.answer([first].into_iter().chain(jobs.try_iter()).take(MAX_GROUP));
                    answered_at = Instant::now();
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if Instant::now() >= self.next_sweep {
                self.tidy(if answered_at.elapsed() < LULL { SWEEP_PART } else { IDLE_SWEEP_PART });
            }
        }
        self.next_purge = Instant::now();
        self.tidy(IDLE_SWEEP_PART);
    }

    fn answer(&mut self, group: impl Iterator<Item = QueuedTask>) {
        // A reader that has left must not burn its link.
        let wanted = group.filter(|job| !job.answer.is_closed());
        let (mut tasks, answers): (Vec<_>, Vec<_>) = wanted.map(|job| (job.task, job.answer)).unzip();
        let results = self.commit(&mut tasks);
        drop(tasks);
        for (answer, result) in answers.into_iter().zip(results) {
            _ = answer.send(result);
        }
    }

    fn commit(&mut self, tasks: &mut [Task]) -> Vec<Result<Done>> {
        match Transaction::run(&self.db, &self.shared, self.clock.now(), self.counted_to, tasks) {
            Ok(committed) => {
                self.needs_purge |= committed.deleted_a_body;
                committed.results
            }
            Err(error) if tasks.len() == 1 => vec![Err(error)],
            // One damaged row, or a create on a full disk, must not fail the others.
            Err(_) => tasks.chunks_mut(1).flat_map(|task| self.commit(task)).collect(),
        }
    }

    fn tidy(&mut self, part: usize) {
        self.next_sweep = Instant::now() + SWEEP_EVERY;
        let complaint = [self.sweep(part), self.count_shares(part), self.purge(), self.measure_disk()]
            .into_iter()
            .find_map(Result::err);
        if let Some(error) = complaint.as_ref().filter(|_| complaint != self.complaint) {
            tracing::error!("cannot tidy the store: {error}");
        }
        self.complaint = complaint;
    }

    fn sweep(&mut self, part: usize) -> Result<()> {
        let due = self.db.due(std::mem::take(&mut self.swept_to), self.clock.now(), part)?;
        let mut tasks: Vec<_> = due.iter().map(|due| Task::Sweep { row: due.row }).collect();
        let failure = self.commit(&mut tasks).into_iter().find_map(Result::err);
        if let (Some(&last), None | Some(StoreError::Damaged(_))) = (due.get(part - 1), &failure) {
            (self.swept_to, self.next_sweep) = (last, Instant::now());
        }
        failure.map_or(Ok(()), Err)
    }

    fn count_shares(&mut self, part: usize) -> Result<()> {
        // Unless more is left, all rows count from now on. So damage costs accuracy, and is reported once.
        let after = std::mem::replace(&mut self.counted_to, i64::MAX);
        let rows = self.db.links_after(after, part)?;
        for link in rows.iter().flat_map(|(_, link)| link) {
            self.shared.quota.change_held(link.creator, link.weight() as i64);
        }
        if let Some(&(last, _)) = rows.get(part - 1).filter(|(last, _)| *last > after) {
            (self.counted_to, self.next_sweep) = (last, Instant::now());
        }
        Ok(())
    }

    fn purge(&mut self) -> Result<()> {
        if self.needs_purge && Instant::now() >= self.next_purge {
            self.db.purge_log()?;
            (self.needs_purge, self.next_purge) = (false, Instant::now() + PURGE_EVERY);
        }
        Ok(())
    }

    fn measure_disk(&self) -> Result<()> {
        let room = self.shared.files.disk().room.saturating_add(self.db.free_bytes()?);
        self.shared.quota.set_disk_room(room / DISK_BYTES_A_BYTE);
        Ok(())
    }
}
