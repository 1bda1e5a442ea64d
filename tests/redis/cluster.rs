//! Redis Cluster.

use std::process::Command;

use crate::client::until;
use crate::fleet::{Fleet, User};
use crate::scratch::ScratchRedis;
use crate::support::finish;

const SETTINGS: &str =
    "--cluster-enabled yes --cluster-port BUS --cluster-node-timeout 3000 --repl-ping-replica-period 1";

/// The first node has the slot of the wake-up channel, and its lowest slot is that of shard 3.
const SLOTS: [&str; 3] = ["1584 10922", "0 1583", "10923 16383"];

/// The first three are the primaries.
fn start<const N: usize>(settings: &str) -> ([ScratchRedis; N], Fleet) {
    let nodes = [(); N].map(|()| ScratchRedis::start(&format!("{SETTINGS} {settings}")));
    let bus = nodes[0].cli("CONFIG GET cluster-port").lines().last().unwrap().to_owned();
    for (number, (node, slots)) in nodes.iter().zip(SLOTS).enumerate() {
        node.cli(&format!("CLUSTER SET-CONFIG-EPOCH {}", number + 1));
        node.cli(&format!("CLUSTER ADDSLOTSRANGE {slots}"));
    }
    for node in &nodes[1..] {
        node.cli(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", nodes[0].port));
    }
    for (replica, primary) in nodes[3..].iter().zip(&nodes) {
        until(|| replica.cli(&format!("CLUSTER REPLICATE {}", primary.cli("CLUSTER MYID"))) == "OK");
    }
    nodes[..N - 3].iter().for_each(|primary| until(|| primary.cli("INFO replication").contains("state=online")));
    for node in &nodes {
        until(|| {
            node.cli("CLUSTER INFO").contains("cluster_state:ok")
                && node.cli("CLUSTER NODES").matches("slave").count() == N - 3
        });
    }
    let fleet = Fleet::start(&nodes[0].url());
    (nodes, fleet)
}

#[test]
fn links_spread_over_the_nodes_and_survive_moving_slots() {
    let (nodes, mut fleet) = start::<3>("");
    fleet.assert_raced_links_have_one_reader(50, 6);
    let user = User::new();
    let mut links = std::iter::repeat_with(|| user.create(&fleet.urls[0]).unwrap());
    let moved = links.find(|_| nodes[0].cli("EXISTS hush:1:{3}:links") == "1").unwrap();
    fleet.assert_a_post_wakes_readers_elsewhere();
    fleet.assert_links_survive(|_| {
        let [from, to] = [0, 1].map(|number| nodes[number].cli("CLUSTER MYID"));
        let mut reshard = Command::new("redis-cli");
        reshard.args(["--cluster", "reshard", &format!("127.0.0.1:{}", nodes[0].port), "--cluster-yes"]);
        finish(reshard.args(["--cluster-from", &from, "--cluster-to", &to, "--cluster-slots", "1"]), b"").ok();
    });
    assert!(nodes.iter().all(|node| node.cli("KEYS *:link:*").contains("hush:1:")));
    assert_eq!(nodes[1].cli("EXISTS hush:1:{3}:links"), "1");
    assert_eq!(user.reveal(&fleet.urls[1], &moved), Ok(()));
}

#[test]
fn links_and_wake_ups_survive_losing_the_node_that_the_servers_were_given() {
    let (mut nodes, mut fleet) = start::<6>("--min-replicas-to-write 1");
    fleet.assert_links_survive(|_| {
        nodes[0].kill();
        until(|| nodes[3].cli("ROLE").starts_with("master"));
        // It rejoins as the replica that the new primary needs.
        nodes[0].restart();
    });
    fleet.assert_a_post_wakes_readers_elsewhere();
}
