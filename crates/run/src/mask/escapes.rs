//! A value as common programs escape it for a URL, a quoted string or a shell.

use zeroize::Zeroizing;

pub type Bytes = Zeroizing<Vec<u8>>;

const UPPER: &[u8; 16] = b"0123456789ABCDEF";
const LOWER: &[u8; 16] = b"0123456789abcdef";

/// What a URL encoder leaves alone beside letters and digits, whether a space becomes `+`, and its digits.
const URLS: [(&[u8], bool, &[u8; 16]); 10] = [
    (b"-._~", false, UPPER),                 // RFC 3986, jq
    (b"-._~", false, LOWER),                 // curl
    (b"-._~", true, UPPER),                  // Python's quote_plus, Go's QueryEscape
    (b"-._~/", false, UPPER),                // Python's quote
    (b"-._", true, UPPER),                   // PHP's urlencode
    (b"-._*", true, UPPER),                  // HTML forms, Java
    (b"-._!*()", true, LOWER),               // .NET's HttpUtility
    (b"-._~$&+,;=", false, UPPER),           // the user part of a URL in Go
    (b"-._~!*'()", false, UPPER),            // encodeURIComponent
    (b"-._~!*'();/?:@&=+$,#", false, UPPER), // encodeURI
];

/// How a quoted string is written, beyond its backslashes and control characters.
struct Quoting {
    /// These get a backslash.
    marked: &'static str,
    /// These become `\u` escapes.
    numbered: &'static str,
    numbers_non_ascii: bool,
    digits: &'static [u8; 16],
}

const JSON: Quoting = Quoting { marked: "\"", numbered: "", numbers_non_ascii: false, digits: LOWER };

const STRINGS: [Quoting; 8] = [
    JSON,                                                                                 // JavaScript, jq, serde
    Quoting { numbered: "\x7f", numbers_non_ascii: true, ..JSON },                        // Python's json
    Quoting { marked: "\"/", numbers_non_ascii: true, ..JSON },                           // PHP
    Quoting { numbered: "<>&\u{2028}\u{2029}", ..JSON },                                  // Go
    Quoting { numbered: "<>&='\u{2028}\u{2029}", ..JSON },                                // Gson
    Quoting { marked: "", numbered: "\"<>&+'`", numbers_non_ascii: true, digits: UPPER }, // .NET
    Quoting { marked: "", ..JSON },                                                       // console.log, Python's repr
    Quoting { marked: "'", ..JSON },                                                      // those, given both quotes
];

/// Some may repeat, or be the value itself.
pub fn of(value: &[u8]) -> Vec<Bytes> {
    let others = value.iter().filter(|byte| !byte.is_ascii_alphanumeric() && !b"-._".contains(byte)).count();
    if others == 0 {
        return Vec::new();
    }
    let urls = URLS.iter().map(|&(kept, plus, digits)| {
        collect(value.len() + 2 * others, |form| escape_url(value, kept, plus, digits, form))
    });
    let strings = str::from_utf8(value).into_iter().flat_map(|text| {
        STRINGS.iter().map(move |quoting| collect(text.len() + 5 * others, |form| escape_string(text, quoting, form)))
    });
    // As `set -x` shows it.
    let traced = value.contains(&b'\'').then(|| {
        let escape = |byte| if byte == &b'\'' { br"'\''" } else { std::slice::from_ref(byte) };
        collect(value.len() + 3 * others, |form| form.extend(value.iter().flat_map(escape)))
    });
    urls.chain(strings).chain(traced).collect()
}

/// Builds a form in room that never has to grow, which would leave an unwiped copy behind.
pub fn collect(most: usize, fill: impl FnOnce(&mut Vec<u8>)) -> Bytes {
    let mut form = Zeroizing::new(Vec::with_capacity(most));
    fill(&mut form);
    form
}

fn escape_url(value: &[u8], kept: &[u8], plus: bool, digits: &[u8; 16], form: &mut Vec<u8>) {
    for &byte in value {
        match byte {
            b' ' if plus => form.push(b'+'),
            _ if byte.is_ascii_alphanumeric() || kept.contains(&byte) => form.push(byte),
            _ => form.extend([b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]),
        }
    }
}

fn escape_string(text: &str, quoting: &Quoting, form: &mut Vec<u8>) {
    let is_numbered = |c: char| c < ' ' || quoting.numbered.contains(c) || quoting.numbers_non_ascii && !c.is_ascii();
    for character in text.chars() {
        match character {
            _ if character.is_ascii_alphanumeric() => form.push(character as u8),
            '\n' => form.extend(br"\n"),
            '\r' => form.extend(br"\r"),
            '\t' => form.extend(br"\t"),
            '\x08' => form.extend(br"\b"),
            '\x0c' => form.extend(br"\f"),
            _ if character == '\\' || quoting.marked.contains(character) => form.extend([b'\\', character as u8]),
            _ if is_numbered(character) => {
                for &mut unit in character.encode_utf16(&mut [0; 2]) {
                    form.extend(br"\u");
                    form.extend([12, 8, 4, 0].map(|shift| quoting.digits[usize::from(unit >> shift & 15)]));
                }
            }
            _ => form.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}
