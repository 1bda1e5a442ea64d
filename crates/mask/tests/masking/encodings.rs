//! Values as they are, in base64 and in hex.

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use crate::*;

#[test]
fn a_short_value_is_masked_only_as_a_whole_word() {
    assert_eq!(mask(&["app"], "application myapp app_1 happy"), "application myapp app_1 happy");
    assert_eq!(mask(&["app"], "app user=app, YXBw app"), "[hush:A] user=[hush:A], [hush:A] [hush:A]");
    assert_eq!(
        mask(&["app"], "\x1b[1;31mapp\x1b[0m \\napp %20app"),
        "\x1b[1;31m[hush:A]\x1b[0m \\n[hush:A] %20[hush:A]"
    );
    assert_eq!(
        in_chunks(&["xzx", "z"], b"some words before it, and xzx", &[28], false),
        b"some words before it, and [hush:A]"
    );
    assert_eq!(mask(&["739"], "3739 739 7397"), "3739 [hush:A] 7397");
}

#[test]
fn a_key_in_hex_is_masked_in_either_case() {
    for key in ["3f9a41c07be25d8816f0", "7a88fb47-b4e2-43b8-a06c-a5ce950dc53a"] {
        assert_eq!(mask(&[key], &format!("key={}", key.to_uppercase())), "key=[hush:A]");
        assert_eq!(mask(&[&key.to_uppercase()], &format!("key={key}")), "key=[hush:A]");
    }
}

#[test]
fn a_buffer_as_node_prints_it_is_masked() {
    let spaced = |text: &str| Vec::from_iter(text.bytes().take(50).map(|byte| format!("{byte:02x}"))).join(" ");
    assert_eq!(mask(&["plumfern-7391"], &format!("<Buffer {}>", spaced("plumfern-7391"))), "<Buffer [hush:A]>");
    let long = "Zq81kkP0wm3xT7vB2nYd9HcL4rFs6JgX5aQeUo8WiNb3MtRy0KpVd-x7Gh2LmQ9zWv4TzR5uMA0GCSqGMIIBkTCBwIJAKHhQ2x9";
    assert_eq!(mask(&[long], &format!("{} ... 49 more bytes", spaced(long))), "[hush:A] 30 4b ... 49 more bytes");
}

#[test]
fn empty_values_and_line_ends_change_nothing_else() {
    assert_eq!(mask(&["", "\n", "plumfern-7391\n"], "a\n\nplumfern-7391\nb\n"), "a\n\n[hush:C]\nb\n");
}

#[test]
fn overlapping_and_repeated_secrets_are_all_covered() {
    assert_eq!(mask(&["plumfern-73", "fern-7391-oak"], "<plumfern-7391-oak>"), "<[hush:A][hush:B]>");
    assert_eq!(mask(&["plumfern", "plumfern-7391"], "plumfern-7391 plumfern-7"), "[hush:B] [hush:A]-7");
    assert_eq!(mask(&["abababab"], "<abababababab>"), "<[hush:A]>");
    assert_eq!(mask(&["plumfern"], "plumfernplumfern"), "[hush:A][hush:A]");
}

#[test]
fn a_large_value_is_one_mask_and_is_not_held_whole() {
    let value: String = (0..20_000u32).map(|n| format!("{:x}", n.wrapping_mul(2_654_435_761))).collect();
    for form in [value.clone(), wrapped(&BASE64_STANDARD.encode(&value), 76, "\n")] {
        assert_eq!(in_chunks(&[&value], format!("<{form}>").as_bytes(), &[4096], false), b"<[hush:A]>");
    }
    assert_eq!(masker(&[&value]).push(&value.as_bytes()[..4096]), b"[hush:A]");
}

fn secret() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        vec(any::<u8>(), 8..40),
        "[ -~]{8,40}".prop_map(Vec::from),
        " ?[xy]{3}[xy \n]{5,17}".prop_map(Vec::from)
    ]
}

/// Forms written by other code than the masker's.
fn forms(secret: &[u8]) -> Vec<Vec<u8>> {
    const UNRESERVED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let mut forms =
        vec![hex::encode(secret), BASE64_STANDARD.encode(secret), percent_encode(secret, UNRESERVED).to_string()];
    let json = str::from_utf8(secret).map(|text| serde_json::to_string(text).unwrap());
    forms.extend(json.map(|json| json[1..json.len() - 1].to_owned()));
    forms.into_iter().map(Vec::from).chain([secret.to_vec()]).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_form_survives_any_text_or_chunking(
        secrets in vec(secret(), 1..4),
        parts in vec((vec(any::<u8>(), 0..90), any::<prop::sample::Index>()), 1..6),
        sizes in vec(1..200usize, 1..6),
    ) {
        let forms: Vec<_> = secrets.iter().flat_map(|secret| forms(secret)).collect();
        let text: Vec<u8> = parts.iter().flat_map(|(noise, form)| [&noise[..], form.get(&forms).as_slice()].concat()).collect();
        let whole = in_chunks(&secrets, &text, &[usize::MAX], false);
        prop_assert_eq!(&in_chunks(&secrets, &text, &sizes, false), &whole);
        for shown in [whole, in_chunks(&secrets, &text, &sizes, true)] {
            prop_assert!(!forms.iter().any(|form| contains(&shown, form)));
        }
    }

    #[test]
    fn every_form_of_a_value_that_is_cut_into_pieces_is_one_mask(
        secret in prop_oneof![vec(any::<u8>(), 400..2200), "[a-z \"/\nö€😀]{200,1100}".prop_map(Vec::from)],
        form: prop::sample::Index,
        size in 1..3000usize,
    ) {
        let secret = [b"<<<", &secret[..], b">"].concat();
        prop_assert_eq!(in_chunks(&[&secret], form.get(&forms(&secret)).as_slice(), &[size], false), b"[hush:A]");
    }

    #[test]
    fn text_without_a_secret_passes_byte_for_byte(
        secrets in vec("[a-z]{8,30}", 1..4),
        parts in vec((vec(any::<u8>(), 0..90), 0..8usize), 0..8),
        sizes in vec(1..200usize, 1..6),
        pauses: bool,
    ) {
        let near_misses = parts.iter().map(|(noise, length)| [noise, &secrets[0].as_bytes()[..*length], b"!"].concat());
        let text: Vec<u8> = near_misses.flatten().collect();
        prop_assert_eq!(in_chunks(&secrets, &text, &sizes, pauses), text);
    }

    #[test]
    fn exactly_the_bytes_of_overlapping_secrets_are_covered(
        secrets in vec("[xy]{8,11}", 1..5),
        text in "[xy]{0,400}",
        sizes in vec(1..200usize, 1..6),
    ) {
        let mut shown = in_chunks(&secrets, text.as_bytes(), &sizes, false);
        shown.retain(|byte| b"xy".contains(byte));
        prop_assert_eq!(shown, uncovered(&secrets, &text));
    }

    #[test]
    fn exactly_the_bytes_of_repetitive_secrets_are_covered(
        unit in "[xy]{1,20}",
        secrets in vec((0..20usize, 8..120usize, "[xyz]{0,2}"), 1..4),
        runs in vec((0..20usize, 0..400usize, "[xyz]{0,2}"), 1..5),
        sizes in vec(1..900usize, 1..4),
    ) {
        let run = |(phase, length, end): &(usize, usize, String)| {
            unit.chars().cycle().skip(*phase).take(*length).chain(end.chars()).collect::<String>()
        };
        let (secrets, text) = (secrets.iter().map(run).collect::<Vec<_>>(), runs.iter().map(run).collect::<String>());
        let mut shown = in_chunks(&secrets, text.as_bytes(), &sizes, false);
        shown.retain(|byte| b"xyz".contains(byte));
        prop_assert_eq!(shown, uncovered(&secrets, &text));
    }

    #[test]
    fn short_values_are_masked_as_words_however_many_there_are(
        words in prop_oneof![vec("[xyz]{2,7}", 1..4), vec("[p-z]{3,7}", 200), vec("[p-z]{4,7}", 200)],
        text in vec("[xyz]{1,7}", 0..60),
        sizes in vec(1..200usize, 1..6),
    ) {
        let text = [&text[..], &words[..1]].concat();
        let shown = String::from_utf8(in_chunks(&words, text.join(" ").as_bytes(), &sizes, false)).unwrap();
        let masked: Vec<_> = shown.split(' ').map(|word| word.starts_with("[hush:")).collect();
        prop_assert_eq!(masked, text.iter().map(|word| words.contains(word)).collect::<Vec<_>>());
    }

    #[test]
    fn base64_is_masked_at_any_alignment_and_wrapping(
        secret in prop_oneof![4 => "[!-~]{8,90}", 1 => "[!-~]{700,1700}"],
        before in 0..130usize,
        width in prop::sample::select(&[16, 60, 64, 76, usize::MAX][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\n    "][..]),
        sizes in vec(1..200usize, 1..6),
    ) {
        // Zero bytes encode as `A`, so anything else that is left comes from the secret.
        let encoded = BASE64_STANDARD_NO_PAD.encode([&vec![0; before], secret.as_bytes(), &[0; 60]].concat());
        let shown = in_chunks(&[secret], wrapped(&encoded, width, line_end).as_bytes(), &sizes, false);
        let left = String::from_utf8(shown).unwrap().replace("[hush:A]", "").replace(['A', '\r', '\n', ' '], "");
        // A chunk that ends with a line may show three more.
        prop_assert!(left.len() <= 5, "{left}");
    }
}
