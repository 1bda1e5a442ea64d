//! `hush log`.

use hush_client::journal::Entry;
use hush_client::{Error, Result};
use hush_prompt::inert;

use crate::terminal;

/// A journal can be larger than memory, so it is printed in pieces of about this size.
const PIECE_BYTES: usize = 64 << 10;

/// Show what this machine sent, received, approved, refused and ran: names, never values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush log -n 20")]
pub struct Log {
    /// Show only the newest COUNT entries
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Log {
    pub fn run(self) -> Result<()> {
        let (mut text, mut is_first) = (String::new(), true);
        terminal::context()?.read_journal(self.last, |entry| {
            let is_first = std::mem::take(&mut is_first);
            text += &if self.json { json_element(&entry, is_first)? } else { table_row(&entry, is_first) };
            if text.len() < PIECE_BYTES { Ok(()) } else { terminal::print(&std::mem::take(&mut text)) }
        })?;
        match (self.json, is_first) {
            (true, true) => text += "[]\n",
            (true, false) => text += "\n]\n",
            (false, true) => terminal::note("nothing has happened yet"),
            (false, false) => {}
        }
        terminal::print(&text)
    }
}

fn json_element(entry: &Entry, is_first: bool) -> Result<String> {
    let before = if is_first { '[' } else { ',' };
    Ok(format!("{before}\n  {}", serde_json::to_string(entry).map_err(Error::failed)?))
}

fn table_row(entry: &Entry, is_first: bool) -> String {
    let row = |when: &str, event: &str, what: &str| format!("{when:20}  {event:8}  {what}\n");
    let heading = if is_first { row("WHEN", "EVENT", "WHAT") } else { String::new() };
    heading + &row(&inert(&entry.at), &format!("{:?}", entry.event).to_lowercase(), &inert(&entry.what))
}
