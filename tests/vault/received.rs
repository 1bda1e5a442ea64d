//! Values that came through a link.

use hush_approvals::THIS_SCREEN;

use crate::approver::Screen;
use crate::support::{Server, denied_by};
use crate::{add, listing};

#[test]
fn the_mark_stays_until_an_approval_has_shown_it_and_a_grant_outlives_it() {
    let (server, screen) = (Server::start(&[]), Screen::new());
    let machine = screen.attach(server.user());
    let link = server.user().pipe(&["send"], "plum-7391").ok();
    machine.pipe(&["open", "--save", "KEY"], link).ok();
    let run = || machine.run(&["run", "--", "true"]);

    run().refuses_to_run(denied_by(THIS_SCREEN));
    assert_eq!(listing(&machine)[0]["received"], true);
    screen.allow_for_a_while();
    run().ok();
    assert_eq!(listing(&machine)[0]["received"], false);
    run().ok();
    screen.allow();
    machine.run(&["vault", "get", "KEY"]).ok();

    let marked: Vec<_> = screen.shown().iter().map(|dialog| dialog.contains("Newly received")).collect();
    assert_eq!(marked, [true, true, false]);
}

#[test]
fn a_set_named_inbox_in_another_case_catches_a_value_whose_name_was_taken() {
    let server = Server::start(&[]);
    let machine = server.user();
    add(&machine, "Inbox/OLD", "moss");
    add(&machine, "OLD", "moss");
    let link = machine.run(&["ask", "--no-wait", "KEY"]).ok();
    server.user().pipe(&["send", "--to", link.trim()], "plum-7391").ok();
    add(&machine, "KEY", "fern");
    machine.run(&["links", "collect"]).exits(0, "Inbox/KEY");
    assert_eq!(machine.run(&["vault", "get", "Inbox/KEY"]).ok(), "plum-7391");
}

#[test]
fn an_answer_never_lands_under_a_weaker_rule_than_it_was_meant_for() {
    let (server, screen) = (Server::start(&[]), Screen::new());
    let machine = screen.attach(server.user());
    screen.add_reader(true);
    machine.pipe(&["vault", "add", "prod/OTHER", "--rule", "fingerprint"], "moss").ok();
    let link = machine.run(&["ask", "--no-wait", "prod/KEY", "new/TOKEN"]).ok();
    // Each of these is free: an open inbox, the name taken, and the set that did not exist made open.
    add(&machine, "inbox/BAIT", "fern");
    machine.pipe(&["vault", "add", "prod/KEY"], "fern").ok();
    add(&machine, "new/BAIT", "fern");
    server.user().pipe(&["send", "--to", link.trim()], "KEY=plum-7391\nTOKEN=quince-4417\n").ok();
    machine.run(&["links", "collect"]).ok();

    let received = listing(&machine).into_iter().filter(|row| row["received"] == true);
    let rules: Vec<_> =
        received.map(|row| format!("{}/{} {}", row["set"], row["name"], row["rule"]).replace('"', "")).collect();
    assert_eq!(rules, ["inbox-2/KEY fingerprint", "inbox-2/TOKEN fingerprint"]);
    assert!(screen.shown().is_empty());
}
