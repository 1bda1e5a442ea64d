//! `hush log`.

use hush_client::Result;

use crate::terminal::{self, Listing};

/// Show what this machine sent, received, approved, refused and ran: names, never values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush log -n 20")]
pub struct Log {
    /// Show only the newest COUNT entries
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
    #[command(flatten)]
    listing: Listing,
}

impl Log {
    pub fn run(self) -> Result<()> {
        let entries = terminal::client()?.journal()?;
        let skipped = self.last.map_or(0, |count| entries.len().saturating_sub(count));
        self.listing.print(&entries[skipped..], "nothing has happened yet", ["WHEN", "EVENT", "WHAT"], |entry| {
            [entry.at.clone(), format!("{:?}", entry.event).to_lowercase(), entry.what.clone()]
        })
    }
}
