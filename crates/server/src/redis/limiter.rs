//! Rate limits that all servers share.

use futures_util::future::BoxFuture;

use super::Redis;
use super::keys::{self, Shard};
use super::script::CHARGE;
use crate::clock::Clock;
use crate::limiter::{Limited, Limiter, MemoryLimiter, Rate};
use crate::links::digest;
use crate::peer::Peer;

/// About a million in all.
const CLIENTS_PER_SHARD: usize = 16_384;

pub struct RedisLimiter {
    redis: Redis,
    /// Keeps this limit's keys apart from another's.
    name: &'static str,
    rate: Rate,
    /// Counts while Redis cannot, so that an outage is no time to guess the create token.
    own: MemoryLimiter,
}

impl RedisLimiter {
    pub fn new(redis: &Redis, name: &'static str, rate: Rate, clock: Clock) -> Self {
        Self { redis: redis.clone(), name, rate, own: MemoryLimiter::new(rate, clock) }
    }
}

impl Limiter for RedisLimiter {
    fn charge(&self, peer: Peer, units: u64) -> BoxFuture<'_, Result<(), Limited>> {
        Box::pin(async move {
            if self.rate.units == 0 {
                return Ok(());
            }
            let client = digest(&peer.0);
            let shard = Shard::of(&client);
            let mut command = CHARGE.on(&[&keys::item(self.name, &client), &shard.key(self.name)]);
            command
                .arg(self.rate.cost(units))
                .arg(self.rate.units)
                .arg(self.rate.window.as_secs())
                .arg(CLIENTS_PER_SHARD);
            // In the rare group that is sent twice, the client is charged twice.
            match self.redis.groups.run(shard, command).await {
                Ok(0) => Ok(()),
                Ok(retry_after_seconds) => Err(Limited { retry_after_seconds }),
                Err(_) => self.own.charge(peer, units).await,
            }
        })
    }
}
