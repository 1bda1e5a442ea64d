//! `hush vault rm` and `rule`.

use hush_client::{Context, Result, perform, vault};
use hush_keeper::{Ref, operations};

use super::set_name;
use crate::terminal::{self, note};

/// Remove a secret or a whole set, once the set's rule is met
#[derive(clap::Args)]
#[command(after_help = "\
For 30 days, `hush vault undo` brings it back.

Examples:
  hush vault rm prod/OLD_KEY
  hush vault rm staging/
  hush vault rm --purge prod/LEAKED_KEY")]
pub struct Rm {
    /// NAME, SET/NAME, or SET/ for a set with its rule
    #[arg(value_name = "REF")]
    what: String,
    /// Keep nothing to undo it with, and remove its earlier values too
    #[arg(long)]
    purge: bool,
}

/// Show or change what a set demands before it is used
#[derive(clap::Args)]
#[command(after_help = "\
Rules:
  open                              Nobody is asked
  ask                               A person allows it, at this screen or on a paired device
  fingerprint                       The same, with a fingerprint
  quorum:2:ann,bo,cy                Two of these paired approvers allow it
  quorum:2:ann,bo,cy:fingerprint    The same, each with a fingerprint

Loosening a rule has to pass the old one.

Example:
  hush vault rule prod fingerprint")]
pub struct SetRule {
    set: String,
    /// The new rule. Without one, the present rule is printed
    rule: Option<String>,
}

impl Rm {
    pub fn run(self, context: &Context) -> Result<()> {
        let what: Ref = self.what.parse()?;
        if self.purge {
            perform(context, operations::Purge(what.clone()))?;
            note(&format!("removed {what} for good, with its history"));
        } else {
            perform(context, operations::Remove(what.clone()))?;
            note(&format!("removed {what}"));
        }
        Ok(())
    }
}

impl SetRule {
    pub fn run(self, context: &Context) -> Result<()> {
        let set = set_name(&self.set)?;
        let Some(rule) = self.rule else {
            return terminal::line(&vault::existing_set(context, &set)?.rule.to_string());
        };
        let rule = perform(context, operations::SetRule { set: set.clone(), rule: rule.parse()? })?;
        note(&format!("the rule of {set} is now {rule}"));
        Ok(())
    }
}
