//! What a round of asking must achieve. Votes are counted by key, never by name or by message.

use std::collections::BTreeSet;

use hush_proto::relay::{Role, SignKey};
use hush_vault::Rule;

use super::Request;
use crate::approvals::peers::Peer;
use crate::{Client, Result};

/// So many Allows from these keys.
pub(super) struct Goal {
    needed: usize,
    voters: BTreeSet<SignKey>,
    pub fingerprint: bool,
    /// Whether the Allow must bring forwarded sets.
    pub forwards: bool,
}

impl Goal {
    pub fn any_of(approvers: &[Peer], fingerprint: bool) -> Self {
        Self { needed: 1, voters: approvers.iter().map(|peer| peer.spk).collect(), fingerprint, forwards: false }
    }

    /// A goal for each quorum, and for the holder of each forwarded set.
    pub fn named_by(client: &Client, request: &Request) -> Result<Vec<Self>> {
        let holders = request.forwarded.iter().map(|forwarded| client.peer(Role::Approver, &forwarded.peer));
        let holders = holders.map(|holder| Ok(Self { forwards: true, ..Self::any_of(&[holder?], false) }));
        request.rules.iter().filter_map(Self::quorum).map(Ok).chain(holders).collect()
    }

    fn quorum(rule: &Rule) -> Option<Self> {
        let Rule::Quorum { needed, members, fingerprint } = rule else { return None };
        let voters = members.iter().filter_map(|member| member.key.parse().ok()).collect();
        Some(Self { needed: (*needed).max(1), voters, fingerprint: *fingerprint, forwards: false })
    }

    pub fn is_quorum(&self) -> bool {
        self.needed > 1
    }

    pub fn hears(&self, voter: &SignKey) -> bool {
        self.voters.contains(voter)
    }

    /// How many more Allows it needs after those of `keys`.
    pub fn short_by(&self, keys: &BTreeSet<SignKey>) -> usize {
        self.needed.saturating_sub(self.voters.intersection(keys).count())
    }
}

#[cfg(test)]
mod tests {
    use hush_proto::relay::Device;
    use hush_vault::Member;

    use super::*;

    fn quorum(needed: usize, keys: &[SignKey]) -> Goal {
        let members = keys.iter().map(|key| Member { name: "someone".into(), key: key.to_string() }).collect();
        Goal::quorum(&Rule::Quorum { needed, members, fingerprint: false }).unwrap()
    }

    #[test]
    fn only_distinct_listed_keys_count() {
        let [ann, bo, stranger] = std::array::from_fn(|_| Device::generate().identity().spk);
        assert_eq!(quorum(2, &[ann, bo]).short_by(&[ann, bo].into()), 0);
        assert_eq!(quorum(2, &[ann, bo]).short_by(&[ann, stranger].into()), 1);
        assert_eq!(quorum(2, &[ann, ann]).short_by(&[ann].into()), 1);
        assert_eq!(quorum(0, &[ann]).short_by(&[].into()), 1);
    }
}
