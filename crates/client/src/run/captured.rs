//! Running a command for an agent, which gets its masked output back.

use std::path::Path;
use std::time::Duration;

use hush_base::{Cancelled, Context, Result};
use hush_keeper::{Agent, KeeperError, Output, Run};
use hush_run::{CaptureHandle, Captured, Launch};

use super::{Failure, RunRequest, authorize, plan, sets};
use crate::shield::{self, ShieldOptions};
use crate::vault;

pub struct AgentRun {
    pub request: RunRequest,
    /// Unbound secrets to hand over, where the command is shielded.
    pub pass: Vec<String>,
    /// Random, and the same for every command of one agent.
    pub agent: String,
    /// Counts from the start.
    pub timeout: Duration,
}

/// Inside a shield the command stays there. Otherwise a person is asked whatever the rules say, since this is a shell
/// outside the agent's sandbox, and the command gets a shield of its own if its sets have bound keys.
pub fn run_captured(context: &Context, asked: &AgentRun, handle: &CaptureHandle) -> Result<Captured> {
    let capture = |launch: Launch| -> Result<Captured, Failure> {
        let on_cancel = handle.clone();
        let _hook = context.cancel.on_fire(move || on_cancel.stop());
        launch.capture(asked.timeout, handle)?.ok_or_else(|| Failure::Other(Cancelled.into()))
    };
    if context.home.is_shielded() {
        return Ok(capture(shield::job_inside(context, &asked.request, true)?)?);
    }
    let (run, launch) = plan(context, &asked.request, Output::Captured)?;
    if has_bound_keys(context, &run)? {
        let folder = run.chosen_by.as_ref().and_then(|file| Path::new(file).parent()).unwrap_or(&launch.dir);
        let agent = Some(Agent { id: asked.agent.clone(), folder: folder.into() });
        let options = ShieldOptions { pass: asked.pass.clone(), agent, ..ShieldOptions::default() };
        match shield::around(context, run.clone(), launch.clone(), &options, capture) {
            Err(Failure::Other(error)) if is_impossible(&error) => {
                context
                    .ui
                    .note("so it gets the real keys, masked; `hush vault protect` lets it be shielded unconfined");
            }
            outcome => return Ok(outcome?),
        }
    }
    let (launch, _announced) = authorize(context, run, launch)?;
    Ok(capture(launch)?)
}

fn has_bound_keys(context: &Context, run: &Run) -> Result<bool> {
    let sets = sets::local(&run.sets).iter().map(|set| vault::set(context, set)).collect::<Result<Vec<_>>>()?;
    Ok(sets.iter().flatten().flat_map(|set| &set.secrets).any(|secret| secret.marks.binding.is_some()))
}

/// A file key, on a system that confines nothing.
fn is_impossible(error: &hush_base::Error) -> bool {
    matches!(error.variant(), Some(KeeperError::UnconfinedWithFileKey))
}
