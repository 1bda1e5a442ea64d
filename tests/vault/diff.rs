//! `hush vault diff`.

use hush_approvals::THIS_SCREEN;
use serde_json::{Value, json};

use crate::support::{Machine, denied_by};
use crate::{allow_runs, stock, vault, with_person};

#[test]
fn it_names_what_differs_and_shows_only_what_is_plain_in_both() {
    let machine = Machine::new();
    stock(&machine, "a", "FILE=1\nHALF=plum\nKEY=plum-7391\nOWN=1\nPORT=80\nSAME=sage-4410");
    stock(&machine, "b", "FILE=1\nHALF=fern\nKEY=fern-2280\nPORT=81\nSAME=sage-4410");
    ["mark b/HALF secret", "mark b/FILE file"].iter().for_each(|line| _ = vault(&machine, line).ok());
    let rows: Vec<Value> = serde_json::from_str(&vault(&machine, "diff a b/ --json").ok()).unwrap();
    let rows: Vec<_> =
        rows.iter().map(|it| json!([it["name"], it["difference"], it["only_in"], it["settings"]])).collect();
    let expected = json!([
        ["FILE", "marks", null, null],
        ["HALF", "value", null, null],
        ["KEY", "value", null, null],
        ["OWN", "missing", "a", null],
        ["PORT", "value", null, ["80", "81"]],
    ]);
    assert_eq!(json!(rows), expected);
}

#[test]
fn a_guess_is_never_compared_with_a_guarded_value_unasked() {
    let (screen, machine) = with_person();
    machine.pipe(&["vault", "add", "prod/PIN"], "7391").ok();
    stock(&machine, "guess", "PIN=7391");
    stock(&machine, "unrelated", "OTHER=1");
    allow_runs(&screen, &machine, "prod");
    for line in ["diff prod guess", "diff guess prod"] {
        assert_eq!(vault(&machine, line).fails_with(denied_by(THIS_SCREEN)).stdout(), "");
    }
    assert!(vault(&machine, "diff prod unrelated").ok().contains("only in prod"));
    assert_eq!(screen.shown().len(), 3);
}
