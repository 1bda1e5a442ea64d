//! Reading `.env` files. Where other readers disagree, a value is taken as typed or refused.
//! Nothing is executed, and nothing is read from the environment.

use super::expand::{Escapes, Value};
use super::{Doubt, ParseError, Problem, Values, Warning, json, line_ends};
use crate::SecretName;

/// The first line of what `vercel env pull` writes. It puts values in double quotes, and escapes only their line ends.
const VERCEL: &str = "# Created by Vercel CLI";

/// How a shell and Python's `shlex` write `'` within single quotes, once the quote before it has closed.
const ESCAPED_QUOTES: [&str; 2] = [r"\''", r#""'"'"#];

pub(super) fn read(mut text: &str, values: &mut Values) -> Result<(), ParseError> {
    let (mut line, from_vercel) = (1, text.starts_with(VERCEL));
    while !text.is_empty() {
        let rest = statement(text, line, from_vercel, values).map_err(|problem| ParseError::Line(line, problem))?;
        line += line_ends(&text[..text.len() - rest.len()]);
        text = rest;
    }
    Ok(())
}

/// Reads the blank line, comment or definition that `text` starts with, and returns what follows it.
fn statement<'a>(text: &'a str, line: usize, from_vercel: bool, values: &mut Values) -> Result<&'a str, Problem> {
    let text = text.trim_start_matches(is_blank);
    let (first_line, rest) = split_line(text);
    if first_line.is_empty() || first_line.starts_with('#') {
        return Ok(rest);
    }
    if first_line.starts_with("```") {
        return Err(Problem::CodeFence);
    }
    let (name, after_equals) = name(first_line)?;
    let mut value = Value::new(values);
    let rest = read_value(&mut value, &text[first_line.len() - after_equals.len()..], from_vercel)?;
    let (joined, references, Value { doubts, holds_secret, .. }) =
        (values.join(&value.parts)?, value.references(), value);
    values.warnings.extend(doubts.into_iter().map(|doubt| Warning::Value { name: name.clone(), line, doubt }));
    values.define(name, joined, line, holds_secret, references)?;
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

/// Reads from just after the `=`, and returns the text after the value's last line.
fn read_value<'a, 't: 'a>(value: &mut Value<'a>, text: &'t str, from_vercel: bool) -> Result<&'t str, Problem> {
    let start = text.trim_start_matches(is_blank);
    let (first_line, next_lines) = split_line(start);
    if let Some(inside) = between_quotes(first_line).filter(|_| from_vercel) {
        return unescaped_quotes(value, inside).map(|()| next_lines);
    }
    let after_quote = match start.chars().next() {
        Some('\'') => single_quoted(value, &start[1..])?,
        Some('"') => {
            let (inside, after) = split_at_closing_quote(&start[1..])?;
            if !inside.contains('\n') && !ends_line(after) {
                return inner_quotes(value, first_line).map(|()| next_lines);
            }
            if inside.contains(" \\\n") {
                value.doubts.insert(Doubt::KeptShellSyntax);
            }
            value.expand(inside, Escapes::Usual)?;
            after
        }
        Some('`') => return Err(Problem::BackQuoted),
        _ => return unquoted(value, split_line(text).0).map(|()| next_lines),
    };
    if !ends_line(after_quote) {
        return Err(Problem::AfterQuote);
    }
    if start[..start.len() - after_quote.len()].lines().skip(1).any(looks_like_definition) {
        value.doubts.insert(Doubt::SwallowedName);
    }
    Ok(split_line(after_quote).1)
}

fn unquoted<'a>(value: &mut Value<'a>, line: &'a str) -> Result<(), Problem> {
    let text = uncommented(line);
    if text.starts_with("-----BEGIN") && !text.contains("-----END") {
        return Err(Problem::UnquotedPem);
    }
    if text.starts_with(['“', '”', '„', '‘', '’']) && text.ends_with(['“', '”', '‘', '’']) {
        value.doubts.insert(Doubt::KeptCurlyQuotes);
    }
    if text.contains("$(") && text.contains(')') || text.contains("; export ") {
        value.doubts.insert(Doubt::KeptCommand);
    } else if has_shell_syntax(text) {
        value.doubts.insert(Doubt::KeptShellSyntax);
    }
    if text.matches('"').count() % 2 == 1 && line.matches('"').count() > text.matches('"').count() {
        value.doubts.insert(Doubt::CutInQuotes);
    }
    value.expand(text, Escapes::None)
}

/// Whether an unquoted value has what a shell reads as an escape, as the end of a command or as a second definition.
fn has_shell_syntax(text: &str) -> bool {
    let ends_command = text.strip_suffix(';').is_some_and(|rest| !rest.contains([';', '=']));
    ends_command || text.starts_with("$'") || text.contains(r"\ ") || text.split(' ').skip(1).any(looks_like_definition)
}

fn single_quoted<'a, 't: 'a>(value: &mut Value<'a>, mut text: &'t str) -> Result<&'t str, Problem> {
    loop {
        let (literal, after) = text.split_once('\'').ok_or(Problem::Unclosed)?;
        value.parts.push(literal);
        let Some(reopened) = ESCAPED_QUOTES.iter().find_map(|quote| after.strip_prefix(quote)) else {
            return Ok(after);
        };
        value.parts.push("'");
        text = reopened;
    }
}

/// A line such as `"{"tier":"gold"}"`, in a file that does not say who wrote it. It is refused where a
/// shell would make something else of it: several words, or quotes of two kinds side by side.
fn inner_quotes<'a>(value: &mut Value<'a>, line: &'a str) -> Result<(), Problem> {
    let inside = between_quotes(uncommented(line)).or_else(|| between_quotes(line)).ok_or(Problem::AfterQuote)?;
    if !is_json(inside) {
        let is_shell = |between: &str| between.ends_with('=') || between.trim().is_empty() || between.starts_with('\'');
        if inside.split('"').skip(1).step_by(2).any(is_shell) {
            return Err(Problem::AfterQuote);
        }
        value.doubts.insert(Doubt::KeptInnerQuotes);
    }
    unescaped_quotes(value, inside)
}

/// A value in which only line ends were escaped. Within the strings of JSON a `\n` is JSON's own, and stays.
fn unescaped_quotes<'a>(value: &mut Value<'a>, mut text: &'a str) -> Result<(), Problem> {
    if is_json(text) {
        while let Some(at) = text.find('"') {
            let Ok((_, after)) = split_at_closing_quote(&text[at + 1..]) else { break };
            value.expand(&text[..at], Escapes::LineEnds)?;
            value.expand(&text[at..text.len() - after.len()], Escapes::None)?;
            text = after;
        }
    }
    value.expand(text, Escapes::LineEnds)
}

/// Whether `text` is a JSON object or array, but for line ends written as escapes.
fn is_json(text: &str) -> bool {
    // Turning both bytes into blanks is as valid inside a string as outside one.
    let mut blanked = zeroize::Zeroizing::new(text.as_bytes().to_vec());
    let mut at = 0;
    while at < blanked.len() {
        let length = if blanked[at] == b'\\' { 2 } else { 1 };
        if matches!(blanked[at..], [b'\\', b'n' | b'r', ..]) {
            blanked[at..at + 2].fill(b' ');
        }
        at += length;
    }
    text.starts_with(['{', '[']) && json::is_valid(&blanked)
}

/// Splits the text after an opening `"` at the first one that no backslash escapes.
fn split_at_closing_quote(text: &str) -> Result<(&str, &str), Problem> {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'"' && !is_escaped {
            return Ok((&text[..at], &text[at + 1..]));
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    Err(Problem::Unclosed)
}

fn between_quotes(line: &str) -> Option<&str> {
    line.trim_end_matches(is_blank).strip_prefix('"')?.strip_suffix('"')
}

/// Whether nothing but a comment is left of the line that `text` starts in.
fn ends_line(text: &str) -> bool {
    uncommented(split_line(text).0).is_empty()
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
