//! When output is held back, and what a masker tells of its stream.

use crate::*;

#[test]
fn a_pause_releases_three_bytes_at_most_and_matching_goes_on() {
    let mut masker = masker(&["plumfern-7391", "ab"]);
    assert_eq!(masker.push(b"Continue? "), b"Continue? ");
    assert_eq!(masker.push(b"plumf"), b"");
    assert_eq!(masker.idle(), b"");
    assert_eq!(masker.push(b"ern-7391 plu"), b"[hush:A] ");
    assert_eq!(masker.idle(), b"plu");
    assert_eq!(masker.push(b"mfern-7391 ab"), b"[hush:A] ");
    assert_eq!(masker.idle(), b"");
    assert_eq!(masker.finish(), b"[hush:B]");
    assert_eq!(masker.masks(), 3);
}

#[test]
fn a_pause_releases_the_scheme_of_a_url_but_no_short_secret_that_begins_a_stock_word() {
    let mut masker = masker(&["postgres://app:plumfern@db", "post"]);
    assert_eq!(masker.push(b"Driver: postgres"), b"Driver: ");
    assert_eq!(masker.idle(), b"postgres");
    assert_eq!(masker.push(b"://app:plumfern@db post"), b"[hush:A] ");
    assert_eq!(masker.idle(), b"");
}

#[test]
fn a_line_that_ends_like_the_start_of_a_wrapped_form_is_not_kept_from_its_reader() {
    let digits = hex::encode("plumfern-7391");
    for length in 1..16 {
        let (mut masker, line) = (masker(&["plumfern-7391"]), format!("00112233445566ff{}\n", &digits[..length]));
        let mut shown = masker.push(line.as_bytes()).to_vec();
        assert_eq!(masker.awaits_idle(), length > 3);
        shown.extend(masker.idle());
        assert_eq!(shown, line.as_bytes());
        assert_eq!(masker.push(format!("{}.", &digits[length..]).as_bytes()), b"[hush:A].");
    }
}

#[test]
fn a_pause_after_a_line_with_much_of_a_wrapped_form_masks_that() {
    let mut masker = masker(&["plumfern-7391"]);
    assert_eq!(masker.push(b"key 706c756d6665726e2d\n"), b"key ");
    assert_eq!(masker.idle(), b"[hush:A]\n");
}

#[test]
fn a_pause_after_the_first_lines_of_a_stored_file_shows_them_masked() {
    let mut masker = masker(&["kind: Config\ntoken: plumfern\nport: 1\n"]);
    let lines = [&[b'\n'; 100][..], b"kind: Config\ntoken: plumfern\n"].concat();
    assert_eq!(masker.push(&lines), [b'\n'; 100]);
    assert_eq!(masker.idle(), b"kind: Config\ntoken: [hush:A]\n");
}

#[test]
fn the_masked_secrets_are_named_once_each() {
    let mut masker = masker(&["postgres://app:plumfern@db", "unseen-secret", "plumfern", "oak-leaf"]);
    assert_eq!(masker.push(b"oak-leaf plumfern oak-leaf\n"), b"[hush:D] [hush:C] [hush:D]\n");
    assert_eq!(masker.masked_names().collect::<Vec<_>>(), ["C", "D"]);
}

#[test]
fn a_masker_may_keep_the_length() {
    let secrets = [("KEY".into(), b"plumfern".to_vec().into()), ("PIN".into(), b"4829".to_vec().into())];
    let mut masker = Masker::keeping_length(secrets.into_iter().collect());
    assert_eq!(masker.push(b"\0\0<plum%66ern 4829>"), b"\0\0<********** ****>");
}
