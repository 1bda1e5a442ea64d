//! Waiting reads, restarts, and calls from the phone app's origin.

use crate::client::{call, new_box, park, post, send, until, wait};
use crate::support::Server;

#[test]
fn a_post_reaches_every_reader_of_its_box() {
    let (server, path) = (Server::start(&[]), new_box());
    let readers = [(); 20].map(|()| wait(&server.url, &path, 0));
    post(&server.url, &new_box(), "for others").seq();
    post(&server.url, &path, "for all").seq();
    for reader in readers {
        assert_eq!(reader.answer().messages(), ["for all"]);
    }
}

#[test]
fn a_cursor_from_before_a_restart_hides_nothing() {
    let (server, path) = (Server::start(&[]), new_box());
    let cursor = (0..50).map(|_| post(&server.url, &path, "before").seq()).max().unwrap();
    let server = server.crash_and_restart(&[]);
    let reader = wait(&server.url, &path, cursor);
    assert!(post(&server.url, &path, "after").seq() < 1 << 53);
    assert_eq!(reader.answer().messages(), ["after"]);
}

#[test]
fn a_waiting_read_makes_no_box_and_frees_its_place_when_it_leaves() {
    let server = Server::start(&["--relay-max-boxes", "1", "--relay-max-waiting", "1"]);
    let reader = park(&server.url, &new_box(), 0);
    post(&server.url, &new_box(), "takes the only box").seq();
    drop(reader);
    until(|| call(&server.url, "GET", &format!("{}?wait=0.001", new_box()), "").status == 200);
}

#[test]
fn any_origin_may_use_boxes_and_none_may_use_links() {
    let (server, path) = (Server::start(&[]), new_box());
    let asks = [("Origin", "https://app.example"), ("Access-Control-Request-Method", "POST")];
    let preflight = send(&server.url, "OPTIONS", &path, &asks, "").answer();
    assert_eq!((preflight.status, preflight.header("access-control-allow-headers")), (204, Some("content-type")));
    for answer in [preflight, post(&server.url, &path, "hi"), call(&server.url, "POST", &path, "not JSON")] {
        assert_eq!(answer.header("access-control-allow-origin"), Some("*"));
    }
    assert_eq!(call(&server.url, "GET", "/api/caps", "").header("access-control-allow-origin"), None);
}

#[test]
fn no_box_id_reaches_the_log_or_the_metrics() {
    let (server, path) = (Server::start(&["--log-requests"]), new_box());
    post(&server.url, &path, "hi").seq();
    assert_eq!(call(&server.url, "GET", &format!("{path}?after=x"), "").status, 400);
    let recorded = call(&server.url, "GET", "/metrics", "").body + &server.process.stderr.wait_for("/metrics");
    assert!(recorded.contains("/v1/") && !recorded.contains(path.rsplit('/').next().unwrap()));
}
