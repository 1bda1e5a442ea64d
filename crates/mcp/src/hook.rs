//! The `PermissionRequest` hook of Claude Code and Codex, answered through the gate.

use std::io::Read;
use std::time::Duration;

use hush_client::approvals::{Refusal, Request};
use hush_client::{Client, Error, Result};
use hush_vault::Rule;
use serde::Deserialize;
use serde_json::{Value, json};

const EVENT: &str = "PermissionRequest";
/// Far more than any approver can be shown.
const MAX_EVENT_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    cwd: Option<String>,
    tool_name: String,
    tool_input: Value,
}

/// The line that tells the host what a person decided. Without a decision, the host should be told nothing.
pub fn answer(client: &Client, input: impl Read, timeout: Option<Duration>) -> Result<String> {
    let event = serde_json::from_reader::<_, Event>(input.take(MAX_EVENT_BYTES)).ok();
    let event = event.filter(|event| event.hook_event_name.as_deref().is_none_or(|name| name == EVENT));
    let event = event.ok_or_else(|| Error::usage(format!("stdin is not a {EVENT} event")))?;
    let request = Request {
        action: "tool",
        summary: format!("let an agent use {}", event.tool_name),
        detail: event.cwd.iter().map(|dir| format!("in: {dir}")).chain(describe(&event.tool_input)).collect(),
        rules: vec![Rule::Ask],
        timeout,
        ..Request::default()
    };
    let decision = match client.decide(&request)? {
        Ok(_) => json!({ "behavior": "allow" }),
        Err(denial @ Refusal::Denied { .. }) => json!({ "behavior": "deny", "message": format!("hush: {denial}") }),
        Err(refusal) => return Err(Error::refused(refusal)),
    };
    Ok(json!({ "hookSpecificOutput": { "hookEventName": EVENT, "decision": decision } }).to_string())
}

/// All of a tool's input, a field a line.
fn describe(input: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match input.as_object() {
        Some(fields) => fields.iter().map(|(name, value)| format!("{name}: {}", text(value))).collect(),
        None => vec![text(input)],
    }
}
