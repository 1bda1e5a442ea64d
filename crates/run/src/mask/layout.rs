//! Where words begin and end in a text, and where an encoder has wrapped a line.

use std::ops::Range;

/// How far back from a position these functions look.
pub const CONTEXT: usize = 48;

/// A line end counts as a wrap after this many characters of base64 or hex.
const NARROWEST_WRAP: usize = 16;

/// The most bytes of line end and indentation in one wrap.
const LONGEST_WRAP: usize = 64;

pub fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `text[at]` does not continue a word. The last letter of a colour code or an escape is in no word.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    match &text[at.saturating_sub(CONTEXT)..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'\x1b', b'(', _] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [before @ .., last] => {
            let parameters = before.iter().rev().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
            !in_word(*last) || !in_word(text[at]) || before[..before.len() - parameters].ends_with(b"\x1b[")
        }
    }
}

/// If a wrap starts at `at`, where the text goes on: that may be its end.
pub fn skip_wrap(text: &[u8], at: usize) -> Option<usize> {
    let rest = &text[at..text.len().min(at + LONGEST_WRAP)];
    let length = match rest {
        [b'\r'] | [b'\r', b'\r'] => rest.len(),
        [b'\n', next @ ..] | [b'\r', b'\n', next @ ..] | [b'\r', b'\r', b'\n', next @ ..] => {
            rest.len() - next.len() + next.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count()
        }
        _ => return None,
    };
    follows_encoding(text, at).then_some(at + length)
}

/// The wraps in `text`, with one that its end may have cut short.
pub fn wraps(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'\n', text).chain([text.len()]).filter_map(|end| {
        let start = end - text[..end].iter().rev().take(2).take_while(|&&byte| byte == b'\r').count();
        follows_encoding(text, start).then(|| skip_wrap(text, start))?.map(|end| start..end)
    })
}

#[inline]
fn follows_encoding(text: &[u8], at: usize) -> bool {
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_');
    // This runs for every line. The first test is one vector instruction, and settles most of them.
    let run = text[..at].last_chunk::<NARROWEST_WRAP>();
    run.is_some_and(|run| run.iter().fold(true, |all, &byte| all & (byte > b' ')) && run.iter().all(is_encoded))
}
