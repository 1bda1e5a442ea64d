//! The `PermissionRequest` hook of Claude Code and Codex, answered through the gate.

use std::io::Read;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use hush_client::errands::{self, Verdict};
use hush_client::{Cancel, Context, Error, Result, redact};
use hush_keeper::operations::ConfirmTool;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::McpError;
use crate::transcript::Transcript;

pub(crate) const EVENT: &str = "PermissionRequest";
/// Far more than any approver can be shown.
const MAX_EVENT_BYTES: u64 = 16 << 20;

/// Claude Code's tools whose prompt is a question for the user, which a bare "allow" would skip.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

/// hush's own tools that take a secret or a link, each with the fields that are neither.
const TOOLS_WITH_SECRETS: [(&str, &[&str]); 2] =
    [("hush_create", &["ttl_seconds"]), ("hush_reveal", &["save_as", "cwd"])];

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    cwd: Option<String>,
    transcript_path: Option<PathBuf>,
    tool_name: String,
    tool_input: Value,
}

/// The line that tells the host what a person decided. Without a decision, the host should be told nothing.
pub fn answer(context: &Context, input: impl Read, timeout: Option<Duration>) -> Result<String> {
    let event = serde_json::from_reader::<_, Event>(input.take(MAX_EVENT_BYTES)).ok();
    let event = event.filter(|event| event.hook_event_name.as_deref().is_none_or(|name| name == EVENT));
    let event = event.ok_or(McpError::NotAnEvent)?;
    if QUESTIONS.contains(&&*event.tool_name) {
        return Err(McpError::QuestionForUser(event.tool_name).into());
    }
    let input = describe(&event.tool_name, &event.tool_input);
    let question = ConfirmTool { name: event.tool_name.clone(), dir: event.cwd, input };
    let (transcript, decided) = (event.transcript_path.map(Transcript::from_now), Cancel::default());
    let verdict = thread::scope(|scope| {
        scope.spawn(|| {
            if transcript.is_some_and(|it| it.await_result(&event.tool_name, &event.tool_input, &decided)) {
                context.cancel.fire();
            }
        });
        let verdict = errands::run(context, errands::ConfirmTool { question, timeout });
        decided.fire();
        verdict
    });
    let decision = match verdict.map_err(|error| Error::refused(error.cause()))? {
        Verdict::Allowed => json!({ "behavior": "allow" }),
        Verdict::Denied(by) => json!({ "behavior": "deny", "message": format!("hush: {by}") }),
    };
    Ok(json!({ "hookSpecificOutput": { "hookEventName": EVENT, "decision": decision } }).to_string())
}

/// All of a tool's input, a field a line, but for what hush's own tools take as a secret.
fn describe(tool: &str, input: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let Some(fields) = input.as_object() else { return vec![text(input)] };
    // Hosts put the server's name before a tool's. Any field of these that is not listed could be a misspelt secret.
    let shown = TOOLS_WITH_SECRETS.iter().find(|(name, _)| tool.ends_with(name)).map(|(_, shown)| shown);
    let line = |(name, value): (&String, &Value)| match shown {
        Some(shown) if !shown.contains(&name.as_str()) => format!("{name}: (not shown)"),
        Some(_) => format!("{name}: {}", redact(&text(value))),
        None => format!("{name}: {}", text(value)),
    };
    fields.iter().map(line).collect()
}
