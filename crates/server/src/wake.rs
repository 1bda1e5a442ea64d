//! Wakes the requests that wait for a box or an ask to change, so that none of them polls.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::watch;

use crate::lock;

/// Who waits for what. A key takes memory only while it is watched.
#[derive(Clone)]
pub struct Wakeups<K> {
    watched: Arc<Mutex<HashMap<K, watch::Sender<()>>>>,
    alias: fn(&K) -> K,
}

impl<K: Copy + Eq + Hash> Wakeups<K> {
    /// Call this before looking at the store: a change made after it is never missed.
    pub fn watch(&self, key: K) -> Watch<K> {
        let key = (self.alias)(&key);
        let changes = self.watched().entry(key).or_default().subscribe();
        Watch { wakeups: self.clone(), key, changes: Some(changes) }
    }

    /// The same wake-ups, where watching a key waits for its `alias` to be woken.
    pub fn watched_as(&self, alias: fn(&K) -> K) -> Self {
        Self { alias, ..self.clone() }
    }

    pub fn wake(&self, key: &K) {
        if let Some(watchers) = self.watched().get(key) {
            watchers.send_replace(());
        }
    }

    /// For when changes may have gone unannounced.
    pub fn wake_all(&self) {
        for watchers in self.watched().values() {
            watchers.send_replace(());
        }
    }

    fn watched(&self) -> MutexGuard<'_, HashMap<K, watch::Sender<()>>> {
        lock(&self.watched)
    }
}

impl<K: Copy> Default for Wakeups<K> {
    fn default() -> Self {
        Self { watched: Arc::default(), alias: |key| *key }
    }
}

pub struct Watch<K: Copy + Eq + Hash> {
    wakeups: Wakeups<K>,
    key: K,
    /// Taken in `drop`, so that it is counted out under the lock.
    changes: Option<watch::Receiver<()>>,
}

impl<K: Copy + Eq + Hash> Watch<K> {
    /// Returns once the key may have changed since this watch began or last returned.
    pub async fn woken(&mut self) {
        if let Some(changes) = &mut self.changes {
            _ = changes.changed().await;
        }
    }
}

impl<K: Copy + Eq + Hash> Drop for Watch<K> {
    fn drop(&mut self) {
        let mut watched = self.wakeups.watched();
        self.changes = None;
        if watched.get(&self.key).is_some_and(watch::Sender::is_closed) {
            watched.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn is_woken(watch: &mut Watch<u8>) -> bool {
        watch.woken().now_or_never().is_some()
    }

    #[test]
    fn wakes_each_watcher_of_that_key_once() {
        let wakeups = Wakeups::default();
        let mut watches = [1, 1, 2].map(|key| wakeups.watch(key));
        wakeups.wake(&1);
        assert_eq!(watches.each_mut().map(is_woken), [true, true, false]);
        assert_eq!(watches.each_mut().map(is_woken), [false; 3]);
        wakeups.wake_all();
        assert_eq!(watches.each_mut().map(is_woken), [true; 3]);
    }

    #[test]
    fn forgets_a_key_with_its_last_watcher() {
        let wakeups = Wakeups::default();
        let [first, mut second] = [1, 1].map(|key| wakeups.watch(key));
        drop(first);
        wakeups.wake(&1);
        assert!(is_woken(&mut second));
        drop(second);
        assert!(wakeups.watched().is_empty());
    }
}
