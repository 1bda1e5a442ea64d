//! Job control, in an interactive shell.

use crate::*;

struct Shell(Terminal);

impl Shell {
    fn start(machine: &Machine) -> Self {
        let shell = Self(Terminal::start(machine.program("bash").args(["--norc", "-i", "-b"]).env("PS1", "[\\#]$ ")));
        shell.0.screen.wait_for("[1]$ ");
        shell
    }

    /// Presses `keys`, and returns what is shown from then until `words` are.
    #[track_caller]
    fn expect(&self, keys: &str, words: &str) -> String {
        let before = self.0.screen.text().len();
        self.0.press(keys);
        self.0.screen.wait_until(|text| text[before..].contains(words))[before..].into()
    }
}

#[test]
fn ctrl_z_stops_the_command_and_fg_continues_it() {
    for setup in ["", "stty -icanon;"] {
        let machine = machine();
        write(&machine, "job", format!("{setup} echo $$ >pid; echo ready; read l; echo \"got $l $TOKEN\"; exit 5"));
        let shell = Shell::start(&machine);
        shell.expect("hush run -- sh job\r", "ready");
        assert!(shell.expect("\x1a", "[2]$ ").contains("Stopped"));
        let pid = std::fs::read_to_string(machine.dir().join("pid")).unwrap();
        assert_eq!(state(&pid), Some('T'));
        shell.expect("fg\r", "sh job\r\n");
        eventually("the command to continue", || state(&pid) != Some('T'));
        assert!(shell.expect("more\r", "[3]$ ").contains("got more [hush:TOKEN]"));
        shell.expect("echo status $?\r", "status 5");
    }
}

#[test]
fn last_bytes_that_could_begin_a_secret_are_shown_before_the_job_stops() {
    let machine = machine();
    write(&machine, "job", "printf 'leaving plu'; kill -TSTP $$");
    let shell = Shell::start(&machine);
    assert!(shell.expect("hush run -- sh job\r", "Stopped").contains("leaving plu"));
    shell.expect("fg\r", "[3]$ ");
}

#[test]
fn a_background_job_prints_and_leaves_the_keyboard_to_the_shell() {
    let machine = machine();
    write(&machine, "job", "echo \"ready $TOKEN\"; read l; echo \"got $l\"");
    let shell = Shell::start(&machine);
    shell.expect("hush run -- sh job &\r", "ready [hush:TOKEN]");
    shell.expect("echo $((6 * 7))th\r", "42th");
    shell.expect("fg\r", "sh job\r\n");
    shell.expect("mine\r", "got mine");
}

#[test]
fn a_background_job_that_takes_the_screen_stops_until_fg() {
    let machine = machine();
    write(&machine, "job", "stty raw -echo; echo drawn; head -c 1 | tr a-z A-Z; echo pressed");
    let shell = Shell::start(&machine);
    assert!(!shell.expect("hush run -- sh job &\r", "Stopped").contains("drawn"));
    shell.expect("fg\r", "drawn");
    shell.expect("k", "Kpressed");
}

#[test]
fn a_stopped_job_can_be_killed() {
    let machine = machine();
    let shell = Shell::start(&machine);
    shell.expect("hush run -- sh -c 'echo $((6 * 7))th; exec sleep 600'\r", "42th");
    shell.expect("\x1a", "[2]$ ");
    shell.expect("kill %1\r", "Terminated");
}

#[test]
fn a_shell_as_the_command_has_job_control_of_its_own() {
    let machine = machine();
    let shell = Shell::start(&machine);
    shell.expect("hush run -- env PS1=inner$((6 * 7)) bash --norc\r", "inner42");
    shell.expect("sh -c 'echo $((6 * 7))th; exec sleep 600'\r", "42th");
    assert!(shell.expect("\x1a", "inner42").contains("Stopped"));
    shell.expect("kill -9 %1; echo $TOKEN\r", "[hush:TOKEN]");
}

#[test]
fn closing_the_terminal_ends_the_command_or_at_least_its_input() {
    let machine = machine();
    for script in ["echo $$; exec sleep 600", "trap '' HUP; stty raw; echo $$; exec cat"] {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        let command = pty_process::blocking::Command::new(support::HUSH).env("HUSH_HOME", machine.hush_home());
        let mut hush = command.args(["run", "-s", "default", "sh", "-c", script]).spawn(pts).unwrap();
        let mut pid = String::new();
        std::io::BufRead::read_line(&mut std::io::BufReader::new(pty), &mut pid).unwrap();
        eventually("the command to end", || state(&pid).is_none());
        hush.wait().unwrap();
    }
}
