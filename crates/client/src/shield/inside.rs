//! A command that is run from inside a shield. It stays there, with stand-ins.

use std::env;

use hush_base::{Context, Result};
use hush_run::{Launch, Variable};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::Session;
use super::provisions::plain;
use crate::ClientError;
use crate::errands::{self, Errand};
use crate::links;
use crate::run::sets::{self, ChosenBy};
use crate::run::{Failure, RunRequest, settings};

/// What the shield gives its command, and the keys that it has been allowed since. A host may have kept those variables
/// from its MCP server.
#[derive(Serialize, Deserialize)]
pub struct Supply;

#[derive(Serialize, Deserialize)]
pub struct Supplied {
    sets: Vec<String>,
    values: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct Value {
    name: String,
    value: Zeroizing<Vec<u8>>,
    masked: bool,
    as_file: bool,
    /// Otherwise it leads clients to the proxy, and the caller may have added to it.
    is_from_a_set: bool,
}

impl Errand for Supply {
    type Output = Supplied;
    const USES_SETS: bool = true;

    fn perform(self, context: &Context, shield: Option<&Session>) -> Result<Supplied> {
        let shield = shield.ok_or(ClientError::NotInShield)?;
        links::pick_up_answers(context, &sets::local(&shield.sets));
        shield.admit_new_keys(context, &[], None);
        let value = |Variable { name, value, masked, as_file }| Value {
            is_from_a_set: shield.provides(&name),
            name,
            value,
            masked,
            as_file,
        };
        let sets = shield.sets.iter().map(ToString::to_string).collect();
        Ok(Supplied { sets, values: shield.environment().0.into_iter().map(value).collect() })
    }
}

/// The command with the shield's variables, if that has the sets which it wants.
pub(crate) fn job_inside(context: &Context, request: &RunRequest, masked: bool) -> Result<Launch, Failure> {
    let launch = request.launch(context)?;
    let (wanted, chosen_by) = sets::choose(&request.sets, &launch.dir)?;
    let Supplied { sets, values } = errands::run(context, Supply)?;
    let missing = wanted.iter().map(ToString::to_string).find(|set| !sets.contains(set));
    if let Some(set) = missing.filter(|_| chosen_by != ChosenBy::Default) {
        return Err(ClientError::SetNotInShield(set.to_string()).into());
    }
    if request.env_file {
        return Err(ClientError::EnvFileInShield.into());
    }
    if request.files.iter().any(|name| !values.iter().any(|it| it.is_from_a_set && it.name == *name)) {
        return Err(ClientError::FileNotInShield.into());
    }
    let settings = settings::parse(&request.settings)?;
    let settings: Vec<_> = settings.into_iter().map(|(name, value)| plain(name.as_str(), value)).collect();
    let needed = values.into_iter().filter(|it| it.is_from_a_set || env::var_os(&it.name).is_none());
    let needed: Vec<_> = needed.filter(|it| settings.iter().all(|setting| setting.name != it.name)).collect();
    let variable = |it: Value| Variable {
        masked: masked && it.masked,
        as_file: it.as_file || request.files.contains(&it.name),
        name: it.name,
        value: it.value,
    };
    Ok(Launch { variables: needed.into_iter().map(variable).chain(settings).collect(), ..launch })
}
