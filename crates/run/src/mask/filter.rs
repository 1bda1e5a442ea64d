//! Rules out nearly every place in a text where a pattern might start, without reading most of it.
//!
//! Every pattern is at least `stride + gram - 1` bytes long. So if the text is sampled once each
//! `stride` bytes, one sample of `gram` bytes falls within the beginning of every occurrence. A
//! hash table says at which offsets of any pattern a sample occurs. Building it costs a few
//! stores a pattern however long that is, where an automaton would cost a state for each byte.

use zeroize::Zeroizing;

/// Samples tested between two branches.
const BLOCK: usize = 8;

pub struct Filter {
    stride: usize,
    /// Bit `n` is set for the gram that a pattern has at offset `n`.
    offsets: Table,
    /// Not zero for a pattern's first bytes.
    heads: Table,
}

/// A byte for each hash of a string's first `width` bytes.
struct Table {
    width: usize,
    keep: u64,
    slots: Zeroizing<Vec<u8>>,
}

impl Table {
    fn new(width: usize, entries: usize) -> Self {
        let slots = (entries * 32).next_power_of_two().clamp(1 << 12, 1 << 20);
        Self { width, keep: u64::MAX >> (64 - 8 * width), slots: Zeroizing::new(vec![0; slots]) }
    }

    #[inline(always)]
    fn slot(&self, word: [u8; 8]) -> usize {
        let hash = (u64::from_le_bytes(word) & self.keep).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        // The top bits, which every byte of the word has reached.
        (hash >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    #[inline(always)]
    fn get(&self, bytes: &[u8]) -> u8 {
        self.slots[self.slot(first_word(bytes))]
    }

    fn set(&mut self, bytes: &[u8], bits: u8) {
        let slot = self.slot(first_word(bytes));
        self.slots[slot] |= bits;
    }
}

#[inline(always)]
fn first_word(bytes: &[u8]) -> [u8; 8] {
    bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

impl Filter {
    /// The most bytes at the start of an occurrence that [`Self::scan`] needs to find unbroken.
    pub const REACH: usize = 15;

    pub fn new<'a>(patterns: impl ExactSizeIterator<Item = &'a [u8]> + Clone) -> Self {
        let shortest = patterns.clone().map(<[u8]>::len).min().unwrap_or(Self::REACH);
        let stride = match shortest {
            ..4 => 1,
            4..7 => 2,
            7..12 => 4,
            _ => 8,
        };
        let mut offsets = Table::new((shortest + 1 - stride).min(8), patterns.len() * stride);
        let mut heads = Table::new(shortest.min(8), patterns.len());
        for pattern in patterns {
            heads.set(pattern, 1);
            (0..stride).for_each(|offset| offsets.set(&pattern[offset..], 1 << offset));
        }
        Self { stride, offsets, heads }
    }

    /// Whether a pattern might start at the first byte of `text`, and perhaps go on past its end.
    pub fn admits(&self, text: &[u8]) -> bool {
        text.len() < self.heads.width || self.heads.get(text) != 0
    }

    /// Calls `visit` with each position at which a pattern starts, and a few others.
    pub fn scan(&self, text: &[u8], mut visit: impl FnMut(usize)) {
        let mut check = |start: usize| {
            if self.admits(&text[start..]) {
                visit(start);
            }
        };
        let unsampled = match self.stride {
            1 => self.sample::<1>(text, &mut check),
            2 => self.sample::<2>(text, &mut check),
            4 => self.sample::<4>(text, &mut check),
            _ => self.sample::<8>(text, &mut check),
        };
        (unsampled.saturating_sub(self.stride - 1)..text.len()).for_each(check);
    }

    /// Samples whole blocks of `text`, and returns where they end.
    fn sample<const STRIDE: usize>(&self, text: &[u8], check: &mut impl FnMut(usize)) -> usize {
        let mut at = 0;
        while let Some(block) = text.get(at..at + BLOCK * STRIDE + 8) {
            let samples: [u8; BLOCK] = std::array::from_fn(|sample| self.offsets.get(&block[sample * STRIDE..]));
            let mut hits = u64::from_le_bytes(samples);
            while hits != 0 {
                let bit = hits.trailing_zeros() as usize;
                if let Some(start) = (at + bit / 8 * STRIDE).checked_sub(bit % 8) {
                    check(start);
                }
                hits &= hits - 1;
            }
            at += BLOCK * STRIDE;
        }
        at
    }
}
