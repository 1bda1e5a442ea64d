//! Where a request goes, and the pattern that stands for its path in logs and metrics.
//!
//! A path itself is never recorded: it holds an id, and the key too where a mail filter has escaped the `#`.

use hyper::Method;

use crate::links::Call;

const OTHER: &str = "other";
const DEEPEST: usize = 4;

pub enum Route {
    Health,
    Ready,
    Metrics,
    Links(Call),
    Relay,
    Pages,
    /// The path takes only these methods.
    Allows(&'static str),
}

pub fn route(method: &Method, path: &str) -> (Route, &'static str) {
    let mut segments = [""; DEEPEST + 1];
    let count = segments.iter_mut().zip(path.split('/').skip(1)).map(|(slot, segment)| *slot = segment).count();
    let only = |route, methods: &'static str, pattern| {
        let allowed = methods.split(", ").any(|name| name == method);
        (if allowed { route } else { Route::Allows(methods) }, pattern)
    };
    match &segments[..count] {
        ["api", rest @ ..] => match Call::parse(method, rest) {
            Some((call, methods, pattern)) => only(Route::Links(call), methods, pattern),
            None => (Route::Pages, OTHER),
        },
        ["healthz"] => only(Route::Health, "GET, HEAD", "/healthz"),
        ["readyz"] => only(Route::Ready, "GET, HEAD", "/readyz"),
        ["metrics"] => only(Route::Metrics, "GET, HEAD", "/metrics"),
        ["v1", ..] => (Route::Relay, if method == Method::POST { "/v1/* (post)" } else { "/v1/*" }),
        [""] => (Route::Pages, "/"),
        ["s", ..] => (Route::Pages, "/s/{id}"),
        ["x", ..] => (Route::Pages, "/x/{id}"),
        ["a", ..] => (Route::Pages, "/a/{id}"),
        ["ask"] => (Route::Pages, "/ask"),
        ["mcp"] => (Route::Pages, "/mcp"),
        ["assets", ..] => (Route::Pages, "/assets/*"),
        ["app", ..] => (Route::Pages, "/app/*"),
        _ => (Route::Pages, OTHER),
    }
}
