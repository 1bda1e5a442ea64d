//! Finds every form of every secret in a text, and the places where one might still be arriving.
//!
//! The text is searched as it was written, and then, around each escape and wrapped line, in its plain form.

mod dictionary;
mod encoding;
pub mod escapes;
mod filter;
mod forms;
mod fragments;
mod layout;
mod plain;
mod search;
mod sieve;

use std::cmp::Reverse;
use std::ops::Range;

pub use dictionary::Dictionary;
pub use encoding::Encoding;
pub use layout::CONTEXT;
use plain::Plain;
use search::Search;

/// A form of this many bytes is masked wherever it appears; a shorter one, only as a whole word in text.
pub const LONG: usize = 8;

/// This many consecutive bytes of a secret's random part are masked.
pub const FRAGMENT: usize = 12;

/// The longest beginning of a secret that is let through when the writer falls idle.
pub const HARMLESS: usize = 3;

/// A text to search, of which `..from` is only context.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub from: usize,
    /// No more will follow.
    pub ended: bool,
}

#[derive(Clone)]
pub struct Match {
    pub span: Range<usize>,
    pub secret: usize,
    /// The form is shorter than [`LONG`].
    pub is_short: bool,
}

/// The end of the text, from `start`, could be the beginning of a form.
#[derive(Clone, Copy)]
pub struct Unfinished {
    pub start: usize,
    /// How many bytes of the form are there. Those of a fragment count as none.
    pub length: usize,
    /// A short form is there in full, and waits only to see whether its word ends.
    pub whole: bool,
}

#[derive(Default)]
pub struct Findings {
    /// In order of their starts, the longest first.
    pub matches: Vec<Match>,
    pub unfinished: Option<Unfinished>,
    /// An unfinished encoding, of which too much is there to be a coincidence.
    pub begun: Option<Match>,
}

impl Findings {
    fn add_unfinished(&mut self, new: Unfinished) {
        let old = self.unfinished.unwrap_or(new);
        self.unfinished = Some(Unfinished {
            start: old.start.min(new.start),
            length: old.length.max(new.length),
            whole: old.whole || new.whole,
        });
    }
}

/// Searches one text after another.
#[derive(Default)]
pub struct Finder {
    plain: Plain,
}

impl Finder {
    pub fn find(&mut self, dictionary: &Dictionary, text: Text) -> Findings {
        let mut found = Search::new(dictionary, text).within(std::iter::once(text.from..text.bytes.len()));
        self.plain.read(text, &|meaning, written| dictionary.may_need(meaning, written));
        if !self.plain.edits.is_empty() {
            self.find_plain(dictionary, text, &mut found);
        }
        found.matches.sort_by_key(|found| (found.span.start, Reverse(found.span.end)));
        found
    }

    fn find_plain(&self, dictionary: &Dictionary, text: Text, found: &mut Findings) {
        let plain = &self.plain;
        let from = plain.plain_start(text.from);
        // What follows an escape may start a word, even past the rest of a colour code.
        let around_edits = plain.edits.iter().map(|edit| {
            let start = edit.plain.start.saturating_sub(dictionary.longest);
            start.max(from)..plain.bytes.len().min(edit.plain.end + CONTEXT)
        });
        let more = Search::new(dictionary, Text { bytes: &plain.bytes, from, ..text }).within(around_edits);
        let as_written = |found: Match| Match {
            span: plain.written_start(found.span.start)..plain.written_end(found.span.end),
            ..found
        };
        found.matches.extend(more.matches.into_iter().map(as_written));
        found.begun = more.begun.map(as_written);
        let unfinished = more.unfinished.map(|tail| Unfinished { start: plain.written_start(tail.start), ..tail });
        let cut = plain.cut().map(|start| Unfinished { start: start.max(text.from), length: 0, whole: false });
        unfinished.into_iter().chain(cut).for_each(|tail| found.add_unfinished(tail));
    }
}

/// The first `N` of `bytes`, with zeros for any that are missing.
#[inline(always)]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let blocks = one.as_chunks::<16>().0.iter().zip(other.as_chunks::<16>().0);
    let same = 16 * blocks.take_while(|(one, other)| one == other).count();
    same + one[same..].iter().zip(&other[same..]).take_while(|(one, other)| one == other).count()
}
