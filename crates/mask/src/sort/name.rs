//! What the name of a variable or a field says about its value.

use super::shape;

/// Parts of words that name a credential: `DBPASSWORD`, `secrets`.
const SECRET_PARTS: &str =
    "passw passphrase passcode secret credential mnemonic masterauth kennwort senha contrasena wachtwoord";

/// Ends of words that do: `APIKEY`, `ADMINPW`.
const SECRET_ENDS: &str = "key token pass pwd psw pw pin otp psk salt pepper seed cred cvv cvc bearer hmac";

/// Words that only look like those.
const LOOKALIKES: &str = "bypass compass hotkey monkey turkey spin passwordless";

/// Ends of words for a credential that a program issues, and so is random. People choose the others.
const ISSUED: &str = "key token secret";

/// These name a credential as the last word, and a subject before another: `REDIS_AUTH`, but `AUTH_USER`.
const SECRET_LAST: &str = "auth authorization private sign signing signature sig code cookie session jwt hash \
    phrase license licence pat sas sk encryption ssn iban card";

/// These name a credential that is a number.
const NUMERIC: &str = "pin cvv cvc passcode";

/// After these, `CODE` is no credential.
const PUBLIC_CODES: &str = "country currency language lang locale region area status exit error zip postal";

/// After these, `KEY` is a column.
const PUBLIC_KEYS: &str = "sort partition foreign range";

/// What can be said about a credential without telling it: `TOKEN_TTL`, `KEY_PATH`.
const PROPERTIES: &str = "url uri endpoint path file filename dir directory folder location name prefix header \
    type kind method mode driver hasher algorithm alg format version scope issuer audience enabled disabled \
    required ttl timeout lifetime validity expiry expire expiration age interval period duration delay limit size \
    length count round max min sec seconds minute hour day byte port region policy strategy timestamp";

/// Those of them that go on to say of what, and are in no credential's own name: `TOKEN_URL_STAGING`.
const OPEN_ENDED: &str = "url uri endpoint name prefix header scope ttl timeout lifetime limit";

/// As the last word these name the credential itself: `API_KEY_HEADER_VALUE`.
const CONTENTS: &str = "value content data";

/// These say whose a credential is, or where it serves: `PASSWORD_ADMIN`.
const OWNERS: &str = "admin root prod production staging dev development test local old new";

/// These go on from a property: `TOKEN_EXPIRES_IN`.
const WHEN: &str = "in at after time ms";

/// These follow a credential in the name of a bound, and sometimes of the credential: `TOKEN_LIFE`, `TOKEN_PER_HOST`.
const BOUNDS: &str = "per retention life ms";

/// These say either how credentials are kept, or whose one is: `SECRET_BACKEND=vault`, `DB_PASSWORD_BACKEND=…`.
const KEEPERS: &str = "backend provider";

/// After a credential these do the same: `keyAlias`. Alone they say nothing.
const RELATIONS: &str = "alias helper symbol process ref";

/// Other things that settings name. A credential may belong to one: `PASSWORD_DB`.
const SUBJECTS: &str = "email address host hostname server domain origin db database schema \
    table bucket queue topic channel cluster context namespace project profile role group client connection \
    transport protocol scheme engine image tag model env environment level locale language charset collation \
    encoding cipher zone timezone tz arn title label branch command \
    arch platform target runtime python shell adapter dtype checksum retention ms";

/// As the last word these name a piece of a program, whose colon follows no user: `FLASK_APP=app:create_app`.
const PROGRAM_PARTS: &str = "app application debug module entrypoint handler factory task script container permission";

const ACCOUNTS: &str = "user username login";

/// These turn a name into a switch or a bound: `ALLOW_EMPTY_PASSWORD`, `MAX_TOKENS`.
const SWITCHES: &str = "enable disable use allow require skip force verify show hide is has max min num";

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Secret,
    /// A credential and then a word that may say whose it is, or something about it: `PASSWORD_ANN`, `TOKEN_EXP`.
    Qualified,
    /// It mentions a credential, and is a setting only with a number, a duration or a yes or no.
    Switch,
    /// It counts a model's tokens, or holds credentials: a switch that also speaks for the fields within it.
    Tokens,
    /// It says what kind of setting the value is.
    Descriptive,
    /// It names a user, and so a colon in the value may be followed by a password.
    Account,
    /// It names a piece of a program, and so a colon between words in lower case follows no user.
    ProgramPart,
    Neutral,
}

impl Name {
    pub fn read(name: &[u8]) -> Self {
        let words = words(name);
        let is_public =
            |word: &str| word == "code" && has(&words, PUBLIC_CODES) || word == "session" && has(&words, "sso");
        let secret_last = words.last().filter(|word| is_among(SECRET_LAST, word) && !is_public(word));
        let credential = secret_last.map(|_| words.len() - 1);
        let last_two = &words[words.len().saturating_sub(2)..];
        match credential.or_else(|| words.iter().rposition(|word| names_credential(word))) {
            Some(at) => Self::around_credential(&words[..at], &words[at], &words[at + 1..]),
            None if has(last_two, ACCOUNTS) => Self::Account,
            None if [PROPERTIES, KEEPERS, SUBJECTS].iter().any(|list| has(last_two, list)) => Self::Descriptive,
            None if names_program_part(&words) => Self::ProgramPart,
            None => Self::Neutral,
        }
    }

    fn around_credential(before: &[String], credential: &str, after: &[String]) -> Self {
        let is_column = credential == "key" && ends_in(before, PUBLIC_KEYS);
        let is_password = ["pass", "pw"].iter().any(|part| credential.contains(part));
        let is_open_ended = has_end(credential, ISSUED) && has(after, OPEN_ENDED);
        if has(after, PROPERTIES) && ends_in(after, CONTENTS) {
            Self::Qualified
        } else if ends_in(after, PROPERTIES) || has(after, PROPERTIES) && ends_in(after, WHEN) || is_open_ended {
            Self::Descriptive
        } else if has(after, PROPERTIES) || has(after, KEEPERS) || has(after, RELATIONS) && !is_password {
            Self::Neutral
        } else if has(after, BOUNDS) || has(before, SWITCHES) || is_among("seed", credential) {
            Self::Switch
        } else if credential == "tokens" {
            Self::Tokens
        } else if is_column {
            Self::Descriptive
        } else if after.iter().all(|word| is_among(OWNERS, word)) || is_among(NUMERIC, credential) {
            Self::Secret
        } else {
            Self::Qualified
        }
    }

    pub fn is_secret(self) -> bool {
        matches!(self, Self::Secret | Self::Qualified)
    }

    /// Whether it says nothing of a value that is no setting by its looks.
    pub fn is_vague(self) -> bool {
        matches!(self, Self::ProgramPart | Self::Neutral)
    }

    /// Whether it names the credentials within it that have no telling name of their own.
    pub fn speaks_for_fields(self) -> bool {
        self.is_secret() || self == Self::Tokens
    }

    /// Whether `value` is a setting under this name.
    pub fn holds_setting(self, value: &[u8]) -> bool {
        str::from_utf8(value).is_ok_and(|value| match self {
            Self::Secret => false,
            Self::Qualified => shape::is_round_quantity(value) || shape::is_place(value),
            Self::Switch | Self::Tokens => shape::is_switch_or_bound(value),
            Self::ProgramPart => {
                let is_lower_case = !value.contains(|it: char| it.is_ascii_uppercase() || it.is_ascii_digit());
                shape::looks_like_setting(value, if is_lower_case { Self::Descriptive } else { Self::Neutral })
            }
            Self::Descriptive | Self::Account | Self::Neutral => shape::looks_like_setting(value, self),
        })
    }
}

/// Whether `name` is that of several credentials, each under a name of its own. `credentials` is that of one login.
pub fn names_collection(name: &[u8]) -> bool {
    let is_plural =
        |word: &str| word.strip_suffix('s').is_some_and(|one| names_credential(one) && !one.starts_with("cred"));
    matches!(Name::read(name), Name::Secret | Name::Tokens) && words(name).iter().any(|word| is_plural(word))
}

fn names_program_part(words: &[String]) -> bool {
    ends_in(words, PROGRAM_PARTS) && !has(words, SECRET_LAST) && !words.iter().any(|word| word.ends_with("auth"))
}

/// Whether any word of `text` names a credential.
pub fn mentions_credential(text: &str) -> bool {
    words(text.as_bytes()).iter().any(|word| names_credential(word) || word == "auth" || word == "authorization")
}

fn names_credential(word: &str) -> bool {
    let has_part = SECRET_PARTS.split(' ').any(|part| word.contains(part));
    (has_part || has_end(word, SECRET_ENDS)) && !is_among(LOOKALIKES, word)
}

/// Whether `word` or its singular ends in one of `ends`.
fn has_end(word: &str, ends: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    ends.split(' ').any(|end| word.ends_with(end) || singular.ends_with(end))
}

fn has(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(list, word))
}

fn ends_in(words: &[String], list: &str) -> bool {
    words.last().is_some_and(|word| is_among(list, word))
}

/// Whether `list` has `word` or its singular.
fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| matches!(word.strip_prefix(entry), Some("" | "s")))
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case and without digits.
fn words(name: &[u8]) -> Vec<String> {
    let runs = name.split(|byte| !byte.is_ascii_alphabetic());
    let words = runs.flat_map(|run| run.chunk_by(|one, next| !(one.is_ascii_lowercase() && next.is_ascii_uppercase())));
    words.map(|word| word.iter().map(|byte| char::from(byte.to_ascii_lowercase())).collect()).collect()
}
