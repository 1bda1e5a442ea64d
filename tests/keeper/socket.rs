//! A program of the owner's talks to the keeper, or brings a screen of its own.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use hush_client::{Cancel, Context, Error, Home, Result, Ui};
use hush_keeper::background::wire;
use hush_keeper::operations::{
    Allow, AnyOperation, NewValue, Purpose, Read as ReadSecrets, Reservation, SetRule, Store,
};
use hush_keeper::{Caller, Masking, Operation, Output, Rule, RuleSpec, Run, SetSource};
use secrecy::SecretString;
use serde_json::json;

use crate::approver::Screen;
use crate::keeper::{self, GUARDED, OPEN, UNLOCK, converse, lock, stocked, unlock, unlock_at_screen};
use crate::support::{Machine, finish};
use crate::{AS_NOBODY, GET, NEEDS_PASSPHRASE, NOBODY_TO_ASK, as_ordinary_user, assert_says, in_vault, refusal};

/// A program with no person behind it.
struct Unattended;

impl Ui for Unattended {
    fn note(&self, _text: &str) {}

    fn awaiting_approval(&self, _code: &str, _who: &str) {}

    fn passphrase(&self, _prompt: &str) -> Result<SecretString> {
        Err(Error::refused("it does not know the passphrase"))
    }
}

/// Sends the keeper a request that the command line need not be able to make.
fn send<T: Operation>(machine: &Machine, operation: T) -> Result<T::Output> {
    let context = Context::new(Home::new(machine.hush_home()), Arc::new(Unattended), Cancel::default());
    hush_keeper::call(&context, &caller(), operation)
}

fn caller() -> Caller {
    let (dir, timeout) = (std::ffi::OsString::from("/"), Duration::from_secs(30));
    let claims = json!({ "dir": dir, "variables": [], "environment": "", "paired_only": false, "timeout": timeout });
    serde_json::from_value(claims).unwrap()
}

fn read_prod() -> ReadSecrets {
    ReadSecrets { what: "prod/".parse().unwrap(), purpose: Purpose::Print }
}

fn store(name: &str, rule: Option<Rule>, reservation: Reservation) -> Store {
    let (set, name) = name.split_once('/').unwrap();
    let value = NewValue {
        name: name.parse().unwrap(),
        value: b"moss-2".to_vec().into(),
        masking: Masking::Secret,
        references: Vec::new(),
    };
    Store {
        set: set.parse().unwrap(),
        values: vec![value],
        file: None,
        rule: rule.map(RuleSpec::Simple),
        force: false,
        reservation,
    }
}

pub fn frame(message: &impl serde::Serialize) -> Vec<u8> {
    let bytes = wire::encode(message);
    [&u32::try_from(bytes.len()).unwrap().to_le_bytes()[..], &bytes].concat()
}

#[test]
fn no_request_gets_a_value_or_a_grant_without_a_person() {
    as_ordinary_user(|| {
        let machine = stocked(Machine::new());
        let prod = || "prod".parse().unwrap();
        let run = |output| Run {
            command: vec!["true".into()],
            program: "/bin/true".into(),
            sets: vec![SetSource { peer: None, set: prod() }],
            chosen_by: None,
            settings: Default::default(),
            files: Vec::new(),
            output,
            fed_input: false,
        };
        let refusals = || {
            let life = Duration::from_hours(1);
            [
                send(&machine, read_prod()).err(),
                send(&machine, ReadSecrets { purpose: Purpose::Send { detail: Vec::new() }, ..read_prod() }).err(),
                send(&machine, run(Output::Masked)).err(),
                send(&machine, run(Output::Captured)).err(),
                send(&machine, Allow { sets: vec![prod()], folder: Some("/".into()), life }).err(),
                send(&machine, SetRule { set: prod(), rule: RuleSpec::Simple(Rule::Open) }).err(),
            ]
            .map(|error| error.expect("it is refused").to_string())
        };
        refusals().iter().for_each(|why| assert_says(why, "does not know the passphrase"));
        unlock(&machine);
        refusals().iter().for_each(|why| assert_says(why, NOBODY_TO_ASK));
    });
}

#[test]
fn a_quorum_of_nobody_opens_nothing() {
    as_ordinary_user(|| {
        let machine = stocked(Machine::new());
        unlock(&machine);
        let nobody = Rule::Quorum { needed: 0, members: Vec::new(), fingerprint: false };
        _ = send(&machine, SetRule { set: "prod".parse().unwrap(), rule: RuleSpec::Simple(nobody) });
        assert!(send(&machine, read_prod()).is_err());
    });
}

#[test]
fn a_written_reservation_replaces_nothing_and_no_open_set_is_made() {
    as_ordinary_user(|| {
        let machine = stocked(Machine::new());
        unlock(&machine);
        let sets = send(&machine, hush_keeper::operations::ListSets { only: None }).unwrap();
        let forged = serde_json::from_value(json!({ "replacing": sets, "tag": "00" })).unwrap();
        let why = send(&machine, store("prod/KEY", None, forged)).unwrap_err().to_string();
        assert_says(&why, "the vault already has prod/KEY");

        send(&machine, store("next/KEY", Some(Rule::Open), Reservation::default())).unwrap();
        assert_eq!(machine.run(&["vault", "rule", "next"]).ok(), "ask\n");
    });
}

#[test]
fn the_passphrase_of_another_key_proves_nothing() {
    as_ordinary_user(|| {
        let (machine, other) = (stocked(Machine::new()), Machine::new());
        unlock(&machine);
        keeper::restore(&other, "home-v2/box");
        keeper::copy(&in_vault(&other, "key.age"), &in_vault(&machine, "key.age"));
        let (code, screen) = converse(&machine.command(&["vault", "rule", "prod", "open"]), &[UNLOCK]);
        assert_eq!(code, Some(4), "{screen}");
        assert_says(&refusal(&machine.run(&GET)), NOBODY_TO_ASK);
    });
}

#[test]
fn broken_messages_get_nothing_and_hold_nobody_up() {
    as_ordinary_user(|| {
        let machine = stocked(Machine::new());
        unlock(&machine);
        let keeper = keeper::process(&machine);
        let connect = || UnixStream::connect(machine.hush_home().join("keeper/socket")).unwrap();
        let _silent = connect();
        let (hello, request) = (frame(&env!("CARGO_PKG_VERSION")), frame(&(caller(), AnyOperation::from(read_prod()))));
        let cut_short = (0..request.len()).step_by(5).map(|length| request[..length].to_vec());
        for message in cut_short.chain([vec![0xff; 64], frame(&[0xff_u8; 32]), request.repeat(2)]) {
            let (mut stream, mut answer) = (connect(), Vec::new());
            stream.write_all(&[&hello[..], &message].concat()).unwrap();
            _ = stream.shutdown(std::net::Shutdown::Write);
            _ = stream.read_to_end(&mut answer);
            assert!(!answer.is_empty() && !String::from_utf8_lossy(&answer).contains(GUARDED));
        }
        assert_eq!(machine.run(&["vault", "get", "dev/TOKEN"]).ok(), OPEN);
        assert_eq!(keeper::process(&machine), keeper);
    });
}

#[test]
fn a_callers_own_screen_and_reader_are_never_asked() {
    as_ordinary_user(|| {
        let (real, own) = (Screen::new(), Screen::new());
        let machine = stocked(real.attach(Machine::new()));
        real.add_reader(false);
        unlock_at_screen(&machine);
        machine.run(&["vault", "rule", "dev", "fingerprint"]).ok();
        own.allow();
        own.add_reader(true);
        let machine = own.attach(machine).with_env("DISPLAY", ":own");

        assert_says(&refusal(&machine.run(&GET)), "denied by this screen");
        real.allow();
        assert_says(&refusal(&machine.run(&["vault", "get", "dev/TOKEN"])), "denied by the fingerprint reader");

        lock(&machine);
        assert_says(&refusal(&machine.run(&GET)), "the dialog program lies where any program of yours could swap it");
        assert!(own.shown().is_empty());
    });
}

#[test]
fn hiding_the_screen_frees_nothing() {
    as_ordinary_user(|| {
        let screen = Screen::new();
        let machine = stocked(screen.attach(Machine::new()));
        unlock_at_screen(&machine);
        let (machine, loosen) = (machine.with_env("DISPLAY", ""), ["vault", "rule", "prod", "open"]);
        _ = fs::remove_dir_all(machine.hush_home().join("relay"));
        assert_says(&refusal(&machine.run(&loosen)), "denied by this screen");
        lock(&machine);
        assert_says(&refusal(&machine.run(&loosen)), NEEDS_PASSPHRASE);
    });
}

#[test]
fn a_dialog_program_that_was_planted_before_the_unlock_is_not_taken() {
    as_ordinary_user(|| {
        let planted = Screen::new();
        planted.allow();
        let machine = stocked(planted.attach(Machine::new()));
        // Nothing but the planted program is left on `PATH`, so that the keeper finds no real one.
        let path = machine.program("").get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().to_owned();
        let planted_folder = std::env::split_paths(&path).next().unwrap();
        let screen = keeper::succeed(machine.command(&["unlock"]).env("PATH", planted_folder), &[UNLOCK]);
        assert_says(&screen, "the keeper shows no dialogs");
        assert_says(&refusal(&machine.run(&GET)), NOBODY_TO_ASK);
        assert!(planted.shown().is_empty());
    });
}

#[test]
fn another_user_cannot_connect() {
    const GREET: &str = "import socket, sys
keeper = socket.socket(socket.AF_UNIX)
keeper.connect(sys.argv[1])
try:
    keeper.sendall(sys.stdin.buffer.read())
    print('answered' if keeper.recv(1) else 'closed')
except ConnectionError:
    print('closed')";
    let machine = stocked(Machine::new());
    unlock(&machine);
    let (folder, socket) = (machine.hush_home().join("keeper"), machine.hush_home().join("keeper/socket"));
    assert_eq!([&folder, &socket].map(|path| path.metadata().unwrap().permissions().mode() & 0o077), [0, 0]);

    // Only root can be a second user, and so try the keeper's own check behind the file modes.
    if rustix::process::geteuid().is_root() {
        let greet = |user: &[&str]| {
            let mut python = machine.program("setpriv");
            python.args(user).args(["/usr/bin/python3", "-c", GREET]).arg(&socket);
            finish(&mut python, &frame(&env!("CARGO_PKG_VERSION"))).ok()
        };
        for path in [machine.dir(), &machine.hush_home(), &folder, &socket] {
            fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
        }
        assert_eq!([greet(&AS_NOBODY), greet(&[])], ["closed\n", "answered\n"]);
    }
}
