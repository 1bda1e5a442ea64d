//! Reading `.env` files. Where other readers disagree, a value is taken as typed or refused.
//! Nothing is executed, and nothing is read from the environment.

use super::{Defined, ParseError, Problem, Values, Warning, line_ends};
use crate::SecretName;
use crate::name::MAX_SECRET_NAME;

/// How a shell writes `'` within single quotes, once the quote before it has closed.
const ESCAPED_QUOTE: &str = r"\''";

pub(super) fn read(mut text: &str, values: &mut Values) -> Result<(), ParseError> {
    let mut line = 1;
    while !text.is_empty() {
        let rest = statement(text, line, values).map_err(|problem| ParseError::Line(line, problem))?;
        line += line_ends(&text[..text.len() - rest.len()]);
        text = rest;
    }
    Ok(())
}

/// Reads the blank line, comment or definition that `text` starts with, and returns what follows it.
fn statement<'a>(text: &'a str, line: usize, values: &mut Values) -> Result<&'a str, Problem> {
    let text = text.trim_start_matches(is_blank);
    let (first_line, rest) = split_line(text);
    if first_line.is_empty() || first_line.starts_with('#') {
        return Ok(rest);
    }
    if first_line.starts_with("```") {
        return Err(Problem::CodeFence);
    }
    let (name, after_equals) = name(first_line)?;
    let mut value = Value { earlier: values, line, parts: Vec::new(), warnings: Vec::new() };
    let rest = value.read(&text[first_line.len() - after_equals.len()..])?;
    let (value, warnings) = (values.join(&value.parts)?, value.warnings);
    values.warnings.extend(warnings);
    values.define(Defined { name, value, line })?;
    Ok(rest)
}

/// Splits a line at its `=`.
fn name(line: &str) -> Result<(SecretName, &str), Problem> {
    let at = line.find(['=', ':']).ok_or(Problem::NoEquals)?;
    let name = line[..at].trim_end_matches(is_blank);
    let name = name.strip_prefix("export").filter(|rest| rest.starts_with(is_blank)).unwrap_or(name);
    let name = name.trim_start_matches(is_blank);
    let value = line[at..].strip_prefix('=').ok_or(Problem::Colon)?;
    if is_base64_tail(name, value.trim_end_matches(is_blank)) {
        return Err(Problem::Wrapped);
    }
    Ok((name.parse().map_err(|_| Problem::BadName)?, value))
}

/// The padded end of a wrapped key reads as a definition, and its "name" would be shown and stored in the clear.
fn is_base64_tail(name: &str, value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| name.as_bytes().iter().any(kind);
    let mixed = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase) && !name.contains(['_', '.']);
    mixed && (value == "=" || (value.is_empty() && name.len() >= 15 && has(u8::is_ascii_digit)))
}

/// A value being read. It is kept as slices, so that no growing buffer leaves copies behind.
struct Value<'a> {
    earlier: &'a Values,
    line: usize,
    parts: Vec<&'a str>,
    warnings: Vec<Warning>,
}

impl<'a> Value<'a> {
    /// Reads from just after the `=`, and returns the text after the value's last line.
    fn read<'t: 'a>(&mut self, text: &'t str) -> Result<&'t str, Problem> {
        let start = text.trim_start_matches(is_blank);
        let after_quote = match start.chars().next() {
            Some('\'') => self.single_quoted(&start[1..])?,
            Some('"') => self.double_quoted(&start[1..])?,
            Some('`') => return Err(Problem::BackQuoted),
            _ => return self.unquoted(text),
        };
        let (tail, rest) = split_line(after_quote);
        if !uncommented(tail).is_empty() {
            return Err(Problem::AfterQuote);
        }
        if start[..start.len() - after_quote.len()].lines().skip(1).any(looks_like_definition) {
            self.warn(Warning::SwallowedName { line: self.line });
        }
        Ok(rest)
    }

    fn unquoted<'t: 'a>(&mut self, text: &'t str) -> Result<&'t str, Problem> {
        let (line, rest) = split_line(text);
        let value = uncommented(line);
        if value.starts_with("-----BEGIN") && !value.contains("-----END") {
            return Err(Problem::UnquotedPem);
        }
        if value.starts_with(['“', '”', '„', '‘', '’']) && value.ends_with(['“', '”', '‘', '’']) {
            self.warn(Warning::CurlyQuotes { line: self.line });
        }
        if value.contains(r"\$") {
            self.warn(Warning::KeptBackslash { line: self.line });
        }
        self.fill_in(value);
        Ok(rest)
    }

    fn single_quoted<'t: 'a>(&mut self, mut text: &'t str) -> Result<&'t str, Problem> {
        loop {
            let (literal, after) = text.split_once('\'').ok_or(Problem::Unclosed)?;
            self.parts.push(literal);
            let Some(reopened) = after.strip_prefix(ESCAPED_QUOTE) else { return Ok(after) };
            self.parts.push("'");
            text = reopened;
        }
    }

    fn double_quoted<'t: 'a>(&mut self, mut text: &'t str) -> Result<&'t str, Problem> {
        loop {
            let at = text.find(['"', '\\']).ok_or(Problem::Unclosed)?;
            self.fill_in(&text[..at]);
            let (meaning, length) = match text.as_bytes()[at..] {
                [b'"', ..] => return Ok(&text[at + 1..]),
                [_, b'n', ..] => ("\n", 2),
                [_, b'r', ..] => ("\r", 2),
                [_, b'"', ..] => ("\"", 2),
                [_, b'\\', ..] => ("\\", 2),
                [_, b't' | b'a' | b'b' | b'f' | b'v', ..] => return Err(Problem::AmbiguousEscape),
                [_, b'$', ..] => {
                    self.warn(Warning::KeptBackslash { line: self.line });
                    ("\\", 1)
                }
                _ => ("\\", 1),
            };
            self.parts.push(meaning);
            text = &text[at + length..];
        }
    }

    /// Adds `text`, with each `${NAME}` that an earlier line defines replaced by its value.
    fn fill_in(&mut self, text: &'a str) {
        let line = self.line;
        let mut pieces = text.split("${");
        self.parts.extend(pieces.next());
        for piece in pieces {
            let reference = piece.split_once('}').filter(|(name, _)| name.len() <= MAX_SECRET_NAME);
            let warning = match reference.and_then(|(name, after)| Some((self.earlier.get(name)?, after))) {
                Some((defined, after)) => {
                    self.parts.extend([defined.value.as_str(), after]);
                    Warning::FilledIn { line, name: defined.name.clone(), from: defined.line }
                }
                None => {
                    self.parts.extend(["${", piece]);
                    Warning::KeptLiterally { line }
                }
            };
            self.warn(warning);
        }
    }

    fn warn(&mut self, warning: Warning) {
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// White space within a line, and the byte order mark that joining two files leaves in the middle.
fn is_blank(character: char) -> bool {
    (character.is_whitespace() && character != '\n') || character == '\u{feff}'
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// `line` trimmed, and cut at the first `#` that follows a blank.
fn uncommented(line: &str) -> &str {
    let comment = line.match_indices('#').map(|(at, _)| at).find(|&at| line[..at].ends_with(is_blank));
    line[..comment.unwrap_or(line.len())].trim_matches(is_blank)
}

fn looks_like_definition(line: &str) -> bool {
    name(line).is_ok_and(|(name, value)| {
        !name.as_str().contains(char::is_lowercase) && !value.trim_matches(['=', '"', '\'']).is_empty()
    })
}
