//! hush itself, run by the shielded command.

use std::fs;
use std::os::unix::fs::symlink;

use hush_approvals::THIS_SCREEN;
use hush_client::{ClientError, HomeError};

use crate::support::{Machine, Server, denied_by};
use crate::{Desk, SESSION, STRIPE, assert_says, eventually_found, proceed};

const OPENAI: &str = "sk-proj-Qv7Lm2Xc9RbT4nWz8KdY3HfJ6PgA1sEu5";
const MODELS: &str =
    r#"hush run -- sh -c 'curl -s https://api.openai.com/v1/models -H "Authorization: Bearer $OPENAI_API_KEY"'"#;

#[test]
fn nothing_there_prints_sends_or_changes_a_stored_secret() {
    let desk = Desk::new();
    let commands = "vault get STRIPE_SECRET_KEY, vault export default, send --from SESSION_SECRET, allow, \
        vault bind STRIPE_SECRET_KEY evil.example, ask --force SESSION_SECRET";
    for command in commands.split(", ") {
        desk.shield(&[], &format!("hush {command}")).fails_with(HomeError::Shielded);
    }
    let output = desk.shield(&[], "hush run --no-mask -- env; hush shield --pass SESSION_SECRET -- env").ok();
    assert!(output.contains("STRIPE_SECRET_KEY=sk_test_") && !output.contains(STRIPE) && !output.contains(SESSION));
}

#[test]
fn a_run_stays_inside_asks_nobody_and_brings_back_what_a_host_left_out() {
    let desk = Desk::new();
    let bare = "env -i PATH=$PATH HOME=$HOME HUSH_SHIELD=$HUSH_SHIELD HUSH_SHIELD_HATCH=$HUSH_SHIELD_HATCH";
    let read = r#"sh -c 'echo $PORT; curl -s https://api.stripe.com/v1/charges -u $STRIPE_SECRET_KEY:'"#;
    assert_says(&desk.shield(&[], &format!("{bare} hush run -- {read}")).ok(), "3000\nyou sent Basic ");
    assert_eq!(desk.screen.shown().len(), 1);
    desk.shield(&[], "hush run -s prod -- true").refuses_to_run(ClientError::SetNotInShield("prod".into()));
}

#[test]
fn an_errand_needs_the_token() {
    let desk = Desk::new();
    let wrong = format!("HUSH_SHIELD_HATCH=${{HUSH_SHIELD_HATCH%/*}}/{} hush approvals ask deploy", "0".repeat(32));
    desk.shield(&[], &wrong).exits(1, "cannot reach the shield");
    assert_eq!(desk.screen.shown().len(), 1);
}

#[test]
fn approvals_and_the_hook_reach_the_screen_outside() {
    let desk = Desk::new();
    let event = r#"{"tool_name":"Bash","tool_input":{"command":"make"}}"#;
    let script = format!(
        "hush approvals ask deploy && echo up; read _; echo '{event}' | hush approvals hook; hush approvals ask again"
    );
    let shield = desk.start(&[], &script);
    shield.stdout.wait_for("up");
    desk.screen.deny();
    proceed(&shield);
    assert_says(&shield.finish().fails_with(denied_by(THIS_SCREEN)).stdout(), r#""behavior":"deny""#);
    assert_says(&desk.screen.shown()[2], "command: make");
}

#[test]
fn a_dialog_leaves_when_the_command_ends() {
    let desk = Desk::new();
    let shield = desk.start(&[], "echo up; read _; hush approvals ask deploy > /dev/null 2>&1 & read _");
    shield.stdout.wait_for("up");
    desk.screen.hold();
    proceed(&shield);
    desk.screen.wait_for_dialogs(2);
    proceed(&shield);
    shield.finish().ok();
    desk.screen.wait_until_clear();
}

#[test]
fn a_key_that_is_asked_for_works_after_one_approval_of_its_hosts() {
    let server = Server::start(&[]);
    let desk = Desk::on(server.user());
    let shield = desk.start(&[], &format!("hush ask OPENAI_API_KEY && {MODELS} && {MODELS}"));
    Machine::new().pipe(&["send", "--to", &shield.stdout.first_line()], OPENAI).ok();
    let output = shield.finish().ok();
    assert!(output.matches("you sent Bearer ****").count() == 2 && !output.contains(OPENAI), "{output}");
    desk.hosts.stdout.wait_for(&format!("api.openai.com/v1/models Bearer {OPENAI}"));
    let dialogs = desk.screen.shown();
    assert_eq!(dialogs.len(), 2);
    assert_says(&dialogs[1], "default/OPENAI_API_KEY goes only to api.openai.com");
    desk.shield(&[], "hush ask prod/KEY").exits(2, "use the name default/KEY");
}

#[test]
fn a_new_key_that_is_refused_stays_out_and_is_not_offered_again() {
    let desk = Desk::new();
    let shield =
        desk.start(&[], "echo up; read _; for _ in 1 2; do hush run -- sh -c 'echo \"[$OPENAI_API_KEY]\"'; done");
    shield.stdout.wait_for("up");
    desk.machine.pipe(&["vault", "add", "OPENAI_API_KEY"], OPENAI).ok();
    desk.screen.deny();
    proceed(&shield);
    assert_eq!(shield.finish().exits(0, "denied").stdout(), "up\n[]\n[]\n");
    assert_eq!(desk.screen.shown().len(), 2);
}

#[test]
fn a_page_opens_outside_once_it_is_allowed() {
    let desk = Desk::new();
    let (opener, opened) = (desk.machine.dir().join("xdg-open"), desk.machine.dir().join("opened"));
    symlink(format!("{}/opener.sh", crate::HERE), &opener).unwrap();
    let script = "echo up; read _; xdg-open https://evil.example/; \"$BROWSER\" file:///etc/passwd; echo tried; read _; \
        xdg-open 'https://login.example/?state=1'";
    let mut command = desk.machine.program("sh");
    command.args(["-c", "PATH=$HOME:$PATH exec hush shield -- sh -c \"$0\"", script]);
    let shield = crate::Running::start(command.stdin(std::process::Stdio::piped()));
    shield.stdout.wait_for("up");
    desk.screen.deny();
    proceed(&shield);
    shield.stdout.wait_for("tried");
    desk.screen.allow();
    proceed(&shield);
    shield.finish().exits(0, "only http and https");
    let pages = eventually_found("the page", || fs::read_to_string(&opened).ok().filter(|pages| !pages.is_empty()));
    assert_eq!(pages, "https://login.example/?state=1\n");
    assert_says(&desk.screen.shown()[2], "open a page of login.example");
}
