//! Large bodies, each in a file of its own, so that they pass through neither the writer nor memory.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::ids::Nonce;
use crate::links::store::StoreError;
use crate::lock;

/// Handing each of a connection's small reads to the writing thread would cost more than writing it.
const CHUNKS_A_BATCH: usize = 8;
const READ_BYTES: u64 = 256 << 10;
/// Opening and expiring a link are writes too, so new links never take the last of a disk.
const SPARE_BYTES: u64 = 16 << 20;

type Chunks = BoxStream<'static, Result<Bytes, StoreError>>;

pub struct Files {
    dir: PathBuf,
    /// Files are synced one at a time, so that a commit never queues behind many of them at the disk.
    syncing: Arc<Mutex<()>>,
    runtime: tokio::runtime::Handle,
}

pub struct Disk {
    /// What new links may take.
    pub room: u64,
    /// What they leave free.
    pub spare: u64,
}

/// A file that no row names yet. It is deleted when dropped, unless [kept](Self::keep).
pub struct NewFile(Option<PathBuf>);

impl NewFile {
    pub fn keep(&mut self) {
        self.0 = None;
    }
}

impl Drop for NewFile {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            _ = fs::remove_file(path);
        }
    }
}

impl Files {
    pub fn open(dir: PathBuf) -> io::Result<Self> {
        create_private_dir(&dir)?;
        Ok(Self { dir, syncing: Arc::default(), runtime: tokio::runtime::Handle::current() })
    }

    fn path(&self, nonce: &Nonce) -> PathBuf {
        self.dir.join(hex::encode(nonce))
    }

    /// Writes and syncs a body of `size` bytes, while the next of it arrives.
    pub async fn write(&self, nonce: &Nonce, size: u64, chunks: Chunks) -> Result<NewFile, StoreError> {
        let (path, dir, syncing) = (self.path(nonce), self.dir.clone(), self.syncing.clone());
        let (sender, mut arrived) = mpsc::channel::<Vec<Bytes>>(1);
        let writing = spawn_blocking(move || {
            let mut file = private_file().create_new(true).open(&path)?;
            let new = NewFile(Some(path));
            let mut written = 0;
            for chunk in iter::from_fn(|| arrived.blocking_recv()).flatten() {
                file.write_all(&chunk)?;
                written += chunk.len() as u64;
            }
            if written != size {
                return Err(StoreError::UploadCut);
            }
            let _turn = lock(&syncing);
            file.sync_data()?;
            sync_dir(&dir)?;
            Ok(new)
        });
        let mut batches = chunks.try_chunks(CHUNKS_A_BATCH).map_err(|error| error.1);
        while let Some(batch) = batches.try_next().await? {
            if sender.send(batch).await.is_err() {
                break;
            }
        }
        drop(sender);
        writing.await.map_err(io::Error::from)?
    }

    pub fn read(&self, nonce: &Nonce, size: u64) -> Result<Chunks, StoreError> {
        let file = match File::open(self.path(nonce)) {
            Ok(file) if file.metadata()?.len() == size => file,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => return Err(StoreError::Damaged("a link's file is missing or has the wrong size".into())),
        };
        let next = |(mut file, left): (File, u64)| async move {
            if left == 0 {
                return Ok(None);
            }
            let length = left.min(READ_BYTES);
            let reading = spawn_blocking(move || {
                let mut chunk = vec![0; length as usize];
                file.read_exact(&mut chunk)?;
                Ok(Some((chunk.into(), (file, left - length))))
            });
            reading.await.map_err(io::Error::from)?
        };
        Ok(stream::try_unfold((file, size), next).boxed())
    }

    /// Freeing a large file takes milliseconds, which the writer cannot spare.
    pub fn remove(&self, nonce: &Nonce) {
        let path = self.path(nonce);
        self.runtime.spawn_blocking(move || {
            if let Err(error) = fs::remove_file(path) {
                tracing::error!("cannot delete the file of a link that has ended: {error}");
            }
        });
    }

    pub fn disk(&self) -> Disk {
        #[cfg(unix)]
        if let Some(disk) = rustix::fs::statvfs(&self.dir).ok().filter(|disk| disk.f_blocks > 0) {
            let [free, size] = [disk.f_bavail, disk.f_blocks].map(|blocks| blocks.saturating_mul(disk.f_frsize));
            let spare = SPARE_BYTES.min(size / 2);
            return Disk { room: free.saturating_sub(spare), spare };
        }
        Disk { room: u64::MAX, spare: SPARE_BYTES }
    }

    /// Deletes what a crash left behind: uploads that were cut off, and bodies whose links have ended.
    pub fn remove_all_but(&self, kept: &HashSet<Nonce>) -> io::Result<()> {
        for entry in fs::read_dir(&self.dir)? {
            let mut nonce = Nonce::default();
            if hex::decode_to_slice(entry?.file_name().as_encoded_bytes(), &mut nonce).is_ok() && !kept.contains(&nonce)
            {
                fs::remove_file(self.path(&nonce))?;
            }
        }
        Ok(())
    }
}

pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Makes a new name in `dir` durable. Windows does that by itself, and cannot open a directory.
pub fn sync_dir(dir: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}
