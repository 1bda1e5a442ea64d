//! Requests, responses and their bodies, as links, the relay and the router all use them.

mod body;

use axum::body::Body;
use hyper::StatusCode;
use hyper::header::{self, HeaderValue};
use serde::Serialize;

pub use self::body::{Bodies, BodyError};

/// Boxed, because every `async fn` on its way keeps room for it, for as long as a read waits.
pub type HttpRequest = Box<hyper::Request<Body>>;
pub type HttpResponse = hyper::Response<Body>;

pub const JSON: &str = "application/json";
pub const TEXT: &str = "text/plain; charset=utf-8";

/// With those that the router adds to every answer.
const USUAL_HEADERS: usize = 8;

pub fn empty(status: StatusCode) -> HttpResponse {
    let mut response = HttpResponse::default();
    *response.status_mut() = status;
    response.headers_mut().reserve(USUAL_HEADERS);
    response
}

pub fn respond(status: StatusCode, content_type: &'static str, body: impl Into<Body>) -> HttpResponse {
    let mut response = empty(status).map(|_| body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn json(status: StatusCode, value: &impl Serialize) -> HttpResponse {
    respond(status, JSON, serde_json::to_vec(value).expect("an answer is plain data"))
}
