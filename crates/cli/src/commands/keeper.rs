//! `hush unlock`, `lock`, `status` and `allow`.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hush_client::running::Running;
use hush_client::{Context, Error, Result, perform, run, running, vault};
use hush_keeper::background::Status;
use hush_keeper::key::{self, State};
use hush_keeper::names;
use hush_keeper::operations::ListGrants;
use serde_json::json;

use super::choice::Sets;
use super::lifetime;
use crate::terminal::{self, note};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Be asked once for a day's runs in this terminal
    #[command(after_help = "\
It covers `hush run` with these sets, whatever the command. Printing a secret, --no-mask and MCP still ask.

Examples:
  hush allow
  hush allow -e staging --for 2h
  hush allow --dir .                          For an editor, which has no terminal")]
    Allow {
        #[command(flatten)]
        sets: Sets,
        /// For how long, up to 24h
        #[arg(long = "for", value_name = "TIME", default_value = "8h", value_parser = lifetime)]
        life: Duration,
        /// Cover runs in this folder and below, in place of this terminal's
        #[arg(long, value_name = "DIR")]
        dir: Option<PathBuf>,
    },
    /// Give a protected vault's passphrase once for the day
    #[command(after_help = "The first use of the vault does this too.\n\nExample:\n  hush unlock --for 4h")]
    Unlock {
        /// For how long, up to 7d [default: 12h]
        #[arg(long = "for", value_name = "TIME", value_parser = lifetime)]
        life: Option<Duration>,
    },
    /// Lock the vault now, end its grants, and take the keys from running shields
    #[command(after_help = "Example:\n  hush lock")]
    Lock,
    /// Show whether the vault is locked, what is allowed for a while, and the running shields
    #[command(after_help = "Example:\n  hush status")]
    Status {
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        let context = terminal::interruptible()?;
        match self {
            Self::Allow { sets, life, dir } => allow(&context, sets, dir.as_deref(), life)?,
            Self::Unlock { life } => unlock(&context, life)?,
            Self::Lock => lock(&context)?,
            Self::Status { json } => status(&context, json)?,
        }
        Ok(())
    }
}

fn allow(context: &Context, sets: Sets, dir: Option<&Path>, life: Duration) -> Result<()> {
    let Some(grant) = run::allow(context, &sets.into(), dir, life)? else {
        note("those sets are open, so nobody is asked as it is");
        return Ok(());
    };
    let (sets, time) = (names(&grant.sets), humantime::format_duration(life));
    note(&format!("for {time}, runs with {sets} pass {}; `hush approvals revoke` ends that", grant.place));
    match key::state(&context.home)? {
        State::Unlocked(status) if status.ends() < SystemTime::now() + life => {
            note(&format!("it ends sooner, with the keeper: the vault is {}", unlocked(&status)));
        }
        State::AsksEachTime => note("each run still takes the passphrase, until you run `hush unlock`"),
        _ => {}
    }
    Ok(())
}

fn unlock(context: &Context, life: Option<Duration>) -> Result<()> {
    let had_grants =
        matches!(key::state(&context.home)?, State::Unlocked(_)) && !perform(context, ListGrants)?.is_empty();
    note(&format!("the vault is {}", unlocked(&vault::unlock(context, life)?)));
    if had_grants && perform(context, ListGrants)?.is_empty() {
        note("that took a new keeper, and the grants ended with the old one");
    }
    Ok(())
}

fn lock(context: &Context) -> Result<()> {
    match running::disarm_shields(context)? {
        0 => {}
        1 => note("a running shield no longer has its keys"),
        count => note(&format!("{count} running shields no longer have their keys")),
    }
    let was_unlocked = key::lock(context)?;
    // A vault whose key is a file has grants too.
    perform(context, hush_keeper::operations::Revoke(None))?;
    note(match key::state(&context.home)? {
        State::FileKey => key::FILE_KEY_NOTICE,
        State::NoVault => "there is no vault yet",
        _ if was_unlocked => "the vault is locked",
        _ => "the vault was locked already",
    });
    Ok(())
}

fn status(context: &Context, as_json: bool) -> Result<()> {
    let (state, grants) = (key::state(&context.home)?, perform(context, ListGrants)?);
    let (word, words) = match &state {
        State::NoVault => ("none", "none yet; start with `hush init` or `hush vault add`".into()),
        State::FileKey => {
            ("unprotected", "unprotected: any program of yours can read its key; run `hush vault protect`".into())
        }
        State::AsksEachTime => ("locked", "locked, and asks for its passphrase at every use; run `hush unlock`".into()),
        State::Locked => ("locked", "locked".into()),
        State::Unlocked(status) => ("unlocked", unlocked(status)),
    };
    let keeper = if let State::Unlocked(status) = &state { Some(status) } else { None };
    let shields: Vec<_> = running::list(&context.home).into_iter().filter(|it| it.shielded).collect();
    if as_json {
        let keeper = keeper.map(|it| {
            json!({ "pid": it.process, "until": humantime::format_rfc3339_seconds(it.ends()).to_string(), "dialogs": it.has_screen })
        });
        let status = json!({ "vault": word, "keeper": keeper, "grants": grants, "shields": shields });
        return terminal::line(&serde_json::to_string_pretty(&status).map_err(Error::failed)?);
    }
    let mut lines = vec![format!("vault   {words}")];
    lines.extend(keeper.map(|keeper| {
        let asks = if keeper.has_screen { "asks on the screen" } else { "has no screen" };
        format!("keeper  process {}; {asks}", keeper.process)
    }));
    for grant in &grants {
        let sets = if grant.sets.is_empty() { "no set".into() } else { names(&grant.sets) };
        lines.push(format!(
            "grant   {}: {} with {sets}, {}, until {}",
            grant.id, grant.what, grant.place, grant.expires
        ));
    }
    for Running { pid, program, dir, sets, .. } in shields {
        lines.push(format!("shield  process {pid}: {program} with {}, in {dir}", names(sets)));
    }
    terminal::print(&lines.iter().map(|line| hush_prompt::inert(line) + "\n").collect::<String>())
}

fn unlocked(status: &Status) -> String {
    let seconds = status.ends().duration_since(SystemTime::now()).unwrap_or_default().as_secs_f64();
    let left = if seconds < 60.0 {
        Duration::from_secs(seconds.round() as u64)
    } else {
        Duration::from_mins((seconds / 60.0).round() as u64)
    };
    format!("unlocked for {}, or until `hush lock`", humantime::format_duration(left))
}
