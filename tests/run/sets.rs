//! Which sets a run uses.

use approver::Laptop;
use hush_client::ClientError;
use hush_keeper::VaultError;
use support::Server;

use crate::*;

fn two_sets() -> Machine {
    let machine = machine();
    [("base/A", "base-a"), ("base/B", "base-b"), ("dev/B", "dev-b")].iter().for_each(|(n, v)| add(&machine, n, v));
    machine
}

fn values(machine: &Machine, options: &str) -> Finished {
    shell(machine, &format!("mkdir -p a/b; cd a/b; B=inherited hush run --no-mask {options} sh -c 'echo $A $B $TOKEN'"))
}

#[test]
fn a_later_set_wins_over_an_earlier_one_and_over_the_environment() {
    let machine = two_sets();
    assert_eq!(values(&machine, "-s base -s dev").ok(), "base-a dev-b\n");
    assert_eq!(values(&machine, "-s base -s dev/ -s base").ok(), "base-a base-b\n");
    assert_eq!(values(&machine, "").ok(), format!("inherited {SECRET}\n"));
}

#[test]
fn a_missing_set_starts_nothing() {
    assert_eq!(
        values(&two_sets(), "-s base -s typo").refuses_to_run(VaultError::NoSet("typo".parse().unwrap())).stdout(),
        ""
    );
    Machine::new().run(&["run", "true"]).refuses_to_run(VaultError::NoSet("default".parse().unwrap()));
}

#[test]
fn the_nearest_project_file_names_the_default_sets() {
    let machine = two_sets();
    write(&machine, ".hush.toml", "\u{feff}# ours\r\nsets = [\"base\", \"dev\"]\r\n");
    assert_eq!(values(&machine, "").ok(), "base-a dev-b\n");
    assert_eq!(values(&machine, "-s dev").ok(), "dev-b\n");
    write(&machine, "a/.hush.toml", "version = 1\nsets = ['base']");
    assert_eq!(values(&machine, "").ok(), "base-a base-b\n");
}

#[test]
fn an_environment_is_a_list_of_sets_that_more_can_follow() {
    let machine = two_sets();
    values(&machine, "-e staging").refuses_to_run(ClientError::NoProject);
    write(&machine, ".hush.toml", "version = 2\n[environments]\nstaging = ['base']\ndev = ['base', 'dev']");
    assert_eq!(values(&machine, "-e dev").ok(), "base-a dev-b\n");
    assert_eq!(values(&machine, "-s default -e staging").ok(), format!("base-a base-b {SECRET}\n"));
    values(&machine, "").exits(125, "has no default sets").exits(125, "one of: dev, staging");
    values(&machine, "-e prod").exits(125, "no environment named prod");
    assert!(
        !values(&machine, "-e KEY=private").refuses_to_run(ClientError::BadEnvironment).stderr().contains("private")
    );
    machine.run(&["allow", "-e", "dev"]).exits(0, "those sets are open");
}

#[test]
fn a_setting_for_one_run_wins_and_an_inherited_one_is_said_to_lose() {
    let machine = two_sets();
    values(&machine, "-s base").exits(0, "the vault's value wins: B\n");
    let run = values(&machine, "-s base --env B=first --env B=a=b --env TOKEN=");
    assert_eq!((run.ok(), run.stderr()), ("base-a a=b\n".into(), String::new()));
    assert_eq!(shell(&machine, "B=base-b hush run -s base true").exits(0, "").stderr(), "");
    values(&machine, "--env staging").refuses_to_run(ClientError::BadSetting);
}

#[cfg(target_os = "linux")]
#[test]
fn the_approval_shows_each_setting_and_its_grant_covers_no_other() {
    let screen = approver::Screen::new();
    let machine = screen.attach(Machine::new());
    machine.pipe(&["vault", "add", "TOKEN"], SECRET).ok();
    screen.allow_for_a_while();
    for host in ["HOST=one.example", "HOST=one.example", "HOST=two.example"] {
        machine.run(&["run", "--env", host, "true"]).ok();
    }
    let shown = screen.shown();
    assert!(shown.len() == 2 && shown[1].contains("--env sets HOST=two.example"), "{shown:?}");
}

#[test]
fn a_project_file_can_do_nothing_else_and_is_never_quoted() {
    let machine = two_sets();
    for (contents, words) in [
        ("sets = ['base']\nprivate_no_mask = true", "line 2"),
        ("sets = ['../private']", ".hush.toml"),
        ("sets = 'private'", "line 1"),
        ("private text", "line 1"),
        ("version = 3\nprivate = 1", "newer hush"),
        (&"#".repeat(70_000), "larger than 64 KiB"),
    ] {
        write(&machine, ".hush.toml", contents);
        let run = values(&machine, "");
        assert!(run.exits(125, words).stdout().is_empty() && !run.stderr().contains("private"), "{}", run.stderr());
    }
}

#[test]
fn a_forwarded_set_takes_its_place_among_the_others_and_leaves_nothing_behind() {
    let (relay, machine) = (Server::start(&[]), two_sets());
    let laptop = Laptop::pair(&relay.url, &machine, "laptop");
    laptop.machine.pipe(&["vault", "add", "prod/B"], "forwarded-b").ok();
    laptop.machine.run(&["approvals", "share", "build-box", "prod"]).ok();
    assert_eq!(values(&machine, "-s base -s laptop:prod").ok(), "base-a forwarded-b\n");
    assert_eq!(values(&machine, "-s laptop:prod -s base").ok(), "base-a base-b\n");
    write(&machine, ".hush.toml", "sets = ['laptop:prod']");
    assert_eq!(machine.run(&["run", "--file", "B", "sh", "-c", "cat $B"]).ok(), "[hush:B]");
    assert_eq!(values(&machine, "-s laptop:other").exits(125, "").stdout(), "");
    shell(&machine, "grep -r forwarded-b .").exits(1, "");
}

#[test]
fn the_answer_to_an_ask_is_picked_up_first() {
    let server = Server::start(&[]);
    let machine = server.user();
    add(&machine, "TOKEN", SECRET);
    let link = machine.run(&["ask", "ASKED", "--no-wait"]).ok();
    server.user().pipe(&["send", "--to", link.trim()], "typed-by-a-colleague").ok();
    assert_eq!(sh(&machine, "echo $ASKED").ok(), "[hush:ASKED]\n");
}

#[test]
fn the_credentials_of_hush_reach_the_command_only_from_a_set() {
    let machine = ["HUSH_CREATE_TOKEN", "HUSH_RELAY_TOKEN", "HUSH_KEY"]
        .iter()
        .fold(machine(), |it, name| it.with_env(name, "inherited"));
    let show = ["run", "--no-mask", "sh", "-c", "env | grep ^HUSH_ || true"];
    assert_eq!(machine.run(&show).ok(), "");
    add(&machine, "HUSH_CREATE_TOKEN", "stored");
    assert_eq!(machine.run(&show).ok(), "HUSH_CREATE_TOKEN=stored\n");
}
