//! `hush_run`.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use hush_client::run::{AgentRun, Captured, Choice, Ending, RunRequest, run_captured};
use hush_client::{Error, Kind, Result};

use crate::McpError;
use crate::arguments::Arguments;
use crate::jobs::{Repeat, Task};
use crate::ui::printed;

const DEFAULT_SECONDS: u64 = 600;
const MAX_SECONDS: u64 = 24 * 60 * 60;

pub fn run(mut arguments: Arguments, folder: &Path, agent: &str) -> Result<Task> {
    let command: Vec<String> = arguments.required("command")?;
    let label = command.join(" ");
    let request = RunRequest {
        command: command.into_iter().map(OsString::from).collect(),
        sets: Choice { environment: arguments.optional("environment")?, sets: arguments.optional("sets")? },
        ..RunRequest::default()
    };
    let pass: Vec<String> = arguments.optional("pass")?.unwrap_or_default();
    let seconds = arguments.optional("timeout_seconds")?.unwrap_or(DEFAULT_SECONDS);
    if !(1..=MAX_SECONDS).contains(&seconds) {
        return Err(McpError::BadTimeout { most: MAX_SECONDS }.into());
    }
    // The timeout is no part of what makes a call the same: a model that retries often raises it.
    let repeat = Repeat::Joins(format!("{:?}", (&request, folder, &pass)));
    let asked = AgentRun { request, pass, agent: agent.into(), timeout: Duration::from_secs(seconds) };
    let task = Task::new(repeat, move |context, reporter| {
        let command = reporter.command();
        let (ending, output) = match run_captured(context, &asked, &command) {
            Ok(Captured { ending, stdout, stderr, .. }) => (in_words(ending, seconds), [stdout, stderr]),
            Err(error) if error.kind() == Kind::Cancelled && command.has_started() => {
                ("Stopped.".into(), command.take_output())
            }
            Err(error) if error.kind() == Kind::Refused => {
                return Err(Error::refused(error).hint("nothing ran. Tell the user, and do not retry unless they ask"));
            }
            Err(error) => return Err(error),
        };
        let mut reply = reporter.with_notes(ending);
        reply.push_str(&printed(output));
        Ok(reply)
    });
    Ok(task.listed_as(&label))
}

fn in_words(ending: Ending, seconds: u64) -> String {
    match ending {
        Ending::Exited(status) => format!("Exit status {status}."),
        Ending::Signalled(signal) => format!("Killed by signal {signal}."),
        Ending::TimedOut => format!("It timed out after {seconds} s and was ended. `timeout_seconds` allows longer."),
    }
}
