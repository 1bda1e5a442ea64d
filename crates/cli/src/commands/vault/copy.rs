//! `hush vault cp` and `mv`.

use hush_client::run::project::Project;
use hush_client::{Context, Result, perform};
use hush_keeper::Ref;
use hush_keeper::operations::CopyOrMove;

use crate::terminal::note;

/// Copy a secret or a set, with its marks and binding
#[derive(clap::Args)]
#[command(after_help = "\
It passes the rules of both sets, and the approval says if the new one is weaker. A set that
has to be made gets the rule of the old.

Examples:
  hush vault cp staging/SENTRY_DSN prod/
  hush vault cp staging/ preview/")]
pub struct Cp {
    #[command(flatten)]
    places: Places,
}

/// Rename or move a secret or a set
#[derive(clap::Args)]
#[command(after_help = "\
It passes the rules of both sets, and the approval says if the new one is weaker. A set keeps
its rule, and loses its shares and grants.

Examples:
  hush vault mv prod/STRIPE_KEY prod/STRIPE_SECRET_KEY
  hush vault mv default/ shop/")]
pub struct Mv {
    #[command(flatten)]
    places: Places,
}

#[derive(clap::Args)]
struct Places {
    /// NAME, SET/NAME, or SET/ for a whole set
    #[arg(value_name = "REF")]
    from: String,
    /// Where it goes. With SET/, names stay as they are
    #[arg(value_name = "NEW_REF")]
    to: String,
    /// Replace what is stored under the same name
    #[arg(short, long)]
    force: bool,
}

impl Cp {
    pub fn run(self, context: &Context) -> Result<()> {
        let (from, to) = self.places.transfer(context, false)?;
        note(&format!("copied {from} to {to}"));
        Ok(())
    }
}

impl Mv {
    pub fn run(self, context: &Context) -> Result<()> {
        let (from, to) = self.places.transfer(context, true)?;
        note(&format!("moved {from} to {to}"));
        if let Ref::Set(set) = &from
            && let Some(project) = Project::here(context)
            && project.all_sets().any(|name| name == set.as_str())
        {
            note(&format!("{} still names {set}", project.file.display()));
        }
        Ok(())
    }
}

impl Places {
    fn transfer(self, context: &Context, is_move: bool) -> Result<(Ref, Ref)> {
        let from: Ref = self.from.parse()?;
        let operation = CopyOrMove { from: from.clone(), to: self.to.parse()?, is_move, force: self.force };
        Ok((from, perform(context, operation)?))
    }
}
