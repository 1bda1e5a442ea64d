//! The life of a link of any kind, as a pure function. A store only has to make each [`Step`] atomic and durable.
//!
//! ```text
//! plain, rich  waiting ─ claim ──▶ opened, unconfirmed ─ confirm ─▶ opened, confirmed
//! plain        waiting ─ reveal ─▶ opened
//! ask          waiting ─ answer ─▶ answered ─ confirm ─▶ opened, confirmed
//! ```
//!
//! Until its last step a link has a body, and can be revoked or expire. After that it is kept for its receipt alone.

use hush_api::Token;
use hush_api::links::{Delivery, State};
use serde::{Deserialize, Serialize};

use crate::peer::PeerTag;

pub const PASSPHRASE_TRIES: u8 = 5;
pub const LOCK_SECONDS: u64 = 3600;
pub const RECEIPT_SECONDS: u64 = 7 * 86_400;
/// What a link takes of the quota beside its body.
pub const RECORD_BYTES: u64 = 256;
/// The largest body that is handled in one piece and counts as text.
pub const SMALL_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Plain,
    Rich,
    Ask,
}

/// Hashes of the tokens that a link will ask for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hashes {
    pub proof: Option<Token>,
    pub passphrase: Option<Token>,
    pub receipt: Option<Token>,
}

/// All about a link but its body. Stores keep these fields in this order; times are seconds since 1970.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub kind: Kind,
    pub state: State,
    /// When `state` began.
    pub since: u64,
    pub expires_at: u64,
    /// The length of the body, which is 0 once that is deleted.
    pub size: u64,
    pub(super) hashes: Hashes,
    /// The hash of the claim token or the answer that took this link, and may come again.
    pub(super) taken_by: Option<Token>,
    pub(super) misses: u8,
    pub(super) locked_until: u64,
    pub delivery: Option<Delivery>,
    pub answered_at: Option<u64>,
    /// Whose share of the quota this link takes, its answer included.
    pub creator: Option<PeerTag>,
}

#[derive(Debug, Clone, Copy)]
pub enum Op {
    Reveal {
        proof: Option<Token>,
        require_check: bool,
    },
    Claim {
        kind: Kind,
        proof: Token,
        require_check: bool,
        claim: Token,
        passphrase: Option<Token>,
    },
    Confirm {
        kind: Kind,
        claim: Token,
    },
    Question {
        proof: Token,
    },
    Answer {
        proof: Token,
        size: u64,
        digest: Token,
    },
    Collect {
        receipt: Token,
    },
    Collected {
        receipt: Token,
    },
    Receipt {
        receipt: Token,
    },
    Revoke {
        receipt: Token,
        keep_answer: bool,
    },
    /// Only lets time pass.
    Sweep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    Gone,
    WrongKey,
    NoKeyCheck,
    PassphraseRequired { tries_left: u8 },
    WrongPassphrase { tries_left: u8 },
    Locked { seconds: u64 },
    NoReceipt,
    NotAnswered,
}

/// What a store does for one [`Op`]. A refusal can change a link too.
#[derive(Debug)]
pub struct Step {
    /// The link afterwards. Delete it unless [`Link::is_kept`].
    pub link: Link,
    pub changed: bool,
    pub body: BodyChange,
    pub outcome: Result<Handout, Refusal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BodyChange {
    Keep,
    Delete,
    /// The answer takes the question's place.
    Replace,
}

/// Whether the caller gets the body, as it was before the step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Handout {
    Body,
    Nothing,
}

impl Op {
    /// The answer for an id that the store does not hold.
    pub fn missing(&self) -> Refusal {
        match self {
            Self::Receipt { .. } | Self::Revoke { .. } => Refusal::NoReceipt,
            _ => Refusal::Gone,
        }
    }
}

impl Step {
    /// Whether whoever waits on this link should look again.
    pub fn wakes(&self) -> bool {
        self.changed && self.link.kind == Kind::Ask
    }
}

impl Link {
    pub fn new(kind: Kind, size: u64, hashes: Hashes, now: u64, ttl: u64) -> Self {
        Self {
            kind,
            state: State::Waiting,
            since: now,
            expires_at: now + ttl,
            size,
            hashes,
            taken_by: None,
            misses: 0,
            locked_until: 0,
            delivery: None,
            answered_at: None,
            creator: None,
        }
    }

    /// When a sweep next has work here: deleting the body, or after that the record.
    pub fn due(&self) -> u64 {
        match (self.size, self.hashes.receipt) {
            (1.., _) => self.expires_at,
            (0, Some(_)) => self.since + RECEIPT_SECONDS,
            (0, None) => 0,
        }
    }

    pub fn is_kept(&self, now: u64) -> bool {
        now < self.due()
    }

    /// What this link takes of the quota.
    pub fn weight(&self) -> u64 {
        RECORD_BYTES + self.size
    }

    /// How full the store may be with this link in it. Files leave the last tenth to text.
    pub fn ceiling(&self, quota: u64) -> u64 {
        if self.kind == Kind::Rich || self.size > SMALL_BYTES { quota - quota / 10 } else { quota }
    }

    pub fn step(&self, op: &Op, now: u64) -> Step {
        let mut link = self.clone();
        link.age(now);
        let outcome = if link.is_kept(now) { link.apply(op, now) } else { Err(op.missing()) };
        let body = match (self.state, link.state) {
            _ if self.size > 0 && link.size == 0 => BodyChange::Delete,
            (State::Waiting, State::Answered) => BodyChange::Replace,
            _ => BodyChange::Keep,
        };
        Step { changed: link != *self || !link.is_kept(now), link, body, outcome }
    }

    fn age(&mut self, now: u64) {
        if self.size > 0 && now >= self.expires_at {
            self.stop(State::Expired, self.expires_at);
        }
    }

    /// Deletes a body that no reader has confirmed. A claimed link stays opened, since its reader may have the secret.
    fn stop(&mut self, state: State, at: u64) {
        match self.state {
            State::Opened => (self.size, self.delivery) = (0, Some(Delivery::Stopped)),
            _ => self.end(state, at),
        }
    }

    fn end(&mut self, state: State, at: u64) {
        (self.state, self.since, self.size) = (state, at, 0);
    }

    fn apply(&mut self, op: &Op, now: u64) -> Result<Handout, Refusal> {
        match (*op, self.kind, self.state) {
            (Op::Sweep, ..) => {}
            (Op::Receipt { receipt }, ..) => check(self.hashes.receipt, receipt, Refusal::NoReceipt)?,
            (Op::Revoke { receipt, keep_answer }, _, state) => {
                check(self.hashes.receipt, receipt, Refusal::NoReceipt)?;
                if self.size > 0 && !(keep_answer && state == State::Answered) {
                    self.stop(State::Revoked, now);
                }
            }
            (Op::Answer { proof, digest, .. }, Kind::Ask, State::Answered | State::Opened) => {
                // A sender that missed the acknowledgement sends the same bytes again.
                check(self.hashes.proof, proof, Refusal::Gone)?;
                if self.taken_by != Some(digest) {
                    return Err(Refusal::Gone);
                }
            }
            _ if self.size == 0 => return Err(Refusal::Gone),
            (Op::Reveal { proof, require_check }, Kind::Plain, State::Waiting) => {
                self.check_key(proof, require_check)?;
                self.end(State::Opened, now);
                return Ok(Handout::Body);
            }
            (Op::Claim { kind, proof, require_check, claim, passphrase }, _, state) if kind == self.kind => {
                if state == State::Opened {
                    check(self.taken_by, claim, Refusal::Gone)?;
                }
                self.check_key(Some(proof), require_check)?;
                self.check_passphrase(passphrase, now)?;
                if state == State::Waiting {
                    (self.state, self.since, self.taken_by) = (State::Opened, now, Some(claim.sha256()));
                    self.delivery = Some(Delivery::Unconfirmed);
                }
                return Ok(Handout::Body);
            }
            (Op::Confirm { kind, claim }, ..) if kind == self.kind => {
                check(self.taken_by, claim, Refusal::Gone)?;
                (self.size, self.delivery) = (0, Some(Delivery::Confirmed));
            }
            (Op::Question { proof }, Kind::Ask, State::Waiting) => {
                check(self.hashes.proof, proof, Refusal::WrongKey)?;
                return Ok(Handout::Body);
            }
            (Op::Answer { proof, size, digest }, Kind::Ask, State::Waiting) => {
                check(self.hashes.proof, proof, Refusal::WrongKey)?;
                self.expires_at = now + (self.expires_at - self.since);
                (self.state, self.since, self.size, self.taken_by) = (State::Answered, now, size, Some(digest));
                self.answered_at = Some(now);
            }
            (Op::Collect { receipt }, Kind::Ask, state) => {
                check(self.hashes.receipt, receipt, Refusal::WrongKey)?;
                if state == State::Answered {
                    return Ok(Handout::Body);
                }
            }
            (Op::Collected { receipt }, Kind::Ask, state) => {
                check(self.hashes.receipt, receipt, Refusal::WrongKey)?;
                if state != State::Answered {
                    return Err(Refusal::NotAnswered);
                }
                self.end(State::Opened, now);
                self.delivery = Some(Delivery::Confirmed);
            }
            _ => return Err(Refusal::Gone),
        }
        Ok(Handout::Nothing)
    }

    /// Other implementations give no hash and no proof. Their links open unchecked, unless the reader requires a check.
    fn check_key(&self, proof: Option<Token>, require_check: bool) -> Result<(), Refusal> {
        match (self.hashes.proof, proof) {
            (hash @ Some(_), Some(proof)) => check(hash, proof, Refusal::WrongKey),
            (None, _) if require_check => Err(Refusal::NoKeyCheck),
            (_, None) if require_check => Err(Refusal::WrongKey),
            _ => Ok(()),
        }
    }

    fn check_passphrase(&mut self, passphrase: Option<Token>, now: u64) -> Result<(), Refusal> {
        if self.hashes.passphrase.is_none() {
            return Ok(());
        }
        if now < self.locked_until {
            return Err(Refusal::Locked { seconds: self.locked_until - now });
        }
        let tries_left = PASSPHRASE_TRIES - self.misses;
        let passphrase = passphrase.ok_or(Refusal::PassphraseRequired { tries_left })?;
        if self.hashes.passphrase == Some(passphrase.sha256()) {
            Ok(())
        } else if tries_left > 1 {
            self.misses += 1;
            Err(Refusal::WrongPassphrase { tries_left: tries_left - 1 })
        } else {
            (self.misses, self.locked_until) = (0, now + LOCK_SECONDS);
            Err(Refusal::Locked { seconds: LOCK_SECONDS })
        }
    }
}

fn check(hash: Option<Token>, token: Token, otherwise: Refusal) -> Result<(), Refusal> {
    if hash == Some(token.sha256()) { Ok(()) } else { Err(otherwise) }
}
