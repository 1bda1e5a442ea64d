//! zenity, clicked and typed at.

use hush_approvals::THIS_SCREEN;
use rustix::process::Signal;

use crate::desktop::Desktop;
use crate::support::denied_by;

const ASK: [&str; 3] = ["approvals", "ask", "deploy to prod"];

#[test]
fn a_click_allows_or_denies_the_request_whose_code_was_printed() {
    let desktop = Desktop::start();
    let user = desktop.user();
    for (button, exit, words) in [("Allow once", 0, ""), ("Deny", 4, "denied")] {
        let asking = user.spawn(&ASK);
        let code = asking.stderr.first_line().rsplit(' ').next().unwrap().to_owned();
        let dialog = desktop.dialog("deploy to prod");
        assert!(dialog.contents().contains(&format!("Code {code}\n")));
        assert!(!dialog.arguments().contains("deploy") && !dialog.arguments().contains("Code"));
        assert!(!dialog.arguments().contains("Allow for"));
        dialog.click(button);
        asking.finish().exits(exit, words);
    }
}

#[test]
fn stray_keys_deny() {
    let desktop = Desktop::start();
    let user = desktop.user();
    for keys in [&["Return"][..], &["space"], &["Escape"], &["y", "a", "alt+a", "alt+o", "KP_Enter"]] {
        let asking = user.spawn(&ASK);
        desktop.dialog("deploy to prod").press(keys);
        asking.finish().fails_with(denied_by(THIS_SCREEN));
    }
}

#[test]
fn a_dialog_leaves_the_screen_with_its_request() {
    let desktop = Desktop::start();
    let user = desktop.user();
    let asking = user.spawn(&ASK);
    desktop.dialog("deploy to prod");
    asking.signal(Signal::INT);
    assert!(!asking.finish().0.status.success());
    desktop.wait_until_clear();

    let asking = user.spawn(&ASK);
    desktop.dialog("deploy to prod");
    asking.signal(Signal::KILL);
    desktop.wait_until_clear();

    user.run(&[&ASK[..], &["--timeout", "1"]].concat()).exits(4, "");
    desktop.wait_until_clear();
}

#[test]
fn long_text_fits_the_screen_and_is_allowed_only_on_its_last_page() {
    let desktop = Desktop::start();
    let user = desktop.user();
    let asking = user.spawn(&["approvals", "ask", &format!("{} the-end", "W".repeat(2500))]);
    let first = desktop.dialog("Page 1 of 2");
    let (width, height) = first.size();
    assert!(width <= 1366 && height <= 700, "{width} by {height}");
    assert!(!first.arguments().contains("Allow"));
    first.click("Next");
    desktop.dialog("the-end").click("Allow once");
    asking.finish().ok();
}

#[test]
fn awkward_text_is_shown_in_the_c_locale() {
    let desktop = Desktop::start();
    let user = desktop.user().with_env("LANG", "C");
    let asking = user.spawn(&["approvals", "ask", "<b>café & \u{202e}co\n--ok-label=Allow"]);
    desktop.dialog(r"<b>café & \\u{202e}co ⏎ --ok-label=Allow").click("Allow once");
    asking.finish().ok();
}

#[test]
fn the_third_button_allows_for_a_while() {
    let desktop = Desktop::start();
    let user = desktop.user();
    user.pipe(&["vault", "add", "API_KEY"], "not-a-real-key").ok();
    let running = user.spawn(&["run", "--", "true"]);
    desktop.dialog("API_KEY").click("Allow for 15 min");
    running.finish().ok();
    user.spawn(&["run", "--", "true"]).finish().ok();
}
