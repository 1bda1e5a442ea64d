//! Rules out nearly every place in a text where a pattern might start, without reading most of it.
//!
//! Every pattern is at least `stride + gram - 1` bytes long. So if the text is sampled once each
//! `stride` bytes, one sample of `gram` bytes falls within the beginning of every occurrence. One
//! hash table says whether any pattern has a sample, and a second at which offsets. Building these
//! costs a few stores a pattern, where an automaton would cost a state for each byte.
//!
//! Patterns of a few bytes leave nothing to skip. Those are found with vector instructions instead,
//! where the processor has them and the patterns are few.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::packed;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use zeroize::Zeroizing;

use super::sieve::HEAD;
use super::{HARMLESS, padded};

/// The bytes that are read for a sample. Its gram is the first few.
const SAMPLE: usize = 8;

/// Samples are looked up in batches of so many, with no branch, and their hits come as the bits of a few words.
const BATCH: usize = 256;
const GROUP: usize = u64::BITS as usize;

/// The words in the first table, for which half a hash needs no bounds check.
const TABLE: usize = 1 << 16;

/// Few grams use only this much of it, which stays in the processor's nearest cache.
const SMALL_TABLE: usize = 1 << 12;

/// Proposes starts.
pub struct Filter {
    stride: usize,
    /// Covers the gram in each half of a sample.
    gram: [u32; 2],
    /// Shortens each hash, so that only the start of the first table is used.
    shift: u32,
    /// Two bits for each gram that a pattern has.
    grams: Zeroizing<Vec<u32>>,
    /// Bit `7 - n` is set for the gram that a pattern has at offset `n`, so that starts are found in order.
    offsets: Zeroizing<Vec<u8>>,
    /// Cannot be wiped, so it is told no more of a pattern than a pause would show.
    vectors: Option<packed::Searcher>,
}

impl Filter {
    /// None if there are no patterns.
    pub fn new<'a>(patterns: impl Iterator<Item = &'a [u8]> + Clone) -> Option<Self> {
        let shortest = patterns.clone().map(<[u8]>::len).min()?;
        let stride = match shortest {
            ..4 => 1,
            4..7 => 2,
            7..12 => 4,
            _ => 8,
        };
        let gram = u64::MAX >> (8 * SAMPLE.saturating_sub(shortest + 1 - stride));
        let entries = (stride * patterns.clone().count()).next_power_of_two();
        let beginnings = patterns.clone().map(|pattern| &pattern[..pattern.len().min(HARMLESS)]);
        let mut filter = Self {
            stride,
            gram: [gram as u32, (gram >> 32) as u32],
            shift: (TABLE / entries.clamp(SMALL_TABLE, TABLE)).ilog2(),
            grams: vec![0; TABLE].into(),
            // Sparse enough that few lookups hit by chance.
            offsets: vec![0; 4 * entries].into(),
            vectors: (stride < 4).then(|| packed::Searcher::new(BTreeSet::from_iter(beginnings))).flatten(),
        };
        for pattern in patterns {
            for offset in 0..stride {
                let hash = filter.hash(&padded::<SAMPLE>(&pattern[offset..]));
                let slot = filter.slot(hash);
                filter.grams[word(hash)] |= bits(hash);
                filter.offsets[slot] |= 0x80 >> offset;
            }
        }
        Some(filter)
    }

    /// Calls `visit` with each of `starts` at which a pattern starts or the text may end in one, and with a few
    /// others. It returns the next start that it wants to hear of.
    pub fn scan(&self, text: &[u8], starts: Range<usize>, mut visit: impl FnMut(usize) -> usize) {
        // Enough more that only the text's own end is left to try start by start.
        let (text, mut next) = (&text[..text.len().min(starts.end + HEAD)], starts.start);
        let mut check = |start: usize| {
            if (next..starts.end).contains(&start) {
                next = visit(start);
            }
            next
        };
        let searched = match &self.vectors {
            Some(vectors) => search(vectors, text, starts.start, &mut check),
            None => self.sample(text, starts.start, &mut check),
        };
        (searched..starts.end).for_each(|start| _ = check(start));
    }

    /// Returns the first start that it has not covered.
    fn sample(&self, text: &[u8], mut at: usize, mut check: impl FnMut(usize) -> usize) -> usize {
        let mut batch = Batch { hashes: [0; BATCH], words: [0; BATCH], hits: [0; BATCH / GROUP] };
        while at + SAMPLE <= text.len() {
            let count = self.look_up(&text[at..], &mut batch);
            let mut next = at + count * self.stride;
            for (mut hits, first) in batch.hits.into_iter().zip((0..count).step_by(GROUP)) {
                while hits != 0 {
                    let sample = first + hits.trailing_zeros() as usize;
                    let mut offsets = self.offsets[self.slot(batch.hashes[sample])];
                    while offsets != 0 {
                        let offset = 7 - offsets.trailing_zeros() as usize;
                        next = next.max((at + sample * self.stride).checked_sub(offset).map_or(0, &mut check));
                        offsets &= offsets - 1;
                    }
                    hits &= hits - 1;
                }
            }
            at = next;
        }
        at.saturating_sub(self.stride - 1)
    }

    /// Fills `batch` from the start of `text`, and says with how many samples.
    ///
    /// This is where the time goes. Each step is a loop of its own, which the compiler turns into vector instructions.
    fn look_up(&self, text: &[u8], batch: &mut Batch) -> usize {
        dispatch!(Level::new(), simd => {
            let count = match self.stride {
                1 => self.hash_each::<1>(text, &mut batch.hashes),
                2 => self.hash_each::<2>(text, &mut batch.hashes),
                4 => self.hash_each::<4>(text, &mut batch.hashes),
                _ => self.hash_each::<8>(text, &mut batch.hashes),
            };
            let grams = &self.grams[..TABLE];
            for sample in 0..count {
                batch.words[sample] = grams[word(batch.hashes[sample])];
            }
            for (hits, first) in batch.hits.iter_mut().zip((0..count).step_by(GROUP)) {
                let (hashes, words) = (&batch.hashes[first..][..GROUP], &batch.words[first..][..GROUP]);
                let mut is_hit = [0; GROUP];
                for sample in 0..GROUP {
                    is_hit[sample] = u8::from(bits(hashes[sample]) & !words[sample] == 0);
                }
                let sampled = u64::MAX >> (first + GROUP).saturating_sub(count);
                *hits = u8x64::load_array(simd, is_hit).simd_eq(1).to_bitmask() & sampled;
            }
            count
        })
    }

    #[inline(always)]
    fn hash_each<const STRIDE: usize>(&self, text: &[u8], hashes: &mut [u32; BATCH]) -> usize {
        let count = BATCH.min((text.len() - SAMPLE) / STRIDE + 1);
        let text = &text[..(count - 1) * STRIDE + SAMPLE];
        for sample in 0..count {
            hashes[sample] = self.hash(&text[sample * STRIDE..][..SAMPLE]);
        }
        count
    }

    #[inline(always)]
    fn hash(&self, sample: &[u8]) -> u32 {
        let half = |half: usize| u32::from_le_bytes(sample.as_chunks().0[half]) & self.gram[half];
        half(0).wrapping_mul(0x9e37_79b1).wrapping_add(half(1).wrapping_mul(0x85eb_ca6b)) >> self.shift
    }

    /// The place for `hash` in the second table, which has little to do with that in the first.
    fn slot(&self, hash: u32) -> usize {
        (hash.wrapping_mul(0xc2b2_ae35) >> (u32::BITS - self.offsets.len().ilog2())) as usize
    }
}

/// Samples on their way through the first table.
struct Batch {
    hashes: [u32; BATCH],
    words: [u32; BATCH],
    hits: [u64; BATCH / GROUP],
}

/// The word for `hash` in the first table.
#[inline(always)]
fn word(hash: u32) -> usize {
    (hash >> 16) as usize
}

/// Its two bits in that word.
#[inline(always)]
fn bits(hash: u32) -> u32 {
    1 << (hash >> 11 & 31) | 1 << (hash >> 6 & 31)
}

/// Returns the first start that it has not covered.
fn search(vectors: &packed::Searcher, text: &[u8], mut at: usize, mut check: impl FnMut(usize) -> usize) -> usize {
    let end = text.len().saturating_sub(HARMLESS);
    while let Some(found) = vectors.find_in(text, (at..text.len()).into()).filter(|found| found.start() < end) {
        at = check(found.start()).clamp(found.start() + 1, text.len());
    }
    end
}
