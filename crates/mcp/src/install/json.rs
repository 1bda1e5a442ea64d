//! Edits to JSON settings that keep their comments, order and layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::ENTRY;
use super::file::Edited;

/// How our hook's command ends, which tells it from the user's own.
pub const HOOK_ARGUMENTS: &str = " approvals hook";
const HOOK_EVENT: &str = "PermissionRequest";

/// What the hosts themselves accept: JSON with comments and trailing commas.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn set_entry(text: &str, servers: &str, entry: &Value) -> Edited {
    edit(text, |root| merge(root, &json!({ servers: { ENTRY: entry } })))
}

pub fn remove_entry(text: &str, servers: &str) -> Edited {
    edit(text, |root| {
        if let Some(entry) = root.object_value(servers).and_then(|servers| servers.get(ENTRY)) {
            entry.remove();
        }
        Ok(())
    })
}

pub fn set_hook(text: &str, command: &str) -> Edited {
    let hook = json!({ "type": "command", "command": command });
    edit(text, |root| {
        let groups = child(root, "hooks")?.array_value_or_create(HOOK_EVENT);
        let groups = groups.ok_or_else(|| format!("\"{HOOK_EVENT}\" is not a list"))?;
        match our_hooks(&groups).first() {
            Some((_, existing)) => merge(existing, &hook)?,
            None => _ = groups.append(input(&json!({ "hooks": [hook] }))),
        }
        Ok(())
    })
}

pub fn remove_hook(text: &str) -> Edited {
    edit(text, |root| {
        let groups = root.object_value("hooks").and_then(|hooks| hooks.array_value(HOOK_EVENT));
        for (group, hook) in groups.iter().flat_map(our_hooks) {
            if objects(group.array_value("hooks")).count() == 1 { group.remove() } else { hook.remove() }
        }
        Ok(())
    })
}

fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<(), String>) -> Edited {
    let document = CstRootNode::parse(text, &SYNTAX)
        .map_err(|error| format!("it is not valid JSON at line {}", error.line_display()))?;
    let root = document.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let before = root.to_serde_value();
    change(&root)?;
    Ok((root.to_serde_value() != before).then(|| document.to_string()))
}

/// Sets the fields of `wanted`, and keeps any others that the user has added.
fn merge(object: &CstObject, wanted: &Value) -> Result<(), String> {
    for (name, value) in wanted.as_object().into_iter().flatten() {
        match object.get(name) {
            _ if value.is_object() => merge(&child(object, name)?, value)?,
            Some(field) if field.to_serde_value().as_ref() == Some(value) => {}
            Some(field) => field.set_value(input(value)),
            None => _ = object.append(name, input(value)),
        }
    }
    Ok(())
}

fn child(object: &CstObject, name: &str) -> Result<CstObject, String> {
    object.object_value_or_create(name).ok_or_else(|| format!("\"{name}\" is not an object"))
}

/// Each hook of ours, with the group that holds it.
fn our_hooks(groups: &CstArray) -> Vec<(CstObject, CstObject)> {
    let is_ours = |hook: &CstObject| {
        let command = hook.get("command").and_then(|command| command.to_serde_value());
        command
            .as_ref()
            .and_then(Value::as_str)
            .is_some_and(|line| line.contains("hush") && line.contains(HOOK_ARGUMENTS))
    };
    objects(Some(groups.clone()))
        .flat_map(|group| objects(group.array_value("hooks")).filter(is_ours).map(move |hook| (group.clone(), hook)))
        .collect()
}

fn objects(list: Option<CstArray>) -> impl Iterator<Item = CstObject> {
    list.into_iter().flat_map(|list| list.elements()).filter_map(|element| element.as_object())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect()),
    }
}
