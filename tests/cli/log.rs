//! `hush log` on a long journal.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};

use serde_json::Value;

use crate::support::Machine;

fn entries(numbers: std::ops::Range<usize>) -> String {
    let entry = |number| format!(r#"{{"version":1,"at":"2027-01-02T09:00:00Z","event":"ran","what":"{number}"}}"#);
    numbers.map(|number| entry(number) + "\n").collect()
}

fn logged(machine: &Machine, flags: &[&str]) -> Vec<usize> {
    let entries: Vec<Value> = serde_json::from_str(&machine.run(&[&["log", "--json"], flags].concat()).ok()).unwrap();
    entries.iter().map(|entry| entry["what"].as_str().unwrap().parse().unwrap()).collect()
}

#[test]
fn a_reader_may_leave_before_the_end() {
    let machine = Machine::new();
    fs::create_dir(machine.hush_home()).unwrap();
    fs::write(machine.hush_home().join("journal.jsonl"), entries(0..9000)).unwrap();
    let line = "set -o pipefail; hush log -n 9000 | head -n 1";
    assert!(crate::support::finish(machine.program("bash").args(["-c", line]), b"").ok().starts_with("WHEN"));
}

#[test]
fn the_newest_entries_come_in_order_whatever_is_torn_between_them() {
    let machine = Machine::new();
    assert!(logged(&machine, &[]).is_empty());
    fs::create_dir(machine.hush_home()).unwrap();
    let journal = [entries(0..2990), "{\"version\":1,\"at\n\n".into(), entries(2990..3000), "{\"ver".into()].concat();
    fs::write(machine.hush_home().join("journal.jsonl"), journal).unwrap();
    for count in [0, 1, 20, 229, 230, 231, 2999, 3000, 3001] {
        let expected: Vec<_> = (3000_usize.saturating_sub(count)..3000).collect();
        assert!(logged(&machine, &["-n", &count.to_string()]) == expected, "{count}");
    }
    assert_eq!(logged(&machine, &[]).len(), 3000);
    assert_eq!(machine.run(&["log"]).exits(0, "2 lines").stdout().lines().count(), 3001);
}

#[test]
fn only_the_end_of_the_journal_is_read_for_them() {
    let machine = Machine::new();
    fs::create_dir(machine.hush_home()).unwrap();
    let mut journal = File::create(machine.hush_home().join("journal.jsonl")).unwrap();
    // A hole that takes no room, and would not fit in the memory allowed below.
    journal.seek(SeekFrom::Start(1 << 30)).unwrap();
    journal.write_all(entries(0..1000).as_bytes()).unwrap();
    let mut limited = machine.program("sh");
    limited.args(["-c", "ulimit -v 500000; hush log -n 20"]);
    let newest = crate::support::finish(&mut limited, b"");
    assert_eq!((newest.ok().lines().count(), &*newest.stderr()), (21, ""));
}
