//! `hush vault history` and `undo`.

use hush_client::{Context, Result, perform};
use hush_keeper::operations::{self, Undone};
use hush_keeper::{Fate, How, Past, SecretRef, Step, names};
use serde::Serialize;

use super::timestamp;
use crate::terminal::{Listing, note};

/// List what was added, replaced, moved or removed in the last 30 days
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hush vault history\n  hush vault history prod/API_KEY")]
pub struct History {
    /// Only what happened to this NAME, SET/NAME or SET/
    #[arg(value_name = "REF")]
    what: Option<String>,
    #[command(flatten)]
    listing: Listing,
}

/// Take back the last change of values, once the rules that they had and have are met
#[derive(clap::Args)]
#[command(after_help = "\
Each undo goes one change further back. An undo is in the history too, so --change redoes it.

Examples:
  hush vault undo
  hush vault undo prod/API_KEY
  hush vault undo --change 12")]
pub struct Undo {
    /// Only what last happened to this NAME, SET/NAME or SET/
    #[arg(value_name = "REF")]
    what: Option<String>,
    /// This change, by its number in `hush vault history`
    #[arg(long, value_name = "NUMBER")]
    change: Option<u64>,
}

#[derive(Serialize)]
struct Row {
    change: u64,
    at: Option<String>,
    by: How,
    added: Vec<String>,
    replaced: Vec<String>,
    moved: Vec<Move>,
    /// Secrets, and sets as `SET/`.
    removed: Vec<String>,
}

#[derive(Serialize)]
struct Move {
    from: SecretRef,
    to: SecretRef,
}

impl History {
    pub fn run(self, context: &Context) -> Result<()> {
        let what = self.what.map(|what| what.parse()).transpose()?;
        let rows: Vec<_> = perform(context, operations::History(what))?.iter().map(Row::of).collect();
        let if_empty = "no change of the last 30 days is kept; a whole set is written SET/";
        self.listing.print(&rows, if_empty, ["CHANGE", "WHEN", "WHAT"], |row| {
            [row.change.to_string(), row.at.clone().unwrap_or_default(), row.words()]
        })
    }
}

impl Undo {
    pub fn run(self, context: &Context) -> Result<()> {
        let what = self.what.map(|what| what.parse()).transpose()?;
        let Undone { number, restored, removed } = perform(context, operations::Undo { what, number: self.change })?;
        note(&format!("undid change {number}"));
        if !restored.is_empty() {
            note(&format!("brought back: {}", names(restored)));
        }
        if !removed.is_empty() {
            note(&format!("removed: {}", names(removed)));
        }
        Ok(())
    }
}

impl Row {
    /// How many names of each kind a line shows.
    const SHOWN: usize = 3;

    fn of(past: &Past) -> Self {
        let named =
            |keep: fn(&Step) -> bool| past.steps.iter().filter(move |step| keep(step)).map(|step| step.at.to_string());
        let removed_sets =
            past.sets.iter().filter(|(_, set)| set.fate == Fate::Removed).map(|(name, _)| format!("{name}/"));
        let moved = |step: &Step| Some(Move { from: step.moved_from.clone()?, to: step.at.clone() });
        Self {
            change: past.number,
            at: timestamp(past.time),
            by: past.how,
            added: named(|step| step.old.is_none() && step.moved_from.is_none()).collect(),
            replaced: named(|step| step.old.is_some() && step.written).collect(),
            moved: past.steps.iter().filter_map(moved).collect(),
            removed: removed_sets.chain(named(|step| !step.written)).collect(),
        }
    }

    fn words(&self) -> String {
        let (moved, removed) = match self.moved.first().map(|Move { from, to }| (format!("{}/", from.set), &to.set)) {
            Some((from, to)) if self.removed == [&*from] => (vec![format!("{from} to {to}/")], Vec::new()),
            _ => (self.moved.iter().map(|Move { from, to }| format!("{from} to {to}")).collect(), self.removed.clone()),
        };
        let lists = [("moved", &moved), ("replaced", &self.replaced), ("removed", &removed), ("added", &self.added)];
        let words = lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(verb, list)| {
            let more = list.len().saturating_sub(Self::SHOWN);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            format!("{verb} {}{more}", names(list.iter().take(Self::SHOWN)))
        });
        format!("{}{}", if self.by == How::Undo { "an undo " } else { "" }, words.collect::<Vec<_>>().join("; "))
    }
}
