//! Values that are written in base64.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use zeroize::Zeroizing;

use super::{Bytes, is_text};
use crate::find::LONG;

/// If `value` is base64: it without its line ends and indentation, and what it stands for.
pub fn decode(value: &[u8]) -> Option<(Bytes, Bytes)> {
    let mut joined = Zeroizing::new(Vec::with_capacity(value.len()));
    value.split(|byte| b"\r\n".contains(byte)).for_each(|line| joined.extend(line.trim_ascii()));
    let mut decoded = Zeroizing::new(vec![0; joined.len()]);
    let engines = [STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT];
    let length = engines.iter().find_map(|engine| engine.decode_slice(&joined, &mut decoded).ok())?;
    decoded.truncate(length);
    Some((joined, decoded))
}

/// The same, if it stands for text.
pub fn decode_text(value: &[u8]) -> Option<(Bytes, Bytes)> {
    let (joined, decoded) = decode(value)?;
    let is_readable = str::from_utf8(&decoded).is_ok() && is_text(&decoded);
    // A few characters decode to text by chance.
    let is_telling = joined.ends_with(b"=") || decoded.iter().all(u8::is_ascii_alphanumeric);
    let is_enough = decoded.len() >= LONG || joined.len() >= LONG && is_telling;
    (is_enough && is_readable).then_some((joined, decoded))
}
