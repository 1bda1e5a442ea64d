//! A request as a person is shown it.

pub(crate) mod fields;

use std::fmt;
use std::sync::Arc;

use hush_binding::Host;
use hyper::http::request::Parts;
use serde::{Deserialize, Serialize};

use crate::body::{self, Upload};
use crate::judge::{Classification, git};
use crate::keys::Held;

/// A larger body is shown by its size and hash: nobody would read it.
const MOST_SHOWN: usize = 64 << 10;

/// Headers that say nothing of what a request does, or that hold a login. A final `-` stands for any ending.
const ROUTINE_HEADERS: &str = "accept accept- amz-sdk- authorization cache-control connection content-length \
    cookie git-protocol grpc- idempotency-key pragma sec- te time-zone traceparent transfer-encoding \
    upgrade user-agent x-amz-checksum- x-amz-content-sha256 x-amz-date x-amz-sdk- x-amz-security-token x-amz-target \
    x-amz-trailer x-amz-user-agent x-stainless- x-stripe-client-";

/// Its texts are the command's own, with stand-ins and never keys. Whoever shows them must make them harmless.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownRequest {
    /// The names of the keys that it would be given.
    pub keys: Vec<String>,
    pub method: String,
    pub host: Host,
    /// As it is sent.
    pub path: String,
    pub query: Option<String>,
    /// What it does, where method and path do not say: `git push`, `mutation addStar`, `dynamodb PutItem`.
    pub action: Option<String>,
    /// Those that may bear on what it does, such as `stripe-account`.
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    pub size: u64,
    /// In hex.
    pub sha256: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Empty,
    /// Every field of a form or of JSON, repeated ones too, with amounts first.
    Fields(Vec<(String, String)>),
    Text(String),
    Push(Vec<RefUpdate>),
    Large,
    Binary,
    /// A WebSocket or a gRPC stream: more will follow, and will not be asked about.
    Open,
}

/// One ref of a git push. `from` is `None` where it is made, and `to` where it is deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefUpdate {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl ShownRequest {
    pub(crate) fn new(keys: &[Arc<Held>], host: &Host, head: &Parts, class: &Classification, upload: &Upload) -> Self {
        let is_routine = |name: &str| {
            if name == "content-type" {
                return !body::has_doubtful_type(&head.headers);
            }
            ROUTINE_HEADERS
                .split(' ')
                .any(|routine| name == routine || routine.ends_with('-') && name.starts_with(routine))
        };
        let headers =
            head.headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
        let telling =
            headers.filter(|(name, value)| !is_routine(name) && !keys.iter().any(|key| key.stand_in == *value));
        let (size, sha256) = upload.measure();
        Self {
            keys: keys.iter().map(|key| key.name.clone()).collect(),
            method: head.method.to_string(),
            host: host.clone(),
            path: head.uri.path().into(),
            query: head.uri.query().map(String::from),
            action: class.action.clone(),
            headers: telling.map(|(name, value)| (name.into(), value.into())).collect(),
            body: Body { size, sha256, content: Content::of(head, upload) },
        }
    }

    /// Equal for the requests that one "allow for a while" covers: the same keys, method, host, path and action.
    pub fn scope(&self) -> String {
        let Self { keys, method, host, path, action, .. } = self;
        format!("{} {method} {host}{path} {}", keys.join(","), action.as_deref().unwrap_or_default())
    }
}

impl Content {
    fn of(head: &Parts, upload: &Upload) -> Self {
        if head.headers.contains_key("upgrade") || !upload.has_ended() {
            return Self::Open;
        }
        if let Some(updates) = git::pushed_refs(head, upload.start()) {
            return Self::Push(updates);
        }
        let Some(bytes) = upload.whole().filter(|bytes| bytes.len() <= MOST_SHOWN) else { return Self::Large };
        let is_text = |text: &&str| !text.contains(|letter: char| letter.is_control() && !letter.is_whitespace());
        let Some(text) = str::from_utf8(bytes).ok().filter(is_text) else { return Self::Binary };
        let is_form = body::media_type(&head.headers) == "application/x-www-form-urlencoded";
        match if is_form { fields::of_form(text) } else { fields::of_json(text) } {
            _ if text.is_empty() => Self::Empty,
            Some(fields) => Self::Fields(fields),
            None => Self::Text(text.into()),
        }
    }
}

impl fmt::Display for RefUpdate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.from, &self.to) {
            (_, None) => write!(f, "delete {}", self.name),
            (None, Some(to)) => write!(f, "create {} at {to:.10}", self.name),
            (Some(from), Some(to)) => write!(f, "move {} from {from:.10} to {to:.10}", self.name),
        }
    }
}

impl Body {
    /// The body in words, one item to a line. Only [`Content::Text`] and a field's own text can hold a line break.
    pub fn lines(&self) -> Vec<String> {
        let unread = |what| vec![format!("{what}: {} bytes, SHA-256 {}", self.size, self.sha256)];
        match &self.content {
            Content::Empty => Vec::new(),
            Content::Fields(fields) => fields.iter().map(|(name, value)| format!("{name}: {value}")).collect(),
            Content::Text(text) => vec![text.clone()],
            Content::Push(updates) => updates.iter().map(RefUpdate::to_string).collect(),
            Content::Large => unread("too large to show"),
            Content::Binary => unread("not text"),
            Content::Open => vec!["an open stream: what is sent on it is not shown or asked about".into()],
        }
    }
}
