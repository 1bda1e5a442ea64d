//! Adding, reading, listing and removing.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hush_cli::CliError;
use hush_keeper::{KeeperError, MAX_VALUE, VaultError};
use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::{Machine, finish};
use crate::{add, assert_not_on_disk, exported, files, listing, values, vault_dir};

#[test]
fn one_line_loses_its_line_end_and_anything_else_is_kept() {
    let machine = Machine::new();
    let cases: [(&[u8], &[u8]); 5] = [
        (b"  plum \t7 \n", b"  plum \t7 "),
        (b"plum\r\n", b"plum"),
        ("pflä-密码-🔑".as_bytes(), "pflä-密码-🔑".as_bytes()),
        (b"plum\r\nfern\r\n", b"plum\r\nfern\r\n"),
        (b"\0\xff\n", b"\0\xff\n"),
    ];
    for (index, (given, stored)) in cases.into_iter().enumerate() {
        add(&machine, &format!("V{index}"), given);
        assert_eq!(machine.run(&["vault", "get", &format!("default/V{index}")]).exits(0, "").0.stdout, stored);
    }
}

#[test]
fn a_byte_order_mark_is_kept_and_pointed_out() {
    let machine = Machine::new();
    for value in [&b"\xef\xbb\xbfplum"[..], b"\xff\xfep\0l\0\r\0\n\0"] {
        machine.pipe(&["vault", "add", "KEY", "--rule", "open", "--force"], value).exits(0, "byte order mark");
        assert_eq!(machine.run(&["vault", "get", "KEY"]).0.stdout, value);
    }
}

#[test]
fn a_typed_value_is_not_shown() {
    let machine = Machine::new();
    let terminal = Terminal::start(&machine.command(&["vault", "add", "KEY", "--rule", "open"]));
    terminal.answer("New passphrase", "");
    terminal.answer("Value of default/KEY", "plum-7391");
    let (status, screen) = terminal.finish();
    assert!(status.success() && !screen.contains("plum"), "{screen}");
    assert_eq!(machine.run(&["vault", "get", "KEY"]).ok(), "plum-7391");
}

#[test]
fn stock_age_decrypts_a_value_and_can_add_one() {
    let machine = Machine::new();
    add(&machine, "prod/KEY", "plum-7391");
    let age = |args: &[&str], stdin| finish(machine.program("age").current_dir(vault_dir(&machine)).args(args), stdin);
    assert_eq!(age(&["-d", "-i", "key.txt", "prod/KEY.age"], b"").ok(), "plum-7391");
    age(&["-e", "-i", "key.txt", "-o", "prod/OTHER.age"], b"fern-2").ok();
    assert_eq!(exported(&machine, "prod"), values(&[("KEY", "plum-7391"), ("OTHER", "fern-2")]));
}

#[test]
fn files_are_private_and_hold_no_value() {
    let machine = Machine::new();
    add(&machine, "prod/KEY", "plum-7391");
    machine.run(&["vault", "get", "prod/KEY"]).ok();
    assert_not_on_disk(&machine, "plum");
    for path in files(&machine.hush_home()).into_keys().map(|path| machine.hush_home().join(path)) {
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&*path), mode(path.parent().unwrap())), (0o600, 0o700), "{}", path.display());
    }
}

#[test]
fn nothing_is_overwritten_without_force() {
    let machine = Machine::new();
    machine.pipe(&["vault", "add", "KEY", "--rule", "open"], "plum").ok();
    machine
        .pipe(&["vault", "add", "KEY"], "fern")
        .fails_with(VaultError::Exists(vec!["default/KEY".parse().unwrap()]))
        .exits(1, "--force");
    assert_eq!(machine.run(&["vault", "get", "KEY"]).ok(), "plum");
    machine.pipe(&["vault", "add", "KEY", "--force"], "fern").ok();
    assert_eq!(machine.run(&["vault", "get", "KEY"]).ok(), "fern");
}

#[test]
fn names_that_differ_only_in_case_are_refused_even_with_force() {
    let machine = Machine::new();
    add(&machine, "prod/KEY", "plum");
    machine
        .pipe(&["vault", "add", "prod/key", "--force"], "fern")
        .fails_with(VaultError::CaseClash { new: "key".into(), old: "KEY".into() });
    machine
        .pipe(&["vault", "import", "-", "--set", "Prod", "--force"], "B=fern")
        .fails_with(VaultError::SetCaseClash { new: "Prod".into(), old: "prod".into() });
    assert_eq!(listing(&machine).len(), 1);
}

#[test]
fn a_value_given_as_an_argument_is_refused_and_not_repeated() {
    let machine = Machine::new();
    for args in [&["KEY", "plum-7391"][..], &["KEY=plum-7391"], &["plum 7391"], &["../plum"], &["KEY", "-plum"]] {
        let refused = machine.pipe(&[&["vault", "add"], args].concat(), "fern");
        assert!(!refused.exits(2, "never an argument").stderr().contains("plum"));
    }
    assert!(!machine.hush_home().exists());
}

#[test]
fn an_empty_pipe_does_not_replace_a_value() {
    let machine = Machine::new();
    add(&machine, "KEY", "plum");
    machine.pipe(&["vault", "add", "KEY", "--force"], "").fails_with(CliError::EmptyValue);
    machine.pipe(&["vault", "add", "KEY", "--force", "--plain"], "").fails_with(CliError::EmptyValue);
    machine.pipe(&["vault", "add", "KEY", "--force", "--plain"], "\n").fails_with(CliError::EmptyValue);
    machine.pipe(&["vault", "add", "KEY", "--force"], " \n\n").fails_with(CliError::EmptyValue);
    machine.pipe(&["vault", "add", "BLANK", "--plain"], "").ok();
    assert_eq!(exported(&machine, "default"), values(&[("BLANK", ""), ("KEY", "plum")]));
}

#[test]
fn an_empty_line_of_a_file_replaces_a_setting_but_no_secret() {
    let machine = Machine::new();
    let import = |file: &str| machine.pipe(&["vault", "import", "-", "--force", "--rule", "open"], file);
    import("API_KEY=plum\nREGION=north\nUNUSED_KEY=\n").ok();
    import("API_KEY=\"\"\nREGION=south\n")
        .fails_with(KeeperError::Blanked { file: "stdin".into(), names: "API_KEY".into() });
    import("REGION=\nUNUSED_KEY=\n").ok();
    assert_eq!(exported(&machine, "default"), values(&[("API_KEY", "plum"), ("REGION", ""), ("UNUSED_KEY", "")]));
}

#[test]
fn a_value_past_the_limit_is_refused() {
    let refused = Machine::new().pipe(&["vault", "add", "BIG"], vec![0xff; MAX_VALUE + 1]);
    refused.fails_with(VaultError::TooLarge("default/BIG".parse().unwrap()));
}

#[test]
fn a_set_keeps_its_rule_until_it_is_removed_itself() {
    let machine = Machine::new();
    machine.pipe(&["vault", "add", "prod/KEY", "--rule", "fingerprint"], "plum").ok();
    machine.run(&["vault", "rm", "prod/KEY"]).exits(0, "removed prod/KEY");
    let empty = json!({
        "set": "prod", "name": null, "rule": "fingerprint",
        "plain": false, "file": false, "pass": false, "binding": null, "received": false,
        "follows": [], "changed": null,
    });
    assert_eq!(listing(&machine), [empty]);
    machine
        .pipe(&["vault", "add", "prod/KEY", "--rule", "open"], "plum")
        .fails_with(VaultError::OtherRule("prod".parse().unwrap()));
    machine.run(&["vault", "rm", "prod/"]).ok();
    machine.run(&["vault", "ls"]).exits(0, "the vault is empty");
}

#[test]
fn what_is_not_there_is_named() {
    let machine = Machine::new();
    machine.run(&["vault", "get", "prod/KEY"]).fails_with(VaultError::NoSecret("prod/KEY".parse().unwrap()));
    machine.run(&["vault", "rm", "KEY"]).fails_with(VaultError::NoSecret("default/KEY".parse().unwrap()));
    machine.run(&["vault", "export", "prod"]).fails_with(VaultError::NoSet("prod".parse().unwrap()));
    machine.run(&["vault", "rule", "prod", "ask"]).fails_with(VaultError::NoSet("prod".parse().unwrap()));
    assert!(!machine.hush_home().exists());
}

#[test]
fn a_damaged_or_newer_vault_is_refused_untouched() {
    let other = Machine::new();
    add(&other, "KEY", "moss");
    let other_key = fs::read_to_string(vault_dir(&other).join("key.txt")).unwrap();
    for (file, contents, words) in [
        ("vault.json", Some(r#"{"version":3}"#), "newer hush"),
        ("prod/set.json", Some(r#"{"version":3,"rule":"other"}"#), "newer hush"),
        ("prod/set.json", Some("{"), "set.json is damaged"),
        ("prod/set.json", None, "set.json is missing"),
        ("key.txt", None, "key.txt is missing"),
        ("key.txt", Some(&*other_key), "key"),
    ] {
        let machine = Machine::new();
        add(&machine, "prod/KEY", "plum");
        let path = vault_dir(&machine).join(file);
        contents.map_or_else(|| fs::remove_file(&path), |contents| fs::write(&path, contents)).unwrap();
        let before = files(&vault_dir(&machine));
        machine.pipe(&["vault", "add", "prod/NEW"], "fern").exits(1, words);
        machine.run(&["vault", "get", "prod/KEY"]).exits(1, words);
        assert_eq!(files(&vault_dir(&machine)), before);
    }
}

#[test]
fn a_damaged_value_is_named_and_the_others_still_open() {
    let machine = Machine::new();
    add(&machine, "A", "plum");
    add(&machine, "B", "fern");
    let path = vault_dir(&machine).join("default/B.age");
    let file = fs::read(&path).unwrap();
    fs::write(&path, &file[..file.len() - 1]).unwrap();
    assert_eq!(
        machine
            .run(&["vault", "export", "default"])
            .fails_with(VaultError::Undecryptable("default/B".parse().unwrap()))
            .stdout(),
        ""
    );
    assert_eq!(machine.run(&["vault", "get", "A"]).ok(), "plum");
}

#[test]
fn a_slip_in_a_name_does_not_pass_for_a_rotation() {
    let machine = Machine::new();
    add(&machine, "shop-prod/API_KEY", "plum");
    let replace = |secret| machine.pipe(&["vault", "add", "--force", secret], "fern");
    for slip in ["shop-prdo/API_KEY", "prod/API_KEY", "API_KEY"] {
        replace(slip).exits(1, "there is no set named").exits(1, "did you mean shop-prod/API_KEY?");
    }
    assert!(!replace("blog/TOKEN").exits(1, "leave out --force").stderr().contains("did you mean"));
    assert_eq!(listing(&machine).len(), 1);
    replace("shop-prod/API_KYE").exits(0, "nothing was replaced; you may have meant shop-prod/API_KEY");
    replace("FIRST").ok();
    machine.pipe(&["vault", "add", "--force", "--rule", "ask", "blog/TOKEN"], "fern").ok();
    std::fs::write(machine.dir().join(".hush.toml"), "sets = ['shop-prod']").unwrap();
    machine.pipe(&["vault", "add", "SECOND"], "fern").exits(0, "you may have meant shop-prod/SECOND");
}
