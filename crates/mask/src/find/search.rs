//! Looks for the dictionary's patterns in one text, byte for byte.

use std::ops::Range;

use super::dictionary::{Dictionary, Index, Pattern};
use super::sieve::HEAD;
use super::{FRAGMENT, Findings, LONG, Match, Text, Unfinished, common_prefix, layout};

/// Text that repeats with a period up to this is crossed in one step. With a longer one, each start can be tried.
const LONGEST_PERIOD: usize = 256;

/// After this much effort within twice as many bytes, the search looks whether the text repeats. A start that the
/// sieves rule out costs one.
const PATIENCE: usize = 64;
const EFFORT_OF_TRYING: usize = 16;

pub struct Search<'a> {
    dictionary: &'a Dictionary,
    text: Text<'a>,
    found: Findings,
    /// The furthest end of a match so far.
    covered: usize,
    effort: usize,
    effort_since: usize,
}

/// A stretch of text that repeats itself every `period` bytes.
struct Repeat {
    span: Range<usize>,
    period: usize,
}

impl<'a> Search<'a> {
    pub fn new(dictionary: &'a Dictionary, text: Text<'a>) -> Self {
        Self { dictionary, text, found: Findings::default(), covered: 0, effort: 0, effort_since: 0 }
    }

    /// Finds what starts in `ranges`, which are in order and may overlap.
    pub fn within(mut self, ranges: impl Iterator<Item = Range<usize>>) -> Findings {
        let (Dictionary { filter, word_filter, .. }, bytes) = (self.dictionary, self.text.bytes);
        let mut ranges = ranges.filter(|range| !range.is_empty()).peekable();
        while let Some(mut starts) = ranges.next() {
            while let Some(next) = ranges.next_if(|next| next.start <= starts.end) {
                starts.end = next.end;
            }
            filter.iter().for_each(|filter| filter.scan(bytes, starts.clone(), |start| self.visit(start)));
            word_filter.iter().for_each(|filter| filter.scan(bytes, starts.clone(), |start| self.visit_word(start)));
        }
        self.found
    }

    /// Tries the long forms and the fragments, and returns the next start that needs trying.
    #[inline(always)]
    fn visit(&mut self, start: usize) -> usize {
        let (Dictionary { long, fragments, .. }, rest) = (self.dictionary, &self.text.bytes[start..]);
        let is_admitted = long.sieve.admits(rest) || start + FRAGMENT > self.covered && fragments.sieve.admits(rest);
        self.effort += if is_admitted { EFFORT_OF_TRYING } else { 1 };
        if is_admitted || self.effort > PATIENCE { self.try_long(start) } else { start + 1 }
    }

    fn try_long(&mut self, start: usize) -> usize {
        if self.effort > PATIENCE {
            let is_crowded = start - self.effort_since <= 2 * PATIENCE;
            (self.effort, self.effort_since) = (0, start);
            if let Some(repeat) = is_crowded.then(|| Repeat::at(self.text.bytes, start)).flatten() {
                return self.cross(&repeat);
            }
        }
        self.try_forms(&self.dictionary.long, start);
        self.try_fragment(start);
        start + 1
    }

    /// Tries the short forms, and returns the next start that needs trying.
    fn visit_word(&mut self, start: usize) -> usize {
        let words = &self.dictionary.words;
        if !layout::starts_word(self.text.bytes, start) {
            return layout::next_possible_word(self.text.bytes, start);
        }
        // No short form ends within a longer word.
        if !self.text.bytes[start..]
            .first_chunk::<LONG>()
            .is_some_and(|next| next.iter().all(|&byte| layout::in_word(byte)))
        {
            self.try_forms(words, start);
        }
        start + 1
    }

    /// Tries the starts in `repeat` at a cost that does not grow with its length, and returns the first that is left.
    ///
    /// A pattern that fits inside it does so again in each period. Any other can match only where it stops repeating
    /// just as the text does.
    fn cross(&mut self, repeat: &Repeat) -> usize {
        let (dictionary, &Repeat { ref span, period }) = (self.dictionary, repeat);
        let rest = span.end - period - HEAD;
        let (first_new, mut late_starts) = (self.found.matches.len(), Vec::new());
        self.covered = 0;
        for start in span.start..span.start + period {
            self.try_forms(&dictionary.long, start);
            self.try_fragment(start);
            for pattern in dictionary.long_patterns_with_head(&self.text.bytes[start..]) {
                let bytes = pattern.as_ref();
                let repeating = period + common_prefix(bytes, bytes.get(period..).unwrap_or_default());
                // At the text's end it may be unfinished from any place in a period.
                let places = if span.end == self.text.bytes.len() { period + 1 } else { 1 };
                late_starts.extend((span.end.saturating_sub(repeating)..rest).take(places));
            }
        }
        for found in self.found.matches.split_off(first_new) {
            let (Range { start, end }, times) = (found.span.clone(), span.end.saturating_sub(found.span.end) / period);
            if end - start > period {
                self.add(Match { span: start..end + times * period, ..found });
            } else {
                let shifts = (0..=times).map(|time| time * period);
                shifts.for_each(|shift| self.add(Match { span: start + shift..end + shift, ..found }));
            }
        }
        late_starts.sort_unstable();
        late_starts.dedup();
        for start in late_starts.into_iter().filter(|&start| start >= span.start + period) {
            self.try_forms(&dictionary.long, start);
        }
        // Some of those matches may start after `rest`.
        self.covered = 0;
        rest
    }

    fn try_fragment(&mut self, start: usize) {
        let (fragments, rest) = (&self.dictionary.fragments, &self.text.bytes[start..]);
        if start + FRAGMENT <= self.covered || !fragments.sieve.admits(rest) {
            return;
        }
        match fragments.find(rest) {
            Some((secret, length @ FRAGMENT..)) => {
                self.add(Match { span: start..start + length, secret, is_short: false })
            }
            Some(_) if !self.text.ended => self.found.add_unfinished(Unfinished { start, length: 0, whole: false }),
            _ => {}
        }
    }

    fn try_forms(&mut self, index: &Index, start: usize) {
        let rest = &self.text.bytes[start..];
        if !index.sieve.admits(rest) {
            return;
        }
        let mut is_unfinished = false;
        let unfinished_heads = follow(&index.branches, rest, 0, |branch| {
            let patterns = self.dictionary.patterns(branch);
            let unfinished = follow(patterns, rest, branch.as_ref().len(), |pattern| self.complete(pattern, start));
            is_unfinished |= !unfinished.is_empty();
            if let Some(pattern) = unfinished.iter().find(|pattern| pattern.is_encoded && rest.len() >= HEAD) {
                let span = start..self.text.bytes.len();
                self.found.begun.get_or_insert(Match { span, secret: pattern.secret, is_short: false });
            }
        });
        if (is_unfinished || !unfinished_heads.is_empty()) && !self.text.ended {
            self.found.add_unfinished(Unfinished { start, length: rest.len(), whole: false });
        }
    }

    fn complete(&mut self, pattern: &Pattern, start: usize) {
        let (text, length) = (self.text, pattern.as_ref().len());
        let (span, is_short) = (start..start + length, pattern.is_short);
        if is_short && layout::in_word(text.bytes[span.end - 1]) {
            match text.bytes.get(span.end) {
                Some(&next) if layout::in_word(next) => return,
                None if !text.ended => return self.found.add_unfinished(Unfinished { start, length, whole: true }),
                _ => {}
            }
        }
        self.add(Match { span, secret: pattern.secret, is_short });
    }

    fn add(&mut self, found: Match) {
        if !found.is_short {
            self.covered = self.covered.max(found.span.end);
        }
        self.found.matches.push(found);
    }
}

impl Repeat {
    /// The stretch from `start`, if it is long enough to be worth crossing.
    fn at(text: &[u8], start: usize) -> Option<Self> {
        let first = Self::by_recurrence_of(text, start, start)?;
        // A short one may be part of a longer period, as one of many equal lines is.
        let is_short = first.span.len() < LONGEST_PERIOD;
        let second = is_short.then(|| Self::by_recurrence_of(text, start, first.span.end + 1 - HEAD)).flatten();
        second.into_iter().chain([first]).find(|repeat| repeat.span.len() >= 2 * repeat.period + HEAD)
    }

    /// Takes for the period how soon the bytes at `sample` come again.
    fn by_recurrence_of(text: &[u8], start: usize, sample: usize) -> Option<Self> {
        let wanted = text[sample..].first_chunk::<HEAD>()?;
        let period = 1 + text[sample + 1..].array_windows().take(LONGEST_PERIOD).position(|again| again == wanted)?;
        let length = period + common_prefix(&text[start..], &text[start + period..]);
        Some(Self { span: start..start + length, period })
    }
}

/// Calls `reached` with each of the sorted `patterns` that starts `text`, and returns those that go on past its end.
/// All have its first `depth` bytes.
fn follow<'a, P: AsRef<[u8]>>(
    mut patterns: &'a [P],
    text: &[u8],
    mut depth: usize,
    mut reached: impl FnMut(&'a P),
) -> &'a [P] {
    while let [first, .., last] | [first @ last] = patterns {
        let mut shared = common_prefix(&first.as_ref()[depth..], &text[depth..]);
        if patterns.len() > 1 {
            shared = common_prefix(&last.as_ref()[depth..], &text[depth..][..shared]);
        }
        depth += shared;
        if first.as_ref().len() == depth {
            reached(first);
            patterns = &patterns[1..];
        } else if let Some(&next) = text.get(depth) {
            patterns = &patterns[patterns.partition_point(|pattern| pattern.as_ref()[depth] < next)..];
            patterns = &patterns[..patterns.partition_point(|pattern| pattern.as_ref()[depth] == next)];
        } else {
            break;
        }
    }
    patterns
}
