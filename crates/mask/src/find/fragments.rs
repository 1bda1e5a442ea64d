//! Every [`FRAGMENT`] consecutive bytes of the secrets' random parts, for values that a program has shortened.

use zeroize::Zeroizing;

use super::sieve::Sieve;
use super::{FRAGMENT, common_prefix};

/// Of a longer random part, only this much at each end has fragments. Each takes some 30 bytes of memory.
const END: usize = 32 * 1024;

/// The most bytes of one secret that have fragments.
const MOST: usize = 512 * 1024;

/// With fewer different bytes, a fragment is padding, which other text has too.
const FEWEST_DIFFERENT: usize = 4;

pub struct Fragments {
    /// The stretches, one after another.
    bytes: Zeroizing<Vec<u8>>,
    stretches: Vec<Stretch>,
    /// In order: a fragment in the high bytes, and its place in `bytes` in the rest.
    entries: Zeroizing<Vec<u128>>,
    pub sieve: Sieve,
}

/// Bytes of which any [`FRAGMENT`] in a row are a fragment.
struct Stretch {
    end: usize,
    secret: usize,
}

impl Fragments {
    /// Takes the random parts of each secret in turn.
    pub fn new(secrets: &[Vec<Zeroizing<Vec<u8>>>]) -> Self {
        let (mut pieces, mut stretches, mut end) = (Vec::new(), Vec::new(), 0);
        for (secret, parts) in secrets.iter().enumerate() {
            let limit = end + MOST;
            for piece in parts.iter().flat_map(|part| ends(part)).flat_map(without_padding) {
                if end < limit {
                    end += piece.len();
                    pieces.push(piece);
                    stretches.push(Stretch { end, secret });
                }
            }
        }
        // With room for all, since growing would leave unwiped copies behind.
        let mut entries = Zeroizing::new(Vec::with_capacity(end));
        for (piece, stretch) in pieces.iter().zip(&stretches) {
            let places = stretch.end - piece.len()..;
            entries.extend(piece.windows(FRAGMENT).zip(places).map(|(fragment, place)| key(fragment) | place as u128));
        }
        entries.sort_unstable();
        let sieve = Sieve::new(pieces.iter().flat_map(|piece| piece.windows(FRAGMENT)));
        Self { bytes: pieces.concat().into(), stretches, entries, sieve }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.entries.iter().map(|&entry| &self.bytes[entry as u32 as usize..][..FRAGMENT])
    }

    /// If a fragment starts `text`, or a shorter `text` starts one: its secret, and for how many bytes the two agree.
    pub fn find(&self, text: &[u8]) -> Option<(usize, usize)> {
        let start = &text[..text.len().min(FRAGMENT)];
        let lowest = key(start);
        let place = *self.entries.get(self.entries.partition_point(|&entry| entry < lowest))? as u32 as usize;
        let stretch = &self.stretches[self.stretches.partition_point(|stretch| stretch.end <= place)];
        let length = common_prefix(&self.bytes[place..stretch.end], text);
        (length >= start.len()).then_some((stretch.secret, length))
    }
}

fn key(fragment: &[u8]) -> u128 {
    let mut padded = [0; 16];
    padded[..fragment.len()].copy_from_slice(fragment);
    u128::from_be_bytes(padded)
}

fn ends(part: &[u8]) -> [&[u8]; 2] {
    if part.len() > 2 * END { [&part[..END], &part[part.len() - END..]] } else { [part, &[]] }
}

/// The longest stretches of `part` in which no fragment is padding.
fn without_padding(part: &[u8]) -> impl Iterator<Item = &[u8]> {
    let padding = part.windows(FRAGMENT).enumerate().filter(|(_, fragment)| is_padding(fragment)).map(|(at, _)| at);
    let mut start = 0;
    let stops = padding.chain([(part.len() + 1).saturating_sub(FRAGMENT)]);
    stops.filter_map(move |stop| {
        let first = std::mem::replace(&mut start, stop + 1);
        (first < stop).then(|| &part[first..stop - 1 + FRAGMENT])
    })
}

fn is_padding(fragment: &[u8]) -> bool {
    let mut first_of_each = (0..FRAGMENT).filter(|&at| fragment[..at].iter().all(|&byte| byte != fragment[at]));
    first_of_each.nth(FEWEST_DIFFERENT - 1).is_none()
}
