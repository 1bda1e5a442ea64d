//! Commands on Windows: output goes through pipes, and the console delivers Ctrl-C by itself.

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use hush_mask::Masker;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use zeroize::Zeroizing;

use crate::alteration::{Alteration, Destination};
use crate::{CaptureHandle, Ending, Error, Launch, Outcome};

/// How long to wait, once the command has ended, for processes that it left behind to stop writing.
const LINGER: Duration = Duration::from_millis(250);

/// Reads queued for the masker.
const QUEUE: usize = 4;

#[derive(Clone, Copy)]
pub struct Signals;

impl Signals {
    pub fn inherited() -> Self {
        Self
    }

    pub fn restore_nohup(self) {}

    pub fn catch(self) -> io::Result<Caught> {
        leave_keys_to_command(true).map(|()| Caught(()))
    }
}

/// Until this is dropped, Ctrl-C and Ctrl-Break do not end hush: the command may live on, as a REPL does.
pub struct Caught(());

impl Caught {
    pub fn terminate() {}
}

impl Drop for Caught {
    fn drop(&mut self) {
        _ = leave_keys_to_command(false);
    }
}

/// By a handler, since the command would inherit the flag that ignores Ctrl-C.
#[allow(unsafe_code)]
fn leave_keys_to_command(on: bool) -> io::Result<()> {
    extern "system" fn is_handled(event: u32) -> i32 {
        matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT).into()
    }
    // SAFETY: the handler touches nothing, so it may run on any thread.
    match unsafe { SetConsoleCtrlHandler(Some(is_handled), on.into()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Windows writes no dump unless an administrator has asked for them.
pub fn forbid_core_dumps() {}

pub fn exit_by_signal(signal: i32, _with_group: bool) -> ! {
    std::process::exit(128 + signal)
}

pub fn is_fed_input() -> bool {
    !io::stdin().is_terminal()
}

pub fn is_in_memory(_: &Path) -> bool {
    false
}

pub fn run(launch: Launch, _caught: Caught) -> Result<Outcome, Error> {
    let destinations = [
        (!io::stdout().is_terminal()).then(|| stdout_destination().unwrap_or(Destination::Other)),
        (!io::stderr().is_terminal()).then_some(Destination::Other),
    ];
    let output = if launch.masks_anything() { Stdio::piped } else { Stdio::inherit };
    let stdio = [Stdio::inherit(), output(), output()];
    let (ending, maskers) =
        supervise(launch, stdio, [&mut io::stdout(), &mut io::stderr()], destinations.map(|to| to.is_none()), || {
            false
        })?;
    let alterations = maskers.iter().zip(destinations).filter_map(|(masker, to)| Alteration::of(masker, to?));
    Ok(Outcome { ending, alteration: alterations.reduce(Alteration::worst), interrupted_alone: false })
}

/// Fails for a pipe or a device, which has no identity as a file.
fn stdout_destination() -> io::Result<Destination> {
    let stdout = same_file::Handle::stdout()?;
    let file = stdout.as_file().metadata()?;
    let is_shared = same_file::Handle::stderr().is_ok_and(|stderr| stderr == stdout);
    // `>>` leaves no mark on the handle, so a file that has contents is taken to be appended to.
    Ok(if file.is_file() && file.len() == 0 && !is_shared { Destination::OwnFile } else { Destination::Other })
}

pub fn capture(launch: Launch, timeout: Duration, handle: &CaptureHandle) -> Result<(Ending, usize), Error> {
    let (started, [mut stdout, mut stderr]) = (Instant::now(), handle.sinks());
    let is_over = || handle.is_stopped() || started.elapsed() >= timeout;
    let (ending, maskers) = supervise(
        launch,
        [Stdio::null(), Stdio::piped(), Stdio::piped()],
        [&mut stdout, &mut stderr],
        [true; 2],
        is_over,
    )?;
    Ok((ending, maskers.iter().map(Masker::masks).sum()))
}

fn supervise(
    launch: Launch,
    [stdin, stdout, stderr]: [Stdio; 3],
    mut sinks: [&mut dyn Write; 2],
    displayed: [bool; 2],
    is_over: impl Fn() -> bool,
) -> Result<(Ending, [Masker; 2]), Error> {
    let staged = launch.stage()?;
    let mut command = Command::new(&launch.program);
    command.args(launch.argv.iter().skip(1)).current_dir(&launch.dir).stdin(stdin).stdout(stdout).stderr(stderr);
    for name in launch.not_inherited() {
        command.env_remove(name);
    }
    for (name, value) in &staged.environment {
        command.env(name, str::from_utf8(value).map_err(|_| Error::NotText(name.clone()))?);
    }
    let mut tree = Tree(command.spawn().map_err(|cause| launch.explain(cause))?);
    let (sender, chunks) = mpsc::sync_channel(QUEUE);
    tree.0.stdout.take().into_iter().for_each(|pipe| forward(0, pipe, sender.clone()));
    tree.0.stderr.take().into_iter().for_each(|pipe| forward(1, pipe, sender.clone()));
    drop(sender);
    let secrets = launch.into_secrets();
    let mut maskers =
        displayed.map(|shown| if shown { Masker::for_display(secrets.clone()) } else { Masker::new(secrets.clone()) });
    let mut show = |stream: usize, bytes: &[u8]| {
        sinks[stream].write_all(bytes).and_then(|()| sinks[stream].flush()).map_err(Error::Output)
    };
    // Time spent on a slow reader is not counted, so that it loses nothing.
    let (mut ending, mut lingered) = (None, Duration::ZERO);
    let ending = loop {
        let waiting = Instant::now();
        let chunk = chunks.recv_timeout(CaptureHandle::INTERVAL);
        lingered += if ending.is_some() { waiting.elapsed() } else { Duration::ZERO };
        match (chunk, ending) {
            (Ok((stream, chunk)), _) => show(stream, maskers[stream].push(&chunk))?,
            (Err(RecvTimeoutError::Timeout), _) => {
                (0..2).try_for_each(|stream| show(stream, maskers[stream].idle()))?
            }
            (Err(RecvTimeoutError::Disconnected), Some(ending)) => break ending,
            (Err(RecvTimeoutError::Disconnected), None) => thread::sleep(Duration::from_millis(5)),
        }
        match ending {
            Some(ending) if lingered >= LINGER => break ending,
            Some(_) => {}
            None if is_over() => ending = Some(tree.end()),
            None => ending = tree.0.try_wait()?.map(|status| Ending::Exited(status.code().unwrap_or(1))),
        }
    };
    (0..2).try_for_each(|stream| show(stream, maskers[stream].finish()))?;
    Ok((ending, maskers))
}

fn forward(stream: usize, mut pipe: impl Read + Send + 'static, chunks: mpsc::SyncSender<(usize, Zeroizing<Vec<u8>>)>) {
    thread::spawn(move || {
        let mut buffer = Zeroizing::new(vec![0; 64 * 1024]);
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if chunks.send((stream, Zeroizing::new(buffer[..length].to_vec()))).is_err() {
                return;
            }
        }
    });
}

/// A command and its descendants, ended when dropped if the command still runs.
struct Tree(Child);

impl Tree {
    fn end(&mut self) -> Ending {
        if let Ok(None) = self.0.try_wait() {
            _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.0.id().to_string()]).output();
            _ = self.0.kill();
        }
        Ending::TimedOut
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}
