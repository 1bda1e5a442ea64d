//! What every request passes through: the sub-path, routing, common headers, metrics and the log.

mod body;
mod error;
mod route;

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, StatusCode, Uri};
use serde::Serialize;
use tower_service::Service;

pub use self::body::{Bodies, BodyError};
pub use self::error::ApiError;
use self::route::Route;
use crate::NetConfig;
use crate::clock::Clock;
use crate::links::Links;
use crate::metrics::{self, Metrics};
use crate::peer::Peer;
use crate::relay::Relay;

/// Boxed, because every `async fn` on its way keeps room for it, for as long as a read waits.
pub type Request = Box<hyper::Request<Body>>;
pub type Response = hyper::Response<Body>;

pub const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Set wherever the answer has not set its own.
const DEFAULT_HEADERS: [(HeaderName, &str); 5] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
];

/// What a server offers. A relay alone has no links and no pages.
pub struct Services {
    pub links: Option<Links>,
    pub relay: Relay,
    pub pages: Router,
}

pub struct Front {
    services: Services,
    pub metrics: Arc<Metrics>,
    sub_path: String,
    trusted_proxy_hops: usize,
    headers: Vec<(HeaderName, HeaderValue)>,
    log_requests: bool,
    clock: Clock,
    fault_logged_at: AtomicU64,
}

impl Front {
    pub fn new(config: &NetConfig, services: Services, metrics: Arc<Metrics>, clock: Clock) -> Self {
        let public_url = config.public_url.as_ref().and_then(|url| url.parse::<Uri>().ok()).unwrap_or_default();
        let https = config.tls.is_some() || public_url.scheme_str() == Some("https");
        let hsts = https.then_some((header::STRICT_TRANSPORT_SECURITY, "max-age=31536000"));
        let headers = DEFAULT_HEADERS.into_iter().chain(hsts);
        Self {
            services,
            metrics,
            sub_path: public_url.path().trim_end_matches('/').into(),
            trusted_proxy_hops: config.trusted_proxy_hops,
            headers: headers.map(|(name, value)| (name, HeaderValue::from_static(value))).collect(),
            log_requests: config.log_requests,
            clock,
            fault_logged_at: AtomicU64::new(0),
        }
    }

    pub async fn handle(&self, socket: IpAddr, mut request: Request) -> Response {
        let started = Instant::now();
        let lacks_slash = request.uri().path() == self.sub_path;
        self.strip_sub_path(request.uri_mut());
        let method = known(request.method());
        let (route, pattern) = route::route(request.method(), request.uri().path());
        let peer = Peer::of(socket, request.headers(), self.trusted_proxy_hops);
        let mut response = match lacks_slash {
            true => self.redirect_into_sub_path(),
            false => self.dispatch(route, peer, request).await.unwrap_or_else(|error| self.fail(error, pattern)),
        };
        let headers = response.headers_mut();
        for (name, value) in &self.headers {
            headers.entry(name).or_insert_with(|| value.clone());
        }
        let (status, took) = (response.status(), started.elapsed());
        self.metrics.answered(pattern, status, took);
        if self.log_requests {
            tracing::info!(method, route = pattern, status = status.as_u16(), ms = took.as_millis() as u64, "request");
        }
        response
    }

    async fn dispatch(&self, route: Route, peer: Peer, request: Request) -> Result<Response, ApiError> {
        Ok(match (route, &self.services.links) {
            (Route::Links(call), Some(links)) => links.handle(call, peer, request).await?,
            (Route::Relay, _) => {
                self.services.relay.handle(peer, request, |cause| self.note_fault(cause, "/v1/*", None)).await
            }
            (Route::Health, _) | (Route::Ready, None) => respond(StatusCode::OK, TEXT, "ok\n"),
            (Route::Ready, Some(links)) => match links.store.used().await {
                Ok(_) => respond(StatusCode::OK, TEXT, "ok\n"),
                Err(error) => respond(StatusCode::SERVICE_UNAVAILABLE, TEXT, format!("{error}\n")),
            },
            (Route::Metrics, links) => {
                if let Some(links) = links
                    && let Ok(bytes) = links.store.used().await
                {
                    self.metrics.stored_bytes.set(bytes as i64);
                }
                respond(StatusCode::OK, metrics::CONTENT_TYPE, self.metrics.render())
            }
            (Route::Allows(methods), Some(_)) => {
                let asks = request.method() == Method::OPTIONS;
                let mut response = empty(if asks { StatusCode::NO_CONTENT } else { StatusCode::METHOD_NOT_ALLOWED });
                response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(methods));
                response
            }
            _ => Box::pin(self.services.pages.clone().call(*request)).await.unwrap_or_else(|never| match never {}),
        })
    }

    /// A proxy may pass the sub-path on or strip it, so both are served.
    fn strip_sub_path(&self, uri: &mut Uri) {
        let rest = uri.path_and_query().and_then(|whole| whole.as_str().strip_prefix(&self.sub_path));
        if let Some(rest) = rest.filter(|rest| !self.sub_path.is_empty() && rest.starts_with('/'))
            && let Ok(stripped) = rest.parse()
        {
            *uri = stripped;
        }
    }

    /// The pages use relative addresses, which need the trailing slash.
    fn redirect_into_sub_path(&self) -> Response {
        let mut response = empty(StatusCode::PERMANENT_REDIRECT);
        response.headers_mut().extend(format!("{}/", self.sub_path).parse().map(|path| (header::LOCATION, path)));
        response
    }

    fn fail(&self, error: ApiError, route: &str) -> Response {
        let request_id = hex::encode(hush_api::random::<8>());
        if let Some(cause) = &error.cause {
            self.note_fault(cause, route, Some(&request_id));
        }
        let mut response = error.into_response(&request_id);
        response.headers_mut().extend(request_id.parse().map(|id| (REQUEST_ID, id)));
        response
    }

    fn note_fault(&self, cause: &impl std::fmt::Display, route: &str, request_id: Option<&str>) {
        self.metrics.store_errors.inc();
        // A line a second tells of an outage, and cannot fill the disk.
        let now = self.clock.now();
        if self.fault_logged_at.swap(now, Relaxed) != now {
            tracing::error!(route, request_id, "{cause}");
        }
    }
}

/// Whether a client loses nothing when this request is cut off while the server works on it.
pub fn is_repeatable<B>(request: &hyper::Request<B>) -> bool {
    request.method() == Method::GET || request.uri().path().ends_with("/collect")
}

/// A method is the client's text too.
fn known(method: &Method) -> &'static str {
    ["GET", "POST", "HEAD", "DELETE", "OPTIONS"].into_iter().find(|name| method == name).unwrap_or("other")
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

pub fn respond(status: StatusCode, content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = empty(status).map(|_| body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn json(status: StatusCode, value: &impl Serialize) -> Response {
    respond(status, JSON, serde_json::to_vec(value).expect("an answer is plain data"))
}
