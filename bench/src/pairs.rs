//! The link workload. A pair is one create of 200 bytes and its reveal, on one of 64 connections.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use hush_api::{Token, b64u};

use crate::http::request_with;
use crate::{Connection, Mode, Result, Run, Server, load, request};

const CONNECTIONS: usize = 64;
const CLIENTS: u32 = 200_000;

/// For `hush serve`: all the load comes from one client, which the limiter must count but not stop.
pub const RAISED_LIMIT: [&str; 2] = ["--rate-limit-creates", "1000000000"];

pub fn ciphertext() -> String {
    b64u::encode([7; 200])
}

pub fn create_request() -> Vec<u8> {
    request("POST", "/api/secrets", &create_body())
}

fn create_body() -> String {
    format!(r#"{{"ciphertext":"{}","ttl_seconds":3600}}"#, ciphertext())
}

/// The medians of `server`, and of nginx with two workers answering both calls with fixed bodies.
pub fn against_nginx(mode: Mode, server: &Server, run: fn(&Server, Duration) -> Result<Run>) -> Result<(Run, Run)> {
    let id = Token::random().encode();
    let created = format!(r#"{{"id":"{id}","expires_at":"2027-01-01T00:00:00Z","ttl_seconds":3600}}"#);
    let nginx = Server::nginx(2, &[("= /api/secrets", 201, &created), ("/api/secrets/", 200, &revealed())])?;

    mode.alternate(|| run(server, mode.duration), || run(&nginx, mode.duration))
}

pub fn run(server: &Server, duration: Duration) -> Result<Run> {
    let create = create_request();
    run_creating(server, duration, || create.clone())
}

/// As if through a proxy, from so many clients in turn that none is busy.
pub fn run_from_many_clients(server: &Server, duration: Duration) -> Result<Run> {
    static SENT: AtomicU32 = AtomicU32::new(0);
    let body = create_body();
    run_creating(server, duration, || {
        let client = Ipv4Addr::from(SENT.fetch_add(1, Relaxed) % CLIENTS);
        request_with(&format!("X-Forwarded-For: {client}\r\n"), "POST", "/api/secrets", &body)
    })
}

fn run_creating(server: &Server, duration: Duration, create: impl Fn() -> Vec<u8> + Sync) -> Result<Run> {
    let revealed = revealed();
    let pair = async |connection: &mut Connection, _| -> Result {
        let id = created_id(connection.call(&create(), 201).await?).ok_or("a create gave no id")?;
        let reveal = request("POST", &format!("/api/secrets/{id}/reveal"), "");
        if connection.call(&reveal, 200).await? != revealed.as_bytes() {
            return Err("a reveal gave another ciphertext".into());
        }
        Ok(())
    };
    load(server, CONNECTIONS, duration, pair)
}

fn revealed() -> String {
    format!(r#"{{"ciphertext":"{}"}}"#, ciphertext())
}

fn created_id(body: &[u8]) -> Option<&str> {
    str::from_utf8(body).ok()?.split_once(r#""id":""#)?.1.get(..Token::TEXT_LEN)
}
