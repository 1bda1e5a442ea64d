//! Links, boxes, wake-ups and rate limits in Redis or Valkey, so that servers hold no state. See `docs/redis.md`.

mod boxes;
mod checks;
mod commit;
mod connection;
mod keys;
mod limiter;
mod links;
#[cfg(test)]
mod scratch;
mod script;
mod session;
mod swap;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use futures_util::future::join_all;
use hush_api::Token;
use redis::{Cmd, FromRedisValue, RedisError};

pub use self::boxes::RedisBoxes;
pub use self::checks::OpenError;
use self::keys::Shard;
pub use self::limiter::RedisLimiter;
pub use self::links::RedisLinks;
use self::session::Session;
use crate::links::store::StoreError;

/// The most keys that one sweep takes from a shard.
const SWEEP_PART: usize = 256;

pub struct RedisConfig {
    /// One URL, or several with commas between: a primary and its replicas, or nodes of a cluster.
    pub urls: String,
    /// Trusts the settings, for a service that hides them.
    pub unchecked: bool,
}

#[derive(Clone)]
pub struct Redis(Arc<Session>);

/// What a shard holds of links or of boxes.
struct Due {
    shard: Shard,
    bytes: u64,
    count: u64,
    /// Those that a sweep has work on.
    keys: Vec<Token>,
}

impl Redis {
    pub async fn open(config: &RedisConfig) -> Result<Self, OpenError> {
        Session::open(config).await.map(Self)
    }

    /// Waits for no replica: changes to links go through [`commit`].
    async fn run<T: FromRedisValue>(&self, shard: Shard, command: Cmd) -> Result<T, StoreError> {
        Ok(self.0.connection()?.run(&shard.key(""), command).await?)
    }

    async fn due(&self, index: &str, total: &str, until: u64) -> Vec<Result<Due, StoreError>> {
        join_all(Shard::all().map(|shard| async move {
            let command = script::DUE.on(&[&shard.key(index), &shard.key(total)]).arg(until).arg(SWEEP_PART).take();
            let (bytes, count, keys): (_, _, Vec<String>) = self.run(shard, command).await?;
            Ok(Due { shard, bytes, count, keys: keys.iter().flat_map(|key| key.parse()).collect() })
        }))
        .await
    }
}

impl From<RedisError> for StoreError {
    fn from(error: RedisError) -> Self {
        match error.code() {
            Some("OOM") => Self::OverQuota,
            Some("WRONGTYPE") => Self::Damaged("a key in Redis has the wrong type".into()),
            _ => Self::Unavailable(format!("Redis: {error}")),
        }
    }
}
