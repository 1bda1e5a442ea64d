//! What is sought for a value: it and the credentials inside it, as each may be quoted and encoded.

use zeroize::Zeroizing;

use super::LONG;
use super::encoding::Encoding;
use super::plain::Plain;
use crate::sort::is_never_masked;

/// Of a longer value, only the usual forms are sought, since each takes as much memory as the value.
const LARGE: usize = 64 * 1024;

/// Ways to write a character that are no escapes, since they cannot be told from other text.
const RESPELLINGS: [(u8, &[u8]); 8] = [
    (b'\n', b"\r\n"),     // a terminal
    (b' ', b"+"),         // HTML forms
    (b'\'', b"''"),       // YAML, SQL, PowerShell
    (b'\'', br"'\''"),    // set -x, jq's @sh
    (b'\'', br#"'"'"'"#), // Python's shlex
    (b'"', b"\"\""),      // CSV
    (b'$', b"$$"),        // Compose, make
    (b'%', b"%%"),        // systemd, INI files
];

/// Bytes to look for, never empty, and the ways in which a program may write them.
pub struct Source {
    pub secret: usize,
    pub bytes: Zeroizing<Vec<u8>>,
    pub encodings: Vec<Encoding>,
    /// The bytes are the plain form of a long value, and count as long even if they are a little shorter.
    pub is_long: bool,
}

#[derive(Default)]
pub struct Sources(pub Vec<Source>);

impl Sources {
    pub fn add_value(&mut self, secret: usize, value: &[u8]) {
        // Blanks around a value belong to the text around its mask, and a shell drops them anyway.
        let core = value.trim_ascii();
        if !is_never_masked(core) {
            self.add_all_forms(secret, core);
        }
        if core.len() < LONG && value.len() >= LONG && !core.is_empty() {
            self.add_all_forms(secret, value);
        } else if core.len() < value.len() && !is_never_masked(core) {
            self.add(secret, value.to_vec().into(), Encoding::PADDED.into());
        }
    }

    /// Adds one of the credentials inside `whole`.
    pub fn add_credential(&mut self, secret: usize, credential: Zeroizing<Vec<u8>>, whole: &[u8]) {
        if whole.len() > LARGE {
            self.add_plain_form(secret, &credential);
            self.add(secret, credential, vec![Encoding::Raw]);
        } else {
            self.add_value(secret, &credential);
        }
    }

    fn add_all_forms(&mut self, secret: usize, value: &[u8]) {
        self.add(secret, value.to_vec().into(), Encoding::all_for(value).collect());
        self.add_plain_form(secret, value);
        let (respellings, narrowed) =
            if value.len() > LARGE { (&RESPELLINGS[..1], None) } else { (&RESPELLINGS[..], latin1(value)) };
        let needed = respellings.iter().filter(|(old, _)| value.contains(old));
        for spelling in needed.map(|&(old, new)| replace(value, old, new)).chain(narrowed).chain(other_case(value)) {
            self.add_plain_form(secret, &spelling);
            self.add(secret, spelling, vec![Encoding::Raw]);
        }
    }

    fn add_plain_form(&mut self, secret: usize, value: &[u8]) {
        for plain in Plain::of(value).filter(|plain| !is_never_masked(plain)) {
            let is_long = value.len() >= LONG && plain.len() >= LONG - 2;
            self.0.push(Source { secret, bytes: plain, encodings: vec![Encoding::Raw], is_long });
        }
    }

    fn add(&mut self, secret: usize, bytes: Zeroizing<Vec<u8>>, encodings: Vec<Encoding>) {
        self.0.push(Source { secret, bytes, encodings, is_long: false });
    }
}

fn replace(value: &[u8], old: u8, new: &[u8]) -> Zeroizing<Vec<u8>> {
    // In room that never has to grow, which would leave an unwiped copy behind.
    let mut form =
        Zeroizing::new(Vec::with_capacity(value.len() + memchr::memchr_iter(old, value).count() * new.len()));
    form.extend(value.iter().flat_map(|byte| if *byte == old { new } else { std::slice::from_ref(byte) }));
    form
}

/// A key in hex or a UUID in the case that it does not have, as `openssl` and SQL Server print them in capitals.
fn other_case(value: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let is_hex =
        (2 * LONG..=LARGE).contains(&value.len()) && value.iter().all(|it| it.is_ascii_hexdigit() || *it == b'-');
    let has_small = value.iter().any(u8::is_ascii_lowercase);
    is_hex.then(|| if has_small { value.to_ascii_uppercase() } else { value.to_ascii_lowercase() }.into())
}

/// `value` with a single byte for each character of Latin-1, which is how Python and YAML escape those.
fn latin1(value: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let text = str::from_utf8(value).ok().filter(|text| !text.is_ascii())?;
    let mut form = Zeroizing::new(Vec::with_capacity(value.len()));
    for character in text.chars() {
        match u8::try_from(character) {
            Ok(byte) => form.push(byte),
            Err(_) => form.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Some(form)
}
