//! Units of a rate limit that this server has taken from Redis ahead of a busy client's next requests.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::lock;
use crate::peer::Peer;

const MAX_CLIENTS: usize = 50_000;
/// How long a request that went for more credit, and may have been dropped, keeps others from doing so.
const REFILL_SECONDS: u64 = 5;

#[derive(Default)]
pub struct Credits(Mutex<HashMap<Peer, Credit>>);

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
    pub fn pay(&self, peer: Peer, cost: u64, now: u64) -> Payment {
        let mut credits = lock(&self.0);
        match credits.get_mut(&peer).filter(|credit| now < credit.until) {
            Some(credit) if cost < credit.units => credit.units -= cost,
            Some(credit) if cost == credit.units => _ = credits.remove(&peer),
            Some(_) => return Payment::Due { refill: false },
            None => {
                // Most of these have run out by now, and the rest are small.
                if credits.len() >= MAX_CLIENTS {
                    credits.clear();
                }
                credits.insert(peer, Credit { units: 0, until: now + REFILL_SECONDS });
                return Payment::Due { refill: true };
            }
        }
        Payment::Made
    }

    pub fn refill(&self, peer: Peer, units: u64, until: u64) {
        match units {
            0 => lock(&self.0).remove(&peer),
            _ => lock(&self.0).insert(peer, Credit { units, until }),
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
        let credits = Credits::default();
        assert_eq!([1, 1].map(|cost| credits.pay(ANN, cost, 0)), [Due { refill: true }, Due { refill: false }]);
        credits.refill(ANN, 3, 600);
        let payments = [2, 2, 1, 1].map(|cost| credits.pay(ANN, cost, 0));
        assert_eq!(payments, [Made, Due { refill: false }, Made, Due { refill: true }]);
    }

    #[test]
    fn credit_ends_with_its_window_and_a_dropped_refill_is_taken_over() {
        let credits = Credits::default();
        credits.refill(ANN, 3, 600);
        for now in [600, 600 + REFILL_SECONDS] {
            assert_eq!(credits.pay(ANN, 1, now), Due { refill: true });
        }
    }
}
