//! Putting text, a file or stored secrets into a link.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hush_base::{Context, Error, Result};
use hush_keeper::Ref;
use hush_links::{Feature, Sender, Sent, check_limit, in_words};
use hush_proto::link::Payload;
use secrecy::SecretString;
use zeroize::Zeroizing;

use crate::ClientError;
use crate::vault::{self, Purpose};

/// What is to be sent.
pub enum Content {
    /// Bytes that were typed or piped.
    Text(Zeroizing<Vec<u8>>),
    File(PathBuf),
    /// A stored secret or set, which its rule must release.
    Vault(Ref),
}

/// Makes a link that holds `content`. `label` stays on this machine, and defaults to the content's name.
pub fn send(
    context: &Context,
    sender: Sender,
    content: Content,
    label: Option<&str>,
    passphrase: Option<&SecretString>,
) -> Result<Sent> {
    let release = |from: &Ref| {
        let detail = vec![format!("as a one-time link on {}, good for {}", sender.api.server, in_words(sender.ttl))];
        vault::read(context, from, Purpose::Send { detail })
    };
    let (payload, name) = match content {
        Content::Text(text) => (Payload::text(&text), String::new()),
        Content::File(path) => {
            sender.require(Feature::Files)?;
            (read_file(&path, sender.limit())?, path.file_name().unwrap_or_default().to_string_lossy().into())
        }
        Content::Vault(from @ Ref::Secret(_)) => {
            (Payload::text(release(&from)?.first().map_or(&[], |secret| &secret.value)), from.to_string())
        }
        Content::Vault(from @ Ref::Set(_)) => {
            sender.require(Feature::Sets)?;
            let secrets = release(&from)?;
            let values = secrets.iter().map(|secret| (secret.name.as_str(), &secret.value[..], secret.plain));
            (Payload::values(values), from.to_string())
        }
    };
    sender.send(payload, label.map_or(name, String::from), passphrase)
}

/// The file at `path` under its own name, refused if it is over `limit`.
pub(super) fn read_file(path: &Path, limit: usize) -> Result<Payload> {
    let unreadable = |cause| Error::file("read", path, cause).hint("check that path and its permissions");
    let file = File::open(path).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    if metadata.is_dir() {
        return Err(ClientError::IsFolder(path.into()).into());
    }
    let size = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
    check_limit(size, limit)?;
    // A pipe has no size, and a file can grow.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Payload::file(&name, file.take(limit as u64 + 1), size).map_err(unreadable)
}
