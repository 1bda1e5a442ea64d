//! JSON as JavaScript writes it, where a string may end in half an emoji.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::Rejection;

/// Keys sorted at every level, and no white space (RFC 8785).
pub fn canonical(value: &impl Serialize) -> String {
    serde_json_canonicalizer::to_string(value).expect("protocol messages have string keys and finite numbers")
}

/// The canonical form of an object that a peer wrote. A string with a lone surrogate has no Rust
/// form, so it stays as it was sent, which from `JSON.stringify` is canonical already.
pub(super) fn canonical_fields(fields: &BTreeMap<String, &RawValue>) -> String {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by(|(left, _), (right, _)| left.encode_utf16().cmp(right.encode_utf16()));
    let members = fields.iter().map(|(name, raw)| {
        let value = serde_json_canonicalizer::pipe(raw.get()).unwrap_or_else(|_| raw.get().to_owned());
        format!("{}:{value}", canonical(name))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Rejection> {
    serde_json::from_str(text).map_err(|_| Rejection::Malformed)
}

/// Reads a string, with replacement characters for a lone surrogate.
pub(super) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    struct Lossy;
    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }
    deserializer.deserialize_bytes(Lossy)
}

/// Reads an extension's field. Another implementation may use the name otherwise, so what does not
/// fit counts as absent.
pub(super) fn extension<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    <&RawValue>::deserialize(deserializer).map(|raw| parse(raw.get()).ok())
}

pub(super) fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    struct Line(#[serde(deserialize_with = "text")] String);
    Ok(Vec::<Line>::deserialize(deserializer)?.into_iter().map(|line| line.0).collect())
}
