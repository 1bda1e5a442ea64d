//! Tells binary output from text, whatever the text's character set.
//!
//! Text has few control characters beyond line ends, tabs and colour codes, and at most a separator or two of its
//! own. Archives, dumps, images and compressed data soon have two NULs in a row, or several kinds close together.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

/// How far apart control characters may be, and still count as close together.
const CLOSE: usize = 48;

/// How many kinds of them show that data is binary.
const KINDS: u32 = 3;

/// Each piece of evidence ends in a byte below this, which makes text quick to pass over.
const LOWEST_IN_TEXT: u8 = 0x07;

/// A stream that shows itself binary this early stays so, as a tar of text files must.
const OPENING: u64 = 512;

/// Later evidence counts for this many bytes, so that a log is text again after a burst of noise.
const REACH: u64 = 512;

/// A single NUL this early makes a stream binary to git, too.
const EARLY: u64 = 8000;

/// Watches one stream. Positions count from its start.
#[derive(Default)]
pub struct Binary {
    /// The recent stretches that are binary, in order.
    stretches: Vec<Range<u64>>,
    /// No evidence is sought before this position.
    next_look: u64,
    seen: bool,
}

impl Binary {
    /// Looks at `window[from..]`. The window starts at the position `origin`, and what was before it is forgotten.
    pub fn watch(&mut self, window: &[u8], from: usize, origin: u64) {
        const BLOCK: usize = 512;
        self.stretches.retain(|stretch| stretch.end > origin);
        if self.next_look == u64::MAX {
            return;
        }
        dispatch!(Level::new(), _ => {
            for (block, start) in window[from..].chunks(BLOCK).zip((from..).step_by(BLOCK)) {
                if block.iter().fold(u8::MAX, |lowest, &byte| lowest.min(byte)) < LOWEST_IN_TEXT {
                    let lows = (start..start + block.len()).filter(|&at| window[at] < LOWEST_IN_TEXT);
                    lows.for_each(|at| self.weigh(&window[..=at], origin));
                }
            }
        });
    }

    /// Whether the stream is binary at `position`.
    pub fn covers(&self, position: u64) -> bool {
        let at = self.stretches.partition_point(|stretch| stretch.end <= position);
        self.stretches.get(at).is_some_and(|stretch| stretch.contains(&position))
    }

    /// Whether any of the stream has been binary.
    pub fn was_seen(&self) -> bool {
        self.seen
    }

    /// Weighs the last byte of `text`.
    fn weigh(&mut self, text: &[u8], origin: u64) {
        let position = origin + text.len() as u64;
        if position < self.next_look {
            return;
        }
        self.seen |= position <= EARLY && text.ends_with(b"\0");
        let strange = text.iter().rev().take(CLOSE).filter(|&&byte| byte < b' ' && !is_in_text(byte));
        if text.ends_with(b"\0\0") || strange.fold(0u32, |kinds, byte| kinds | 1 << byte).count_ones() >= KINDS {
            // A header starts before what gives it away, as tar's does with a file's name.
            let start =
                if position <= OPENING { memchr::memrchr(b'\n', text).map_or(0, |at| at + 1) } else { text.len() };
            let (end, next_look) =
                if position <= OPENING { (u64::MAX, u64::MAX) } else { (position + REACH, position + REACH / 4) };
            self.stretches.push(origin + start as u64..end);
            (self.next_look, self.seen) = (next_look, true);
        }
    }
}

/// The bell, backspace, tabs, line and page ends, shifts of character set, and escape.
fn is_in_text(control: u8) -> bool {
    matches!(control, LOWEST_IN_TEXT..=0x0f | 0x1b)
}
