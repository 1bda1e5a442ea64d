//! PEM's blocks, and the parts of it that are no secret: its marker lines, and whole certificates and public keys.

use std::ops::Range;

use memchr::memmem;

const DASHES: &[u8] = b"-----";
const LONGEST_LABEL: usize = 64;

/// If a public part starts `text`, its length.
pub fn public_length(text: &[u8]) -> Option<usize> {
    let (label, length) = marker(text, b"-----BEGIN ").or_else(|| marker(text, b"-----END "))?;
    let is_public = [&b"CERTIFICATE"[..], b"PUBLIC KEY"].iter().any(|kind| memmem::find(label, kind).is_some());
    let body = (is_public && text.starts_with(b"-----BEGIN ")).then(|| memmem::find(&text[length..], DASHES));
    Some(length + body.flatten().unwrap_or(0))
}

/// If a block starts `text`: what is between its markers, and its whole length.
pub fn block(text: &[u8]) -> Option<(&[u8], usize)> {
    let (_, start) = marker(text, b"-----BEGIN ")?;
    let end = start + memmem::find(&text[start..], DASHES)?;
    Some((&text[start..end], end + marker(&text[end..], b"-----END ")?.1))
}

/// The stretches of `text` around its public parts.
pub fn private_spans(text: &[u8]) -> Vec<Range<usize>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    for at in memmem::find_iter(text, DASHES) {
        if let Some(length) = public_length(&text[at..]).filter(|_| at >= start) {
            spans.push(start..at);
            start = at + length;
        }
    }
    spans.push(start..text.len());
    spans
}

/// The label and the length of a marker at the start of `text`.
fn marker<'a>(text: &'a [u8], opening: &[u8]) -> Option<(&'a [u8], usize)> {
    let rest = text.strip_prefix(opening)?;
    let label = &rest[..memmem::find(&rest[..rest.len().min(LONGEST_LABEL)], DASHES)?];
    Some((label, opening.len() + label.len() + DASHES.len()))
}
