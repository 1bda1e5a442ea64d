//! Reading and writing `.env` and JSON files.

use hush_vault::envfile::{self, Doubt, Format, MAX_FILE, MAX_SECRETS, ParseError, Problem, Warning};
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
    let cases: [(&[u8], usize, Problem); 25] = [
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
        (br#"A="x"y"#, 1, Problem::AfterQuote),
        (br#"A="x" B="y""#, 1, Problem::AfterQuote),
        (br#"A="x" "y""#, 1, Problem::AfterQuote),
        (br#"A="x"'$'"y""#, 1, Problem::AfterQuote),
        (b"E=\nA=${E:?set it}", 2, Problem::Required),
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

/// The last value of `file`, and what is in doubt about it.
fn last(file: &str) -> (String, Vec<Doubt>) {
    let (name, value) = pairs(file.as_bytes()).pop().unwrap();
    let doubts = envfile::parse(file.as_bytes()).unwrap().warnings.into_iter().filter_map(|warning| match warning {
        Warning::Value { name: about, doubt, .. } if about.as_str() == name => Some(doubt),
        _ => None,
    });
    (value, doubts.collect())
}

#[cfg(unix)]
#[test]
fn references_are_read_as_a_shell_reads_them() {
    for reference in [
        "$X/$X.x",
        "${X}x",
        "${X:-d}",
        "${X-d}",
        "${X:=d}",
        "${X:?no}",
        "${X:+a}",
        "${X+a}",
        "${E:-d}",
        "${E-d}",
        "${E:+a}",
        "${E+a}",
        "a${E?no}b",
        "${U:-d}",
        "${U-d}",
        "${U=d}",
        "${U:+a}",
        "${U:-}",
        "${U:-$X}",
        "${U:-${E:-${X}}}!",
        "${U:-http://h:80/a?b=c}",
        "${A:-3000}",
        "${U:-é}$X",
        "5$",
        "x$.",
    ] {
        for quote in ["", "\""] {
            let file = format!("X=plum\nE=\nA={quote}{reference}{quote}\n");
            let script = format!("{file}printf %s \"$A\"");
            let shell = std::process::Command::new("/bin/sh").env_clear().args(["-c", &script]).output().unwrap();
            assert_eq!(last(&file).0.as_bytes(), shell.stdout, "{file}");
        }
    }
}

#[test]
fn what_is_filled_in_or_left_alone_is_pointed_out() {
    let filled_in = || Doubt::FilledIn { name: "X".parse().unwrap(), from: 1 };
    for (written, stored, doubt) in [
        ("db/$X$X", "db/plumplum", Some(filled_in())),
        (r#""\\$X""#, r"\plum", Some(filled_in())),
        ("${U:-fern}", "fern", Some(Doubt::TookDefault)),
        (r#""${U:-a\nb}""#, "a\nb", Some(Doubt::TookDefault)),
        (r#"${U:-{"a":1}}"#, r#"{"a":1}"#, Some(Doubt::TookDefault)),
        ("${X:+fern}", "fern", Some(Doubt::TookAlternative)),
        ("${U:+fern}", "", Some(Doubt::DroppedAlternative)),
        ("${U}${X%m}${:-a}${X", "${U}${X%m}${:-a}${X", Some(Doubt::KeptBraces)),
        ("$X_Y/$HOME", "$X_Y/$HOME", Some(Doubt::KeptDollarName)),
        ("a$$X$${X}", "a$$X$${X}", Some(Doubt::KeptTwoDollars)),
        (r"\$X\${X}", r"\$X\${X}", Some(Doubt::KeptBackslash)),
        (r#""\$X\$8""#, r"\$X\$8", Some(Doubt::KeptBackslash)),
        (r#""say "hi" now""#, r#"say "hi" now"#, Some(Doubt::KeptInnerQuotes)),
        ("\"plum\nB=fern\"", "plum\nB=fern", Some(Doubt::SwallowedName)),
        ("\"plum\nQQ==\"", "plum\nQQ==", None),
        ("1 B=2", "1 B=2", Some(Doubt::KeptShellSyntax)),
        (r"a\ b", r"a\ b", Some(Doubt::KeptShellSyntax)),
        ("x;", "x;", Some(Doubt::KeptShellSyntax)),
        ("\"a \\\nb\"", "a \\\nb", Some(Doubt::KeptShellSyntax)),
        ("Server=db;User Id=app;", "Server=db;User Id=app;", None),
        (r#"'it'"'"'s'"#, "it's", None),
        ("$(cat file)", "$(cat file)", Some(Doubt::KeptCommand)),
        ("1; export B=2", "1; export B=2", Some(Doubt::KeptCommand)),
        (r#"{"a":"b #c"}"#, r#"{"a":"b"#, Some(Doubt::CutInQuotes)),
        ("$2b$12$Xyz$x", "$2b$12$Xyz$x", None),
        (r"'$X$$\$${U:-a}'", r"$X$$\$${U:-a}", None),
    ] {
        assert_eq!(last(&format!("X=plum\nA={written}\n")), (stored.into(), Vec::from_iter(doubt)), "{written}");
    }
}

#[test]
fn a_warning_names_its_variable_and_no_part_of_a_value() {
    let file = "ONE=${FERN:-moss}${SAGE}$REED$$\nONE=\"a\"moss\"\nmy-key=1";
    let said: Vec<_> = envfile::parse(file.as_bytes()).unwrap().warnings.iter().map(Warning::to_string).collect();
    assert_eq!(
        said.iter().map(|line| line.split([',', ':']).next().unwrap()).collect::<String>(),
        "ONE".repeat(6) + "my-key"
    );
    assert!(["FERN", "moss", "SAGE", "REED"].iter().all(|part| !said.concat().contains(part)), "{said:?}");
}

#[test]
fn a_value_that_takes_in_a_secret_is_one() {
    let plain = |file: &str| envfile::parse(file.as_bytes()).unwrap().secrets.last().unwrap().plain;
    assert!(plain("BASE=80\nPORT=${BASE}80"));
    assert!(!plain("PIN=80\nPORT=${PIN}80"));
}

#[test]
fn what_vercel_writes_is_read_back() {
    let as_vercel = |value: &str| format!("A=\"{}\"\n", value.replace('\n', r"\n").replace('\r', r"\r"));
    let json = [r#"{"tier":"gold"}"#, r#"["a","b # c",""]"#, "{\r\n  \"key\": \"a\\nb\\\\n\\\"c\\t\"\n}"];
    for value in json {
        assert_eq!(last(&as_vercel(value)), (value.into(), vec![]));
    }
    for value in json.into_iter().chain([r#"a" #b"#, r#""quoted""#, r"C:\\tools\", "\"", "", "one\ntwo"]) {
        assert_eq!(last(&format!("# Created by Vercel CLI\n{}", as_vercel(value))), (value.into(), vec![]));
    }
    assert_eq!(last(r#"A="{"a":1}" # the "flags""#).0, r#"{"a":1}"#);
}

#[test]
fn braces_without_end_take_neither_the_stack_nor_for_ever() {
    for value in ["${U:-".repeat(200_000), "${U:-".repeat(200_000) + &"}".repeat(200_000), "${{}".repeat(200_000)] {
        assert!(last(&format!("A={value}")) == (value, vec![Doubt::KeptBraces]));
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
    let secret = |number| Secret::new(format!("K{number}").parse().unwrap(), vec![].into(), false);
    let many: Vec<_> = (0..=MAX_SECRETS).map(secret).collect();
    assert!(matches!(envfile::write(&many, Format::Env), Err(Error::TooLargeForFile { .. })));
}

const AWKWARD: &str = r#"(['"\\$`#= \t\r\nnt\x00\u{feff}{}]|\$\{A\}|\$A|\$\{B:-|\r\n|-----BEGIN|\PC){0,12}"#;

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_export_reads_back_exactly_or_is_refused(
        values in prop::collection::btree_map("A|B|export|aB|my-key", AWKWARD, 0..4),
        format in prop::sample::select(&[Format::Env, Format::Json][..]),
    ) {
        let secret = |(name, value): (&String, &String)| {
            Secret::new(name.parse().unwrap(), value.clone().into_bytes().into(), false)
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
