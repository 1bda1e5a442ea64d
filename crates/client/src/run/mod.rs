//! Running a command with secrets.

mod captured;
pub mod project;
pub mod sets;
pub(crate) mod settings;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use hush_base::{Cancel, Context, Error, Result};
use hush_keeper::operations::{Allow, Variable};
use hush_keeper::{GrantInfo, Output, Run};
pub use hush_run::{CaptureHandle, Captured, Ending, Outcome, Signals};
use hush_run::{Caught, Launch};

pub use self::captured::{AgentRun, run_captured};
pub use self::sets::Choice;
use self::sets::ChosenBy;
use crate::running::{Announcement, Running};
use crate::{ClientError, links, perform, shield, vault};

const ENV_FILE: &str = "HUSH_ENV_FILE";

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct RunRequest {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub sets: Choice,
    /// Each `NAME=VALUE`, which wins over the sets and is not masked.
    pub settings: Vec<String>,
    /// Secrets to hand over as the path of a private file.
    pub files: Vec<String>,
    /// Give the command the path of a file that names its variables, for Docker to pass them on.
    pub env_file: bool,
}

/// Why a command did not run, sorted as a shell would.
#[derive(Debug)]
pub enum Failure {
    NotFound(Error),
    NotExecutable(Error),
    /// A failure or refusal of hush's own.
    Other(Error),
}

/// Runs a command on this process's terminal and streams, once its sets' rules are met.
pub fn run(context: &Context, request: &RunRequest, masked: bool, signals: Signals) -> Result<Outcome, Failure> {
    if context.home.is_shielded() {
        return stand_in_for(shield::job_inside(context, request, masked)?, &context.cancel, signals);
    }
    let (run, launch) = plan(context, request, if masked { Output::Masked } else { Output::Unmasked })?;
    let (mut launch, _announced) = authorize(context, run, launch)?;
    if request.env_file {
        launch.variables.retain(|it| it.name != ENV_FILE);
        launch.variables.push(env_file(&launch.variables));
    }
    stand_in_for(launch, &context.cancel, signals)
}

/// Runs `launch` on this process's terminal and streams, unless `cancel` has fired.
pub(crate) fn stand_in_for(launch: Launch, cancel: &Cancel, signals: Signals) -> Result<Outcome, Failure> {
    let caught = signals.catch().map_err(hush_run::Error::from)?;
    // A signal that came before this fires `cancel` from another thread, which may not have run yet.
    let _hook = cancel.on_fire(Caught::terminate);
    cancel.check()?;
    Ok(launch.run(caught)?)
}

/// Asks once for the masked runs with `sets` in this terminal session, or in `folder`. `None` if all are open.
pub fn allow(context: &Context, sets: &Choice, folder: Option<&Path>, life: Duration) -> Result<Option<GrantInfo>> {
    let context = &context.in_dir(folder.unwrap_or(&context.dir))?;
    let (sources, _) = sets::choose(sets, &context.dir)?;
    let sets = sets::local(&sources);
    if let Some(forwarded) = sources.iter().find(|source| source.peer.is_some()) {
        let uncovered = ClientError::NotAllowableHere(forwarded.to_string());
        if sets.is_empty() {
            return Err(uncovered.into());
        }
        context.ui.note(&uncovered.to_string());
    }
    links::pick_up_answers(context, &sets);
    perform(context, Allow { sets, folder: folder.map(|_| context.dir.clone().into()), life })
}

/// Has the keeper release a run's values. A home that cannot be written only leaves the run unannounced.
fn authorize(context: &Context, run: Run, launch: Launch) -> Result<(Launch, Option<Announcement>), Failure> {
    let (running, output) = (Running::new(&run, &launch.dir, false), run.output);
    let released = perform(context, run.clone())?;
    context.ui.approval_ended();
    let from_sets = released.iter().filter(|it| !it.as_file && !run.sets_itself(&it.name));
    settings::note_shadowed(&*context.ui, from_sets.map(|it| (&*it.name, &it.value[..])));
    let variable = |Variable { name, value, plain, as_file }| hush_run::Variable {
        name,
        value,
        masked: !plain && output != Output::Unmasked,
        as_file,
    };
    let variables = released.into_iter().map(variable).collect();
    Ok((Launch { variables, ..launch }, running.announce(&context.home).ok()))
}

/// Docker and Compose take the value of a name that stands alone from their own environment, so this file has no secret.
fn env_file(variables: &[hush_run::Variable]) -> hush_run::Variable {
    let names: String = variables.iter().filter(|it| !it.as_file).flat_map(|it| [&it.name, "\n"]).collect();
    hush_run::Variable { name: ENV_FILE.into(), value: names.into_bytes().into(), masked: false, as_file: true }
}

/// Fixes every detail of a run, so that what a person allows is what runs. The launch has no variables yet.
pub(crate) fn plan(context: &Context, request: &RunRequest, output: Output) -> Result<(Run, Launch), Failure> {
    let launch = request.launch(context)?;
    let (mut sets, chosen_by) = sets::choose(&request.sets, &launch.dir)?;
    let settings = settings::parse(&request.settings)?;
    links::pick_up_answers(context, &sets::local(&sets));
    if output == Output::Captured && chosen_by == ChosenBy::Default && vault::set(context, &sets[0].set)?.is_none() {
        sets.clear();
    }
    let chosen_by = if let ChosenBy::Project(file) = chosen_by { Some(file.into()) } else { None };
    let fed_input = output != Output::Captured && hush_run::is_fed_input();
    let (command, program, files) = (launch.argv.clone(), launch.program.clone().into(), request.files.clone());
    Ok((Run { command, program, sets, chosen_by, settings, files, output, fed_input }, launch))
}

impl RunRequest {
    /// The command alone, with its program found.
    pub(crate) fn launch(&self, context: &Context) -> Result<Launch, Failure> {
        let name = self.command.first().ok_or(ClientError::NoCommand)?;
        // It may have been deleted.
        let dir = context.in_dir(&context.dir)?.dir;
        Ok(Launch { program: hush_run::locate(name, &dir)?, argv: self.command.clone(), dir, ..Launch::default() })
    }
}

impl From<hush_run::Error> for Failure {
    fn from(cause: hush_run::Error) -> Self {
        use hush_run::Error::*;
        let error = Error::failed(&cause);
        match cause {
            NotFound(_) => Self::NotFound(error.hint("check its spelling and PATH; for shell syntax, use sh -c '…'")),
            NotExecutable { .. } => Self::NotExecutable(error.hint("check its permissions and its #! line")),
            NulInValue(name) | NotText(name) | ValueTooLarge(name) | EnvironmentTooLarge(name) => {
                Self::Other(error.hint(format!("pass it as a file: hush run --file {name}, or keep it in another set")))
            }
            File(_) => Self::Other(error.hint("check XDG_RUNTIME_DIR and TMPDIR, and the free space there")),
            Output(_) => Self::Other(error.hint("check where the output is sent, and the free space there")),
            System(_) => Self::Other(error.hint("check this user's limits on processes, open files and terminals")),
        }
    }
}

impl From<ClientError> for Failure {
    fn from(cause: ClientError) -> Self {
        Self::Other(cause.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::NotFound(error) | Failure::NotExecutable(error) | Failure::Other(error)) = failure;
        error
    }
}
