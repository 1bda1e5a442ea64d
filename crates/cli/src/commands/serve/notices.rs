//! What an operator should hear at the start, because users would otherwise be the ones to find out.

use hush_proto::BaseUrl;
use hush_server::{LinkConfig, NetConfig, RelayConfig};

use super::flags::TOKEN_VARIABLE;

pub fn of(net: &NetConfig, relay: &RelayConfig, links: Option<&LinkConfig>) -> Vec<&'static str> {
    let public_url = net.public_url.as_ref().and_then(|url| url.parse::<BaseUrl>().ok());
    let local = public_url.as_ref().map_or(net.listen.ip().is_loopback(), BaseUrl::is_loopback);
    let plain_http = !local && public_url.as_ref().map_or(net.tls.is_none(), |url| !url.is_private());
    let behind_proxy = !local && !plain_http && net.tls.is_none();
    let sub_path = public_url.as_ref().map_or("", |url| url.as_url().path());
    let open_to_all = links.is_some_and(|links| links.create_token.is_none());
    [
        (
            local && links.is_some(),
            "links from this server open on this machine alone; to share them, serve https with \
             `--listen 0.0.0.0:443 --tls-cert FILE --tls-key FILE`, or behind a proxy with `--public-url URL`",
        ),
        (
            plain_http && links.is_some(),
            "over plain http, browsers on other machines have no crypto, so the pages will not work there; \
             add `--tls-cert FILE --tls-key FILE`, or put an https proxy in front and name it with `--public-url URL`",
        ),
        (
            plain_http && links.is_none(),
            "approvals use a relay on another machine only over https; \
             add `--tls-cert FILE --tls-key FILE`, or forward this port with `ssh -R`",
        ),
        (
            behind_proxy && net.trusted_proxy_hops == 0,
            "everyone behind the proxy counts as one client and shares its limits; \
             if the proxy sets X-Forwarded-For, add `--trusted-proxy-hops 1`",
        ),
        (
            ["/a", "/api", "/app", "/ask", "/assets", "/mcp", "/s", "/team", "/v1", "/x"].contains(&sub_path),
            "this sub-path is also one of the server's own paths, so the proxy must pass it on and not strip it",
        ),
        (
            open_to_all && std::env::var_os(TOKEN_VARIABLE).is_some_and(|token| !token.is_empty()),
            "HUSH_CREATE_TOKEN is set, yet anyone can make links; add `--require-auth` to ask for it",
        ),
        (
            links.is_some() && !open_to_all && relay.team_token.is_none(),
            "making a link takes a token, yet anyone can use the relay; set HUSH_RELAY_TOKEN to keep it to your team",
        ),
    ]
    .into_iter()
    .filter_map(|(applies, notice)| applies.then_some(notice))
    .collect()
}
