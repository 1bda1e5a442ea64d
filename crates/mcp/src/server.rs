//! MCP on stdio, in both of the protocol's eras.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use hush_client::{Cancelled, Error, Home, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, RequestId, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::McpError;
use crate::arguments::Arguments;
use crate::input::Input;
use crate::jobs::{Jobs, Reply};
use crate::tools::{Call, Setting, await_ask, needs_roots};
use crate::ui::abridged;
use crate::{catalogue, folder};

/// How long jobs get to withdraw their requests and end their commands.
const GRACE: Duration = Duration::from_secs(3);
const LONGEST_ERROR: usize = 2000;

/// Serves until stdin ends or the process is told to stop.
pub fn serve() -> Result<()> {
    let jobs = Arc::new(Jobs::new(Home::even_if_shielded()?));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::failed)?;
    let outcome = runtime.block_on(async {
        let outcome = tokio::select! {
            outcome = converse(jobs.clone()) => outcome,
            () = told_to_stop() => Ok(()),
        };
        _ = tokio::time::timeout(GRACE, jobs.stop()).await;
        outcome
    });
    // A read of stdin cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    outcome
}

async fn converse(jobs: Arc<Jobs>) -> Result<()> {
    let ending = jobs.clone();
    let input = Input::new(move || ending.cancel_commands());
    let server = Server { jobs, agent: hush_api::b64u::encode(hush_api::random::<16>()) };
    match server.serve((input, tokio::io::stdout())).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Error::failed),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(_) => Err(McpError::Handshake.into()),
    }
}

#[cfg(unix)]
async fn told_to_stop() {
    use tokio::signal::unix::{SignalKind, signal};
    let arrival = async |kind| match signal(kind) {
        Ok(mut signals) => _ = signals.recv().await,
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        () = arrival(SignalKind::terminate()) => {}
        () = arrival(SignalKind::interrupt()) => {}
        () = arrival(SignalKind::hangup()) => {}
    }
}

#[cfg(not(unix))]
async fn told_to_stop() {
    _ = tokio::signal::ctrl_c().await;
}

struct Server {
    jobs: Arc<Jobs>,
    /// What a grant for this agent is tied to.
    agent: String,
}

impl Server {
    async fn answer(&self, call: Call, caller: &RequestId) -> Result<Reply> {
        let jobs = &self.jobs;
        match call {
            Call::Start(task) => jobs.wait(&jobs.start(task, caller)?, caller, true).await,
            Call::Wait { handle } => {
                let job = jobs.resume(&handle, caller).map_or_else(|| jobs.start(await_ask(handle), caller), Ok)?;
                jobs.wait(&job, caller, false).await
            }
            Call::Stop { handle } => jobs.end(&handle, caller).await,
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hush", env!("CARGO_PKG_VERSION")))
            .with_instructions(catalogue::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::TOOLS.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let tool = catalogue::TOOLS.iter().find(|tool| tool.name == request.name);
        let tool = tool.ok_or_else(|| ErrorData::invalid_params("no such tool; see tools/list", None))?;
        let arguments = request.arguments.unwrap_or_default();
        let roots = match needs_roots(&tool.name, &arguments) {
            true => folder::roots(&context, request.input_responses).await,
            false => Continue(Vec::new()),
        };
        let roots = match roots {
            Continue(roots) => roots,
            Break(question) => return Ok(question.into()),
        };
        let setting = Setting { roots, agent: &self.agent, jobs: &self.jobs };
        let outcome =
            match Arguments::new(tool, arguments).and_then(|arguments| Call::parse(&tool.name, arguments, setting)) {
                Err(error) => Err(error),
                Ok(call) => tokio::select! {
                    biased;
                    () = context.ct.cancelled() => {
                        self.jobs.abandon(&context.id);
                        Err(Cancelled.into())
                    }
                    outcome = self.answer(call, &context.id) => outcome,
                },
            };
        Ok(match outcome {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(reply.as_str())]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(hush_prompt::inert(&abridged(
                &error.to_string(),
                LONGEST_ERROR,
            )))]),
        }
        .into())
    }

    async fn on_cancelled(&self, cancelled: CancelledNotificationParam, _: NotificationContext<RoleServer>) {
        cancelled.request_id.iter().for_each(|caller| self.jobs.abandon(caller));
    }
}
