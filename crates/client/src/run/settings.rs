//! What the caller sets for one run: with `--env`, which wins over the sets, or in its environment, which loses.

use std::collections::BTreeMap;
use std::env;

use crate::ClientError;
use hush_base::{Result, Ui};
use hush_keeper::{SecretName, names};

/// Each is `NAME=VALUE`, and a later one wins.
pub fn parse(settings: &[String]) -> Result<BTreeMap<SecretName, String>> {
    let parse_one = |text: &String| {
        let setting = text.split_once('=').and_then(|(name, value)| Some((name.parse().ok()?, value.into())));
        setting.ok_or_else(|| ClientError::BadSetting.into())
    };
    settings.iter().map(parse_one).collect()
}

/// Names those of the `given` variables that this process has with another value.
pub fn note_shadowed<'a>(ui: &dyn Ui, given: impl Iterator<Item = (&'a str, &'a [u8])>) {
    let differs = |(name, value): &(&str, &[u8])| {
        env::var_os(name).is_some_and(|own| !own.is_empty() && own.as_encoded_bytes() != *value)
    };
    let shadowed: Vec<_> = given.filter(differs).map(|(name, _)| name).collect();
    if !shadowed.is_empty() {
        let shadowed = names(shadowed);
        ui.note(&format!("set in your environment too, but the vault's value wins: {shadowed}"));
        ui.note("to change a setting for one run, use --env NAME=VALUE");
    }
}
