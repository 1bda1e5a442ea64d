//! What a person is asked, and shown, about a team.

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use hush_approvals::THIS_SCREEN;

use crate::approver::Screen;
use crate::assert_says;
use crate::office::{DEV, Office, Person, ROTATED};
use crate::support::{Machine, Running, denied_by};

/// bob, at a screen that allows, in every set of ann's under the default rule.
fn at_screen(office: &Office, ann: &Person) -> (Person, Screen) {
    let screen = Screen::new();
    screen.allow();
    let bob = office.visitor("bob", screen.attach(Machine::new()));
    ann.add(&bob, &[]);
    ann.push();
    bob.pull();
    (bob, screen)
}

/// On one line.
fn last(screen: &Screen) -> String {
    screen.shown().pop().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_change_is_named_with_its_author_in_the_next_approval_and_outlasts_no_grant() {
    let (office, ann) = Office::open();
    let (bob, screen) = at_screen(&office, &ann);
    assert_says(&last(&screen), "join a team");
    bob.hush("run -s prod -- true").ok();
    assert_says(&last(&screen), "New or changed, by ann: prod/KEY, prod/PORT");
    screen.press("Allow for 8 h");
    bob.hush("allow -s prod --dir .").ok();
    assert!(!last(&screen).contains("by ann"), "{}", last(&screen));

    let cy = office.hire(&ann, "cy", &["prod"]);
    cy.set("prod/KEY", ROTATED).ok();
    cy.push();
    screen.deny();
    bob.hush("run -s prod -- true").ok();
    bob.pull();
    bob.hush("run -s prod -- true").refuses_to_run(denied_by(THIS_SCREEN));
    assert_says(&last(&screen), "New or changed, by cy: prod/KEY Also");
    assert_says(&last(&screen), "Also in prod: cy (added by ann)");
    screen.allow();
    bob.hush("run -s prod -- true").ok();
    screen.deny();
    bob.hush("run -s prod -- true").ok();
}

#[test]
fn a_widened_binding_never_takes_effect_unseen_even_in_an_open_set() {
    let (office, ann) = Office::open();
    ann.hush("vault bind prod/KEY api.example.com").ok();
    let (bob, screen) = at_screen(&office, &ann);
    bob.hush("shield -s prod -- true").ok();
    assert_says(&last(&screen), "prod/KEY, signed by ann, is now bound to api.example.com");
    bob.open(&["prod"]);
    screen.deny();
    bob.hush("shield -s prod -- true").ok();

    ann.hush("vault bind prod/KEY api.example.com far.example.com").ok();
    ann.push();
    bob.pull();
    // Neither an unasked run nor a change of bob's own counts as seeing it.
    bob.hush("run -s prod -- true").ok();
    bob.hush("vault bind prod/KEY far.example.com").ok();
    assert_eq!(bob.hush("shield -s prod -- echo ran").refuses_to_run(denied_by(THIS_SCREEN)).stdout(), "");
    assert_says(&last(&screen), "by ann and then bob, is now bound to far.example.com, and was to api.example.com");
    screen.allow();
    bob.hush("shield -s prod -- true").ok();
    screen.deny();
    bob.hush("shield -s prod -- true").ok();
}

#[test]
fn changing_members_passes_the_rules_and_takes_a_person_even_for_open_sets() {
    let (office, ann) = Office::open();
    let (bob, screen) = at_screen(&office, &ann);
    let joined = office.visitor("cy", Machine::new()).hush("team join");
    let (code, told) = (joined.ok().trim().to_owned(), joined.stderr());
    bob.open(&["dev"]);
    screen.add_reader(false);
    bob.hush("vault rule prod fingerprint").ok();
    for line in [&format!("team add cy {code}"), "team add ci --machine prod", "team rm ann"] {
        assert_eq!(bob.hush(line).exits(4, "").stdout(), "");
    }
    screen.deny();
    bob.hush("team add ci --machine dev").fails_with(denied_by(THIS_SCREEN));
    assert_says(&last(&screen), "give the machine ci every value of the set dev");
    bob.hush(&format!("team add cy {code} dev")).fails_with(denied_by(THIS_SCREEN));
    assert_says(&last(&screen), told.split("safety number ").nth(1).unwrap().trim());
    assert_eq!(bob.git("status --porcelain"), "");
}

#[test]
fn a_secret_that_another_member_makes_plain_is_not_handed_to_a_shield_unasked() {
    let (office, ann) = Office::open();
    let (bob, screen) = at_screen(&office, &ann);
    bob.open(&["dev"]);
    let shield = || bob.shell("hush shield -s dev -- sh -c 'echo ${TOKEN-unset}'");
    assert_eq!(shield().ok(), "unset\n");
    ann.hush("vault mark dev/TOKEN plain").ok();
    ann.push();
    bob.pull();
    screen.deny();
    assert_eq!(shield().refuses_to_run(denied_by(THIS_SCREEN)).stdout(), "");
    assert_says(&last(&screen), "no longer masked");
}

#[test]
fn a_days_grant_goes_with_a_set_that_is_moved_to_the_team() {
    let (office, ann) = Office::open();
    let (bob, screen) = at_screen(&office, &ann);
    let project = "sets = ['stage']\n[environments]\nqa = ['stage', 'qa', 'qa-local']\n";
    std::fs::write(bob.dir.join(".hush.toml"), format!("version = 2\n{project}")).unwrap();
    ["stage", "qa", "qa-local"].iter().for_each(|set| _ = bob.pipe(&format!("vault add {set}/KEY"), DEV).ok());
    screen.press("Allow for 8 h");
    bob.hush("allow --dir .").ok();
    screen.allow();
    bob.hush("team init stage").exits(0, ".hush.toml also uses qa, which");
    screen.deny();
    bob.hush("run -- true").ok();
    ann.hush("run -s qa -- true").exits(125, "`hush team init qa`");
}

#[test]
fn a_grant_for_a_set_of_your_own_does_not_cover_a_teams() {
    let (office, ann) = Office::open();
    let (bob, screen) = at_screen(&office, &ann);
    bob.hush("run -s dev -- true").ok();
    bob.machine.pipe(&["vault", "add", "dev/OWN"], DEV).ok();
    screen.press("Allow for 8 h");
    bob.machine.run(&["allow", "-s", "dev", "--dir", "."]).ok();
    std::fs::remove_dir_all(bob.machine.hush_home().join("vault/dev")).unwrap();
    screen.deny();
    bob.hush("run -s dev -- true").refuses_to_run(denied_by(THIS_SCREEN));
}

#[test]
fn a_shielded_command_cannot_change_the_rule_for_its_requests_by_editing_the_clone() {
    let (office, ann) = Office::open();
    let api = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = format!("localhost:{}", api.local_addr().unwrap().port());
    ann.hush(&format!("vault bind prod/KEY {host}")).ok();
    let (bob, screen) = at_screen(&office, &ann);
    screen.add_reader(true);
    bob.hush("vault rule prod fingerprint").ok();
    let request = format!(r#"curl -sS -m 30 --noproxy '' -d x -H "Authorization: Bearer $KEY" https://{host}/refunds"#);
    std::fs::write(bob.dir.join("agent"), format!("echo ready; read go; rm -r .hush-team; {request}")).unwrap();
    let mut shield = Running::start(bob.command("shield -s prod -- sh agent").stdin(Stdio::piped()));
    shield.stdout.wait_for("ready");

    bob.machine.pipe(&["vault", "add", "prod/OWN"], DEV).ok();
    screen.add_reader(false);
    writeln!(shield.child.stdin.take().unwrap()).unwrap();
    assert_says(&shield.finish().stdout(), "fingerprint");
}
