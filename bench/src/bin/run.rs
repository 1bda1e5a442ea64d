//! `hush run`: start-up against bare `true`, and masking against `cat`, beside sops and dotenvx.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use hush_bench::{Goal, Machine, Memory, Mode, Report, Result, Server, hush, installed, median, time};

const MEGABYTE: usize = 1_000_000;

fn main() -> ExitCode {
    hush_bench::main("Running a command, against `true` and `cat`", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let user = Machine::new(&Server::hush(&["serve"])?)?;
    let bench = Bench { home: &user.path(""), mode, log_mb: if mode.quick { 50 } else { 200 } };
    bench.prepare()?;
    let twenty = bench.run(&["-s", "twenty"])?;
    bench.start_up(report, "20 secrets", &twenty, Goal::AtMost(8.0))?;
    bench.masking(report, "20 secrets", &twenty, "log", Goal::AtLeast(0.5))?;
    bench.masking(
        report,
        "none: a second `cat` in between",
        &words(&["sh", "-c", r#""$@" | cat"#, "sh"]),
        "log",
        Goal::None,
    )?;
    for (name, options, goal) in [
        ("20 secrets and 3 short ones", &["-s", "twenty", "-s", "short"][..], Goal::AtLeast(0.5)),
        ("1,000 secrets", &["-s", "thousand"], Goal::AtLeast(0.5)),
        ("a 1 MiB value", &["-s", "large", "--file", "LARGE"], Goal::None),
    ] {
        bench.start_up(report, name, &bench.run(options)?, Goal::None)?;
        bench.masking(report, name, &bench.run(options)?, "log", goal)?;
    }
    // The masker is built when the first output arrives.
    for (name, wrapper) in [("20 secrets", &twenty), ("1,000 secrets", &bench.run(&["-s", "thousand"])?)] {
        let (wrapped, bare) = bench.compare(wrapper, &["echo", "a line"])?;
        report.ratio(&format!("Printing one line, {name}, ms"), wrapped, bare, Goal::None);
    }
    bench.masking(report, "20 secrets, escapes in each line", &twenty, "escaped", Goal::None)?;
    bench.repetition(report, &twenty)?;
    for (name, script) in [("1 MB", "head -c 1000000 log"), ("the whole log", "cat log")] {
        report.value(&format!("Peak RSS masking {name}, MiB"), bench.peak_rss_mib(&twenty, script)?, Goal::None);
    }
    user.time_typing("vault protect")?;
    user.time_typing("unlock")?;
    bench.masking(report, "1,000 through the keeper", &bench.run(&["-s", "thousand"])?, "log", Goal::AtLeast(0.5))?;
    user.output("lock")?;
    bench.sops(report)?;
    bench.dotenvx(report)
}

struct Bench<'a> {
    home: &'a Path,
    mode: Mode,
    log_mb: usize,
}

/// A way to run a command with secrets: a program and its arguments, less that command.
type Wrapper = Vec<String>;

impl Bench<'_> {
    fn prepare(&self) -> Result {
        let mut noise = Noise(1);
        let sets = [
            ("twenty", noise.dotenv(20)),
            ("thousand", noise.dotenv(1000)),
            ("short", "DB_PASSWORD=app\nMAIL_PASSWORD=shop\nPIN=482913\n".into()),
            ("repetitive", format!("SAME_KEY={0}\nNEAR_KEY={0}b\n", "a".repeat(1000))),
        ];
        for (set, dotenv) in sets {
            let file = format!("{set}.env");
            fs::write(self.home.join(&file), dotenv)?;
            time(hush(self.home)?.args(["vault", "import", &file, "--set", set, "--rule", "open"]), b"")?;
        }
        time(
            hush(self.home)?.args(["vault", "add", "large/LARGE", "--rule", "open"]),
            noise.token(1 << 20).as_bytes(),
        )?;
        let log = noise.log();
        let escaped = log.replace(" id=", r#" \"id\"%3D"#);
        let repeated = ["a".repeat(500_000), format!("{}\n", "a".repeat(79)).repeat(MEGABYTE / 80)].concat();
        for (file, text) in [("log", log), ("escaped", escaped), ("repeated", repeated)] {
            fs::write(self.home.join(file), text[..MEGABYTE].repeat(self.log_mb))?;
        }
        Ok(())
    }

    fn run(&self, options: &[&str]) -> Result<Wrapper> {
        let program = hush(self.home)?.get_program().to_string_lossy().into_owned();
        Ok(words(&[&[&program, "run"], options, &["--"]].concat()))
    }

    fn command(&self, wrapper: &[String], command: &[&str]) -> Command {
        let line = [wrapper, &words(command)].concat();
        let mut command = Command::new(&line[0]);
        command.args(&line[1..]).env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.home).env("SOPS_AGE_KEY_FILE", "age.key").current_dir(self.home);
        command
    }

    /// Median milliseconds of `command` wrapped and bare, in turn. Slow wrappers get fewer runs.
    fn compare(&self, wrapper: &[String], command: &[&str]) -> Result<(f64, f64)> {
        let once =
            || Ok((time(&mut self.command(wrapper, command), b"")?, time(&mut self.command(&[], command), b"")?));
        let (warm_up, _) = once()?;
        let runs = ((self.mode.runs as f64 * 200.0 / warm_up) as usize).clamp(self.mode.runs, 200);
        let (wrapped, bare): (Vec<_>, Vec<_>) = (0..runs).map(|_| once()).collect::<Result<_>>()?;
        Ok((median(wrapped), median(bare)))
    }

    fn start_up(&self, report: &mut Report, name: &str, wrapper: &[String], goal: Goal) -> Result {
        let (wrapped, bare) = self.compare(wrapper, &["true"])?;
        report.ratio(&format!("Start-up, {name}, ms"), wrapped, bare, goal);
        Ok(())
    }

    fn masking(&self, report: &mut Report, name: &str, wrapper: &[String], file: &str, goal: Goal) -> Result {
        let (wrapped, bare) = self.compare(wrapper, &["cat", file])?;
        let rate = |ms| self.log_mb as f64 * 1e3 / ms;
        report.ratio(&format!("Masking, {name}, MB/s"), rate(wrapped), rate(bare), goal);
        Ok(())
    }

    /// Output that matches, or nearly matches, a secret at every byte, against the usual case.
    fn repetition(&self, report: &mut Report, usual: &[String]) -> Result {
        let (repetitive, _) = self.compare(&self.run(&["-s", "repetitive"])?, &["cat", "repeated"])?;
        let (usual, _) = self.compare(usual, &["cat", "log"])?;
        report.ratio("Masking repetitive secrets, against 20 usual ones, ms", repetitive, usual, Goal::AtMost(10.0));
        Ok(())
    }

    /// The command looks up hush, the parent of its parent, when it has written everything.
    fn peak_rss_mib(&self, wrapper: &[String], script: &str) -> Result<f64> {
        let script = format!("{script}; cat /proc/$(($(ps -o ppid= -p $PPID)))/status >status");
        time(&mut self.command(wrapper, &["sh", "-c", &script]), b"")?;
        Ok(Memory::parse(&fs::read_to_string(self.home.join("status"))?)?.peak_rss)
    }

    fn sops(&self, report: &mut Report) -> Result {
        if !installed("sops") || !installed("age-keygen") {
            return Ok(());
        }
        let encrypt = "age-keygen -o age.key && sops encrypt --age $(age-keygen -y age.key) twenty.env >sops.env";
        time(&mut self.command(&[], &["sh", "-c", encrypt]), b"")?;
        self.start_up(report, "sops with 20 secrets", &words(&["sops", "exec-env", "sops.env"]), Goal::None)
    }

    fn dotenvx(&self, report: &mut Report) -> Result {
        if !installed("dotenvx") {
            return Ok(());
        }
        time(&mut self.command(&[], &["dotenvx", "encrypt", "-f", "twenty.env"]), b"")?;
        let run = words(&["dotenvx", "run", "--quiet", "--redact", "-f", "twenty.env", "--"]);
        self.start_up(report, "dotenvx with 20 secrets", &run, Goal::None)?;
        self.masking(report, "dotenvx with 20 secrets", &run, "log", Goal::None)
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// Repeatable made-up data, from a linear congruential generator.
struct Noise(u64);

impl Noise {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn token(&mut self, length: usize) -> String {
        const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
        (0..length).map(|_| char::from(ALPHABET[self.below(ALPHABET.len())])).collect()
    }

    /// Keys, URLs and passwords. The shortest value that is not a word sets the masker's pace, so some have 8 bytes.
    fn dotenv(&mut self, count: usize) -> String {
        let mut line = |n| match n % 4 {
            0 => format!("KEY_{n}=sk_live_{}\n", self.token(32)),
            1 => format!("URL_{n}=postgres://app:{}@db.example.com:5432/shop\n", self.token(16)),
            2 => format!("TOKEN_{n}={}/{}+=\n", self.token(20), self.token(19)),
            _ => format!("PASSWORD_{n}={}\n", self.token(8)),
        };
        (0..count).map(&mut line).collect()
    }

    /// A megabyte of a server's log.
    fn log(&mut self) -> String {
        const EVENTS: [&str; 4] = [
            "INFO  request completed method=GET path=/api/orders status=200",
            "DEBUG cache lookup for the application's session store missed",
            "WARN  slow query on postgres: SELECT * FROM items WHERE owner = $1",
            "INFO  job finished",
        ];
        let mut log = String::new();
        while log.len() < MEGABYTE {
            let (second, event, took) = (self.below(60), EVENTS[self.below(4)], self.below(900));
            _ = writeln!(log, "2027-01-02T09:41:{second:02}Z {event} id={} took={took}ms", self.token(12));
        }
        log
    }
}
