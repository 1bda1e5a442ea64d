//! `hush team`.
//!
//! Names are parsed after clap, whose errors would quote a key that was given in place of one.

use std::fmt;
use std::path::Path;

use hush_client::vault::names;
use hush_client::{Context, Result, perform, team};
use hush_keeper::operations::{AddMember, InitTeam, JoinTeam, MemberInfo, Newcomer, Removal, RemoveMember};
use hush_keeper::{SecretInfo, SecretRef, SetInfo, SetName, TeamValue};
use serde::Serialize;

use crate::CliError;
use crate::terminal::{self, Listing, note};

const COMMIT: &str = "commit .hush-team and push it";

/// Share sets with people and with CI, through git
#[derive(clap::Subcommand)]
pub enum Team {
    Init(Init),
    Join(Join),
    Add(Add),
    #[command(alias = "list")]
    Ls(Ls),
    #[command(alias = "remove")]
    Rm(Rm),
}

pub const EXAMPLES: &str = "\
Examples:
  hush team init dev prod           Move two sets into .hush-team/, to be committed
  hush team join                    In a clone: print a code for a member to add
  hush team add ann CODE dev        Let ann use dev
  hush team add ci --machine prod   Print a key for CI's HUSH_KEY
  hush team rm ann                  Renew the keys, and list what to rotate";

/// Move sets into .hush-team/, which starts a team if there is none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush team init dev prod")]
pub struct Init {
    #[arg(required = true, value_name = "SET")]
    sets: Vec<String>,
    /// What a new team calls you [default: your user name]
    #[arg(long)]
    name: Option<String>,
}

/// Trust the team of this clone, and print the public code by which a member adds you
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush team join")]
pub struct Join {
    /// Take the folder as it stands, and forget any removal or other team that was seen here
    #[arg(long)]
    afresh: bool,
}

/// Add a person or a machine, or give a member more sets
#[derive(clap::Args)]
#[command(
    override_usage = "hush team add NAME CODE [SET]...\n       hush team add NAME --machine [SET]...\n       hush team add NAME SET...",
    after_help = "\
A newcomer gets every set that you are in, unless you name some.

Examples:
  hush team add ann hushjoin1… dev
  hush team add ann prod
  hush team add ci --machine prod | gh secret set HUSH_KEY"
)]
pub struct Add {
    name: String,
    /// The code that `hush team join` printed for them, and their sets
    #[arg(value_name = "CODE|SET")]
    words: Vec<String>,
    /// Print a key that only reads, once, for HUSH_KEY
    #[arg(long)]
    machine: bool,
}

/// List the members and their sets, and what is still to be rotated
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush team ls")]
pub struct Ls {
    #[command(flatten)]
    listing: Listing,
}

/// Remove a member, renew the keys, and print a pin for CI
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush team rm ann")]
pub struct Rm {
    name: String,
}

/// What `hush vault ls` adds for a team's set.
#[derive(Default, Serialize)]
pub struct TeamRow {
    author: Option<String>,
    /// Than a value that this machine has seen.
    older: bool,
    /// The former members who can read it.
    exposed_to: Vec<String>,
    refused: Option<String>,
}

impl Team {
    pub fn run(self) -> Result<()> {
        let context = &terminal::interruptible()?;
        match self {
            Self::Init(command) => command.run(context),
            Self::Join(command) => command.run(context),
            Self::Add(command) => command.run(context),
            Self::Ls(command) => command.run(context),
            Self::Rm(command) => command.run(context),
        }
    }
}

impl Init {
    fn run(self, context: &Context) -> Result<()> {
        let user = || ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
        let name = self.name.or_else(user).map_or("founder".into(), |name| name.replace(' ', "-"));
        let sets = set_names(&self.sets)?;
        let folder = perform(context, InitTeam { name, sets: sets.clone() })?;
        note(&format!("moved {} into {}; {COMMIT}", names(sets), Path::new(&folder).display()));
        note("your own copies stay until the first `hush team` command after that commit");
        let unshared = team::unshared_sets(context)?;
        if !unshared.is_empty() {
            note(&format!(".hush.toml also uses {}, which the others lack until you do this for it", names(unshared)));
        }
        note("others then run `hush team join` in their clones, and give you the code for `hush team add`");
        Ok(())
    }
}

impl Join {
    fn run(self, context: &Context) -> Result<()> {
        let joined = perform(context, JoinTeam { afresh: self.afresh })?;
        terminal::line(&joined.code)?;
        note(&joined.name.map_or_else(
            || "this code is no secret; give it to a member for `hush team add YOUR_NAME CODE`, then pull".into(),
            |name| format!("you are a member already, as {name}"),
        ));
        note(&format!("whoever adds you is shown the safety number {}", joined.safety_number));
        Ok(())
    }
}

impl Add {
    fn run(self, context: &Context) -> Result<()> {
        let by_code = self.words.first().and_then(|word| Newcomer::by_code(word));
        let sets = set_names(&self.words[by_code.iter().len()..])?;
        if self.machine && by_code.is_some() {
            return Err(CliError::MachineWithCode.into());
        }
        if self.machine {
            terminal::check_stdout()?;
        }
        let newcomer = by_code.or(self.machine.then_some(Newcomer::Machine));
        let added = perform(context, AddMember { name: self.name.clone(), newcomer, sets })?;
        if let Some(key) = &added.key {
            terminal::line(key)?;
            note("this key is shown once; store it as the secret HUSH_KEY of your CI");
        }
        note(&format!("{} is now in {}; {COMMIT}", self.name, names(&added.sets)));
        team::list(context).map(drop)
    }
}

impl Ls {
    fn run(self, context: &Context) -> Result<()> {
        let team = team::list(context)?;
        self.listing.print(&team.members, "", ["MEMBER", "SETS", "NOTES"], |member| {
            let sets = if member.sets.is_empty() { "-".into() } else { names(&member.sets) };
            [member.name.clone(), sets, notes_on(member)]
        })?;
        if !team.members.iter().any(|member| member.you) {
            note("you have not been added; give a member the code that `hush team join` prints");
        }
        note_rotation(&team.to_rotate);
        team.pin.inspect(|pin| terminal::note_verbatim(&format!("CI should have HUSH_TEAM_PIN={pin}")));
        Ok(())
    }
}

impl Rm {
    fn run(self, context: &Context) -> Result<()> {
        let name = &self.name;
        let Removal { added, kept, to_rotate, deserted, pin } = perform(context, RemoveMember(name.clone()))?;
        note(&format!("removed {name}, and renewed the keys; {COMMIT}"));
        if !added.is_empty() {
            note(&format!("{name} added these, who stay until you remove them: {}", added.join(", ")));
            note("whoever adds a machine has seen its key, so replace each such machine");
        }
        if !kept.is_empty() {
            note(&format!("{name} wrote these, and you have now vouched for them: {}", names(&kept)));
        }
        if !deserted.is_empty() {
            note(&format!("no person is left in {}, so make a new set for what was there", names(&deserted)));
        }
        note_rotation(&to_rotate);
        note("CI remembers nothing, so put this in its settings, outside the repository:");
        terminal::line(&format!("HUSH_TEAM_PIN={pin}"))?;
        team::list(context).map(drop)
    }
}

impl TeamRow {
    pub fn of(set: &SetInfo, secret: Option<&SecretInfo>) -> Option<Self> {
        let team = set.team.as_ref()?;
        let row = |TeamValue { author, is_older, exposed_to, fault, .. }| Self {
            author: fault.is_none().then_some(author),
            older: is_older,
            exposed_to,
            refused: fault,
        };
        Some(secret.and_then(|secret| team.values.get(&secret.name)).cloned().map(row).unwrap_or_default())
    }
}

impl fmt::Display for TeamRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = [
            self.author.as_ref().map(|author| format!("by {author}")),
            self.older.then(|| "older than one seen here".into()),
            (!self.exposed_to.is_empty()).then(|| format!("rotate: {} can read it", self.exposed_to.join(" and "))),
            self.refused.as_ref().map(|why| format!("refused: {why}")),
        ];
        f.write_str("team")?;
        notes.iter().flatten().try_for_each(|note| write!(f, ", {note}"))
    }
}

fn notes_on(member: &MemberInfo) -> String {
    let added = match (&member.added_by, member.void) {
        (None, _) => "founder".into(),
        (Some(by), false) => format!("added by {by}"),
        (Some(by), true) => format!("not let in: added by {by} on a branch that lost to a removal"),
    };
    let removed = member.removed_by.as_ref().map(|by| format!("removed by {by}"));
    let notes = [member.you.then(|| "you".into()), member.machine.then(|| "machine".into()), Some(added), removed];
    notes.into_iter().flatten().collect::<Vec<String>>().join(", ")
}

fn note_rotation(secrets: &[SecretRef]) {
    if !secrets.is_empty() {
        note(&format!("a former member can read these, so rotate them: {}", names(secrets)));
        note("`hush vault ls` marks each one until `hush vault add --force` has replaced it");
    }
}

fn set_names(words: &[String]) -> Result<Vec<SetName>> {
    words.iter().map(|word| super::vault::set_name(word)).collect()
}
