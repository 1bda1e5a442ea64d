//! A team's files, join codes and machine keys, against the stored team at format 1.
//!
//! The fuzzer has no member's key, so whatever is accepted must be something that the team holds already.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use hush_team::{Chain, File, JoinCode, MachineKey};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/team-v1/team");

static CHAIN: LazyLock<Chain> = LazyLock::new(|| {
    let names = fs::read_dir(format!("{FOLDER}/chain")).unwrap().map(|entry| entry.unwrap().file_name());
    Chain::read(file("team.json"), names.map(|name| file(&format!("chain/{}", name.display()))).collect()).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(code) = text.parse::<JoinCode>() {
        assert_eq!(code.to_string().parse(), Ok(code));
    }
    if let Ok(key) = text.parse::<MachineKey>() {
        assert_eq!(key.to_text().parse::<MachineKey>().unwrap().to_text(), key.to_text());
    }

    let at = "prod/KEY".parse().unwrap();
    if let Ok(value) = CHAIN.value(&at, text.into()) {
        let real = CHAIN.value(&at, file("sets/prod/KEY.json").text).unwrap();
        assert!(value.id() == real.id() && value.marks() == real.marks(), "a value was forged");
        assert_eq!(value.into_ciphertext(), real.into_ciphertext());
    }

    let fuzzed = File { path: "chain/fuzzed.json".into(), text: text.into() };
    if let Ok(id) = Chain::id_of(&fuzzed) {
        assert_eq!(Chain::id_of(&fuzzed.compacted()), Ok(id));
        let mut files = CHAIN.entries().map(|(_, file)| file.clone());
        if let Ok(chain) = Chain::read(files.next().unwrap(), [fuzzed.clone()].into_iter().chain(files).collect()) {
            assert!(CHAIN.has(id) && chain.teammates().eq(CHAIN.teammates()), "an entry was forged");
        }
        assert!(Chain::read(fuzzed, Vec::new()).is_err() || id == CHAIN.id(), "a founding entry was forged");
    }
});

fn file(path: &str) -> File {
    File { path: path.into(), text: fs::read_to_string(format!("{FOLDER}/{path}")).unwrap() }
}
