use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use secrecy::ExposeSecret;

use crate::link::{BadLink, MAX_TEXT_BYTES, read};

const ID: &str = "-1qMWa4lCiZlVmBm_oKsPHKYCvjcuzyUc2cF9gwASfw";
const KEY: &str = "_yhPJ0ekDy_ANMJ4Y_8ewCXQYs8TOWu2T-tInkhgtoo";
const ASK_KEY: &str = "_yhPJ0ekDy_ANMJ4Y_8ewCXQYs8TOWu2T-tInkhgtoo_yhPJ0ekDy_ANMJ4Y_8ewCXQYs8TOWu2T-tInkhgtow";

fn links() -> [String; 3] {
    [("s", KEY), ("x", KEY), ("a", ASK_KEY)].map(|(kind, key)| format!("https://h.example/a/b/{kind}/{ID}#{key}"))
}

fn found(text: &str) -> Result<(String, bool), BadLink> {
    read(text).map(|found| (found.link.to_text().expose_secret().into(), found.guessed))
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[test]
fn surroundings_and_escapes_need_no_guess() {
    for link in links() {
        let texts = [
            format!("**{link}**"),
            format!("__{link}__"),
            format!("`{link}`"),
            format!("«{link}»"),
            format!("链接：{link}。"),
            format!("{link}-- \nBob"),
            format!("{link}%3D"),
            format!("{link}&utm_source=mail"),
            format!("[{link}]({link})"),
            format!("[{}…]({link})", &link[..40]),
            format!("<{link}|{}…>", &link[..80]),
            format!("<a href=\"{link}\">https://h.example/</a>"),
            format!("See https://shop.example/s/shoes and https://docs.example\n{link}\nThanks"),
            format!("{{\"url\":\"{}\\nThanks\"}}", link.replace('/', "\\/")),
            link.replace('_', "\\_").replace('#', "\\#"),
            link.replace('/', "&#x2F;").replace('#', "&#35;"),
            link.replace('#', "/#"),
            link.replace('#', "?a=b%23c#"),
            link.replace('#', "%252523"),
            link.replace('-', "\u{2011}").replace('_', "_\u{ad}").replace('/', "/<wbr>"),
            link.replace("PJ0", "P%E2%80%8BJ0"),
            format!("https://www.search.example/url?q={}&sa=D", link.replace('#', "%23")),
            format!("https://wrap.example/s/?u={}", escaped(&format!("https://wrap2.example/?u={}", escaped(&link)))),
            format!("https://track.example/L0/{}/1/0100", link.replace('#', "%23").replace(':', "%3A")),
            format!("https://defense.example/v2/url?u={}&d=Dw", escaped(&link).replace('%', "-").replace("-2F", "_")),
            format!("https://defense.example/v3/__{}__;Iw!!made-up$", link.replace('#', "*")),
        ];
        for text in texts {
            assert_eq!(found(&text), Ok((link.clone(), false)), "{text}");
        }
    }
}

#[test]
fn a_link_wrapped_at_any_column_is_a_guess() {
    for link in links() {
        let wrapped = format!("https://wrap.example/?url={}", escaped(&link));
        for (text, line_end) in
            [(&link, "\r\n"), (&link, " \n> > "), (&link, "=\r\n"), (&link, "\n  "), (&wrapped, "\n")]
        {
            for width in 20..text.len() {
                let lines: Vec<_> = text.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap()).collect();
                let text = format!("Here:\n{}\nThanks", lines.join(line_end));
                assert_eq!(found(&text), Ok((link.clone(), true)), "{text}");
            }
        }
    }
}

#[test]
fn a_blank_in_the_key_or_a_word_glued_to_it_is_a_guess() {
    for link in links() {
        for text in [format!("{link}Thanks"), link.replace("Y_8", "Y _8")] {
            assert_eq!(found(&text), Ok((link.clone(), true)), "{text}");
        }
    }
}

#[test]
fn a_long_mail_full_of_other_addresses_is_searched() {
    let [link, ..] = links();
    let other =
        format!("https://wrap.example/?url={}\n\nRead more at\n", escaped(&"https://news.example/s/story".repeat(2)));
    let mail = format!("{}{link}", other.repeat((MAX_TEXT_BYTES - link.len()) / other.len()));
    assert_eq!(found(&mail), Ok((link, false)));
}

#[test]
fn an_escape_in_a_sub_path_is_kept() {
    let link = format!("http://[::1]:8787/my%20tools/s/{ID}#{KEY}");
    assert_eq!(found(&link.replace('#', "%23")), Ok((link, false)));
}

#[test]
fn each_fault_is_named() {
    let [link, rich, ask] = links();
    let short = |found, wanted| BadLink::ShortKey { found, wanted };
    let cut = &link[..link.len() - 1];
    let faults = [
        (String::new(), BadLink::NoLink),
        (format!("https://h.example/{ID}#{KEY}"), BadLink::NoLink),
        (format!("https://me@h.example/s/{ID}#{KEY}"), BadLink::NoLink),
        (format!("https://h.example/s/{}…", &ID[..30]), BadLink::BadId(30)),
        (format!("https://h.example/s/{}B#{KEY}", &ID[..42]), BadLink::AlteredId),
        (format!("https://h.example/s/{ID}?utm=1"), BadLink::NoKey),
        (format!("https://h.example/s/{ID}# is the link"), BadLink::NoKey),
        (format!("_{cut}_"), short(42, 43)),
        (format!("{cut}\nAlso, hello"), short(42, 43)),
        (ask[..ask.len() - 43].into(), short(43, 86)),
        (format!("{cut}p"), BadLink::AlteredKey),
        (format!("{link} {rich}"), BadLink::Several),
        (format!("{link},{}", link.replace("CiZ", "CiY")), BadLink::Several),
        (format!("{link} {}", cut.replace("CiZ", "CiY")), BadLink::Several),
        (format!("[{link}]({})", link.replace("h.example", "other.example")), BadLink::Several),
        (format!("{link}{}", " ".repeat(MAX_TEXT_BYTES)), BadLink::TooLong),
        ("http://h.example/s/".repeat(3000), BadLink::TooLong),
    ];
    for (text, fault) in faults {
        assert_eq!(found(&text), Err(fault), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_never_panics_and_what_is_read_reads_back(at in 0..112usize, cut in 0..3usize, damage in "[ -~\n…é]{0,4}") {
        let mut text = links()[0].clone();
        text.replace_range(at.min(text.len())..(at + cut).min(text.len()), &damage);
        if let Ok((link, _)) = found(&text) {
            prop_assert_eq!(found(&link), Ok((link, false)));
        }
    }
}
