//! The relay's flags, each with an environment variable.

use hush_api::relay::is_team_token;
use hush_client::Result;
use hush_server::{Capacity, RelayConfig};

use super::flags::size;
use crate::CliError;

const TEAM_TOKEN_VARIABLE: &str = "HUSH_RELAY_TOKEN";

#[derive(clap::Args)]
#[command(next_help_heading = "Relay")]
pub struct RelayFlags {
    /// Mailboxes that hold a message, in all
    #[arg(long, env = "HUSH_RELAY_MAX_BOXES", value_name = "N", default_value_t = 100_000)]
    relay_max_boxes: u64,
    /// The most that all mailboxes together may take
    #[arg(long, env = "HUSH_RELAY_MAX_BYTES", value_name = "SIZE", default_value = "256MiB", value_parser = size)]
    relay_max_bytes: u64,
    /// Reads that may wait at once
    #[arg(long, env = "HUSH_RELAY_MAX_WAITING", value_name = "N", default_value_t = 15_000)]
    relay_max_waiting: usize,
    /// Reads that one client may have waiting
    #[arg(long, env = "HUSH_RELAY_CLIENT_WAITING", value_name = "N", default_value_t = 1000)]
    relay_client_waiting: usize,
    /// Posts that a client may make in 10 minutes, each started 4 KiB counting as one; 0 for no limit
    #[arg(long, env = "HUSH_RELAY_CLIENT_POSTS", value_name = "N", default_value_t = 6000)]
    relay_client_posts: u64,
}

impl RelayFlags {
    pub fn into_config(self) -> Result<RelayConfig> {
        Ok(RelayConfig {
            capacity: Capacity { boxes: self.relay_max_boxes, bytes: self.relay_max_bytes },
            max_waiting: self.relay_max_waiting,
            client_waiting: self.relay_client_waiting,
            client_posts: self.relay_client_posts,
            team_token: team_token()?,
        })
    }
}

/// Set but empty is an error, since that would open a relay that was meant to be closed.
fn team_token() -> Result<Option<String>> {
    match std::env::var_os(TEAM_TOKEN_VARIABLE).map(|token| token.to_string_lossy().trim().to_owned()) {
        Some(token) if !is_team_token(&token) => Err(CliError::BadRelayToken.into()),
        token => Ok(token),
    }
}
