//! `hush/relay/v1` and its extensions.
