//! `hush vault history`, `undo` and `rm --purge`.

use hush_approvals::THIS_SCREEN;
use hush_keeper::{KeeperError, VaultError};
use serde_json::{Value, json};

use crate::support::{Machine, denied_by};
use crate::{
    assert_not_on_disk, exported, files, last_dialog, listing, row, stock, values, vault, vault_dir, with_person,
};

fn history(machine: &Machine, of: &str) -> Vec<Value> {
    serde_json::from_str(&vault(machine, format!("history --json {of}").trim()).ok()).unwrap()
}

fn kept_values(machine: &Machine) -> usize {
    files(&vault_dir(machine).join(".history")).keys().filter(|path| path.extension().unwrap() == "age").count()
}

#[test]
fn importing_staging_over_prod_names_what_differs_and_is_undone_whole() {
    let (screen, machine) = with_person();
    machine.pipe(&["vault", "import", "-", "--set", "prod"], "KEY=plum-7391\nSAME=sage-4410\nOWN=1").ok();
    std::fs::write(machine.dir().join("staging.env"), "KEY=fern-2280\nSAME=sage-4410\nNEW=1").unwrap();
    vault(&machine, "import staging.env --set prod --force").exits(0, "stored 2 in prod: KEY, NEW\n");
    let dialog = last_dialog(&screen);
    assert!(
        dialog.contains("from staging.env")
            && dialog.contains("1 stored value differs: KEY")
            && !dialog.contains("SAME"),
        "{dialog}"
    );
    let last = &history(&machine, "")[0];
    assert_eq!((&last["replaced"], &last["added"]), (&json!(["prod/KEY"]), &json!(["prod/NEW"])));
    assert_not_on_disk(&machine, "plum-7391");

    screen.deny();
    vault(&machine, "undo").fails_with(denied_by(THIS_SCREEN));
    assert!(last_dialog(&screen).contains("Replaces: prod/KEY Removes: prod/NEW"));
    screen.allow();
    vault(&machine, "undo").ok();
    assert_eq!(exported(&machine, "prod"), values(&[("KEY", "plum-7391"), ("OWN", "1"), ("SAME", "sage-4410")]));
}

#[test]
fn a_right_guess_is_asked_about_and_refused_as_a_wrong_one_is() {
    let (screen, machine) = with_person();
    machine.pipe(&["vault", "add", "prod/PIN"], "7391").ok();
    screen.deny();
    let told = ["PIN=7391", "PIN=1111"].map(|guess| {
        let refused = machine.pipe(&["vault", "import", "-", "--set", "prod", "--force"], guess).exits(4, "").stderr();
        (refused + &machine.run(&["log", "-n", "1"]).ok()).replace(|it: char| it.is_ascii_digit(), "")
    });
    assert!(told[0] == told[1] && screen.shown().len() == 2, "{told:?}");
}

#[test]
fn each_undo_goes_further_back_and_can_be_undone_itself() {
    let machine = Machine::new();
    ["A=one\nB=one", "A=two\nB=two", "A=three"].iter().for_each(|file| stock(&machine, "prod", file));
    let after = |line, a, b| {
        vault(&machine, line).ok();
        assert_eq!(exported(&machine, "prod"), values(&[("A", a), ("B", b)]), "{line}");
    };
    after("undo prod/B", "three", "one");
    after("undo", "two", "one");
    after("undo", "one", "one");
    after("undo --change 5", "three", "one");
    assert_eq!(history(&machine, "prod/B").len(), 2);
    vault(&machine, "undo --change 5").fails_with(KeeperError::NothingToUndo);
    vault(&machine, "undo other/").fails_with(KeeperError::NothingToUndo);
}

#[test]
fn a_removed_set_comes_back_with_its_rule_marks_bindings_and_dates() {
    let machine = Machine::new().with_clock("-3d");
    stock(&machine, "prod", "KEY=plum-7391\nPORT=80\nURL=x://${KEY}");
    for line in ["bind prod/KEY api.example", "mark prod/URL file", "rule prod ask"] {
        vault(&machine, line).ok();
    }
    let before = listing(&machine);
    machine.set_clock("+0");
    vault(&machine, "rm prod/").ok();
    assert!(listing(&machine).is_empty());
    vault(&machine, "undo").ok();
    assert_eq!(listing(&machine), before);
    machine.pipe(&["vault", "add", "prod/NEW"], "fern").ok();
    assert!(row(&machine, "prod", "NEW")["changed"].as_str() > row(&machine, "prod", "KEY")["changed"].as_str());
}

#[test]
fn an_old_value_is_under_the_rule_that_it_had_the_present_one_and_the_one_at_removal() {
    let (screen, machine) = with_person();
    let refused_then = |line: &str| {
        screen.deny();
        ["undo --change 2", "rm --purge prod/KEY"]
            .iter()
            .for_each(|line| _ = vault(&machine, line).fails_with(denied_by(THIS_SCREEN)));
        screen.allow();
        vault(&machine, line).ok();
    };
    ["KEY=one", "KEY=two"].iter().for_each(|file| stock(&machine, "prod", file));
    vault(&machine, "rule prod ask").ok();
    refused_then("rm prod/");
    refused_then("ls");
    stock(&machine, "prod", "OTHER=1");
    refused_then("undo --change 2");
    assert!(last_dialog(&screen).contains("these values had the rule ask, and that of prod is open"));
    assert_eq!(exported(&machine, "prod")["KEY"], "one");
}

#[test]
fn an_old_value_follows_its_sets_rule_under_a_new_name() {
    let (screen, machine) = with_person();
    ["KEY=one", "KEY=two"].iter().for_each(|file| stock(&machine, "dev", file));
    for line in ["mv dev/ stage/", "mv stage/ prod/", "rule prod ask"] {
        vault(&machine, line).ok();
    }
    screen.deny();
    vault(&machine, "undo --change 2").fails_with(denied_by(THIS_SCREEN));
}

#[test]
fn an_undo_brings_back_no_looser_mark() {
    let machine = Machine::new();
    ["A=1\nKEY=plum-7391", "A=2\nKEY=fern-2280"].iter().for_each(|file| stock(&machine, "prod", file));
    for line in ["mark prod/A secret", "bind prod/KEY api.example", "undo"] {
        vault(&machine, line).ok();
    }
    assert!(row(&machine, "prod", "A")["plain"] == false && !row(&machine, "prod", "KEY")["binding"].is_null());
}

#[test]
fn a_purge_leaves_no_earlier_value_nor_one_that_held_it() {
    let machine = Machine::new();
    ["KEY=one\nURL=x://${KEY}\nOTHER=one", "KEY=two\nURL=x://${KEY}\nOTHER=two"]
        .iter()
        .for_each(|file| stock(&machine, "prod", file));
    vault(&machine, "rm prod/KEY").ok();
    vault(&machine, "rm --purge prod/KEY").exits(0, "still part of URL");
    assert!(history(&machine, "prod/KEY").is_empty() && kept_values(&machine) == 1);
    vault(&machine, "rm --purge prod/").ok();
    assert!(history(&machine, "").is_empty() && kept_values(&machine) == 0 && listing(&machine).is_empty());
    vault(&machine, "rm --purge prod/").fails_with(VaultError::NoSet("prod".parse().unwrap()));
}

#[test]
fn a_purge_reaches_earlier_names_and_what_held_it_through_another() {
    let machine = Machine::new();
    for key in ["one", "two"] {
        stock(&machine, "dev", &format!("KEY={key}\nURL=x://${{KEY}}\nALL=<${{URL}}>\nOTHER={key}"));
    }
    for line in ["mv dev/KEY dev/TOKEN", "mv dev/ stage/", "mv stage/ prod/", "rm --purge prod/TOKEN"] {
        vault(&machine, line).ok();
    }
    let kept = files(&vault_dir(&machine).join(".history"));
    assert!(kept_values(&machine) == 1 && kept.keys().any(|path| path.ends_with("dev/OTHER.age")), "{:?}", kept.keys());
    vault(&machine, "rm --purge prod/").ok();
    assert!(history(&machine, "").is_empty() && kept_values(&machine) == 0);
}

#[test]
fn a_purge_names_an_earlier_name_and_passes_the_rule_of_its_set() {
    let (screen, machine) = with_person();
    ["KEY=one", "KEY=two"].iter().for_each(|file| stock(&machine, "prod", file));
    stock(&machine, "dev", "A=1");
    ["mv prod/KEY dev/", "rule prod ask"].iter().for_each(|line| _ = vault(&machine, line).ok());
    screen.deny();
    vault(&machine, "rm --purge dev/KEY").fails_with(denied_by(THIS_SCREEN));
    assert!(last_dialog(&screen).contains("when it was prod/KEY") && kept_values(&machine) == 1);
}

#[test]
fn history_lasts_thirty_days_and_follows_a_new_key() {
    let machine = Machine::new().with_clock("+0");
    ["A=one", "A=two", "A=three"].iter().for_each(|file| stock(&machine, "prod", file));
    vault(&machine, "protect --off").ok();
    machine.set_clock("+29d");
    vault(&machine, "undo").ok();
    assert_eq!(exported(&machine, "prod")["A"], "two");
    machine.set_clock("+31d");
    vault(&machine, "undo").fails_with(KeeperError::NothingToUndo);
    stock(&machine, "other", "B=1");
    assert_eq!(kept_values(&machine), 1, "only what the undo replaced is left");
}
