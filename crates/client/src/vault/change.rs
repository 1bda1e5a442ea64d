//! Changes that pass a set's rule.

use hush_prompt::fingerprint_available;
use hush_vault::{Error as VaultError, Ref, Rule, RuleSpec, SetInfo, SetName};

use super::describe;
use crate::approvals::{HOW_TO_PAIR, Request, Role};
use crate::journal::Event;
use crate::{Client, Result};

impl Client {
    /// Removes one secret, or a set with its secrets and its rule.
    pub fn remove_secrets(&self, what: &Ref) -> Result<()> {
        let (summary, doomed) = match what {
            Ref::Set(set) => (format!("remove the set {set} and its rule"), self.existing_set(set)?),
            Ref::Secret(secret) => {
                let set = self.set_info(&secret.set)?.filter(|set| set.has(&secret.name));
                let set = set.ok_or_else(|| VaultError::NoSecret(secret.clone()))?;
                (format!("remove the secret {secret}"), set.only(|name| *name == secret.name))
            }
        };
        self.approve_loss(summary, &doomed)?;
        // Shares end first, so that not even a crash lets a later set of this name start out shared.
        if let Ref::Set(set) = what {
            self.unshare_with_all(set)?;
        }
        self.vault().remove(what, &doomed)?;
        self.record(Event::Removed, what.to_string());
        Ok(())
    }

    /// Gives `set` another rule. One that lets in anybody new has to pass the old one.
    pub fn set_rule(&self, set: &SetName, rule: &RuleSpec) -> Result<Rule> {
        let (old, rule) = (self.existing_set(set)?, self.resolve(rule)?);
        if !rule.covers(&old.rule) {
            let mut detail = vec![format!("From: {}", old.rule), format!("To: {rule}")];
            if rule == Rule::Open {
                detail.push("Any program of this user could then read the set, and nobody would be asked.".into());
            }
            detail.extend(describe(&old));
            self.approve_vault_change(format!("loosen the rule of the set {set}"), detail, vec![old.rule.clone()])?;
        }
        self.vault().set_rule(&old, rule.clone())?;
        self.record(Event::Changed, format!("the rule of {set} from {} to {rule}", old.rule));
        self.note_if_unusable(set, &rule);
        Ok(rule)
    }

    /// Ties a quorum's names to the keys that are paired under them now.
    pub(super) fn resolve(&self, rule: &RuleSpec) -> Result<Rule> {
        match rule {
            RuleSpec::Simple(rule) => Ok(rule.clone()),
            RuleSpec::Quorum { needed, names, fingerprint } => {
                let members = self.quorum_members(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
                Ok(Rule::Quorum { needed: *needed, members, fingerprint: *fingerprint })
            }
        }
    }

    pub(super) fn approve_loss(&self, summary: String, lost: &SetInfo) -> Result<()> {
        let mut detail = describe(lost);
        detail.push("What is stored now cannot be brought back.".into());
        self.approve_vault_change(summary, detail, vec![lost.rule.clone()])
    }

    pub(super) fn approve_vault_change(&self, summary: String, detail: Vec<String>, rules: Vec<Rule>) -> Result<()> {
        self.approve_change(&Request { action: "change", summary, detail, rules, ..Request::default() }).map(drop)
    }

    /// The set is stored by now, so trouble in finding an approver is left for its first use to report.
    pub(super) fn note_if_unusable(&self, set: &SetName, rule: &Rule) {
        let has_approver = || self.pairings().is_ok_and(|peers| peers.iter().any(|peer| peer.role == Role::Approver));
        if *rule != Rule::Open && matches!(self.who_approves(), Ok(None)) {
            self.ui.note(&format!("nobody can approve its use yet: {HOW_TO_PAIR}"));
            self.ui.note(&format!("or let it be used without asking: `hush vault rule {set} open`"));
        } else if *rule == Rule::Fingerprint && !has_approver() && !fingerprint_available() {
            self.ui.note("nobody can approve its use yet: enrol a finger here");
            self.ui.note("pairing a phone now needs a finger too; docs/approvals.md has the way back");
        }
    }
}
