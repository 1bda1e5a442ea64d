//! A day's work under real zenity, and what `hush allow` leaves out.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::approver::Screen;
use crate::assert_says;
use crate::desktop::Desktop;
use crate::keeper::{self, GUARDED, UNLOCK, stocked, unlock_at_screen};
use crate::shell::Shell;
use crate::support::{Machine, Running};

const PROJECTS: [&str; 3] = ["shop", "blog", "api"];

/// What an MCP host sends to run a command with the set `set`.
fn mcp_run(set: &str) -> String {
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let call = json!({ "name": "hush_run", "arguments": { "command": ["sh", "-c", "echo got $KEY"], "sets": [set], "cwd": "/" } });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call }),
    ];
    messages.iter().map(|message| format!("{message}\n")).collect()
}

#[test]
fn thirty_commands_in_three_projects_take_one_passphrase_and_three_approvals() {
    let desktop = Desktop::start();
    let machine = stocked(desktop.user());
    for project in PROJECTS {
        machine.pipe(&["vault", "import", "-", "--set", project], format!("KEY={GUARDED}-{project}\nPORT=80\n")).ok();
        fs::create_dir(machine.dir().join(project)).unwrap();
        fs::write(machine.dir().join(project).join(".hush.toml"), format!("sets = [\"{project}\"]\n")).unwrap();
    }
    let shell = Shell::start_as_root(&machine);
    for project in PROJECTS {
        shell.enter(&format!("cd ~/{project} && hush allow"));
        if project == PROJECTS[0] {
            shell.terminal.answer(UNLOCK.0, UNLOCK.1);
        }
        desktop.dialog(&format!("run any command with the set {project}")).click("Allow for 8 h");
        shell.ends_with(0);
    }
    // Nobody clicks from here on, so a dialog would stop the test.
    for (number, project) in PROJECTS.iter().cycle().take(30).enumerate() {
        let check = format!("test $KEY = {GUARDED}-{project} && echo step {number}: $KEY");
        let shown = shell.run(&format!("cd ~/{project} && STEP={number} hush run -- sh -c '{check}'"), 0);
        assert_eq!(shown.matches(GUARDED).count(), 1, "only the typed line holds the key: {shown}");
    }
    let screen = shell.terminal.screen.text();
    assert_eq!([UNLOCK.0, "waiting for approval"].map(|words| screen.matches(words).count()), [1, 3]);

    let is_asked = |shell: &Shell, line: &str, words: &str, status| {
        shell.enter(line);
        desktop.dialog(words).click("Deny");
        assert_says(&shell.ends_with(status), "denied");
    };
    is_asked(&Shell::start(&machine), "cd api && hush run -- echo elsewhere", "elsewhere", 125);
    is_asked(&shell, "hush vault get api/KEY", "print the secret", 4);
    is_asked(&shell, "hush run --no-mask -- true", "--no-mask", 125);
    is_asked(&shell, "hush run -s prod -- true", "Set prod", 125);

    fs::write(machine.dir().join("calls"), mcp_run("api")).unwrap();
    shell.enter("(cat ~/calls; read) | hush mcp");
    desktop.dialog("asked by an agent").click("Deny");
    shell.terminal.answer("denied by this screen; nothing ran", "");
    shell.outcome();

    shell.run("echo http://127.0.0.1:9 | hush vault add api/HTTPS_PROXY", 0);
    shell.enter("hush run -- true");
    desktop.dialog("since the last approval: api/HTTPS_PROXY").click("Allow once");
    shell.ends_with(0);
    assert!(!shell.run("hush run -- echo again", 0).contains("waiting for approval"));
}

#[test]
fn a_folder_is_covered_from_any_terminal_until_the_grant_is_revoked() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    unlock_at_screen(&machine);
    fs::create_dir_all(machine.dir().join("app/src")).unwrap();
    screen.allow_for_a_while();
    machine.run(&["allow", "-s", "prod", "--for", "15m", "--dir", "app"]).ok();
    screen.deny();
    let shell = Shell::start(&machine);
    shell.run("hush run -s prod -- true", 125);
    shell.run("cd app/src && hush run -s prod -- true", 0);
    machine.run(&["approvals", "revoke"]).ok();
    shell.run("hush run -s prod -- true", 125);
}

#[test]
fn a_grant_that_ends_with_its_keeper_says_so() {
    let machine = stocked(Machine::new());
    let unlock_for = |time| keeper::succeed(&machine.command(&["unlock", "--for", time]), &[UNLOCK]);
    let allow = || keeper::succeed(&machine.command(&["allow", "-s", "prod", "--dir", "."]), &[UNLOCK]);
    assert!(!unlock_for("1h").contains("grants ended"));
    assert_says(&allow(), "it ends sooner, with the keeper");
    assert_says(&unlock_for("9h"), "the grants ended with the old one");
    assert!(!allow().contains("ends sooner"));
}

#[test]
fn the_mcp_server_is_served_by_the_keeper() {
    let screen = Screen::new();
    let machine = stocked(screen.attach(Machine::new()));
    unlock_at_screen(&machine);
    screen.allow();
    // It has neither a screen nor the passphrase.
    let mut server = Running::start(machine.command(&["mcp"]).env_remove("DISPLAY").stdin(Stdio::piped()));
    let mut input = server.child.stdin.take().unwrap();
    input.write_all(mcp_run("prod").as_bytes()).unwrap();
    let answer = server.stdout.wait_until(|text| text.contains("\"id\":1") && text.ends_with('\n'));
    assert!(answer.contains("got ") && answer.contains("KEY") && !answer.contains(GUARDED), "{answer}");
    assert_says(&screen.shown().concat(), "asked by an agent");
}
