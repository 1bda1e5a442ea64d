//! Bare HTTP/1.1, so that a test can send a request now and take its answer later.

// The Redis tests use a part of this module too.
#![allow(dead_code)]

use std::io::{Read, Write};
use std::net::TcpStream;

use hush_api::Token;
use hush_api::relay::{Page, Posted};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::support::PATIENCE;

pub struct Pending(TcpStream);

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    head: String,
    pub body: String,
}

pub fn send(url: &str, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Pending {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}");
    stream.write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    Pending(stream)
}

pub fn call(url: &str, method: &str, path: &str, body: &str) -> Answer {
    send(url, method, path, &[], body).answer()
}

impl Pending {
    #[track_caller]
    pub fn answer(mut self) -> Answer {
        let mut text = String::new();
        self.0.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self, status: u16) -> T {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn seq(&self) -> u64 {
        self.json::<Posted>(201).seq
    }

    #[track_caller]
    pub fn messages(&self) -> Vec<String> {
        self.json::<Page>(200).messages.into_iter().map(|message| message.body).collect()
    }

    #[track_caller]
    pub fn assert_try_later(&self, status: u16, words: &str) {
        assert_eq!(self.status, status, "{}", self.body);
        assert!(self.body.contains(words), "{}", self.body);
        assert!(self.header("retry-after").unwrap().parse::<u64>().unwrap() > 0);
    }
}

/// The path of a box that nobody has used.
pub fn new_box() -> String {
    format!("/v1/boxes/{}", Token::random().encode())
}

pub fn post(url: &str, path: &str, message: &str) -> Answer {
    call(url, "POST", path, &json!({ "body": message }).to_string())
}

pub fn wait(url: &str, path: &str, after: u64) -> Pending {
    send(url, "GET", &format!("{path}?after={after}&wait=25"), &[], "")
}

/// Asks until `ready`, for a state that announces itself in no other way.
#[track_caller]
pub fn until(mut ready: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !ready() {
        assert!(started.elapsed() < PATIENCE, "still not ready");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// Starts a waiting read on a server that has room for one, and returns once the server has parked it.
pub fn park(url: &str, path: &str, after: u64) -> Pending {
    loop {
        let reader = wait(url, path, after);
        reader.0.set_nonblocking(true).unwrap();
        // The probe can take the one seat first, and the reader is then refused.
        let is_answered = || reader.0.peek(&mut [0]).is_ok();
        until(|| is_answered() || call(url, "GET", &format!("{}?wait=0.001", new_box()), "").status != 200);
        if !is_answered() {
            reader.0.set_nonblocking(false).unwrap();
            return reader;
        }
    }
}
