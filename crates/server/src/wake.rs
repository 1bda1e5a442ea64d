//! Wakes the requests that wait for a box or an ask to change, so that none of them polls.

use std::collections::HashMap;
use std::hash::Hash;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;
use tokio::sync::futures::OwnedNotified;

use crate::lock;

/// Who waits for what. A key takes memory only while it is watched.
#[derive(Clone)]
pub struct Wakeups<K> {
    watched: Arc<Mutex<HashMap<K, Watchers>>>,
    alias: fn(&K) -> K,
}

#[derive(Default)]
struct Watchers {
    bell: Arc<Notify>,
    count: usize,
}

impl<K: Copy + Eq + Hash> Wakeups<K> {
    /// Call this before looking at the store: a change made after it is never missed.
    pub fn watch(&self, key: K) -> Watch<K> {
        let (key, mut watched) = ((self.alias)(&key), lock(&self.watched));
        let Watchers { bell, count } = watched.entry(key).or_default();
        *count += 1;
        Watch { watched: self.watched.clone(), key, bell: bell.clone(), ring: Box::pin(bell.clone().notified_owned()) }
    }

    /// The same wake-ups, where watching a key waits for its `alias` to be woken.
    pub fn watched_as(&self, alias: fn(&K) -> K) -> Self {
        Self { alias, ..self.clone() }
    }

    pub fn is_watched(&self, key: &K) -> bool {
        lock(&self.watched).contains_key(key)
    }

    pub fn wake(&self, key: &K) {
        if let Some(watchers) = lock(&self.watched).get(key) {
            watchers.bell.notify_waiters();
        }
    }

    /// For when changes may have gone unannounced.
    pub fn wake_all(&self) {
        lock(&self.watched).values().for_each(|watchers| watchers.bell.notify_waiters());
    }
}

impl<K: Copy> Default for Wakeups<K> {
    fn default() -> Self {
        Self { watched: Arc::default(), alias: |key| *key }
    }
}

pub struct Watch<K: Eq + Hash> {
    watched: Arc<Mutex<HashMap<K, Watchers>>>,
    key: K,
    bell: Arc<Notify>,
    /// Hears the bell from when it was made, even before it is awaited.
    ring: Pin<Box<OwnedNotified>>,
}

impl<K: Eq + Hash> Watch<K> {
    /// Returns once the key may have changed since this watch began or last returned.
    pub async fn woken(&mut self) {
        self.ring.as_mut().await;
        self.ring.set(self.bell.clone().notified_owned());
    }
}

impl<K: Eq + Hash> Drop for Watch<K> {
    fn drop(&mut self) {
        let mut watched = lock(&self.watched);
        match watched.get_mut(&self.key) {
            Some(Watchers { count: count @ 2.., .. }) => *count -= 1,
            _ => _ = watched.remove(&self.key),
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
        assert!(!wakeups.is_watched(&1));
    }
}
