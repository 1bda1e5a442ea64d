//! The calls of `docs/http-api.md`. None is retried here, and none follows a redirect.

use std::io::Read;
use std::time::{Duration, Instant};

use hush_api::Token;
use hush_api::links::{Caps, Code, Created, ENVELOPE_ROOM, MAX_ANSWER_BYTES, Receipt, Revealed, header};
use hush_api::relay::Health;
use hush_proto::BaseUrl;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, Response, StatusCode};
use ureq::{Agent, AsSendBody, Body, SendBody};

use super::fault::Fault;
use crate::{Error, http};

const MAX_JSON_BYTES: u64 = 128 << 10;
/// From this size on, the server gets a chance to refuse before the body is sent.
const LARGE_BODY_BYTES: usize = 256 << 10;

pub type Outcome<T> = Result<T, Fault>;
pub type Headers = Vec<(&'static str, String)>;

#[derive(Clone)]
pub struct Api {
    pub server: BaseUrl,
    agent: Agent,
    deadline: Option<Instant>,
}

impl Api {
    pub fn new(server: &BaseUrl) -> Self {
        Self { server: server.clone(), agent: http::agent(server), deadline: None }
    }

    /// Makes every call give up at `deadline`.
    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// What the user should hear about `fault`.
    pub fn explain(&self, fault: Fault) -> Error {
        match fault {
            Fault::Foreign(404 | 405) if self.is_relay() && matches!(self.caps(), Ok(None)) => self.only_a_relay(),
            fault => fault.explain(&self.server),
        }
    }

    pub fn only_a_relay(&self) -> Error {
        Error::failed(format!("{} is only an approvals relay, and holds no links", self.server))
            .hint("run `hush serve` there in place of `hush relay serve`, or set HUSH_BASE_URL to a link server")
    }

    /// `None` where the server has no such call, as the original has not.
    pub fn caps(&self) -> Outcome<Option<Caps>> {
        match self.get("/api/caps").and_then(json) {
            Err(Fault::Foreign(200..300 | 400..500)) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn is_relay(&self) -> bool {
        self.get("/v1/health").and_then(json::<Health>).is_ok()
    }

    pub fn get(&self, path: &str) -> Outcome<Response<Body>> {
        self.call(Method::GET, path, Vec::new(), ())
    }

    pub fn create_plain(&self, mut headers: Headers, ciphertext: &str, ttl: u64) -> Outcome<Created> {
        headers.push(("content-type", "application/json".into()));
        let body = serde_json::json!({ "ciphertext": ciphertext, "ttl_seconds": ttl }).to_string();
        json(self.call(Method::POST, "/api/secrets", headers, body)?)
    }

    /// Creates a rich link or an ask, by `path`.
    pub fn create(&self, path: &str, mut headers: Headers, body: Upload, ttl: u64) -> Outcome<Created> {
        headers.push((header::TTL, ttl.to_string()));
        json(self.upload(path, headers, body)?)
    }

    pub fn reveal(&self, id: &Token, proof: &Token, require_check: bool) -> Outcome<String> {
        let mut headers = vec![(header::PROOF, proof.encode())];
        headers.extend(require_check.then(|| (header::REQUIRE_CHECK, "1".into())));
        json(self.post("secrets", id, "reveal", headers)?).map(|revealed: Revealed| revealed.ciphertext)
    }

    pub fn claim(&self, id: &Token, proof: &Token, claim: &Token, passphrase: Option<Token>) -> Outcome<Body> {
        let mut headers = vec![(header::PROOF, proof.encode()), (header::CLAIM, claim.encode())];
        headers.extend(passphrase.map(|proof| (header::PASSPHRASE_PROOF, proof.encode())));
        Ok(self.post("rich", id, "claim", headers)?.into_body())
    }

    pub fn confirm_claim(&self, id: &Token, claim: &Token) -> Outcome<()> {
        self.confirm("rich", id, (header::CLAIM, claim.encode()))
    }

    pub fn question(&self, id: &Token, proof: &Token) -> Outcome<Vec<u8>> {
        bytes(self.post("asks", id, "question", vec![(header::PROOF, proof.encode())])?, ENVELOPE_ROOM)
    }

    pub fn answer(&self, id: &Token, proof: &Token, body: Upload) -> Outcome<()> {
        let path = format!("/api/asks/{}/answer", id.encode());
        self.upload(&path, vec![(header::PROOF, proof.encode())], body).map(drop)
    }

    /// The answer, if there is one within `wait`.
    pub fn collect(&self, id: &Token, receipt: &Token, wait: Duration) -> Outcome<Option<Vec<u8>>> {
        let call = format!("collect?wait={}", wait.as_secs());
        match self.post("asks", id, &call, vec![(header::RECEIPT, receipt.encode())])? {
            response if response.status() == StatusCode::NO_CONTENT => Ok(None),
            response => bytes(response, MAX_ANSWER_BYTES + ENVELOPE_ROOM).map(Some),
        }
    }

    pub fn confirm_answer(&self, id: &Token, receipt: &Token) -> Outcome<()> {
        self.confirm("asks", id, (header::RECEIPT, receipt.encode()))
    }

    /// Reads a link's state with `GET`, or revokes it with `DELETE`.
    pub fn receipt(&self, method: Method, id: &Token, receipt: &Token) -> Outcome<Receipt> {
        let path = format!("/api/receipts/{}", id.encode());
        json(self.call(method, &path, vec![(header::RECEIPT, receipt.encode())], ())?)
    }

    /// Safe to repeat: what is gone already needs no deleting.
    fn confirm(&self, kind: &str, id: &Token, token: (&'static str, String)) -> Outcome<()> {
        match self.post(kind, id, "confirm", vec![token]) {
            Err(fault) if fault.code() != Some(Code::Gone) => Err(fault),
            _ => Ok(()),
        }
    }

    fn post(&self, kind: &str, id: &Token, call: &str, headers: Headers) -> Outcome<Response<Body>> {
        self.call(Method::POST, &format!("/api/{kind}/{}/{call}", id.encode()), headers, "")
    }

    pub fn upload(&self, path: &str, mut headers: Headers, body: Upload) -> Outcome<Response<Body>> {
        headers.push(("content-type", "application/octet-stream".into()));
        headers.push(("content-length", body.length.to_string()));
        headers.extend((body.length >= LARGE_BODY_BYTES).then(|| ("expect", "100-continue".into())));
        self.call(Method::POST, path, headers, SendBody::from_reader(body.reader))
    }

    pub fn call(&self, method: Method, path: &str, headers: Headers, body: impl AsSendBody) -> Outcome<Response<Body>> {
        let request = Request::builder().method(method).uri(self.server.join(path));
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = request.body(body).map_err(ureq::Error::from)?;
        let timeout = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if timeout.is_some_and(|left| left.is_zero()) {
            return Err(ureq::Error::Timeout(ureq::Timeout::Connect).into());
        }
        let response = self.agent.run(self.agent.configure_request(request).timeout_global(timeout).build())?;
        if response.status().is_success() { Ok(response) } else { Err(Fault::of(response)) }
    }
}

/// A binary request body.
pub struct Upload<'a> {
    pub reader: &'a mut dyn Read,
    pub length: usize,
}

pub fn offers(caps: &Caps, cap: &str) -> bool {
    caps.caps.iter().any(|offered| offered == cap)
}

pub fn bytes(response: Response<Body>, limit: u64) -> Outcome<Vec<u8>> {
    // ureq refuses a body that reaches its limit.
    Ok(response.into_body().into_with_config().limit(limit + 1).read_to_vec()?)
}

pub fn json<T: DeserializeOwned>(response: Response<Body>) -> Outcome<T> {
    let status = response.status().as_u16();
    serde_json::from_slice(&bytes(response, MAX_JSON_BYTES)?).map_err(|_| Fault::Foreign(status))
}
