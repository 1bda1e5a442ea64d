//! Captured commands.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use hush_run::{CaptureHandle, Captured, Ending, Launch, Variable};
use zeroize::Zeroizing;

const FOREVER: Duration = Duration::MAX;

fn launch(dir: &Path, script: &str) -> Launch {
    let value = Zeroizing::new(b"plumfern-7391".to_vec());
    Launch {
        program: hush_run::locate("sh".as_ref(), dir).unwrap(),
        argv: ["sh", "-c", script].map(Into::into).into(),
        dir: dir.into(),
        variables: vec![Variable { name: "TOKEN".into(), value, masked: true, as_file: false }],
        ..Launch::default()
    }
}

fn capture(script: &str, timeout: Duration) -> Captured {
    launch(Path::new("/"), script).capture(timeout, &CaptureHandle::default()).unwrap().unwrap()
}

fn wait_until(holds: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        holds()
    });
    assert!(held, "it never came about");
}

fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    matches!(state.trim_ascii(), [] | [b'Z', ..])
}

#[test]
fn streams_are_masked_and_apart_and_there_is_no_input_or_terminal() {
    let run = capture("cat; pwd; echo $TOKEN >&2; (: >/dev/tty) 2>/dev/null || exit 3", FOREVER);
    assert_eq!((run.ending, &*run.stdout, &*run.stderr, run.masked), (Ending::Exited(3), "/\n", "[hush:TOKEN]\n", 1));
    assert_eq!(capture("kill -9 $$", FOREVER).ending, Ending::Signalled(9));
}

#[test]
fn long_output_is_cut_after_masking() {
    let run = capture("echo first; yes $TOKEN | head -n 50000; echo last", FOREVER);
    assert!(run.stdout.starts_with("first\n[hush:TOKEN]\n") && run.stdout.ends_with("[hush:TOKEN]\nlast\n"));
    assert!(run.stdout.contains(&format!("[hush: {} bytes left out]", run.omitted)));
    assert_eq!(run.omitted, 6 + 13 * 50_000 + 5 - 16 * 1024);
    assert!(!run.stdout.contains("plum") && !run.stdout.contains("7391\n"));
}

#[test]
fn the_group_ends_at_the_timeout_even_if_it_resists_and_floods() {
    let run = capture("trap '' TERM; sleep 600 & echo $! >&2; yes", Duration::from_secs(2));
    assert_eq!(run.ending, Ending::TimedOut);
    assert!(run.stdout.starts_with("y\n"));
    wait_until(|| has_ended(&run.stderr));
}

#[test]
fn the_group_ends_with_the_command() {
    let run = capture("sleep 600 & echo $!", FOREVER);
    assert_eq!(run.ending, Ending::Exited(0));
    wait_until(|| has_ended(&run.stdout));
}

#[test]
fn a_stop_ends_one_command_and_leaves_the_others() {
    let (dir, handle) = (tempfile::tempdir().unwrap(), CaptureHandle::default());
    let file = |name| dir.path().join(name);
    std::thread::scope(|scope| {
        let other = launch(dir.path(), "until test -e go; do sleep 0.02; done; echo done");
        let other = scope.spawn(|| other.capture(FOREVER, &CaptureHandle::default()));
        let stopped = launch(dir.path(), "sleep 600 & echo $! >new; mv new pid; wait");
        let stopped = scope.spawn(|| stopped.capture(FOREVER, &handle));
        wait_until(|| file("pid").exists());
        handle.stop();
        assert!(stopped.join().unwrap().unwrap().is_none());
        wait_until(|| has_ended(&std::fs::read_to_string(file("pid")).unwrap()));
        std::fs::write(file("go"), "").unwrap();
        assert_eq!(other.join().unwrap().unwrap().unwrap().stdout, "done\n");
    });
}

#[test]
fn a_stop_that_comes_first_starts_nothing() {
    let (dir, handle) = (tempfile::tempdir().unwrap(), CaptureHandle::default());
    handle.stop();
    assert!(launch(dir.path(), "touch started").capture(FOREVER, &handle).unwrap().is_none());
    assert!(!dir.path().join("started").exists());
}
