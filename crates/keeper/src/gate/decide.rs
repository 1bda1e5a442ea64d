//! The one decision: what a request still needs. It does no I/O and reads no clock.

use std::collections::BTreeSet;

use hush_approvals::Goal;
use hush_proto::relay::{SignKey, Via};
use hush_vault::Rule;

use super::grants::{Grant, GrantQuery};

/// All that a request must meet.
#[derive(Default)]
pub(crate) struct Demand {
    pub rules: Vec<Rule>,
    /// The approvers that hold its forwarded sets.
    pub holders: Vec<SignKey>,
    /// Sets leave this machine, so its own screen is asked whatever their rules.
    pub this_screen: bool,
    /// What a grant would have to cover. It counts only where no rule is above `ask`.
    pub query: Option<GrantQuery>,
}

/// One Allow.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vote {
    /// `None` for this screen.
    pub voter: Option<SignKey>,
    pub via: Via,
    /// It was asked for as a quorum's member or a set's holder.
    pub by_name: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Need<'a> {
    /// It may pass, by the votes and these grants.
    Nothing(Vec<&'a Grant>),
    ThisScreen,
    Named(Vec<Goal>),
    /// This screen or any approver.
    Anyone {
        fingerprint: bool,
    },
}

impl Demand {
    pub fn is_grantable(&self) -> bool {
        self.query.is_some() && self.rules.iter().all(|rule| matches!(rule, Rule::Open | Rule::Ask))
    }

    /// Takes in whether a person has seen its values by now.
    pub fn note_seen(&mut self, is_seen: bool) {
        if let Some(run) = self.query.as_mut().and_then(|query| query.masked_run.as_mut()) {
            run.is_seen = is_seen;
        }
    }

    /// The next thing to ask for, after `votes` and given the `grants` in force.
    pub fn need<'a>(&self, votes: &[Vote], grants: &'a [Grant]) -> Need<'a> {
        let granted = self.query.as_ref().filter(|_| self.is_grantable()).and_then(|query| query.covered_by(grants));
        if self.this_screen && !votes.iter().any(|vote| vote.voter.is_none()) {
            return granted.map_or(Need::ThisScreen, Need::Nothing);
        }
        let unmet: Vec<_> = self.goals().filter(|goal| !is_met(goal, votes)).collect();
        if !unmet.is_empty() {
            return Need::Named(unmet);
        }
        let fingerprint = self.rules.contains(&Rule::Fingerprint);
        // A holder that answers from its own grant has shown this machine's sets to nobody.
        let serves = |vote: &Vote| match vote.via {
            Via::Biometry => true,
            Via::Dialog => !fingerprint,
            Via::None => !fingerprint && !vote.by_name,
        };
        if !fingerprint && !self.rules.contains(&Rule::Ask) || votes.iter().any(serves) {
            return Need::Nothing(Vec::new());
        }
        granted.map_or(Need::Anyone { fingerprint }, Need::Nothing)
    }

    /// A goal for each quorum, and for the holder of each forwarded set.
    fn goals(&self) -> impl Iterator<Item = Goal> {
        let quorum = |rule: &Rule| {
            let Rule::Quorum { needed, members, fingerprint } = rule else { return None };
            let voters = members.iter().filter_map(|member| member.key.parse().ok());
            Some(Goal { needed: *needed, ..Goal::any_of(voters, *fingerprint) })
        };
        let holders = self.holders.iter().map(|&holder| Goal { forwards: true, ..Goal::any_of([holder], false) });
        self.rules.iter().filter_map(quorum).chain(holders)
    }
}

fn is_met(goal: &Goal, votes: &[Vote]) -> bool {
    let counted = votes.iter().filter(|vote| vote.by_name && (vote.via == Via::Biometry || !goal.fingerprint));
    goal.short_by(&counted.filter_map(|vote| vote.voter).collect::<BTreeSet<_>>()) == 0
}

#[cfg(test)]
mod tests {
    use hush_proto::relay::Device;
    use hush_vault::Member;

    use super::*;

    const PASSES: Need = Need::Nothing(Vec::new());
    const CLICK: Vote = Vote { voter: None, via: Via::Dialog, by_name: false };
    const FINGER: Vote = Vote { via: Via::Biometry, ..CLICK };

    fn demand(rules: &[Rule]) -> Demand {
        Demand { rules: rules.into(), query: Some(GrantQuery::exactly("this")), ..Demand::default() }
    }

    fn keys() -> [SignKey; 3] {
        std::array::from_fn(|_| Device::generate().identity().spk)
    }

    fn named(voter: SignKey, via: Via) -> Vote {
        Vote { voter: Some(voter), via, by_name: true }
    }

    fn quorum(keys: &[SignKey], fingerprint: bool) -> Rule {
        let members = keys.iter().map(|key| Member { name: "someone".into(), key: key.to_string() }).collect();
        Rule::Quorum { needed: 2, members, fingerprint }
    }

    #[test]
    fn the_strictest_rule_decides() {
        assert_eq!(demand(&[Rule::Open]).need(&[], &[]), PASSES);
        assert_eq!(demand(&[Rule::Open, Rule::Ask]).need(&[], &[]), Need::Anyone { fingerprint: false });
        assert_eq!(demand(&[Rule::Ask]).need(&[CLICK], &[]), PASSES);
        assert_eq!(demand(&[Rule::Ask, Rule::Fingerprint]).need(&[CLICK], &[]), Need::Anyone { fingerprint: true });
        assert_eq!(demand(&[Rule::Ask, Rule::Fingerprint]).need(&[FINGER], &[]), PASSES);
    }

    #[test]
    fn a_grant_meets_only_ask_and_only_for_what_it_covers() {
        let (ours, other) = ([Grant::covering("this")], [Grant::covering("that")]);
        assert_eq!(demand(&[Rule::Ask]).need(&[], &ours), Need::Nothing(vec![&ours[0]]));
        assert_eq!(demand(&[Rule::Ask]).need(&[], &other), Need::Anyone { fingerprint: false });
        assert_eq!(demand(&[Rule::Fingerprint]).need(&[], &ours), Need::Anyone { fingerprint: true });
        assert!(matches!(demand(&[quorum(&keys(), false)]).need(&[], &ours), Need::Named(_)));
    }

    #[test]
    fn a_quorum_counts_its_members_once_and_never_this_screen() {
        let [ann, bo, stranger] = keys();
        let vote = |voter| named(voter, Via::Dialog);
        let two = demand(&[quorum(&[ann, bo], false), Rule::Ask]);
        assert!(matches!(two.need(&[vote(ann), vote(ann), vote(stranger), FINGER], &[]), Need::Named(_)));
        assert_eq!(two.need(&[vote(ann), vote(bo)], &[]), PASSES);
        let strict = demand(&[quorum(&[ann, bo], true)]);
        assert!(matches!(strict.need(&[vote(ann), named(bo, Via::Biometry)], &[]), Need::Named(_)));
    }

    #[test]
    fn a_holder_is_always_asked_and_its_grant_is_not_ours() {
        let ([laptop, ..], grants) = (keys(), [Grant::covering("this")]);
        let demand = Demand { holders: vec![laptop], ..demand(&[Rule::Ask]) };
        assert!(matches!(demand.need(&[], &grants), Need::Named(_)));
        assert_eq!(demand.need(&[named(laptop, Via::None)], &[]), Need::Anyone { fingerprint: false });
        assert_eq!(demand.need(&[named(laptop, Via::Dialog)], &[]), PASSES);
    }

    #[test]
    fn sets_that_leave_this_machine_need_its_screen_and_their_own_rules() {
        let leaving = |rule| Demand { this_screen: true, ..demand(&[rule]) };
        let grants = [Grant::covering("this")];
        assert_eq!(leaving(Rule::Open).need(&[], &[]), Need::ThisScreen);
        assert_eq!(leaving(Rule::Ask).need(&[CLICK], &[]), PASSES);
        assert_eq!(leaving(Rule::Open).need(&[], &grants), Need::Nothing(vec![&grants[0]]));
        assert_eq!(leaving(Rule::Fingerprint).need(&[], &grants), Need::ThisScreen);
        assert_eq!(leaving(Rule::Fingerprint).need(&[CLICK], &[]), Need::Anyone { fingerprint: true });
    }
}
