//! The time that links and boxes expire by.
//!
//! Expiry deletes, so a wall clock that is wrong for a moment must not be believed. This clock counts elapsed time
//! from the wall clock's reading, follows its small corrections, and adopts a jump only once that has lasted.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::lock;

/// A larger disagreement between the wall clock and elapsed time is a jump.
const JUMP_MS: u64 = 30_000;
const ADOPT_AFTER_MS: u64 = 15 * 60_000;

#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> u64 + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Self::steadying(wall_ms)
    }

    /// Goes by another machine's clock, so that this one's does not matter.
    pub fn remote(remote: Arc<RemoteTime>) -> Self {
        Self::steadying(move || remote.0.load(Relaxed) + elapsed_ms())
    }

    fn steadying(wall_ms: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        let steady = Mutex::new(Steady::new(wall_ms(), elapsed_ms()));
        Self(Arc::new(move || lock(&steady).read(wall_ms(), elapsed_ms())))
    }

    /// Seconds since 1970.
    pub fn now(&self) -> u64 {
        self.now_ms() / 1000
    }

    pub fn now_ms(&self) -> u64 {
        self.0()
    }

    /// A clock that stands still, and a function that moves it on by some seconds.
    #[cfg(test)]
    pub fn manual() -> (Self, impl Fn(u64) + Send + Sync) {
        Self::manual_at(wall_ms() / 1000)
    }

    #[cfg(test)]
    pub fn manual_at(seconds: u64) -> (Self, impl Fn(u64) + Send + Sync) {
        let time = Arc::new(Mutex::new(seconds * 1000));
        let shown = time.clone();
        (Self(Arc::new(move || *lock(&shown))), move |seconds| *lock(&time) += seconds * 1000)
    }
}

/// What another machine's clock read when this one's elapsed time began.
#[derive(Default)]
pub struct RemoteTime(AtomicU64);

impl RemoteTime {
    pub fn set(&self, since_1970: Duration) {
        self.0.store(millis(since_1970).saturating_sub(elapsed_ms()), Relaxed);
    }
}

struct Steady {
    /// Both clocks, when the wall clock was last believed.
    wall: u64,
    elapsed: u64,
    jumped_at: Option<u64>,
}

impl Steady {
    fn new(wall: u64, elapsed: u64) -> Self {
        Self { wall, elapsed, jumped_at: None }
    }

    fn read(&mut self, wall: u64, elapsed: u64) -> u64 {
        let expected = self.wall + elapsed.saturating_sub(self.elapsed);
        if wall.abs_diff(expected) > JUMP_MS {
            let jumped_at = *self.jumped_at.get_or_insert_with(|| {
                let seconds = wall.abs_diff(expected) / 1000;
                tracing::warn!(seconds, "the clock jumped; the new time counts once it has held for 15 minutes");
                elapsed
            });
            if elapsed.saturating_sub(jumped_at) < ADOPT_AFTER_MS {
                return expected;
            }
        }
        *self = Self::new(wall, elapsed);
        wall
    }
}

fn wall_ms() -> u64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// Counts time spent suspended, which `Instant` leaves out here: waking up is no jump.
#[cfg(unix)]
fn elapsed_ms() -> u64 {
    use rustix::time::{ClockId, clock_gettime};
    #[cfg(target_os = "linux")]
    let clock = ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    let clock = ClockId::Monotonic;
    millis(clock_gettime(clock).try_into().unwrap_or_default())
}

#[cfg(not(unix))]
fn elapsed_ms() -> u64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    millis(START.elapsed())
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOON: u64 = 1_800_000_000_000;
    const YEAR: u64 = 365 * 86_400_000;

    #[test]
    fn follows_small_corrections() {
        assert_eq!(Steady::new(NOON, 0).read(NOON + 3000, 1000), NOON + 3000);
    }

    #[test]
    fn keeps_time_through_a_jump_either_way_that_is_put_right() {
        let mut steady = Steady::new(NOON, 0);
        assert_eq!(steady.read(NOON + YEAR, 1000), NOON + 1000);
        assert_eq!(steady.read(0, 2000), NOON + 2000);
        assert_eq!(steady.read(NOON + 3000, 3000), NOON + 3000);
        assert_eq!(steady.read(NOON + YEAR, 2 * ADOPT_AFTER_MS), NOON + 2 * ADOPT_AFTER_MS);
    }

    #[test]
    fn adopts_a_jump_that_lasts() {
        let mut steady = Steady::new(NOON, 0);
        assert_eq!(steady.read(NOON + YEAR, 0), NOON);
        assert_eq!(steady.read(NOON + YEAR + ADOPT_AFTER_MS, ADOPT_AFTER_MS), NOON + YEAR + ADOPT_AFTER_MS);
    }
}
