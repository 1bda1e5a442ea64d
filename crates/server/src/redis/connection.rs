//! A connection to one Redis or to a cluster, behind one face.

use std::time::Duration;

use hush_api::Token;
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, SlotAddr};
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionInfo, FromRedisValue, Pipeline, ProtocolVersion, PushInfo, PushKind,
    RedisResult, Value,
};

use super::keys::Shard;
use crate::wake::Wakeups;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Connection {
    pub async fn single(address: &ConnectionInfo, wakeups: &Wakeups<Token>) -> RedisResult<Self> {
        let settings = address.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(RESPONSE_TIMEOUT))
            .set_push_sender(waking(wakeups.clone()));
        let client = Client::open(address.clone().set_redis_settings(settings))?;
        client.get_multiplexed_async_connection_with_config(&config).await.map(Self::Single)
    }

    pub async fn cluster(seeds: &[ConnectionInfo], wakeups: &Wakeups<Token>) -> RedisResult<Self> {
        let client = ClusterClient::builder(seeds.to_vec())
            .use_protocol(ProtocolVersion::RESP3)
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(RESPONSE_TIMEOUT)
            .retries(3)
            .min_retry_wait(20)
            .max_retry_wait(100)
            .push_sender(waking(wakeups.clone()))
            .build()?;
        client.get_async_connection().await.map(Self::Cluster)
    }

    pub async fn subscribe(&mut self, channel: &str) -> RedisResult<()> {
        match self {
            Self::Single(connection) => connection.subscribe(channel).await,
            Self::Cluster(connection) => connection.subscribe(channel).await,
        }
    }

    /// Runs `command` on the primary that holds `key`.
    pub async fn run<T: FromRedisValue>(&self, key: &str, command: Cmd) -> RedisResult<T> {
        parse(match self.clone() {
            Self::Single(mut connection) => connection.send_packed_command(&command).await?,
            Self::Cluster(mut connection) => {
                connection.route_command(command, RoutingInfo::SingleNode(primary_of(key))).await?
            }
        })
    }

    /// Runs the commands in order over one socket, and gives each one's answer or error.
    pub async fn run_all(&self, shard: Shard, commands: &Pipeline) -> RedisResult<Vec<Value>> {
        match self.clone() {
            Self::Single(mut connection) => connection.send_packed_commands(commands, 0, commands.len()).await,
            Self::Cluster(mut connection) => {
                connection.route_pipeline(commands.clone(), 0, commands.len(), primary_of(&shard.key(""))).await
            }
        }
    }
}

pub fn parse<T: FromRedisValue>(answer: Value) -> RedisResult<T> {
    Ok(T::from_redis_value(answer.extract_error()?)?)
}

fn primary_of(key: &str) -> SingleNodeRoutingInfo {
    SingleNodeRoutingInfo::SpecificNode(Route::with_key(key, SlotAddr::Master))
}

fn waking(wakeups: Wakeups<Token>) -> impl Fn(PushInfo) -> Result<(), ()> + Send + Sync {
    move |push| {
        match (push.kind, &push.data[..]) {
            (PushKind::Message, [_, Value::BulkString(hash)]) => {
                if let Some(hash) = hush_api::b64u::decode_array(hash) {
                    wakeups.wake(&hash.into());
                }
            }
            // What was published while this server was not listening is lost, so everyone looks again.
            (PushKind::Subscribe, _) => wakeups.wake_all(),
            _ => {}
        }
        Ok(())
    }
}
