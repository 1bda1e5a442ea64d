//! Finds the primary, keeps a connection to it, and finds it again after a restart or a failover.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use hush_api::Token;
use redis::{ConnectionInfo, IntoConnectionInfo, RedisResult, cmd};

use super::RedisConfig;
use super::checks::{self, OpenError};
use super::connection::Connection;
use super::keys::{self, Shard};
use super::script::PROBE;
use crate::clock::RemoteTime;
use crate::links::store::StoreError;
use crate::lock;
use crate::wake::Wakeups;

const HEARTBEAT: Duration = Duration::from_millis(250);

pub struct Session {
    addresses: Vec<ConnectionInfo>,
    unchecked: bool,
    /// By hash, for links and boxes alike.
    pub wakeups: Wakeups<Token>,
    /// Redis's. By its own, a server that was ahead would sweep away everyone's links.
    pub time: Arc<RemoteTime>,
    /// The connection for commands, or why there is none.
    current: Mutex<Result<Connection, String>>,
}

struct Connections {
    commands: Connection,
    /// Apart, because Redis closes a subscriber that it has much to send to.
    subscriber: Connection,
}

impl Session {
    pub async fn open(config: &RedisConfig) -> Result<Arc<Self>, OpenError> {
        let addresses = config.urls.split(',').map(|url| url.trim().into_connection_info());
        let session = Arc::new(Self {
            addresses: addresses.collect::<Result<_, _>>().map_err(|_| OpenError::BadUrl)?,
            unchecked: config.unchecked,
            wakeups: Wakeups::default(),
            time: Arc::default(),
            current: Mutex::new(Err("not connected yet".into())),
        });
        let connections = session.connect().await?;
        tokio::spawn(Self::watch_over(Arc::downgrade(&session), connections));
        Ok(session)
    }

    /// Fails at once while Redis is away, so that requests do not pile up.
    pub fn connection(&self) -> Result<Connection, StoreError> {
        lock(&self.current).clone().map_err(StoreError::Unavailable)
    }

    /// Tries every address at once, and takes the first that is fit.
    async fn connect(&self) -> Result<Connections, OpenError> {
        let mut attempts: FuturesUnordered<_> = self.addresses.iter().map(|address| self.connect_to(address)).collect();
        let mut failure = OpenError::BadUrl;
        while let Some(attempt) = attempts.next().await {
            match attempt {
                Ok(mut connections) => {
                    *lock(&self.current) = Ok(connections.commands.clone());
                    // Last, because it wakes every waiting request to read again.
                    connections.subscriber.subscribe(&keys::channel()).await?;
                    return Ok(connections);
                }
                // The primary's wrong setting says more than a replica's refusal to write.
                Err(error) if matches!(failure, OpenError::BadUrl | OpenError::Refused(_)) => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    async fn connect_to(&self, address: &ConnectionInfo) -> Result<Connections, OpenError> {
        let first = Connection::single(address, &self.wakeups).await?;
        let (commands, subscriber) = if checks::is_cluster(&first).await? {
            let cluster = || Connection::cluster(&self.addresses, &self.wakeups);
            let (commands, keys) = (cluster().await?, Vec::from_iter(Shard::all().map(|shard| shard.key(""))));
            try_join_all(keys.iter().map(|key| checks::primary(&commands, key, self.unchecked))).await?;
            (commands, cluster().await?)
        } else {
            checks::primary(&first, "", self.unchecked).await?;
            (first, Connection::single(address, &self.wakeups).await?)
        };
        checks::format(&commands).await?;
        self.read_time(&commands).await?;
        Ok(Connections { commands, subscriber })
    }

    async fn read_time(&self, connection: &Connection) -> RedisResult<()> {
        let (seconds, micros) = connection.run(&keys::channel(), cmd("TIME")).await?;
        self.time.set(Duration::from_secs(seconds).saturating_add(Duration::from_micros(micros)));
        Ok(())
    }

    async fn watch_over(session: Weak<Self>, connections: Connections) {
        let mut connections = Some(connections);
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let Some(session) = session.upgrade() else { return };
            let outcome = match connections.take() {
                Some(open) => session.check(&open).await.map(|()| open).map_err(OpenError::from),
                None => session.connect().await.inspect(|_| tracing::info!("connected to Redis again")),
            };
            connections = outcome.inspect_err(|error| session.lose(error.to_string())).ok();
        }
    }

    fn lose(&self, reason: String) {
        if std::mem::replace(&mut *lock(&self.current), Err(reason.clone())).is_ok() {
            tracing::error!("{reason}");
        }
    }

    async fn check(&self, Connections { commands, subscriber }: &Connections) -> RedisResult<()> {
        let channel = keys::channel();
        let probe = |connection| Connection::run::<()>(connection, &channel, PROBE.on(&[]));
        let probed = tokio::try_join!(probe(commands), probe(subscriber), self.read_time(commands));
        match commands {
            Connection::Single(_) => probed.map(drop),
            // A cluster's client mends itself node by node, once a command has shown it what broke.
            Connection::Cluster(_) => Ok(()),
        }
    }
}
