//! Editing a set as a `.env` file.

use std::collections::{BTreeMap, BTreeSet};

use hush_base::{Context, Result};
use hush_keeper::envfile::{self, Doubt, Parsed, Warning};
use hush_keeper::operations::{BeginEdit, NewValue, ReceiveAside, Received, Reservation, SaveEdit};
use hush_keeper::{Secret, SecretName, SecretRef, SetName, names};
use zeroize::Zeroizing;

use crate::ClientError;
use crate::perform;

/// Starts each line that hush writes for the person.
const OURS: &str = "# hush: ";

/// Lets a person change a file. Even where it fails, the file is as they last saved it.
pub type Editor<'a> = &'a mut dyn FnMut(&mut Zeroizing<Vec<u8>>) -> Result<()>;

#[derive(Default)]
pub struct Edited {
    pub added: Vec<SecretName>,
    pub changed: Vec<SecretName>,
    pub removed: Vec<SecretName>,
    /// Those added or changed that are not masked.
    pub plain: Vec<SecretName>,
}

/// Passes the rule of `set` once, has a person edit it, and stores what they changed. A file that cannot be read goes
/// back to them. One that cannot be stored in the end is kept in the vault, under the set's rule.
pub fn edit(context: &Context, set: &SetName, editor: Editor) -> Result<Edited> {
    let (secrets, reservation) = perform(context, BeginEdit(set.clone()))?;
    let (lines, left_out) = envfile::draft(&secrets);
    let before = envfile::parse(&lines)
        .map_err(|cause| ClientError::NotEditable { set: set.clone(), cause: cause.to_string() })?;
    let mut heading =
        format!("the set {set}. Save and quit to store it; a deleted line removes its name. Comments are not kept");
    if !left_out.is_empty() {
        heading += &format!("\n{OURS}not shown, since no such file can hold them: {}", names(&left_out));
    }

    let first = headed(&heading, &lines);
    let mut file = first.clone();
    let outcome = editor(&mut file).and_then(|()| {
        let after = until_readable(&mut file, &before, editor)?;
        save(context, set, (&before, &after), reservation.clone())
    });
    let Err(error) = &outcome else { return outcome };
    if file == first {
        return outcome;
    }
    // On a full disk, the editor holds the only copy.
    let kept = keep_aside(context, set, &file, &reservation).or_else(|cause| {
        file = headed(&format!("{}. Put that right or copy this text, and then quit", cause.cause()), &file);
        editor(&mut file).and_then(|()| keep_aside(context, set, &file, &reservation)).map_err(|_| cause)
    });
    Err(error.clone().hint(match kept {
        Ok(at) => format!("{set} is as it was, and your text is kept in the vault: hush vault get {at}"),
        Err(cause) => format!("{set} is as it was, and your text could not be kept: {}", cause.cause()),
    }))
}

/// Hands `file` back to the person with its mistake at the top, for as long as they go on changing it.
fn until_readable(file: &mut Zeroizing<Vec<u8>>, before: &Parsed, editor: Editor) -> Result<Parsed> {
    loop {
        let problem = match read(file, before) {
            Ok(after) => return Ok(after),
            // Its line is counted again, under the heading.
            Err(problem) => read(&headed("", file), before).err().unwrap_or(problem),
        };
        let shown = headed(&format!("{problem}. Correct it, or quit without saving"), file);
        file.clone_from(&shown);
        editor(file)?;
        if *file == shown {
            return Err(ClientError::BadEdit(problem.to_string()).into());
        }
    }
}

/// The values of `file`, or what is wrong with it. A reference that has lost its source would be stored as its own text.
fn read(file: &[u8], before: &Parsed) -> Result<Parsed, String> {
    let after = envfile::parse(file).map_err(|problem| problem.to_string())?;
    let holders: BTreeSet<_> =
        before.secrets.iter().filter(|it| !it.references.is_empty()).map(|it| &it.name).collect();
    let dangling = after.warnings.iter().find_map(|warning| match warning {
        Warning::Value { name, line, doubt: Doubt::KeptBraces } if holders.contains(name) => {
            Some(format!("line {line}: {name} refers to a name that no earlier line defines"))
        }
        _ => None,
    });
    dangling.map_or(Ok(after), Err)
}

fn save(
    context: &Context,
    set: &SetName,
    (before, after): (&Parsed, &Parsed),
    reservation: Reservation,
) -> Result<Edited> {
    if after.secrets.is_empty() && !before.secrets.is_empty() {
        context.ui.note(&format!("the file was left empty, which cancels; to remove it all: hush vault rm {set}/"));
        return Ok(Edited::default());
    }
    let old: BTreeMap<_, _> = before.secrets.iter().map(|it| (&it.name, it)).collect();
    let kept: BTreeSet<_> = after.secrets.iter().map(|it| &it.name).collect();
    let removed: Vec<_> = old.keys().filter(|name| !kept.contains(*name)).map(|&name| name.clone()).collect();
    let differs = |new: &&Secret| {
        old.get(&new.name).is_none_or(|old| (&old.value, &old.references) != (&new.value, &new.references))
    };
    let values: Vec<_> = after.secrets.iter().filter(differs).cloned().map(NewValue::from).collect();
    let touched: BTreeSet<_> = values.iter().map(|it| &it.name).collect();
    for warning in &after.warnings {
        match warning {
            Warning::Value { doubt: Doubt::FilledIn { .. }, .. } | Warning::NotForShells(_) => {}
            Warning::Value { name, .. } if !touched.contains(name) => {}
            _ => context.ui.note(&warning.to_string()),
        }
    }
    if values.is_empty() && removed.is_empty() {
        return Ok(Edited::default());
    }
    let (changed, added) = values.iter().map(|it| it.name.clone()).partition(|name| old.contains_key(name));
    let plain = perform(context, SaveEdit { set: set.clone(), values, removed: removed.clone(), reservation })?;
    Ok(Edited { added, changed, removed, plain })
}

/// `file` with `heading` in place of the one that it had.
fn headed(heading: &str, file: &[u8]) -> Zeroizing<Vec<u8>> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let first_line =
        file.split_inclusive(|&byte| byte == b'\n').next().filter(|line| line.starts_with(OURS.as_bytes()));
    Zeroizing::new([OURS.as_bytes(), heading.as_bytes(), b"\n", &file[first_line.map_or(0, <[u8]>::len)..]].concat())
}

/// Keeps what was typed, and says where.
fn keep_aside(context: &Context, set: &SetName, file: &[u8], reservation: &Reservation) -> Result<SecretRef> {
    let at = SecretRef { set: set.clone(), name: SecretName::resembling(&format!("{set}.env"), 1) };
    let value = Received { at, value: file.to_vec().into(), plain: false };
    // Not even Ctrl-C is a reason to lose it.
    let context = Context { cancel: Default::default(), ..context.clone() };
    perform(&context, ReceiveAside { reservation: reservation.clone(), value })
}
