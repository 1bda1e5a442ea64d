//! A protected vault that is unlocked: `hush run` under a grant against bare `true`, and the keeper at rest.

use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{fs, thread};

use hush_bench::{Goal, Machine, Memory, Mode, Report, Result, Server, median, time};

/// Longer than the keeper waits before it gives memory back.
const REST: Duration = Duration::from_secs(3);

fn main() -> ExitCode {
    hush_bench::main("The keeper", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let user = Machine::new(&Server::hush(&["serve"])?)?;
    for secrets in [20, 1000] {
        user.dotenv(secrets)?;
        user.output(&format!("vault import .env --set set{secrets}"))?;
    }
    user.time_typing("vault protect")?;
    report.value("`unlock`, ms", user.time_typing("unlock")?.0, Goal::None);
    let status: serde_json::Value = serde_json::from_str(&user.output("status --json")?)?;
    let keeper = |file| fs::read_to_string(format!("/proc/{}/{file}", status["keeper"]["pid"]));
    user.time_typing("allow -s set20 -s set1000 --dir .")?;

    let beside_true = |line: &str| -> Result<(f64, f64)> {
        let pair = |_| Ok((user.time(line, b"")?, time(&mut Command::new("true"), b"")?));
        let (hush, bare) = (0..mode.runs * 10).map(pair).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        Ok((median(hush), median(bare)))
    };
    let (twenty, bare) = beside_true("run -s set20 -- true")?;
    report.ratio("Start-up under a grant, 20 secrets, ms", twenty, bare, Goal::AtMost(8.0));
    report.value("The same with 1,000, ms", beside_true("run -s set1000 -- true")?.0, Goal::AtMost(50.0));
    report.value("`status`, ms", beside_true("status")?.0, Goal::None);

    report.value("RSS right after all that, MiB", Memory::parse(&keeper("status")?)?.rss, Goal::None);

    let after_a_rest = |_| {
        thread::sleep(REST);
        user.time("run -s set20 -- true", b"")
    };
    report.median("Start-up after a rest, 20 secrets, ms", mode.runs, after_a_rest)?;
    user.time("run -s set1000 -- true", b"")?;
    thread::sleep(REST);
    let nanoseconds = || Result::Ok(keeper("schedstat")?.split(' ').next().unwrap_or_default().parse::<f64>()?);
    let before = nanoseconds()?;
    thread::sleep(mode.duration);
    report.value("CPU at rest, µs a second", (nanoseconds()? - before) / 1e3 / mode.duration.as_secs_f64(), Goal::None);
    let memory = Memory::parse(&keeper("status")?)?;
    report.value("RSS at rest, MiB", memory.rss, Goal::AtMost(10.0));
    report.value("Of that, not program files, MiB", memory.own, Goal::None);
    user.output("lock").map(drop)
}
