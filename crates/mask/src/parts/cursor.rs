//! The names, strings and bare values that configuration formats have in common.

use memchr::memmem;
use zeroize::Zeroizing;

use crate::find::escapes;
use crate::sort::is_random;

const LONGEST_NAME: usize = 128;

pub const CDATA: &[u8] = b"<![CDATA[";

/// A value as it is written, without its quotes.
#[derive(Clone, Copy)]
pub struct Scalar<'a> {
    pub text: &'a [u8],
    /// The character that closed it: a quote, ODBC's `}`, or the `<` after XML text.
    pub quote: Option<u8>,
}

impl<'a> Scalar<'a> {
    pub fn bare(text: &'a [u8]) -> Self {
        Self { text, quote: None }
    }

    /// The value as a program that reads the format would have it.
    pub fn unquoted(self) -> Zeroizing<Vec<u8>> {
        let mut value = match self.quote {
            Some(b'"') => escapes::undo_once(self.text, b'\\'),
            Some(b'<') => return escapes::undo_once(self.text, b'&'),
            _ => self.text.to_vec().into(),
        };
        if self.quote == Some(b'\'') {
            let mut previous = 0;
            value.retain(|&byte| {
                let is_second = byte == b'\'' && previous == byte;
                previous = if is_second { 0 } else { byte };
                !is_second
            });
        }
        value
    }
}

/// The text that has not been read.
#[derive(Default)]
pub struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self(text)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// The rest of this line, without blanks around it.
    pub fn line(&self) -> &'a [u8] {
        self.0[..self.line_length()].trim_ascii()
    }

    pub fn advance(&mut self, length: usize) {
        self.0 = &self.0[length..];
    }

    pub fn skip(&mut self, expected: &[u8]) -> bool {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest).is_some()
    }

    /// Skips blanks and the dashes of a YAML list, and returns their width.
    pub fn skip_indentation(&mut self) -> usize {
        let before = self.0.len();
        while self.skip(b" ") || self.skip(b"\t") || self.skip(b"- ") {}
        before - self.0.len()
    }

    /// Skips what says that a value is on the following lines: nothing at all, or YAML's `|` or `>`.
    pub fn skip_block_opening(&mut self) -> bool {
        let length = self.0.iter().take(4).take_while(|byte| b"|>+-\r".contains(byte)).count();
        let opens = matches!(self.0.get(length), None | Some(b'\n'));
        self.advance(if opens { length } else { 0 });
        opens
    }

    /// Skips YAML's `!!type` or `&anchor` before a value.
    pub fn skip_annotation(&mut self) {
        let mut ahead = Self(self.0);
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if (ahead.skip(b"!!") || ahead.skip(b"&")) && !ahead.take_while(is_name).is_empty() && ahead.skip(b" ") {
            self.0 = ahead.0;
        }
    }

    /// Whether a list or a table starts here, and not a password that starts with a bracket.
    pub fn opens_bracket(&self) -> bool {
        let [b'{' | b'[', inside @ ..] = self.0 else { return false };
        inside.first().is_none_or(|byte| b" \r\n\"'{[]}".contains(byte)) || Self(inside).take_name().is_some()
    }

    /// What is in the brackets, if this line starts as a heading such as `[mail]` or `[[servers.eu]]` does.
    pub fn heading(&self) -> Option<&'a [u8]> {
        let inside = self.0.strip_prefix(b"[")?;
        let inside = inside.strip_prefix(b"[").unwrap_or(inside);
        let length = inside.iter().take(LONGEST_NAME).position(|byte| b"],{\n".contains(byte))?;
        (inside[length] == b']').then(|| &inside[..length])
    }

    pub fn starts_netrc_entry(&self) -> bool {
        let mut words = Self(self.0).take_words();
        let first = words.next().filter(|word| word.quote.is_none());
        first.is_some_and(|word| matches!(word.text, b"machine" | b"default" | b"login" | b"password" | b"account"))
            && words.next().is_some_and(|word| word.quote.is_some() || !is_assignment(word.text))
    }

    /// Takes a name and the `=` or `:` after it.
    pub fn take_name(&mut self) -> Option<&'a [u8]> {
        let mut ahead = Self(self.0);
        let quoted = ahead.take_quoted();
        let name = quoted.map_or_else(|| ahead.take_bare_name(), |name| name.text);
        ahead.take_while(is_blank);
        let is_name = match ahead.0 {
            [b':', next, ..] => quoted.is_some() || next.is_ascii_whitespace() || b"\"'=".contains(next),
            [b':'] => true,
            // A line of base64 may end in `=`.
            [b'=', next, ..] if !b"=\r\n".contains(next) => true,
            [b'=', ..] => !is_random(name),
            _ => false,
        };
        (is_name && !name.is_empty()).then(|| {
            _ = ahead.skip(b":= ") || ahead.skip(b"=> ") || ahead.skip(b"=") || ahead.skip(b":");
            ahead.take_while(is_blank);
            self.0 = ahead.0;
            name
        })
    }

    fn take_bare_name(&mut self) -> &'a [u8] {
        let text = self.0;
        let belongs = |at: usize| match text[at] {
            // npm's names are like `//host/:_authToken`.
            b':' => text[..at].ends_with(b"/"),
            byte => byte.is_ascii_alphanumeric() || b"_-./@$ ".contains(&byte),
        };
        self.take((0..text.len().min(LONGEST_NAME)).take_while(|&at| belongs(at)).count()).trim_ascii()
    }

    /// Takes a string in quotes, of one line or several.
    pub fn take_quoted(&mut self) -> Option<Scalar<'a>> {
        let (width, closing, length) = match self.0 {
            [quote @ (b'"' | b'\''), b, c, rest @ ..] if [b, c] == [quote; 2] => {
                (3, *quote, memmem::find(rest, &[*quote; 3])?)
            }
            [quote @ (b'"' | b'\''), rest @ ..] => (1, *quote, string_length(rest, *quote)?),
            [b'{', rest @ ..] => (1, b'}', rest.iter().take(LONGEST_NAME).position(|&byte| byte == b'}')?),
            _ => return None,
        };
        let (text, rest) = (&self.0[width..][..length], &self.0[length + 2 * width..]);
        rest.first().is_none_or(|byte| b" \t\r\n,;:=&/>)]}".contains(byte)).then(|| {
            self.0 = rest;
            Scalar { text, quote: Some(closing) }
        })
    }

    /// Takes a value up to the line's end, a comment or the next pair, and in brackets up to what ends an item.
    pub fn take_bare(&mut self, in_brackets: bool) -> Scalar<'a> {
        let ends = |&at: &usize| match &self.0[at..] {
            [b'\n', ..] | [b' ', b'#' | b';', ..] | [b';'] | [b';', b'\r' | b'\n', ..] => true,
            [b',' | b']' | b'}', ..] if in_brackets => true,
            [b' ', next @ ..] => starts_pair(next, b""),
            [b';' | b'&' | b',', next @ ..] => starts_pair(next, b" "),
            _ => false,
        };
        let length = (0..self.0.len()).find(ends).unwrap_or(self.0.len());
        let value = Scalar::bare(self.take(length).trim_ascii());
        if self.0.starts_with(b" #") {
            self.take_line();
        }
        value
    }

    pub fn take_line(&mut self) -> Scalar<'a> {
        Scalar::bare(self.take(self.line_length()).trim_ascii())
    }

    /// Takes the rest of the line, as words that may be in quotes.
    pub fn take_words(&mut self) -> impl Iterator<Item = Scalar<'a>> + use<'a> {
        let mut line = Self(self.take_line().text);
        std::iter::from_fn(move || {
            line.take_while(is_blank);
            let word = line.take_quoted().unwrap_or_else(|| Scalar::bare(line.take_while(|byte| !is_blank(byte))));
            (word.quote.is_some() || !word.text.is_empty()).then_some(word)
        })
    }

    /// Takes `<` and the name of an XML element.
    pub fn take_tag(&mut self) -> &'a [u8] {
        self.advance(1);
        self.take_while(|byte| !byte.is_ascii_whitespace() && !b"/>".contains(&byte))
    }

    /// Takes `<!--` and its text, up to its end, the line's end or the next `<!--`.
    pub fn take_comment(&mut self) -> &'a [u8] {
        self.advance(4);
        let ends = |&at: &usize| matches!(self.0[at..], [b'\n', ..] | [b'-', b'-', b'>', ..] | [b'<', b'!', b'-', ..]);
        let text = self.take((0..self.0.len()).find(ends).unwrap_or(self.0.len()));
        self.skip(b"-->");
        text
    }

    pub fn skip_tag(&mut self) {
        self.take_while(|byte| !b">\n".contains(&byte));
        self.skip(b">");
    }

    /// Takes the text up to the next tag, or that of the CDATA section which comes first.
    pub fn take_element_text(&mut self) -> Scalar<'a> {
        if let Some(inside) = self.0.trim_ascii_start().strip_prefix(CDATA) {
            self.0 = inside;
            let text = self.take(memmem::find(inside, b"]]>").unwrap_or(inside.len()));
            self.skip(b"]]>");
            return Scalar::bare(text.trim_ascii());
        }
        Scalar { text: self.take_while(|byte| byte != b'<').trim_ascii(), quote: Some(b'<') }
    }

    fn line_length(&self) -> usize {
        memchr::memchr(b'\n', self.0).unwrap_or(self.0.len())
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|&&byte| belongs(byte)).count())
    }
}

/// Whether `word` starts as `=`, `:=` and `="value"` do, and a password hardly ever does.
fn is_assignment(word: &[u8]) -> bool {
    matches!(word, b"=>" | b":=" | [b'=' | b':'] | [b'=' | b':', b'"' | b'\'', ..])
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whether `text` starts with a name and `=`. The name may have the characters `also`.
fn starts_pair(text: &[u8], also: &[u8]) -> bool {
    let belongs = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte) || also.contains(byte);
    let length = text.iter().take(LONGEST_NAME).take_while(belongs).count();
    length > 0 && text.get(length) == Some(&b'=')
}

/// How far it is to the quote that closes a string. A backslash hides a `"`, and doubling hides a `'`.
fn string_length(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match text.get(at..)? {
            [b'\\', ..] if quote == b'"' => 2,
            [b'\'', b'\'', ..] if quote == b'\'' => 2,
            [byte, ..] if *byte == quote => return Some(at),
            _ => 1,
        };
    }
}
