//! The vault, where more than the keeper is involved.

use std::fs::File;
use std::io::Read as _;
use std::path::Path;
use std::time::Duration;

use hush_base::{Context, Error, Result};
use hush_keeper::background::Status;
use hush_keeper::key::{self, NewProtection};
pub use hush_keeper::names;
use hush_keeper::operations::{ListSets, Read, Reserve};
pub use hush_keeper::operations::{Purpose, Reservation};
use hush_keeper::{Caller, Ref, Secret, SetInfo, SetName, VaultError, envfile};
use zeroize::Zeroizing;

use crate::{ClientError, links, perform};

const WARNINGS_SHOWN: usize = 50;

/// Every set with its rule and names. This needs no key.
pub fn sets(context: &Context) -> Result<Vec<SetInfo>> {
    perform(context, ListSets { only: None })
}

pub fn set(context: &Context, name: &SetName) -> Result<Option<SetInfo>> {
    Ok(perform(context, ListSets { only: Some(name.clone()) })?.pop())
}

pub fn existing_set(context: &Context, name: &SetName) -> Result<SetInfo> {
    Ok(set(context, name)?.ok_or_else(|| VaultError::NoSet(name.clone()))?)
}

/// One secret or a whole set, once the set's rule is met.
pub fn read(context: &Context, what: &Ref, purpose: Purpose) -> Result<Vec<Secret>> {
    perform(context, Read { what: what.clone(), purpose })
}

/// Checks that `targets` can be written. With `force`, replacing what they hold passes the set's rule now.
pub fn reserve(context: &Context, targets: &[Ref], force: bool) -> Result<Reservation> {
    perform(context, Reserve { targets: targets.into(), rule: None, force })
}

/// Reads no more than one byte past the limit, which is enough for the parser to refuse it.
pub fn read_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let read = || {
        let (file, limit) = (File::open(path)?, envfile::MAX_FILE as u64 + 1);
        let mut bytes = Zeroizing::new(Vec::with_capacity(file.metadata()?.len().min(limit) as usize));
        file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|cause| Error::file("read", path, cause).hint("check that path and its permissions"))
}

/// The secrets in a `.env` file or JSON object. `source` is what messages call it.
pub fn parse_values(context: &Context, source: &str, file: &[u8]) -> Result<Vec<Secret>> {
    parse_values_over(context, source, file, &[])
}

/// As [`parse_values`], for a file that is loaded over the values `beneath`.
pub fn parse_values_over(context: &Context, source: &str, file: &[u8], beneath: &[Secret]) -> Result<Vec<Secret>> {
    let envfile::Parsed { secrets, warnings } = envfile::parse_over(file, beneath)
        .map_err(|cause| ClientError::BadFile { file: source.into(), cause: cause.to_string() })?;
    warnings.iter().take(WARNINGS_SHOWN).for_each(|warning| context.ui.note(&format!("{source}: {warning}")));
    if warnings.len() > WARNINGS_SHOWN {
        context.ui.note(&format!("{source}: {} more warnings", warnings.len() - WARNINGS_SHOWN));
    }
    Ok(secrets)
}

/// Gives the vault a new key, which the keys of open asks then come under.
pub fn protect(context: &Context, protection: NewProtection) -> Result<()> {
    key::protect(context, &Caller::of(context)?, protection)?;
    links::tidy_ask_keys(context)
}

pub fn unlock(context: &Context, life: Option<Duration>) -> Result<Status> {
    let status = key::unlock(context, life)?;
    links::tidy_ask_keys(context).map(|()| status)
}
