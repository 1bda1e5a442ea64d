//! Edits to TOML settings that keep their comments, order and layout.

use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::ENTRY;
use super::file::Edited;

pub fn set_entry(text: &str, servers: &str, entry: &Value) -> Edited {
    let mut document = parse(text)?;
    let changed = merge(document.as_table_mut(), &json!({ servers: { ENTRY: entry } }), false)?;
    Ok(changed.then(|| document.to_string()))
}

pub fn remove_entry(text: &str, servers: &str) -> Edited {
    let mut document = parse(text)?;
    let removed = document.as_table_mut().get_mut(servers).and_then(|item| item.as_table_like_mut()?.remove(ENTRY));
    Ok(removed.map(|entry| with_comments_above(&entry, document.to_string())))
}

/// The parser gives a table the comments above it, but they are the user's and may be about anything.
fn with_comments_above(removed: &Item, mut text: String) -> String {
    let above = removed.as_table().and_then(|table| table.decor().prefix()?.as_str());
    text.extend(above.filter(|lines| lines.contains('#')));
    text
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    // The parser's own message quotes the line, which may hold a token.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("it is not valid TOML at line {}", before.split('\n').count())
    })
}

/// Sets the fields of `wanted`, keeps what the user has added, and tells whether anything changed.
fn merge(table: &mut dyn TableLike, wanted: &Value, inline: bool) -> Result<bool, String> {
    let mut changed = false;
    for (name, value) in wanted.as_object().into_iter().flatten() {
        let item = table.entry(name).or_insert_with(|| empty_like(value, inline));
        if value.is_object() {
            let inline = item.is_inline_table();
            changed |= merge(item.as_table_like_mut().ok_or(format!("\"{name}\" is not a table"))?, value, inline)?;
            continue;
        }
        let wanted = value.serialize(ValueSerializer::new()).map_err(|error| error.to_string())?;
        if let ("env_vars", Some(listed), Some(wanted)) = (name.as_str(), item.as_array_mut(), wanted.as_array()) {
            let missing: Vec<_> = wanted.iter().filter(|name| !listed.iter().any(|other| same(name, other))).collect();
            changed |= !missing.is_empty();
            listed.extend(missing.into_iter().filter_map(toml_edit::Value::as_str));
        } else if !item.as_value().is_some_and(|current| same(current, &wanted)) {
            *item = Item::Value(wanted);
            changed = true;
        }
    }
    Ok(changed)
}

fn empty_like(value: &Value, inline: bool) -> Item {
    let mut table = Table::new();
    table.set_implicit(true);
    match value {
        Value::Object(_) if inline => table.into_inline_table().into(),
        Value::Object(_) => table.into(),
        _ => toml_edit::Array::new().into(),
    }
}

/// Equality of strings and lists of strings, however they are spelled.
fn same(a: &toml_edit::Value, b: &toml_edit::Value) -> bool {
    match (a.as_array(), b.as_array()) {
        (Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        _ => a.is_str() && a.as_str() == b.as_str(),
    }
}
