//! What a set demands before it is used.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Open,
    #[default]
    Ask,
    Fingerprint,
    Quorum {
        needed: usize,
        members: Vec<Member>,
        fingerprint: bool,
    },
}

/// One voter in a quorum. The key decides; the name is only what it was called when the rule was set.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// The approver's signing key, as `hush_spk_…`.
    pub key: String,
}
