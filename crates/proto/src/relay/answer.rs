//! From approver to requester: the answer. [`Pending::judge`] is the only source of an [`Allow`].

use serde::{Deserialize, Serialize};

use super::json::{self, parse};
use super::seal::Envelope;
use super::signed::Message;
use super::{BadKey, Device, Fingerprints, Millis, Parcel, Pending, Received, Rejection, SealKey};
use crate::phone::{self, Assertion, Subscription};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Once,
    /// Allow, and grant the same for `ttlSeconds`.
    Session,
    Deny,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Biometry,
    /// No person was asked.
    None,
    /// Also any way that this version does not know.
    #[serde(other)]
    Dialog,
}

/// Why a request was denied with no person's say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The same whether or not the set exists.
    NotShared,
    TooLarge,
    #[serde(other)]
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    id: String,
    request: String,
    pub decision: Decision,
    pub via: Via,
    #[serde(skip_deserializing)]
    answered_at: Millis,
    #[serde(default, deserialize_with = "json::extension", skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// A [`Parcel`], sealed to the request's one-time key.
    #[serde(default, deserialize_with = "json::extension", skip_serializing_if = "Option::is_none")]
    pub values: Option<Envelope>,
    #[serde(default, deserialize_with = "json::extension", skip_serializing_if = "Option::is_none")]
    pub passkey: Option<Assertion>,
    #[serde(default, deserialize_with = "json::extension", skip_serializing_if = "Option::is_none")]
    pub push: Option<Subscription>,
}

impl Received {
    pub fn answer(&self, decision: Decision, via: Via, now: Millis) -> Answer {
        let (id, request) = (self.request().id.clone(), self.hash().to_owned());
        Answer { id, request, decision, via, answered_at: now, reason: None, values: None, passkey: None, push: None }
    }

    pub fn seal(&self, answer: &Answer, approver: &Device, requester: &SealKey) -> Result<String, BadKey> {
        Message::new(self.request().answer_kind(), answer).seal(approver, requester)
    }
}

/// What a verified answer says.
pub struct Ruling {
    pub verdict: Verdict,
    /// A phone's current subscription.
    pub push: Option<Subscription>,
}

#[derive(Debug)]
#[must_use]
pub enum Verdict {
    Allowed(Allow),
    Denied { via: Via, reason: Option<Reason> },
}

/// Proof that the paired approver allowed one request, in a way that the request permits.
#[derive(Debug)]
pub struct Allow {
    decision: Decision,
    via: Via,
    parcel: Parcel,
}

impl Allow {
    pub fn decision(&self) -> Decision {
        self.decision
    }

    pub fn via(&self) -> Via {
        self.via
    }

    /// One entry for each set that the request asked to have forwarded.
    pub fn into_parcel(self) -> Parcel {
        self.parcel
    }
}

impl Pending {
    pub fn judge(&self, wire: &str, requester: &Device) -> Result<Ruling, Rejection> {
        let message = Message::open(wire, requester, &self.approver.spk)?;
        if !matches!(message.kind.as_str(), "answer" | "release") {
            return Err(Rejection::WrongKind);
        }
        let answer: Answer = parse(&message.body)?;
        if answer.id != self.request.id {
            Err(Rejection::OtherRequest)
        } else if answer.request != self.hash {
            Err(Rejection::AlteredRequest)
        } else if message.kind != self.request.answer_kind() {
            Err(Rejection::WrongKind)
        } else {
            Ok(Ruling { verdict: self.verdict(&answer)?, push: answer.push })
        }
    }

    fn verdict(&self, answer: &Answer) -> Result<Verdict, Rejection> {
        let Answer { decision, via, reason, .. } = *answer;
        let word = match decision {
            Decision::Deny => return Ok(Verdict::Denied { via, reason: reason.filter(|_| via == Via::None) }),
            Decision::Session if self.request.ttl_seconds.is_none() => return Err(Rejection::GrantNotOffered),
            Decision::Session => "session",
            Decision::Once => "once",
        };
        if self.request.biometry && via != Via::Biometry {
            return Err(Rejection::FingerprintMissing);
        }
        if let (Via::Biometry, Fingerprints::Proved(enrolled)) = (via, &self.fingerprints) {
            phone::verify(enrolled.as_ref(), answer.passkey.as_ref(), &self.hash, word)?;
        }
        let parcel = self.open_values(answer).ok_or(Rejection::BadValues)?;
        Ok(Verdict::Allowed(Allow { decision, via, parcel }))
    }

    fn open_values(&self, answer: &Answer) -> Option<Parcel> {
        let Some(forward) = &self.request.forward else { return Some(Parcel::default()) };
        let parcel = Parcel::open(answer.values.as_ref()?, self.one_time_key.as_ref()?)?;
        (parcel.0.len() == forward.sets.len()).then_some(parcel)
    }
}
