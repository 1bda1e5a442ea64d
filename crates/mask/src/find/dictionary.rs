//! The patterns to look for: every piece of every source, in each of its encodings.
//!
//! Written out, they would be up to fifty times the size of the values. So only their heads are, and
//! the patterns that share a head are written when a text first has it.

use std::ops::Range;
use std::sync::OnceLock;

use zeroize::Zeroizing;

use super::LONG;
use super::encoding::Encoding;
use super::escapes::Meaning;
use super::filter::Filter;
use super::forms::{Source, Sources};
use super::fragments::Fragments;
use super::layout;
use super::sieve::{HEAD, Sieve};
use crate::parts::Parts;

pub struct Dictionary {
    sources: Vec<Source>,
    /// The long ones and then the short, each in order of their heads.
    pieces: Vec<Piece>,
    pub long: Index,
    /// Those shorter than [`LONG`].
    pub words: Index,
    pub fragments: Fragments,
    /// For the long patterns and the fragments.
    pub filter: Option<Filter>,
    pub word_filter: Option<Filter>,
    /// No pattern is longer.
    pub longest: usize,
    /// Whether some pattern may have each byte.
    alphabet: [bool; 256],
}

pub struct Index {
    /// In byte order, which makes those with a common beginning a slice: a trie that needs no building.
    pub branches: Vec<Branch>,
    pub sieve: Sieve,
}

/// The patterns that have one head.
pub struct Branch {
    head: Head,
    pieces: Range<u32>,
    patterns: OnceLock<Box<[Pattern]>>,
}

pub struct Pattern {
    pub secret: usize,
    /// It is base64 or hex.
    pub is_encoded: bool,
    pub is_short: bool,
    bytes: Zeroizing<Vec<u8>>,
}

/// A pattern that has not been written.
struct Piece {
    head: Head,
    source: u32,
    range: Range<u32>,
    encoding: Encoding,
    is_short: bool,
}

/// A pattern's first [`HEAD`] bytes, or all of a shorter one.
#[derive(Clone, PartialEq)]
struct Head {
    padded: Zeroizing<[u8; HEAD]>,
    length: u8,
}

impl Dictionary {
    pub fn new<'a>(values: impl Iterator<Item = &'a [u8]> + Clone, with_parts: bool) -> Self {
        // Whole values come first, so that a password inside another secret is masked under its own name.
        let (mut sources, mut random) = (Sources::default(), Vec::new());
        values.clone().enumerate().for_each(|(secret, value)| sources.add_value(secret, value));
        for (secret, value) in values.enumerate() {
            let parts = if with_parts { Parts::of(value) } else { Parts::default() };
            parts.credentials.into_iter().for_each(|credential| sources.add_credential(secret, credential, value));
            random.push(parts.random);
        }
        let (Sources(sources), fragments) = (sources, Fragments::new(&random));
        let mut pieces = cut(&sources);
        pieces.sort_unstable_by_key(|piece| {
            (piece.is_short, u128::from_be_bytes(*piece.head.padded), piece.head.length, piece.source)
        });
        let first_short = pieces.partition_point(|piece| !piece.is_short);
        let (long, words) = (Index::new(&pieces, 0..first_short), Index::new(&pieces, first_short..pieces.len()));
        let filter = Filter::new(long.branches.iter().map(Branch::as_ref).chain(fragments.iter()));
        let word_filter = Filter::new(words.branches.iter().map(Branch::as_ref));
        let longest = pieces.iter().map(|piece| Encoding::longest_for(piece.range.len())).max().unwrap_or(0);
        let mut alphabet = std::array::from_fn(|byte| layout::is_encoded(byte as u8) || byte as u8 == b'=');
        let raw = sources.iter().map(|source| &source.bytes).chain(random.iter().flatten());
        raw.for_each(|bytes| bytes.iter().for_each(|&byte| alphabet[usize::from(byte)] = true));
        Self { sources, pieces, long, words, fragments, filter, word_filter, longest, alphabet }
    }

    /// Whether undoing an escape may bring a pattern to light: as a part of it, or as what comes before a word.
    pub fn may_need(&self, meaning: Meaning, written: &[u8]) -> bool {
        let is_in_pattern = match meaning {
            Meaning::Nothing => true,
            Meaning::Byte(byte) => self.alphabet[usize::from(byte)],
            Meaning::Character(character) => {
                character.encode_utf8(&mut [0; 4]).bytes().all(|byte| self.alphabet[usize::from(byte)])
            }
        };
        is_in_pattern || self.word_filter.is_some() && written.last().is_some_and(|&byte| layout::in_word(byte))
    }

    /// The patterns whose first [`HEAD`] bytes start `text`.
    pub fn long_patterns_with_head(&self, text: &[u8]) -> &[Pattern] {
        let head = &text[..text.len().min(HEAD)];
        let at = self.long.branches.binary_search_by(|branch| branch.as_ref().cmp(head));
        at.map_or(&[], |at| self.patterns(&self.long.branches[at]))
    }

    /// In byte order. Of equal ones, only the first secret's is kept.
    pub fn patterns<'a>(&self, branch: &'a Branch) -> &'a [Pattern] {
        branch.patterns.get_or_init(|| {
            let pieces = &self.pieces[widen(&branch.pieces)];
            let mut form = Encoding::room_for(pieces.iter().map(|piece| piece.range.len()).max().unwrap_or(0));
            let mut patterns: Vec<Pattern> = Vec::new();
            for piece in pieces {
                let source = &self.sources[piece.source as usize];
                piece.encoding.write(&source.bytes[widen(&piece.range)], &mut form);
                if patterns.last().is_none_or(|last| last.bytes != form) {
                    let is_encoded = !matches!(piece.encoding, Encoding::Raw);
                    patterns.push(Pattern {
                        secret: source.secret,
                        is_encoded,
                        is_short: piece.is_short,
                        bytes: form.to_vec().into(),
                    });
                }
            }
            patterns.sort_by(|one, other| one.bytes.cmp(&other.bytes));
            patterns.dedup_by(|one, other| one.bytes == other.bytes);
            patterns.into()
        })
    }
}

fn cut(sources: &[Source]) -> Vec<Piece> {
    let all = || {
        sources.iter().zip(0..).flat_map(|(Source { bytes, encodings, .. }, source)| {
            let cut = move |&encoding: &Encoding| encoding.pieces(bytes).map(move |at| (source, bytes, encoding, at));
            encodings.iter().flat_map(cut)
        })
    };
    // Counted first, since growing would leave unwiped copies behind.
    let (mut pieces, mut form) = (Vec::with_capacity(all().count()), Encoding::room_for(2 * HEAD));
    all().for_each(|(source, bytes, encoding, Range { start, end })| {
        // No encoding shortens its input, so this much decides the head.
        encoding.write(&bytes[start..end.min(start + HEAD)], &mut form);
        let is_short = form.len() < LONG && !sources[source as usize].is_long;
        pieces.push(Piece { is_short, head: Head::of(&form), source, range: start as u32..end as u32, encoding });
    });
    pieces
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Index {
    fn new(pieces: &[Piece], range: Range<usize>) -> Self {
        let mut start = range.start as u32;
        let groups = pieces[range].chunk_by(|one, other| one.head == other.head);
        let mut branches = Vec::with_capacity(groups.clone().count());
        for group in groups {
            let end = start + group.len() as u32;
            branches.push(Branch { head: group[0].head.clone(), pieces: start..end, patterns: OnceLock::new() });
            start = end;
        }
        Self { sieve: Sieve::new(branches.iter().map(Branch::as_ref)), branches }
    }
}

impl Head {
    fn of(form: &[u8]) -> Self {
        let (mut padded, length) = (Zeroizing::new([0; HEAD]), form.len().min(HEAD));
        padded[..length].copy_from_slice(&form[..length]);
        Self { padded, length: length as u8 }
    }
}

impl AsRef<[u8]> for Head {
    fn as_ref(&self) -> &[u8] {
        &self.padded[..self.length.into()]
    }
}

impl AsRef<[u8]> for Branch {
    fn as_ref(&self) -> &[u8] {
        self.head.as_ref()
    }
}

impl AsRef<[u8]> for Pattern {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
