//! `hush run`.

use std::ffi::OsString;
use std::process::ExitCode;

use hush_client::Error;
use hush_client::run::{Ending, Failure, Outcome, RunRequest, Signals, run};
use hush_run::Harm;

use super::choice::Sets;
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(Run),
}

/// Run a command with secrets in its environment, and masked in its output
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hush run -- npm test
  hush run -e staging --env PORT=3001 -- npm start
  hush run -s shop -s shop-dev -- ./server
  hush run -s prod --file KUBECONFIG -- kubectl get pods
  hush run -s laptop:prod -- ./deploy
  hush run -- sh -c 'psql \"$DATABASE_URL\"'

The exit status is the command's; or 125 if hush failed or was refused, 126 if the
command cannot be executed, and 127 if it was not found. It is 125 too, once the
command has finished, if masking changed binary output or a file written with >.")]
pub struct Run {
    #[command(flatten)]
    sets: Sets,
    /// Set this for one run, over the sets. It is shown and not masked, so give no secret
    #[arg(long = "env", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Give this secret as the path of a private file, which is gone afterwards
    #[arg(long = "file", value_name = "NAME")]
    files: Vec<String>,
    /// Set HUSH_ENV_FILE to a file that names the variables, for Compose's env_file or `docker run --env-file`
    #[arg(long)]
    env_file: bool,
    /// Leave secrets in the output; the approval says so
    #[arg(long)]
    no_mask: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Command {
    pub fn run(self) -> ExitCode {
        let Self::Run(run) = self;
        conclude(run.start())
    }
}

impl Run {
    fn start(self) -> Result<Outcome, Failure> {
        let signals = Signals::inherited();
        let Self { sets, settings, files, env_file, no_mask, command } = self;
        let request = RunRequest { command, sets: sets.into(), settings, files, env_file };
        run(&terminal::even_if_shielded()?, &request, !no_mask, signals)
    }
}

/// Ends as the command did, or as a shell would that could not run it.
pub fn conclude(outcome: Result<Outcome, Failure>) -> ExitCode {
    let (code, error) = match outcome {
        Ok(outcome) => return end_like(&outcome),
        Err(Failure::Other(error)) => (125, error),
        Err(Failure::NotExecutable(error)) => (126, error),
        Err(Failure::NotFound(error)) => (127, error),
    };
    terminal::report(&error);
    ExitCode::from(code)
}

fn end_like(outcome: &Outcome) -> ExitCode {
    match &outcome.alteration {
        None => {}
        Some(masks) if masks.harm == Harm::PerhapsNone => terminal::note(&format!("{masks}; {}", masks.remedy())),
        Some(damage) => {
            // Even a status of failure gives way, since some mean success: `diff` exits with 1 after a good patch.
            let status = if let Ending::Exited(code) = outcome.ending { Some(code) } else { None };
            let ran = status.map_or("the command ran".into(), |code| format!("the command ran and exited with {code}"));
            terminal::report(&Error::failed(format!("{ran}, but {damage}")).hint(damage.remedy()));
            if status.is_some() {
                return ExitCode::from(125);
            }
        }
    }
    match outcome.ending {
        // Not an `ExitCode`, which is too narrow for those of Windows.
        Ending::Exited(code) => std::process::exit(code),
        Ending::Signalled(signal) => hush_run::exit_by_signal(signal, outcome.interrupted_alone),
        Ending::TimedOut => ExitCode::from(125),
    }
}
