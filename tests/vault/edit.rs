//! `hush vault edit`. Each editor is a shell script, with the file as `$1`.

use std::fs;
use std::path::Path;

use hush_approvals::THIS_SCREEN;
use hush_cli::CliError;

use crate::support::terminal::Terminal;
use crate::support::{Finished, Machine, Running, denied_by, eventually, finish};
use crate::{Values, add, exported, row, stock, values, vault, with_person};

fn editing(machine: &Machine, script: &str) -> std::process::Command {
    fs::write(machine.dir().join("my editor"), format!("echo \"$1\" > path\n{script}")).unwrap();
    let mut command = machine.command(&["vault", "edit", "prod"]);
    command.env("EDITOR", "sh 'my editor'");
    command
}

fn edit(machine: &Machine, script: &str) -> Finished {
    let finished = finish(&mut editing(machine, script), b"");
    assert!(!has_folder(machine));
    finished
}

fn has_folder(machine: &Machine) -> bool {
    fs::read_to_string(machine.dir().join("path")).is_ok_and(|file| Path::new(file.trim()).parent().unwrap().exists())
}

fn stocked() -> (Machine, Values) {
    let machine = Machine::new();
    stock(&machine, "prod", "A=plum\nB=fern");
    (machine, values(&[("A", "plum"), ("B", "fern")]))
}

#[test]
fn one_approval_covers_changing_adding_and_removing() {
    let (screen, machine) = with_person();
    stock(&machine, "prod", "KEY=plum-7391\nOLD=1\nPORT=80");
    ["bind prod/KEY api.example", "rule prod ask"].iter().for_each(|line| _ = vault(&machine, line).ok());
    screen.deny();
    edit(&machine, "touch started").fails_with(denied_by(THIS_SCREEN));
    assert!(!machine.dir().join("started").exists());

    screen.allow();
    let script = "stat -c %a $1 $(dirname $1); touch $1.swp; sed -i -e s/plum/fern/ -e s/^OLD=.*/NEW_TOKEN=moss/ -e 's/$/\\r/' $1";
    assert_eq!(edit(&machine, script).ok(), "600\n700\n");
    assert_eq!(screen.shown().len(), 2);
    assert_eq!(exported(&machine, "prod"), values(&[("KEY", "fern-7391"), ("NEW_TOKEN", "moss"), ("PORT", "80")]));
    assert!(!row(&machine, "prod", "KEY")["binding"].is_null() && row(&machine, "prod", "NEW_TOKEN")["plain"] == false);
}

#[test]
fn vi_works_on_a_terminal() {
    let (machine, _) = stocked();
    let terminal = Terminal::start(&machine.command(&["vault", "edit", "prod"]));
    terminal.answer("fern", ":%s/plum/moss/\r:wq");
    assert!(terminal.finish().0.success());
    assert_eq!(exported(&machine, "prod")["A"], "moss");
}

#[test]
fn values_that_are_not_touched_stay_byte_for_byte() {
    let (machine, _) = stocked();
    let awkward: [&[u8]; 5] = [b"it's \"x\" \\n\nmore\n", b"'$(x)' `y` ${A}", b"a\r\nb\r\n", b"\xff\0", b"$\r$"];
    awkward.iter().enumerate().for_each(|(number, value)| add(&machine, &format!("prod/V{number}"), value));
    assert!(
        edit(&machine, "cat $1; sed -i s/plum/moss/ $1")
            .exits(0, "changed: A\n")
            .stdout()
            .contains("hold them: V3, V4")
    );
    for (number, value) in awkward.iter().enumerate() {
        assert_eq!(vault(&machine, &format!("get prod/V{number}")).0.stdout, *value);
    }
}

#[test]
fn a_mistake_goes_back_to_the_editor_with_all_that_was_typed() {
    let (machine, _) = stocked();
    let script = "if grep -q C: $1; then head -1 $1; sed -n 4p $1; sed -i s/C:/C=/ $1; else sed -i s/plum/moss/ $1; echo C:sage >> $1; fi";
    let shown = edit(&machine, script).ok();
    assert!(shown.starts_with("# hush: line 4: expected NAME=value") && shown.ends_with("\nC:sage\n"), "{shown}");
    assert_eq!(exported(&machine, "prod"), values(&[("A", "moss"), ("B", "fern"), ("C", "sage")]));
}

#[test]
fn text_that_cannot_be_stored_is_kept_in_the_vault() {
    let gives_up = "grep -q sage $1 || echo 'C=\"sage' >> $1";
    let is_overtaken = "sed -i s/plum/sage/ $1; printf dill | hush vault add -f prod/A";
    for (script, a) in [(gives_up, "plum"), (is_overtaken, "dill")] {
        let (machine, _) = stocked();
        assert!(!edit(&machine, script).exits(1, "hush vault get inbox/prod.env").stderr().contains("sage"));
        assert_eq!(exported(&machine, "prod"), values(&[("A", a), ("B", "fern")]));
        vault(&machine, "rule inbox open").ok();
        assert!(vault(&machine, "get inbox/prod.env").ok().contains("sage"));
    }
}

#[test]
fn text_that_cannot_even_be_kept_goes_back_to_the_editor() {
    let (machine, before) = stocked();
    let script = r#"if grep -q 'Put that right' $1; then rm .hush/vault; mv aside .hush/vault
        else echo C=moss >>$1; mv .hush/vault aside; touch .hush/vault; fi"#;
    edit(&machine, script).exits(1, "hush vault get inbox/prod.env");
    assert_eq!(exported(&machine, "prod"), before);
    vault(&machine, "rule inbox open").ok();
    assert!(vault(&machine, "get inbox/prod.env").ok().contains("C=moss"));
}

#[test]
fn an_editor_that_fails_or_leaves_nothing_changes_nothing() {
    let (machine, before) = stocked();
    edit(&machine, "exit 1").exits(4, "the editor ended");
    edit(&machine, "echo C=1 >> $1; exit 1").exits(4, "your text is kept");
    edit(&machine, ": > $1").exits(0, "left empty");
    edit(&machine, "true").exits(0, "--wait");
    finish(machine.command(&["vault", "edit", "prod"]).env("VISUAL", "no-such-editor"), b"")
        .fails_with(CliError::NoEditor);
    assert_eq!(exported(&machine, "prod"), before);
}

#[test]
fn the_file_is_gone_after_kill_9() {
    let (machine, before) = stocked();
    let mut running = Running::start(editing(&machine, "echo open; read -r line").stdin(std::process::Stdio::piped()));
    running.stdout.wait_for("open");
    assert!(has_folder(&machine));
    running.child.kill().unwrap();
    eventually("the folder to go", || !has_folder(&machine));
    assert_eq!(exported(&machine, "prod"), before);
}

#[test]
fn references_are_shown_kept_and_never_left_dangling() {
    let machine = Machine::new();
    stock(&machine, "prod", "PASSWORD=plum\nA_URL=x://${PASSWORD}@db\nNOTE=hello");
    vault(&machine, "mark prod/NOTE plain").ok();
    edit(&machine, "sed -i -e s/plum/fern/ -e /^NOTE/d $1; echo 'NOTE=${PASSWORD}' >> $1").ok();
    assert_eq!(row(&machine, "prod", "NOTE")["plain"], false);
    edit(&machine, "sed -i /^PASSWORD/d $1").exits(1, "refers to a name that no earlier line defines");
    machine.pipe(&["vault", "add", "-f", "prod/PASSWORD"], "moss").ok();
    assert_eq!(exported(&machine, "prod"), values(&[("A_URL", "x://moss@db"), ("NOTE", "moss"), ("PASSWORD", "moss")]));
}
