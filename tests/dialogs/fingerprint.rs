//! `--fingerprint`, with zenity and fprintd.

use hush_approvals::{Refusal, THIS_SCREEN};

use crate::desktop::Desktop;
use crate::reader::Reader;
use crate::support::denied_by;

const ASK: [&str; 4] = ["approvals", "ask", "deploy to prod", "--fingerprint"];

#[test]
fn only_an_enrolled_finger_allows() {
    let (desktop, reader) = (Desktop::start(), Reader::start());
    let user = desktop.user().with_env("DBUS_SYSTEM_BUS_ADDRESS", &reader.bus);
    let ask = || {
        let asking = user.spawn(&ASK);
        desktop.dialog("Allow once").click("Allow once");
        let dialog = desktop.dialog("Touch the fingerprint reader");
        assert!(dialog.contents().contains("deploy to prod"));
        (asking, dialog)
    };

    user.run(&ASK).fails_with(Refusal::NoFingerprint);

    reader.enrol("left-thumb");
    let (asking, _) = ask();
    reader.touch("left-thumb");
    asking.finish().ok();

    let (asking, dialog) = ask();
    dialog.click("Deny");
    asking.finish().fails_with(denied_by(THIS_SCREEN));

    let (asking, _) = ask();
    reader.touch("stranger");
    desktop.dialog("2 tries left");
    reader.touch("left-thumb");
    asking.finish().ok();

    let (asking, _) = ask();
    for left in ["2 tries left", "1 try left"] {
        reader.touch("stranger");
        desktop.dialog(left);
    }
    reader.touch("stranger");
    asking.finish().fails_with(denied_by("the fingerprint reader"));
    desktop.wait_until_clear();
}
