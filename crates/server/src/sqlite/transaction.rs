//! A group of tasks, carried out and committed as one. Nothing outside the database changes before the commit.

use bytes::Bytes;
use hush_api::Token;
use subtle::ConstantTimeEq;

use super::Shared;
use super::db::{Db, Row};
use super::files::NewFile;
use super::ids::{Nonce, Place};
use crate::links::link::{BodyChange, Handout, Link, Op};
use crate::links::quota::Reservation;
use crate::links::store::{Blob, Reply, StoreError};
use crate::peer::PeerTag;

type Result<T> = std::result::Result<T, StoreError>;

pub enum Task {
    Create {
        nonce: Nonce,
        link: Link,
        body: NewBody,
        _room: Reservation,
    },
    Apply {
        place: Place,
        op: Op,
        answer: Bytes,
    },
    Sweep {
        row: i64,
    },
    /// Shows that the database can be read.
    Check,
}

pub enum NewBody {
    Inline(Bytes),
    File(NewFile),
}

#[derive(Default)]
pub struct Done {
    /// The row that a create made.
    pub row: i64,
    pub reply: Option<Reply>,
}

pub struct Committed {
    pub results: Vec<Result<Done>>,
    pub deleted_a_body: bool,
}

pub struct Transaction<'a> {
    db: &'a Db,
    shared: &'a Shared,
    now: u64,
    /// Changes to later rows stay out of their creators' shares, since the writer has yet to count those.
    counted_to: i64,
    last_row: Option<i64>,
    effects: Effects,
}

#[derive(Default)]
struct Effects {
    growth: i64,
    growth_by_creator: Vec<(Option<PeerTag>, i64)>,
    deleted_a_body: bool,
    ended_files: Vec<Nonce>,
    woken: Vec<Token>,
    rooms: Vec<Reservation>,
}

impl<'a> Transaction<'a> {
    /// A refusal is one task's result. A fault undoes them all.
    pub fn run(db: &'a Db, shared: &'a Shared, now: u64, counted_to: i64, tasks: &mut [Task]) -> Result<Committed> {
        let mut transaction = Self { db, shared, now, counted_to, last_row: None, effects: Effects::default() };
        let results = transaction.commit(tasks).inspect_err(|_| db.roll_back())?;
        for task in tasks {
            if let Task::Create { body: NewBody::File(file), .. } = task {
                file.keep();
            }
        }
        let Effects { deleted_a_body, ended_files, woken, growth_by_creator, .. } = transaction.effects;
        growth_by_creator.into_iter().for_each(|(creator, bytes)| shared.quota.change_held(creator, bytes));
        ended_files.iter().for_each(|nonce| shared.files.remove(nonce));
        woken.iter().for_each(|id| shared.wakeups.wake(id));
        Ok(Committed { results, deleted_a_body })
    }

    fn commit(&mut self, tasks: &[Task]) -> Result<Vec<Result<Done>>> {
        self.db.run("BEGIN")?;
        let mut results = Vec::with_capacity(tasks.len());
        for task in tasks {
            match self.carry_out(task) {
                result @ (Ok(_) | Err(StoreError::Refused(_) | StoreError::OverQuota | StoreError::OverShare)) => {
                    results.push(result)
                }
                Err(fault) => return Err(fault),
            }
        }
        let used = self.shared.quota.used().saturating_add_signed(self.effects.growth);
        if self.effects.growth != 0 {
            self.db.set_used(used)?;
        }
        self.db.run("COMMIT")?;
        self.shared.quota.set_used(used);
        Ok(results)
    }

    fn carry_out(&mut self, task: &Task) -> Result<Done> {
        let mut done = Done::default();
        match task {
            Task::Create { nonce, link, body, .. } => {
                let inline = if let NewBody::Inline(bytes) = body { Some(&bytes[..]) } else { None };
                done.row = self.last_row.map_or_else(|| self.db.last_row(), Ok)?.wrapping_add(1);
                self.last_row = Some(done.row);
                self.db.insert(Place { row: done.row, nonce: *nonce }, link, inline)?;
                self.count(done.row, link, link.weight() as i64);
            }
            Task::Apply { place, op, answer } => {
                let row = self.db.get(place.row)?.filter(|row| row.place.nonce.ct_eq(&place.nonce).into());
                done.reply = Some(self.step(row.ok_or(op.missing())?, op, answer)?);
            }
            Task::Sweep { row } => match self.db.get(*row) {
                Ok(Some(row)) => match self.step(row, &Op::Sweep, &Bytes::new()) {
                    Ok(_) | Err(StoreError::Refused(_)) => {}
                    Err(fault) => return Err(fault),
                },
                // Its time is up either way, and what is left of its ciphertext has to go.
                Ok(None) | Err(StoreError::Damaged(_)) => {
                    self.db.delete(*row)?;
                    self.effects.deleted_a_body = true;
                }
                Err(fault) => return Err(fault),
            },
            Task::Check => _ = self.db.id_key_and_used()?,
        }
        Ok(done)
    }

    fn count(&mut self, row: i64, link: &Link, growth: i64) {
        self.effects.growth += growth;
        if row <= self.counted_to && growth != 0 {
            self.effects.growth_by_creator.push((link.creator, growth));
        }
    }

    fn step(&mut self, Row { place, link, body }: Row, op: &Op, answer: &Bytes) -> Result<Reply> {
        let step = link.step(op, self.now);
        let released = match (&step.outcome, &body) {
            (Ok(Handout::Body), Some(bytes)) => Some(Blob::Whole(bytes.clone())),
            (Ok(Handout::Body), None) => Some(Blob::Stream(self.shared.files.read(&place.nonce, link.size)?)),
            _ => None,
        };
        if step.changed {
            let effects = &mut self.effects;
            if step.link.size > link.size {
                effects.rooms.push(self.shared.quota.reserve(step.link.size - link.size, &step.link)?);
            }
            if step.body != BodyChange::Keep {
                effects.deleted_a_body = true;
                effects.ended_files.extend(body.is_none().then_some(place.nonce));
            }
            effects.woken.extend(step.wakes().then(|| self.shared.ids.id(place)));
            if step.link.is_kept(self.now) {
                self.count(place.row, &link, step.link.weight() as i64 - link.weight() as i64);
                let body = match step.body {
                    BodyChange::Keep => body.as_deref(),
                    BodyChange::Delete => Some(&[][..]),
                    BodyChange::Replace => Some(&answer[..]),
                };
                self.db.update(place, link.due(), &step.link, body)?;
            } else {
                self.count(place.row, &link, -(link.weight() as i64));
                self.db.delete(place.row)?;
            }
        }
        step.outcome?;
        Ok(Reply { link: step.link, body: released })
    }
}
