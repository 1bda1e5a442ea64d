//! The recipes of `docs/projects.md`, as they are written there. Docker and ssh are stand-ins.

use std::fs;

use approver::{Laptop, Screen};
use hush_cli::CliError;
use hush_keeper::KeeperError;
use support::{HUSH, Running, Server, finish};

use crate::*;

const TOKEN: &str = "ghp_aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6";

/// Prints each name of its env file with the value that Docker would give it, which is that of its own environment.
const DOCKER: &str = r#"docker() {
    file=$4
    [ "$1" = compose ] && eval "file=$(sed -n 's/.*env_file: //p' compose.yaml)"
    while read -r name; do echo "$name=$(printenv "$name")"; done < "$file"
}
docker "$@""#;

/// The first block in `language` under `heading`.
fn recipe(heading: &str, language: &str) -> &'static str {
    let (_, section) = include_str!("../../docs/projects.md").split_once(&format!("### {heading}\n")).unwrap();
    section.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

/// A project that has just left its `.env` files, at a screen that allows.
fn project() -> (Screen, Machine) {
    let screen = Screen::new();
    screen.allow();
    let machine = screen.attach(Machine::new());
    write(&machine, ".env", format!("PORT=3000\nBACKUP_TOKEN={SECRET}\n"));
    write(&machine, ".env.staging", "PORT=4000\n");
    machine.run(&["init", "--name", "shop", "--delete"]).ok();
    (screen, machine)
}

/// Runs `script` with a `program` on its `PATH` that is the shell script `body`.
fn with_stand_in(machine: &Machine, (program, body): (&str, &str), script: &str) -> Finished {
    write(machine, "body", format!("#!/bin/sh\n{body}\n"));
    shell(machine, &format!("set -e -o pipefail; install -D body bin/{program}; PATH=$HOME/bin:$PATH\n{script}"))
}

#[test]
fn compose_and_docker_run_get_every_variable_from_a_file_that_has_no_secret() {
    let (_screen, machine) = project();
    write(&machine, "compose.yaml", recipe("Docker Compose", "yaml"));
    for heading in ["Docker Compose", "docker run"] {
        let run = with_stand_in(&machine, ("docker", DOCKER), recipe(heading, "sh"));
        assert_eq!(run.ok(), "BACKUP_TOKEN=[hush:BACKUP_TOKEN]\nPORT=4000\n");
    }
    let run = machine.run(&["run", "--env-file", "--file", "PORT", "--no-mask", "sh", "-c", "cat $HUSH_ENV_FILE"]);
    assert_eq!(run.ok(), "BACKUP_TOKEN\n");
}

#[test]
fn an_editor_launches_unasked_once_its_folder_is_allowed() {
    const HEADING: &str = "An editor's launch configuration";
    let (screen, machine) = project();
    screen.press("Allow for 8 h");
    shell(&machine, recipe(HEADING, "sh")).ok();
    screen.deny();
    write(&machine, "server.js", "console.log(process.env.PORT, process.env.BACKUP_TOKEN)");
    let launch: serde_json::Value = serde_json::from_str(recipe(HEADING, "json")).unwrap();
    let words = [&launch["runtimeExecutable"]]
        .into_iter()
        .chain(launch["runtimeArgs"].as_array().unwrap())
        .chain([&launch["program"]]);
    let run = finish(machine.program("setsid").arg("--wait").args(words.map(|word| word.as_str().unwrap())), b"");
    assert_eq!(run.ok(), "4000 [hush:BACKUP_TOKEN]\n");
}

#[test]
fn a_cron_job_runs_with_no_screen_and_only_its_own_secret() {
    let (_screen, machine) = project();
    shell(&machine, recipe("cron", "sh")).ok();
    write(&machine, "job", format!("#!/bin/sh\ntest $BACKUP_TOKEN = {SECRET} && echo \"port: $PORT\"\n"));
    shell(&machine, "install job backup.sh").ok();
    let line = recipe("cron", "crontab").splitn(6, ' ').last().unwrap().replace("/usr/local/bin/hush", HUSH);
    let mut cron = machine.program("setsid");
    cron.env_clear().env("HOME", machine.dir()).env("PATH", "/usr/bin:/bin").args(["--wait", "/bin/sh", "-c", &line]);
    assert_eq!(finish(&mut cron, b"").ok(), "port: \n");
}

#[test]
fn a_new_laptop_has_the_vault_and_answers_for_the_old_pairings() {
    let (relay, build_box, new) = (Server::start(&[]), Machine::new(), Screen::new());
    let mut old = Laptop::pair(&relay.url, &build_box, "laptop");
    old.machine.pipe(&["vault", "add", "prod/KEY"], SECRET).ok();
    old.machine.run(&["approvals", "share", "build-box", "prod"]).ok();
    old.crash();
    let laptop = new.attach(Machine::new());
    let ssh = format!("HOME={} exec sh -c \"$2\"", laptop.dir().display());
    with_stand_in(&old.machine, ("ssh", &ssh), recipe("A new laptop", "sh")).ok();
    fs::remove_dir_all(old.machine.hush_home()).unwrap();

    new.allow();
    let _listener = laptop.spawn(&["approvals", "listen"]);
    build_box.run(&["run", "-s", "laptop:prod", "sh", "-c", &format!("test $KEY = {SECRET}")]).ok();
}

/// A machine whose git asks hush for GitHub, and would save what it is given for any host.
fn with_git() -> (Screen, Machine) {
    let (screen, machine) = project();
    machine.pipe(&["vault", "add", "git/GITHUB_TOKEN"], TOKEN).ok();
    shell(&machine, &format!("git config --global credential.helper store\n{}", recipe("git", "sh"))).ok();
    (screen, machine.with_env("GIT_TERMINAL_PROMPT", "0"))
}

const FILL: &str = "echo url=https://github.com/shop/shop.git | git credential fill";

#[test]
fn git_gets_a_token_under_a_grant_and_saves_it_nowhere() {
    let (screen, machine) = with_git();
    screen.deny();
    assert_eq!(shell(&machine, FILL).exits(128, "told us to quit").stdout(), "");
    screen.press("Allow for 8 h");
    let filled =
        shell(&machine, &format!("hush allow -s git --dir . && {FILL} | git credential approve && {FILL}")).ok();
    assert!(filled.ends_with(&format!("username=x-access-token\npassword={TOKEN}\n")), "{filled}");
    assert!(!machine.dir().join(".git-credentials").exists());
    machine.run(&["approvals", "revoke"]).ok();
    screen.allow_for_a_while();
    shell(&machine, &format!("{FILL} && {FILL}")).ok();
    let shown = screen.shown();
    assert!(shown.len() == 3 && shown[2].contains("git/GITHUB_TOKEN, for github.com"), "{shown:?}");
}

#[test]
fn fetches_at_the_same_time_take_one_dialog() {
    let (screen, machine) = with_git();
    machine.pipe(&["vault", "add", "git/OTHER"], "sage-4410-dill").ok();
    screen.hold();
    let fetches = [(); 3].map(|()| Running::start(machine.program("sh").args(["-c", FILL])));
    fetches.iter().for_each(|fetch| _ = fetch.stderr.wait_for("waiting for approval"));
    screen.allow_for_a_while();
    fetches.into_iter().for_each(|fetch| assert!(fetch.finish().ok().contains(TOKEN)));
    assert_eq!(screen.shown().len(), 1);
}

#[test]
fn git_gets_nothing_for_another_host_over_http_or_of_an_unbound_secret() {
    let (screen, machine) = with_git();
    let get = |secret, request| machine.pipe(&["git-credential", secret, "get"], request);
    for (secret, host) in [
        ("git/GITHUB_TOKEN", "github.com.example"),
        ("git/GITHUB_TOKEN", "github.com:8443"),
        ("shop/BACKUP_TOKEN", "github.com"),
    ] {
        let refusal = KeeperError::NotBoundTo { at: secret.parse().unwrap(), host: host.into() };
        assert_eq!(get(secret, format!("protocol=https\nhost={host}\n\n")).fails_with(refusal).stdout(), "");
    }
    assert_eq!(
        get("git/GITHUB_TOKEN", "protocol=http\nhost=github.com\n".into())
            .fails_with(CliError::RemoteNotHttps("git/GITHUB_TOKEN".parse().unwrap()))
            .stdout(),
        ""
    );
    assert!(screen.shown().is_empty());
}

#[test]
fn inside_a_shield_git_gets_the_stand_in() {
    let (_screen, machine) = with_git();
    let filled = machine.run(&["shield", "-s", "git", "--no-mask", "sh", "-c", FILL]).ok();
    assert!(filled.contains("password=ghp_") && !filled.contains(TOKEN), "{filled}");
}
