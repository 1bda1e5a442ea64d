//! The approver's side: what it shows, withdraws and survives.

use hush_approvals::Refusal;
use hush_approvals::listener::ListenError;
use hush_cli::CliError;
use hush_client::Cancelled;
use hush_proto::relay::Cap;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::approver::{Laptop, Screen, pair};
use crate::mock_relay::Relay;
use crate::puppet::{Puppet, now, with, withdrawal};
use crate::support::terminal::Terminal;
use crate::support::{Machine, Running, denied_by};
use crate::{ask, box_and_laptop, desktop};

/// A listener whose requester the test plays.
pub fn listening<'a>(relay: &'a Relay, flags: &[&str]) -> (Puppet<'a>, Screen, Running, Machine) {
    let (screen, machine) = desktop();
    let puppet = Puppet::requester(relay, &machine, &[Cap::Withdraw, Cap::Forward]);
    (puppet, screen, machine.spawn(&[&["approvals", "listen"], flags].concat()), machine)
}

fn verdict(puppet: &Puppet, number: usize) -> Value {
    let answer = puppet.message(number).fields;
    json!([answer["decision"], answer["via"]])
}

#[test]
fn it_shows_who_asks_what_and_the_code_as_inert_text() {
    let relay = Relay::start();
    let (puppet, screen, _listener, _machine) = listening(&relay, &[]);
    screen.allow_for_a_while();
    let changes = json!({ "detail": ["sets: \u{202e}dorp"], "code": "48\u{1b}21", "host": "far", "ttlSeconds": 900 });
    puppet.send(&with(puppet.request("run ls\nCode 1111"), changes));
    assert_eq!(verdict(&puppet, 1), json!(["session", "dialog"]));
    let text = "puppet asks:\nrun ls ⏎ Code 1111\n\nsets: dorp\nhost: far\n\nCode 4821\n[Allow once][Allow for 15 min]";
    assert_eq!(screen.shown(), [text]);
}

#[test]
fn a_fingerprint_answers_once_where_only_once_was_offered() {
    let relay = Relay::start();
    let (puppet, screen, _listener, _machine) = listening(&relay, &[]);
    screen.add_reader(true);
    screen.allow();
    puppet.send(&puppet.request("deploy"));
    assert_eq!(verdict(&puppet, 1), json!(["once", "biometry"]));
}

#[test]
fn with_biometry_off_it_denies_what_needs_one_and_says_why() {
    let relay = Relay::start();
    let (puppet, screen, listener, machine) = listening(&relay, &["--biometry", "off"]);
    screen.add_reader(true);
    screen.allow();
    puppet.send(&with(puppet.request("deploy"), json!({ "biometry": true })));
    assert_eq!(verdict(&puppet, 1), json!(["deny", "none"]));
    listener.stderr.wait_for("--biometry off");
    puppet.send(&puppet.request("test"));
    assert_eq!(verdict(&puppet, 2), json!(["once", "dialog"]));
    machine.run(&["approvals", "listen"]).fails_with(ListenError::AlreadyListening);
}

#[test]
fn it_refuses_to_start_where_it_could_ask_nobody() {
    Machine::new().run(&["approvals", "listen"]).fails_with(CliError::NoDialog);
    let (_screen, machine) = desktop();
    machine.run(&["approvals", "listen", "--biometry", "required"]).fails_with(ListenError::NoReader);
}

#[test]
fn it_asks_on_a_terminal() {
    let (relay, machine, laptop) = (Relay::start(), Machine::new(), Machine::new());
    pair(&relay.url, &machine, &laptop, "laptop");
    let terminal = Terminal::start(&laptop.command(&["approvals", "listen", "--terminal"]));
    let asking = ask(&machine, "deploy to prod");
    terminal.answer("Allow?", "y");
    asking.finish().ok();
    assert!(terminal.screen.text().contains("deploy to prod"));
}

#[test]
fn it_follows_new_and_removed_pairings() {
    let (relay, machine, (screen, laptop)) = (Relay::start(), Machine::new(), desktop());
    screen.hold();
    let listener = laptop.spawn(&["approvals", "listen"]);
    listener.stderr.wait_for("nothing is paired yet");
    pair(&relay.url, &machine, &laptop, "laptop");
    let _asking = ask(&machine, "deploy");
    screen.wait_for_dialogs(1);
    laptop.run(&["approvals", "rm", "build-box"]).ok();
    listener.stderr.wait_for("no longer listening to build-box");
    screen.wait_until_clear();
}

#[test]
fn stopping_it_closes_its_dialog() {
    let (_relay, machine, laptop) = box_and_laptop();
    laptop.screen.hold();
    let _asking = ask(&machine, "deploy");
    laptop.screen.wait_for_dialogs(1);
    laptop.listener.signal(Signal::TERM);
    laptop.listener.finish().ok();
    assert_eq!(laptop.screen.open_dialogs(), 0);
}

#[test]
fn a_request_that_is_cancelled_or_decided_elsewhere_leaves_the_screen() {
    let (relay, machine, laptop) = box_and_laptop();
    let other = Laptop::pair(&relay.url, &machine, "other");
    laptop.screen.hold();
    other.screen.hold();

    let asking = ask(&machine, "first");
    laptop.screen.wait_for_dialogs(2);
    other.screen.wait_for_dialogs(1);
    other.screen.deny();
    asking.finish().fails_with(denied_by("other"));
    laptop.listener.stderr.wait_for("withdrawn (decided elsewhere): first");
    laptop.screen.wait_until_clear();

    other.screen.hold();
    let asking = ask(&machine, "second");
    laptop.screen.wait_for_dialogs(3);
    asking.signal(Signal::INT);
    asking.finish().fails_with(Cancelled);
    laptop.listener.stderr.wait_for("withdrawn (cancelled): second");
    laptop.screen.wait_until_clear();
}

#[test]
fn a_broken_screen_drops_out_and_leaves_the_request_to_the_others() {
    let (relay, machine, laptop) = box_and_laptop();
    let other = Puppet::approver(&relay, &machine, "other");
    laptop.screen.crash();
    let asking = ask(&machine, "deploy");
    asking.stderr.wait_for("laptop has dropped out");
    other.send(&other.message(1).answer("once", "dialog"));
    asking.finish().ok();

    // A person's Deny ends it, whatever else it says.
    laptop.screen.hold();
    let asking = ask(&machine, "deploy");
    other.send(&with(other.message(2).answer("deny", "dialog"), json!({ "reason": "failed" })));
    asking.finish().fails_with(denied_by("other"));
}

#[test]
fn the_last_broken_screen_refuses_at_once_but_sends_a_plain_requester_no_deny() {
    let (relay, machine, laptop) = box_and_laptop();
    laptop.screen.crash();
    ask(&machine, "deploy").finish().fails_with(Refusal::CouldNotAsk("laptop".into()));

    let plain = Puppet::requester(&relay, &laptop.machine, &[]);
    plain.send(&plain.request("first"));
    laptop.listener.stderr.wait_for("could not answer for puppet: first (the approval dialog failed");
    laptop.screen.allow();
    plain.send(&plain.request("second"));
    assert_eq!(verdict(&plain, 1), json!(["once", "dialog"]));
}

#[test]
fn a_plain_v1_approver_is_sent_no_withdrawal() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let plain = Puppet::approver(&relay, &machine, "plain");
    let asking = ask(&machine, "deploy");
    let fields = plain.message(1).fields;
    asking.signal(Signal::INT);
    asking.finish().fails_with(Cancelled);
    assert_eq!(plain.messages_so_far(), 1);
    let keys: Vec<_> = fields.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(keys.join(" "), "action biometry code created detail expires from host id summary t ttlSeconds");
}

#[test]
fn what_is_withdrawn_already_is_never_shown_and_what_expires_gets_no_answer() {
    let relay = Relay::start();
    let (puppet, screen, listener, _machine) = listening(&relay, &[]);
    screen.hold();
    listener.stderr.wait_for("listening to");
    let [early, late] = ["early", "late"].map(|summary| puppet.request(summary));
    let brief = with(puppet.request("brief"), json!({ "expires": now() + 3000 }));
    let wires = [&early, &withdrawal(&early), &withdrawal(&late), &late, &brief].map(|body| puppet.seal(body));
    relay.inject_all(&puppet.outbox, &wires.each_ref().map(String::as_str));
    listener.stderr.wait_for("no answer for puppet: brief");
    assert_eq!((screen.shown().len(), puppet.messages_so_far()), (1, 0));
}

#[test]
fn a_flood_shows_one_dialog_and_one_deny_ends_it() {
    let relay = Relay::start();
    let (puppet, screen, _listener, _machine) = listening(&relay, &[]);
    let flood: Vec<_> = (0..30).map(|_| puppet.seal(&puppet.request("again"))).collect();
    relay.inject_all(&puppet.outbox, &flood.iter().map(String::as_str).collect::<Vec<_>>());
    assert!((1..=30).all(|number| verdict(&puppet, number) == json!(["deny", "dialog"])));
    assert_eq!(screen.shown().len(), 1);
}

#[test]
fn requests_made_at_once_are_each_shown_and_answered() {
    let (_relay, machine, laptop) = box_and_laptop();
    let asking: Vec<_> = (0..12).map(|number| ask(&machine, &format!("job {number}"))).collect();
    asking.into_iter().for_each(|asking| _ = asking.finish().ok());
    assert_eq!(laptop.screen.shown().len(), 12);
}

#[test]
fn a_hundred_requests_wait_in_line_with_none_left_for_a_later_read() {
    let relay = Relay::start();
    let (puppet, screen, listener, _laptop) = listening(&relay, &[]);
    screen.hold();
    // A box keeps 64, so each batch is followed by a message that the listener remarks on once it has read them.
    for batch in 1..=2 {
        (0..50).for_each(|number| puppet.send(&puppet.request(&format!("request {number}"))));
        puppet.send(&crate::puppet::with(puppet.request("stale"), json!({ "created": 0, "expires": 1 })));
        listener.stderr.wait_until(|log| log.matches("ignored a message").count() == batch);
    }
    screen.deny();
    listener.stderr.wait_for("denied 99 more requests");
}
