//! The approvals commands.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> hush_client::Result<()> {
        match self {}
    }
}
