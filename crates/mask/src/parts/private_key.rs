//! Which bytes of a private key are secret.
//!
//! The rest is its public key, and a layout that certificates have too. A tool may write the secret bytes in another
//! container, where their base64 is another text.

use memchr::memmem;

use super::{Bytes, encoded};
use crate::find::Encoding;

/// A shorter number is a version, an exponent or a checksum.
const SHORTEST: usize = 16;

const INTEGER: u8 = 0x02;
const OCTETS: u8 = 0x04;
const SEQUENCE: u8 = 0x30;

/// None if `key` is no private key of a known kind.
pub fn secrets_in(key: &[u8]) -> Option<Vec<&[u8]>> {
    let numbers = key.strip_prefix(b"openssh-key-v1\0").map_or_else(|| in_der(key), in_openssh)?;
    let unsigned = numbers.into_iter().map(|number| number.strip_prefix(b"\0").unwrap_or(number));
    Some(Vec::from_iter(unsigned.filter(|number| number.len() >= SHORTEST))).filter(|secrets| !secrets.is_empty())
}

pub fn is_one(base64: &[u8]) -> bool {
    encoded::decode(base64).is_some_and(|(_, key)| secrets_in(&key).is_some())
}

/// As `openssl … -text` prints a number.
pub fn as_printed(number: &[u8]) -> Bytes {
    let mut text = Bytes::new(Vec::with_capacity(3 * number.len()));
    Encoding::SpacedHex.write(number, &mut text);
    text.iter_mut().filter(|byte| **byte == b' ').for_each(|space| *space = b':');
    text
}

fn in_der(key: &[u8]) -> Option<Vec<&[u8]>> {
    let unwrapped = |key| match elements(key)?[..] {
        [(SEQUENCE, fields)] => elements(fields),
        _ => None,
    };
    let fields = match unwrapped(key)?[..] {
        // PKCS #8 names the algorithm, and holds one of the others or the bare bytes of a newer kind.
        [(INTEGER, [0 | 1]), (SEQUENCE, _), (OCTETS, [OCTETS, 0..=0x7f, seed @ ..]), ..] => return Some(vec![seed]),
        [(INTEGER, [0 | 1]), (SEQUENCE, _), (OCTETS, inner), ..] => unwrapped(inner)?,
        ref fields => fields.to_vec(),
    };
    match &fields[..] {
        [(INTEGER, [1]), (OCTETS, scalar), ..] => Some(vec![scalar]),
        [(INTEGER, [0 | 1]), (INTEGER, _modulus), rest @ ..] => Some(rest.iter().map(|&(_, number)| number).collect()),
        _ => None,
    }
}

/// The tag and the contents of each of DER's elements, if they fill `der`.
fn elements(mut der: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let mut elements = Vec::new();
    while !der.is_empty() {
        let (tag, length, rest) = match *der {
            [tag, length @ 0..=0x7f, ref rest @ ..] | [tag, 0x81, length, ref rest @ ..] => (tag, length.into(), rest),
            [tag, 0x82, high, low, ref rest @ ..] => (tag, u16::from_be_bytes([high, low]), rest),
            _ => return None,
        };
        let (contents, after) = rest.split_at_checked(length.into())?;
        elements.push((tag, contents));
        der = after;
    }
    Some(elements)
}

fn in_openssh(mut key: &[u8]) -> Option<Vec<&[u8]>> {
    let [cipher, _derivation, _options] = [string(&mut key)?, string(&mut key)?, string(&mut key)?];
    key = key.strip_prefix(&1u32.to_be_bytes())?;
    let (public, private) = (string(&mut key)?, string(&mut key)?);
    if cipher != b"none" {
        return Some(vec![private]);
    }
    // After a checksum come the public fields again, the private ones and a comment.
    let mut rest = private.get(8..)?;
    let mut fields: Vec<_> = std::iter::from_fn(|| string(&mut rest)).collect();
    fields.pop();
    fields.retain(|field| memmem::find(public, field).is_none());
    // Ed25519's private field ends in the public key.
    let point: &[u8; 32] = public.last_chunk()?;
    Some(fields.into_iter().map(|field| field.strip_suffix(point).unwrap_or(field)).collect())
}

/// Takes bytes that follow their length.
fn string<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = text.split_first_chunk()?;
    let (string, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    *text = rest;
    Some(string)
}
