//! Proof that the program answers as an MCP server, before a host is told to start it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use hush_client::Result;
use serde_json::{Value, json};

use crate::McpError;

pub fn prove(program: &Path) -> Result<()> {
    let failed = |cause| McpError::NotAServer { program: program.into(), cause };
    let replies = exchange(program).map_err(|cause| failed(cause.to_string()))?;
    let lists_our_tools =
        serde_json::Deserializer::from_slice(&replies).into_iter::<Value>().map_while(|reply| reply.ok()).any(
            |reply| reply["result"]["tools"].as_array().into_iter().flatten().any(|tool| tool["name"] == "hush_create"),
        );
    if lists_our_tools { Ok(()) } else { Err(failed("it listed no tools".into()).into()) }
}

fn exchange(program: &Path) -> std::io::Result<Vec<u8>> {
    let client = json!({ "name": "hush-install", "version": env!("CARGO_PKG_VERSION") });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let frames = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" }),
    ];
    let mut server = Command::new(program).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    // The server answers what it has read, and exits when its input ends.
    if let Some(mut input) = server.stdin.take() {
        frames.iter().try_for_each(|frame| writeln!(input, "{frame}"))?;
    }
    Ok(server.wait_with_output()?.stdout)
}
