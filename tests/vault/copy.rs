//! `hush vault cp` and `mv`.

use hush_approvals::THIS_SCREEN;
use hush_keeper::{KeeperError, VaultError};

use crate::approver::Screen;
use crate::support::{Machine, denied_by};
use crate::{allow_runs, exported, files, last_dialog, listing, row, stock, values, vault, vault_dir, with_person};

#[test]
fn a_rename_is_one_command_and_one_dialog_and_keeps_marks_binding_and_date() {
    let (screen, machine) = with_person();
    stock(&machine, "prod", "KEY=plum-7391");
    for line in ["bind prod/KEY api.example", "mark prod/KEY file", "rule prod ask"] {
        vault(&machine, line).ok();
    }
    let mut expected = row(&machine, "prod", "KEY");
    vault(&machine, "mv prod/KEY prod/API_KEY").ok();
    vault(&machine, "mv prod/ live/").ok();
    (expected["set"], expected["name"]) = ("live".into(), "API_KEY".into());
    assert_eq!((listing(&machine), screen.shown().len()), (vec![expected], 2));
    assert_eq!(exported(&machine, "live"), values(&[("API_KEY", "plum-7391")]));
}

#[test]
fn a_weaker_rule_is_reached_only_by_an_approval_that_says_so() {
    let (screen, machine) = with_person();
    machine.pipe(&["vault", "add", "prod/KEY"], "plum-7391").ok();
    stock(&machine, "dev", "A=1");
    allow_runs(&screen, &machine, "prod");
    let before = files(&vault_dir(&machine));
    for line in ["cp prod/KEY dev/", "mv prod/KEY dev/OTHER", "cp prod/ dev/", "mv prod/ dev/"] {
        vault(&machine, line).fails_with(denied_by(THIS_SCREEN));
        assert!(last_dialog(&screen).contains("under a weaker rule"), "{line}");
    }
    vault(&machine, "cp dev/A prod/").fails_with(denied_by(THIS_SCREEN));
    assert_eq!(files(&vault_dir(&machine)), before);
    screen.allow();
    vault(&machine, "cp prod/KEY new/").ok();
    assert_eq!(row(&machine, "new", "KEY")["rule"], "ask");
}

#[test]
fn a_value_that_moved_to_a_stricter_set_leaves_no_way_back_under_the_old_rule() {
    let (screen, machine) = with_person();
    stock(&machine, "dev", "KEY=plum-7391");
    machine.pipe(&["vault", "add", "prod/A"], "fern").ok();
    vault(&machine, "mv dev/KEY prod/").ok();
    assert!(files(&vault_dir(&machine)).keys().all(|path| !path.ends_with("dev/KEY.age")));
    screen.deny();
    vault(&machine, "undo dev/KEY").fails_with(denied_by(THIS_SCREEN));
    screen.allow();
    vault(&machine, "rm prod/KEY").ok();
    vault(&machine, "undo dev/KEY").fails_with(KeeperError::GoneSince("prod/KEY".parse().unwrap()));
    ["undo", "undo"].iter().for_each(|line| _ = vault(&machine, line).ok());
    assert_eq!((exported(&machine, "dev").len(), exported(&machine, "prod").len()), (1, 1));
}

#[test]
fn replacing_takes_force_sheds_no_binding_and_can_be_undone() {
    let machine = Machine::new();
    stock(&machine, "dev", "BOUND=plum-7391\nLOOSE=1");
    stock(&machine, "prod", "BOUND=1\nLOOSE=fern-2280");
    vault(&machine, "bind dev/BOUND dev.example").ok();
    vault(&machine, "bind prod/LOOSE prod.example").ok();
    let before = (exported(&machine, "dev"), exported(&machine, "prod"));
    vault(&machine, "mv dev/ prod/")
        .fails_with(VaultError::Exists(vec!["prod/BOUND".parse().unwrap(), "prod/LOOSE".parse().unwrap()]))
        .exits(1, "--force");
    vault(&machine, "mv dev/ prod/ --force").ok();
    for (name, host) in [("BOUND", "dev.example"), ("LOOSE", "prod.example")] {
        let row = row(&machine, "prod", name);
        assert!(row["binding"].to_string().contains(host) && row["plain"] == false, "{row}");
    }
    assert_eq!(exported(&machine, "prod"), before.0);
    vault(&machine, "undo").ok();
    assert_eq!((exported(&machine, "dev"), exported(&machine, "prod")), before);
}

#[test]
fn a_secret_that_is_added_while_the_dialog_is_up_is_not_lost_with_its_set() {
    let (screen, machine) = with_person();
    machine.pipe(&["vault", "add", "prod/KEY"], "plum").ok();
    screen.hold();
    let moving = machine.spawn(&["vault", "mv", "prod/", "live/"]);
    screen.wait_for_dialogs(1);
    machine.pipe(&["vault", "add", "prod/LATE"], "fern").ok();
    screen.allow();
    moving.finish().fails_with(VaultError::Changed("prod".parse().unwrap()));
    assert_eq!(exported(&machine, "prod").len(), 2);
}

#[test]
fn nothing_is_copied_or_shared_from_a_set_whose_rule_is_tightened_while_the_dialog_is_up() {
    for command in [&["vault", "cp", "prod/", "live/"][..], &["team", "init", "prod", "--name", "ann"]] {
        let ((screen, machine), other) = (with_person(), Screen::new());
        machine.pipe(&["vault", "add", "prod/KEY"], "plum").ok();
        screen.hold();
        let copying = machine.spawn(command);
        screen.wait_for_dialogs(1);
        other.add_reader(true);
        let machine = other.attach(machine);
        machine.run(&["vault", "rule", "prod", "fingerprint"]).ok();
        screen.allow();
        copying.finish().fails_with(VaultError::Changed("prod".parse().unwrap()));
        assert!(!vault_dir(&machine).join("live").exists() && !machine.dir().join(".hush-team").exists());
    }
}

#[test]
fn a_replacement_that_races_a_move_is_not_lost() {
    let file: String = (0..100).map(|number| format!("K{number}=old\n")).collect();
    for _ in 0..6 {
        let machine = Machine::new();
        stock(&machine, "prod", &file);
        let moving = machine.spawn(&["vault", "mv", "prod/", "live/"]);
        let is_stored = machine.pipe(&["vault", "add", "--force", "prod/K0"], "new").0.status.success();
        moving.finish();
        let is_there = ["get prod/K0", "get live/K0"].iter().any(|line| vault(&machine, line).stdout() == "new");
        assert_eq!(is_there, is_stored);
    }
}

#[test]
fn a_moved_set_takes_no_grant_along_and_leaves_none_behind() {
    let (screen, machine) = with_person();
    machine.pipe(&["vault", "add", "prod/KEY"], "plum").ok();
    allow_runs(&screen, &machine, "prod");
    screen.allow();
    vault(&machine, "mv prod/ live/").ok();
    assert_eq!(machine.run(&["approvals", "grants", "--json"]).ok(), "[]\n");
}

#[test]
fn places_that_make_no_sense_are_refused() {
    let machine = Machine::new();
    stock(&machine, "prod", "KEY=plum");
    vault(&machine, "mv prod/KEY prod/").fails_with(KeeperError::SamePlace("prod/KEY".parse().unwrap()));
    vault(&machine, "cp prod/ live").fails_with(KeeperError::SetIntoSecret);
    vault(&machine, "mv prod live").exits(1, "a whole set is written SET/");
    vault(&machine, "mv prod/KEY prod/key").fails_with(VaultError::CaseClash { new: "key".into(), old: "KEY".into() });
    vault(&machine, "mv prod/ PROD/").fails_with(VaultError::SetCaseClash { new: "PROD".into(), old: "prod".into() });
    assert_eq!(listing(&machine).len(), 1);
}
