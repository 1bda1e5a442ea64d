//! A relay that is kept to a team.

use hush_cli::CliError;

use crate::client::{call, new_box, post};
use crate::support::{Machine, Server};

const TOKEN: &str = "plumfern-plumfern-plum";

#[test]
fn only_the_address_with_the_token_is_served_and_nothing_repeats_it() {
    let machine = Machine::new().with_env("HUSH_RELAY_TOKEN", TOKEN);
    let server = Server::start_on(machine, "127.0.0.1:0", &["--log-requests"]);
    let (path, team) = (new_box(), format!("/team/{TOKEN}"));
    post(&server.url, &format!("{team}{path}"), "ours").seq();
    assert_eq!(call(&server.url, "GET", &format!("{team}{path}"), "").messages(), ["ours"]);
    assert_eq!(call(&server.url, "GET", &format!("{team}/v1/health"), "").status, 200);

    let mut said = String::new();
    for prefix in ["", "/team/", &format!("{team}2"), &team[..team.len() - 1]] {
        let path = format!("{prefix}{path}");
        for answer in [post(&server.url, &path, "theirs"), call(&server.url, "GET", &path, "")] {
            assert!(answer.status == 403 && answer.body.contains("kept to a team"), "{answer:?}");
            said += &answer.body;
        }
    }
    said += &call(&server.url, "GET", "/metrics", "").body;
    said += &server.process.stderr.wait_for("/metrics");
    assert!(!said.contains("plumfern"), "{said}");
}

#[test]
fn the_token_travels_in_the_pairing_code_and_in_no_message() {
    let server = Server::start_on(Machine::new().with_env("HUSH_RELAY_TOKEN", TOKEN), "127.0.0.1:0", &[]);
    let (asker, approver) = (Machine::new(), Machine::new());
    let pair = ["approvals", "pair", "--no-qr", "--relay", &format!("{}/team/{TOKEN}", server.url)];
    let pairing = asker.spawn(&pair);
    let accepted = approver.pipe(&["approvals", "accept"], pairing.stdout.first_line());
    let mut said = accepted.ok() + &accepted.stderr() + &pairing.finish().exits(0, "").stderr();
    said += &asker.run(&["approvals", "ls"]).ok();
    drop(server);
    said += &Machine::new().run(&pair).exits(1, "/team/…").stderr();
    assert!(!said.contains("plumfern"), "{said}");
}

#[test]
fn a_token_that_is_empty_short_or_unfit_for_a_url_stops_the_start() {
    for token in ["", &TOKEN[1..], &format!("{TOKEN}/")] {
        let machine = Machine::new().with_env("HUSH_RELAY_TOKEN", token);
        let refused = machine.run(&["relay", "serve", "--listen", "127.0.0.1:0"]);
        assert!(!refused.fails_with(CliError::BadRelayToken).stderr().contains("fern"));
    }
}
