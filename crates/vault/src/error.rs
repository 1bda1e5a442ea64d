//! What can go wrong. No message quotes a value, or text that failed to be a name and so might be one.

use std::io;
use std::path::{Path, PathBuf};

use crate::name::{MAX_SECRET_NAME, MAX_SET_NAME};
use crate::{MAX_VALUE, SecretName, SecretRef, SetName};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a secret's name is 1 to {MAX_SECRET_NAME} letters, digits, _, - and ., and does not start with - or .")]
    BadSecretName,
    #[error(
        "a set's name is 1 to {MAX_SET_NAME} letters, digits, _, - and ., does not start with - or ., \
         and does not end in ., .age, .json or .txt"
    )]
    BadSetName,
    #[error("that is not a rule")]
    BadRule,
    #[error("a quorum of {needed} needs a number from 1 to its {members} approvers")]
    BadQuorum { needed: usize, members: usize },
    #[error("there is no set named {0}")]
    NoSet(SetName),
    #[error("there is no secret named {0}")]
    NoSecret(SecretRef),
    #[error("the vault already has {}", some_of(.0))]
    Exists(Vec<SecretRef>),
    #[error("{0} is named twice")]
    Repeated(SecretRef),
    #[error("{new} differs only in case from {old}")]
    CaseClash { new: String, old: String },
    #[error("the set {new} differs only in case from the set {old}")]
    SetCaseClash { new: String, old: String },
    #[error("the set {0} already has another rule")]
    OtherRule(SetName),
    #[error("the set {0} was changed meanwhile, so nothing was done")]
    Changed(SetName),
    #[error("the vault's key was replaced meanwhile, so nothing was done")]
    KeyChanged,
    #[error("the value of {0} is larger than {limit} MiB", limit = MAX_VALUE >> 20)]
    TooLarge(SecretRef),
    #[error("{0} is not text")]
    NotText(SecretName),
    #[error("{0} has characters that a .env file cannot hold")]
    NotForEnvFile(SecretName),
    #[error("the set is more than a file for `import` can hold; its largest value is {largest}")]
    TooLargeForFile { largest: SecretName },
    #[error("{0} is damaged, or was encrypted to another key")]
    Undecryptable(SecretRef),
    #[error("{} is missing", .0.display())]
    Missing(PathBuf),
    #[error("{} is damaged", .0.display())]
    Damaged(PathBuf),
    #[error("{} was written by a newer hush", .0.display())]
    Newer(PathBuf),
    #[error("the key in {} is not the one that its vault.json names", .0.display())]
    OtherKey(PathBuf),
    #[error("wrong passphrase")]
    WrongPassphrase,
    #[error("that is not an age plugin's identity file")]
    NotPluginIdentity,
    #[error("the age plugin failed: {0}")]
    Plugin(String),
    #[error("cannot encrypt: {0}")]
    Encrypt(#[from] age::EncryptError),
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
}

/// Names the file behind an I/O error.
pub(crate) trait At<T> {
    fn at(self, verb: &'static str, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, verb: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { verb, path: path.to_owned(), cause })
    }
}

fn some_of(secrets: &[SecretRef]) -> String {
    const SHOWN: usize = 10;
    let names = secrets.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match secrets.len().saturating_sub(SHOWN) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}
