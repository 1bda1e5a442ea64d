//! Files, passphrases, asks and receipts on the wire. The store suite holds their rules.

use std::io::{Read, Write};
use std::net::TcpStream;

use hush_api::Token;

use crate::http::{Api, NO_LIMIT, begin_upload, contents, eventually, head, raw};
use crate::support::{PATIENCE, Server};

#[test]
fn a_download_that_is_cut_or_crashed_is_repeated_by_its_reader_alone() {
    let server = Server::start(&[]);
    let (api, file) = (Api::of(&server), Token::random().as_bytes().repeat(1 << 19));
    let id = api.upload("rich", &file).id();
    let tokens = format!("Hush-Proof: {0}\r\nHush-Claim: {0}", api.token);
    let mut cut = raw(&server, format!("POST /api/rich/{id}/claim HTTP/1.1\r\nHost: a\r\n{tokens}\r\n\r\n"));
    assert!(head(&mut cut).contains("content-length: 16777216"));
    cut.read_exact(&mut [0; 1000]).unwrap();
    drop(cut);

    let server = server.crash_and_restart(&[]);
    let api = Api::of(&server);
    let stranger = [("hush-proof", api.token.as_str()), ("hush-claim", &api.hash)];
    api.post(&format!("/api/rich/{id}/claim"), &stranger, "").refused(410, "gone");
    let again = api.act(&format!("rich/{id}/claim"), "");
    assert!(again.body == file && again.header("content-type") == "application/octet-stream");
    api.act(&format!("rich/{id}/confirm"), "").ok(204);
    api.act(&format!("rich/{id}/claim"), "").refused(410, "gone");
    assert_eq!(api.receipt("GET", &id)["state"], "opened");
}

#[test]
fn an_upload_that_is_cut_leaves_no_file_and_frees_its_room() {
    let server = Server::start(&["--quota", "2MiB"]);
    let (api, files) = (Api::of(&server), server.machine.dir().join("data/files"));
    let mut upload = begin_upload(&server, 1 << 20, "").unwrap();
    upload.write_all(&b"half".repeat(1 << 17)).unwrap();
    eventually(PATIENCE, || contents(&files).starts_with("half"));
    api.upload("rich", vec![1; 1 << 20]).refused(507, "storage_full");
    drop(upload);
    eventually(PATIENCE, || files.read_dir().unwrap().count() == 0);
    api.upload("rich", vec![1; 1 << 20]).id();
}

#[test]
fn a_refused_upload_still_hears_why() {
    let server = Server::start(&["--max-file-size", "1MiB"]);
    let (api, limit) = (Api::of(&server), (1 << 20) + (64 << 10));
    api.upload("rich", vec![1; limit]).id();
    for size in [limit + 1, 20 << 20] {
        assert!(api.upload("rich", vec![1; size]).refused(413, "payload_too_large").text().contains("1114112"));
    }
    api.upload("asks", vec![1; 65_537]).refused(413, "payload_too_large");
    api.upload("rich", "").refused(422, "ciphertext_empty");
    api.post("/api/rich", &[], "a").refused(400, "bad_request");
    api.post("/api/rich", &[("hush-proof-hash", &api.hash), ("hush-ttl", "1")], "a").refused(422, "ttl_out_of_range");
    let mut chunked = raw(&server, "POST /api/rich HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n");
    assert!(head(&mut chunked).starts_with("HTTP/1.1 400"));
}

#[test]
fn an_answer_that_leaves_the_body_unread_says_that_the_connection_ends() {
    let server = Server::start(&[]);
    let mut refused = raw(&server, "POST /api/rich HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\n");
    assert!(head(&mut refused).contains("connection: close"));
    assert_eq!(Api::of(&server).create("YQ").ok(201).header("connection"), "");
}

#[test]
fn the_id_alone_burns_nothing_spends_no_try_and_answers_no_ask() {
    let server = Server::start(&[]);
    let (api, guess) = (Api::of(&server), Token::random().encode());
    let locked =
        api.post("/api/rich", &[("hush-proof-hash", &api.hash), ("hush-passphrase-hash", &api.hash)], "a").id();
    let ask = api.upload("asks", "question").id();
    let guesses = ["hush-proof", "hush-claim", "hush-receipt", "hush-passphrase-proof"].map(|name| (name, &*guess));
    for _ in 0..6 {
        api.post(&format!("/api/rich/{locked}/claim"), &guesses, "").refused(403, "wrong_key");
    }
    api.post(&format!("/api/rich/{locked}/confirm"), &guesses, "").refused(410, "gone");
    api.reveal(&locked).refused(410, "gone");
    for action in ["question", "answer", "collect", "confirm"] {
        api.post(&format!("/api/asks/{ask}/{action}"), &guesses, "a").refused(403, "wrong_key");
    }
    api.call("DELETE", &format!("/api/receipts/{ask}"), &guesses).refused(404, "no_receipt");

    assert_eq!(api.act(&format!("asks/{ask}/question"), "").text(), "question");
    let asked = api.act(&format!("rich/{locked}/claim"), "");
    assert_eq!(asked.refused(403, "passphrase_required").json()["error"]["tries_left"], 5);
}

#[test]
fn passphrase_tries_and_the_lock_outlast_a_crash() {
    let server = Server::start(&[]);
    let api = Api::of(&server);
    let id = api.post("/api/rich", &[("hush-proof-hash", &api.hash), ("hush-passphrase-hash", &api.hash)], "a").id();
    let attempt = |api: &Api, passphrase: &str| {
        let tokens = [("hush-proof", &*api.token), ("hush-claim", &api.token), ("hush-passphrase-proof", passphrase)];
        api.post(&format!("/api/rich/{id}/claim"), &tokens, "")
    };
    for tries_left in [4, 3, 2, 1] {
        assert_eq!(attempt(&api, &api.hash).refused(403, "wrong_passphrase").json()["error"]["tries_left"], tries_left);
    }
    let server = server.crash_and_restart(&[]);
    let api = Api::of(&server);
    assert_eq!(attempt(&api, &api.hash).refused(423, "locked").header("retry-after"), "3600");
    attempt(&api, &api.token).refused(423, "locked");
}

fn wait_for_answer(server: &Server, id: &str) -> TcpStream {
    let receipt = Api::of(server).token;
    raw(server, format!("POST /api/asks/{id}/collect?wait=25 HTTP/1.1\r\nHost: a\r\nHush-Receipt: {receipt}\r\n\r\n"))
}

#[test]
fn waiters_are_capped_and_woken_by_an_answer_or_a_revoke() {
    let server = Server::start(&NO_LIMIT);
    let api = Api::of(&server);
    let [answered, revoked, quiet] = [(); 3].map(|()| api.upload("asks", "question").id());
    api.act(&format!("asks/{quiet}/collect?wait=1"), "").ok(204);
    let mut withdrawn = wait_for_answer(&server, &revoked);
    assert_eq!(api.receipt("DELETE", &revoked)["state"], "revoked");
    assert!(head(&mut withdrawn).starts_with("HTTP/1.1 410"));

    let mut waiters: Vec<_> = (0..251).map(|_| wait_for_answer(&server, &answered)).collect();
    let refusals = r#"hush_requests_total{route="/api/asks/{id}/collect",status="503"}"#;
    eventually(PATIENCE, || api.metric(refusals) == 1);
    api.act(&format!("asks/{answered}/answer"), "answer").ok(204);
    assert_eq!(waiters.iter_mut().map(head).filter(|head| head.starts_with("HTTP/1.1 200")).count(), 250);

    api.act(&format!("asks/{answered}/answer"), "answer").ok(204);
    api.act(&format!("asks/{answered}/answer"), "another").refused(410, "gone");
    let receipt = api.receipt("GET", &answered);
    assert!(receipt["state"] == "answered" && receipt["at"].is_string());
    assert!(api.receipt("GET", &quiet).get("at").is_none());
}
