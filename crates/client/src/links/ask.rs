//! Asks whose answers go into the vault, or to a stream.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use hush_base::journal::Event;
use hush_base::{Context, Error, Kind, Result};
use hush_keeper::key::State;
use hush_keeper::operations::{
    self, AskSecrets, ForgetAsksBut, KeepAsk, KeyToPrintAnswer, ReceiveAnswer, StoreKeptAnswer,
};
use hush_keeper::{Ref, SecretRef, SetName};
use hush_links::{
    CollectError, Collected, Collector, KeyPlace, NewAsk, PendingAsk, Polled, Received, SealedAnswer, Sender, Sent,
};
use hush_proto::BaseUrl;
use hush_proto::link::{Asker, Unreadable};

use super::output::Stream;
use crate::ClientError;
use crate::perform;
use crate::vault::{self, Reservation};

#[derive(Default)]
pub struct AskOptions {
    /// What the other person reads.
    pub note: String,
    /// Three days, if not given.
    pub ttl: Option<Duration>,
    /// Let the answer replace stored secrets, once their set's rule has been met at the asking.
    pub force: bool,
    /// The configured one, if not given.
    pub server: Option<BaseUrl>,
}

/// An ask that this process has just made.
pub struct Asked {
    pub sent: Sent,
    pub key: AskSecrets,
}

/// Makes a link through which someone can fill in `names`, once.
pub fn ask(context: &Context, names: &[SecretRef], options: AskOptions) -> Result<Asked> {
    let AskOptions { note, ttl, force, server } = options;
    let sender = Sender::for_ask(context, server.as_ref(), ttl)?;
    let (reservation, label) = match names {
        [] => (Reservation::default(), note.clone()),
        _ => {
            let targets: Vec<_> = names.iter().cloned().map(Ref::Secret).collect();
            (vault::reserve(context, &targets, force)?, vault::names(names))
        }
    };
    tidy_ask_keys(context)?;
    let stored = serde_json::to_value(&reservation).map_err(Error::failed)?;
    let ask = NewAsk { names: names.iter().map(SecretRef::to_string).collect(), note, label, reservation: stored };
    let secrets = |key: &Asker| AskSecrets { key: key.clone(), names: names.into(), reservation: reservation.clone() };
    let (sent, key) = sender.ask(ask, |handle, key| offer_to_vault(context, handle, secrets(key)))?;
    Ok(Asked { sent, key: secrets(&key) })
}

/// Moves the keys of open asks into the vault, if it is sealed, and has it drop those of asks that have ended.
pub fn tidy_ask_keys(context: &Context) -> Result<()> {
    if matches!(hush_keeper::key::state(&context.home)?, State::NoVault | State::FileKey | State::AsksEachTime) {
        return Ok(());
    }
    hush_links::move_ask_keys(&context.home, |ask, key| {
        offer_to_vault(context, &ask.handle, secrets_in_file(ask, key)?)
    })?;
    perform(context, ForgetAsksBut(hush_links::pending_asks(context)?.into_iter().map(|ask| ask.handle).collect()))
}

fn offer_to_vault(context: &Context, handle: &str, secrets: AskSecrets) -> Result<KeyPlace> {
    let is_kept = perform(context, KeepAsk { handle: handle.into(), secrets })?;
    Ok(if is_kept { KeyPlace::Caller } else { KeyPlace::AskFile })
}

fn secrets_in_file(ask: &PendingAsk, key: &Asker) -> Result<AskSecrets> {
    let reservation: Option<Reservation> =
        serde_json::from_value(ask.reservation.clone()).map_err(|_| ClientError::DamagedAsk(ask.handle.to_string()))?;
    let names = ask.names.iter().map(|name| name.parse()).collect::<Result<_, _>>()?;
    Ok(AskSecrets { key: key.clone(), names, reservation: reservation.unwrap_or_default() })
}

/// Waits for the answer to the ask `handle`, through outages. A cancel leaves the ask open. An ask
/// with no names needs a `stream`, and the process that made an ask passes its `key`.
pub fn await_answer(
    context: &Context,
    handle: &str,
    key: Option<AskSecrets>,
    stream: Option<Stream>,
) -> Result<Collected> {
    Collector { context, deliver: &|answer| deliver(context, answer, key.as_ref(), stream) }.wait(handle)
}

/// Collects the answers that have come, to the ask `which` or to all, and says what became of each
/// ask. Only one answer goes to `stream`, so that two never run together.
pub fn collect_answers(context: &Context, which: Option<&str>, stream: Stream) -> Result<()> {
    let unused = Cell::new(Some(stream));
    let stream_for = |ask: &PendingAsk| if ask.names.is_empty() { unused.take() } else { None };
    let collector = Collector { context, deliver: &|answer| deliver(context, answer, None, stream_for(&answer.ask)) };
    let note = |what: &str, collected: Option<Collected>| {
        context.ui.note(&match collected {
            None => format!("no answer yet to {what}"),
            Some(collected) if collected.received.stored.is_empty() => format!("that was the answer to {what}"),
            Some(collected) => summary(&collected),
        });
    };
    if let Some(which) = which {
        return collector.collect(which).map(|collected| note("that ask", collected));
    }
    let (polled, mut failure) = (collector.collect_all()?, None::<Error>);
    if polled.is_empty() {
        context.ui.note("no ask is waiting for an answer");
    }
    for Polled { ask, outcome } in polled {
        match outcome {
            Ok(collected) => note(&ask.description, collected),
            Err(error) if error.kind() == Kind::Gone => context.ui.note(&error.cause()),
            Err(error) if error.variant::<Unprinted>().is_some() => context.ui.note(&error.to_string()),
            Err(error) => {
                let earlier = failure.replace(error.clone()).filter(|earlier| earlier.report() != error.report());
                earlier.iter().for_each(|earlier| context.ui.note(&earlier.to_string()));
            }
        }
    }
    failure.map_or(Ok(()), Err)
}

/// Stores the answers that have come for `sets`, before a run. A failure costs a note, one for each cause.
pub fn pick_up_answers(context: &Context, sets: &[SetName]) {
    let is_needed = |name: &str| name.parse().is_ok_and(|at: SecretRef| sets.contains(&at.set));
    let mut uncollected: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let collector = Collector { context, deliver: &|answer| deliver(context, answer, None, None) };
    for Polled { ask, outcome } in collector.pick_up(is_needed) {
        match outcome {
            Ok(None) => {}
            Ok(Some(collected)) => context.ui.note(&format!("an answer came: {}", summary(&collected))),
            Err(error) => uncollected.entry(error.to_string()).or_default().extend(ask.names),
        }
    }
    for (why, names) in uncollected {
        let verb = if names.len() == 1 { "was" } else { "were" };
        context.ui.note(&format!("{} {verb} not collected: {why}", vault::names(names)));
    }
}

/// What was stored, and what is still missing.
pub fn summary(collected: &Collected) -> String {
    let Received { stored, missing } = &collected.received;
    let stored = format!("stored {}{}", vault::names(stored), if collected.is_new { "" } else { " earlier" });
    match missing.is_empty() {
        true => stored,
        false => format!("{stored}; the answer left out {}, which needs a new ask", vault::names(missing)),
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
#[error("ask {0} has an answer to print")]
struct Unprinted(String);

impl hush_base::Cause for Unprinted {}

/// Opens an answer and puts it where it goes: the vault, or `stream` if its ask has no names. The process that made
/// the ask goes by its `own` secrets, since any program can edit the ask's file.
fn deliver(
    context: &Context,
    answer: &SealedAnswer,
    own: Option<&AskSecrets>,
    stream: Option<Stream>,
) -> Result<Received> {
    let (ask, handle) = (&answer.ask, answer.ask.handle.clone());
    let secrets = own.cloned().map(Ok).or_else(|| Some(secrets_in_file(ask, answer.key?))).transpose()?;
    if secrets.as_ref().map_or(ask.names.is_empty(), |secrets| secrets.names.is_empty()) {
        let stream = stream.ok_or_else(|| Unprinted(handle.clone()))?;
        let key = secrets.map_or_else(|| perform(context, KeyToPrintAnswer(handle)), |secrets| Ok(secrets.key))?;
        return stream.deliver(context, &answer.open(&key)?).map(|()| Received::default());
    }
    let answered = match secrets {
        Some(AskSecrets { key, names, reservation }) => {
            let values = operations::Received::from_answer(&answer.open(&key)?, &names);
            let values = values.ok_or(CollectError::BadAnswer { handle, why: Unreadable::WrongNames })?;
            perform(context, ReceiveAnswer { reservation, values })?
        }
        None => {
            let (id, shown_names, ciphertext) = (answer.id, answer.shown_names.clone(), answer.ciphertext.into());
            perform(context, StoreKeptAnswer { handle, id, shown_names, ciphertext })?
        }
    };
    let (meant, stored): (Vec<_>, Vec<_>) =
        answered.iter().map(|(meant, at)| (meant.to_string(), at.to_string())).unzip();
    context.record(Event::Stored, vault::names(&stored));
    Ok(Received { stored, missing: ask.names.iter().filter(|name| !meant.contains(name)).cloned().collect() })
}
