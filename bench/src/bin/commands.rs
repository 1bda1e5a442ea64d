//! Each everyday command, on a small and a large input.

use std::cell::Cell;
use std::fs;
use std::process::{Command, ExitCode};

use hush_bench::{Goal, Mode, Report, Result, Server, hush, median, pairs, time};

fn main() -> ExitCode {
    hush_bench::main("Commands, in ms", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let server = Server::hush(&[["serve", "--data", "data"].as_slice(), &pairs::RAISED_LIMIT].concat())?;
    for (secrets, bytes) in [(10, 200), (1000, 1 << 20)] {
        let home = tempfile::tempdir()?;
        let dotenv: String = (0..secrets).map(|n| format!("KEY_{n}=plum-fern-{n:030}\n")).collect();
        fs::write(home.path().join(".env"), dotenv)?;
        let value = vec![b'x'; bytes];
        // `#` stands for the number of the run, so that each run has names of its own.
        let run = Cell::new(0);
        let command = |line: &str| -> Result<Command> {
            let mut command = hush(home.path())?;
            command.args(line.replace('#', &run.get().to_string()).split(' ')).env("HUSH_BASE_URL", server.url());
            Ok(command)
        };
        let link_from = |line| -> Result<Vec<u8>> { Ok(command(line)?.output()?.stdout) };
        let mut row = |line: &str, size: &str, stdin: &dyn Fn() -> Result<Vec<u8>>| -> Result {
            let timed = (0..mode.runs).map(|number| {
                run.set(number);
                time(&mut command(line)?, &stdin()?)
            });
            let milliseconds = median(timed.collect::<Result<Vec<_>>>()?);
            report.value(&format!("`{}`, {size}", line.replace('#', "")), milliseconds, Goal::None);
            Ok(())
        };
        let (many, large) = (&format!("{secrets} secrets"), &format!("{bytes} B"));
        let (nothing, the_value) = (&|| Ok(Vec::new()), &|| Ok(value.clone()));
        row("vault import .env --set set# --rule open", many, nothing)?;
        row("vault export set#", many, nothing)?;
        row("vault ls", &format!("{} secrets", secrets * mode.runs), nothing)?;
        row("send --from set#/", many, nothing)?;
        row("open --save copy#/", many, &|| link_from("send --from set#/"))?;
        row("vault add set#/ONE", large, the_value)?;
        row("vault get set#/ONE", large, nothing)?;
        row("send", large, the_value)?;
        row("open", large, &|| link_from("send --from set#/ONE"))?;
        row("vault rm set#/", many, nothing)?;
        row("ask NAME# --no-wait", "1 name", nothing)?;
        row("links ls", &format!("{} links", 5 * mode.runs), nothing)?;
        row("log", "all of the above", nothing)?;
    }
    Ok(())
}
