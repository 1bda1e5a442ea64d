//! One request to a bound host, and its answer.

use std::sync::Arc;

use hush_binding::{Host, Verdict};
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, Response, StatusCode, Uri, Version};

use crate::body::{self, Stream, Upload};
use crate::judge::{self, Classification};
use crate::keys::{Held, Keyring};
use crate::refusal::Refusal;
use crate::{Event, Shared, account, aws, scrub, swap};

/// Some servers obey these over the host and path that the rules saw.
const REROUTING: [&str; 3] = ["x-forwarded-host", "x-original-url", "x-rewrite-url"];

pub async fn run(
    shared: &Arc<Shared>,
    host: &Host,
    mut request: Request<Incoming>,
) -> Result<Response<Stream>, Refusal> {
    let is_websocket = body::header(request.headers(), "upgrade").eq_ignore_ascii_case("websocket");
    let client = is_websocket.then(|| hyper::upgrade::on(&mut request));
    let (mut head, body) = request.into_parts();
    // First, so that what is judged is what is sent.
    prepare(&mut head, is_websocket);
    let mut upload = Upload::new(body, &head.headers);
    let keyring = shared.keyring();
    let misplaced = match put_keys(shared, &keyring, host, &mut head, &mut upload).await? {
        true => None,
        false => {
            if upload.is_small() {
                upload.peek().await?;
            }
            swap::misplaced(&keyring, &head, upload.start())
        }
    };
    let is_head = head.method == Method::HEAD;
    head.uri = absolute(host, &head.uri).ok_or(Refusal::NotForProxy)?;
    let mut response = shared.upstream.send(Request::from_parts(head, upload.into_stream())).await?;

    if let Some(key) = misplaced.filter(|_| response.status() == StatusCode::UNAUTHORIZED) {
        shared.asking.tell_misplaced(&key, host).await;
    }
    // The keys of this moment, since one may have been added while the request waited.
    let now = shared.keyring();
    if now.locks != keyring.locks {
        return Err(Refusal::Unreachable("the user took the keys away while it was awaited".into()));
    }
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let client = client.ok_or(Refusal::UnknownEncoding)?;
        let relay = scrub::websocket::relay(client, hyper::upgrade::on(&mut response), now.sought.clone());
        let (shared, locks) = (shared.clone(), now.locks);
        tokio::spawn(async move { shared.until_locked(locks, relay).await });
    } else {
        remove_hop_by_hop(response.headers_mut());
    }
    scrub::response(response, is_head, &now.sought)
}

/// Puts in the keys that the request has stand-ins for, if it may have them. Tells whether it had any.
async fn put_keys(
    shared: &Shared,
    keyring: &Keyring,
    host: &Host,
    head: &mut Parts,
    upload: &mut Upload,
) -> Result<bool, Refusal> {
    let swapped = swap::carried(keyring, host, head);
    let signed = aws::Signed::find(keyring, host, head);
    let keys: Vec<_> = swapped.iter().chain(signed.as_ref().map(aws::Signed::key)).cloned().collect();
    if keys.is_empty() {
        return Ok(false);
    }
    if signed.as_ref().is_some_and(|signed| signed.needs_body(head)) {
        upload.hold().await?;
    } else if judge::needs_body(head, upload) {
        upload.peek().await?;
    }
    let class = Classification::of(host, head, upload, signed.as_ref());
    let describe = |upload: &Upload| account::ShownRequest::new(&keys, host, head, &class, upload);
    match verdict(&keys, head, &class, signed.as_ref()) {
        Ok(Verdict::Pass) => keys.iter().for_each(|key| shared.count(&key.name)),
        Ok(_) => {
            upload.hold().await?;
            shared.asking.ask(describe(upload)).await?;
        }
        Err(refusal) => {
            shared.asking.tell(Event::Denied { request: describe(upload), reason: refusal.to_string() }).await;
            return Err(refusal);
        }
    }
    if !keys.iter().all(|key| shared.keyring().still_holds(key)) {
        return Err(Refusal::Locked);
    }
    swapped.iter().try_for_each(|key| swap::put(key, head))?;
    signed.map(|signed| signed.sign_again(host, head, upload)).transpose()?;
    Ok(true)
}

/// Whether the request passes or asks, by the strictest of its keys.
fn verdict(
    keys: &[Arc<Held>],
    head: &Parts,
    class: &Classification,
    signed: Option<&aws::Signed>,
) -> Result<Verdict, Refusal> {
    keys.iter().try_for_each(|key| key.value().map(drop))?;
    signed.map(|signed| signed.check(head)).transpose()?;
    if let Some(name) = REROUTING.into_iter().find(|name| head.headers.contains_key(*name)) {
        return Err(Refusal::Rerouted(name));
    }
    let strictest = keys.iter().map(|key| class.verdict(&key.binding)).max();
    strictest.filter(|verdict| *verdict != Verdict::Deny).ok_or(Refusal::DeniedByRule)
}

/// Drops the headers that were meant for the proxy, and asks for an answer that can be searched for keys.
fn prepare(head: &mut Parts, is_websocket: bool) {
    let headers = &mut head.headers;
    let takes_trailers = body::header(headers, "te").contains("trailers");
    remove_hop_by_hop(headers);
    for name in [header::HOST, header::EXPECT, header::SEC_WEBSOCKET_EXTENSIONS] {
        headers.remove(name);
    }
    let mut set = |name, value| headers.insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    set("accept-encoding", "identity");
    if takes_trailers {
        set("te", "trailers");
    }
    if is_websocket {
        set("connection", "upgrade");
        set("upgrade", "websocket");
    }
    if body::is_grpc(headers) {
        headers.insert("grpc-accept-encoding", HeaderValue::from_static("identity"));
    }
    // HTTP/2 splits the cookies, and a host that speaks HTTP/1.1 wants them on one line.
    if head.version == Version::HTTP_2 && headers.contains_key(header::COOKIE) {
        let cookies: Vec<_> = headers.get_all(header::COOKIE).iter().map(HeaderValue::as_bytes).collect();
        if let Ok(joined) = HeaderValue::from_bytes(&cookies.join(&b"; "[..])) {
            headers.insert(header::COOKIE, joined);
        }
    }
}

/// Leaves `Transfer-Encoding`, which hyper needs to frame a body, and drops itself for HTTP/2.
fn remove_hop_by_hop(headers: &mut HeaderMap) {
    const HOP_BY_HOP: [&str; 7] =
        ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade", "http2-settings"];
    let present: Vec<_> = headers.keys().filter(|name| HOP_BY_HOP.contains(&name.as_str())).cloned().collect();
    for name in present {
        headers.remove(name);
    }
}

/// The URL of `target` at `host`, with its path and query as they were written.
pub fn absolute(host: &Host, target: &Uri) -> Option<Uri> {
    let target = target.path_and_query()?.clone();
    Uri::builder().scheme("https").authority(host.to_string()).path_and_query(target).build().ok()
}
