//! A call's arguments, with errors that name the argument and never quote its value.

use hush_client::Result;
use rmcp::model::{JsonObject, Tool};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::McpError;

pub struct Arguments<'a> {
    tool: &'a Tool,
    values: JsonObject,
}

impl<'a> Arguments<'a> {
    /// An unknown argument is refused: a misspelt `save_as` would put a secret in the transcript.
    pub fn new(tool: &'a Tool, values: JsonObject) -> Result<Self> {
        let properties = tool.input_schema.get("properties").and_then(|properties| properties.as_object());
        let known: Vec<String> = properties.into_iter().flat_map(JsonObject::keys).cloned().collect();
        if values.keys().any(|name| !known.contains(name)) {
            return Err(McpError::UnknownArgument { tool: tool.name.to_string(), known }.into());
        }
        Ok(Self { tool, values })
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| McpError::MissingArgument(name.into()).into())
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let kind = self.tool.input_schema["properties"][name]["type"].as_str();
        // Some hosts send every argument as a string.
        let value = match (kind, self.values.remove(name).unwrap_or_default()) {
            (Some("array"), Value::String(one)) if !one.trim_start().starts_with('[') => vec![one].into(),
            (Some("array" | "integer"), Value::String(text)) => text.parse().unwrap_or(Value::String(text)),
            (_, value) => value,
        };
        serde_json::from_value(value).map_err(|_| {
            let kind = match kind {
                Some("array") => "an array of strings",
                Some("integer") => "a positive integer",
                _ => "a string",
            };
            McpError::MistypedArgument { name: name.into(), kind }.into()
        })
    }
}
