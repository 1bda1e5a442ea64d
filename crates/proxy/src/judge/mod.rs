//! What a request does, as far as the rules care. Whatever is not known to be a read is a write.

pub mod git;
mod graphql;

use hush_binding::{Binding, Call, Host, Path, Verdict, writes_by_get};
use hyper::Method;
use hyper::http::request::Parts;
use memchr::memmem;

use crate::account::fields::Members;
use crate::aws;
use crate::body::{self, Upload};

const OVERRIDE_HEADERS: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];
const OVERRIDE_FIELDS: [&str; 3] = ["_method", "$httpmethod", "x-http-method-override"];

/// What a request does, as far as rules are concerned.
pub struct Classification {
    /// `None` if the request asks to be taken for another method.
    method: Option<Method>,
    /// The path that decides: the request's own, or `/SERVICE/ACTION` for an AWS call that is sure to be that action.
    path: Path,
    /// Others that it may amount to, which only a rule that denies is matched with.
    aliases: Vec<Path>,
    reads: bool,
    pub action: Option<String>,
}

/// What a request's protocol says that it does.
pub struct Meaning {
    pub reads: bool,
    pub action: Option<String>,
}

/// Whether to read the body's beginning before judging. Any other body may be a stream that waits for the host.
pub fn needs_body(head: &Parts, upload: &Upload) -> bool {
    let kind = || body::media_type(&head.headers);
    !upload.has_ended()
        && (upload.is_small()
            || matches!(head.method, Method::GET | Method::HEAD | Method::OPTIONS)
            || matches!(&*kind(), "application/x-www-form-urlencoded" | "application/json" | "multipart/form-data")
            || kind().starts_with("application/x-git-"))
}

impl Classification {
    pub fn of(host: &Host, head: &Parts, upload: &Upload, signed: Option<&aws::Signed>) -> Self {
        let mut path = Path::new(head.uri.path());
        let (meaning, aliases) = match signed.and_then(|signed| signed.call(head, upload)) {
            Some(mut call) => {
                if call.is_sure {
                    std::mem::swap(&mut path, &mut call.paths[0]);
                }
                (Some(call.meaning), call.paths)
            }
            None => (git::meaning(head, &path, upload), Vec::new()),
        };
        let Meaning { reads, action } =
            meaning.or_else(|| graphql::meaning(head, &path, upload)).unwrap_or_else(|| {
                let is_safe = matches!(head.method, Method::GET | Method::HEAD | Method::OPTIONS);
                Meaning { reads: is_safe && upload.whole() == Some(&[]) && !writes_by_get(host, &path), action: None }
            });
        let is_websocket = head.headers.contains_key("upgrade");
        let is_doubtful = upload.whole() != Some(&[]) && body::has_doubtful_type(&head.headers);
        match overriding_method(head, upload) {
            Some(method) => Self { method: None, path, aliases, reads: false, action: Some(format!("as {method}")) },
            None => Self {
                method: Some(head.method.clone()),
                path,
                aliases,
                reads: reads && !is_websocket && !is_doubtful,
                action: if is_websocket { Some("WebSocket".into()) } else { action },
            },
        }
    }

    pub fn verdict(&self, binding: &Binding) -> Verdict {
        let method = self.method.as_ref().map(Method::as_str);
        let judge = |path| binding.judge(Call { method, path, reads: self.reads });
        if self.aliases.iter().any(|alias| judge(alias) == Verdict::Deny) { Verdict::Deny } else { judge(&self.path) }
    }
}

/// The parameters of a request's query, decoded.
pub fn query_pairs(head: &Parts) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
}

/// The method that a header, the query or the body names in place of the request's own.
fn overriding_method(head: &Parts, upload: &Upload) -> Option<String> {
    if let Some(value) = OVERRIDE_HEADERS.iter().find_map(|name| head.headers.get(*name)) {
        return Some(String::from_utf8_lossy(value.as_bytes()).into());
    }
    let is_override = |name: &str| OVERRIDE_FIELDS.iter().any(|field| name.trim().eq_ignore_ascii_case(field));
    let in_form = |mut pairs: form_urlencoded::Parse| Some(pairs.find(|(name, _)| is_override(name))?.1.into_owned());
    let start = Some(upload.start()).filter(|start| !start.is_empty());
    in_form(query_pairs(head)).or_else(|| match (start?, &*body::media_type(&head.headers)) {
        (form, "" | "application/x-www-form-urlencoded") => in_form(form_urlencoded::parse(form)),
        (parts, "multipart/form-data") => memmem::find(parts, b"name=\"_method\"").map(|_| "another method".into()),
        (json, _) => {
            let Members(members) = serde_json::from_slice(json).ok()?;
            members.into_iter().find(|(name, _)| is_override(name)).map(|(_, value)| value.get().into())
        }
    })
}
