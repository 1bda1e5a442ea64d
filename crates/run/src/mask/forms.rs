//! The ways in which a value may be written in a program's output.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use memchr::memmem;
use percent_encoding::{percent_decode, percent_encode_byte};
use zeroize::Zeroizing;

/// A form of this many bytes is masked wherever it appears; a shorter one, only as a whole word.
pub const LONG: usize = 8;

pub type Bytes = Zeroizing<Vec<u8>>;

/// What common URL encoders leave alone beside letters and digits, and whether a space becomes `+`.
const URL_DIALECTS: [(&[u8], bool); 8] = [
    (b"-._~", false),                 // RFC 3986, curl, jq
    (b"-._~", true),                  // Python's quote_plus, Go's QueryEscape
    (b"-._~/", false),                // Python's quote
    (b"-._", true),                   // PHP's urlencode
    (b"-._*", true),                  // HTML forms, Java
    (b"-._~$&+,;=", false),           // the user part of a URL in Go
    (b"-._~!*'()", false),            // encodeURIComponent
    (b"-._~!*'();/?:@&=+$,#", false), // encodeURI
];

/// What a JSON encoder escapes beyond what the standard demands.
struct JsonDialect {
    also: &'static str,
    non_ascii: bool,
    upper_case: bool,
}

const JSON_DIALECTS: [JsonDialect; 6] = [
    JsonDialect { also: "", non_ascii: false, upper_case: false }, // JavaScript, jq, serde
    JsonDialect { also: "\x7f", non_ascii: true, upper_case: false }, // Python
    JsonDialect { also: "/", non_ascii: true, upper_case: false }, // PHP
    JsonDialect { also: "<>&\u{2028}\u{2029}", non_ascii: false, upper_case: false }, // Go
    JsonDialect { also: "<>&='\u{2028}\u{2029}", non_ascii: false, upper_case: false }, // Gson
    JsonDialect { also: "<>&+'`", non_ascii: true, upper_case: true }, // .NET
];

/// Every form of `value`, none empty. Some may repeat.
pub fn of(value: &[u8]) -> Vec<Bytes> {
    let mut forms = Forms::default();
    // Blanks around a value belong to the text around its mask, and a shell drops them anyway.
    let core = value.trim_ascii();
    forms.plain_and_encoded(core);
    if core.len() < value.len() {
        forms.padded_base64(value);
    }
    if core.len() < LONG && value.len() >= LONG {
        forms.plain_and_encoded(value);
    }
    if core.contains(&b'\n') {
        forms.lines(core);
    }
    for password in url_passwords(core) {
        forms.plain_and_encoded(password);
        forms.plain_and_encoded(&collect(password.len(), |decoded| decoded.extend(percent_decode(password))));
    }
    forms.0
}

#[derive(Default)]
struct Forms(Vec<Bytes>);

impl Forms {
    fn add(&mut self, form: Bytes) {
        if !form.is_empty() && self.0.last() != Some(&form) {
            self.0.push(form);
        }
    }

    fn copy(&mut self, form: &[u8]) {
        self.add(Zeroizing::new(form.to_vec()));
    }

    fn plain_and_encoded(&mut self, value: &[u8]) {
        self.copy(value);
        if !value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte)) {
            URL_DIALECTS.iter().for_each(|&(kept, plus)| self.add(url_escaped(value, kept, plus)));
            if let Ok(text) = str::from_utf8(value) {
                JSON_DIALECTS.iter().for_each(|dialect| self.add(json_escaped(text, dialect)));
            }
        }
        self.padded_base64(value);
        self.embedded_base64(value);
        self.hex(value);
    }

    fn padded_base64(&mut self, value: &[u8]) {
        for engine in [&STANDARD, &URL_SAFE] {
            self.add(Zeroizing::new(engine.encode(value).into_bytes()));
        }
    }

    /// The characters that `value` alone decides, at each of its three alignments within a longer text.
    fn embedded_base64(&mut self, value: &[u8]) {
        for before in 0..3usize {
            let decided = (before * 8).div_ceil(6)..(before + value.len()) * 8 / 6;
            if decided.len() < LONG {
                continue;
            }
            let shifted = Zeroizing::new([&[0; 2][..before], value].concat());
            for engine in [&STANDARD, &URL_SAFE] {
                self.copy(&Zeroizing::new(engine.encode(&shifted)).as_bytes()[decided.clone()]);
            }
        }
    }

    fn hex(&mut self, value: &[u8]) {
        // The hex of one or two bytes is an ordinary number.
        if value.len() > 2 {
            let mut lower = Zeroizing::new(vec![0; value.len() * 2]);
            hex::encode_to_slice(value, &mut lower).expect("twice the length");
            let upper = Zeroizing::new(lower.to_ascii_uppercase());
            self.add(lower);
            self.add(upper);
        }
    }

    fn lines(&mut self, value: &[u8]) {
        let lines = value.split(|&byte| byte == b'\n');
        // As a terminal passes it on.
        self.add(collect(value.len() * 2, |form| {
            lines.clone().for_each(|line| form.extend(line.iter().chain(b"\r\n")));
            form.truncate(form.len() - 2);
        }));
        for line in lines {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.trim_ascii().len() >= LONG {
                self.copy(line.trim_ascii());
            } else if line.len() >= LONG && line.iter().any(u8::is_ascii_alphanumeric) {
                // An indented bracket is layout, which any other JSON or YAML has too.
                self.copy(line);
            }
        }
    }
}

/// Builds a form in room that never has to grow, which would leave an unwiped copy behind.
fn collect(most: usize, fill: impl FnOnce(&mut Vec<u8>)) -> Bytes {
    let mut form = Zeroizing::new(Vec::with_capacity(most));
    fill(&mut form);
    form
}

fn url_escaped(value: &[u8], kept: &[u8], plus: bool) -> Bytes {
    let mut keeps: [bool; 256] = std::array::from_fn(|byte| (byte as u8).is_ascii_alphanumeric());
    kept.iter().for_each(|&byte| keeps[usize::from(byte)] = true);
    let escapes = value.iter().filter(|&&byte| !keeps[usize::from(byte)]).count();
    collect(value.len() + 2 * escapes, |form| {
        for &byte in value {
            match byte {
                b' ' if plus => form.push(b'+'),
                _ if keeps[usize::from(byte)] => form.push(byte),
                _ => form.extend(percent_encode_byte(byte).as_bytes()),
            }
        }
    })
}

fn json_escaped(text: &str, dialect: &JsonDialect) -> Bytes {
    let digits = if dialect.upper_case { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let others = text.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    collect(text.len() + 5 * others, |form| {
        for character in text.chars() {
            match character {
                _ if character.is_ascii_alphanumeric() => form.push(character as u8),
                '"' | '\\' => form.extend([b'\\', character as u8]),
                '\n' => form.extend(b"\\n"),
                '\r' => form.extend(b"\\r"),
                '\t' => form.extend(b"\\t"),
                '\x08' => form.extend(b"\\b"),
                '\x0c' => form.extend(b"\\f"),
                '/' if dialect.also.contains('/') => form.extend(b"\\/"),
                _ if character < ' ' || dialect.also.contains(character) || dialect.non_ascii && character > '\x7f' => {
                    for &mut unit in character.encode_utf16(&mut [0; 2]) {
                        form.extend(b"\\u");
                        form.extend([12, 8, 4, 0].map(|shift| digits[usize::from(unit >> shift & 15)]));
                    }
                }
                _ => form.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
    })
}

/// The passwords in `scheme://user:password@host` and `scheme://host?password=…`, for each URL in `value`.
fn url_passwords(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    const LONGEST_URL: usize = 4096;
    memmem::find_iter(value, b"://").flat_map(|at| {
        let url = until(&value[at + 3..value.len().min(at + LONGEST_URL)], b" \t\r\n\"");
        let parameters = url.split(|byte| b"?&;".contains(byte)).filter_map(|parameter| {
            let (name, password) = parameter.split_at_checked("password=".len())?;
            name.eq_ignore_ascii_case(b"password=").then_some(password)
        });
        user_password(url).into_iter().chain(parameters)
    })
}

fn user_password(url: &[u8]) -> Option<&[u8]> {
    // People leave `/`, `?` and `#` in a password unescaped, so the `@` may come after one.
    let end = memchr::memrchr(b'@', until(url, b"/?#")).or_else(|| memchr::memrchr(b'@', url))?;
    let colon = memchr::memchr(b':', until(&url[..end], b"/?#"))?;
    Some(&url[colon + 1..end])
}

fn until<'a>(text: &'a [u8], ends: &[u8]) -> &'a [u8] {
    text.split(|byte| ends.contains(byte)).next().unwrap_or(text)
}
