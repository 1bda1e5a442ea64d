//! Pairing, listening, and the gate that decides every approval.
