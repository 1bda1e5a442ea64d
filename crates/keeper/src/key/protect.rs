//! Giving the vault a new key: at its making, at `hush vault protect`, and when an older vault gets its seal.

use hush_approvals::pairing::PeerInfo;
use hush_approvals::{Peer, peers};
use hush_base::journal::Event;
use hush_base::{Context, Result};
use hush_proto::relay::Role;
use hush_vault::{Key, PluginIdentity, Protection, Rule, SetInfo, StoredKey, Vault, Wrapping};
use secrecy::ExposeSecret;

use super::passphrase::{self, PluginUi};
use super::{DEFAULT_LIFE, FILE_KEY_NOTICE, Purpose, unlock, unwrap_for};
use crate::gate::{Action, Change};
use crate::host::{Keeper, vault_in};
use crate::names::all;
use crate::{Caller, KeeperError, background, trust};

pub enum NewProtection {
    None,
    Passphrase,
    /// With a passphrase as the second way in.
    Plugin(PluginIdentity),
}

/// Has a person at a terminal choose the passphrase of a vault that is about to be made.
pub(crate) fn offer_protection(context: &Context) -> Result<()> {
    let vault = vault_in(&context.home);
    if vault.exists() || !context.ui.is_at_terminal() {
        return Ok(());
    }
    let _turn = unlock::take_turn(context)?;
    if vault.exists() {
        return Ok(());
    }
    context.ui.note("choose a passphrase for the new vault; it is asked once a day, and nobody can reset it");
    context.ui.note("or leave it empty, for a key in a file that any program of yours can read");
    let passphrase = context.ui.new_passphrase()?;
    if passphrase.expose_secret().is_empty() {
        context.ui.note(FILE_KEY_NOTICE);
        return replace_key(context, &vault, None, &Wrapping::None, (&[], &[])).map(drop);
    }
    let peers = peers::all(&context.home)?;
    show_adoption(context, &[], &peers)?;
    let key = replace_key(context, &vault, None, &Wrapping::Passphrase(passphrase), (&[], &peers))?;
    unlock::restart(context, &key, DEFAULT_LIFE).map(drop)
}

/// Replaces the key and how it is kept. Whoever does that could lock the owner out of every set, or leave them all
/// unprotected, so it passes each set's rule.
pub fn protect(context: &Context, caller: &Caller, protection: NewProtection) -> Result<()> {
    let _turn = unlock::take_turn(context)?;
    let (change, done) = match protection {
        NewProtection::None => (Change::NewKey(Protection::None), "none"),
        NewProtection::Passphrase => (Change::NewKey(Protection::Passphrase), "a passphrase"),
        NewProtection::Plugin(_) => (Change::NewKey(Protection::Plugin), "an age plugin"),
    };
    let (mut vault, mut gave_passphrase, mut was_unlocked) = (vault_in(&context.home), false, false);
    let existed = vault.exists();
    // The background keeper hands its key to nobody, so this process unwraps it again.
    if vault.is_sealed() {
        let wrapped = passphrase::wrapped(context)?;
        gave_passphrase = !wrapped.has_plugin();
        let key = if gave_passphrase {
            unwrap_for(context, &change.summary(&[]))?.0
        } else {
            passphrase::unwrap(context, &wrapped)?
        };
        was_unlocked = background::end(&context.home)?;
        let (unlocked, notices) = vault.unlock(key)?;
        notices.iter().for_each(|notice| context.ui.note(&notice.to_string()));
        vault = unlocked;
    }
    let keeper = Keeper::in_this_process(vault, &context.home, None);
    let proves_owner = |purpose: Purpose| {
        purpose.show_detail(context);
        Ok(gave_passphrase || unwrap_for(context, &purpose.summary).is_ok())
    };
    let (sets, peers) = keeper.serve(context, caller, &proves_owner, |call| {
        let sets = call.every_rule()?;
        call.permit(&Action::Change(change), &sets.iter().collect::<Vec<_>>())?;
        Ok((sets, call.peers()?))
    })?;
    let vault = &keeper.vault;
    let old = match existed && !vault.is_sealed() {
        true => Some(match vault.stored_key()? {
            StoredKey::Plain(key) => key,
            StoredKey::Wrapped(wrapped) => passphrase::unwrap(context, &wrapped)?,
        }),
        false => None,
    };
    if !vault.is_sealed() && !matches!(protection, NewProtection::None) {
        show_adoption(context, &sets, &peers)?;
    }
    let wrapping = match protection {
        NewProtection::None => Wrapping::None,
        NewProtection::Passphrase => Wrapping::Passphrase(context.ui.required_passphrase()?),
        NewProtection::Plugin(identity) => {
            context.ui.note("choose a passphrase too: it is the way in when the hardware is lost");
            Wrapping::Plugin { identity, passphrase: context.ui.required_passphrase()? }
        }
    };
    let key = replace_key(context, vault, old.as_ref(), &wrapping, (&sets, &peers))?;
    context.record(Event::Changed, format!("the protection of the vault's key to {done}"));
    if was_unlocked && key.is_for_sealed_vault() {
        unlock::restart(context, &key, DEFAULT_LIFE)?;
    }
    Ok(())
}

/// Seals a vault that hush 0.1.0 protected, under the same passphrase and plugin. It gets a new key, since an old copy
/// of the wrapped one would otherwise strip the seal again.
pub(super) fn seal(context: &Context) -> Result<Key> {
    if !context.ui.is_at_terminal() {
        return Err(KeeperError::NeedsTerminal.into());
    }
    let (vault, peers) = (vault_in(&context.home), peers::all(&context.home)?);
    let sets = [vault.sets()?, vault.team_sets()?].concat();
    context.ui.note("this vault gets a new key and a seal, which hush 0.1.0 cannot read");
    show_adoption(context, &sets, &peers)?;
    let (old, passphrase) = unwrap_for(context, "adopt these rules and approvers")?;
    if old.is_for_sealed_vault() {
        return Ok(old);
    }
    let wrapping = passphrase::wrapped(context)?.into_wrapping(&old, passphrase, PluginUi(context.ui.clone()))?;
    replace_key(context, &vault, Some(&old), &wrapping, (&sets, &peers))
}

fn replace_key(
    context: &Context,
    vault: &Vault,
    old: Option<&Key>,
    wrapping: &Wrapping,
    (sets, peers): (&[SetInfo], &[Peer]),
) -> Result<Key> {
    let existed = vault.exists();
    let key = vault.protect(old, wrapping, PluginUi(context.ui.clone()), (sets, trust::hashes(peers)))?;
    if existed {
        context.ui.note("the vault has a new key, so back it up again; older copies still open as they did");
    }
    Ok(key)
}

/// Until now any program could have written these, so their owner should see them before the key vouches for them.
fn show_adoption(context: &Context, sets: &[SetInfo], peers: &[Peer]) -> Result<()> {
    let note = |text: String| context.ui.note(&text);
    for set in sets {
        let plain: Vec<_> = set.secrets.iter().filter(|secret| secret.marks.is_plain()).map(|it| &it.name).collect();
        let plain = if plain.is_empty() { String::new() } else { format!("; not masked: {}", all(plain)) };
        let names = || format!(", for {}", all(set.secrets.iter().map(|secret| &secret.name)));
        let open = if set.rule == Rule::Open && !set.secrets.is_empty() { names() } else { String::new() };
        let whose = if set.team.is_some() { "a team's" } else { "the" };
        note(format!("it keeps {whose} set {}, with the rule {}{open}{plain}", set.name, set.rule));
    }
    for peer in peers.iter().filter(|peer| peer.kind == Role::Approver || !peer.extras.shares.is_empty()) {
        let PeerInfo { name, role, shares, safety_number, .. } =
            PeerInfo::new(peer.clone(), &peers::device(&context.home)?);
        note(match role {
            Role::Approver => format!("it trusts the approver {name}, safety number {safety_number}"),
            Role::Requester => format!("it shares {} with {name}, safety number {safety_number}", all(shares)),
        });
    }
    Ok(())
}
