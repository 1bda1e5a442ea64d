//! What a requester needs for an approver on a phone: passkey checks and Web Push.
