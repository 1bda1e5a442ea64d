//! Sends commands in groups, and answers once every replica has what they wrote.
//!
//! A group costs Redis one sync. It ends in a `WAIT`, which speaks only for its own socket and holds that up, and in a
//! probe, which fails unless the node is still a primary in good standing. No other node may call a link gone.

use std::sync::Arc;

use redis::{Cmd, FromRedisValue, Pipeline, Value, cmd};
use tokio::sync::{mpsc, oneshot};

use super::checks;
use super::connection::{Connection, parse};
use super::keys::{SHARDS, Shard};
use super::script::{PROBE, abbreviate};
use super::session::Session;
use crate::links::store::StoreError;

const MAX_GROUP: usize = 128;
const REPLICA_TIMEOUT_MS: u64 = 2000;

type Answer = oneshot::Sender<Result<Value, StoreError>>;

/// Two queues for a single Redis, so that it works on one group while we answer the other. A cluster gets one for each
/// shard, since any two may be on different nodes.
#[derive(Clone)]
pub struct Groups(Arc<[mpsc::Sender<(Cmd, Answer)>]>);

impl Groups {
    pub fn start(session: &Arc<Session>) -> Self {
        let lanes = if matches!(session.connection(), Ok(Connection::Single(_))) { 2 } else { SHARDS };
        let start = |shard| {
            let (sender, queue) = mpsc::channel(MAX_GROUP);
            tokio::spawn(Lane { session: session.clone(), shard, replicas: 0 }.run(queue));
            sender
        };
        Self(Shard::all().take(lanes).map(start).collect())
    }

    /// `command` must be safe to run twice. After an error, it may or may not have run.
    pub async fn run<T: FromRedisValue>(&self, shard: Shard, command: Cmd) -> Result<T, StoreError> {
        let (answer, answered) = oneshot::channel();
        _ = self.0[shard.number() % self.0.len()].send((command, answer)).await;
        Ok(parse(answered.await.map_err(|_| StoreError::Failed("Redis left a command unanswered".into()))??)?)
    }
}

struct Lane {
    session: Arc<Session>,
    shard: Shard,
    /// How many there were after the last group.
    replicas: usize,
}

impl Lane {
    async fn run(mut self, mut queue: mpsc::Receiver<(Cmd, Answer)>) {
        let mut group = Vec::new();
        while queue.recv_many(&mut group, MAX_GROUP).await > 0 {
            let (commands, answers): (Vec<_>, Vec<_>) = group.drain(..).unzip();
            match self.commit(commands).await {
                Ok(values) => answers.into_iter().zip(values).for_each(|(answer, value)| _ = answer.send(Ok(value))),
                Err(error) => answers.into_iter().for_each(|answer| _ = answer.send(Err(error.clone()))),
            }
            // An answer often leads straight to another command, which then makes the next group, not the one after.
            tokio::task::yield_now().await;
        }
    }

    async fn commit(&mut self, mut commands: Vec<Cmd>) -> Result<Vec<Value>, StoreError> {
        abbreviate(&mut commands);
        let count = commands.len();
        let mut pipeline = Pipeline::with_capacity(count + 2);
        commands.into_iter().for_each(|command| _ = pipeline.add_command(command));
        loop {
            let awaited = self.replicas;
            if awaited > 0 {
                pipeline.add_command(cmd("WAIT").arg(awaited).arg(REPLICA_TIMEOUT_MS).take());
            }
            pipeline.add_command(PROBE.on(&[]));
            let mut values = self.session.connection()?.run_all(self.shard, &pipeline).await?;
            self.replicas = checks::replicas(&parse::<String>(values.pop().unwrap_or(Value::Nil))?);
            let confirmed = if awaited > 0 { parse(values.pop().unwrap_or(Value::Nil))? } else { 0 };
            if confirmed >= self.replicas {
                values.truncate(count);
                return Ok(values);
            }
            // Where a replica has joined since the last group, this one goes again and waits for it too.
            if self.replicas <= awaited {
                let cause = format!("{confirmed} of {} Redis replicas answered in time", self.replicas);
                return Err(StoreError::Unavailable(cause));
            }
        }
    }
}
