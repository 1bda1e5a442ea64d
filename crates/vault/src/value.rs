//! A secret's value.

use zeroize::Zeroizing;

use crate::SecretName;

/// The largest value, in bytes: what a link can carry.
pub const MAX_VALUE: usize = 16 << 20;

/// A decrypted secret. It is wiped when dropped, and has no `Debug`.
pub struct Secret {
    pub name: SecretName,
    pub value: Zeroizing<Vec<u8>>,
    /// The value is no secret, and is left unmasked in a command's output.
    pub plain: bool,
}

/// One line of text without the line end that `echo` or an editor gave it. Anything else is unchanged.
pub fn trim_line_end(value: &[u8]) -> &[u8] {
    let line = value.strip_suffix(b"\r\n").or_else(|| value.strip_suffix(b"\n"));
    // A binary key that happens to end in 0x0a is not a line.
    let is_text =
        |line: &str| line.chars().all(|character| matches!(character, '\t' | '\x1b') || !character.is_control());
    line.filter(|line| str::from_utf8(line).is_ok_and(is_text)).unwrap_or(value)
}

/// Whether this is a setting such as `DEBUG=1`, whose masking would garble output and hide nothing.
pub(crate) fn is_setting(name: &SecretName, value: &str) -> bool {
    const BOOLEANS: [&str; 6] = ["true", "false", "yes", "no", "on", "off"];
    const ENVIRONMENTS: [&str; 11] =
        ["production", "prod", "staging", "stage", "development", "dev", "test", "testing", "local", "preview", "qa"];
    let is_small_number = (1..=5).contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = BOOLEANS.iter().chain(&ENVIRONMENTS).any(|word| value.eq_ignore_ascii_case(word));
    (is_small_number || is_word) && !says_secret(name)
}

fn says_secret(name: &SecretName) -> bool {
    const ANYWHERE: [&str; 12] =
        ["SECRET", "PASS", "PWD", "PSW", "TOKEN", "KEY", "CRED", "AUTH", "PRIVATE", "SALT", "SEED", "SIGN"];
    // These turn up inside harmless words: PING, ENCODED.
    const WORD_ENDS: [&str; 7] = ["PIN", "PW", "CODE", "OTP", "CVV", "CVC", "PSK"];
    let name = name.as_str().to_ascii_uppercase();
    let mut words = name.split(|character: char| !character.is_ascii_alphabetic());
    ANYWHERE.iter().any(|part| name.contains(part)) || words.any(|word| WORD_ENDS.iter().any(|end| word.ends_with(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_line_of_text_loses_its_line_end() {
        for line in [&b" plum \n"[..], b" plum \r\n", b" plum "] {
            assert_eq!(trim_line_end(line), b" plum ");
        }
        for other in [&b"plum\nfern\n"[..], b"plum\n\n", b"\xff\x01\n", b"\0\n", b""] {
            assert_eq!(trim_line_end(other), other);
        }
    }

    #[test]
    fn settings_are_told_from_secrets() {
        let check = |(name, value): (&str, &str)| is_setting(&name.parse().unwrap(), value);
        let settings = [("DEBUG", "1"), ("PORT", "8080"), ("NODE_ENV", "production"), ("PING", "True")];
        assert_eq!(settings.map(check), [true; 4]);
        let secrets =
            [("DB_USER", "app"), ("ACCOUNT", "123456"), ("cardPin2", "1234"), ("DB_PASSWORD", "test"), ("A", "")];
        assert_eq!(secrets.map(check), [false; 5]);
    }
}
