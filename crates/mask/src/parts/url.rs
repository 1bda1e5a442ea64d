//! The places in a URL that may hold a credential.

use memchr::memmem;

#[derive(Default)]
pub struct Url<'a> {
    pub user: &'a [u8],
    pub password: &'a [u8],
    pub path: &'a [u8],
    /// All that follows the path: a query, a fragment, or JDBC's properties.
    pub options: &'a [u8],
}

/// The URLs in `text`. People leave `/`, `?` and `#` in a password unescaped, so one may be read in two ways.
pub fn all_in(text: &[u8]) -> impl Iterator<Item = Url<'_>> {
    let mut marks = memmem::find_iter(text, b"://").peekable();
    let urls = std::iter::from_fn(move || {
        let rest = marks.next()? + 3;
        let url = marks.peek().map_or(&text[rest..], |&next| without_next_scheme(&text[rest..next]));
        let is_redis = text[..rest].ends_with(b"redis://") || text[..rest].ends_with(b"rediss://");
        Some((until(url, b" \t\r\n"), is_redis))
    });
    urls.flat_map(|(url, is_redis)| {
        let authority = until(url, b"/?#");
        let (proper, last) = (memchr::memrchr(b'@', authority), memchr::memrchr(b'@', url));
        let lenient = (last != proper && authority.contains(&b':')).then(|| read(url, last));
        let is_one_word = proper.is_some_and(|end| !url[..end].contains(&b':'));
        let mut url = read(url, proper);
        // For Redis, that is the password.
        if is_redis && is_one_word {
            std::mem::swap(&mut url.user, &mut url.password);
        }
        [url].into_iter().chain(lenient)
    })
}

/// What `text` has before its first URL.
pub fn before_first(text: &[u8]) -> &[u8] {
    without_next_scheme(&text[..memmem::find(text, b"://").unwrap_or(0)])
}

/// `text` without the scheme of the next URL in a list, and the separator before that.
fn without_next_scheme(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| !byte.is_ascii_alphanumeric() && *byte != b'+').unwrap_or(0)]
}

/// Reads a URL that has lost its scheme, and whose user and password end at `login_end`.
fn read(text: &[u8], login_end: Option<usize>) -> Url<'_> {
    let (mut url, mut rest) = (Url::default(), text);
    if let Some(end) = login_end {
        url.user = until(&text[..end], b":");
        url.password = text.get(url.user.len() + 1..end).unwrap_or_default();
        rest = &text[end + 1..];
    }
    let rest = &rest[until(rest, b"/?#;").len()..];
    url.path = until(rest, b"?#;");
    url.options = rest.get(url.path.len() + 1..).unwrap_or_default();
    url
}

fn until<'a>(text: &'a [u8], ends: &[u8]) -> &'a [u8] {
    text.split(|byte| ends.contains(byte)).next().unwrap_or(text)
}
