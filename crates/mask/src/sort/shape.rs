//! What settings look like: words, numbers, durations, paths, hosts, addresses and URLs, and lists of them.

use std::net::Ipv6Addr;

use super::name::{Name, mentions_credential};
use super::random::is_random;
use crate::find::escapes;

const LONGEST: usize = 1024;

/// More words than this may be a passphrase.
const MOST_WORDS: usize = 4;

/// A number of more digits may be an account or a code, unless it is round.
const MOST_DIGITS: usize = 5;

const LONGEST_QUANTITY: usize = "12 hours".len();
const LONGEST_OPTION: usize = 16;

pub fn is_switch_or_bound(value: &str) -> bool {
    ["true", "false", "yes", "no", "on", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
        || value.trim_start_matches('-').replacen('.', "", 1).parse().is_ok_and(is_ordinary_number)
        || humantime::parse_duration(value).is_ok()
}

/// Whether this is a switch or a bound that nobody would choose for a password: `yes`, `15m` and `3600`, but not `4829`.
pub fn is_round_quantity(value: &str) -> bool {
    let Ok(number) = value.parse::<u64>() else { return value.len() <= LONGEST_QUANTITY && is_switch_or_bound(value) };
    let is_whole_time = number.is_multiple_of(3600) || number.is_multiple_of(1440);
    let is_padded = value.len() > 1 && value.starts_with('0');
    !is_padded && (value.trim_end_matches('0').len() <= 2 || is_whole_time || number.is_power_of_two())
}

/// Whether this looks like an option beside a credential: a word in lower case such as `verify-full`, or a place.
pub fn is_option(value: &[u8]) -> bool {
    let is_word = value.iter().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(byte));
    is_word && value.len() <= LONGEST_OPTION || str::from_utf8(value).is_ok_and(is_place)
}

/// Whether this is one path from the root or from here, or one URL, with no user and no credential in it.
pub fn is_place(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_url = value.contains("://") && !value.contains(['@', ' ', ',']);
    (is_path || is_url) && looks_like_setting(value, Name::Neutral)
}

/// A value has the benefit of the doubt where its `name` says what kind of setting to expect.
pub fn looks_like_setting(value: &str, name: Name) -> bool {
    // A URL with no login is judged by what its escapes stand for.
    let decoded = (value.contains("://") && !value.contains('@')).then(|| escapes::undo_once(value.as_bytes(), b'%'));
    let Ok(value) = decoded.as_ref().map_or(Ok(value), |bytes| str::from_utf8(bytes)) else { return false };
    let is_usual = |character: char| {
        character.is_alphanumeric()
            || " _-.,:;/\\@*+~='\"()[]{}<>".contains(character)
            || !character.is_ascii() && !character.is_control()
    };
    // A colour or a channel may start with `#`.
    (1..=LONGEST).contains(&value.len())
        && value.strip_prefix('#').unwrap_or(value).chars().all(is_usual)
        && !is_random(value.as_bytes())
        && !(value.contains([' ', '=', '"', ';']) && mentions_credential(value))
        && joined_password(value.as_bytes()).is_none()
        && !has_url_with_password(value)
        && value.split([' ', ',']).all(|item| has_no_login(item, name == Name::Descriptive))
        && (name != Name::Neutral || !may_be_chosen_secret(value))
}

/// Such a password may have a blank or a comma, so a URL is taken to last until one with its own scheme follows.
fn has_url_with_password(list: &str) -> bool {
    let Some((scheme, rest)) = list.split_once("://") else { return false };
    let next = format!(",{scheme}://");
    rest.split(&next).filter_map(|url| url.rsplit_once('@')).any(|(login, _)| login.contains(':'))
}

/// The password in MySQL's `-uroot -pPASSWORD`, or in Oracle's `user/password@host`.
pub fn joined_password(line: &[u8]) -> Option<&[u8]> {
    let joined = |flag| line.split(|&byte| byte == b' ').find_map(|word| word.strip_prefix(flag));
    let is_ports = |text: &[u8]| text.iter().all(|byte| byte.is_ascii_digit() || *byte == b':');
    let mysql = joined(b"-u").and(joined(b"-p")).filter(|password| !is_ports(password));
    mysql.or_else(|| oracle_password(str::from_utf8(line).ok()?).map(str::as_bytes))
}

/// Packages are named alike, but with a version or a digest in place of the host.
fn oracle_password(line: &str) -> Option<&str> {
    let (login, host) = line.trim_start_matches("jdbc:oracle:thin:").rsplit_once('@')?;
    let (user, password) = login.split_once('/')?;
    let is_user = !user.is_empty() && user.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let is_version = host.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    let is_host = host.contains('/') || host.contains('.') && !is_version;
    (is_user && is_host && !password.is_empty() && !password.contains('/')).then_some(password)
}

/// Whether this is something else than `user:password`, with or without a host or a scheme.
fn has_no_login(item: &str, described: bool) -> bool {
    let url = item.split_once("://").map(|(_, rest)| rest);
    if let Some((user, host)) = url.unwrap_or(item).trim_start_matches("mailto:").rsplit_once('@') {
        // For Redis, a login of one word is the password.
        let has_password = user.contains(':') || url.is_some() && item.starts_with("redis");
        return !has_password && (url.is_some() || described || host.contains('.'));
    }
    // As proxies are listed.
    if let [host, port, user, _password] = url.unwrap_or(item).splitn(4, ':').collect::<Vec<_>>()[..]
        && port.parse::<u16>().is_ok()
        && user.contains(char::is_alphabetic)
        && (host.contains('.') || url.is_some() && !host.starts_with('['))
    {
        return false;
    }
    let is_pair = item.split(':').skip(1).any(|after| after.starts_with(char::is_alphabetic));
    !is_pair || url.is_some() || described || item.starts_with("arn:") || item.parse::<Ipv6Addr>().is_ok()
}

/// Whether this looks like what people choose or are given: `hunter2`, `plumfern-7391`, a card's number, a phrase.
fn may_be_chosen_secret(value: &str) -> bool {
    if let Ok(number) = value.parse() {
        return !is_ordinary_number(number);
    }
    if value.contains(['/', '.', ':', ',', '*', '=']) {
        return false;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_quantity = value.starts_with(|first: char| first.is_ascii_digit())
        && value.split(|character: char| character.is_ascii_digit()).all(|unit| unit.len() <= 3);
    let is_word_with_digits = digits > 0 && value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let has_telling_digits = if is_quantity { digits > 8 } else { digits >= 4 || is_word_with_digits };
    has_telling_digits || value.split(' ').count() > MOST_WORDS
}

fn is_ordinary_number(number: u64) -> bool {
    number < 10u64.pow(MOST_DIGITS as u32) || [1000, 1024, 3600].iter().any(|&step| number.is_multiple_of(step))
}
