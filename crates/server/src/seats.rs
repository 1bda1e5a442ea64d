//! A cap on what goes on at once, in all and for each client.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::lock;
use crate::peer::Peer;

pub struct Seats {
    total: usize,
    per_client: usize,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    total: usize,
    by_client: HashMap<Peer, usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum NoSeat {
    ClientHasTooMany,
    AllTaken,
}

/// Given back when dropped.
pub struct Seat {
    peer: Peer,
    taken: Arc<Mutex<Taken>>,
}

impl Seats {
    pub fn new(total: usize, per_client: usize) -> Self {
        Self { total, per_client, taken: Arc::default() }
    }

    pub fn take(&self, peer: Peer) -> Result<Seat, NoSeat> {
        let mut taken = lock(&self.taken);
        if taken.by_client.get(&peer).copied().unwrap_or(0) >= self.per_client {
            return Err(NoSeat::ClientHasTooMany);
        }
        if taken.total >= self.total {
            return Err(NoSeat::AllTaken);
        }
        taken.total += 1;
        *taken.by_client.entry(peer).or_default() += 1;
        Ok(Seat { peer, taken: self.taken.clone() })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = lock(&self.taken);
        taken.total -= 1;
        match taken.by_client.get_mut(&self.peer) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = taken.by_client.remove(&self.peer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caps_each_client_and_the_total_until_a_seat_is_dropped() {
        let seats = Seats::new(3, 2);
        let [ann, bob] = [1, 2].map(|byte| Peer([byte; 16]));
        let held = [ann, ann, bob].map(|peer| seats.take(peer).unwrap());
        assert_eq!(seats.take(ann).err(), Some(NoSeat::ClientHasTooMany));
        assert_eq!(seats.take(bob).err(), Some(NoSeat::AllTaken));
        drop(held);
        assert!(lock(&seats.taken).by_client.is_empty());
        assert!(seats.take(ann).is_ok());
    }
}
