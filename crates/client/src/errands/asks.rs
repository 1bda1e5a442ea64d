//! Asking a person for secrets, which go into the vault and never to the agent.

use std::time::Duration;

use hush_base::{Context, Result};
use hush_keeper::operations::Bind;
use hush_keeper::{Binding, Ref, SecretRef};
use hush_proto::BaseUrl;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::{Errand, Survey};
use crate::links::{self, AskOptions, Asked, Received};
use crate::shield::Session;
use crate::{ClientError, perform, vault};

/// Shows its link through the `Ui`.
#[derive(Serialize, Deserialize)]
pub struct Ask {
    pub names: Vec<SecretRef>,
    pub note: String,
    pub ttl: Option<Duration>,
    /// The configured one, if not given.
    pub server: Option<BaseUrl>,
    /// For the values that hush does not know the hosts of, if a person agrees once they have come.
    pub binding: Option<Binding>,
    pub wait: bool,
}

/// Waits for an ask that another process made, by its handle.
#[derive(Serialize, Deserialize)]
pub struct AwaitAsk(pub String);

#[derive(Default, Serialize, Deserialize)]
pub struct Answered {
    pub stored: Vec<String>,
    /// What the person left out.
    pub missing: Vec<String>,
}

impl Errand for Ask {
    type Output = Answered;
    const USES_SETS: bool = true;

    fn perform(self, context: &Context, shield: Option<&Session>) -> Result<Answered> {
        let Self { names, note, ttl, server, binding, wait } = self;
        if names.is_empty() {
            return Err(ClientError::NothingAsked.into());
        }
        if binding.as_ref().is_some_and(|binding| !binding.allow().is_empty()) {
            return Err(ClientError::AskAllowsRequests.into());
        }
        if let Some(shield) = shield {
            names.iter().try_for_each(|name| shield.check_has(&Ref::Secret(name.clone())))?;
        }
        let Asked { sent, key } = links::ask(context, &names, AskOptions { note, ttl, server, force: false })?;
        context.ui.ask_link(sent.link.expose_secret());
        if !wait {
            return Ok(Answered::default());
        }
        take_in(context, shield, links::await_answer(context, &sent.handle, Some(key), None)?.received, binding)
    }
}

impl Errand for AwaitAsk {
    type Output = Answered;

    fn perform(self, context: &Context, shield: Option<&Session>) -> Result<Answered> {
        if Survey.perform(context, shield)?.asks.iter().all(|(handle, _)| *handle != self.0) {
            return Err(ClientError::NothingPending.into());
        }
        take_in(context, shield, links::await_answer(context, &self.0, None, None)?.received, None)
    }
}

/// Makes what has been stored usable. It is stored whatever happens here, so a failure costs only a note.
fn take_in(
    context: &Context,
    shield: Option<&Session>,
    received: Received,
    binding: Option<Binding>,
) -> Result<Answered> {
    let Received { stored, missing } = received;
    let arrived = stored.iter().map(|at| at.parse()).collect::<Result<Vec<SecretRef>, _>>()?;
    match (shield, binding) {
        (Some(shield), binding) => shield.admit_new_keys(context, &arrived, binding),
        (None, Some(binding)) => {
            if let Err(error) = arrived.into_iter().try_for_each(|at| bind_if_unbound(context, at, &binding)) {
                context.ui.note(&format!("not bound to its hosts: {error}"));
            }
        }
        (None, None) => {}
    }
    Ok(Answered { stored, missing })
}

fn bind_if_unbound(context: &Context, at: SecretRef, binding: &Binding) -> Result<()> {
    match vault::existing_set(context, &at.set)?.secret(&at.name).and_then(|secret| secret.marks.binding.as_ref()) {
        Some(_) => Ok(()),
        None => perform(context, Bind { at, binding: Some(binding.clone()) }),
    }
}
