//! Undoing what mail filters, chat programs and editors do to the characters of a link.

use std::iter::successors;

use percent_encoding::percent_decode_str;

/// A link that several filters have wrapped is escaped once for each.
const MAX_LAYERS: usize = 5;

/// `text`, and then `text` with each further layer of escapes removed.
pub fn layers(text: &str) -> impl Iterator<Item = String> {
    successors(Some(visible(text)), |text| Some(visible(&peel(text))).filter(|next| next != text)).take(MAX_LAYERS)
}

/// Drops break hints and direction marks, and turns typographic hyphens back.
pub fn visible(text: &str) -> String {
    let keep = |character| match character {
        '\0' | '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{feff}' => None,
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' => None,
        '\u{2010}' | '\u{2011}' => Some('-'),
        _ => Some(character),
    };
    text.replace("<wbr>", "").chars().filter_map(keep).collect()
}

fn peel(text: &str) -> String {
    let text = proofpoint(text);
    let mut rest = &*percent_decode_str(&text).decode_utf8_lossy();
    let mut peeled = String::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let (character, length) = backslash(rest).or_else(|| entity(rest)).unwrap_or((first, first.len_utf8()));
        peeled.push(character);
        rest = &rest[length..];
    }
    peeled
}

/// Proofpoint's wrapper writes `-` for `%` and `_` for `/`.
fn proofpoint(text: &str) -> String {
    match text.find("https-3A__").or_else(|| text.find("http-3A__")) {
        Some(start) => [&text[..start], &text[start..].replace('-', "%").replace('_', "/")].concat(),
        None => text.into(),
    }
}

/// `\/` in JSON, `\_` in Markdown, `\#` in a shell: the character, and the length of its escape.
fn backslash(text: &str) -> Option<(char, usize)> {
    text.strip_prefix('\\')?.chars().next().filter(char::is_ascii_punctuation).map(|character| (character, 2))
}

/// `&#35;` or `&#x2F;` in HTML.
fn entity(text: &str) -> Option<(char, usize)> {
    let digits = text.strip_prefix("&#")?;
    let digits = &digits[..digits.bytes().take(8).position(|byte| byte == b';')?];
    let code = match digits.strip_prefix(['x', 'X']) {
        Some(hex) => u32::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    Some((char::from_u32(code.ok()?)?, digits.len() + "&#;".len()))
}
