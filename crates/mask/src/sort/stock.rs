//! Values that ordinary output is full of. A mask in their place would wreck it, and tell everyone the value.

/// What stands for no value, what examples and container images use as a password, and the usual settings.
const STOCK: &str = "true false yes no on off null nil none undefined empty unset default latest auto enabled disabled \
    password pass passwd pwd secret token key salt session cookie id changeme example sample dummy placeholder todo \
    root admin administrator user username guest public private basic bearer \
    tls ssl starttls plain login ldap oauth oauth2 file include md5 sha1 sha256 sha512 bcrypt argon2 mit n/a \
    postgres postgresql mysql mariadb mongo mongodb sqlite redis valkey clickhouse elastic elasticsearch rabbitmq \
    minio minioadmin neo4j keycloak grafana docker database localhost memory desktop osxkeychain wincred secretservice \
    argon2id ed25519 env environment users url uri http https \
    production prod staging development dev test testing local demo debug info warn warning error message timestamp";

/// Every log has the numbers that are this short, and anyone can guess them.
const MOST_TRIVIAL_DIGITS: usize = 2;

/// More punctuation than this is somebody's password.
const LONGEST_PUNCTUATION: usize = 7;

/// Whether this is a small number, one letter, punctuation or a stock word, which is not masked even as a secret.
pub fn is_never_masked(value: &[u8]) -> bool {
    let value = value.trim_ascii();
    let is_punctuation = value.iter().all(|byte| byte.is_ascii_punctuation() || byte.is_ascii_whitespace());
    value.len() == 1
        || value.len() <= MOST_TRIVIAL_DIGITS && value.iter().all(u8::is_ascii_digit)
        || is_punctuation && value.len() <= LONGEST_PUNCTUATION
        || value.len() < 16 && STOCK.split(' ').any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether so much of a secret tells nothing of it, as the scheme of a URL does not.
pub fn begins_stock_word(text: &[u8]) -> bool {
    STOCK.split(' ').any(|word| word.as_bytes().starts_with(text))
}
