//! Passphrases, typed at a real terminal.

use crate::support::terminal::Terminal;
use crate::support::{Machine, Server};
use crate::with_wrong_key;

fn send_locked(server: &Server) -> String {
    let user = server.user();
    let terminal = Terminal::start(user.program("sh").args(["-c", "printf plum-fern | hush send --passphrase"]));
    terminal.answer("New passphrase:", "caf\u{e9}");
    terminal.answer("The same again:", "caf\u{e9}");
    let (status, screen) = terminal.finish();
    assert!(status.success() && !screen.contains("caf\u{e9}"), "{screen}");
    screen.lines().find(|line| line.starts_with("http")).unwrap().trim().into()
}

/// Types each of `tries`, and returns the exit code and the screen.
fn try_opening(link: &str, tries: &[&str]) -> (Option<i32>, String) {
    let reader = Machine::new();
    let terminal = Terminal::start(&reader.command(&["open", link]));
    for (earlier, keys) in tries.iter().enumerate() {
        terminal.screen.wait_until(|screen| screen.matches("Passphrase:").count() > earlier);
        terminal.press(keys);
    }
    let (status, screen) = terminal.finish();
    (status.code(), screen)
}

#[test]
fn a_mistyped_passphrase_shows_the_tries_left_and_the_right_one_opens_it_once() {
    let server = Server::start(&[]);
    let link = send_locked(&server);
    assert!(try_opening(&with_wrong_key(&link), &[]).1.contains("key in this link is wrong"));
    for giving_up in ["\r", "\x03"] {
        assert!(try_opening(&link, &[giving_up]).1.contains("the link was not used up"));
    }
    let (code, screen) = try_opening(&link, &["cafe\r", "cafe\u{301}\r"]);
    assert_eq!(code, Some(0));
    assert!(["5 tries left", "wrong passphrase; 4 tries left", "plum-fern"].iter().all(|text| screen.contains(text)));
    assert_eq!(try_opening(&link, &[]).0, Some(3));
}

#[test]
fn five_misses_lock_the_link_and_do_not_delete_it() {
    let server = Server::start(&[]);
    let link = send_locked(&server);
    for tries in [&["no\r"; 5][..], &[]] {
        let (code, screen) = try_opening(&link, tries);
        assert!(
            code == Some(1) && screen.contains("locked") && screen.contains("not used up; try again in"),
            "{screen}"
        );
    }
}
