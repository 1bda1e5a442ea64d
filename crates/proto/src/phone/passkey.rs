//! A WebAuthn assertion as the fingerprint on an answer.
//!
//! ```text
//! challenge          SHA-256("hush/relay/v1/passkey\n" ‖ request hash in hex ‖ "\n" ‖ decision)
//! authenticatorData  SHA-256(rpId) (32) ‖ flags (1) ‖ counter (4) ‖ ...
//! signature          ECDSA P-256, DER, over authenticatorData ‖ SHA-256(clientDataJSON)
//! ```
//!
//! The challenge holds for one request, so the counter, which synced passkeys leave at zero, is not
//! needed against replay. The caller checks the answer's own signature, and that the request is open.

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};
use hush_api::b64u;
use serde::{Deserialize, Serialize};

const USER_PRESENT: u8 = 1;
const USER_VERIFIED: u8 = 4;

/// What a phone enrols in its hello.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Passkey {
    /// The credential's id, which only the phone uses.
    pub id: String,
    /// An uncompressed P-256 point.
    pub key: String,
    pub origin: String,
    pub rp_id: String,
}

/// What a phone adds to an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Assertion {
    pub authenticator_data: String,
    pub client_data: String,
    pub signature: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PasskeyRefusal {
    #[error("it claims a fingerprint, but no passkey was enrolled at pairing")]
    NotEnrolled,
    #[error("it claims a fingerprint, but carries no passkey assertion")]
    Missing,
    #[error("its passkey assertion is malformed")]
    Malformed,
    #[error("its passkey assertion is not signed by the enrolled passkey")]
    BadSignature,
    #[error("its passkey assertion is for another request or decision")]
    WrongChallenge,
    #[error("its passkey assertion was made on another site")]
    WrongOrigin,
    #[error("its passkey assertion is for another relying party")]
    WrongRelyingParty,
    #[error("the phone did not check a fingerprint, face or PIN")]
    UserNotVerified,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientData {
    r#type: String,
    challenge: String,
    origin: String,
    #[serde(default)]
    cross_origin: bool,
}

/// Checks that the owner of the `enrolled` passkey made this `decision` on this request.
pub fn verify(
    enrolled: Option<&Passkey>,
    assertion: Option<&Assertion>,
    request_hash: &str,
    decision: &str,
) -> Result<(), PasskeyRefusal> {
    use PasskeyRefusal::*;
    let require = |holds: bool, refusal| if holds { Ok(()) } else { Err(refusal) };
    let decode = |text: &str| b64u::decode(text).ok_or(Malformed);

    let (passkey, assertion) = (enrolled.ok_or(NotEnrolled)?, assertion.ok_or(Missing)?);
    let (authenticator, client) = (decode(&assertion.authenticator_data)?, decode(&assertion.client_data)?);
    let signed = [&authenticator, digest(&SHA256, &client).as_ref()].concat();
    UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, decode(&passkey.key)?)
        .verify(&signed, &decode(&assertion.signature)?)
        .map_err(|_| BadSignature)?;

    let client: ClientData = serde_json::from_slice(&client).map_err(|_| Malformed)?;
    require(client.r#type == "webauthn.get", Malformed)?;
    require(client.challenge == challenge(request_hash, decision), WrongChallenge)?;
    require(client.origin == passkey.origin && !client.cross_origin, WrongOrigin)?;

    let Some((rp_id_hash, [flags, _, _, _, _, ..])) = authenticator.split_at_checked(32) else { return Err(Malformed) };
    require(rp_id_hash == digest(&SHA256, passkey.rp_id.as_bytes()).as_ref(), WrongRelyingParty)?;
    require(flags & USER_PRESENT != 0 && flags & USER_VERIFIED != 0, UserNotVerified)
}

fn challenge(request_hash: &str, decision: &str) -> String {
    b64u::encode(digest(&SHA256, format!("hush/relay/v1/passkey\n{request_hash}\n{decision}").as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    struct Vectors {
        assertions: Vec<Case>,
    }

    #[derive(Deserialize)]
    struct Case {
        name: String,
        passkey: Option<Passkey>,
        assertion: Option<Assertion>,
        request: String,
        decision: String,
        refusal: Option<String>,
    }

    #[test]
    fn each_vector_gets_its_named_verdict() {
        let vectors: Vectors = serde_json::from_str(include_str!("../../../../tests/data/phone-vectors.json")).unwrap();
        assert!(!vectors.assertions.is_empty());
        for case in vectors.assertions {
            let verdict = verify(case.passkey.as_ref(), case.assertion.as_ref(), &case.request, &case.decision);
            assert_eq!(verdict.err().map(|refusal| format!("{refusal:?}")), case.refusal, "{}", case.name);
        }
    }
}
