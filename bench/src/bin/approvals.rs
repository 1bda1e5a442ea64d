//! Each command of approvals. A shell script stands in for the dialog, and its time is counted too.

use std::io::{BufRead, BufReader};
use std::process::{Child, ExitCode, Stdio};
use std::time::Instant;

use hush_bench::{Machine, Mode, Report, Result, Server, ms_since};
use serde_json::json;

fn main() -> ExitCode {
    hush_bench::main("Approvals, in ms", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let server = Server::hush(&["serve", "--data", "data"])?;
    let paired = || -> Result<(Machine, Machine, f64)> {
        let (requester, laptop) = (Machine::new(&server)?, Machine::new(&server)?);
        laptop.press("Allow once")?;
        let milliseconds = pair(&server, &requester, &laptop)?;
        Ok((requester, laptop, milliseconds))
    };
    report.median("`pair` and `accept`", mode.runs, |_| Ok(paired()?.2))?;
    report.median("`rm`", mode.runs, |_| paired()?.1.time("approvals rm box", b""))?;

    // The larger set is about the most that can be forwarded.
    for (secrets, lines) in [(10, 1), (400, 100)] {
        let (requester, laptop, _) = paired()?;
        for machine in [&requester, &laptop] {
            machine.dotenv(secrets)?;
            machine.output("vault import .env")?;
        }
        let _listener = Background(laptop.command("approvals listen --biometry off")?.stderr(Stdio::null()).spawn()?);
        let event = json!({ "tool_name": "Bash", "tool_input": { "command": "x".repeat(200 * lines) } }).to_string();
        let mut row = |name: &str, machine: &Machine, line: &str, stdin: &str| {
            report.median(name, mode.runs, |_| machine.time(line, stdin.as_bytes()))
        };
        row("`ask`, on this screen", &laptop, "approvals ask deploy", "")?;
        row("`ask`, through the relay", &requester, "approvals ask deploy", "")?;
        row(&format!("`hook`, through the relay, {} B", event.len()), &requester, "approvals hook", &event)?;
        row(&format!("`run`, on this screen, {secrets} secrets"), &laptop, "run -- true", "")?;
        row(&format!("`run`, through the relay, {secrets} secrets"), &requester, "run -- true", "")?;
        row("`share`", &laptop, "approvals share box default", "")?;
        row(&format!("`run`, forwarded, {secrets} secrets"), &requester, "run -s laptop:default -- true", "")?;
        laptop.press("Allow for 15 min")?;
        laptop.time("run -- true", b"")?;
        laptop.press("Deny")?;
        row(&format!("`run`, under a grant, {secrets} secrets"), &laptop, "run -- true", "")?;
        for command in ["ls", "grants", "revoke"] {
            row(&format!("`{command}`"), &laptop, &format!("approvals {command}"), "")?;
        }
        report.median("`app`", mode.runs, |run| laptop.time(&format!("approvals app app{run}"), b""))?;
    }
    Ok(())
}

/// Milliseconds from the start of `pair` until both sides have ended.
fn pair(server: &Server, requester: &Machine, laptop: &Machine) -> Result<f64> {
    let start = Instant::now();
    let mut command = requester.command(&format!("approvals pair --relay {} --name box", server.url()))?;
    let mut pairing = Background(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let mut code = String::new();
    BufReader::new(pairing.0.stdout.as_mut().ok_or("no stdout")?).read_line(&mut code)?;
    laptop.time("approvals accept --name laptop", code.as_bytes())?;
    if pairing.0.wait()?.success() { Ok(ms_since(start)) } else { Err("pairing failed".into()) }
}

/// A process that is ended when this is dropped.
struct Background(Child);

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
