//! Just enough of a client to make every call, well or badly.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;

use hush_api::Token;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::support::{PATIENCE, Server};

pub const NO_LIMIT: [&str; 2] = ["--rate-limit-creates", "0"];

pub type Headers<'a> = &'a [(&'a str, &'a str)];

/// Every rich link and ask that it makes has `token` as its proof and its receipt.
pub struct Api {
    agent: Agent,
    url: String,
    pub token: String,
    pub hash: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Api {
    pub fn of(server: &Server) -> Self {
        Self::at(&server.url)
    }

    pub fn at(url: &str) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let config = config.allow_non_standard_methods(true).timeout_global(Some(PATIENCE));
        let token = Token::from([7; 32]);
        Self { agent: config.build().into(), url: url.into(), token: token.encode(), hash: token.sha256().encode() }
    }

    pub fn try_call(&self, method: &str, path: &str, headers: Headers, body: &[u8]) -> Result<Answer, ureq::Error> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, body) = self.agent.run(request.body(body)?)?.into_parts();
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, body: body.into_with_config().read_to_vec()? })
    }

    pub fn call(&self, method: &str, path: &str, headers: Headers) -> Answer {
        self.try_call(method, path, headers, b"").unwrap()
    }

    pub fn get(&self, path: &str) -> Answer {
        self.call("GET", path, &[])
    }

    pub fn post(&self, path: &str, headers: Headers, body: impl AsRef<[u8]>) -> Answer {
        self.try_call("POST", path, headers, body.as_ref()).unwrap()
    }

    pub fn create(&self, ciphertext: &str) -> Answer {
        self.post("/api/secrets", &[], plain(ciphertext))
    }

    pub fn reveal(&self, id: &str) -> Answer {
        self.post(&format!("/api/secrets/{id}/reveal"), &[], "")
    }

    /// `kind` is `rich` or `asks`.
    pub fn upload(&self, kind: &str, body: impl AsRef<[u8]>) -> Answer {
        self.post(&format!("/api/{kind}"), &[("hush-proof-hash", &self.hash), ("hush-receipt-hash", &self.hash)], body)
    }

    /// Posts to a path under `/api/` with every token that a call can need.
    pub fn act(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        let tokens = ["hush-proof", "hush-claim", "hush-receipt"].map(|name| (name, self.token.as_str()));
        self.post(&format!("/api/{path}"), &tokens, body)
    }

    pub fn receipt(&self, method: &str, id: &str) -> Value {
        self.call(method, &format!("/api/receipts/{id}"), &[("hush-receipt", &self.token)]).ok(200).json()
    }

    pub fn metric(&self, name: &str) -> u64 {
        let page = self.get("/metrics").text();
        page.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or(0)
    }

    #[track_caller]
    pub fn round_trip(&self) {
        self.reveal(&self.create("c21hbGw").id()).reveals("c21hbGw");
    }
}

pub fn plain(ciphertext: &str) -> String {
    serde_json::json!({ "ciphertext": ciphertext }).to_string()
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn id(&self) -> String {
        self.ok(201).json()["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn reveals(&self, ciphertext: &str) {
        assert_eq!(self.ok(200).text(), plain(ciphertext));
    }

    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> &Self {
        assert_eq!(self.ok(status).json()["error"]["code"], code);
        self
    }
}

/// A connection on which `start` has been sent, and nothing more.
pub fn raw(server: &Server, start: impl AsRef<[u8]>) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(start.as_ref()).unwrap();
    stream
}

/// Reads the head of the next answer.
pub fn head(stream: &mut TcpStream) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    String::from_utf8(head).unwrap()
}

/// An upload that the server has admitted and is waiting for, or else the head of its refusal.
pub fn begin_upload(server: &Server, length: usize, headers: &str) -> Result<TcpStream, String> {
    let hash = Api::of(server).hash;
    let start = format!("POST /api/rich HTTP/1.1\r\nHost: a\r\nHush-Proof-Hash: {hash}\r\nContent-Length: {length}");
    let mut stream = raw(server, format!("{start}\r\nExpect: 100-continue\r\n{headers}\r\n"));
    let head = head(&mut stream);
    if head.starts_with("HTTP/1.1 100") { Ok(stream) } else { Err(head) }
}

/// Everything in the files under `dir`.
pub fn contents(dir: &Path) -> String {
    let paths = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into();
    paths.map(|path| if path.is_dir() { contents(&path) } else { read(&path) }).collect()
}

/// For changes that announce themselves nowhere.
#[track_caller]
pub fn eventually(within: std::time::Duration, mut done: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + within;
    while !done() {
        assert!(std::time::Instant::now() < deadline, "not within {within:?}");
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}
