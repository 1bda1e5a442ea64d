//! Two people work at once.

use hush_keeper::{KeeperError, TeamFormatError};

use crate::office::{Office, PROD, ROTATED};
use crate::support::Machine;
use crate::{assert_says, at};

#[test]
fn different_values_and_a_new_member_merge_with_no_conflict() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod", "dev"]);
    let (cy, dee) = (office.visitor("cy", Machine::new()), office.visitor("dee", Machine::new()));
    ann.set("prod/KEY", ROTATED).ok();
    ann.add(&cy, &["prod"]);
    bob.set("prod/NEW", "bobs-5151-value").ok();
    bob.set("prod/PORT", "9090").ok();
    bob.add(&dee, &["prod"]);
    ann.push();
    bob.merge();
    for person in [&ann, &cy, &dee] {
        person.pull();
        person.open(&["prod"]);
        assert_eq!(person.hush("vault export prod").ok(), bob.hush("vault export prod").ok());
    }
    assert_eq!(
        ["KEY", "NEW", "PORT"].map(|it| cy.get(&format!("prod/{it}")).ok()),
        [ROTATED, "bobs-5151-value", "9090"]
    );
}

#[test]
fn a_conflict_on_one_value_says_how_to_choose() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod"]);
    ann.set("prod/KEY", ROTATED).ok();
    ann.push();
    bob.set("prod/KEY", "bobs-5151-value").ok();
    bob.commit();
    assert_says(&bob.shell("git pull --no-rebase origin main || true").ok(), "CONFLICT");
    let refused = bob.get("prod/KEY");
    refused.fails_with(TeamFormatError::Conflict("sets/prod/KEY.json".into())).exits(1, "git checkout --theirs");
    assert_eq!(bob.get("prod/PORT").ok(), "8080");
    bob.git("checkout --theirs .hush-team/sets/prod/KEY.json");
    assert_eq!(bob.get("prod/KEY").ok(), ROTATED);
}

#[test]
fn a_conflict_on_one_value_does_not_let_a_template_empty_another() {
    let (_office, ann) = Office::open();
    std::fs::write(ann.file("prod/PORT"), "<<<<<<< HEAD\n").unwrap();
    let blanked = KeeperError::Blanked { file: "stdin".into(), names: "KEY".into() };
    ann.pipe("vault import - --set prod --force", "KEY=\nPORT=8080\n").fails_with(blanked);
}

#[test]
fn a_member_who_was_added_during_a_removal_gets_the_new_key_afterwards() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod"]);
    let cy = office.hire(&ann, "cy", &["prod"]);
    let dee = office.visitor("dee", Machine::new());
    cy.add(&dee, &["prod"]);
    cy.push();
    ann.hush("team rm bob").ok();
    ann.set("prod/NEW", ROTATED).ok();
    ann.merge();
    dee.pull();
    dee.open(&["prod"]);
    assert_eq!(dee.get("prod/KEY").ok(), PROD);
    dee.get("prod/NEW").fails_with(TeamFormatError::NoKey(at("prod/NEW")));

    // She can write meanwhile, and not to a key that bob has.
    dee.set("prod/DEES", "dees-6262-value").ok();
    dee.push();
    bob.assert_cannot_open(&dee.dir, "prod/DEES");
    ann.hush("team add dee prod").ok();
    ann.merge();
    dee.pull();
    assert_eq!([dee.get("prod/NEW").ok(), ann.get("prod/DEES").ok()], [ROTATED, "dees-6262-value"]);
}

#[test]
fn after_two_removals_on_two_branches_neither_can_read() {
    let (office, ann) = Office::open();
    let [bob, cy, dee] = ["bob", "cy", "dee"].map(|name| office.hire(&ann, name, &["prod"]));
    cy.pull();
    ann.hush("team rm bob").ok();
    ann.push();
    cy.hush("team rm dee").ok();
    cy.merge();
    assert_eq!(cy.members(), ["ann", "cy"]);
    assert_eq!(cy.hush("team ls").stderr().split("HUSH_TEAM_PIN=").nth(1).unwrap().split(',').count(), 2);
    cy.set("prod/KEY", ROTATED).ok();
    cy.push();
    [bob, dee].iter().for_each(|former| former.assert_cannot_open(&cy.dir, "prod/KEY"));
    ann.pull();
    assert_eq!(ann.get("prod/KEY").ok(), ROTATED);
}

#[test]
fn two_newcomers_of_one_name_are_told_apart() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod"]);
    ann.add(&office.visitor("cy", Machine::new()), &[]);
    ann.push();
    bob.add(&office.visitor("cy", Machine::new()), &[]);
    bob.merge();
    let members = bob.members();
    assert!(members[2].starts_with("cy~") && members[3].starts_with("cy~"), "{members:?}");
    bob.hush(&format!("team rm {}", members[2])).ok();
    assert_eq!(bob.members(), ["ann", "bob", "cy"]);
}
