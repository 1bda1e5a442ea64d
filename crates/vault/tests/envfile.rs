//! Reading and writing `.env` and JSON files.

use hush_vault::envfile::{self, Format, MAX_FILE, MAX_SECRETS, ParseError, Problem, Warning};
use hush_vault::{Error, Secret};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn pairs(file: &[u8]) -> Vec<(String, String)> {
    let text = |secret: &Secret| (secret.name.to_string(), String::from_utf8(secret.value.to_vec()).unwrap());
    envfile::parse(file).unwrap().secrets.iter().map(text).collect()
}

#[test]
fn other_encodings_and_line_ends_give_the_same_values() {
    let clean = "A=pflä\nB=\"plum\nfern\"\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 5] = [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.replace('\n', "\r").into(),
        clean.replace("B=", "\u{feff}B=").into(),
        clean.replace("A=", "export\tA\u{a0}=\u{a0}").into(),
    ];
    variants.iter().for_each(|file| assert_eq!(pairs(file), pairs(clean.as_bytes())));
}

#[test]
fn each_refusal_has_its_own_reason() {
    let cases: [(&[u8], usize, Problem); 20] = [
        (b"```sh\nA=1\n```", 1, Problem::CodeFence),
        (b"A=1\nB=pfl\xe4\n", 2, Problem::NotText),
        (b"A\0=\0x\0", 1, Problem::Nul),
        (b"A=1\r\nB\0=\0x\0\r\0\n\0", 2, Problem::Nul),
        (b"A='1\n2'\nplum\n", 3, Problem::NoEquals),
        (b"A: b=c", 1, Problem::Colon),
        (b"A=bWFkZSB1\nbWFkZXVw==\n", 2, Problem::Wrapped),
        (b"A=bWFkZSB1\nbWFkZXVwbGluZXR3bw0=\n", 2, Problem::Wrapped),
        (b"set A=1", 1, Problem::BadName),
        (b"a=1\n\nA=2", 3, Problem::CaseClash(1)),
        (b"A=`x`", 1, Problem::BackQuoted),
        (b"A=-----BEGIN KEY-----\nx", 1, Problem::UnquotedPem),
        (b"A=\"x\\\"", 1, Problem::Unclosed),
        (b"A='x'y", 1, Problem::AfterQuote),
        (b"A=\"C:\\bin\"", 1, Problem::AmbiguousEscape),
        (b"{\n\"A\": plum}", 2, Problem::BadJson),
        (b"{\"A\": \"\\ud83d\"}", 1, Problem::BadJson),
        (b"{\"A\": 1,\n\"B\": {}}", 2, Problem::NotFlat),
        (b"{\"A\": null}", 1, Problem::NotFlat),
        (b"[{\"A\": 1}]", 1, Problem::NotFlat),
    ];
    for (file, line, problem) in cases {
        assert_eq!(envfile::parse(file).err(), Some(ParseError::Line(line, problem)), "{}", file.escape_ascii());
    }
}

#[test]
fn a_quote_that_swallows_a_definition_is_pointed_out() {
    let warnings = |file: &str| envfile::parse(file.as_bytes()).unwrap().warnings;
    assert_eq!(warnings("A=\"plum\nB=fern\"\n"), [Warning::SwallowedName { line: 1 }]);
    assert_eq!(warnings("A=\"plum\nQQ==\"\n"), []);
}

#[test]
fn a_backslash_that_a_shell_would_drop_before_a_dollar_is_pointed_out() {
    let warnings = |file: &str| envfile::parse(file.as_bytes()).unwrap().warnings;
    for file in [r"A=plum\$7", r#"A="plum\$7\$8""#] {
        assert_eq!(warnings(file), [Warning::KeptBackslash { line: 1 }], "{file}");
    }
    for file in [r"A='plum\$7'", r#"A="plum\\$7""#] {
        assert_eq!(warnings(file), [], "{file}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = format!("A=plum\n{}", "A=${A}${A}${A}${A}\n".repeat(40));
    assert_eq!(envfile::parse(doubling.as_bytes()).err(), Some(ParseError::Line(13, Problem::TooLarge)));
    assert_eq!(envfile::parse(&vec![b'#'; MAX_FILE + 1]).err(), Some(ParseError::TooLarge));
    let many: String = (0..=MAX_SECRETS).map(|number| format!("K{number}=\n")).collect();
    assert_eq!(envfile::parse(many.as_bytes()).err(), Some(ParseError::Line(MAX_SECRETS + 1, Problem::TooMany)));
}

#[test]
fn a_set_that_could_not_be_read_back_is_not_written() {
    let secret = |number| Secret { name: format!("K{number}").parse().unwrap(), value: vec![].into(), plain: false };
    let many: Vec<_> = (0..=MAX_SECRETS).map(secret).collect();
    assert!(matches!(envfile::write(&many, Format::Env), Err(Error::TooLargeForFile { .. })));
}

const AWKWARD: &str = r#"(['"\\$`#= \t\r\nnt\x00\u{feff}{}]|\$\{A\}|\r\n|-----BEGIN|\PC){0,12}"#;

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_export_reads_back_exactly_or_is_refused(
        values in prop::collection::btree_map("A|B|export|aB|my-key", AWKWARD, 0..4),
        format in prop::sample::select(&[Format::Env, Format::Json][..]),
    ) {
        let secret = |(name, value): (&String, &String)| {
            Secret { name: name.parse().unwrap(), value: value.clone().into_bytes().into(), plain: false }
        };
        match envfile::write(&values.iter().map(secret).collect::<Vec<_>>(), format) {
            Ok(file) => prop_assert_eq!(pairs(&file), Vec::from_iter(values)),
            Err(Error::NotForEnvFile(name)) => {
                prop_assert!(format == Format::Env && values[name.as_str()].contains(['\0', '\r']));
            }
            Err(other) => panic!("{other}"),
        }
    }

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_lines(lines in prop::collection::vec(AWKWARD, 0..4)) {
        let file = format!("A={}", lines.join("\nB="));
        if let Err(ParseError::Line(line, _)) = envfile::parse(file.as_bytes()) {
            prop_assert!((1..=file.split(['\r', '\n']).count()).contains(&line));
        }
    }
}
