//! The folder that an agent works in, for a call that names none.

#![expect(deprecated, reason = "the protocol is phasing roots out, and hosts have no other way to say this yet")]

use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;
use std::time::Duration;

use hush_client::Result;
use rmcp::RoleServer;
use rmcp::model::{
    InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use url::Url;

use crate::McpError;

const PATIENCE: Duration = Duration::from_secs(3);
const QUESTION: &str = "roots";

/// The folders that the host has open. A newer host is asked by a reply, and then calls again with its `answers`.
pub async fn roots(
    context: &RequestContext<RoleServer>,
    answers: Option<InputResponses>,
) -> ControlFlow<InputRequiredResult, Vec<PathBuf>> {
    let listed: Option<ListRootsResult> = match answers {
        _ if context.client_capabilities().is_none_or(|host| host.roots.is_none()) => None,
        Some(mut answers) => answers.remove(QUESTION).and_then(|answer| serde_json::from_value(answer).ok()),
        None if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) => {
            let question = (QUESTION.into(), InputRequest::ListRoots(ListRootsRequest::default()));
            return Break(InputRequiredResult::from_input_requests([question].into()));
        }
        None => tokio::time::timeout(PATIENCE, context.peer.list_roots()).await.ok().and_then(|listed| listed.ok()),
    };
    let roots = listed.into_iter().flat_map(|listed| listed.roots);
    Continue(roots.filter_map(|root| Url::parse(&root.uri).ok()?.to_file_path().ok()).collect())
}

/// The host's root, else where it started this server. Some start it in `/` or the home directory, which says nothing.
pub fn choose(roots: Vec<PathBuf>) -> Result<PathBuf> {
    let real = |dir: &PathBuf| dir.canonicalize().ok();
    let is_telling = |dir: &PathBuf| dir.parent().is_some() && real(dir) != dirs::home_dir().as_ref().and_then(real);
    let started_in = std::env::current_dir().ok().filter(is_telling);
    let chosen = match &roots[..] {
        [] => started_in,
        [root] => Some(root.clone()),
        several => started_in.filter(|dir| several.iter().any(|root| real(root) == real(dir))),
    };
    Ok(chosen.ok_or(if roots.is_empty() { McpError::NoFolder } else { McpError::SeveralFolders })?)
}
