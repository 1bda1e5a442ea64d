//! Pairing codes.
#![no_main]

use hush_proto::relay::PairingCode;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(code) = text.parse::<PairingCode>() else { return };
    let written = code.expose();
    let again: PairingCode = written.parse().expect("a code as hush writes it is read");
    assert_eq!(again.expose(), written);
    assert!(again.to_approver() == code.to_approver() && code.to_approver() != code.to_requester());
    assert!(text.contains(written.split_once('@').unwrap().0), "a secret has one spelling");
    assert!(code.relay.is_private(), "a relay is https or on this machine");
});
