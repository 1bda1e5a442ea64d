//! `hush init`.

use std::fs;
use std::path::PathBuf;

use hush_approvals::THIS_SCREEN;
use hush_keeper::KeeperError;

use crate::protect::{CHOOSE, converse};
use crate::support::terminal::Terminal;
use crate::support::{Finished, Machine, denied_by, finish};
use crate::{exported, listing, row, stock, values, with_person};

const FILES: [(&str, &str); 3] = [
    (
        ".env",
        "PORT=3000\nDB_HOST=localhost\nDB_PASSWORD=plum-7391\nDATABASE_URL=mysql://app:${DB_PASSWORD}@${DB_HOST}/shop\n",
    ),
    (".env.staging", "\u{feff}DB_PASSWORD=fern-2280\r\nGITHUB_TOKEN=ghp_aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6\r\n"),
    (".env.production", "DB_HOST=db.example\nDB_PASSWORD=moss-5114\nHEALTH=http://${DB_HOST}:${PORT}/\n"),
];

fn project(machine: &Machine, files: &[(&str, &str)]) -> PathBuf {
    let dir = machine.dir().join("My Shop");
    fs::create_dir_all(&dir).unwrap();
    files.iter().for_each(|(name, text)| fs::write(dir.join(name), text).unwrap());
    dir
}

fn in_project(machine: &Machine, line: &str) -> Finished {
    finish(machine.program("sh").args(["-c", line]).current_dir(machine.dir().join("My Shop")), b"")
}

#[test]
fn two_commands_lead_from_three_files_to_a_run_in_staging() {
    let (screen, machine) = with_person();
    let dir = project(&machine, &FILES);
    let answers = [("New passphrase", ""), ("Delete .env, .env.production, .env.staging?", "y")];
    let (status, shown) = converse(machine.command(&["init"]).current_dir(&dir), &answers);
    assert!(status == Some(0) && !shown.contains("plum") && screen.shown().is_empty(), "{shown}");

    let check = "test $DATABASE_URL = mysql://app:fern-2280@localhost/shop && echo $PORT $DB_PASSWORD";
    assert_eq!(
        in_project(&machine, &format!("hush run -e staging -- sh -c '{check}'")).ok(),
        "3000 [hush:DB_PASSWORD]\n"
    );
    assert_eq!(screen.shown().len(), 1);
    assert_eq!(in_project(&machine, "ls -A").ok(), ".hush.toml\n");
    in_project(&machine, "hush vault get PORT").exits(1, "you may have meant my-shop/PORT");
    assert!(row(&machine, "my-shop-staging", "GITHUB_TOKEN")["binding"].to_string().contains("api.github.com"));
    assert_eq!(exported(&machine, "my-shop-production")["HEALTH"], "http://db.example:3000/");
}

#[test]
fn a_new_vault_is_protected_and_needs_no_approval_to_read_the_files_back() {
    let machine = Machine::new();
    let dir = project(&machine, &FILES);
    let answers = [CHOOSE[0], CHOOSE[1], ("Delete .env", "")];
    let (status, shown) = converse(machine.command(&["init"]).current_dir(&dir), &answers);
    assert!(status == Some(0) && shown.contains("every value was read back"), "{shown}");
    assert!(dir.join(".env").exists() && machine.hush_home().join("vault/seal.json").exists());
    machine.run(&["lock"]).ok();
}

#[test]
fn local_files_are_layered_and_patterns_are_left_alone() {
    let machine = Machine::new();
    let names = [".env", ".env.local", ".env.development", ".env.test.local", "test.env", ".env.example", ".envrc"];
    project(&machine, &names.map(|name| (name, "A=1")));
    project(&machine, &[(".env.empty", "# nothing")]);
    in_project(&machine, "hush init --name s --rule open --delete").ok();
    let lists = "sets = [\"s\", \"s-development\", \"s-local\"]\n\n[environments]\n\
                 development = [\"s\", \"s-development\", \"s-local\"]\nempty = [\"s\"]\ntest = [\"s\", \"s-test\", \"s-test-local\"]\n";
    let written = in_project(&machine, "cat .hush.toml").ok();
    assert!(written.ends_with(lists), "{written}");
    assert_eq!(in_project(&machine, "LC_ALL=C ls -A").ok(), ".env.empty\n.env.example\n.envrc\n.hush.toml\n");
}

#[test]
fn a_link_is_deleted_and_a_file_elsewhere_that_it_led_to_is_named() {
    let machine = Machine::new();
    project(&machine, &[(".env.development", "A=1"), ("../shared", "B=1")]);
    let run = in_project(&machine, "ln -s .env.development .env; ln -s ../shared .env.qa; hush init --delete && ls -A");
    assert_eq!(run.exits(0, "/shared is still there").stdout(), ".hush.toml\n");
}

#[test]
fn one_bad_file_stores_and_deletes_nothing() {
    let machine = Machine::new();
    project(&machine, &[]);
    in_project(&machine, "hush init").exits(1, "has no .env file");
    project(&machine, &[FILES[0], (".env.staging", "A=1\nB: private")]);
    assert!(!in_project(&machine, "hush init --delete").exits(1, ".env.staging: line 2").stderr().contains("private"));
    project(&machine, &[FILES[1], ("staging.env", "A=1")]);
    in_project(&machine, "hush init --delete").exits(1, "would both be the set my-shop-staging");
    assert!(listing(&machine).is_empty() && machine.dir().join("My Shop/.env").exists());
}

#[test]
fn another_projects_set_of_that_name_is_left_alone() {
    for theirs in ["OTHER=1", "A=theirs"] {
        let machine = Machine::new();
        stock(&machine, "my-shop-staging", theirs);
        project(&machine, &[(".env", "A=1"), (".env.staging", "A=ours")]);
        in_project(&machine, "hush init --delete")
            .fails_with(KeeperError::HoldsOtherValues("my-shop-staging".parse().unwrap()));
        assert_eq!(listing(&machine).len(), 1);
    }
}

#[test]
fn a_second_run_takes_one_approval_to_compare_and_keeps_what_the_project_file_has() {
    let (screen, machine) = with_person();
    project(&machine, &FILES[..2]);
    in_project(&machine, "hush init && echo '# ours' >> .hush.toml").exits(0, "the files are still there");
    screen.deny();
    in_project(&machine, "hush init --delete").fails_with(denied_by(THIS_SCREEN));
    screen.allow();
    in_project(&machine, "hush init --delete").exits(0, ".env was in the set my-shop already");
    project(&machine, &[(".env.qa", "A=1")]);
    let written = in_project(&machine, "hush init --delete && cat .hush.toml").ok();
    assert!(written.contains("# ours") && written.contains("qa = [\"my-shop\", \"my-shop-qa\"]"), "{written}");
    assert_eq!(screen.shown().len(), 2);
}

#[test]
fn a_file_that_changes_while_its_owner_decides_is_kept() {
    let machine = Machine::new();
    stock(&machine, "other", "A=1");
    let dir = project(&machine, &[(".env", "A=1\n# OLD_KEY=plum")]);
    let terminal = Terminal::start(machine.command(&["init", "--rule", "open"]).current_dir(&dir));
    assert!(terminal.screen.wait_for("Delete .env?").contains("has values in comments"));
    fs::write(dir.join(".env"), "A=2").unwrap();
    terminal.press("y\r");
    assert!(terminal.finish().1.contains("has changed since it was read") && dir.join(".env").exists());
    assert_eq!(exported(&machine, "my-shop"), values(&[("A", "1")]));
}

#[test]
fn it_names_what_git_has_ever_held_and_what_compose_needs() {
    let machine = Machine::new();
    project(&machine, &[FILES[0], (".env.example", "A="), ("compose.yaml", "env_file: .env")]);
    let commit = "git -c user.name=test -c user.email=test@example.com commit -qam change";
    in_project(&machine, "git init -q && hush init --rule open")
        .exits(0, "git has never held")
        .exits(0, "HUSH_ENV_FILE");
    project(&machine, &FILES[1..2]);
    let history =
        format!("git add .env.staging .env.example && {commit} && git rm -q .env.staging && {commit} && git add .env");
    in_project(&machine, &format!("{history} && hush init")).exits(0, "git has held .env, .env.staging, and");
}
