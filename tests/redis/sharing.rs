//! Any server can take any step.

use hush_api::Token;
use hush_api::links::{Created, header};

use crate::client::{call, new_box, post, send};
use crate::fleet::{Fleet, User};
use crate::scratch::ScratchRedis;

#[test]
fn raced_links_have_one_reader() {
    let redis = ScratchRedis::start("");
    Fleet::start(&redis.url()).assert_raced_links_have_one_reader(200, 64);
}

#[test]
fn a_post_on_one_server_wakes_readers_on_the_others() {
    let redis = ScratchRedis::start("");
    Fleet::start(&redis.url()).assert_a_post_wakes_readers_elsewhere();
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_whose_clock_is_wrong_loses_nothing() {
    use crate::support::{Machine, Server};

    let (redis, user, path) = (ScratchRedis::start(""), User::new(), new_box());
    let start = |offset| Server::start_on(Machine::new().with_clock(offset), "127.0.0.1:0", &["--redis", &redis.url()]);
    let [behind, right] = ["-30d", "+0"].map(start);
    let links = [&behind, &right].map(|server| user.create(&server.url).unwrap());
    post(&behind.url, &path, "kept").seq();
    let ahead = start("+30d");
    links.iter().for_each(|link| assert_eq!(user.reveal(&ahead.url, link), Ok(())));
    assert_eq!(call(&ahead.url, "GET", &path, "").messages(), ["kept"]);
}

#[test]
fn an_ask_is_made_answered_and_collected_on_three_servers() {
    let redis = ScratchRedis::start("");
    let fleet = Fleet::start(&redis.url());
    let (proof, receipt) = (Token::random(), Token::random());
    let hashes = [proof, receipt].map(|token| token.sha256().encode());
    let hashes = [(header::PROOF_HASH, &*hashes[0]), (header::RECEIPT_HASH, &*hashes[1])];
    let created: Created = send(&fleet.urls[0], "POST", "/api/asks", &hashes, "question").answer().json(201);
    let act = |server: usize, action, name, token: Token, body| {
        let path = format!("/api/asks/{}/{action}", created.id.encode());
        send(&fleet.urls[server], "POST", &path, &[(name, &token.encode())], body)
    };
    let asker = act(1, "collect?wait=25", header::RECEIPT, receipt, "");
    assert_eq!(act(2, "question", header::PROOF, proof, "").answer().body, "question");
    assert_eq!(act(2, "answer", header::PROOF, proof, "answer").answer().status, 204);
    assert_eq!(asker.answer().body, "answer");
}

#[test]
fn the_largest_file_goes_in_on_one_server_and_out_on_another() {
    let redis = ScratchRedis::start("");
    let fleet = Fleet::start(&redis.url());
    let (sender, reader) = (fleet.servers[0].user(), fleet.servers[1].user());
    let file: Vec<_> = (0..16_u32 << 20).map(|index| (index % 251) as u8).collect();
    std::fs::write(sender.dir().join("file"), &file).unwrap();
    let link = sender.run(&["send", "--file", "file"]).ok().trim().replace(&fleet.urls[0], &fleet.urls[1]);
    reader.run(&["open", &link, "--out", "copy"]).ok();
    assert!(std::fs::read(reader.dir().join("copy")).unwrap() == file);
}

#[test]
fn a_clients_limits_count_on_all_servers() {
    let redis = ScratchRedis::start("");
    let fleet = Fleet::with_flags(&redis.url(), &["--rate-limit-creates", "3", "--relay-client-posts", "3"]);
    let user = User::new();
    for url in &fleet.urls {
        user.create(url).unwrap();
        post(url, &new_box(), "one").seq();
    }
    assert_eq!(user.create(&fleet.urls[0]).err(), Some(Some(429)));
    post(&fleet.urls[0], &new_box(), "one more").assert_try_later(429, "too many posts");
}

#[test]
fn redis_is_never_sent_an_id() {
    let redis = ScratchRedis::start("--slowlog-log-slower-than 0 --slowlog-max-len 100000");
    let (fleet, user, path) = (Fleet::start(&redis.url()), User::new(), new_box());
    let link = user.create(&fleet.urls[0]).unwrap();
    user.reveal(&fleet.urls[1], &link).unwrap();
    post(&fleet.urls[0], &path, "a message").seq();
    call(&fleet.urls[1], "GET", &path, "").messages();
    let commands = redis.cli("SLOWLOG GET -1");
    assert!(commands.contains("a message") && commands.contains(":link:"));
    assert!(!commands.contains(&link.id) && !commands.contains(path.rsplit('/').next().unwrap()));
}
