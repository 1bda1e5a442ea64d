//! One-time links: reading them, and sealing what they carry.
