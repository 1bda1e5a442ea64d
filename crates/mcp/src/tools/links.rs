//! The tools that make, open and ask for links.

use std::path::Path;
use std::time::Duration;

use hush_client::errands::{self, Answered, Ask, AwaitAsk, Create, Created, Reveal, RevealInto};
use hush_client::links::server_in_environment;
use hush_client::run::sets;
use hush_client::{Error, Result};
use hush_keeper::{Binding, Ref, SecretRef, all_names};
use zeroize::Zeroizing;

use crate::McpError;
use crate::arguments::Arguments;
use crate::jobs::{Repeat, Reply, Task};
use crate::ui::Reporter;

const HOW_TO_USE: &str = "To use a secret, call hush_run with the part before the slash in `sets`.";

pub fn create(mut arguments: Arguments) -> Result<Task> {
    let text = arguments.required("secret")?;
    let ttl = arguments.optional("ttl_seconds")?.filter(|&seconds| seconds != 0).map(Duration::from_secs);
    let create = Create { text, ttl, server: server_in_environment()? };
    Ok(Task::new(Repeat::Anew, move |context, reporter| {
        let Created { link, expires_at } = errands::run(context, create)?;
        let about = format!("It opens once, until {expires_at}. Pass on all of it, and do not open it.");
        Ok(reporter.with_notes(format!("{}\n{about}", *link)))
    }))
}

pub fn reveal(mut arguments: Arguments) -> Result<Task> {
    let link: Zeroizing<String> = arguments.required("link")?;
    let save_as: Option<String> = arguments.optional("save_as")?;
    let repeat = Repeat::Rescues(format!("{save_as:?} {}", *link).into());
    let target: Option<Ref> = save_as.map(|name| name.parse()).transpose()?;
    Ok(Task::new(repeat, move |context, reporter| match target {
        None => errands::run(context, Reveal(link)),
        Some(target) => {
            let stored = errands::run(context, RevealInto { link, target })?;
            Ok(reporter.with_notes(format!("Stored {}. {HOW_TO_USE}", all_names(&stored))))
        }
    }))
}

pub fn ask(mut arguments: Arguments, folder: Option<&Path>) -> Result<Task> {
    let given: Vec<String> = arguments.required("names")?;
    let note: String = arguments.optional("note")?.unwrap_or_default();
    let hosts: Vec<String> = arguments.optional("hosts")?.unwrap_or_default();
    let place = arguments.optional::<String>("header")?.map(|name| format!("header:{name}"));
    let binding = (!hosts.is_empty()).then(|| Binding::parse(&hosts, place.as_slice(), &[], &[])).transpose()?;
    let names = given.iter().map(|name| Ok(name.parse()?)).collect::<Result<Vec<SecretRef>>>()?;
    if let (Some(folder), Some((_, bare))) = (folder, given.iter().zip(&names).find(|(it, _)| !it.contains('/'))) {
        check_is_used(bare, folder)?;
    }
    let (label, server) = (all_names(&names), server_in_environment()?);
    let ask = Ask { names, note, ttl: None, server, binding, wait: true };
    let task = Task::new(Repeat::Outlasts(format!("{folder:?} {label}")), |context, reporter| {
        Ok(answered(errands::run(context, ask)?, reporter))
    });
    Ok(task.listed_as(&format!("ask for {label}")))
}

/// A bare name means the default set, which a project with a `.hush.toml` may never look at.
fn check_is_used(bare: &SecretRef, folder: &Path) -> Result<()> {
    match sets::of_project(folder) {
        Ok(Some(used)) if !sets::local(&used).contains(&bare.set) => {
            let unused = McpError::UnusedSet { at: bare.clone(), used: all_names(&used) };
            Err(Error::from(unused).hint(sets::instead_of(&Ref::Secret(bare.clone()), &used)))
        }
        _ => Ok(()),
    }
}

/// Waits for an ask that another process made, by the handle that `hush_list` shows.
pub fn await_ask(handle: String) -> Task {
    Task::new(Repeat::Outlasts(handle.clone()), |context, reporter| {
        Ok(answered(errands::run(context, AwaitAsk(handle))?, reporter))
    })
}

fn answered(Answered { stored, missing }: Answered, reporter: &Reporter) -> Reply {
    let missing = match &missing[..] {
        [] => String::new(),
        names => format!(" Still missing, since the person left them out: {}.", all_names(names)),
    };
    reporter.with_notes(format!("Stored {}.{missing} {HOW_TO_USE}", all_names(&stored)))
}
