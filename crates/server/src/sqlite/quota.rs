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
}

/// Room for bytes that are not committed yet, given back when dropped.
pub struct Reservation {
    amount: u64,
    bytes: Arc<Mutex<Counts>>,
}

impl Quota {
    pub fn new(limit: u64, used: u64) -> Self {
        Self { limit, bytes: Arc::new(Mutex::new(Counts { used, reserved: 0 })) }
    }

    pub fn used(&self) -> u64 {
        lock(&self.bytes).used
    }

    pub fn set_used(&self, used: u64) {
        lock(&self.bytes).used = used;
    }

    pub fn reserve(&self, amount: u64, link: &Link) -> Result<Reservation, StoreError> {
        let mut bytes = lock(&self.bytes);
        if (bytes.used + bytes.reserved).saturating_add(amount) > link.ceiling(self.limit) {
            return Err(StoreError::OverQuota);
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
