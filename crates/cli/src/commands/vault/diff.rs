//! `hush vault diff`.

use hush_client::{Context, Result, perform};
use hush_keeper::operations::{Compare, Comparison};
use hush_keeper::{SecretName, SetName, names};
use serde::Serialize;

use super::set_name;
use crate::terminal::{Listing, note};

/// Name what differs between two sets, once their rules are met. No secret is printed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush vault diff staging prod")]
pub struct Diff {
    #[arg(value_name = "SET")]
    first: String,
    #[arg(value_name = "OTHER_SET")]
    second: String,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a SecretName,
    /// `missing`, `value` or `marks`.
    difference: &'static str,
    only_in: Option<&'a SetName>,
    /// Its two values, if it is a short setting in both.
    settings: Option<&'a [String; 2]>,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<()> {
        let sets = [set_name(&self.first)?, set_name(&self.second)?];
        let compared = perform(context, Compare(sets.clone()))?;
        let (mut rows, mut same) = (Vec::new(), Vec::new());
        for (name, comparison) in &compared {
            let row = |difference| Row { name, difference, only_in: None, settings: None };
            match comparison {
                Comparison::Same => same.push(name),
                Comparison::OnlyIn(side) => rows.push(Row { only_in: sets.get(*side), ..row("missing") }),
                Comparison::OtherMarks => rows.push(row("marks")),
                Comparison::OtherSecret => rows.push(row("value")),
                Comparison::OtherSetting(settings) => rows.push(Row { settings: Some(settings), ..row("value") }),
            }
        }
        let [first, second] = &sets;
        self.listing.print(&rows, &format!("{first} and {second} are the same"), ["NAME", "DIFFERENCE"], |row| {
            let words = match (row.only_in, row.settings) {
                (Some(set), _) => format!("only in {set}"),
                (_, Some([one, other])) => format!("{one:?} in {first}, {other:?} in {second}"),
                _ if row.difference == "marks" => "the same value, with other marks or another binding".into(),
                _ => "another value".into(),
            };
            [row.name.to_string(), words]
        })?;
        if !rows.is_empty() && !same.is_empty() {
            note(&format!("the same in both: {}", names(same)));
        }
        Ok(())
    }
}
