//! A primary with replicas.

use rustix::process::{Pid, Signal, kill_process};

use crate::client::until;
use crate::fleet::{Fleet, GONE, UNAVAILABLE, User};
use crate::scratch::ScratchRedis;

const SETTINGS: &str = "--min-replicas-to-write 1";

pub fn follow(replica: &ScratchRedis, primary: &ScratchRedis) {
    replica.cli(&format!("REPLICAOF 127.0.0.1 {}", primary.port));
    until(|| primary.cli("INFO replication").contains(&format!("port={},state=online", replica.port)));
}

/// The first is the primary.
fn start<const N: usize>() -> ([ScratchRedis; N], Fleet) {
    let nodes = [(); N].map(|()| ScratchRedis::start(SETTINGS));
    nodes[1..].iter().for_each(|replica| follow(replica, &nodes[0]));
    let fleet = Fleet::start(&nodes.each_ref().map(ScratchRedis::url).join(","));
    (nodes, fleet)
}

pub fn signal(redis: &ScratchRedis, signal: Signal) {
    kill_process(Pid::from_child(&redis.child), signal).unwrap();
}

#[test]
fn links_survive_promoting_a_replica_and_the_old_primarys_return() {
    let ([mut old, promoted, other], mut fleet) = start();
    fleet.assert_links_survive(|_| {
        old.kill();
        promoted.cli("REPLICAOF NO ONE");
        // It comes back believing that it is the primary, with links that are about to be opened.
        old.restart();
        follow(&other, &promoted);
    });
    fleet.assert_a_post_wakes_readers_elsewhere();
}

#[test]
fn links_survive_a_planned_switch() {
    let ([old, promoted], mut fleet) = start();
    fleet.assert_links_survive(|_| {
        assert_eq!(old.cli("FAILOVER"), "OK");
        until(|| promoted.cli("ROLE").starts_with("master"));
    });
}

#[test]
fn nothing_is_acknowledged_without_the_replica_and_the_failed_reveal_burns_nothing() {
    let ([_primary, replica], fleet) = start();
    let (user, url) = (User::new(), &fleet.urls[0]);
    let link = user.create(url).unwrap();
    signal(&replica, Signal::STOP);
    assert_eq!(user.create(url).map(drop), UNAVAILABLE);
    assert_eq!(user.reveal(url, &link), UNAVAILABLE);
    signal(&replica, Signal::CONT);
    fleet.wait_until_ready();
    assert_eq!(user.reveal(&fleet.urls[1], &link), Ok(()));
    assert_eq!(user.reveal(url, &link), GONE);
}

#[test]
fn a_primary_that_has_lost_its_replicas_is_not_believed() {
    let ([primary, replica], fleet) = start();
    let (user, url) = (User::new(), &fleet.urls[0]);
    let link = user.create(url).unwrap();
    replica.cli("REPLICAOF NO ONE");
    until(|| primary.cli("INFO replication").contains("connected_slaves:0"));
    assert_eq!(user.reveal(url, &link), UNAVAILABLE);
    // The operator chooses to go on with one node.
    replica.cli("CONFIG SET min-replicas-to-write 0");
    fleet.wait_until_ready();
    assert_eq!(user.reveal(url, &link), Ok(()));
}
