//! Links in Redis: read one, work out its [`Link::step`] here, and swap the result in unless another server was first.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use hush_api::Token;
use redis::{Cmd, cmd};

use super::Redis;
use super::keys::{self, Shard};
use super::script::PROBE;
use super::swap::{Body, CREATORS, INDEX, LINK, Stamp, Swap, Swaps, TOTAL};
use crate::clock::Clock;
use crate::links::link::{BodyChange, Handout, Hashes, Kind, Link, Op, Step};
use crate::links::quota::Reservation;
use crate::links::store::{Blob, LinkStore, Reply, StoreError};
use crate::lock;
use crate::peer::PeerTag;
use crate::shares::Shares;
use crate::wake::Wakeups;

const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// Small enough that a file does not hold up the commands behind it.
const PART_BYTES: usize = 256 << 10;
/// Slower than any upload that `net` lets go on.
const SLOWEST_BYTES_A_SECOND: u64 = 2000;
const MAX_CLAIMS: usize = 4096;
/// How many creators a sweep learns of from each shard. Any other holds less than this part of the shard.
const LARGEST_CREATORS: isize = 32;

type Result<T> = std::result::Result<T, StoreError>;

pub struct RedisLinks(Arc<Links>);

struct Links {
    redis: Redis,
    swaps: Arc<Swaps>,
    wakeups: Wakeups<Token>,
    clock: Clock,
    /// The links that were claimed here lately, without their bodies. A reader confirms moments later, and usually here.
    claims: Mutex<HashMap<Token, Loaded>>,
}

struct Loaded {
    stamp: Stamp,
    link: Link,
    /// The body, unless it is large.
    small: Option<Bytes>,
}

impl RedisLinks {
    pub async fn open(redis: &Redis, quota: Shares, clock: Clock) -> Self {
        let swaps = Arc::new(Swaps::new(redis.groups.clone(), quota));
        let wakeups = redis.session.wakeups.watched_as(Token::sha256);
        let links = Arc::new(Links { redis: redis.clone(), swaps, wakeups, clock, claims: Mutex::default() });
        // This also learns how much of the quota is taken.
        links.sweep().await;
        tokio::spawn(keep_sweeping(Arc::downgrade(&links)));
        Self(links)
    }
}

async fn keep_sweeping(links: Weak<Links>) {
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        let Some(links) = links.upgrade() else { return };
        links.sweep().await;
    }
}

impl LinkStore for RedisLinks {
    fn create(&self, link: Link, body: Blob) -> BoxFuture<'_, Result<Token>> {
        Box::pin(async move {
            let room = self.0.swaps.usage.quota.reserve(link.weight(), &link)?;
            let id = Token::random();
            match body {
                Blob::Whole(bytes) => self.0.grow(Swap::new(id.sha256(), None, link, Body::Replace(bytes))).await?,
                Blob::Stream(chunks) => self.0.upload(id.sha256(), link, chunks, room).await?,
            }
            Ok(id)
        })
    }

    fn apply(&self, id: Token, op: Op, answer: Bytes) -> BoxFuture<'_, Result<Reply>> {
        Box::pin(self.0.apply(id.sha256(), op, answer))
    }

    fn wakeups(&self) -> &Wakeups<Token> {
        &self.0.wakeups
    }

    fn used(&self) -> BoxFuture<'_, Result<u64>> {
        Box::pin(async {
            self.0.redis.run::<()>(Shard::of(&Token::random()), PROBE.on(&[])).await?;
            Ok(self.0.swaps.usage.quota.used())
        })
    }
}

impl Links {
    async fn grow(&self, swap: Swap) -> Result<()> {
        let made = self.swaps.make(&Swap { grows: true, ..swap }).await?;
        made.then_some(()).ok_or_else(|| StoreError::Unavailable("Redis lost a link while it was being stored".into()))
    }

    /// The parts go under a stand-in that no token opens. It takes their room, and expires if this server dies.
    async fn upload(
        &self,
        key: Token,
        link: Link,
        mut chunks: BoxStream<'static, Result<Bytes>>,
        room: Reservation,
    ) -> Result<()> {
        let lifetime = 300 + link.size / SLOWEST_BYTES_A_SECOND;
        let mut stand_in = Link::new(link.kind, link.size, Hashes::default(), self.clock.now(), lifetime);
        stand_in.creator = link.creator;
        let first = Swap::new(key, None, stand_in, Body::Keep);
        let next = Swap { expected: Some(first.stamp), ..first.clone() };
        let upload = async {
            self.grow(first).await?;
            drop(room);
            let (mut part, mut number, mut size) = (Vec::new(), 1, 0);
            while let Some(chunk) = chunks.next().await.transpose()? {
                size += chunk.len() as u64;
                part.extend_from_slice(&chunk);
                if part.len() >= PART_BYTES && size < link.size {
                    let body = Body::Part(number, std::mem::take(&mut part).into());
                    self.grow(Swap { body, ..next.clone() }).await?;
                    number += 1;
                }
            }
            if size != link.size {
                return Err(StoreError::UploadCut);
            }
            self.grow(Swap { link: Some(link), body: Body::Part(number, part.into()), ..next.clone() }).await
        };
        self.swaps.or_undo(next.deletion(), upload).await
    }

    async fn apply(&self, key: Token, op: Op, answer: Bytes) -> Result<Reply> {
        if let Some(reply) = self.confirm_own_claim(key, op).await? {
            return Ok(reply);
        }
        loop {
            let old = self.load(key).await?.ok_or(op.missing())?;
            let now = self.clock.now();
            let step = old.link.step(&op, now);
            let body = match (step.outcome, &old.small) {
                (Ok(Handout::Body), Some(bytes)) => Some(Blob::Whole(bytes.clone())),
                (Ok(Handout::Body), None) => Some(self.large_body(key, &old.link).await?),
                _ => None,
            };
            // A call made again may find what its first try wrote and no replica has. Writing again waits for them.
            let is_repeatable = matches!(op, Op::Claim { .. } | Op::Answer { .. } | Op::Revoke { .. });
            let must_write = step.changed || (is_repeatable && step.outcome.is_ok());
            if must_write {
                let Some(stamp) = self.write(key, old, &step, &answer, now).await? else { continue };
                if let (Op::Claim { .. }, Ok(_)) = (op, step.outcome) {
                    self.remember_claim(key, Loaded { stamp, link: step.link.clone(), small: None });
                }
            }
            return Ok(step.outcome.map(|_| Reply { link: step.link, body })?);
        }
    }

    fn remember_claim(&self, key: Token, claimed: Loaded) {
        let mut claims = lock(&self.claims);
        if claims.len() >= MAX_CLAIMS {
            claims.clear();
        }
        claims.insert(key, claimed);
    }

    /// Confirms without a read, from the record that the claim left. `None` where only Redis can tell what to answer.
    async fn confirm_own_claim(&self, key: Token, op: Op) -> Result<Option<Reply>> {
        let Op::Confirm { .. } = op else { return Ok(None) };
        let Some(claimed) = lock(&self.claims).remove(&key) else { return Ok(None) };
        let now = self.clock.now();
        let step = claimed.link.step(&op, now);
        let confirmed = step.outcome.is_ok() && self.write(key, claimed, &step, &Bytes::new(), now).await?.is_some();
        Ok(confirmed.then_some(Reply { link: step.link, body: None }))
    }

    /// Gives the new stamp if the link was still as it had been loaded, so that `step` took place.
    async fn write(&self, key: Token, old: Loaded, step: &Step, answer: &Bytes, now: u64) -> Result<Option<Stamp>> {
        let growth = step.link.size.saturating_sub(old.link.size);
        let _room = (growth > 0).then(|| self.swaps.usage.quota.reserve(growth, &step.link)).transpose()?;
        let body = match step.body {
            BodyChange::Keep => Body::Keep,
            BodyChange::Delete => Body::Delete,
            BodyChange::Replace => Body::Replace(answer.clone()),
        };
        let mut swap = Swap::new(key, Some(old.stamp), step.link.clone(), body);
        swap.link.take_if(|link| !link.is_kept(now));
        (swap.grows, swap.wakes) = (growth > 0, step.wakes());
        let made = match (step.outcome, step.body, old.small) {
            // Where a step that gives the body out and deletes it fails, the reader got nothing: the link is put back.
            (Ok(Handout::Body), BodyChange::Delete, Some(bytes)) => {
                let undo = Swap::new(key, Some(swap.stamp), old.link, Body::Replace(bytes));
                self.swaps.or_undo(Swap { stamp: old.stamp, ..undo }, self.swaps.make(&swap)).await?
            }
            _ => self.swaps.make(&swap).await?,
        };
        Ok(made.then_some(swap.stamp))
    }

    async fn load(&self, key: Token) -> Result<Option<Loaded>> {
        let command = cmd("HMGET").arg(keys::item(LINK, &key)).arg(&["stamp", "record", "0"]).take();
        let (stamp, record, small): (Option<Bytes>, Option<Bytes>, _) =
            self.redis.groups.run(Shard::of(&key), command).await?;
        let Some(record) = record else { return Ok(None) };
        let read = stamp.and_then(|stamp| stamp[..].try_into().ok()).zip(Link::decode(&record));
        let (stamp, link) = read.ok_or_else(|| StoreError::Damaged("a link's record cannot be read".into()))?;
        Ok(Some(Loaded { stamp, link, small }))
    }

    async fn large_body(&self, key: Token, link: &Link) -> Result<Blob> {
        let parts = stream::try_unfold((self.redis.clone(), 1, link.size), move |(redis, number, left)| async move {
            if left == 0 {
                return Ok(None);
            }
            let command = cmd("HGET").arg(keys::item(LINK, &key)).arg(number).take();
            let part: Option<Bytes> = redis.run(Shard::of(&key), command).await?;
            let part =
                part.ok_or_else(|| StoreError::Failed("a link's body is missing, or ended during a read".into()))?;
            let left = left.saturating_sub(part.len() as u64);
            Ok(Some((part, (redis, number + 1, left))))
        });
        Ok(match link.kind {
            Kind::Rich => Blob::Stream(parts.boxed()),
            Kind::Plain | Kind::Ask => Blob::Whole(parts.try_collect::<Vec<_>>().await?.concat().into()),
        })
    }

    async fn sweep(&self) {
        let saw = |shard, bytes, _| self.swaps.usage.saw_total(shard, bytes);
        self.redis.sweep((INDEX, TOTAL), self.clock.now(), saw, |key| self.apply(key, Op::Sweep, Bytes::new())).await;
        join_all(Shard::all().map(|shard| self.read_largest_creators(shard))).await;
    }

    async fn read_largest_creators(&self, shard: Shard) -> Result<()> {
        let command = Cmd::zrevrange_withscores(shard.key(CREATORS), 0, LARGEST_CREATORS - 1);
        let largest: Vec<(PeerTag, f64)> = self.redis.run(shard, command).await?;
        self.swaps
            .usage
            .saw_largest_creators(shard, largest.into_iter().map(|(tag, bytes)| (tag, bytes as u64)).collect());
        Ok(())
    }
}
