//! `app`.

use std::fs;
use std::path::PathBuf;

use hush_client::{Error, Result};
use hush_server::app::FILES;

use crate::CliError;
use crate::terminal::note;

/// Write the phone app's files, for any static https host
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush approvals app /var/www/approve")]
pub struct App {
    dir: PathBuf,
    /// Replace files that are there already, as when upgrading the app
    #[arg(long)]
    force: bool,
}

impl App {
    pub fn run(self) -> Result<()> {
        let files = FILES.iter().map(|&(name, bytes)| (self.dir.join(name), bytes));
        let clash = files.clone().find(|(path, bytes)| fs::read(path).is_ok_and(|existing| existing != *bytes));
        if let Some((path, _)) = clash.filter(|_| !self.force) {
            return Err(CliError::AppFileDiffers(path).into());
        }
        for (path, bytes) in files {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes));
            written.map_err(|cause| Error::file("write", &path, cause))?;
        }
        note(&format!("wrote the app to {}; whoever can change it there can approve", self.dir.display()));
        note("serve it over https, then: hush approvals pair --relay URL --app URL");
        Ok(())
    }
}
