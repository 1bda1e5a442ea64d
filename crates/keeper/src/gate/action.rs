//! What a person can be asked to allow, as data. The dialog, the journal and a grant each render it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use hush_approvals::{Forwarded, Peer};
use hush_binding::{Binding, Host};
use hush_proto::BaseUrl;
use hush_proto::relay::Request;
use hush_vault::{Protection, Ref, Rule, SecretName, SecretRef, SetName};
use serde::{Deserialize, Serialize};

use super::{Effects, Grant, Scope, Shield, TeamChange, Transfer};
use crate::operations::ConfirmRequest;

/// The sets that an action touches go to the gate beside it, and bring their own rules.
pub(crate) enum Action<'a> {
    Run(&'a Run),
    /// `grants` let other commands run with real keys where this one can edit files.
    Shield {
        shield: &'a Shield,
        grants: &'a [Grant],
    },
    Request(&'a ConfirmRequest),
    /// Keys for the running shield of `program`.
    Admit {
        program: &'a str,
        keys: &'a [(SecretRef, Binding)],
    },
    Allow {
        scope: &'a Scope,
        life: Duration,
    },
    Print(&'a Ref),
    /// Prints its set, and lets those values be replaced or removed.
    Edit,
    /// Tells which values of its two sets are the same.
    Compare,
    /// Tells whether its sets hold what some files do.
    CompareWithFiles,
    /// Prints a secret for git, which says that it is for `host`.
    Credential {
        at: &'a SecretRef,
        host: &'a Host,
    },
    /// Into a link. `to` says which kind, and for whom.
    Send {
        what: &'a Ref,
        to: &'a [String],
    },
    PrintAnswer {
        handle: &'a str,
    },
    /// To a requester, whose `request` is only its claim.
    Forward {
        to: &'a Peer,
        request: &'a Request,
        fingerprint: bool,
        grant: Option<Duration>,
    },
    /// What a script wants a yes for.
    Confirm {
        summary: &'a str,
        fingerprint: bool,
    },
    /// An agent's tool call, with a line for each field of its input.
    Tool {
        name: &'a str,
        dir: Option<&'a str>,
        input: &'a [String],
    },
    Change(Change<'a>),
}

/// What loses a value, or weakens the gate itself.
pub(crate) enum Change<'a> {
    Replace,
    /// Replaces values with those of `file`. Its caller is never told which are `differing`, unless it is allowed.
    Import {
        file: &'a str,
        differing: Option<&'a BTreeSet<SecretName>>,
    },
    Transfer(&'a Transfer<'a>, &'a Effects),
    Remove(&'a Ref),
    Purge {
        what: &'a Ref,
        earlier_names: &'a [Ref],
    },
    Loosen {
        to: &'a Rule,
    },
    MakeOpen(&'a SetName),
    /// Shows that a rule can be met, before it is set.
    TryRule(&'a SetName, &'a Rule),
    Unmask,
    UnmaskSettings,
    Bind {
        from: Option<&'a Binding>,
        to: Option<&'a Binding>,
    },
    BindKnown,
    Pass,
    Team(TeamChange<'a>),
    NewKey(Protection),
    Share {
        with: &'a str,
        grants: bool,
    },
    /// `strict` are the sets for which an approver's word counts as a fingerprint.
    Pair {
        relay: &'a BaseUrl,
        strict: &'a [SetName],
        fingerprint: bool,
    },
    Unpair {
        name: &'a str,
        consequences: &'a [String],
    },
}

/// A command, fixed in every detail before a person is asked. It runs in the caller's directory and environment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    /// As it was typed.
    pub command: Vec<OsString>,
    /// The file that its first word leads to.
    pub program: OsString,
    /// A later one wins.
    pub sets: Vec<SetSource>,
    /// The `.hush.toml` that chose the sets.
    pub chosen_by: Option<OsString>,
    /// What the caller sets for this run alone, over the sets.
    pub settings: BTreeMap<SecretName, String>,
    /// Secrets to hand over as the path of a private file.
    pub files: Vec<String>,
    pub output: Output,
    /// Its input is a file or pipe.
    pub fed_input: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Output {
    Masked,
    Unmasked,
    /// Masked, and returned to an agent.
    Captured,
}

/// A set in this vault, or in a paired approver's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetSource {
    pub peer: Option<String>,
    pub set: SetName,
}

impl Action<'_> {
    /// The rule that this action has of itself, whatever its sets.
    pub fn own_rule(&self) -> Rule {
        match self {
            // It is a shell outside the agent's sandbox.
            &Self::Run(run) | Self::Shield { shield: Shield { run, .. }, .. } if run.output == Output::Captured => {
                Rule::Ask
            }
            Self::Confirm { fingerprint: true, .. } | Self::Change(Change::Pair { fingerprint: true, .. }) => {
                Rule::Fingerprint
            }
            Self::Request(_)
            | Self::Admit { .. }
            | Self::Allow { .. }
            | Self::PrintAnswer { .. }
            | Self::Confirm { .. }
            | Self::Tool { .. } => Rule::Ask,
            Self::Change(Change::Pair { .. } | Change::Unpair { .. } | Change::MakeOpen(_) | Change::Team(_)) => {
                Rule::Ask
            }
            Self::Change(Change::Transfer(_, effects)) if effects.takes_a_person => Rule::Ask,
            Self::Change(Change::TryRule(_, rule)) => (*rule).clone(),
            _ => Rule::Open,
        }
    }

    /// The sets that approvers must bring.
    pub fn forwarded(&self) -> Vec<Forwarded> {
        let (&Self::Run(run) | Self::Shield { shield: Shield { run, .. }, .. }) = self else { return Vec::new() };
        let forwarded =
            |source: &SetSource| Some(Forwarded { peer: source.peer.clone()?, set: source.set.to_string() });
        run.sets.iter().filter_map(forwarded).collect()
    }

    /// Whether it changes what the vault holds or allows, even if it has no set.
    pub fn is_for_the_owner(&self) -> bool {
        matches!(self, Self::Change(_) | Self::Allow { .. })
    }

    /// Whether a protected vault's passphrase may stand in for a person, where there is nobody to ask. That is so for
    /// the commands that a person types, except masked runs, which have `hush allow`. It never is for an agent's.
    pub fn takes_passphrase(&self) -> bool {
        match self {
            Self::Run(run) => run.output == Output::Unmasked,
            Self::Shield { shield, .. } => shield.run.output != Output::Captured,
            Self::Print(_) | Self::PrintAnswer { .. } | Self::Send { .. } => true,
            Self::Edit | Self::Compare | Self::CompareWithFiles => true,
            _ => self.is_for_the_owner(),
        }
    }
}

impl Run {
    /// Whether the variable `name` is among its settings.
    pub fn sets_itself(&self, name: &str) -> bool {
        self.settings.keys().any(|setting| setting.as_str() == name)
    }

    pub(crate) fn set_names(&self) -> String {
        if self.sets.is_empty() { "none".into() } else { crate::names::all(&self.sets) }
    }
}

impl fmt::Display for SetSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.peer.iter().try_for_each(|peer| write!(f, "{peer}:"))?;
        self.set.fmt(f)
    }
}
