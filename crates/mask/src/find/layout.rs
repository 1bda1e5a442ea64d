//! Where words begin and end in a text, and where an encoder may have written an escape or wrapped a line.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use zeroize::Zeroizing;

/// How far back from a position these functions look.
pub const CONTEXT: usize = 64;

/// A line end counts as a wrap after this many characters of base64 or hex.
pub const NARROWEST_WRAP: usize = 16;

const BLOCK: usize = u64::BITS as usize;

pub fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `text[at]` does not continue a word. The last letter of a colour code is in no word.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    match &text[at.saturating_sub(CONTEXT)..at] {
        [] | [.., b'\x1b', b'(', _] => true,
        [.., last] if !in_word(*last) || !in_word(text[at]) => true,
        [before @ .., last] => {
            let parameters = || before.iter().rev().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
            last.is_ascii_alphabetic() && before[..before.len() - parameters()].ends_with(b"\x1b[")
        }
    }
}

/// The next place after `at`, which is inside a word, where another might start.
pub fn next_possible_word(text: &[u8], at: usize) -> usize {
    // Among letters or among digits, not even a colour code ends.
    let alike =
        text[at - 1..].chunk_by(|one, next| in_word(*next) && one.is_ascii_digit() == next.is_ascii_digit()).next();
    (at + 1).max(at - 1 + alike.map_or(0, <[u8]>::len))
}

/// Visits, in order, each byte that may open an escape, and each line end that may be a wrap, since no blank comes
/// shortly before it. A few other control characters are among those.
pub fn find_escapes_and_wraps(text: &[u8], mut visit: impl FnMut(usize)) {
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    let mut last = Zeroizing::new([[b' '; BLOCK]]);
    last[0][..rest.len()].copy_from_slice(rest);
    // The text's start counts as a blank.
    let mut blanks = u64::MAX;
    for (mut blocks, end) in [(blocks, blocks.len()), (&last[..], blocks.len() + 1)] {
        while let Some(mut found) = dispatch!(Level::new(), simd => next_marks(simd, &mut blocks, &mut blanks)) {
            while found != 0 {
                visit((end - blocks.len() - 1) * BLOCK + found.trailing_zeros() as usize);
                found &= found - 1;
            }
        }
    }
}

/// Takes `blocks` up to the first that has such bytes, and returns a bit for each. `blanks` are those of the last taken.
///
/// Most lines of most texts end shortly after a blank. The bits rule those out without a branch for each line.
#[inline(always)]
fn next_marks<S: Simd>(simd: S, blocks: &mut &[[u8; BLOCK]], blanks: &mut u64) -> Option<u64> {
    while let Some(block) = blocks.split_off_first() {
        let block = u8x64::load_array_ref(simd, block);
        let too_near = u64::MAX.unbounded_shr((BLOCK - NARROWEST_WRAP) as u32 + blanks.leading_zeros());
        *blanks = block.simd_le(b' ').to_bitmask();
        // Each step doubles how far a blank reaches.
        let spaced = (0..NARROWEST_WRAP.ilog2()).fold(*blanks << 1, |spaced, step| spaced | spaced << (1 << step));
        let wraps = block.simd_le(b'\r').to_bitmask() & !spaced & !too_near;
        let found = wraps | (block.simd_eq(b'\\') | block.simd_eq(b'%') | block.simd_eq(b'&')).to_bitmask();
        if found != 0 {
            return Some(found);
        }
    }
    None
}

/// Whether `line` ends as one of base64 or hex does.
pub fn ends_encoded(line: &[u8]) -> bool {
    line.last_chunk::<NARROWEST_WRAP>().is_some_and(|run| run.iter().fold(true, |all, &byte| all & is_encoded(byte)))
}

pub fn is_encoded(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'-' | b'_')
}
