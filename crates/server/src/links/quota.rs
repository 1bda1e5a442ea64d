//! Counts what is stored, and what is on its way in.

use std::sync::{Arc, Mutex};

use crate::links::link::Link;
use crate::links::store::StoreError;
use crate::lock;

pub struct Quota {
    limit: u64,
    bytes: Arc<Mutex<Counts>>,
}

struct Counts {
    used: u64,
    reserved: u64,
    /// What `used` would be with the disk full, as last measured.
    disk_limit: u64,
}

/// Room for bytes that are not committed yet, given back when dropped.
pub struct Reservation {
    amount: u64,
    bytes: Arc<Mutex<Counts>>,
}

impl Quota {
    pub fn new(limit: u64, used: u64) -> Self {
        Self { limit, bytes: Arc::new(Mutex::new(Counts { used, reserved: 0, disk_limit: u64::MAX })) }
    }

    pub fn used(&self) -> u64 {
        lock(&self.bytes).used
    }

    pub fn set_used(&self, used: u64) {
        lock(&self.bytes).used = used;
    }

    pub fn set_disk_room(&self, room: u64) {
        let mut bytes = lock(&self.bytes);
        bytes.disk_limit = bytes.used.saturating_add(room);
    }

    pub fn reserve(&self, amount: u64, link: &Link) -> Result<Reservation, StoreError> {
        let mut bytes = lock(&self.bytes);
        let total = (bytes.used + bytes.reserved).saturating_add(amount);
        if total > link.ceiling(self.limit) {
            return Err(StoreError::OverQuota);
        }
        if total > bytes.disk_limit {
            return Err(StoreError::DiskFull);
        }
        bytes.reserved += amount;
        Ok(Reservation { amount, bytes: self.bytes.clone() })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.bytes).reserved -= self.amount;
    }
}
