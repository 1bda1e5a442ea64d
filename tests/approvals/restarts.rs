//! The relay or the listener dies at each step of a request. It is still answered, and once.

use crate::approver::Laptop;
use crate::listener::listening;
use crate::mock_relay::Relay;
use crate::puppet::Puppet;
use crate::support::{Machine, Server, denied_by, eventually};
use crate::{ask, box_and_laptop, edit_peers};

struct Scene {
    relay: Server,
    machine: Machine,
    laptop: Laptop,
}

fn scene() -> Scene {
    let (relay, machine) = (Server::start(&[]), Machine::new());
    let laptop = Laptop::pair(&relay.url, &machine, "laptop");
    laptop.listener.stderr.wait_for("listening to");
    Scene { relay, machine, laptop }
}

/// Kills the relay, runs `meanwhile`, and starts it again.
fn outage<T>(relay: Server, meanwhile: impl FnOnce() -> T) -> (Server, T) {
    let Server { url, process, machine } = relay;
    drop(process);
    let outcome = meanwhile();
    (Server::start_on(machine, &format!("127.0.0.1:{}", url.rsplit(':').next().unwrap()), &[]), outcome)
}

fn answer_box(machine: &Machine) -> String {
    let mut id = String::new();
    edit_peers(machine, |peers| id = peers[0]["toRequester"].as_str().unwrap().into());
    id
}

#[test]
fn the_relay_is_down_when_the_request_is_made() {
    let Scene { relay, machine, laptop } = scene();
    let (_relay, asking) = outage(relay, || {
        let asking = ask(&machine, "deploy");
        asking.stderr.wait_for("still trying");
        asking
    });
    asking.finish().ok();
    assert_eq!(laptop.screen.shown().len(), 1);
}

#[test]
fn the_relay_dies_holding_a_request_that_nobody_has_read() {
    let (relay, machine, mut laptop) = box_and_laptop();
    laptop.crash();
    let asking = ask(&machine, "deploy");
    eventually("the request", || relay.carried().len() == 3);
    let reads = relay.reads();
    relay.inject(&answer_box(&machine), "to be sure that it is waiting");
    eventually("the next read", || relay.reads() > reads);
    relay.restart();
    laptop.restart();
    asking.finish().ok();
    assert_eq!(relay.carried()[2], relay.carried()[3]);
    assert_eq!(laptop.screen.shown().len(), 1);
}

#[test]
fn a_request_that_is_crowded_out_of_its_box_is_posted_again_while_answers_to_others_keep_coming() {
    let (relay, machine) = (Relay::start(), Machine::new());
    let approver = Puppet::approver(&relay, &machine, "laptop");
    let asking = ask(&machine, "deploy");
    approver.message(1);
    relay.crowd_out(&approver.inbox);
    eventually("the second post", || {
        relay.inject(&approver.outbox, "for another request");
        approver.messages_so_far() > 1
    });
    let posts = relay.sealed_posts(&approver.inbox, 2);
    assert_eq!(posts[0], posts[1]);
    approver.send(&approver.message(2).answer("once", "dialog"));
    asking.finish().ok();
}

#[test]
fn the_relay_dies_while_the_dialog_is_up() {
    let Scene { relay, machine, laptop } = scene();
    laptop.screen.hold();
    let asking = ask(&machine, "deploy");
    laptop.screen.wait_for_dialogs(1);
    let _relay = relay.crash_and_restart(&[]);
    laptop.listener.stderr.wait_for("the relay is back");
    laptop.screen.allow();
    asking.finish().ok();
    ask(&machine, "and the next").finish().ok();
    assert_eq!(laptop.screen.shown().len(), 2);
}

#[test]
fn an_allow_is_given_while_the_relay_is_down_and_then_the_listener_dies() {
    let Scene { relay, machine, mut laptop } = scene();
    laptop.screen.hold();
    let asking = ask(&machine, "deploy");
    laptop.screen.wait_for_dialogs(1);
    let records = laptop.machine.hush_home().join("relay/answered");
    let recorded = || records.read_dir().into_iter().flatten().any(|file| file.unwrap().path().extension().is_some());
    let (_relay, ()) = outage(relay, || {
        laptop.screen.allow();
        eventually("the answer's record", recorded);
        laptop.crash();
    });
    laptop.screen.deny();
    laptop.restart();
    asking.finish().ok();
    assert_eq!(laptop.screen.shown().len(), 1);
}

#[test]
fn the_relay_dies_holding_the_answer_for_a_requester_that_never_repeats_itself() {
    let relay = Relay::start();
    let (puppet, screen, _listener, _machine) = listening(&relay, &[]);
    screen.allow();
    puppet.send(&puppet.request("deploy"));
    puppet.message(1);
    relay.restart();
    let answers = relay.sealed_posts(&puppet.inbox, 2);
    assert_eq!((&answers[0], screen.shown().len()), (&answers[1], 1));
}

#[test]
fn the_listener_dies_while_the_dialog_is_up() {
    let (relay, machine, mut laptop) = box_and_laptop();
    laptop.screen.hold();
    let asking = ask(&machine, "deploy");
    laptop.screen.wait_for_dialogs(1);
    laptop.crash();
    laptop.restart();
    laptop.screen.wait_for_dialogs(2);
    laptop.screen.allow();
    asking.finish().ok();
    assert_eq!(relay.sealed_posts(&answer_box(&machine), 1).len(), 1);
}

#[test]
fn a_restarted_listener_neither_shows_nor_answers_anew_what_it_has_answered() {
    let (relay, machine, mut laptop) = box_and_laptop();
    ask(&machine, "first").finish().ok();
    laptop.crash();
    laptop.screen.deny();
    laptop.restart();
    ask(&machine, "second").finish().fails_with(denied_by("laptop"));
    assert_eq!(laptop.screen.shown().len(), 2);
    assert_eq!(relay.sealed_posts(&answer_box(&machine), 2).len(), 2);
}

#[test]
fn a_relay_that_counts_from_one_again_loses_no_request() {
    let (relay, machine, laptop) = box_and_laptop();
    for _ in 0..3 {
        ask(&machine, "deploy").finish().ok();
        relay.forget();
    }
    assert_eq!(laptop.screen.shown().len(), 3);
}

#[test]
fn the_relay_dies_during_pairing() {
    let (relay, machine) = (Server::start(&[]), Machine::new());
    let pairing = machine.spawn(&["approvals", "pair", "--relay", &relay.url]);
    let code = pairing.stdout.first_line();
    let _relay = relay.crash_and_restart(&[]);
    Machine::new().run(&["approvals", "accept", &code]).ok();
    pairing.finish().ok();
}
