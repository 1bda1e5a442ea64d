//! Finds every form of every secret in a text, and the places where one might still be arriving.

use std::ops::Range;

use super::escapes::Bytes;
use super::filter::{Filter, HEAD};
use super::forms::{self, LONG};
use super::layout;

/// A longer form is looked for in overlapping pieces of this size, which bounds both what is held
/// back and the work at any one position, and covers a large value that is printed in part.
const PIECE: usize = 1024;

/// A text to search, of which `..from` is only context.
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub from: usize,
    /// No more will follow.
    pub ended: bool,
}

pub struct Match {
    pub span: Range<usize>,
    pub secret: usize,
}

/// The end of the text, from `start`, could be the beginning of a form.
#[derive(Clone, Copy)]
pub struct Unfinished {
    pub start: usize,
    /// How many bytes of the form are there.
    pub length: usize,
    /// A short form is there in full, and waits only to see whether its word ends.
    pub whole: bool,
}

#[derive(Default)]
pub struct Findings {
    /// In order of their starts, the longest first.
    pub matches: Vec<Match>,
    pub unfinished: Option<Unfinished>,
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

pub struct Searcher {
    long: Dictionary,
    words: Dictionary,
}

impl Searcher {
    pub fn new<'a>(values: impl Iterator<Item = &'a [u8]>) -> Self {
        let forms =
            values.enumerate().flat_map(|(secret, value)| forms::of(value).into_iter().map(move |f| (secret, f)));
        let (long, words) = forms.partition(|(_, form)| form.len() >= LONG);
        Self { long: Dictionary::new(long), words: Dictionary::new(words) }
    }

    pub fn search(&self, text: &Text) -> Findings {
        let mut found = Findings::default();
        let fresh = &text.bytes[text.from..];
        if !self.long.patterns.is_empty() {
            self.long.filter.scan(fresh, |at| self.long.try_at(text, text.from + at, &mut found));
            layout::wraps(text.bytes).for_each(|wrap| self.long.try_across(text, wrap, &mut found));
        }
        if !self.words.patterns.is_empty() {
            self.words.filter.scan(fresh, |at| {
                if layout::starts_word(text.bytes, text.from + at) {
                    self.words.try_at(text, text.from + at, &mut found);
                }
            });
        }
        found.matches.sort_unstable_by_key(|found| (found.span.start, std::cmp::Reverse(found.span.end)));
        found
    }
}

/// Patterns in byte order, which makes those with a common beginning a slice: a trie that needs no building.
struct Dictionary {
    forms: Vec<(usize, Bytes)>,
    patterns: Vec<Pattern>,
    filter: Filter,
}

/// A form, or a piece of one.
#[derive(Clone, Copy)]
struct Pattern {
    form: usize,
    offset: usize,
}

impl Pattern {
    fn within(self, forms: &[(usize, Bytes)]) -> &[u8] {
        let rest = &forms[self.form].1[self.offset..];
        &rest[..rest.len().min(PIECE)]
    }
}

impl Dictionary {
    fn new(forms: Vec<(usize, Bytes)>) -> Self {
        let pieces = forms.iter().enumerate().flat_map(|(form, (_, bytes))| {
            let last = bytes.len().saturating_sub(PIECE);
            (0..last).step_by(PIECE - 1).chain([last]).map(move |offset| Pattern { form, offset })
        });
        let mut patterns: Vec<_> = pieces.collect();
        patterns.sort_by_key(|pattern| pattern.within(&forms));
        patterns.dedup_by_key(|pattern| pattern.within(&forms));
        let filter = Filter::new(patterns.iter().map(|pattern| pattern.within(&forms)));
        Self { forms, patterns, filter }
    }

    fn try_at(&self, text: &Text, start: usize, found: &mut Findings) {
        self.follow(text, &self.patterns, start..start, 0, found);
    }

    /// Tries the starts so close before a wrap that it hides them from the filter.
    fn try_across(&self, text: &Text, wrap: Range<usize>, found: &mut Findings) {
        let (before, after) = (&text.bytes[wrap.start + 1 - HEAD..wrap.start], &text.bytes[wrap.end..]);
        let after = &after[..after.len().min(HEAD)];
        let mut joined = [0; 2 * HEAD];
        joined[..before.len()].copy_from_slice(before);
        joined[before.len()..][..after.len()].copy_from_slice(after);
        for (offset, start) in (wrap.start - before.len()..wrap.start).enumerate() {
            if start >= text.from && self.filter.admits(&joined[offset..before.len() + after.len()]) {
                self.try_at(text, start, found);
            }
        }
    }

    /// Reads on from `span`, which has matched the first `depth` bytes of all `patterns`.
    fn follow(
        &self,
        text: &Text,
        mut patterns: &[Pattern],
        mut span: Range<usize>,
        mut depth: usize,
        found: &mut Findings,
    ) {
        let bytes = |pattern: &Pattern| pattern.within(&self.forms);
        while let [first, .., last] | [first @ last] = patterns {
            let rest = &text.bytes[span.end..];
            let shared = common_prefix(&bytes(last)[depth..], &rest[..common_prefix(&bytes(first)[depth..], rest)]);
            depth += shared;
            span.end += shared;
            if bytes(first).len() == depth {
                self.complete(text, *first, span.clone(), found);
                patterns = &patterns[1..];
                continue;
            }
            let Some(&next) = text.bytes.get(span.end) else {
                if !text.ended {
                    found.add_unfinished(Unfinished { start: span.start, length: depth, whole: false });
                }
                return;
            };
            if let Some(end) = layout::skip_wrap(text.bytes, span.end).filter(|_| depth > 0) {
                self.follow(text, patterns, span.start..end, depth, found);
            }
            patterns = &patterns[patterns.partition_point(|pattern| bytes(pattern)[depth] < next)..];
            patterns = &patterns[..patterns.partition_point(|pattern| bytes(pattern)[depth] == next)];
        }
    }

    fn complete(&self, text: &Text, pattern: Pattern, span: Range<usize>, found: &mut Findings) {
        let (secret, form) = &self.forms[pattern.form];
        if form.len() < LONG && layout::in_word(text.bytes[span.end - 1]) {
            match text.bytes.get(span.end) {
                Some(&next) if layout::in_word(next) => return,
                None if !text.ended => {
                    return found.add_unfinished(Unfinished { start: span.start, length: form.len(), whole: true });
                }
                _ => {}
            }
        }
        found.matches.push(Match { span, secret: *secret });
    }
}

fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let blocks = one.as_chunks::<16>().0.iter().zip(other.as_chunks::<16>().0);
    let same = 16 * blocks.take_while(|(one, other)| one == other).count();
    same + one[same..].iter().zip(&other[same..]).take_while(|(one, other)| one == other).count()
}
