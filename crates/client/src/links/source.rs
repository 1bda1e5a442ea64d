//! Where a secret that is about to leave comes from.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hush_proto::link::Payload;
use hush_vault::Ref;
use zeroize::Zeroizing;

use crate::{Error, Result};

pub enum Source {
    /// Bytes that were typed or piped.
    Text(Zeroizing<Vec<u8>>),
    File(PathBuf),
    /// A stored secret or set, which its rule must release.
    Vault(Ref),
}

/// The file at `path` under its own name, refused if it is over `limit`.
pub fn read_file(path: &Path, limit: usize) -> Result<Payload> {
    let unreadable = |cause| Error::file("read", path, cause).hint("check that path and its permissions");
    let file = File::open(path).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    if metadata.is_dir() {
        return Err(
            Error::usage(format!("{} is a folder", path.display())).hint("pack it into one file with tar or zip")
        );
    }
    let size = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
    check_limit(size, limit)?;
    // A pipe has no size, and a file can grow.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Payload::file(&name, file.take(limit as u64 + 1), size).map_err(unreadable)
}

pub fn check_size(size: usize, limit: usize) -> Result<()> {
    if size == 0 {
        return Err(Error::usage("there is nothing to send: the secret is empty").hint("check where it comes from"));
    }
    check_limit(size, limit)
}

pub fn check_limit(size: usize, limit: usize) -> Result<()> {
    const MIB: usize = 1 << 20;
    if size <= limit {
        return Ok(());
    }
    let limit = if limit.is_multiple_of(MIB) { format!("{} MiB", limit / MIB) } else { format!("{limit} bytes") };
    Err(Error::failed(format!("this is over the limit of {limit} that this link can carry"))
        .hint("nothing was sent; encrypt it, send it another way, and put only its key in the link"))
}
