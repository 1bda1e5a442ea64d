//! Checks a start that the filter has proposed against the patterns' first bytes, in one or two lookups.

use zeroize::Zeroizing;

use super::padded;

/// The most bytes at the start of an occurrence that are looked at.
pub const HEAD: usize = 16;

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Sieve {
    /// Covers as many bytes as the shortest pattern has, for those that have no whole head.
    stub: u128,
    has_heads: bool,
    /// Two bits for each pattern's head or stub.
    bits: Zeroizing<Vec<u64>>,
}

impl Sieve {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let shortest = patterns.clone().map(<[u8]>::len).min().unwrap_or(HEAD);
        let bits = Zeroizing::new(vec![0; (patterns.clone().count() / 2).max(64).next_power_of_two()]);
        let has_heads = patterns.clone().any(|pattern| pattern.len() == HEAD);
        let mut sieve = Self { has_heads, stub: u128::MAX >> (8 * (HEAD - shortest)), bits };
        for pattern in patterns {
            let head = u128::from_le_bytes(padded(pattern));
            let (word, bits) = sieve.place(if pattern.len() < HEAD { head & sieve.stub } else { head });
            sieve.bits[word] |= bits;
        }
        sieve
    }

    /// Whether a pattern might start at the first byte of `text`, and perhaps go on past its end.
    #[inline(always)]
    pub fn admits(&self, text: &[u8]) -> bool {
        let has = |key: u128| {
            let (word, bits) = self.place(key);
            self.bits[word] & bits == bits
        };
        text.first_chunk()
            .map(|&head| u128::from_le_bytes(head))
            .is_none_or(|head| has(head & self.stub) | (self.has_heads && has(head)))
    }

    /// A word, and two bits in it.
    #[inline(always)]
    fn place(&self, key: u128) -> (usize, u64) {
        let mixed = (key as u64).wrapping_mul(GOLDEN_RATIO).rotate_left(32) ^ (key >> 64) as u64;
        let hash = mixed.wrapping_mul(GOLDEN_RATIO);
        ((hash >> 28) as usize & (self.bits.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
    }
}
