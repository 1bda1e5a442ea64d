//! Memory that a piece of a stream is read into, masked in and written from, with no copy.

use zeroize::Zeroizing;

use crate::find::CONTEXT;

/// Several may take turns at one [`Masker`](crate::Masker), so that one is read or written while another is masked.
pub struct Chunk {
    /// The piece is from `start` on. What the masker has kept of the stream is put before it.
    bytes: Zeroizing<Vec<u8>>,
    start: usize,
    /// The text with its masks, where it has any.
    masked: Vec<u8>,
}

impl Default for Chunk {
    fn default() -> Self {
        Self { bytes: Zeroizing::default(), start: 2 * CONTEXT, masked: Vec::new() }
    }
}

impl Chunk {
    /// A place to read up to `length` bytes into.
    pub fn room(&mut self, length: usize) -> &mut [u8] {
        if self.bytes.len() < self.start + length {
            // Growing in place would leave the old bytes unwiped.
            self.bytes = vec![0; self.start + length.next_power_of_two()].into();
        }
        &mut self.bytes[self.start..][..length]
    }

    /// `kept` and then the first `length` bytes of the last room, with a place for their masked form.
    pub(crate) fn after(&mut self, kept: &[u8], length: usize) -> (&[u8], &mut Vec<u8>) {
        if kept.len() > self.start || self.bytes.is_empty() {
            let mut roomier = Self { start: self.start.max(kept.len().next_power_of_two()), ..Self::default() };
            roomier.room(length).copy_from_slice(self.room(length));
            *self = roomier;
        }
        let window = &mut self.bytes[self.start - kept.len()..self.start + length];
        window[..kept.len()].copy_from_slice(kept);
        (window, &mut self.masked)
    }
}
