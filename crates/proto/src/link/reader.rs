//! Finding the one link in text that a person or an agent pasted.
//!
//! An id and a key have a fixed length and alphabet, so a link is recognised by its shape, whatever
//! surrounds it. Removing an escape is certain. Joining lines, or cutting a key out of a longer
//! word, is a guess, and is marked as one.

use hush_api::Token;

use super::unescape::{layers, visible};
use super::{AskFragment, Fragment, Key, Link};
use crate::BaseUrl;

/// Room for a whole mail message.
pub const MAX_TEXT_BYTES: usize = 256 << 10;
/// Bytes to examine in all. Pieces, layers and addresses multiply, and only contrived text gets near this.
const SEARCH_BUDGET: usize = 8 << 20;
/// Room for a link inside a few tracking wrappers.
const MAX_LINK_BYTES: usize = 4 << 10;
/// How many pieces a wrapped link may be in.
const MAX_PIECES: usize = 16;
/// Ends a link in Markdown or a sentence. No id or key ends in one: their last character holds spare zero bits.
const MARKUP: [char; 2] = ['_', '-'];

pub struct Found {
    pub link: Link,
    /// The key may be wrong, so it must not be used where the server cannot check it.
    pub guessed: bool,
}

/// Never quotes the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadLink {
    #[error("there is no hush link in that text; one looks like https://HOST/s/ID#KEY")]
    NoLink,
    #[error("that text is over {} KiB, or too full of addresses to search for a link", MAX_TEXT_BYTES >> 10)]
    TooLong,
    #[error("that text holds more than one link")]
    Several,
    #[error("the link is incomplete or altered: its id has {0} characters, not 43")]
    BadId(usize),
    #[error("the link's id has been altered")]
    AlteredId,
    #[error("the part of the link after # is missing, and it holds the key")]
    NoKey,
    #[error("the link's key is cut off: it has {found} of {wanted} characters")]
    ShortKey { found: usize, wanted: usize },
    #[error("the link's key has been altered")]
    AlteredKey,
}

/// Something shaped like a link.
struct Sighting {
    id: Option<Token>,
    outcome: Result<Found, BadLink>,
}

pub fn read(text: &str) -> Result<Found, BadLink> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(BadLink::TooLong);
    }
    let text = visible(text);
    let words = words(&text);
    let starts = (0..words.len()).filter(|&index| words[index].text.to_ascii_lowercase().contains("http"));
    let (mut seen, mut budget) = (Vec::new(), SEARCH_BUDGET);
    for index in starts {
        seen.extend(starting_at(&words[index..], &mut budget)?);
    }
    choose(seen)
}

/// The one link that all `sightings` show, or else the most telling fault.
fn choose(sightings: Vec<Sighting>) -> Result<Found, BadLink> {
    let mut ids = sightings.iter().filter_map(|sighting| sighting.id);
    let id = ids.next();
    if ids.any(|other| Some(other) != id) {
        return Err(BadLink::Several);
    }
    let mut best = Err(BadLink::NoLink);
    for Sighting { outcome, .. } in sightings.into_iter().filter(|sighting| sighting.id == id) {
        best = match (best, outcome) {
            (Ok(old), Ok(new)) if old.guessed == new.guessed && old.link != new.link => return Err(BadLink::Several),
            (Ok(old), Ok(new)) if old.guessed => Ok(new),
            (Ok(found), _) | (_, Ok(found)) => Ok(found),
            (Err(_), Err(fault)) => Err(fault),
        };
    }
    best
}

struct Word<'a> {
    text: &'a str,
    starts_line: bool,
}

/// The words of `text`, without a reply's quote marks or the marks of a continued line.
fn words(text: &str) -> Vec<Word<'_>> {
    let lines = text.split(['\r', '\n']).map(|line| line.trim_start_matches(['>', '|', '│', ' ', '\t']));
    let words =
        lines.flat_map(|line| line.trim_end().trim_end_matches(['=', '\\', '│']).split_whitespace().enumerate());
    words.map(|(index, text)| Word { text, starts_line: index == 0 }).collect()
}

/// What the first word shows by itself, or with the following words if they complete a link exactly.
fn starting_at(words: &[Word], budget: &mut usize) -> Result<Vec<Sighting>, BadLink> {
    let whole = |sightings: &[Sighting]| sightings.iter().any(|sighting| sighting.outcome.is_ok());
    let mut joined = words[0].text.to_owned();
    let mut seen = sightings(&joined, budget)?;
    for word in words.iter().take(MAX_PIECES).skip(1) {
        // Before the id, only a line end can have broken a link: blanks would join it to unrelated words.
        let unrelated = (seen.is_empty() && !word.starts_line) || schemes(word.text).next() == Some(0);
        if unrelated || whole(&seen) || joined.len() > MAX_LINK_BYTES {
            break;
        }
        joined.push_str(word.text);
        let mut longer = sightings(&joined, budget)?;
        longer.retain(|sighting| seen.is_empty() || sighting.outcome.is_ok());
        longer.retain(|sighting| !sighting.outcome.as_ref().is_ok_and(|found| found.guessed));
        longer.iter_mut().flat_map(|sighting| &mut sighting.outcome).for_each(|found| found.guessed = true);
        seen.extend(longer);
    }
    Ok(seen)
}

/// Each link in one word, as the outermost layer of escapes that shows its address has it.
fn sightings(word: &str, budget: &mut usize) -> Result<Vec<Sighting>, BadLink> {
    let mut seen: Vec<Sighting> = Vec::new();
    for layer in layers(word) {
        let cost = layer.len() + schemes(&layer).count() * layer.len().min(MAX_LINK_BYTES);
        *budget = budget.checked_sub(cost).ok_or(BadLink::TooLong)?;
        let outer: Vec<_> = seen.iter().filter_map(|sighting| sighting.id).take(2).collect();
        let inner = schemes(&layer).filter_map(|start| sighting(&layer[start..]));
        seen.extend(inner.filter(|sighting| sighting.id.is_none_or(|id| !outer.contains(&id))));
    }
    Ok(seen)
}

/// Where each `http://` or `https://` starts, in any case.
fn schemes(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices("://").filter_map(|(end, _)| {
        let starts = ["https", "http"].map(|name| {
            end.checked_sub(name.len()).filter(|&at| text.as_bytes()[at..end].eq_ignore_ascii_case(name.as_bytes()))
        });
        starts.into_iter().flatten().next()
    })
}

/// The link that `url` starts with.
fn sighting(url: &str) -> Option<Sighting> {
    let url = &url[..url.floor_char_boundary(MAX_LINK_BYTES)];
    let host = url.find("://")? + "://".len();
    let path_end = url[host..].find(['?', '#', '"', '<', '>', '|', '(', ')', '\\']).map_or(url.len(), |at| host + at);
    let path_end = url[host..path_end].find("://").map_or(path_end, |at| host + at);
    // The last marker, since a sub-path may hold one too.
    let marker = ["/s/", "/x/", "/a/"].iter().filter_map(|marker| url[host..path_end].rfind(marker)).max()? + host;
    let (server, kind, tail) = (&url[..marker], &url[marker + 1..marker + 2], &url[marker + 3..]);
    // An address inside this one is the link, and this one only wraps it.
    if layers(server).any(|layer| schemes(&layer).count() > 1) {
        return None;
    }
    let server: BaseUrl = server.parse().ok()?;
    let mut last = None;
    for tail in layers(tail) {
        if last.insert(after_marker(&server, kind, &tail)).outcome.is_ok() {
            break;
        }
    }
    last
}

/// Reads `ID#KEY`, with a slash or a query allowed between the two.
fn after_marker(server: &BaseUrl, kind: &str, tail: &str) -> Sighting {
    let (id_text, rest) = split_token(tail);
    let Ok(id) = id_text.parse() else {
        let fault = if id_text.len() == Token::TEXT_LEN { BadLink::AlteredId } else { BadLink::BadId(id_text.len()) };
        return Sighting { id: None, outcome: Err(fault) };
    };
    let rest = rest.trim_start_matches(['/', '=']);
    // Proofpoint's newer wrapper writes `*` for `#`.
    let key = if rest.starts_with(['?', '&']) {
        rest.split_once('#').map(|(_, key)| key)
    } else {
        rest.strip_prefix(['#', '*'])
    };
    let outcome = fragment(kind, split_token(key.unwrap_or_default()).0)
        .map(|(fragment, guessed)| Found { link: Link { server: server.clone(), id, fragment }, guessed });
    Sighting { id: Some(id), outcome }
}

/// The fragment that `text` starts with, and whether more of the same alphabet followed it.
fn fragment(kind: &str, text: &str) -> Result<(Fragment, bool), BadLink> {
    let wanted = if kind == "a" { 2 * Token::TEXT_LEN } else { Token::TEXT_LEN };
    let key = match text.len() {
        0 => return Err(BadLink::NoKey),
        found => text.get(..wanted).ok_or(BadLink::ShortKey { found, wanted })?,
    };
    let fragment = match kind {
        "s" => Key::decode(key).map(Fragment::Plain),
        "x" => Key::decode(key).map(Fragment::Rich),
        _ => AskFragment::decode(key).map(Fragment::Ask),
    };
    Ok((fragment.ok_or(BadLink::AlteredKey)?, text.len() > wanted))
}

/// The base64url characters that `text` starts with, less any closing markup, and the rest.
fn split_token(text: &str) -> (&str, &str) {
    let end = text.find(|character: char| !character.is_ascii_alphanumeric() && !MARKUP.contains(&character));
    let (token, rest) = text.split_at(end.unwrap_or(text.len()));
    (token.trim_end_matches(MARKUP), rest)
}
