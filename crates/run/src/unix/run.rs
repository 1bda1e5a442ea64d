//! Standing in for the command: its streams, its signals and its place in job control.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hush_mask::{Masker, Secrets};
use rustix::process::{Signal, kill_process, kill_process_group};
use rustix::stdio::{stderr, stdin, stdout};

use super::console::{self, Console};
use super::keyboard::Keyboard;
use super::outlet::{EndedAt, Outlet};
use super::process::{Change, Process, Setup};
use super::redirects::{self, Redirects};
use super::signals::{self, Caught};
use super::sys;
use super::terminal::{self, Terminal};
use crate::{Confinement, Ending, Error, Launch, Outcome};

/// How long a stalled reader can keep hush alive after a signal to hush has killed the command.
const LAST_CALL: Duration = Duration::from_secs(2);

pub fn run(launch: Launch, caught: Caught) -> Result<Outcome, Error> {
    // On macOS the monitor cannot end while its terminal holds unread output. So on every path the
    // terminal is drained or closed before the monitor is waited for: `process` is dropped last.
    let mut process;
    let pty = Terminal::find().map(|terminal| Pty::new(terminal, launch.confinement.as_deref())).transpose()?;
    let mut redirects = Redirects::default();
    let on_terminal = |stream| pty.as_ref().filter(|pty| pty.terminal.serves(stream)).map(|pty| pty.slave.try_clone());
    let mut output = |stream| match on_terminal(stream) {
        Some(slave) => slave.map(Stdio::from),
        None if !launch.masks_anything() || redirects::leads_nowhere(stream) => Ok(Stdio::inherit()),
        None => redirects.to(stream).map(Stdio::from),
    };
    let input = on_terminal(stdin()).transpose()?.map_or_else(Stdio::inherit, Stdio::from);
    let stdio = [input, output(stdout())?, output(stderr())?];
    process =
        Process::start(&launch, Setup { stdio, terminal: pty.as_ref().map(|pty| pty.slave.as_fd()), sweep: false })?;

    let (secrets, ended) = (launch.into_secrets(), Arc::new(EndedAt::new()));
    let pumps = redirects.start(&secrets, &ended)?;
    let console = pty.map(|pty| pty.into_console(secrets)).transpose()?;
    let mut proxy = Proxy { process: &process, had_terminal: console.is_some(), console, relayed: Vec::new() };
    let ending = proxy.supervise(&caught, &ended);
    ended.get_or_init(Instant::now);

    let Proxy { mut console, relayed, .. } = proxy;
    let by_key = console.as_mut().is_some_and(Console::close_keyboard);
    match ending {
        Ok(_) => process.release(),
        Err(_) => process.abandon(),
    }
    // With the terminal restored and the files in the monitor's care, a signal may end hush itself.
    drop(caught);
    let killed =
        matches!(ending, Ok(Ending::Signalled(cause)) if relayed.iter().any(|signal| signal.as_raw() == cause));
    let patience = if killed { LAST_CALL } else { Duration::MAX };
    console.iter_mut().try_for_each(|console| console.drain(&ended, patience)).map_err(Error::Output)?;
    let alteration = pumps.finish(patience).map_err(Error::Output)?;
    // This may fork, so it comes after the pumps' threads, which may hold a lock of the masker's.
    console.map_or(Ok(()), Console::finish).map_err(Error::Output)?;
    let ending = ending?;
    let interrupted_alone = by_key && !killed && matches!(ending, Ending::Signalled(libc::SIGINT | libc::SIGQUIT));
    Ok(Outcome { ending, alteration, interrupted_alone })
}

/// A terminal for the command, like the user's.
struct Pty {
    terminal: Terminal,
    master: OwnedFd,
    slave: OwnedFd,
    keyboard: Keyboard,
}

impl Pty {
    fn new(mut terminal: Terminal, confinement: Option<&Confinement>) -> io::Result<Self> {
        // A command can put keys into its own terminal, and a confined one must not reach the shell that way.
        terminal.takes_keys_back = confinement.is_none();
        let master = confinement.map_or_else(terminal::open_master, Confinement::open_terminal)?;
        let slave = terminal::open_slave(&master)?;
        console::copy_size(&terminal, &slave);
        let alone = terminal.serves(stdin()) && terminal.serves(stdout());
        let keyboard = Keyboard::new(&terminal, terminal::open_slave(&master)?, alone);
        Ok(Self { terminal, master, slave, keyboard })
    }

    fn into_console(self, secrets: Secrets) -> io::Result<Console> {
        Ok(Console::new(self.terminal, Outlet::new(self.master, Masker::for_display(secrets))?, self.keyboard))
    }
}

struct Proxy<'a> {
    process: &'a Process,
    console: Option<Console>,
    had_terminal: bool,
    /// The kinds of signal passed on so far.
    relayed: Vec<Signal>,
}

impl Proxy<'_> {
    fn supervise(&mut self, caught: &Caught, ended: &EndedAt) -> io::Result<Ending> {
        loop {
            let events: [BorrowedFd; 2] = [caught.as_fd(), self.process.as_fd()];
            match &mut self.console {
                Some(console) => console.turn(ended, &events)?,
                None => sys::wait(&events, &[], None)?,
            }
            self.console.take_if(|console| console.is_hung_up());
            while let Some(signal) = caught.next() {
                self.relay(signal);
            }
            match self.process.change()? {
                Some(Change::Ended(ending)) => return Ok(ending),
                Some(Change::Stopped) => self.stop_too(ended)?,
                None => {}
            }
        }
    }

    fn relay(&mut self, signal: Signal) {
        let command = self.process.id;
        _ = match (signal, &mut self.console) {
            (Signal::WINCH, Some(console)) => return console.resize(),
            (Signal::INT | Signal::QUIT | Signal::TSTP, Some(console)) => {
                console.discard_keys();
                kill_process_group(console.foreground().unwrap_or(command), signal)
            }
            (Signal::HUP, _) if self.had_terminal => kill_process_group(command, signal),
            // These tell a server to reload or reopen its logs, and would kill its workers.
            (Signal::HUP | Signal::USR1 | Signal::USR2 | Signal::ALARM | Signal::WINCH, _) => {
                kill_process(command, signal)
            }
            _ => kill_process_group(command, signal),
        };
        if !self.relayed.contains(&signal) {
            self.relayed.push(signal);
        }
    }

    /// Stops this job as the command has stopped, and continues the command when the job is continued.
    fn stop_too(&mut self, ended: &EndedAt) -> io::Result<()> {
        let was_relayed = self.relayed.extract_if(.., |signal| *signal == Signal::TSTP).count() > 0;
        match &mut self.console {
            Some(console) => console.pause(ended)?,
            // Whoever stopped it directly will continue it directly.
            None if !was_relayed => return Ok(()),
            None => {}
        }
        // A stop that began on the command's terminal has yet to reach the rest of the job.
        signals::suffer(libc::SIGTSTP, !was_relayed);
        self.console.iter().for_each(Console::resize);
        _ = kill_process_group(self.process.id, Signal::CONT);
        Ok(())
    }
}
