//! A shield that is up: its proxy, its values, and the keys that join them later.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hush_base::{Context, Error, Result};
use hush_keeper::operations::Admit;
use hush_keeper::{Binding, Ref, SecretRef, SetName, SetSource, names};
use hush_proxy::Proxy;
use hush_run::Variable;

use super::browser::Browser;
use super::overseer::Overseer;
use super::provisions::Provisions;
use crate::ClientError;
use crate::run::sets;
use crate::vault;

/// The variables that the proxy adds to, and so takes from a set too. Those that say where hush itself connects, and
/// whom it trusts, never come from one.
const ADDED_TO: [&str; 3] = ["NODE_OPTIONS", "PYTHONPATH", "GODEBUG"];

pub struct Session {
    pub(crate) overseer: Arc<Overseer>,
    pub(super) proxy: Proxy,
    pub(super) sets: Vec<SetSource>,
    pub(super) browser: Option<Browser>,
    provisions: Mutex<Provisions>,
    /// Outside every lock, since the command can stall an errand that holds one.
    is_disarmed: AtomicBool,
    /// The keys that a person has been asked to admit, with the binding that they then had. It is locked while one is.
    offered: Mutex<Vec<(SecretRef, Option<Binding>)>>,
}

impl Session {
    pub(super) fn start(
        overseer: Overseer,
        sets: Vec<SetSource>,
        mut provisions: Provisions,
        browser: Option<Browser>,
        folder: &Path,
    ) -> Result<Self> {
        let (keys, overseer) = (provisions.take_keys(overseer.home())?, Arc::new(overseer));
        overseer.learn(provisions.sets_of_keys());
        let outside = env::vars_os().chain(provisions.settings_among(&ADDED_TO)).collect();
        // Each of the proxy's connections takes two files, and macOS starts a process with room for 256.
        _ = rlimit::increase_nofile_limit(4096);
        let proxy = Proxy::start(keys, overseer.clone(), &outside, folder)?;
        let (provisions, is_disarmed) = (Mutex::new(provisions), AtomicBool::new(false));
        Ok(Self { overseer, proxy, sets, browser, provisions, is_disarmed, offered: Mutex::default() })
    }

    /// The variables to set for the command, and those to unset.
    pub(super) fn environment(&self) -> (Vec<Variable>, Vec<OsString>) {
        lock(&self.provisions).environment(self.proxy.environment())
    }

    /// Whether a variable of this name comes from its sets, and not from the proxy's own needs.
    pub(super) fn provides(&self, name: &str) -> bool {
        lock(&self.provisions).named(name).is_some()
    }

    /// Takes the keys from the proxy, for good.
    pub(super) fn disarm(&self) {
        self.is_disarmed.store(true, Ordering::SeqCst);
        self.proxy.lock();
    }

    fn is_disarmed(&self) -> bool {
        self.is_disarmed.load(Ordering::SeqCst)
    }

    pub(crate) fn has(&self, set: &SetName) -> bool {
        sets::local(&self.sets).contains(set)
    }

    /// Refuses to store anything outside its sets.
    pub(crate) fn check_has(&self, target: &Ref) -> Result<()> {
        if self.has(target.set()) {
            return Ok(());
        }
        let outside = ClientError::OutsideShieldsSets { has: names(&self.sets), wanted: target.set().clone() };
        Err(Error::from(outside).hint(sets::instead_of(target, &self.sets)))
    }

    /// Asks a person, once, about the bound keys that its sets have gained, and those that have just `arrived` and
    /// would get the `proposed` binding. The user is told how it went.
    pub(crate) fn admit_new_keys(&self, context: &Context, arrived: &[SecretRef], proposed: Option<Binding>) {
        if let Err(error) = self.try_admitting(context, arrived, proposed) {
            context.ui.note(&format!("a new key cannot be used in this shield: {error}"));
        }
    }

    fn try_admitting(&self, context: &Context, arrived: &[SecretRef], proposed: Option<Binding>) -> Result<()> {
        let mut offered = lock(&self.offered);
        let mut new = self.stored(context)?;
        new.retain(|(at, binding)| {
            let is_held = self.is_disarmed() || lock(&self.provisions).settles(at, binding.as_ref());
            let can_be_bound = binding.is_some() || proposed.is_some() && arrived.contains(at);
            if !is_held && !can_be_bound && arrived.contains(at) {
                context.ui.note(&format!("{at} is withheld until the user runs `hush vault bind {at} HOST` outside"));
            }
            !is_held && can_be_bound && !offered.contains(&(at.clone(), binding.clone()))
        });
        if new.is_empty() {
            return Ok(());
        }
        let keys = new.iter().map(|(at, _)| at.clone()).collect();
        let outcome =
            self.overseer.call(context, Admit { program: self.overseer.program.clone(), keys, proposed }, None);
        if !outcome.as_ref().is_err_and(|error| error.kind() == hush_base::Kind::Cancelled) {
            offered.extend(new);
        }
        let mut admitted = Provisions::new(outcome?, true);
        if self.is_disarmed() {
            return Ok(());
        }
        self.overseer.learn(admitted.sets_of_keys());
        self.proxy.add(admitted.take_keys(&context.home)?)?;
        // `hush lock` may have crossed that.
        if self.is_disarmed() {
            self.proxy.lock();
        }
        let bound = admitted.bound_in_words().unwrap_or_default();
        lock(&self.provisions).extend(admitted);
        context.ui.note(&format!("{bound}; a command gets them from hush_run or `hush run`"));
        Ok(())
    }

    /// The secret that now wins for each name of its sets in this vault, with its binding. One that holds another bound
    /// key has none here, or it would take that key to its own hosts.
    fn stored(&self, context: &Context) -> Result<Vec<(SecretRef, Option<Binding>)>> {
        let mut winners = BTreeMap::new();
        for name in sets::local(&self.sets) {
            let Some(set) = vault::set(context, &name)? else { continue };
            let keys = set.secrets.iter().filter(|secret| secret.marks.binding.is_some());
            let holders: BTreeSet<_> = keys.flat_map(|key| set.followers([&key.name])).collect();
            for secret in set.secrets {
                let binding = secret.marks.binding.filter(|_| !holders.contains(&secret.name));
                winners.insert(secret.name.clone(), (SecretRef { set: name.clone(), name: secret.name }, binding));
            }
        }
        Ok(winners.into_values().collect())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
