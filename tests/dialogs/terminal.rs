//! `listen --terminal`, on a real pseudo-terminal.

use rustix::process::Signal;

use crate::support::terminal::Terminal;
use crate::support::{Machine, Server, denied_by};

#[test]
fn only_a_yes_typed_at_its_own_prompt_allows() {
    let server = Server::start(&[]);
    let (requester, approver) = (Machine::new(), Machine::new());
    let pairing = requester.spawn(&["approvals", "pair", "--relay", &server.url]);
    approver.run(&["approvals", "accept", &pairing.stdout.first_line()]).ok();
    pairing.finish().ok();
    let listener = Terminal::start(&approver.command(&["approvals", "listen", "--terminal"]));
    let ask = |summary: &str| {
        let asking = requester.spawn(&["approvals", "ask", summary]);
        listener
            .screen
            .wait_until(|screen| screen.split_once(summary).is_some_and(|(_, rest)| rest.contains("Allow?")));
        asking
    };

    // A whole line and half of one, both typed too early.
    listener.press("y\ry");
    listener.screen.wait_for("y\r\ny");
    let asking = ask("first request");
    listener.press("\r");
    asking.finish().fails_with(denied_by("vm"));

    let asking = ask("second request");
    listener.press("a\r");
    asking.finish().fails_with(denied_by("vm"));

    let asking = ask("third request");
    listener.press("y");
    asking.signal(Signal::INT);
    listener.screen.wait_for("no longer asked");
    let asking = ask("fourth request");
    listener.press("\r");
    asking.finish().fails_with(denied_by("vm"));

    let asking = ask("fifth request");
    listener.press("y\r");
    asking.finish().ok();
}
