//! Reading a link out of pasted text.
#![no_main]

use hush_proto::link::{Link, read};
use secrecy::ExposeSecret;

const TRUE_LINK: &str =
    "https://hush.example/s/AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE#AgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgI";

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(found) = read(text) {
        let again = read(spell(&found.link).as_str()).expect("a link as hush writes it is read");
        assert!(again.link == found.link && !again.guessed, "a link reads back as itself");
    }
    // Whatever else the text holds, the reader never prefers another link to one that stands whole in it.
    if let Ok(found) = read(&format!("{TRUE_LINK} {text}")) {
        assert_eq!(spell(&found.link), TRUE_LINK);
    }
});

fn spell(link: &Link) -> String {
    link.to_text().expose_secret().into()
}
