//! Units of a rate limit that this server has taken from Redis ahead of a busy client's next requests.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::lock;
use crate::peer::Peer;

const MAX_CLIENTS: usize = 50_000;

pub struct Credits {
    window_seconds: u64,
    by_client: Mutex<HashMap<Peer, Credit>>,
}

struct Credit {
    units: u64,
    until: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Payment {
    Made,
    /// Redis has to be asked. One request at a time may `refill`, or a burst would take the client's whole window.
    Due {
        refill: bool,
    },
}

impl Credits {
    pub fn new(window_seconds: u64) -> Self {
        Self { window_seconds, by_client: Mutex::default() }
    }

    pub fn pay(&self, peer: Peer, cost: u64, now: u64) -> Payment {
        let mut credits = lock(&self.by_client);
        match credits.get_mut(&peer).filter(|credit| now < credit.until) {
            Some(credit) if cost < credit.units => credit.units -= cost,
            Some(credit) if cost == credit.units => _ = credits.remove(&peer),
            Some(_) => return Payment::Due { refill: false },
            None => {
                // Most of these have run out by now, and the rest are small.
                if credits.len() >= MAX_CLIENTS {
                    credits.clear();
                }
                // A refill that fails may still have taken units from the client, so none follows it for a window.
                credits.insert(peer, Credit { units: 0, until: now.saturating_add(self.window_seconds) });
                return Payment::Due { refill: true };
            }
        }
        Payment::Made
    }

    pub fn refill(&self, peer: Peer, units: u64, until: u64) {
        match units {
            0 => lock(&self.by_client).remove(&peer),
            _ => lock(&self.by_client).insert(peer, Credit { units, until }),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::Payment::{Due, Made};
    use super::*;

    const ANN: Peer = Peer([1; 16]);

    #[test]
    fn credit_is_fetched_by_one_request_at_a_time_and_spent_once() {
        let credits = Credits::new(600);
        assert_eq!([1, 1].map(|cost| credits.pay(ANN, cost, 0)), [Due { refill: true }, Due { refill: false }]);
        credits.refill(ANN, 3, 600);
        let payments = [2, 2, 1, 1].map(|cost| credits.pay(ANN, cost, 0));
        assert_eq!(payments, [Made, Due { refill: false }, Made, Due { refill: true }]);
    }

    #[test]
    fn credit_ends_with_its_window_and_a_failed_refill_is_not_repeated_within_one() {
        let credits = Credits::new(600);
        credits.refill(ANN, 3, 100);
        let payments = [99, 100, 699, 700].map(|now| credits.pay(ANN, 1, now));
        assert_eq!(payments, [Made, Due { refill: true }, Due { refill: false }, Due { refill: true }]);
    }
}
