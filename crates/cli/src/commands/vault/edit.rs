//! `hush vault edit`.

use std::time::{Duration, Instant};

use hush_client::edit::{Edited, edit};
use hush_client::{Context, Result};
use hush_keeper::names;

use super::set_name;
use crate::terminal::{Editor, note};

/// Nobody has read a file in this time.
const AT_ONCE: Duration = Duration::from_secs(2);

/// Change a set in your editor, once its rule is met
#[derive(clap::Args)]
#[command(after_help = "\
The editor is $VISUAL, else $EDITOR, else vi. Its file is private, and gone afterwards.

Examples:
  hush vault edit staging
  EDITOR='code --wait' hush vault edit staging")]
pub struct Edit {
    set: String,
}

impl Edit {
    pub fn run(self, context: &Context) -> Result<()> {
        let set = set_name(&self.set)?;
        let (editor, mut took) = (Editor::new(&format!("{set}.env"))?, Duration::ZERO);
        let Edited { added, changed, removed, plain } = edit(context, &set, &mut |text| {
            let start = Instant::now();
            editor.edit(text).inspect(|_| took += start.elapsed())
        })?;
        let lists = [("added", added), ("changed", changed), ("removed", removed), ("not masked in output", plain)];
        let lists: Vec<_> = lists.into_iter().filter(|(_, list)| !list.is_empty()).collect();
        lists.iter().for_each(|(what, list)| note(&format!("{what}: {}", names(list))));
        if lists.is_empty() {
            note(&format!("nothing in {set} was changed"));
            if took < AT_ONCE {
                note("if your editor is still open, make it wait: EDITOR='code --wait'");
            }
        }
        Ok(())
    }
}
