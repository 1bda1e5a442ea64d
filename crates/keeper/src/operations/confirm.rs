//! Approvals that release nothing.

use hush_approvals::THIS_SCREEN;
use hush_base::Result;
use serde::{Deserialize, Serialize};

use crate::gate::Action;
use crate::names::all;
use crate::{Call, Operation};

/// Asks a person for a yes.
#[derive(Serialize, Deserialize)]
pub struct Confirm {
    pub summary: String,
    pub fingerprint: bool,
}

/// Asks a person whether an agent may use a tool.
#[derive(Serialize, Deserialize)]
pub struct ConfirmTool {
    pub name: String,
    pub dir: Option<String>,
    /// A line for each field.
    pub input: Vec<String>,
}

/// Who would be asked under the rule `ask`, if anyone.
#[derive(Serialize, Deserialize)]
pub struct WhoApproves;

impl Operation for Confirm {
    type Output = ();

    fn perform(&self, call: &Call) -> Result<()> {
        call.permit(&Action::Confirm { summary: &self.summary, fingerprint: self.fingerprint }, &[])
    }
}

impl Operation for ConfirmTool {
    type Output = ();

    fn perform(&self, call: &Call) -> Result<()> {
        call.permit(&Action::Tool { name: &self.name, dir: self.dir.as_deref(), input: &self.input }, &[])
    }
}

impl Operation for WhoApproves {
    type Output = Option<String>;

    fn perform(&self, call: &Call) -> Result<Option<String>> {
        call.is_unguarded()?;
        if call.keeper.shows_dialogs() && !call.caller.paired_only {
            return Ok(Some(THIS_SCREEN.into()));
        }
        Ok(Some(all(call.approvers()?.iter().map(|peer| &peer.name))).filter(|names| !names.is_empty()))
    }
}
