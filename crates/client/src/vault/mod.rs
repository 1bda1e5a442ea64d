//! The vault, behind the gate.
