//! The one thread that touches the database. It commits whatever is waiting as one group, and answers after the sync.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use hush_api::Token;
use subtle::ConstantTimeEq;
use tokio::sync::oneshot;

use super::Shared;
use super::db::{Db, Row};
use super::files::NewFile;
use super::ids::{Nonce, Place};
use super::quota::Reservation;
use crate::clock::Clock;
use crate::links::link::{BodyChange, Link, Op, Release};
use crate::links::store::{Blob, Reply, StoreError};

const MAX_GROUP: usize = 256;
/// A sweep runs in parts of this many links, with requests in between.
const SWEEP_PART: usize = 256;
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// With the sweep, this bounds how long an ended link's ciphertext stays in the files.
const PURGE_EVERY: Duration = Duration::from_secs(3);

type Result<T> = std::result::Result<T, StoreError>;
pub type Answer<T> = oneshot::Sender<Result<T>>;

pub enum NewBody {
    Inline(Bytes),
    File(NewFile),
}

pub enum Job {
    Create {
        nonce: Nonce,
        link: Link,
        body: NewBody,
        room: Reservation,
        answer: Answer<Place>,
    },
    Apply {
        place: Place,
        op: Op,
        new_body: Bytes,
        answer: Answer<Reply>,
    },
    /// Sweeps and purges now.
    Tidy(Answer<()>),
}

/// What a job came to, to be told once it is committed.
enum Done {
    Created(i64),
    Applied(Reply),
    Refused(StoreError),
}

/// What follows from a transaction if it commits.
#[derive(Default)]
struct Effects {
    growth: i64,
    deleted_body: bool,
    ended_files: Vec<Nonce>,
    woken: Vec<Token>,
    rooms: Vec<Reservation>,
}

pub struct Writer {
    db: Db,
    shared: Arc<Shared>,
    clock: Clock,
    next_sweep: Instant,
    next_purge: Instant,
    /// Whether the files may still hold a body that was deleted. After a crash they may.
    needs_purge: bool,
}

impl Writer {
    pub fn new(db: Db, shared: Arc<Shared>, clock: Clock) -> Self {
        Self { db, shared, clock, next_sweep: Instant::now(), next_purge: Instant::now(), needs_purge: true }
    }

    pub fn run(mut self, jobs: &Receiver<Job>) {
        loop {
            match jobs.recv_timeout(self.next_sweep.saturating_duration_since(Instant::now())) {
                Ok(first) => self.commit([first].into_iter().chain(jobs.try_iter()).take(MAX_GROUP).collect()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if Instant::now() >= self.next_sweep {
                let result = self.housekeep();
                self.shared.note_housekeeping(result);
            }
        }
    }

    fn commit(&mut self, mut group: Vec<Job>) {
        // A reader that has left must not burn its link.
        group.retain(|job| !matches!(job, Job::Apply { answer, .. } if answer.is_closed()));
        let work = |writer: &Self, effects: &mut Effects| group.iter().map(|job| writer.work(job, effects)).collect();
        match self.transaction::<Vec<Done>>(work) {
            Ok(done) => group.into_iter().zip(done).for_each(|(job, done)| self.finish(job, done)),
            // One job's fault, or a create on a full disk, must not fail the others.
            Err(_) if group.len() > 1 => group.into_iter().for_each(|job| self.commit(vec![job])),
            Err(error) => {
                self.shared.note_fault(&error);
                group.into_iter().for_each(|job| self.finish(job, Done::Refused(error.clone())));
            }
        }
    }

    fn transaction<T>(&mut self, work: impl FnOnce(&Self, &mut Effects) -> Result<T>) -> Result<T> {
        let mut effects = Effects::default();
        let attempt = || -> Result<T> {
            self.db.run("BEGIN")?;
            let value = work(self, &mut effects)?;
            let used = self.shared.quota.used().saturating_add_signed(effects.growth);
            if effects.growth != 0 {
                self.db.set_used(used)?;
            }
            self.db.run("COMMIT")?;
            self.shared.quota.set_used(used);
            Ok(value)
        };
        let value = attempt().inspect_err(|_| self.db.roll_back())?;
        self.needs_purge |= effects.deleted_body;
        effects.ended_files.into_iter().for_each(|nonce| self.shared.remove_file(nonce));
        effects.woken.iter().for_each(|id| self.shared.wakeups.wake(id));
        Ok(value)
    }

    fn work(&self, job: &Job, effects: &mut Effects) -> Result<Done> {
        match job {
            Job::Create { nonce, link, body, .. } => {
                effects.growth += link.weight() as i64;
                let inline = if let NewBody::Inline(bytes) = body { Some(&bytes[..]) } else { None };
                self.db.insert(nonce, link, inline).map(Done::Created)
            }
            Job::Apply { place, op, new_body, .. } => match self.db.get(place.row)? {
                Some(row) if row.place.nonce.ct_eq(&place.nonce).into() => self.step(row, op, new_body, effects),
                _ => Ok(Done::Refused(op.missing().into())),
            },
            Job::Tidy(_) => Ok(Done::Created(0)),
        }
    }

    fn finish(&mut self, job: Job, done: Done) {
        match (job, done) {
            (Job::Create { nonce, body, room, answer, .. }, Done::Created(row)) => {
                if let NewBody::File(file) = body {
                    file.keep();
                }
                drop(room);
                _ = answer.send(Ok(Place { row, nonce }));
            }
            (Job::Apply { answer, .. }, Done::Applied(reply)) => _ = answer.send(Ok(reply)),
            (Job::Create { answer, .. }, Done::Refused(error)) => _ = answer.send(Err(error)),
            (Job::Apply { answer, .. }, Done::Refused(error)) => _ = answer.send(Err(error)),
            (Job::Tidy(answer), _) => {
                self.next_purge = Instant::now();
                _ = answer.send(self.housekeep());
            }
            _ => {}
        }
    }

    fn step(&self, Row { place, link, body }: Row, op: &Op, new_body: &Bytes, effects: &mut Effects) -> Result<Done> {
        let now = self.clock.now();
        let step = link.step(op, now);
        let released = match (&step.outcome, &body) {
            (Ok(Release::Body), Some(bytes)) => Some(Blob::Whole(bytes.clone())),
            (Ok(Release::Body), None) => Some(Blob::Stream(self.shared.files.read(&place.nonce, link.size)?)),
            _ => None,
        };
        if step.changed {
            if step.link.size > link.size {
                match self.shared.quota.reserve(step.link.size - link.size, &step.link) {
                    Ok(room) => effects.rooms.push(room),
                    Err(error) => return Ok(Done::Refused(error)),
                }
            }
            effects.deleted_body |= step.body != BodyChange::Keep;
            effects.ended_files.extend((step.body != BodyChange::Keep && body.is_none()).then_some(place.nonce));
            effects.woken.extend(step.wakes().then(|| self.shared.ids.id(place)));
            effects.growth -= link.weight() as i64;
            if step.link.is_kept(now) {
                effects.growth += step.link.weight() as i64;
                let body = match step.body {
                    BodyChange::Keep => body,
                    BodyChange::Delete => Some(Bytes::new()),
                    BodyChange::Replace => Some(new_body.clone()),
                };
                self.db.update(&Row { place, link: step.link.clone(), body })?;
            } else {
                self.db.delete(place.row)?;
            }
        }
        Ok(match step.outcome {
            Ok(_) => Done::Applied(Reply { link: step.link, body: released }),
            Err(refusal) => Done::Refused(refusal.into()),
        })
    }

    fn housekeep(&mut self) -> Result<()> {
        let swept = self.transaction(Self::sweep_part);
        let now = Instant::now();
        self.next_sweep = if swept == Ok(SWEEP_PART) { now } else { now + SWEEP_EVERY };
        if self.needs_purge && now >= self.next_purge {
            self.db.purge_log()?;
            (self.needs_purge, self.next_purge) = (false, now + PURGE_EVERY);
        }
        swept.map(drop)
    }

    fn sweep_part(&self, effects: &mut Effects) -> Result<usize> {
        let due = self.db.due(self.clock.now(), SWEEP_PART)?;
        for &row in &due {
            if let Some(row) = self.db.get(row)? {
                self.step(row, &Op::Sweep, &Bytes::new(), effects)?;
            }
        }
        Ok(due.len())
    }
}
