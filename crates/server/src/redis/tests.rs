//! The suites that every store passes, and what only this one has to show.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};

use super::scratch::ScratchRedis;
use super::*;
use crate::clock::Clock;
use crate::limiter::{Limiter, Rate};
use crate::links::link::{Hashes, Kind, Link, RECEIPT_SECONDS, RECORD_BYTES};
use crate::links::store::Blob;
use crate::links::suite::{QUOTA, Rig, TTL, store_suite};
use crate::peer::Peer;
use crate::relay::store::Capacity;
use crate::relay::suite::box_suite;

async fn start() -> (Redis, ScratchRedis) {
    let scratch = ScratchRedis::start("");
    (Redis::open(&RedisConfig { urls: scratch.url(), unchecked: false }).await.unwrap(), scratch)
}

async fn links(quota: u64, clock: Clock) -> (RedisLinks, ScratchRedis) {
    let (redis, scratch) = start().await;
    (RedisLinks::open(&redis, quota, clock).await, scratch)
}

async fn boxes(capacity: Capacity, clock: Clock) -> (RedisBoxes, ScratchRedis) {
    let (redis, scratch) = start().await;
    (RedisBoxes::new(&redis, capacity, clock), scratch)
}

store_suite!(links);
box_suite!(boxes);

async fn rig() -> (Rig, ScratchRedis) {
    let (clock, advance) = Clock::manual();
    let (store, scratch) = links(QUOTA, clock.clone()).await;
    (Rig::new(store, clock, advance), scratch)
}

async fn until_used(rig: &Rig, bytes: u64) {
    until(async || rig.store.used().await == Ok(bytes)).await;
}

async fn until(ready: impl AsyncFn() -> bool) {
    let settled = async {
        while !ready().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), settled).await.unwrap();
}

#[tokio::test]
async fn the_sweep_deletes_an_expired_body_and_later_its_receipt() {
    let (rig, scratch) = rig().await;
    let key = keys::item(swap::LINK, &rig.create(Kind::Rich, &[7; 600_000]).await.sha256());
    (rig.advance)(TTL);
    until_used(&rig, RECORD_BYTES).await;
    assert_eq!(scratch.cli(&format!("HLEN {key}")), "3", "a stamp, a record and a weight");
    (rig.advance)(RECEIPT_SECONDS);
    until_used(&rig, 0).await;
    assert_eq!(scratch.cli(&format!("HKEYS {key}")), "stamp");
    assert!(scratch.cli(&format!("TTL {key}")).parse::<u64>().unwrap() <= 60);
}

#[tokio::test]
async fn an_upload_that_is_dropped_gives_its_room_back() {
    let (rig, _scratch) = rig().await;
    let link = Link::new(Kind::Rich, 1 << 20, Hashes::default(), rig.clock.now(), TTL);
    let stalled = stream::iter([Ok(vec![1; 300_000].into())]).chain(stream::pending());
    tokio::select! {
        _ = rig.store.create(link.clone(), Blob::Stream(stalled.boxed())) => unreachable!("it has no end"),
        () = until_used(&rig, link.weight()) => {}
    }
    until_used(&rig, 0).await;
}

#[tokio::test]
async fn a_reveal_that_is_dropped_after_its_swap_leaves_the_link() {
    let (rig, scratch) = rig().await;
    let id = rig.try_create(Kind::Plain, Hashes::default(), b"secret").await.unwrap();
    let mut reveal = Box::pin(rig.reveal(id));
    while scratch.cli(&format!("HEXISTS {} record", keys::item(swap::LINK, &id.sha256()))) == "1" {
        assert!((&mut reveal).now_or_never().is_none());
        rig.create(Kind::Plain, b"behind whatever the reveal has sent").await;
    }
    drop(reveal);
    until(async || rig.reveal(id).await == Ok(Some(b"secret".into()))).await;
}

#[tokio::test]
async fn a_damaged_link_is_not_gone() {
    let (rig, scratch) = rig().await;
    for damage in ["HSET KEY record nonsense", "HDEL KEY 0", "SET KEY nonsense"] {
        let id = rig.create(Kind::Plain, b"a").await;
        scratch.cli(&damage.replace("KEY", &keys::item(swap::LINK, &id.sha256())));
        assert!(matches!(rig.reveal(id).await, Err(StoreError::Damaged(_) | StoreError::Failed(_))), "{damage}");
    }
}

#[tokio::test]
async fn a_limit_is_for_each_client_and_still_holds_without_redis() {
    let (redis, mut scratch) = start().await;
    let rate = Rate { units: 3, window: Duration::from_secs(600) };
    let limiter = RedisLimiter::new(&redis, "test", rate, Clock::system());
    for _ in ["with Redis", "without"] {
        let [ann, bob] = [1, 2].map(|byte| Peer([byte; 16]));
        assert_eq!(limiter.charge(ann, 2).await, Ok(()));
        assert!((500..=600).contains(&limiter.charge(ann, 2).await.unwrap_err().retry_after_seconds));
        assert_eq!(limiter.charge(ann, 1).await, Ok(()));
        assert_eq!(limiter.charge(bob, 1000).await, Ok(()));
        scratch.kill();
    }
}

#[tokio::test]
async fn servers_that_take_credit_let_a_client_have_exactly_its_limit() {
    let (redis, scratch) = start().await;
    let rate = Rate { units: 600, window: Duration::from_secs(600) };
    let servers = [(); 3].map(|()| RedisLimiter::new(&redis, "test", rate, Clock::system()));
    let charge = |peer, number: usize| servers[number % 3].charge(peer, 1);
    let [in_turn, in_bursts] = [1, 2].map(|byte| Peer([byte; 16]));

    let mut allowed = 0;
    for number in 0..700 {
        allowed += usize::from(charge(in_turn, number).await.is_ok());
    }
    assert_eq!(allowed, 600);
    let stats = scratch.cli("INFO commandstats");
    let writes = stats.split("cmdstat_incrby:calls=").nth(1).unwrap().split(',').next().unwrap();
    assert!(writes.parse::<u64>().unwrap() < 200, "{writes} writes");

    let mut allowed = 0;
    for _ in 0..14 {
        allowed += join_all((0..50).map(|number| charge(in_bursts, number))).await.iter().flatten().count();
    }
    assert_eq!(allowed, 600);
}
