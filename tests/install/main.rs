//! `hush mcp install` and `uninstall`, on settings as people keep them.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use hush_hosts::HOSTS;
use hush_mcp::McpError;
use serde_json::{Value, json};
use support::{HUSH, Machine};

const GEMINI: &str = ".gemini/settings.json";
const CODEX: &str = ".codex/config.toml";

const COMMENTED_JSON: &str = r#"{
    // my theme
    "theme": "dark",
    "mcpServers": {
        "zebra": { "command": "z", "env": { "TOKEN": "plum-fern-7391" } } /* keep */
    },
    "after": 1.50
}
"#;

const COMMENTED_TOML: &str = r#"# my model
model = "big"   # for now

[mcp_servers.zebra]
command = 'z'

[profiles.fast]
model = "small"
"#;

fn write(machine: &Machine, file: &str, text: &str) -> PathBuf {
    let path = machine.dir().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

fn read_json(machine: &Machine, file: &str) -> Value {
    serde_json::from_slice(&fs::read(machine.dir().join(file)).unwrap()).unwrap()
}

#[test]
fn every_host_is_installed_listed_and_uninstalled() {
    let machine = Machine::new();
    machine.run(&["mcp", "install"]).exits(0, "no MCP host");
    let installed = || {
        let hosts: Vec<Value> = serde_json::from_str(&machine.run(&["mcp", "install", "--json"]).ok()).unwrap();
        hosts.into_iter().filter(|host| host["installed"] == true).map(|host| host["id"].clone()).collect::<Vec<_>>()
    };
    for host in HOSTS {
        machine.run(&["mcp", "install", host.id]).exits(0, "created");
        assert_eq!(installed(), [host.id]);
        machine.run(&["mcp", "uninstall", host.id]).exits(0, "changed");
    }
    assert!(installed().is_empty());
}

#[test]
fn only_our_entry_changes_and_a_second_install_changes_nothing() {
    for (host, file, clean) in [("gemini", GEMINI, COMMENTED_JSON), ("codex", CODEX, COMMENTED_TOML)] {
        for original in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
            let machine = Machine::new();
            let path = write(&machine, file, &original);
            let install = ["mcp", "install", host, "--base-url", "https://hush.example/tools/"];
            machine.run(&install).exits(0, "hush-backup-1");
            let installed = fs::read_to_string(&path).unwrap();
            assert!(installed.contains(HUSH) && installed.contains("\"https://hush.example/tools\""), "{installed}");
            assert_eq!(fs::read_to_string(path.with_added_extension("hush-backup-1")).unwrap(), original);

            machine.run(&install).exits(0, "up to date");
            assert_eq!(fs::read_to_string(&path).unwrap(), installed);
            machine.run(&["mcp", "uninstall", host]).exits(0, "hush-backup-2");
            assert_eq!(fs::read_to_string(&path).unwrap(), original);
        }
    }
}

#[test]
fn what_the_user_added_to_our_entry_stays() {
    let machine = Machine::new();
    let entry = json!({ "command": "/old/hush-mcp", "timeout": 5, "env": { "HUSH_CREATE_TOKEN": "moss" } });
    write(&machine, GEMINI, &json!({ "mcpServers": { "hush": entry } }).to_string());
    machine.run(&["mcp", "install", "gemini"]).ok();
    let wanted = json!({ "command": HUSH, "args": ["mcp"], "timeout": 5, "env": { "HUSH_CREATE_TOKEN": "moss" } });
    assert_eq!(read_json(&machine, GEMINI)["mcpServers"]["hush"], wanted);

    let path = write(&machine, CODEX, "mcp_servers = { hush = { command = 'old', env_vars = ['MINE'] } }\n");
    machine.run(&["mcp", "install", "codex", "--base-url", "https://hush.example"]).ok();
    let text = fs::read_to_string(path).unwrap();
    assert!(["'MINE'", "\"DISPLAY\"", HUSH, "HUSH_BASE_URL"].iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_symlink_and_its_files_mode_are_kept() {
    let machine = Machine::new();
    let real = write(&machine, "dotfiles/gemini.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    let link = write(&machine, GEMINI, "");
    fs::remove_file(&link).unwrap();
    symlink("../dotfiles/gemini.json", &link).unwrap();
    machine.run(&["mcp", "install", "gemini"]).ok();
    assert!(link.is_symlink());
    assert_eq!(read_json(&machine, "dotfiles/gemini.json")["mcpServers"]["hush"]["command"], HUSH);
    let mode = |path: PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(real), mode(link.with_added_extension("hush-backup-1"))), (0o640, 0o600));
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone_and_not_quoted() {
    for (host, file, text, cause) in [
        ("gemini", GEMINI, "{\n\"token\": plum-fern }", "not valid JSON at line 2"),
        ("gemini", GEMINI, "{\"mcpServers\": [\"plum-fern\"]}", "\"mcpServers\" is not an object"),
        ("gemini", GEMINI, "[\"plum-fern\"]", "does not hold a JSON object"),
        ("codex", CODEX, "a = 1\ntoken = \"plum-fern\n", "not valid TOML at line 2"),
        ("codex", CODEX, "mcp_servers = \"plum-fern\"\n", "\"mcp_servers\" is not a table"),
    ] {
        let machine = Machine::new();
        let path = write(&machine, file, text);
        assert!(!machine.run(&["mcp", "install", host]).exits(1, cause).stderr().contains("plum"));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn the_hook_joins_the_users_own_and_leaves_alone() {
    let machine = Machine::new();
    let theirs = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "notify" }] });
    let settings = json!({ "hooks": { "PermissionRequest": [theirs] } });
    write(&machine, ".claude/settings.json", &settings.to_string());
    for _ in 0..2 {
        machine.run(&["mcp", "install", "claude-code", "--hook"]).ok();
    }
    let ours = json!({ "hooks": [{ "type": "command", "command": format!("{HUSH} approvals hook") }] });
    assert_eq!(read_json(&machine, ".claude/settings.json")["hooks"]["PermissionRequest"], json!([theirs, ours]));
    machine.run(&["mcp", "uninstall", "claude-code"]).ok();
    assert_eq!(read_json(&machine, ".claude/settings.json"), settings);

    machine.run(&["mcp", "install", "cursor", "--hook"]).fails_with(McpError::NoHooks("Cursor"));
    assert!(!machine.dir().join(".cursor").exists());
}

#[test]
fn a_host_is_found_where_its_variable_or_its_package_puts_it() {
    let machine = Machine::new();
    let at = |path: &str| machine.dir().join(path);
    let package = at("local/Packages/Claude_pzs8sxrjxfjjc");
    fs::create_dir_all(&package).unwrap();
    for (host, variable, dir, file) in [
        ("gemini", "GEMINI_CLI_HOME", "moved", at("moved/.gemini/settings.json")),
        (
            "claude-desktop",
            "LOCALAPPDATA",
            "local",
            package.join("LocalCache/Roaming/Claude/claude_desktop_config.json"),
        ),
    ] {
        support::finish(machine.command(&["mcp", "install", host]).env(variable, at(dir)), b"").ok();
        assert!(file.exists(), "{host}");
    }
}

#[test]
fn a_create_token_is_left_out_with_a_word() {
    let machine = Machine::new().with_env("HUSH_CREATE_TOKEN", "plum-fern");
    machine.run(&["mcp", "install", "cursor"]).exits(0, "HUSH_CREATE_TOKEN is not written there");
    assert!(!fs::read_to_string(machine.dir().join(".cursor/mcp.json")).unwrap().contains("plum"));
}
