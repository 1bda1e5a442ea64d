//! Importing and exporting files.

use std::fs;

use hush_cli::CliError;
use hush_keeper::VaultError;
use serde::Deserialize;

use crate::support::{Finished, Machine, finish};
use crate::{Values, add, exported, listing, values};

fn import(machine: &Machine, file: impl AsRef<[u8]>, flags: &[&str]) -> Finished {
    fs::write(machine.dir().join(".env"), file).unwrap();
    machine.run(&[&["vault", "import", ".env", "--rule", "open"], flags].concat())
}

#[derive(Deserialize)]
struct Case {
    name: String,
    input: String,
    expect: Option<Values>,
    warn: Option<String>,
    error: Option<Refusal>,
    #[serde(default)]
    must_not_echo: Vec<String>,
}

#[derive(Deserialize)]
struct Refusal {
    line: usize,
}

#[test]
fn env_files_as_people_save_them() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../data/dotenv.json")).unwrap();
    for case in cases {
        println!("{}", case.name);
        let machine = Machine::new();
        let done = import(&machine, &case.input, &[]);
        match case.error {
            Some(Refusal { line }) => done.exits(1, &format!(".env: line {line}: ")),
            None if case.expect.as_ref().is_some_and(Values::is_empty) => {
                done.fails_with(CliError::NoValues(".env".into()))
            }
            None => done.exits(0, &case.warn.unwrap_or_default()),
        };
        let stored = if listing(&machine).is_empty() { Values::new() } else { exported(&machine, "default") };
        assert_eq!(stored, case.expect.unwrap_or_default());
        let said = done.stdout() + &done.stderr();
        for secret in case.must_not_echo.iter().chain(stored.values().filter(|value| value.len() > 3)) {
            assert!(!said.contains(secret), "{said}");
        }
    }
}

#[test]
fn a_json_object_keeps_its_numbers_as_typed() {
    let machine = Machine::new();
    import(&machine, r#"{"A": "plum\n${B}", "ID": 12345678901234567890123, "R": 1.10, "ON": true}"#, &[]).ok();
    let expected = [("A", "plum\n${B}"), ("ID", "12345678901234567890123"), ("R", "1.10"), ("ON", "true")];
    assert_eq!(exported(&machine, "default"), values(&expected));
}

#[test]
fn settings_are_marked_plain_and_listed() {
    let machine = Machine::new();
    let file = "DEBUG=1\nNODE_ENV=production\nDB_USER=app\nDB_PASSWORD=test\nDB_HOST=Zq81kkP0wm3xT7\n";
    import(&machine, file, &["--plain", "DB_PORT"]).exits(2, ".env has no DB_PORT");
    import(&machine, file, &["--plain", "DB_HOST"])
        .exits(0, "stored 5 in default: DEBUG, NODE_ENV, DB_USER, DB_PASSWORD, DB_HOST\n")
        .exits(0, "not masked in output: DEBUG, NODE_ENV, DB_USER, DB_HOST\n");
    let plain: Vec<_> = listing(&machine).into_iter().filter(|row| row["plain"] == true).collect();
    assert_eq!(plain.iter().map(|row| &row["name"]).collect::<Vec<_>>(), ["DB_HOST", "DB_USER", "DEBUG", "NODE_ENV"]);
}

#[test]
fn one_taken_name_stops_the_whole_import() {
    let machine = Machine::new();
    add(&machine, "B", "moss");
    import(&machine, "A=plum\nB=fern\n", &[]).fails_with(VaultError::Exists(vec!["default/B".parse().unwrap()]));
    assert_eq!(exported(&machine, "default"), values(&[("B", "moss")]));
    import(&machine, "A=plum\nB=fern\n", &["--force"]).ok();
    assert_eq!(exported(&machine, "default"), values(&[("A", "plum"), ("B", "fern")]));
}

#[test]
fn import_and_a_shell_both_read_an_export_exactly() {
    let machine = Machine::new();
    let awkward = values(&[("A", "it's \"x\" \\n\nmore\n"), ("B", "'$(echo run)' `echo run` ${A}"), ("C", " #\t")]);
    import(&machine, serde_json::to_vec(&awkward).unwrap(), &[]).ok();
    let file = machine.run(&["vault", "export", "default"]).ok();
    machine.pipe(&["vault", "import", "-", "--set", "copy", "--rule", "open"], &file).ok();
    assert_eq!(exported(&machine, "copy"), awkward);
    let script = format!("{file}printf '%s|' \"$A\" \"$B\" \"$C\"");
    let printed = finish(&mut machine.program("sh"), script.as_bytes()).ok();
    assert_eq!(printed, awkward.values().flat_map(|value| [value, "|"]).collect::<String>());
}

#[test]
fn export_names_the_secret_that_it_cannot_write() {
    let machine = Machine::new();
    add(&machine, "A", "plum");
    add(&machine, "NUL", "fe\0rn");
    let export = || machine.run(&["vault", "export", "default"]);
    assert_eq!(export().fails_with(VaultError::NotForEnvFile("NUL".parse().unwrap())).exits(1, "--json").stdout(), "");
    assert_eq!(exported(&machine, "default")["NUL"], "fe\0rn");
    add(&machine, "BINARY", b"\xff\xfe");
    assert_eq!(export().fails_with(VaultError::NotText("BINARY".parse().unwrap())).stdout(), "");
}

#[test]
fn a_large_set_comes_back_whole() {
    let machine = Machine::new();
    let many: Values = (0..300).map(|number| (format!("KEY_{number}"), format!("plum-{number}"))).collect();
    import(&machine, serde_json::to_vec(&many).unwrap(), &[]).exits(0, "and 250 more");
    assert_eq!(exported(&machine, "default"), many);
}
