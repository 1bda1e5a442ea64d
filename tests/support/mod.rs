//! The real binary, in a home of its own, for black-box tests.

// Each test program uses a part of this module.
#![allow(dead_code)]

mod signals;
pub mod terminal;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use hush_approvals::{Asked, Refusal};
use hush_client::{Error, Kind};
use tempfile::TempDir;

pub const HUSH: &str = env!("CARGO_BIN_EXE_hush");

/// How long a test waits for an event before it fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The loader expands `$LIB`. The `faketime` program is not used, since it fails if a killed process had its id before.
const FAKETIME: &str = "/usr/$LIB/faketime/libfaketimeMT.so.1";

/// Waits for a state that no event announces.
#[track_caller]
pub fn eventually(what: &str, mut done: impl FnMut() -> bool) {
    eventually_found(what, || done().then_some(()));
}

#[track_caller]
pub fn eventually_found<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in: {text}");
}

/// A user on a machine with no screen, no D-Bus and an empty home.
pub struct Machine {
    dir: TempDir,
    env: Vec<(String, String)>,
}

impl Machine {
    pub fn new() -> Self {
        signals::stop_passing_on_ignored();
        Self { dir: TempDir::new().unwrap(), env: Vec::new() }
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Puts this machine's wall clock off by `offset`, such as `+8d`. It can be set again while programs run.
    pub fn with_clock(self, offset: &str) -> Self {
        let file = self.dir().join("clock").display().to_string();
        self.set_clock(offset);
        self.with_env("LD_PRELOAD", FAKETIME)
            .with_env("FAKETIME_TIMESTAMP_FILE", &file)
            .with_env("FAKETIME_NO_CACHE", "1")
            .with_env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
    }

    pub fn set_clock(&self, offset: &str) {
        std::fs::write(self.dir().join("next-clock"), offset).unwrap();
        std::fs::rename(self.dir().join("next-clock"), self.dir().join("clock")).unwrap();
    }

    /// The user's home, which is also the working directory.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn hush_home(&self) -> PathBuf {
        self.dir().join(".hush")
    }

    /// `program` in this machine's environment, with `hush` on its `PATH`.
    pub fn program(&self, program: &str) -> Command {
        let bin = Path::new(HUSH).parent().unwrap().display();
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap()))
            .env("HOME", self.dir())
            .env("LANG", "C.UTF-8")
            .env("DBUS_SYSTEM_BUS_ADDRESS", format!("unix:path={}/no-bus", self.dir().display()))
            // A Mac always has a screen, which hush leaves alone over SSH.
            .envs(cfg!(target_os = "macos").then_some(("SSH_TTY", "none")))
            .envs(self.env.clone())
            .current_dir(self.dir());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(HUSH);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        self.pipe(args, "")
    }

    pub fn pipe(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Finished {
        finish(&mut self.command(args), stdin.as_ref())
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(self.command(args).stdin(Stdio::null()))
    }
}

pub fn finish(command: &mut Command, stdin: &[u8]) -> Finished {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || pipe.write_all(stdin));
        Finished(child.wait_with_output().unwrap())
    })
}

pub struct Finished(pub Output);

impl Finished {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.0.stdout).into()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into()
    }

    /// Asserts success, and returns stdout.
    #[track_caller]
    pub fn ok(&self) -> String {
        self.exits(0, "").stdout()
    }

    /// Asserts the exit code, and that stderr says `words`.
    #[track_caller]
    pub fn exits(&self, code: i32, words: &str) -> &Self {
        assert_eq!(self.0.status.code(), Some(code), "stderr: {}", self.stderr());
        assert!(self.stderr().contains(words), "no {words:?} in stderr: {}", self.stderr());
        self
    }

    /// Asserts that the command ended with this error. Its wording is for the transcripts in `tests/cli` to hold.
    #[track_caller]
    pub fn fails_with(&self, error: impl Into<Error>) -> &Self {
        let error = error.into();
        let status = match error.kind() {
            Kind::Failed => 1,
            Kind::Usage => 2,
            Kind::Gone => 3,
            Kind::Refused | Kind::Cancelled => 4,
        };
        self.exits(status, &format!("error: {}\n", error.cause()))
    }

    /// The same for `hush run` and `hush shield`, which keep the usual statuses for their command.
    #[track_caller]
    pub fn refuses_to_run(&self, error: impl Into<Error>) -> &Self {
        self.exits(125, &format!("error: {}\n", error.into().cause()))
    }
}

pub fn denied_by(who: &str) -> Refusal {
    Refusal::Denied { by: who.into() }
}

/// Who was asked shows only in the hint.
pub fn timed_out() -> Refusal {
    Refusal::TimedOut { asked: Asked::Laptops, ignored: Vec::new() }
}

/// A process in the background, killed when dropped.
pub struct Running {
    pub child: Child,
    pub stdout: Stream,
    pub stderr: Stream,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = Stream::collect(child.stdout.take().unwrap());
        let stderr = Stream::collect(child.stderr.take().unwrap());
        Self { child, stdout, stderr }
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let (stdout, stderr) = (self.stdout.until_end(), self.stderr.until_end());
        Finished(Output { status: self.child.wait().unwrap(), stdout, stderr })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// What a pipe or terminal has given so far.
#[derive(Clone, Default)]
pub struct Stream(Arc<(Mutex<Collected>, Condvar)>);

#[derive(Default)]
struct Collected {
    bytes: Vec<u8>,
    ended: bool,
}

impl Stream {
    pub fn collect(source: impl Read + Send + 'static) -> Self {
        let stream = Self::default();
        let shared = stream.0.clone();
        std::thread::spawn(move || {
            let mut source = BufReader::new(source);
            loop {
                let chunk = source.fill_buf().unwrap_or_default();
                let length = chunk.len();
                let mut collected = shared.0.lock().unwrap();
                collected.bytes.extend(chunk);
                collected.ended = length == 0;
                shared.1.notify_all();
                if collected.ended {
                    return;
                }
                source.consume(length);
            }
        });
        stream
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.0.lock().unwrap().bytes).into()
    }

    /// Waits until `words` have appeared, and returns everything so far.
    #[track_caller]
    pub fn wait_for(&self, words: &str) -> String {
        self.wait_until(|text| text.contains(words))
    }

    #[track_caller]
    pub fn wait_until(&self, done: impl Fn(&str) -> bool) -> String {
        self.wait(|collected| collected.ended || done(&String::from_utf8_lossy(&collected.bytes)));
        let text = self.text();
        assert!(done(&text), "the output ended first: {text}");
        text
    }

    #[track_caller]
    pub fn first_line(&self) -> String {
        self.wait_for("\n").lines().next().unwrap().into()
    }

    #[track_caller]
    pub fn until_end(&self) -> Vec<u8> {
        self.wait(|collected| collected.ended)
    }

    #[track_caller]
    fn wait(&self, done: impl Fn(&Collected) -> bool) -> Vec<u8> {
        let (collected, changed) = &*self.0;
        let (collected, wait) = changed.wait_timeout_while(collected.lock().unwrap(), PATIENCE, |c| !done(c)).unwrap();
        let bytes = collected.bytes.clone();
        drop(collected);
        assert!(!wait.timed_out(), "still waiting, after: {}", String::from_utf8_lossy(&bytes));
        bytes
    }
}

/// `hush serve` on a free loopback port.
pub struct Server {
    pub url: String,
    pub process: Running,
    pub machine: Machine,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::start_on(Machine::new(), "127.0.0.1:0", flags)
    }

    pub fn start_on(machine: Machine, listen: &str, flags: &[&str]) -> Self {
        let process = machine.spawn(&[&["serve", "--listen", listen, "--data", "data"], flags].concat());
        Self { url: process.stdout.first_line(), process, machine }
    }

    /// `kill -9`, then the same port and data again.
    pub fn crash_and_restart(self, flags: &[&str]) -> Self {
        drop(self.process);
        let port = self.url.rsplit(':').next().unwrap();
        Self::start_on(self.machine, &format!("127.0.0.1:{port}"), flags)
    }

    /// A new machine that uses this server.
    pub fn user(&self) -> Machine {
        Machine::new().with_env("HUSH_BASE_URL", &self.url)
    }
}
