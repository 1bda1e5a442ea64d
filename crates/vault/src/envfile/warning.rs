//! What a reader of the file may not have meant. A warning holds names and line numbers, and no part of a value.

use std::fmt;

use super::expand::MOST_REFERENCES;
use crate::SecretName;

#[derive(Debug, PartialEq, Eq)]
pub enum Warning {
    Value {
        name: SecretName,
        line: usize,
        doubt: Doubt,
    },
    Replaces {
        name: SecretName,
        line: usize,
        earlier: usize,
    },
    /// The names, each with its line.
    NotForShells(Vec<(SecretName, usize)>),
}

/// Something in a value that other programs read differently.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    FilledIn {
        name: SecretName,
        from: usize,
    },
    /// From the values that the file was read over.
    FilledInOnce(SecretName),
    TooManyToFollow,
    TookDefault,
    TookAlternative,
    DroppedAlternative,
    KeptBraces,
    KeptDollarName,
    KeptTwoDollars,
    KeptBackslash,
    KeptInnerQuotes,
    KeptCurlyQuotes,
    SwallowedName,
    KeptCommand,
    KeptShellSyntax,
    CutInQuotes,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value { name, line, doubt } => write!(f, "{name}, line {line}: {doubt}"),
            Self::Replaces { name, line, earlier } => write!(f, "{name}: line {line} replaces line {earlier}"),
            Self::NotForShells(found) => {
                let (names, lines): (Vec<_>, Vec<_>) =
                    found.iter().map(|(name, line)| (name.as_str(), line.to_string())).unzip();
                let plural = if found.len() > 1 { "s" } else { "" };
                write!(f, "{}, line{plural} {}: shells cannot read this name", names.join(", "), lines.join(", "))
            }
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FilledIn { name, from } => return write!(f, "${{{name}}} was filled in from line {from}"),
            Self::FilledInOnce(name) => {
                return write!(f, "${{{name}}} was filled in from another file, and will not follow a change there");
            }
            Self::TooManyToFollow => {
                return write!(f, "only its first {MOST_REFERENCES} references will follow a change");
            }
            Self::TookDefault => "the default in ${...} was taken, since no earlier line gives a value",
            Self::TookAlternative => "the text after + in ${...} was taken, since an earlier line gives a value",
            Self::DroppedAlternative => "${...} with a + was left empty, since no earlier line gives a value",
            Self::KeptBraces => "${...} was kept literally, since no earlier line defines it",
            Self::KeptDollarName => "a $ before a name was kept literally, since no earlier line defines that name",
            Self::KeptTwoDollars => "$$ was kept as two characters; Docker Compose reads it as one $",
            Self::KeptBackslash => "the backslash before $ was kept; for a $ alone, use single quotes and leave it out",
            Self::KeptInnerQuotes => "the quotes between the first and the last were kept as part of the value",
            Self::KeptCurlyQuotes => "value is wrapped in typographic quotes, which were kept",
            Self::SwallowedName => "the quoted value runs on over a line that looks like NAME=value",
            Self::KeptCommand => {
                "shell syntax such as $(...) or `; export` was kept literally, since hush runs nothing"
            }
            Self::KeptShellSyntax => {
                "a `\\`, `;`, `$'` or second NAME= was kept literally, which a shell would read otherwise"
            }
            Self::CutInQuotes => {
                "a # after a blank began a comment, within quotes; put all of the value in single quotes"
            }
        })
    }
}
