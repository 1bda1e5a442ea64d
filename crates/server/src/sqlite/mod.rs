//! The embedded store: one SQLite database, and a file for each large body.

mod backups;
mod db;
mod files;
mod ids;
mod open;
#[cfg(test)]
mod tests;
mod transaction;
mod writer;

use std::io;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hush_api::Token;
use tokio::sync::{Semaphore, oneshot};

use self::files::Files;
use self::ids::{Ids, Place};
pub use self::open::OpenError;
use self::open::Problem;
use self::transaction::{Done, NewBody, Task};
use self::writer::{QueuedTask, Writer};
use crate::clock::Clock;
use crate::links::link::{Link, Op};
use crate::links::quota::Quota;
use crate::links::store::{Blob, LinkStore, Reply, StoreError};
use crate::shares::Shares;
use crate::wake::Wakeups;

/// A job outlives a client that has left, so behind a stalled disk they would pile up.
const MAX_QUEUED: usize = 1024;

pub struct SqliteStore {
    /// Dropped before `_writer`, which is how that learns to stop.
    jobs: mpsc::Sender<QueuedTask>,
    _writer: Joined,
    queue: Arc<Semaphore>,
    shared: Arc<Shared>,
}

/// What requests and the writer both use.
struct Shared {
    ids: Ids,
    files: Files,
    quota: Quota,
    wakeups: Wakeups<Token>,
}

/// A thread that is waited for, so that a store that was dropped has tidied up and let go of its directory.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

impl SqliteStore {
    pub fn open(dir: &Path, quota: Shares, clock: Clock) -> Result<Self, OpenError> {
        Self::start(dir, quota, clock).map_err(|problem| OpenError { dir: dir.into(), problem })
    }

    fn start(dir: &Path, quota: Shares, clock: Clock) -> Result<Self, Problem> {
        let (db, lock_file) = open::database(dir)?;
        let (id_key, used) = db.id_key_and_used()?;
        let files = Files::open(dir.join("files"))?;
        // The log, and the checkpoint that empties it, have to fit on a disk that links have filled.
        db.limit_log(files.disk().spare / 4)?;
        match db.links_in_files() {
            Ok(kept) => files.remove_all_but(&kept)?,
            Err(error) => tracing::error!("cannot look for files that a crash left behind: {error}"),
        }
        let (ids, quota) = (Ids::new(&id_key), Quota::new(quota, used));
        let shared = Arc::new(Shared { ids, files, quota, wakeups: Wakeups::default() });
        let (jobs, queued) = mpsc::channel();
        let writer = Writer::new(db, shared.clone(), clock);
        let thread = std::thread::Builder::new().name("store".into()).spawn(move || {
            writer.run(&queued);
            drop(lock_file);
        })?;
        Ok(Self { jobs, _writer: Joined(Some(thread)), queue: Arc::new(Semaphore::new(MAX_QUEUED)), shared })
    }

    async fn ask(&self, task: Task) -> Result<Done, StoreError> {
        let (answer, answered) = oneshot::channel();
        let _place_in_queue = self.queue.clone().acquire_owned().await.map_err(|_| no_answer())?;
        _ = self.jobs.send(QueuedTask { task, answer, _place_in_queue });
        answered.await.map_err(|_| no_answer())?
    }
}

fn no_answer() -> StoreError {
    StoreError::Failed("its writer gave no answer".into())
}

impl LinkStore for SqliteStore {
    fn create(&self, link: Link, body: Blob) -> BoxFuture<'_, Result<Token, StoreError>> {
        Box::pin(async move {
            let _room = self.shared.quota.reserve(link.weight(), &link)?;
            let nonce = hush_api::random();
            let body = match body {
                Blob::Whole(bytes) => NewBody::Inline(bytes),
                Blob::Stream(chunks) => NewBody::File(self.shared.files.write(&nonce, link.size, chunks).await?),
            };
            let Done { row, .. } = self.ask(Task::Create { nonce, link, body, _room }).await?;
            Ok(self.shared.ids.id(Place { row, nonce }))
        })
    }

    fn apply(&self, id: Token, op: Op, answer: Bytes) -> BoxFuture<'_, Result<Reply, StoreError>> {
        let task = Task::Apply { place: self.shared.ids.place(&id), op, answer };
        Box::pin(async { self.ask(task).await?.reply.ok_or_else(no_answer) })
    }

    fn wakeups(&self) -> &Wakeups<Token> {
        &self.shared.wakeups
    }

    fn used(&self) -> BoxFuture<'_, Result<u64, StoreError>> {
        Box::pin(async { self.ask(Task::Check).await.map(|_| self.shared.quota.used()) })
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::Failed(error.to_string()),
        }
    }
}
