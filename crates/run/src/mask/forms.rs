//! The ways in which a value may be written in a program's output.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use memchr::memmem;
use percent_encoding::percent_decode;
use zeroize::Zeroizing;

use super::escapes::{self, Bytes, collect};

/// A form of this many bytes is masked wherever it appears; a shorter one, only as a whole word.
pub const LONG: usize = 8;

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
    // A key inside a line of JSON, which a program may print decoded or escaped once more.
    let mut start = 0;
    for end in memmem::find_iter(core, br"\n") {
        if end - start >= LONG {
            forms.copy(&core[start..end]);
        }
        start = end + 2;
    }
    for password in passwords(core) {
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
        escapes::of(value).into_iter().for_each(|form| self.add(form));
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

/// The passwords in `scheme://user:password@host`, `scheme://token@host` and `…password=…`.
fn passwords(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    const LONGEST: usize = 4096;
    let from = |at: usize| &value[at..value.len().min(at + LONGEST)];
    let in_urls = memmem::find_iter(value, b"://").filter_map(move |at| credential(until(from(at + 3), b" \t\r\n\"")));
    let is_named = |at: &usize| {
        let ends_with = |name: &[u8]| value[at.saturating_sub(name.len())..*at].eq_ignore_ascii_case(name);
        ends_with(b"password") || ends_with(b"pwd")
    };
    let settings = memchr::memchr_iter(b'=', value).filter(is_named);
    in_urls.chain(settings.map(move |at| until(from(at + 1), b"&; \t\r\n\"")))
}

/// The password of a URL that has lost its scheme, or else a user that is too long to be a name.
fn credential(url: &[u8]) -> Option<&[u8]> {
    const SHORTEST_TOKEN: usize = 20;
    // People leave `/`, `?` and `#` in a password unescaped, so the `@` may come after one.
    let end = memchr::memrchr(b'@', until(url, b"/?#")).or_else(|| memchr::memrchr(b'@', url))?;
    let user = until(&url[..end], b":/?#");
    match url[user.len()] {
        b':' => Some(&url[user.len() + 1..end]),
        b'@' if user.len() >= SHORTEST_TOKEN => Some(user),
        _ => None,
    }
}

fn until<'a>(text: &'a [u8], ends: &[u8]) -> &'a [u8] {
    text.split(|byte| ends.contains(byte)).next().unwrap_or(text)
}
