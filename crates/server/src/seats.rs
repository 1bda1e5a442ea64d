//! A cap on what goes on at once, in all and for each client.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::lock;
use crate::peer::Peer;

#[derive(Clone)]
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
    count: usize,
    seats: Seats,
}

impl Seats {
    pub fn new(total: usize, per_client: usize) -> Self {
        Self { total, per_client, taken: Arc::default() }
    }

    pub fn take(&self, peer: Peer) -> Result<Seat, NoSeat> {
        self.take_many(peer, 1)
    }

    pub fn take_many(&self, peer: Peer, count: usize) -> Result<Seat, NoSeat> {
        let mut seat = Seat { peer, count: 0, seats: self.clone() };
        seat.widen_to(count).map(|()| seat)
    }
}

impl Seat {
    /// Takes what is missing of `count`, or nothing.
    pub fn widen_to(&mut self, count: usize) -> Result<(), NoSeat> {
        let (more, mut taken) = (count.saturating_sub(self.count), lock(&self.seats.taken));
        if more > self.seats.per_client - taken.by_client.get(&self.peer).copied().unwrap_or(0) {
            return Err(NoSeat::ClientHasTooMany);
        }
        if more > self.seats.total - taken.total {
            return Err(NoSeat::AllTaken);
        }
        taken.total += more;
        *taken.by_client.entry(self.peer).or_default() += more;
        self.count += more;
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = lock(&self.seats.taken);
        taken.total -= self.count;
        match taken.by_client.get_mut(&self.peer) {
            Some(count) if *count > self.count => *count -= self.count,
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
