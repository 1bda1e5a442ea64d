//! Against a server that behaves as orchard9/hush does.

use std::fs;

use crate::mock::{Mock, original};
use crate::{binary, open, send, with_wrong_key};

#[test]
fn a_plain_link_works() {
    let server = Mock::start(original(None));
    let link = send(&server.user(), &["--ttl", "1h"], "pflä\n");
    assert_eq!(open(&link).ok(), "pflä\n");
    open(&link).exits(3, "gone");
}

#[test]
fn the_rest_is_refused_before_anything_is_sent() {
    let server = Mock::start(original(None));
    let user = server.user();
    fs::write(user.dir().join("key"), "plum").unwrap();
    user.run(&["send", "--file", "key"]).exits(1, "does not take files");
    user.run(&["send", "--from", "prod/"]).exits(1, "does not take whole sets");
    user.pipe(&["send", "--passphrase"], "plum").exits(1, "does not take passphrases");
    user.pipe(&["send"], binary(8)).exits(1, "not UTF-8");
    user.pipe(&["send"], [b'x'; 49_125]).exits(1, "49124 bytes");
    user.run(&["ask", "KEY"]).exits(1, "does not take asks");
    assert!(server.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn a_key_is_never_guessed_at() {
    let server = Mock::start(original(None));
    let link = send(&server.user(), &[], "plum");
    for text in [link.replace('#', "#\n"), format!("{link}Thanks")] {
        open(&text).exits(1, "cannot check the key");
    }
    assert_eq!(open(&link).ok(), "plum");
}

#[test]
fn a_wrong_key_is_said_to_have_burned_the_link() {
    let server = Mock::start(original(None));
    open(&with_wrong_key(&send(&server.user(), &[], "plum"))).exits(1, "it is used up");
}

#[test]
fn its_links_are_listed_without_a_state() {
    let server = Mock::start(original(None));
    let user = server.user();
    let link = send(&user, &[], "plum");
    assert!(user.run(&["links", "ls"]).ok().contains("unknown"));
    user.run(&["links", "revoke", &link]).exits(1, "cannot revoke");
}

#[test]
fn its_demand_for_a_token_is_explained() {
    let server = Mock::start(original(Some("sesame")));
    server.user().pipe(&["send"], "plum").exits(1, "set HUSH_CREATE_TOKEN");
    server.user().with_env("HUSH_CREATE_TOKEN", "sesame").pipe(&["send"], "plum").ok();
}
