//! `hush vault mark`.

use hush_client::{Context, Result, perform};
use hush_keeper::names;
use hush_keeper::operations::{self, MarkChange};

use crate::CliError;
use crate::terminal::note;

const MARKS: [(&str, MarkChange, &str); 7] = [
    ("secret", MarkChange::Secret, "now masked"),
    ("plain", MarkChange::Plain, "no longer masked"),
    ("auto", MarkChange::Auto, "taken for settings, so no longer masked"),
    ("file", MarkChange::File(true), "now handed over as a file"),
    ("no-file", MarkChange::File(false), "no longer handed over as a file"),
    ("pass", MarkChange::Pass(true), "now handed over by the shield"),
    ("no-pass", MarkChange::Pass(false), "no longer handed over by the shield"),
];

/// Say how a command gets a value: masked or not, in a variable or a file
#[derive(clap::Args)]
#[command(
    override_usage = "hush vault mark <REF>... <MARK>",
    after_help = "\
Marks:
  secret     Mask it in a command's output
  plain      Do not mask it. This passes the set's rule
  auto       Do not mask what looks like a setting, as `import` does. This passes the set's rule
  file       Give a command the path of a private file that holds it, as `hush run --file` does
  no-file    Give a command the value itself again
  pass       Hand it over in the shield, as `hush shield --pass` does. This passes the set's rule
  no-pass    Withhold it there again

Examples:
  hush vault mark APP_NAME LOG_LEVEL plain
  hush vault mark prod/ auto"
)]
pub struct Mark {
    /// Each NAME, SET/NAME or SET/, and then the mark
    #[arg(value_name = "REF", required = true, num_args = 2..)]
    words: Vec<String>,
}

impl Mark {
    pub fn run(mut self, context: &Context) -> Result<()> {
        let last = self.words.pop().unwrap_or_default();
        let (_, change, done) = MARKS.into_iter().find(|(word, ..)| *word == last).ok_or(CliError::NotAMark)?;
        let targets = self.words.iter().map(|target| target.parse()).collect::<Result<_, _>>()?;
        match &perform(context, operations::Mark { targets, change })?[..] {
            [] => note("no mark had to change"),
            changed => note(&format!("{done}: {}", names(changed))),
        }
        Ok(())
    }
}
