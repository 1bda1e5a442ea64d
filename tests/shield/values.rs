//! What the command is given, and what the person is told.

use hush_approvals::THIS_SCREEN;
use hush_cli::CliError;
use hush_keeper::KeeperError;

use crate::approver::Laptop;
use crate::support::terminal::Terminal;
use crate::support::{Machine, Server, denied_by};
use crate::{Desk, SESSION, STRIPE, assert_says};

#[test]
fn it_gets_settings_and_stand_ins_and_no_secret() {
    let desk = Desk::on(Machine::new().with_env("COPY", &format!("Bearer {STRIPE}")).with_env("SESSION_SECRET", "old"));
    let first = desk.shield(&[], "env");
    let variables = first.ok();
    assert!(variables.contains("PORT=3000\n") && variables.contains("STRIPE_SECRET_KEY=sk_test_"));
    assert!(![STRIPE, "SESSION_SECRET", "COPY"].iter().any(|text| variables.contains(text)), "{variables}");
    first.exits(0, "stand-ins: STRIPE_SECRET_KEY (api.stripe.com)").exits(0, "withheld: COPY, which contains STRIPE");
    first.exits(0, "`hush vault bind default/SESSION_SECRET HOST`, or --pass SESSION_SECRET");
    let dialog = &desk.screen.shown()[0];
    assert_says(dialog, "STRIPE_SECRET_KEY goes only to api.stripe.com\nWithheld: SESSION_SECRET\nSettings: PORT");
    assert!(variables.contains(&desk.shield(&[], "printenv STRIPE_SECRET_KEY").ok()));
}

#[test]
fn a_passed_secret_is_masked_and_a_bound_key_cannot_be_passed() {
    let desk = Desk::new();
    let script = format!("test $SESSION_SECRET = {SESSION} && echo $SESSION_SECRET; exit 7");
    assert_eq!(desk.shield(&["--pass", "SESSION_SECRET"], &script).exits(7, "").stdout(), "[hush:SESSION_SECRET]\n");
    assert_says(&desk.screen.shown()[0], "it gets the real value of: SESSION_SECRET");
    let refusal = KeeperError::BoundIsNotPassed("STRIPE_SECRET_KEY".into()).to_string();
    desk.shield(&["--pass", "STRIPE_SECRET_KEY"], "true").exits(125, &refusal);
    desk.machine.run(&["vault", "mark", "SESSION_SECRET", "pass"]).ok();
    assert_eq!(desk.shield(&[], "echo $SESSION_SECRET").ok(), "[hush:SESSION_SECRET]\n");
}

#[test]
fn a_value_that_contains_a_bound_key_is_withheld_even_if_plain() {
    let desk = Desk::new();
    desk.machine.pipe(&["vault", "add", "HEADER", "--plain"], format!("Bearer {STRIPE}")).ok();
    desk.shield(&[], "test -z \"$HEADER\"").exits(0, "withheld: HEADER, which contains STRIPE_SECRET_KEY");
}

#[test]
fn a_sets_own_node_options_stay_and_its_proxy_does_not() {
    let desk = Desk::new();
    for (name, value) in [("NODE_OPTIONS", "--no-warnings"), ("HTTPS_PROXY", "http://127.0.0.1:1")] {
        desk.machine.pipe(&["vault", "add", name, "--plain"], value).ok();
    }
    let output = desk.shield(&[], "echo $NODE_OPTIONS; stripe /v1/charges").ok();
    assert!(output.contains("preload.cjs\" --no-warnings\n") && output.ends_with(" 200\n"), "{output}");
}

#[test]
fn widening_a_binding_or_ending_it_asks_and_narrowing_does_not() {
    let desk = Desk::new();
    desk.screen.deny();
    let bind = |more: &[&str]| desk.machine.run(&[&["vault", "bind", "STRIPE_SECRET_KEY"], more].concat());
    for wider in [&["api.stripe.com", "api.acme.example"][..], &["api.stripe.com", "--allow", "POST /*"], &["--rm"]] {
        bind(wider).fails_with(denied_by(THIS_SCREEN));
    }
    bind(&["api.stripe.com", "--deny", "* /v1/payouts*"]).ok();
    assert_eq!(desk.screen.shown().len(), 3);
    assert_says(&bind(&[]).ok(), "/v1/payouts*");
}

#[test]
fn a_base_url_beside_a_known_key_keeps_it_unbound() {
    let machine = Machine::new();
    let file = "OPENAI_API_KEY=sk-proj-Qv7Lm2Xc9RbT4nWz8KdY3HfJ6\nOPENAI_BASE_URL=https://llm.corp.example/v1\n";
    machine.pipe(&["vault", "import", "-"], file).ok();
    machine
        .run(&["vault", "bind", "OPENAI_API_KEY"])
        .fails_with(CliError::NotBound("default/OPENAI_API_KEY".parse().unwrap()));
}

#[test]
fn unconfined_it_needs_a_protected_vault() {
    let desk = Desk::new();
    desk.shield(&["--no-confine"], "true").refuses_to_run(KeeperError::UnconfinedWithFileKey);
    assert!(desk.screen.shown().is_empty());
}

#[test]
fn the_approval_names_a_run_and_a_grant_in_its_folder() {
    let desk = Desk::new();
    desk.screen.allow_for_a_while();
    let server = desk.machine.spawn(&["run", "--", "sh", "-c", "echo up; exec sleep 600"]);
    server.stdout.wait_for("up");
    desk.shield(&[], "true").ok();
    let dialog = desk.screen.shown().pop().unwrap().replace("\n ", "").replace("  ", " ");
    assert_says(&dialog, "warning: running with real keys where it can edit files: sh");
    assert_says(&dialog, "warning: allowed to run with real keys");
}

#[test]
fn a_forwarded_key_brings_its_binding() {
    let (relay, machine) = (Server::start(&[]), Machine::new());
    let laptop = Laptop::pair(&relay.url, &machine, "laptop");
    laptop.machine.pipe(&["vault", "add", "prod/STRIPE_SECRET_KEY"], STRIPE).ok();
    laptop.machine.run(&["approvals", "share", "build-box", "prod"]).ok();
    let shielded = machine.run(&["shield", "-s", "laptop:prod", "--", "printenv", "STRIPE_SECRET_KEY"]);
    let stand_in = shielded.exits(0, "STRIPE_SECRET_KEY (api.stripe.com)").stdout();
    assert!(stand_in.starts_with("sk_test_") && !stand_in.contains(STRIPE));
}

#[test]
fn a_full_screen_program_has_a_terminal_of_its_own() {
    let desk = Desk::new();
    let script = "stty size; test -e $(tty) && seq 100 | less; echo left; read line; echo got $line";
    let terminal = Terminal::start(&desk.machine.command(&["shield", "--", "sh", "-c", script]));
    terminal.screen.wait_for("24 80");
    terminal.screen.wait_for("23\r\n");
    terminal.press("G");
    terminal.screen.wait_for("(END)");
    terminal.press("q");
    terminal.answer("left", "plum");
    assert_says(&terminal.finish().1, "got plum");
}
