//! Sending, opening and asking with one-time links.
