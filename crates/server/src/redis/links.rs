//! Links in Redis: read one, work out its [`Link::step`] here, and swap the result in unless another server was first.

use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use hush_api::Token;

use super::Redis;
use super::commit::Commits;
use super::keys::{self, Shard};
use super::script::{LINK_LOAD, PROBE};
use super::swap::{Body, INDEX, LINK, Stamp, Swap, Swaps, TOTAL};
use crate::clock::Clock;
use crate::links::link::{BodyChange, Hashes, Kind, Link, Op, Release, SMALL_BYTES};
use crate::links::store::{Blob, LinkStore, Reply, StoreError};
use crate::wake::Wakeups;

const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// Small enough that a file does not hold up the commands behind it.
const PART_BYTES: usize = 256 << 10;
/// Slower than any upload that `net` lets go on.
const SLOWEST_BYTES_A_SECOND: u64 = 2000;

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct RedisLinks(Arc<Links>);

struct Links {
    redis: Redis,
    swaps: Arc<Swaps>,
    wakeups: Wakeups<Token>,
    clock: Clock,
}

struct Loaded {
    stamp: Stamp,
    link: Link,
    part: Option<Bytes>,
}

impl RedisLinks {
    pub async fn open(redis: &Redis, quota: u64, clock: Clock) -> Self {
        let swaps = Arc::new(Swaps::new(Commits::start(&redis.session), quota));
        let wakeups = redis.session.wakeups.watched_as(Token::sha256);
        let links = Arc::new(Links { redis: redis.clone(), swaps, wakeups, clock });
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
            let room = self.0.swaps.quota.reserve(link.weight(), &link)?;
            let id = Token::random();
            match body {
                Blob::Whole(bytes) => {
                    self.0.grow(Swap::new(id.sha256(), None, Some(link), Body::Part(0, bytes))).await?
                }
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
            Ok(self.0.swaps.quota.used())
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
        room: impl Send,
    ) -> Result<()> {
        let lifetime = 300 + link.size / SLOWEST_BYTES_A_SECOND;
        let stand_in = Link::new(link.kind, link.size, Hashes::default(), self.clock.now(), lifetime);
        let first = Swap::new(key, None, Some(stand_in), Body::Keep);
        let next = Swap { expected: Some(first.stamp), ..first.clone() };
        let upload = async {
            self.grow(first).await?;
            drop(room);
            let (mut part, mut number, mut size) = (Vec::new(), 0, 0);
            while let Some(chunk) = chunks.next().await.transpose()? {
                size += chunk.len() as u64;
                part.extend_from_slice(&chunk);
                if part.len() >= PART_BYTES && size < link.size {
                    self.grow(Swap { body: Body::Part(number, std::mem::take(&mut part).into()), ..next.clone() })
                        .await?;
                    number += 1;
                }
            }
            if size != link.size {
                return Err(StoreError::UploadCut);
            }
            self.grow(Swap { link: Some(link), body: Body::Part(number, part.into()), ..next.clone() }).await
        };
        self.swaps.or_undo(Swap::new(key, next.expected, None, Body::Delete), upload).await
    }

    async fn apply(&self, key: Token, op: Op, answer: Bytes) -> Result<Reply> {
        // A large body is fetched only once the step has shown that the caller may have it.
        let mut limit = SMALL_BYTES;
        loop {
            let Loaded { stamp, link, part } = load(&self.redis, key, 0, limit).await?.ok_or(op.missing())?;
            let now = self.clock.now();
            let step = link.step(&op, now);
            let whole = part.filter(|part| part.len() as u64 == link.size);
            let body = match (step.outcome, &whole) {
                (Ok(Release::Body), Some(bytes)) => Some(Blob::Whole(bytes.clone())),
                (Ok(Release::Body), None) if link.kind == Kind::Rich => Some(self.download(key, link.size)),
                (Ok(Release::Body), None) if limit < link.size => {
                    limit = link.size;
                    continue;
                }
                (Ok(Release::Body), None) => return Err(StoreError::Damaged("a link has lost its body".into())),
                _ => None,
            };
            // A call that comes again may find what its first try wrote and no replica has. Writing again waits for them.
            let confirms =
                matches!(op, Op::Claim { .. } | Op::Answer { .. } | Op::Revoke { .. }) && step.outcome.is_ok();
            if step.changed || confirms {
                let growth = step.link.size.saturating_sub(link.size);
                let _room = (growth > 0).then(|| self.swaps.quota.reserve(growth, &step.link)).transpose()?;
                let change = match step.body {
                    BodyChange::Keep => Body::Keep,
                    BodyChange::Delete => Body::Delete,
                    BodyChange::Replace => Body::Part(0, answer.clone()),
                };
                let kept = step.link.is_kept(now).then(|| step.link.clone());
                let swap = Swap { grows: growth > 0, wakes: step.wakes(), ..Swap::new(key, Some(stamp), kept, change) };
                let made = match (op, step.outcome, whole) {
                    // The reader of a failed reveal got nothing, so its link is put back.
                    (Op::Reveal { .. }, Ok(_), Some(bytes)) => {
                        let undo = Swap { stamp, ..Swap::new(key, Some(swap.stamp), Some(link), Body::Part(0, bytes)) };
                        self.swaps.or_undo(undo, self.swaps.make(&swap)).await?
                    }
                    _ => self.swaps.make(&swap).await?,
                };
                if !made {
                    continue;
                }
            }
            return Ok(step.outcome.map(|_| Reply { link: step.link, body })?);
        }
    }

    fn download(&self, key: Token, size: u64) -> Blob {
        let parts = stream::try_unfold((self.redis.clone(), 0, size), move |(redis, number, left)| async move {
            if left == 0 {
                return Ok(None);
            }
            let part = load(&redis, key, number, left).await?.and_then(|loaded| loaded.part);
            let part = part.ok_or_else(|| StoreError::Failed("a link ended while it was being read".into()))?;
            let left = left - part.len() as u64;
            Ok(Some((part, (redis, number + 1, left))))
        });
        Blob::Stream(parts.boxed())
    }

    async fn sweep(&self) {
        let saw = |shard, bytes, _| self.swaps.saw(shard, bytes);
        self.redis.sweep((INDEX, TOTAL), self.clock.now(), saw, |key| self.apply(key, Op::Sweep, Bytes::new())).await;
    }
}

/// A link, with one part of its body if that has at most `limit` bytes.
async fn load(redis: &Redis, key: Token, part: usize, limit: u64) -> Result<Option<Loaded>> {
    let command = LINK_LOAD.on(&[&keys::item(LINK, &key)]).arg(part).arg(limit).take();
    let (stamp, record, part): (Option<Bytes>, Option<Bytes>, _) = redis.run(Shard::of(&key), command).await?;
    let Some(record) = record else { return Ok(None) };
    let read = stamp.and_then(|stamp| stamp[..].try_into().ok()).zip(Link::decode(&record));
    let (stamp, link) = read.ok_or_else(|| StoreError::Damaged("a link's record cannot be read".into()))?;
    Ok(Some(Loaded { stamp, link, part }))
}
