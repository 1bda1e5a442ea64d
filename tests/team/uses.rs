//! A team's set, wherever a set of the vault works.

use std::fs;

use hush_keeper::{KeeperError, TeamError, VaultError};

use crate::office::{DEV, Office, PROD, ROTATED};
use crate::support::Server;
use crate::{assert_says, at};

#[test]
fn values_marks_and_bindings_reach_the_other_members() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod", "dev"]);
    fs::write(ann.dir.join(".hush.toml"), "sets = [\"dev\", \"prod\"]\n").unwrap();
    ann.pipe(
        "vault import - --set prod",
        "CERT=\"one\ntwo-3141-lines\"\nDEBUG=true\nGITHUB_TOKEN=ghp_0123456789abcdefghijABCDEFGHIJ012345\n",
    )
    .ok();
    ann.pipe("vault add prod/KEY", ROTATED).fails_with(VaultError::Exists(vec![at("prod/KEY")]));
    ann.pipe("vault add prod/key", ROTATED).fails_with(VaultError::CaseClash { new: "key".into(), old: "KEY".into() });
    ann.hush("vault mark prod/CERT file").ok();
    ann.hush("vault rm prod/PORT").ok();
    ann.push();

    bob.pull();
    let run = bob.shell("hush run -- sh -c 'echo $KEY $TOKEN $DEBUG $PORT; wc -l <$CERT'");
    assert_eq!(run.ok(), "[hush:KEY] [hush:TOKEN] true\n1\n");
    let shielded = bob.shell("hush shield -- sh -c 'echo ${KEY-unset} $GITHUB_TOKEN'");
    shielded.exits(0, "prod/GITHUB_TOKEN, signed by ann, is now bound to");
    assert!(shielded.stdout().starts_with("unset ghp_") && !shielded.stdout().contains("0123456789"));
}

#[test]
fn an_answer_goes_to_the_set_that_was_asked_for_wherever_it_is_collected() {
    let (server, (office, ann)) = (Server::start(&[]), Office::open());
    let bob = office.visitor("bob", server.user());
    ann.add(&bob, &[]);
    ann.push();
    bob.pull();
    bob.open(&["prod"]);
    let for_team = bob.hush("ask prod/ASKED --no-wait").ok();
    let for_vault = bob.machine.run(&["ask", "dev/OWN", "--no-wait"]).ok();
    server.user().pipe(&["send", "--to", for_team.trim()], ROTATED).ok();
    bob.machine.run(&["links", "collect"]).exits(0, "stored prod/ASKED");
    server.user().pipe(&["send", "--to", for_vault.trim()], DEV).ok();
    bob.hush("links collect").exits(0, "stored dev/OWN");
    assert_eq!(bob.git("status --porcelain"), "?? .hush-team/sets/prod/ASKED.json\n");

    let link = bob.hush("send --from prod/KEY").ok();
    bob.hush(&format!("open {} --save prod/COPY", link.trim())).ok();
    bob.push();
    ann.pull();
    assert_eq!([ann.get("prod/ASKED").ok(), ann.get("prod/COPY").ok()], [ROTATED, PROD]);

    // The folder has gone by the time of the answer.
    let link = bob.hush("ask prod/LATE --no-wait").ok();
    server.user().pipe(&["send", "--to", link.trim()], ROTATED).ok();
    fs::remove_dir_all(bob.folder()).unwrap();
    bob.hush("links collect").exits(0, "inbox/LATE");
}

#[test]
fn it_is_edited_copied_and_compared_and_its_references_stay_live() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod", "dev"]);
    ann.pipe("vault import - --set dev", &format!("DB_PASSWORD={PROD}\nDB_DSN=app:${{DB_PASSWORD}}@db\n")).ok();
    ann.shell("EDITOR='sed -i -e /^PORT/d -e s/7391/0000/' hush vault edit prod").ok();
    ann.hush("vault cp dev/TOKEN prod/").ok();
    ann.hush("vault undo").fails_with(TeamError::UndoneByGit);
    ann.push();

    bob.pull();
    bob.set("dev/DB_PASSWORD", ROTATED).ok();
    assert_eq!(bob.get("dev/DB_DSN").ok(), format!("app:{ROTATED}@db"));
    assert_eq!([bob.get("prod/KEY").ok(), bob.get("prod/TOKEN").ok()], ["plum-0000-fern", DEV]);
    bob.get("prod/PORT").fails_with(VaultError::NoSecret(at("prod/PORT")));
    assert_says(&bob.hush("vault diff dev prod").stdout(), "DB_PASSWORD");
    bob.hush("vault cp prod/ mine/").ok();
    assert_eq!(bob.machine.run(&["vault", "get", "mine/TOKEN"]).ok(), DEV);
}

#[test]
fn it_can_be_edited_compared_and_copied_but_only_git_takes_a_change_back() {
    let (office, ann) = Office::open();
    let bob = office.hire(&ann, "bob", &["prod"]);
    ann.shell(r#"EDITOR='sed -i -e "\$aURL=x://\${KEY}" -e /^PORT/d' hush vault edit prod"#).ok();
    ann.hush("vault cp prod/ own/").ok();
    ann.hush("vault diff prod own").exits(0, "are the same");
    ann.hush("vault cp dev/TOKEN prod/").ok();
    let prod = || "prod".parse().unwrap();
    ann.hush("vault mv prod/KEY own/OTHER").fails_with(KeeperError::OnlyCopiedForTeams(prod()));
    ann.hush("vault rm --purge prod/KEY").fails_with(KeeperError::NotPurgedForTeams(prod()));
    ann.push();

    bob.pull();
    bob.set("prod/KEY", ROTATED).ok();
    assert_eq!([bob.get("prod/URL").ok(), bob.get("prod/TOKEN").ok()], [format!("x://{ROTATED}"), DEV.into()]);
    bob.get("prod/PORT").fails_with(VaultError::NoSecret(at("prod/PORT")));
}
