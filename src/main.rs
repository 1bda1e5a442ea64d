//! The `hush` program. It is also started as the keeper, and to confine a shield's command.

use std::process::ExitCode;

fn main() -> ExitCode {
    hush_run::build_if_started_to();
    hush_run::forbid_core_dumps();
    hush_keeper::background::serve_if_started_as_keeper();
    hush_cli::run()
}
