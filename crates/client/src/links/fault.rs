//! Why a call to a link server failed, and what its user should hear.

use std::io::{self, ErrorKind};
use std::time::Duration;

use hush_api::links::{Code, ErrorBody};
use hush_proto::BaseUrl;
use ureq::http::Response;
use ureq::{Body, Timeout};

use crate::{Error, Kind, http};

const MAX_ERROR_BYTES: u64 = 16 << 10;

#[derive(Debug)]
pub enum Fault {
    /// Nothing was sent.
    Unreachable(String),
    /// Nothing was sent, because the server's certificate was refused.
    Untrusted(String),
    /// The call may have taken effect.
    Broken(String),
    /// The server's own refusal. Its message is left out: it could quote an id.
    Refused { code: Code, tries_left: Option<u8>, retry_after: Option<Duration> },
    /// An HTTP status with a body that no hush server would send.
    Foreign(u16),
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::{AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable};
        let unsent = match &error {
            ureq::Error::Io(cause) if is_bad_certificate(cause) => return Self::Untrusted(cause.to_string()),
            ureq::Error::Io(cause) => {
                matches!(cause.kind(), ConnectionRefused | HostUnreachable | NetworkUnreachable | AddrNotAvailable)
            }
            ureq::Error::Timeout(stage) => matches!(stage, Timeout::Resolve | Timeout::Connect),
            ureq::Error::HostNotFound | ureq::Error::ConnectProxyFailed(_) | ureq::Error::InvalidProxyUrl => true,
            _ => false,
        };
        if unsent { Self::Unreachable(http::describe(&error)) } else { Self::Broken(http::describe(&error)) }
    }
}

fn is_bad_certificate(error: &io::Error) -> bool {
    matches!(error.get_ref().and_then(|cause| cause.downcast_ref()), Some(rustls::Error::InvalidCertificate(_)))
}

impl Fault {
    /// From a response that is not a success.
    pub fn of(mut response: Response<Body>) -> Self {
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let body = response.body_mut().with_config().limit(MAX_ERROR_BYTES).read_to_vec().unwrap_or_default();
        match serde_json::from_slice(&body) {
            Ok(ErrorBody { error }) => Self::Refused {
                code: error.code,
                tries_left: error.tries_left,
                retry_after: retry_after.map(Duration::from_secs),
            },
            Err(_) => Self::Foreign(response.status().as_u16()),
        }
    }

    pub fn code(&self) -> Option<Code> {
        if let Self::Refused { code, .. } = self { Some(*code) } else { None }
    }

    pub fn explain(&self, server: &BaseUrl) -> Error {
        match self {
            Self::Unreachable(cause) if server.is_loopback() => {
                Error::failed(format!("no hush server at {server}: {cause}"))
                    .hint("start one with `hush serve`, or set HUSH_BASE_URL to your team's server")
            }
            Self::Unreachable(cause) => {
                Error::failed(format!("cannot reach {server}: {cause}")).hint("check the address and your network")
            }
            Self::Untrusted(cause) => Error::failed(format!("cannot trust {server}: {cause}"))
                .hint("its operator must renew or correct the certificate, or you must install their authority's"),
            Self::Broken(cause) => Error::failed(format!("the call to {server} failed: {cause}"))
                .hint("check the address and your network, and try again"),
            Self::Foreign(300..400) => {
                Error::failed(format!("{server} answered with a redirect, which hush never follows"))
                    .hint("use the server's final address; often that means https in place of http")
            }
            Self::Foreign(413) => Error::failed(format!("a proxy in front of {server} refused this much data"))
                .hint("its operator can raise the upload limit (client_max_body_size in nginx)"),
            Self::Foreign(status @ 500..) => {
                Error::failed(format!("{server} is not working (HTTP {status})")).hint("try again shortly")
            }
            Self::Foreign(status) => Error::failed(format!("{server} did not answer as a hush server (HTTP {status})"))
                .hint(format!("check the address, with its sub-path; `hush doctor {server}` tests it")),
            Self::Refused { code, retry_after, .. } => refusal(*code, server, *retry_after),
        }
    }
}

fn refusal(code: Code, server: &BaseUrl, retry_after: Option<Duration>) -> Error {
    let later = match retry_after {
        Some(wait) => format!("try again in {}", humantime::format_duration(wait)),
        None => "try again shortly".into(),
    };
    let failed = |cause: &str, hint: &str| Error::failed(format!("{server} {cause}")).hint(hint);
    match code {
        Code::Gone => Error::new(Kind::Gone, "this link is gone: it was already used, was revoked, or has expired")
            .hint("ask for a new one; if someone else may have opened it, change the secret"),
        Code::WrongKey => Error::failed("the key in this link is wrong")
            .hint("the link was not used up; copy it again whole, or ask the sender for it"),
        Code::NoKeyCheck => unchecked_guess(),
        Code::PassphraseRequired | Code::WrongPassphrase => {
            Error::failed("this link needs the right passphrase").hint("ask the sender for it")
        }
        Code::Locked => Error::failed("this link is locked after five wrong passphrases")
            .hint(format!("it was not used up; {later}")),
        Code::NoReceipt => failed("has no receipt for this link", "a receipt is kept for 7 days after its link ends"),
        Code::Unauthorized => failed("refused HUSH_CREATE_TOKEN", "ask its operator for the current token"),
        Code::PayloadTooLarge | Code::CiphertextTooLarge => {
            failed("takes nothing this large", "send something smaller")
        }
        Code::RateLimited => failed("has had too many links from this address", &later),
        Code::Unavailable => failed("is busy, or cannot reach its store", &later),
        Code::StorageFull => failed("has no room left", "try again later, or tell its operator"),
        Code::Internal => failed("had an internal error", "try again, or tell its operator"),
        Code::BadRequest | Code::CiphertextEmpty | Code::CiphertextInvalid | Code::TtlOutOfRange => {
            failed(&format!("refused the request ({code:?})"), "check that it and this hush are up to date")
        }
    }
}

pub fn unchecked_guess() -> Error {
    Error::failed("this link had to be pieced together, and its server cannot check the key before opening it")
        .hint("the link was not used up; put it on one line, with nothing joined to it, and try again")
}
