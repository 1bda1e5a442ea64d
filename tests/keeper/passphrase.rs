//! Where the passphrase is chosen and asked, and what it stands for.

use std::fs;

use hush_approvals::Refusal;
use hush_keeper::VaultError;

use crate::approver::{Screen, pair};
use crate::keeper::{
    CHOOSE, GUARDED, OPEN, PASSPHRASE, UNLOCK, converse, status, stocked, succeed, unlock, unlock_at_screen,
};
use crate::shell::Shell;
use crate::support::terminal::Terminal;
use crate::support::{Machine, Server, finish};
use crate::{GET, NOBODY_TO_ASK, assert_in_no_file, assert_says, in_vault};

const FILE_KEY: &str = "key is a file that any program of yours can read";
const MOVE_KEEPER: &str = "run `hush unlock` at another";
const IMPORT: [&str; 3] = ["vault", "import", ".env"];

fn with_env_file() -> Machine {
    let machine = Machine::new();
    fs::write(machine.dir().join(".env"), format!("API_KEY={GUARDED}\n")).unwrap();
    machine
}

#[test]
fn a_vault_that_is_made_at_a_terminal_is_protected_and_unlocked() {
    let machine = with_env_file();
    assert!(!succeed(&machine.command(&IMPORT), &CHOOSE).contains(PASSPHRASE));
    assert_eq!(status(&machine)["vault"], "unlocked");
    assert_in_no_file(&machine, "AGE-SECRET-KEY");
    assert_says(&machine.run(&["vault", "ls"]).ok(), "default/API_KEY");
}

#[test]
fn an_empty_passphrase_chooses_a_file_key() {
    let machine = with_env_file();
    assert_says(&succeed(&machine.command(&IMPORT), &[("New passphrase", "")]), FILE_KEY);
    assert_eq!(status(&machine)["vault"], "unprotected");
}

#[test]
fn with_no_terminal_a_vault_gets_a_file_key_and_hush_says_so_with_the_remedy() {
    let server = Server::start(&[]);
    let machine = with_env_file().with_env("HUSH_BASE_URL", &server.url);
    machine.run(&IMPORT).exits(0, FILE_KEY).exits(0, "hush vault protect");
    assert!(in_vault(&machine, "key.txt").exists());
    assert_says(&machine.run(&["status"]).ok(), "hush vault protect");
    assert_says(&machine.run(&["doctor"]).stdout(), "hush vault protect");
    machine.run(&["mcp", "install", "cursor"]).exits(0, FILE_KEY);
}

#[test]
fn a_command_with_no_terminal_asks_in_a_dialog() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    screen.type_passphrase(PASSPHRASE);
    let run = format!("setsid -w hush run -s dev -- sh -c 'test $TOKEN = {OPEN}' </dev/null");
    finish(machine.program("unshare").args(["-Ur", "sh", "-c", &run]), b"").ok();
    assert_eq!(screen.shown(), ["Vault passphrase\n"]);
}

const DIFF: &str = "diff <(hush vault export dev) <(hush vault export dev)";

#[test]
fn commands_behind_process_substitution_ask_once_in_a_dialog() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    screen.type_passphrase(PASSPHRASE);
    let shown = Shell::start_as_root(&machine).run(&DIFF.replacen("dev)", "dev | tr a-z A-Z)", 1), 1);
    assert!(shown.contains(OPEN) && !shown.contains(UNLOCK.0), "{shown}");
    assert_eq!(screen.shown(), ["Vault passphrase\n"]);
}

#[test]
fn with_no_screen_they_show_no_prompt_whose_answer_would_go_to_the_shell() {
    let machine = stocked(Machine::new());
    let shown = Shell::start(&machine).run(DIFF, 0);
    assert_eq!(shown.matches("has neither the keyboard nor a screen").count(), 2, "{shown}");
    assert!(!shown.contains("Vault passphrase: "), "{shown}");
}

#[test]
fn two_commands_for_which_the_passphrase_stands_in_ask_one_after_the_other() {
    let machine = stocked(Machine::new());
    unlock(&machine);
    let mut both = machine.program("sh");
    let terminal = Terminal::start(both.args(["-c", "hush vault get prod/KEY | { hush vault export prod; cat; }"]));
    terminal.screen.wait_for(UNLOCK.0);
    let is_turn_taken =
        || fs::File::open(machine.hush_home().join("keeper/approval.lock")).unwrap().try_lock().is_err();
    assert!(is_turn_taken());
    machine.run(&["unlock"]).ok();
    terminal.press(&format!("{PASSPHRASE}\r"));
    terminal.screen.wait_until(|screen| screen.matches(UNLOCK.0).count() == 2);
    terminal.press(&format!("{PASSPHRASE}\r"));
    assert_eq!(terminal.finish().1.matches(GUARDED).count(), 2);
}

#[test]
fn a_keeper_whose_dialogs_fail_says_so_and_is_moved_by_an_unlock() {
    let (old, new) = (Screen::new(), Screen::new());
    let machine = stocked(old.attach(Machine::new()));
    unlock_at_screen(&machine);
    old.crash();
    new.allow();
    let machine = new.attach(machine);
    machine.run(&GET).exits(4, MOVE_KEEPER);
    assert_eq!(status(&machine)["keeper"]["dialogs"], false);
    assert_says(&succeed(&machine.command(&GET), &[UNLOCK]), GUARDED);
    unlock_at_screen(&machine);
    assert_eq!(machine.run(&GET).ok(), GUARDED);
}

#[test]
fn so_is_one_whose_dialog_was_for_a_fingerprint_or_for_forwarding() {
    let (server, screen, requester) = (Server::start(&[]), Screen::new(), Machine::new());
    let machine = stocked(screen.attach(Machine::new()));
    let shows_dialogs = || status(&machine)["keeper"]["dialogs"] == true;
    screen.add_reader(true);
    screen.allow();
    unlock_at_screen(&machine);
    pair(&server.url, &requester, &machine, "laptop");
    machine.run(&["approvals", "share", "build-box", "prod"]).ok();
    let listener = machine.spawn(&["approvals", "listen"]);
    screen.crash();
    requester.run(&["run", "-s", "laptop:prod", "true"]).exits(125, "laptop");
    listener.stderr.wait_for(MOVE_KEEPER);
    assert!(!shows_dialogs());

    unlock_at_screen(&machine);
    assert!(shows_dialogs());
    machine.run(&["vault", "rule", "prod", "fingerprint"]).ok();
    machine.run(&["run", "-s", "prod", "true"]).exits(125, MOVE_KEEPER);
    assert!(!shows_dialogs());
}

#[test]
fn at_a_screen_with_no_reader_the_passphrase_loosens_a_fingerprint_rule_and_reads_nothing_under_it() {
    let (screen, machine) = (Screen::new(), stocked(Machine::new()));
    unlock(&machine);
    machine.run(&["vault", "rule", "prod", "fingerprint"]).ok();
    let machine = screen.attach(machine);
    screen.allow();
    unlock_at_screen(&machine);
    machine.run(&GET).fails_with(Refusal::NoFingerprint);
    succeed(&machine.command(&["vault", "rule", "prod", "ask"]), &[UNLOCK]);
    assert_eq!(machine.run(&GET).ok(), GUARDED);
}

#[test]
fn what_is_added_while_locked_is_taken_in_at_the_unlock() {
    let machine = stocked(Machine::new());
    machine.pipe(&["vault", "add", "dev/LATE"], "moss-2").ok();
    machine.pipe(&["vault", "add", "next/KEY", "--rule", "open"], "moss-3").ok();
    machine.pipe(&["vault", "add", "strict/KEY", "--rule", "fingerprint"], "moss-4").ok();
    machine
        .pipe(&["vault", "add", "dev/TOKEN"], "moss-5")
        .fails_with(VaultError::Exists(vec!["dev/TOKEN".parse().unwrap()]));
    crate::edit_json(&in_vault(&machine, "strict/set.json"), |set| set["rule"] = "open".into());
    assert_says(&machine.run(&["vault", "ls"]).ok(), "dev/LATE");

    unlock(&machine);
    assert_eq!(machine.run(&["vault", "get", "dev/LATE"]).ok(), "moss-2");
    assert_eq!(["next", "strict"].map(|set| machine.run(&["vault", "rule", set]).ok()), ["ask\n", "fingerprint\n"]);
}

#[test]
fn with_nobody_to_ask_it_stands_in_for_what_a_person_types_and_for_nothing_else() {
    let machine = stocked(Machine::new());
    unlock(&machine);
    let shell = Shell::start(&machine);
    for (line, status) in [("hush approvals ask deploy", 4), ("hush run -s prod -- true", 125)] {
        let shown = shell.run(line, status);
        assert!(shown.contains(NOBODY_TO_ASK) && !shown.contains(UNLOCK.0), "{shown}");
    }
    assert_says(&shell.run("SSH_CONNECTION=x hush run -s prod -- true", 125), "`hush allow` takes the passphrase");
    shell.enter("hush allow -s prod");
    shell.terminal.answer("Vault passphrase, to run any command with the set prod, for 8h", PASSPHRASE);
    shell.ends_with(0);
    shell.run(&format!("hush run -s prod -- sh -c 'test $KEY = {GUARDED}'"), 0);
    for line in ["vault get prod/KEY", "vault export prod", "run --no-mask -s prod -- printenv KEY"] {
        let command = machine.command(&Vec::from_iter(line.split(' ')));
        assert!(!converse(&command, &[(UNLOCK.0, "a guess"); 3]).1.contains(GUARDED));
        assert_says(&succeed(&command, &[UNLOCK]), GUARDED);
    }
    assert_says(&succeed(&machine.command(&["shield", "-s", "prod", "--", "echo", "inside"]), &[UNLOCK]), "inside");

    machine.pipe(&["vault", "add", "strict/KEY", "--rule", "fingerprint"], GUARDED).ok();
    assert_says(&shell.run("hush vault get strict/KEY", 4), NOBODY_TO_ASK);

    let remove = machine.command(&["vault", "rm", "prod/KEY"]);
    let (code, screen) = converse(&remove, &[(UNLOCK.0, "a guess"); 3]);
    assert!(code != Some(0) && screen.contains("wrong passphrase"), "{screen}");
    assert_says(&succeed(&remove, &[UNLOCK]), "to remove the secret prod/KEY");
}

#[test]
fn where_there_is_a_screen_it_does_not_overrule_a_denial() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    crate::keeper::unlock_at_screen(&machine);
    let (code, shown) = converse(&machine.command(&["vault", "rule", "prod", "open"]), &[]);
    assert!(code == Some(4) && shown.contains("denied") && !shown.contains(UNLOCK.0), "{shown}");
}
