//! A text with its escapes undone and its wrapped lines joined.
//!
//! Secrets are made plain in the same way. So a secret is found under any mix and nesting of escapes, with no list
//! of the programs that write them.

use std::ops::Range;

use zeroize::Zeroizing;

use super::Text;
use super::escapes::{self, Meaning};
use super::layout::{self, NARROWEST_WRAP};

/// The most bytes of line end and indentation in one wrap.
const LONGEST_WRAP: usize = 64;

/// Its buffers serve one text after another.
#[derive(Default)]
pub struct Plain {
    /// Stale where there are no edits, since the text itself will do then.
    pub bytes: Zeroizing<Vec<u8>>,
    pub edits: Vec<Edit>,
    /// The text ends in what may become an escape. That is left out, as the last edit.
    is_cut: bool,
    /// The text has been copied up to here.
    copied: usize,
    /// The text has been read up to here.
    passed: usize,
    /// Where in `bytes` the last wrap was.
    line_start: usize,
}

/// A place where the text and its plain form differ.
pub struct Edit {
    written: Range<usize>,
    pub plain: Range<usize>,
}

impl Plain {
    /// The plain forms of a whole value, other than itself. There are two if it depends on the text before the value
    /// whether its first line is wrapped.
    pub fn of(value: &[u8]) -> impl Iterator<Item = Zeroizing<Vec<u8>>> {
        let first_other = value.iter().take(NARROWEST_WRAP).find(|&&byte| !layout::is_encoded(byte));
        let leads = [0].into_iter().chain(matches!(first_other, Some(b'\r' | b'\n')).then_some(NARROWEST_WRAP));
        leads.filter_map(move |lead| {
            let (text, mut plain) =
                (Zeroizing::new([&[b'0'; NARROWEST_WRAP][..lead], value].concat()), Self::default());
            plain.read(Text { bytes: &text, from: 0, ended: true }, &|_, _| true);
            (!plain.edits.is_empty()).then(|| plain.bytes[lead..].to_vec().into())
        })
    }

    /// Leaves as they are the escapes of which `is_needed(meaning, written)` is false.
    pub fn read(&mut self, whole: Text, is_needed: &impl Fn(Meaning, &[u8]) -> bool) {
        let text = whole.bytes;
        self.bytes.clear();
        self.edits.clear();
        (self.is_cut, self.copied, self.passed, self.line_start) = (false, 0, 0, 0);
        layout::find_escapes_and_wraps(text, |at| self.read_at(whole, at, is_needed));
        if !self.edits.is_empty() {
            self.copy_until(text, text.len());
        }
    }

    /// Where in the text the plain byte at `start` was written.
    pub fn written_start(&self, start: usize) -> usize {
        match self.edits[..self.edits.partition_point(|edit| edit.plain.start <= start)].last() {
            Some(edit) if start < edit.plain.end => edit.written.start,
            edit => edit.map_or(start, |edit| edit.written.end + start - edit.plain.end),
        }
    }

    /// Where in the text the plain byte before `end` ends.
    pub fn written_end(&self, end: usize) -> usize {
        let edit = self.edits[..self.edits.partition_point(|edit| edit.plain.start < end)].last();
        edit.map_or(end, |edit| edit.written.end + end.saturating_sub(edit.plain.end))
    }

    /// The first plain byte that was written at `start` or later.
    pub fn plain_start(&self, start: usize) -> usize {
        let edit = self.edits[..self.edits.partition_point(|edit| edit.written.start < start)].last();
        edit.map_or(start, |edit| edit.plain.end + start.saturating_sub(edit.written.end))
    }

    /// Where the escape starts that the text's end has cut.
    pub fn cut(&self) -> Option<usize> {
        self.edits.last().filter(|_| self.is_cut).map(|edit| edit.written.start)
    }

    fn read_at(
        &mut self,
        Text { bytes: text, ended, .. }: Text,
        at: usize,
        is_needed: &impl Fn(Meaning, &[u8]) -> bool,
    ) {
        if at < self.passed.max(self.copied) {
            return;
        }
        let Some((meaning, length)) = escapes::read(&text[at..], ended) else {
            self.is_cut = true;
            return self.edit(text, at..text.len(), Meaning::Nothing);
        };
        self.passed = at + length;
        let is_line_end = matches!(meaning, Meaning::Byte(b'\r' | b'\n'));
        if let Some(end) = (is_line_end && self.follows_encoding(text, at)).then(|| wrap_end(text, at, ended)).flatten()
        {
            self.edit(text, at..end, Meaning::Nothing);
            self.line_start = self.bytes.len();
        } else if (length > 1 || meaning == Meaning::Nothing) && is_needed(meaning, &text[at..at + length]) {
            self.edit(text, at..at + length, meaning);
        }
    }

    /// Whether the line before `at` ends as one of base64 or hex does.
    fn follows_encoding(&mut self, text: &[u8], at: usize) -> bool {
        if at - self.copied >= NARROWEST_WRAP {
            return layout::ends_encoded(&text[..at]);
        }
        self.copy_until(text, at);
        layout::ends_encoded(&self.bytes[self.line_start..])
    }

    fn edit(&mut self, text: &[u8], written: Range<usize>, meaning: Meaning) {
        self.copy_until(text, written.start);
        let start = self.bytes.len();
        meaning.write(&mut self.bytes);
        self.copied = written.end;
        self.edits.push(Edit { written, plain: start..self.bytes.len() });
    }

    fn copy_until(&mut self, text: &[u8], end: usize) {
        // No escape is shorter than its meaning. Growing in place would leave the old bytes unwiped.
        if self.bytes.capacity() < text.len() {
            self.bytes = Zeroizing::new(Vec::with_capacity(text.len().next_power_of_two()));
        }
        self.bytes.extend_from_slice(&text[self.copied..end]);
        self.copied = end;
    }
}

/// If a line end starts at `start`, where the text goes on after it and its indentation. Either may be escaped.
fn wrap_end(text: &[u8], start: usize, ended: bool) -> Option<usize> {
    let (mut at, mut has_line_feed) = (start, false);
    while let Some((meaning, length)) = escapes::read(&text[at..], ended).filter(|_| at - start < LONGEST_WRAP) {
        match (meaning, has_line_feed) {
            (Meaning::Byte(b'\r'), false) | (Meaning::Byte(b' ' | b'\t'), true) => {}
            (Meaning::Byte(b'\n'), false) => has_line_feed = true,
            _ => return has_line_feed.then_some(at),
        }
        at += length;
    }
    Some(at)
}
