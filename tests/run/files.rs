//! `--file`, and values that an environment cannot hold.

use std::path::Path;

use hush_keeper::KeeperError;
use rustix::process::Signal;

use crate::*;

#[test]
fn the_file_is_private_masked_and_gone_afterwards() {
    let machine = Machine::new();
    let value = b"binary\0value \xff\r\nof two lines\n";
    add(&machine, "KEY", value);
    write(&machine, "expected", value);
    let script = r#"cmp "$KEY" expected && echo "$KEY" && ls -ld "$KEY" "${KEY%/*}" | cut -c 1-10 && cat "$KEY""#;
    let output = machine.run(&["run", "--file", "KEY", "sh", "-c", script]).exits(125, "binary output").stdout();
    let (path, rest) = output.split_once('\n').unwrap();
    assert_eq!(rest, "drwx------\n-rw-------\n[hush:KEY]\n");
    assert!(path.starts_with("/dev/shm/") || !cfg!(target_os = "linux"), "{path}");
    assert!(!Path::new(path).parent().unwrap().exists());
}

#[test]
fn the_file_goes_even_when_hush_is_killed() {
    let machine = machine();
    let hush = machine.spawn(&["run", "--file", "TOKEN", "sh", "-c", "echo $TOKEN; sleep 600"]);
    let path = hush.stdout.first_line();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), SECRET);
    hush.signal(Signal::KILL);
    eventually("the folder to go", || !Path::new(&path).parent().unwrap().exists());
}

#[test]
fn a_name_that_no_set_has_is_refused() {
    machine().run(&["run", "--file", "OTHER", "true"]).refuses_to_run(KeeperError::NoSuchFile("default".into()));
}

#[test]
fn a_value_that_no_environment_can_hold_points_to_file() {
    let machine = Machine::new();
    add(&machine, "nul/KEY", "a\0b");
    machine.run(&["run", "-s", "nul", "true"]).exits(125, "KEY holds a NUL byte").exits(125, "--file KEY");
    add(&machine, "large/KEY", (0..300_000).map(|n| n.to_string()).collect::<String>());
    machine.run(&["run", "-s", "large", "true"]).exits(125, "--file KEY");
    assert_eq!(machine.run(&["run", "-s", "large", "--file", "KEY", "sh", "-c", "cat $KEY"]).ok(), "[hush:KEY]");
}

#[test]
#[cfg(target_os = "linux")]
fn values_that_are_too_large_together_name_the_largest() {
    let machine = Machine::new();
    add(&machine, "ONE", "x".repeat(100_000));
    add(&machine, "TWO", "y".repeat(110_000));
    // Linux allows a quarter of the stack's limit.
    shell(&machine, "ulimit -s 800; hush run true").exits(125, "the largest is TWO");
}

#[test]
fn a_run_leaves_no_plaintext_in_the_home() {
    let machine = machine();
    machine.run(&["run", "--file", "TOKEN", "echo", SECRET]).ok();
    assert!(machine.run(&["log"]).ok().contains("sets: default"));
    shell(&machine, &format!("grep -r {SECRET} .")).exits(1, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_binary_value_is_masked_without_writing_out_all_its_forms() {
    let machine = machine();
    let noise = (0..1u64 << 18).flat_map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes());
    add(&machine, "BLOB", [b'<'].into_iter().chain(noise).chain([b'>']).collect::<Vec<_>>());
    // Together, the forms of these 2 MiB are over 80 MiB.
    let line = "ulimit -d 65536; hush run --file BLOB -- sh -c 'cat $BLOB'";
    assert_eq!(shell(&machine, line).exits(125, "binary output").stdout(), "[hush:BLOB]");
}
