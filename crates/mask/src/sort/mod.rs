//! Tells settings from secrets, by a value's name and by its looks.

mod name;
mod random;
mod shape;
mod stock;

use std::collections::HashSet;

pub use name::{Name, names_collection};
pub use random::{is_random, random_part};
pub use shape::{is_option, joined_password};
pub use stock::{begins_stock_word, is_never_masked};

/// Whether this is a setting such as `LOG_LEVEL=info`, whose masking would garble output and hide nothing.
/// In doubt it is not.
pub fn is_setting(name: &str, value: &[u8]) -> bool {
    Name::read(name.as_bytes()).holds_setting(value)
}

/// The values among the named `settings` that are printed as a matter of course, as a user's or a database's is. A mask
/// for a password that is the same would damage that output, and give the password away.
pub fn printed_widely<'a>(settings: impl Iterator<Item = (&'a str, &'a [u8])>) -> HashSet<&'a [u8]> {
    let is_printed = |&(name, value): &(&str, &[u8])| {
        let name = Name::read(name.as_bytes());
        matches!(name, Name::Account | Name::Descriptive) && name.holds_setting(value)
    };
    settings.filter(is_printed).map(|(_, value)| value).collect()
}
