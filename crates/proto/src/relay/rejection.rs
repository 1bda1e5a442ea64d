//! Why a message from a box was not believed.

use crate::phone::PasskeyRefusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// Hellos share the boxes with everything else, so this one is ordinary.
    #[error("it is not a sealed message")]
    NotSealed,
    #[error("it does not open with this device's key")]
    DoesNotOpen,
    #[error("it is malformed")]
    Malformed,
    #[error("it is another kind of message")]
    WrongKind,
    #[error("it is not signed by the paired device")]
    BadSignature,
    #[error("it names another sender than its signer")]
    WrongSender,
    #[error("it is dated in the future; check both clocks")]
    FromTheFuture,
    #[error("it has expired")]
    Expired,
    #[error("it asks to live longer than 10 minutes")]
    LivesTooLong,
    #[error("it answers another request")]
    OtherRequest,
    #[error("it answers other words than were sent")]
    AlteredRequest,
    #[error("it allows for a while where only once was offered")]
    GrantNotOffered,
    #[error("it is a click where a fingerprint was required")]
    FingerprintMissing,
    #[error(transparent)]
    Passkey(#[from] PasskeyRefusal),
    #[error("its forwarded values are missing or do not open")]
    BadValues,
    #[error("it was not made with this pairing code")]
    BadMac,
    #[error("it pairs with another requester")]
    OtherRequester,
}
