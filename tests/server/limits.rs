//! The create token, and what one client or all of them may take.

use std::io::Write;
use std::iter;

use hush_cli::CliError;

use crate::http::{Answer, Api, NO_LIMIT, begin_upload, eventually, plain};
use crate::support::{Machine, PATIENCE, Server};

fn with_env(variables: &[(&str, &str)]) -> Server {
    let machine = variables.iter().fold(Machine::new(), |machine, (name, value)| machine.with_env(name, value));
    Server::start_on(machine, "127.0.0.1:0", &[])
}

#[test]
fn a_required_token_guards_creating_and_nothing_else() {
    let server = with_env(&[("HUSH_REQUIRE_AUTH", "true"), ("HUSH_CREATE_TOKEN", "plumfern\n")]);
    let api = Api::of(&server);
    assert_eq!(api.get("/api/caps").json()["auth_required"], true);
    api.create("YQ").refused(401, "unauthorized");
    api.upload("rich", vec![1; 8 << 20]).refused(401, "unauthorized");
    api.upload("asks", "a").refused(401, "unauthorized");
    for wrong in ["Bearer plumfer", "Bearer plumfern2", "Bearer ", "plumfern"] {
        api.post("/api/secrets", &[("authorization", wrong)], plain("YQ")).refused(401, "unauthorized");
    }
    api.reveal(&api.post("/api/secrets", &[("authorization", "Bearer plumfern")], plain("YQ")).id()).reveals("YQ");
}

#[test]
fn a_token_that_is_required_but_unset_stops_the_start() {
    for machine in [Machine::new(), Machine::new().with_env("HUSH_CREATE_TOKEN", "")] {
        machine.run(&["serve", "--require-auth", "--listen", "127.0.0.1:0"]).fails_with(CliError::NoCreateToken);
    }
}

#[test]
fn each_started_64_kib_counts_and_opening_is_free() {
    let server = with_env(&[("HUSH_RATE_LIMIT_CREATES", "4"), ("HUSH_RATE_LIMIT_WINDOW", "1h")]);
    let api = Api::of(&server);
    let id = api.create("YQ").id();
    api.upload("rich", vec![1; 65_537]).id();
    api.upload("rich", vec![1; 65_537]).refused(429, "rate_limited");
    api.upload("rich", vec![1; 65_536]).id();
    let claiming_otherwise = api.post("/api/secrets", &[("x-forwarded-for", "192.0.2.1")], plain("YQ"));
    let wait: u64 = claiming_otherwise.refused(429, "rate_limited").header("retry-after").parse().unwrap();
    assert!((3000..=3600).contains(&wait));
    api.reveal(&id).reveals("YQ");
}

#[test]
fn behind_a_trusted_proxy_the_address_it_saw_counts() {
    let server = Server::start(&["--rate-limit-creates", "1", "--trusted-proxy-hops", "1"]);
    let from = |address| Api::of(&server).post("/api/secrets", &[("x-forwarded-for", address)], plain("YQ")).status;
    let addresses = ["192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8::2"];
    assert_eq!(addresses.map(from), [201, 429, 201, 201, 429]);
}

fn create_from(server: &Server, client: usize, text: &str) -> Answer {
    Api::of(server).post("/api/secrets", &[("x-forwarded-for", &format!("192.0.2.{client}"))], plain(text))
}

#[test]
fn a_full_quota_refuses_new_links_and_keeps_the_old() {
    let flags = ["--quota", "1000", "--trusted-proxy-hops", "1"];
    let (server, text) = (Server::start(&flags), "A".repeat(200));
    let [first, second] = [1, 2].map(|client| create_from(&server, client, &text).id());
    create_from(&server, 3, &text).refused(507, "storage_full");
    let server = server.crash_and_restart(&flags);
    create_from(&server, 3, &text).refused(507, "storage_full");
    Api::of(&server).reveal(&first).reveals(&text);
    create_from(&server, 3, &text).id();
    Api::of(&server).reveal(&second).reveals(&text);
}

#[test]
fn one_client_gets_a_quarter_of_the_quota_even_across_a_crash() {
    let flags = ["--quota", "1MB", "--trusted-proxy-hops", "1"];
    let (server, text) = (Server::start(&flags), "A".repeat(60_000));
    assert_eq!([1; 5].map(|client| create_from(&server, client, &text).status), [201, 201, 201, 201, 507]);
    let server = server.crash_and_restart(&flags);
    Api::of(&server).get("/readyz").ok(200);
    assert!(create_from(&server, 1, &text).refused(507, "storage_full").text().contains("its share"));
    create_from(&server, 2, &text).id();
}

#[test]
fn uploads_in_flight_are_shared_with_a_reserve_for_newcomers_while_text_goes_on() {
    let server = Server::start(&[&NO_LIMIT[..], &["--trusted-proxy-hops", "1"]].concat());
    let begin = |client| begin_upload(&server, 1 << 20, &format!("X-Forwarded-For: 192.0.2.{client}\r\n"));
    let stalled = Vec::from_iter((1..=35).map(|client| Vec::from_iter(iter::from_fn(|| begin(client).ok()))));
    assert_eq!(Vec::from_iter(stalled.iter().map(Vec::len)), [&[64, 32][..], &[1; 32], &[0]].concat());
    let refusal = begin(35).unwrap_err();
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after"));
    Api::of(&server).round_trip();
    drop(stalled);
    eventually(PATIENCE, || begin(35).is_ok());
}

#[test]
fn a_cut_upload_is_closed_for_what_arrived() {
    let server = Server::start(&[]);
    let is_closed = || Api::of(&server).metric("hush_connections") <= 1;
    for _ in 0..5 {
        begin_upload(&server, 16 << 20, "").unwrap().write_all(b"cut").unwrap();
        eventually(PATIENCE, is_closed);
    }
    let _in_full = [(); 2].map(|()| begin_upload(&server, 16 << 20, "").unwrap());
    assert!(begin_upload(&server, 16 << 20, "").unwrap_err().starts_with("HTTP/1.1 429"));
}
