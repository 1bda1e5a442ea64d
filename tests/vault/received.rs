//! Values that came through a link.

use crate::approver::Screen;
use crate::listing;
use crate::support::Server;

#[test]
fn the_mark_stays_until_an_approval_has_shown_it_and_a_grant_outlives_it() {
    let (server, screen) = (Server::start(&[]), Screen::new());
    let machine = screen.attach(server.user());
    let link = server.user().pipe(&["send"], "plum-7391").ok();
    machine.pipe(&["open", "--save", "KEY"], link).ok();
    let run = || machine.run(&["run", "--", "true"]);

    run().exits(125, "denied");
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
