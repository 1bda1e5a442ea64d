//! The passwords in a line with no named fields: a login, a header, a command, a statement or a table's row.

use super::SHORTEST_IN_DOUBT;
use crate::find::LONG;
use crate::sort::{Name, is_never_masked, is_random, joined_password};

/// What other formats write in place of `env` in `${env:NAME}`.
const ENVIRONMENTS: [&str; 4] = ["ENV", "localEnv", "containerEnv", "oc.env"];

pub fn passwords(line: &[u8]) -> Vec<&[u8]> {
    let words: Vec<_> = line.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).collect();
    let labelled = words.array_windows().filter_map(|&[before, word]| {
        let is_label = before.starts_with(b"--") || words.len() == 2 || is_variable(before);
        match before {
            b"-u" | b"--user" => after_colon(word),
            // A rule of Redis's.
            _ if words[0] == b"user" && word.starts_with(b">") => Some(&word[1..]),
            _ => (is_label && (Name::read(before).is_secret() || before == b"Basic")).then_some(word),
        }
    });
    // A password in `.pgpass` may have blanks.
    let is_login = words.len() == 1 || words.first().is_some_and(|first| first.split(|&byte| byte == b':').count() > 4);
    let login = is_login.then(|| after_colon(line).into_iter().chain(after_slash(line)));
    let random = items(line).filter(|word| word.len() >= LONG && is_random(word));
    let all = labelled.chain(login.into_iter().flatten()).chain(joined_password(line)).chain(after_host(line));
    let all = all.chain(quoted_after_name(line)).chain(random);
    all.filter(|password| password.len() >= SHORTEST_IN_DOUBT && *password != line).collect()
}

/// The cells of CSV or TSV under each heading that names a credential, or beside such a name in a table of two columns.
pub fn in_columns(table: &[u8]) -> Vec<&[u8]> {
    let Some(separator) = table.iter().find(|byte| b",;\t".contains(byte)) else { return Vec::new() };
    let cells = |row| <[u8]>::split(row, |byte| byte == separator).map(<[u8]>::trim_ascii).collect::<Vec<_>>();
    let mut rows = table.split(|&byte| byte == b'\n').map(cells);
    let headings = rows.next().unwrap_or_default();
    let is_name = |cell: &&[u8]| cell.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(byte));
    if headings.len() < 2 || !headings.iter().all(is_name) {
        return Vec::new();
    }
    // A column called `key` has the names of the values beside it.
    let is_secret = |heading: &&[u8]| Name::read(heading).is_secret() && !heading.eq_ignore_ascii_case(b"key");
    let are_secret: Vec<_> = headings.iter().map(is_secret).collect();
    let credentials = rows.filter(|row| row.len() == headings.len()).flat_map(|row| match row[..] {
        [name, value] if !are_secret[0] && is_name(&name) && is_secret(&name) => vec![value],
        _ => row.into_iter().zip(&are_secret).filter(|(_, is_secret)| **is_secret).map(|(cell, _)| cell).collect(),
    });
    credentials.filter(|cell| cell.len() >= SHORTEST_IN_DOUBT).collect()
}

/// Whether `line` is a setting with no sign between its name and its value, as `port 6379` and `appendonly yes` are.
pub fn is_directive(line: &[u8]) -> bool {
    let [name, value] = line.splitn(3, |&byte| byte == b' ').collect::<Vec<_>>()[..] else { return false };
    let is_word = name.iter().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(byte));
    let name = Name::read(name);
    is_word && (name == Name::Descriptive || is_never_masked(value)) && name.holds_setting(value)
}

/// What a value stands for if it is `${NAME:default}`, or a string as only some languages write one: `b"…"` or `` `…` ``.
pub fn unwrapped(value: &[u8]) -> Option<&[u8]> {
    match value.strip_suffix(b",").unwrap_or(value) {
        [b'$', b'{', inside @ ..] => {
            let (name, rest) = inside.split_at(memchr::memchr(b':', inside)?);
            // `${env:NAME}` has no default.
            let is_source =
                name.iter().all(u8::is_ascii_lowercase) || ENVIRONMENTS.iter().any(|it| it.as_bytes() == name);
            let default = match is_source {
                true => &rest[memchr::memmem::find(rest, b":-")? + 2..],
                false => rest.strip_prefix(b":-").unwrap_or(&rest[1..]),
            };
            Some(default.strip_suffix(b"}").unwrap_or(default))
        }
        [b'`', inside @ .., b'`'] => Some(inside),
        [b'b' | b'f' | b'r' | b'u' | b'@', open @ (b'"' | b'\''), inside @ .., close] if open == close => Some(inside),
        _ => None,
    }
}

/// Whether `word` is like `DB_PASSWORD`.
fn is_variable(word: &[u8]) -> bool {
    word.contains(&b'_') && word.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// Whether in a list of arguments, `argument` is the credential that `option` names, and not a file or another option.
pub fn follows_option(option: &[u8], argument: &[u8]) -> bool {
    let takes_one = option.starts_with(b"--") && !option.starts_with(b"--no-") && !option.starts_with(b"--ask-");
    let is_other = matches!(argument, [b'-' | b'/', ..] | [b'.' | b'~', b'/', ..])
        || [b".key", b".pem"].iter().any(|end| argument.ends_with(*end));
    takes_one && !is_other && argument.len() >= SHORTEST_IN_DOUBT && Name::read(option).is_secret()
}

/// What is in quotes after a word that names a credential, as in `PASSWORD 'x'` and `define('PASSWORD', 'x')`.
fn quoted_after_name(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut last_word = None;
    line.split(|byte| b"'\"".contains(byte)).zip([false, true].into_iter().cycle()).filter_map(
        move |(text, is_quoted)| {
            let is_named = is_quoted && last_word.is_some_and(|word| Name::read(word).is_secret());
            last_word = items(text).rfind(|word| word.iter().any(u8::is_ascii_alphabetic)).or(last_word);
            is_named.then_some(text)
        },
    )
}

fn items(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|byte| b" \t,;'\"()".contains(byte)).filter(|word| !word.is_empty())
}

/// In `user:password`, `user:password@host`, a proxy's `host:port:user:password` or PostgreSQL's `host:port:database:user:password`.
fn after_colon(login: &[u8]) -> Option<&[u8]> {
    let pieces: Vec<_> = login.splitn(5, |&byte| byte == b':').collect();
    let is_port = |port: &[u8]| port == b"*" || port.iter().all(u8::is_ascii_digit);
    match pieces[..] {
        [_, port, _, _, password] if is_port(port) => Some(password),
        [host, port, _, password] if host.contains(&b'.') && is_port(port) => Some(password),
        [user, _, ..] if user.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.@".contains(byte)) => {
            let rest = &login[user.len() + 1..];
            let host = memchr::memrchr(b'@', rest).filter(|&at| rest[at..].iter().any(|byte| b"/(".contains(byte)));
            Some(&rest[..host.unwrap_or(rest.len())])
        }
        _ => None,
    }
}

/// In Postfix's `host user@example.com:password`, which is much like a script that is given `git@example.com:owner/name`.
fn after_host(line: &[u8]) -> Option<&[u8]> {
    let words: Vec<_> = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    let [host, login] = words[..] else { return None };
    // Of `[host]:port`, a reader of several lines has taken the brackets already.
    let has_port = matches!(host.rsplit(|&byte| byte == b']').next(), Some([b':', b'0'..=b'9', ..]));
    let has_address = host.contains(&b'.') && login.contains(&b'@') && !login.starts_with(b"git@");
    after_colon(login).filter(|_| has_port || has_address)
}

/// In `neo4j/password`.
fn after_slash(login: &[u8]) -> Option<&[u8]> {
    let (user, rest) = login.split_at(memchr::memchr(b'/', login).filter(|&at| at > 0)?);
    (user == b"neo4j").then(|| &rest[1..])
}
