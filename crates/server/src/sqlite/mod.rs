//! The embedded store: one SQLite database, and a file for each large body.

mod db;
mod files;
mod ids;
mod quota;
mod writer;

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hush_api::Token;
use tokio::sync::oneshot;

use self::db::Db;
use self::files::Files;
use self::ids::{Ids, Nonce};
use self::quota::Quota;
use self::writer::{Answer, Job, NewBody, Writer};
use crate::clock::Clock;
use crate::links::link::{Link, Op};
use crate::links::store::{Blob, LinkStore, Reply, StoreError};
use crate::lock;
use crate::wake::Wakeups;

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {problem}", dir.display())]
pub struct OpenError {
    dir: PathBuf,
    problem: Problem,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("another hush server is using it")]
    InUse,
    #[error("a newer hush wrote it (format {0})")]
    Newer(u32),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl OpenError {
    pub fn hint(&self) -> &'static str {
        match self.problem {
            Problem::InUse => "stop that server, or give this one its own --data; servers share links through --redis",
            Problem::Newer(_) => "upgrade hush; nothing was changed",
            Problem::Store(StoreError::Damaged(_)) => {
                "move the directory aside to start empty; do not restore a backup, which would revive opened links"
            }
            Problem::Store(_) => "check its permissions and free space, or choose another with --data",
        }
    }
}

pub struct SqliteStore {
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
}

/// What requests and the writer both use.
struct Shared {
    ids: Ids,
    files: Files,
    quota: Quota,
    wakeups: Wakeups<Token>,
    fault: Mutex<Option<StoreError>>,
    runtime: tokio::runtime::Handle,
}

impl SqliteStore {
    pub fn open(dir: &Path, quota: u64, clock: Clock) -> Result<Self, OpenError> {
        Self::start(dir, quota, clock).map_err(|problem| OpenError { dir: dir.into(), problem })
    }

    fn start(dir: &Path, quota: u64, clock: Clock) -> Result<Self, Problem> {
        let (db, lock_file) = open_database(dir)?;
        let (id_key, used) = db.id_key_and_used()?;
        let files = Files::open(dir.join("files"))?;
        files.remove_all_but(&db.links_in_files()?)?;
        let shared = Arc::new(Shared {
            ids: Ids::new(&id_key),
            files,
            quota: Quota::new(quota, used),
            wakeups: Wakeups::default(),
            fault: Mutex::default(),
            runtime: tokio::runtime::Handle::current(),
        });
        let (jobs, queue) = mpsc::channel();
        let writer = Writer::new(db, shared.clone(), clock);
        std::thread::Builder::new().name("store".into()).spawn(move || {
            writer.run(&queue);
            drop(lock_file);
        })?;
        Ok(Self { jobs, shared })
    }

    async fn ask<T>(&self, job: impl FnOnce(Answer<T>) -> Job) -> Result<T, StoreError> {
        let (answer, answered) = oneshot::channel();
        _ = self.jobs.send(job(answer));
        answered.await.unwrap_or_else(|_| Err(StoreError::Failed("its writer has stopped".into())))
    }
}

fn open_database(dir: &Path) -> Result<(Db, File), Problem> {
    files::create_private_dir(dir)?;
    let lock_file = files::private_file().create(true).open(dir.join("lock"))?;
    lock_file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Problem::InUse,
        TryLockError::Error(error) => error.into(),
    })?;
    // SQLite gives its log the database's mode.
    let path = dir.join("links.db");
    files::private_file().create(true).open(&path)?;
    let db = Db::open(&path)?;
    match db.format()? {
        // That directory is made once the database is durable.
        0 if dir.join("files").exists() && lock_file.metadata()?.len() > 0 => {
            return Err(StoreError::Damaged("links.db is missing or empty".into()).into());
        }
        0..=db::FORMAT => db.prepare()?,
        newer => return Err(Problem::Newer(newer)),
    }
    files::sync_dir(dir)?;
    lock_file.set_len(1)?;
    Ok((db, lock_file))
}

impl Shared {
    /// Freeing a large file takes milliseconds, which the writer cannot spare.
    fn remove_file(&self, nonce: Nonce) {
        let files = self.files.clone();
        self.runtime.spawn_blocking(move || files.remove(&nonce));
    }

    fn note_fault(&self, error: &StoreError) {
        *lock(&self.fault) = Some(error.clone());
    }

    fn note_housekeeping(&self, result: Result<(), StoreError>) {
        let mut fault = lock(&self.fault);
        if let Err(error) = &result
            && fault.as_ref() != Some(error)
        {
            tracing::error!("cannot clear away ended links: {error}");
        }
        *fault = result.err();
    }
}

impl LinkStore for SqliteStore {
    fn create(&self, link: Link, body: Blob) -> BoxFuture<'_, Result<Token, StoreError>> {
        Box::pin(async move {
            let room = self.shared.quota.reserve(link.weight(), &link)?;
            let nonce = hush_api::random();
            let body = match body {
                Blob::Whole(bytes) => NewBody::Inline(bytes),
                Blob::Stream(chunks) => NewBody::File(self.shared.files.write(&nonce, link.size, chunks).await?),
            };
            let place = self.ask(|answer| Job::Create { nonce, link, body, room, answer }).await?;
            Ok(self.shared.ids.id(place))
        })
    }

    fn apply(&self, id: Token, op: Op, new_body: Bytes) -> BoxFuture<'_, Result<Reply, StoreError>> {
        let place = self.shared.ids.place(&id);
        Box::pin(self.ask(move |answer| Job::Apply { place, op, new_body, answer }))
    }

    fn wakeups(&self) -> &Wakeups<Token> {
        &self.shared.wakeups
    }

    fn used(&self) -> BoxFuture<'_, Result<u64, StoreError>> {
        Box::pin(async { lock(&self.shared.fault).clone().map_or_else(|| Ok(self.shared.quota.used()), Err) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async { self.shared.note_housekeeping(self.ask(Job::Tidy).await) })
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

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        StoreError::from(error).into()
    }
}
