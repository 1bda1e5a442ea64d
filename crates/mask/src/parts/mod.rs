//! The parts of a secret that a program may print alone: the credentials inside it, and its random stretches.

mod cursor;
mod encoded;
mod fields;
mod line;
mod pem;
mod private_key;
mod url;

use std::collections::HashSet;

use encoding_rs::Encoding;
use memchr::memmem;
use zeroize::Zeroizing;

use crate::find::{FRAGMENT, LONG, escapes};
use crate::sort::{Name, is_never_masked, is_option, is_random, random_part};
use cursor::Scalar;
use fields::Field;

/// How many formats may be nested, as a key in PEM in base64 in YAML in base64.
const DEEPEST: usize = 8;

/// A field with no telling name of its own is too likely to be something ordinary if it is shorter.
const SHORTEST_IN_DOUBT: usize = 6;

/// A fragment may start or end in the words beside a random part, if it has this many random bytes.
const FEWEST_RANDOM: usize = 4;

type Bytes = Zeroizing<Vec<u8>>;

#[derive(Default)]
pub struct Parts {
    /// Each is masked as a secret of its own would be.
    pub credentials: Vec<Bytes>,
    /// Any [`FRAGMENT`] bytes of each are masked.
    pub random: Vec<Bytes>,
    depth: usize,
}

impl Parts {
    pub fn of(value: &[u8]) -> Self {
        let mut parts = Self::default();
        parts.take_apart(value.trim_ascii(), Name::Neutral);
        parts
    }

    /// Finds what is inside a secret called `name`.
    fn take_apart(&mut self, value: &[u8], name: Name) {
        let value = value.strip_prefix("\u{feff}".as_bytes()).unwrap_or(value);
        if !is_text(value) {
            // PowerShell writes UTF-16.
            let decoded = Encoding::for_bom(value).map(|(encoding, _)| encoding.decode(value).0.into_owned());
            if let Some(text) = decoded.map(Zeroizing::new).filter(|text| is_text(text.as_bytes())) {
                self.take_apart(text.trim().as_bytes(), name);
            }
            return self.random.push(value.to_vec().into());
        }
        if self.depth < DEEPEST {
            self.depth += 1;
            if !(self.open_private_key(value) || self.open_base64(value, name) || self.open_fields(value)) {
                self.open_line(value);
            }
            self.depth -= 1;
        }
    }

    fn add_credential(&mut self, value: &[u8], name: Name) {
        if !is_never_masked(value) {
            // PEM's markers are in every key, so its lines stand for it.
            if pem::public_length(value).is_none() {
                self.credentials.push(value.to_vec().into());
            }
            self.take_apart(value.trim_ascii(), name);
        }
    }

    /// Opens one key, with PEM's markers or without.
    fn open_private_key(&mut self, value: &[u8]) -> bool {
        let body = pem::block(value).filter(|&(_, length)| length == value.len()).map_or(value, |(body, _)| body);
        let Some((joined, key)) = encoded::decode(body) else { return false };
        let Some(secrets) = private_key::secrets_in(&key) else { return false };
        let mut spans = Vec::new();
        for secret in secrets {
            let start = key.element_offset(&secret[0]).expect("a part of the key");
            let span = start * 4 / 3..((start + secret.len()) * 4).div_ceil(3);
            self.credentials.push(secret.to_vec().into());
            self.random.extend([joined[span.clone()].to_vec().into(), private_key::as_printed(secret)]);
            spans.push(span);
        }
        let mut end = 0;
        for line in body.split(u8::is_ascii_whitespace) {
            end += line.len();
            if line.len() >= LONG && spans.iter().any(|span| span.start < end && end - line.len() < span.end) {
                self.credentials.push(line.to_vec().into());
            }
        }
        true
    }

    fn open_base64(&mut self, value: &[u8], name: Name) -> bool {
        let Some((joined, decoded)) = encoded::decode_text(value) else { return false };
        if !name.holds_setting(decoded.trim_ascii()) {
            self.add_credential(decoded.trim_ascii(), name);
        }
        for span in pem::private_spans(&decoded) {
            let end = if span.end == decoded.len() { joined.len() } else { span.end * 4 / 3 };
            self.random.push(joined[span.start * 4 / 3..end].to_vec().into());
        }
        true
    }

    fn open_fields(&mut self, value: &[u8]) -> bool {
        let has_lines = value.contains(&b'\n');
        if !has_lines && memchr::memchr3(b'=', b':', b' ', value).is_none() && !matches!(value, [b'[' | b'<', ..]) {
            return false;
        }
        // A password may have any of these characters, so one line is structured only on better evidence.
        let fields = fields::read(value);
        let is_telling = |field: &Field| field.name.is_some_and(|name| !name.is_vague());
        let is_json = matches!(value, [b'{' | b'[', .., b'}' | b']']) && value.contains(&b'"');
        let is_structured = has_lines || is_json || fields.iter().any(is_telling);
        if is_structured {
            self.sort_fields(&fields);
            line::in_columns(value).into_iter().for_each(|cell| self.add_credential(cell, Name::Secret));
        }
        is_structured
    }

    fn sort_fields(&mut self, fields: &[Field]) {
        let is_set = |field: &&Field| !field.in_comment && !field.value.text.is_empty();
        let credentials = fields.iter().filter(is_set).filter(|field| field.name == Some(Name::Secret));
        let records: HashSet<_> = credentials.filter_map(|field| field.record).collect();
        for field in fields {
            // A record that names its credential holds options too, as in `credentials: {password: …, sslmode: require}`.
            let is_beside_one = field.name.is_some() && field.record.is_some_and(|record| records.contains(&record));
            let layers = std::iter::successors(Some(field.value), |it| line::unwrapped(it.text).map(Scalar::bare));
            for value in layers.take(DEEPEST) {
                let within = field.within.filter(|_| !(is_beside_one && is_option(value.text)));
                self.sort_field(&Field { within, value, ..*field });
            }
        }
    }

    fn sort_field(&mut self, field: &Field) {
        let value = field.value.unquoted();
        let (name, shortest) = match (field.name, field.within) {
            (None, _) if (field.in_comment || line::is_directive(&value)) && !is_random(&value) => return,
            (Some(name), _) if name.is_secret() => (name, 1),
            (name, Some(outer)) if name.is_none_or(Name::is_vague) && outer.speaks_for_fields() => {
                (outer, SHORTEST_IN_DOUBT)
            }
            (Some(name), _) | (None, Some(name)) => (name, SHORTEST_IN_DOUBT),
            (None, None) => (Name::Secret, LONG),
        };
        if value.len() >= shortest && !name.holds_setting(&value) {
            self.add_credential(&value, name);
            // Some formats leave backslashes alone, and some programs print the file as it is.
            if *value != field.value.text && !value.contains(&b'\n') && !is_never_masked(&value) {
                self.credentials.push(field.value.text.to_vec().into());
            }
        }
    }

    fn open_urls(&mut self, value: &[u8]) -> bool {
        url::all_in(value).fold(false, |_, url| {
            let segments = url.path.split(|&byte| byte == b'/').chain([url.user]);
            let tokens = segments.filter(|segment| segment.len() >= LONG && is_random(segment));
            // A mask in place of the user or the database would give such a password away.
            let password = Some(url.password).filter(|&it| it != url.user && Some(it) != url.path.strip_prefix(b"/"));
            tokens.chain(password).for_each(|credential| self.add_escaped(credential));
            for field in fields::read(url.options) {
                let value = escapes::undo_once(field.value.text, b'%');
                self.sort_field(&Field { value: Scalar::bare(&value), ..field });
                if *value != field.value.text {
                    self.sort_field(&field);
                }
            }
            true
        })
    }

    /// Adds a part of a URL, as it stands and as it is meant.
    fn add_escaped(&mut self, written: &[u8]) {
        let meant = escapes::undo_once(written, b'%');
        self.add_credential(&meant, Name::Secret);
        if *meant != written {
            self.add_credential(written, Name::Secret);
        }
    }

    /// Opens a line with no named fields.
    fn open_line(&mut self, line: &[u8]) {
        if self.open_urls(line) {
            let before = url::before_first(line);
            if line.contains(&b' ') {
                self.add_passwords(line);
            } else if before.len() >= LONG && is_random(before) {
                self.add_credential(before, Name::Secret);
            }
            return;
        }
        if memmem::find(line, br"\n").is_some() && pem::public_length(line).is_some() {
            return self.take_apart(&escapes::undo_once(line, b'\\'), Name::Secret);
        }
        for span in pem::private_spans(line) {
            self.add_random_part(&line[span]);
        }
        self.add_passwords(line);
    }

    fn add_passwords(&mut self, line: &[u8]) {
        line::passwords(line).into_iter().for_each(|password| self.add_credential(password, Name::Secret));
    }

    fn add_random_part(&mut self, text: &[u8]) {
        // All JSON web tokens of a kind start with the same header.
        let header = text.starts_with(b"eyJ").then(|| memchr::memchr(b'.', text)).flatten();
        let text = &text[header.unwrap_or(0)..];
        if let Some(part) = random_part(text) {
            let margin = FRAGMENT - FEWEST_RANDOM;
            self.random
                .push(text[part.start.saturating_sub(margin)..text.len().min(part.end + margin)].to_vec().into());
        }
    }
}

fn is_text(value: &[u8]) -> bool {
    value.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}
