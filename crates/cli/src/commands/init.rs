//! `hush init`.

use hush_client::Result;
use hush_client::init::{self, Initialized, Taken};
use hush_client::run::project::FILE;
use hush_keeper::names;

use super::vault::set_name;
use crate::terminal::{self, note};

/// Move this folder's .env files into the vault, and write a .hush.toml that names their sets
#[derive(clap::Args)]
#[command(after_help = "\
In a folder named shop, .env becomes the set shop, and .env.staging the set shop-staging. Once
every value has been read back, it offers to delete the files.

Examples:
  hush init
  hush run -e staging -- npm start")]
pub struct Init {
    /// What the sets' names start with [default: the folder's name]
    #[arg(long)]
    name: Option<String>,
    /// The rule for the new sets: open, ask (the default), fingerprint or quorum:2:ann,bo,cy
    #[arg(long)]
    rule: Option<String>,
    /// Delete the files without asking
    #[arg(long)]
    delete: bool,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let (context, name) = (terminal::context()?, self.name.as_deref().map(set_name).transpose()?);
        let rule = self.rule.map(|rule| rule.parse()).transpose()?;
        let Initialized { files, project } =
            terminal::while_interruptible(&context, || init::init(&context, name, rule))?;

        files.iter().for_each(show);
        project.sets.iter().for_each(|sets| note(&format!("{FILE}: `hush run` uses {}", names(sets))));
        for (environment, sets) in &project.environments {
            note(&format!("{FILE}: `hush run -e {environment}` uses {}", names(sets)));
        }
        init::tell_of_surroundings(&context);

        let listed = names(files.iter().map(|file| &file.name));
        note("every value was read back from the vault, and is as in its file");
        for file in files.iter().filter(|file| file.has_disabled_lines) {
            note(&format!("{} has values in comments, which were not stored", file.name));
        }
        if !self.delete && terminal::confirm(&format!("Delete {listed}?")) != Some(true) {
            note("the files are still there, for any program to read; delete them when you are ready");
            return Ok(());
        }
        for (link, target) in init::delete(&files)? {
            note(&format!("{link} was a link, and {} is still there", target.display()));
        }
        note(&format!("deleted {listed}; the vault has the only copy now, so back it up"));
        Ok(())
    }
}

fn show(Taken { name, set, secrets, settings, was_there, .. }: &Taken) {
    if *was_there {
        return note(&format!("{name} was in the set {set} already"));
    }
    let lists = [("masked", secrets), ("settings, not masked", settings)];
    let lists =
        lists.iter().filter(|(_, list)| !list.is_empty()).map(|(kind, list)| format!("; {kind}: {}", names(*list)));
    note(&format!("{name} is now the set {set}{}", lists.collect::<String>()));
}
