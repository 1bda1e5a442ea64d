//! The address that a request was sent to, for a server that was not told its own.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};

/// These headers are the caller's word, so the result is for that caller's eyes alone. It goes into a command
/// line, and holds nothing but a scheme, a host and a port.
pub fn of(request: &HeaderMap, tls: bool) -> Option<String> {
    let authority: Authority = request.get(header::HOST)?.to_str().ok()?.parse().ok()?;
    if !authority.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte)) {
        return None;
    }
    let (host, port) = (authority.host(), authority.port_u16());
    let local = host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    // Not every proxy says that it took off the TLS. A bare name is taken to have one, since pages need https there.
    let proxied = request.get("x-forwarded-proto").is_some_and(|proto| proto == "https") || (port.is_none() && !local);
    let scheme = if tls || proxied { "https" } else { "http" };
    Some(format!("{scheme}://{authority}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(host: &str) -> HeaderMap {
        HeaderMap::from_iter([(header::HOST, host.parse().unwrap())])
    }

    #[test]
    fn the_scheme_follows_the_way_in() {
        for direct in ["127.0.0.1:8787", "[::1]:8787", "build-box:8787", "localhost", "192.0.2.1"] {
            assert_eq!(of(&host(direct), false), Some(format!("http://{direct}")));
            assert_eq!(of(&host(direct), true), Some(format!("https://{direct}")));
        }
        assert_eq!(of(&host("hush.example.com"), false).unwrap(), "https://hush.example.com");
        let mut proxied = host("hush.example.com:8443");
        proxied.insert("x-forwarded-proto", "https".parse().unwrap());
        assert_eq!(of(&proxied, false).unwrap(), "https://hush.example.com:8443");
    }

    #[test]
    fn only_a_host_and_port_are_taken() {
        for other in ["", "a;id", "$(id)", "a'b", "a b", "a/b", "user@a", "<b>", "a\"b"] {
            assert_eq!(of(&host(other), false), None, "{other}");
        }
        assert_eq!(of(&HeaderMap::new(), false), None);
    }
}
