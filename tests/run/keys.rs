//! Stored private keys, as real tools write them again.

use crate::*;

/// A machine whose `KEY` is the file that `script` makes.
fn with_key(script: &str) -> Machine {
    let machine = Machine::new();
    shell(&machine, script).exits(0, "");
    add(&machine, "KEY", std::fs::read(machine.dir().join("key")).unwrap());
    machine
}

/// What `script` prints by itself, and under hush.
fn bare_and_masked(machine: &Machine, script: &str) -> (String, String) {
    (shell(machine, script).exits(0, "").stdout(), sh(machine, script).exits(0, "").stdout())
}

#[test]
fn the_public_half_of_a_key_and_other_keys_of_its_kind_are_left_alone() {
    for algorithm in ["RSA", "EC -pkeyopt ec_paramgen_curve:P-256", "ED25519"] {
        let machine =
            with_key(&format!("for file in key other; do openssl genpkey -algorithm {algorithm} -out $file; done"));
        let (bare, masked) = bare_and_masked(&machine, "openssl pkey -in key -pubout; openssl pkey -in other -pubout");
        assert_eq!(bare, masked);
    }
    for kind in ["rsa", "ecdsa", "ed25519"] {
        let machine = with_key(&format!("ssh-keygen -q -t {kind} -N '' -C deploy@build-box.example.com -f key"));
        let (bare, masked) = bare_and_masked(&machine, "ssh-keygen -yf key");
        assert_eq!(bare, masked);
    }
}

#[test]
fn a_key_is_masked_in_another_container() {
    let as_pem = "cp key copy; ssh-keygen -q -p -m PEM -N '' -f copy >/dev/null; cat copy";
    for (making, printing) in [
        ("openssl genpkey -algorithm RSA -out key", "openssl rsa -traditional -in key"),
        ("openssl genrsa -traditional -out key", "openssl pkey -in key"),
        ("openssl genpkey -algorithm RSA -outform DER | base64 -w0 >key", "base64 -d key | openssl pkey -inform DER"),
        ("openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key", "openssl ec -in key"),
        ("openssl genpkey -algorithm ED25519 -out key", "openssl pkey -in key -text -noout"),
        ("ssh-keygen -q -t ecdsa -N '' -f key", as_pem),
    ] {
        let (bare, masked) = bare_and_masked(&with_key(making), printing);
        let hidden = bare.len() - masked.replace("[hush:KEY]", "").len();
        // RSA's private numbers take 1,190 characters, and a curve's 42.
        assert!(hidden >= if making.to_lowercase().contains("rsa") { 1160 } else { 39 }, "{masked}");
    }
}

#[test]
fn the_private_lines_of_a_key_are_masked_one_by_one() {
    for making in ["openssl genpkey -algorithm RSA -out key", "ssh-keygen -q -t rsa -N phrase -f key"] {
        assert_eq!(sh(&with_key(making), "tail -n 5 key | head -n 1").ok(), "[hush:KEY]\n");
    }
}
