//! What a person has allowed for a while: one command again, or any run in a terminal or a folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hush_api::random;
use hush_approvals::Peer;
use hush_approvals::clock::{Millis, after, now, rfc3339};
use hush_base::{Home, Result};
use hush_vault::SetName;
use serde::{Deserialize, Serialize};

use crate::Caller;
use crate::caller::Session;

const FILE: &str = "relay/grants.json";

/// Where grants are kept. A file would let any program write one, which only a file key can afford.
pub(crate) enum Grants {
    InFile(Home),
    InMemory(Mutex<Granted>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Granted {
    pub grants: Vec<Grant>,
    /// When a run that `hush allow` could have covered was last put to a person.
    pub last_asked: Millis,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Grant {
    pub id: String,
    /// The hash of everything that it covers. Empty where it has a `scope`.
    pub covers: String,
    /// Where any masked run with its `sets` passes.
    pub scope: Option<Scope>,
    /// The directory of the one run that it covers.
    pub runs_in: Option<OsString>,
    pub sets: Vec<SetName>,
    /// The id of the team of each of those that has one, since a team's `prod` is not the vault's, nor another team's.
    pub teams: BTreeMap<SetName, String>,
    pub what: String,
    /// Where it holds, in words.
    pub place: String,
    pub by: String,
    /// The pairing that it ends with: its approver's, or the requester's of a forwarded set.
    pub pairing: Option<String>,
    pub created: Millis,
    pub expires: Millis,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    Session(Session),
    Folder(OsString),
}

/// A request, as grants are matched against it.
pub(crate) struct GrantQuery {
    /// The hash of all that must be the same for a grant of one command.
    pub exact: String,
    pub masked_run: Option<MaskedRun>,
}

/// A run that `hush allow` can cover.
pub(crate) struct MaskedRun {
    pub session: Option<Session>,
    pub dir: PathBuf,
    /// Its sets whose rule is `ask`, each with its team.
    pub sets: Vec<(SetName, Option<String>)>,
    /// A value in them that nobody has seen yet could be anyone's, so it takes one more approval.
    pub is_seen: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct GrantInfo {
    pub id: String,
    pub what: String,
    pub sets: Vec<SetName>,
    /// The directory, terminal or requester for which it holds.
    pub place: String,
    /// Who allowed it.
    pub by: String,
    /// RFC 3339, in UTC.
    pub expires: String,
}

impl MaskedRun {
    pub fn is_coverable(&self) -> bool {
        self.is_seen && !self.sets.is_empty()
    }
}

impl GrantQuery {
    pub fn exactly(hash: impl Into<String>) -> Self {
        Self { exact: hash.into(), masked_run: None }
    }

    /// The grants that cover this request between them.
    pub fn covered_by<'a>(&self, grants: &'a [Grant]) -> Option<Vec<&'a Grant>> {
        if let Some(exact) = grants.iter().find(|grant| grant.covers == self.exact) {
            return Some(vec![exact]);
        }
        let run = self.masked_run.as_ref().filter(|run| run.is_coverable())?;
        let in_scope = grants.iter().filter(|grant| match &grant.scope {
            Some(Scope::Session(session)) => run.session == Some(*session),
            Some(Scope::Folder(folder)) => run.dir.starts_with(Path::new(folder)),
            None => false,
        });
        let has =
            |grant: &Grant, set, team: &Option<_>| grant.sets.contains(set) && grant.teams.get(set) == team.as_ref();
        run.sets.iter().map(|(set, team)| in_scope.clone().find(|grant| has(grant, set, team))).collect()
    }
}

impl Grant {
    /// Whether it lets a command run with real keys in the caller's terminal, or in or around its directory.
    pub fn lets_run_near(&self, caller: &Caller) -> bool {
        let is_near =
            |folder: &OsString| caller.dir().starts_with(folder) || Path::new(folder).starts_with(caller.dir());
        match &self.scope {
            Some(Scope::Session(session)) => caller.session == Some(*session),
            Some(Scope::Folder(folder)) => is_near(folder),
            None => self.runs_in.as_ref().is_some_and(is_near),
        }
    }

    /// One that starts now, and as yet covers nothing.
    pub fn new(by: &str, tied_to: Option<&Peer>, life: Duration) -> Self {
        let (id, created, pairing) = (hex::encode(random::<4>()), now(), tied_to.map(Peer::pairing));
        Self { id, by: by.into(), pairing, created, expires: after(created, life), ..Self::default() }
    }

    pub fn info(self) -> GrantInfo {
        let Self { id, what, sets, place, by, expires, .. } = self;
        GrantInfo { id, what, sets, place, by, expires: rfc3339(expires) }
    }

    /// A clock that is set back does not stretch a grant into the past.
    fn in_date(&self, now: Millis) -> bool {
        (self.created..self.expires).contains(&now)
    }
}

impl Grants {
    /// Those that are in date, and whose pairings are among `peers`.
    pub fn live(&self, peers: &[Peer]) -> Result<Vec<Grant>> {
        let mut grants = match self {
            Self::InFile(home) => home.load::<Granted>(FILE)?.grants,
            Self::InMemory(_) => self.change(|granted| granted.grants.clone())?,
        };
        let pairings: Vec<_> = peers.iter().map(Peer::pairing).collect();
        grants.retain(|grant| grant.in_date(now()) && grant.pairing.as_ref().is_none_or(|tie| pairings.contains(tie)));
        Ok(grants)
    }

    /// Replaces a grant that covers the same.
    pub fn add(&self, new: Grant) -> Result<()> {
        self.change(|Granted { grants, .. }| {
            grants.retain(|old| {
                (&old.covers, &old.scope, &old.sets, &old.teams) != (&new.covers, &new.scope, &new.sets, &new.teams)
            });
            grants.push(new);
        })
    }

    /// Has `hush allow` go on covering the vault's `sets`, which are now those of `team`.
    pub fn move_to_team(&self, sets: &[SetName], team: &str) -> Result<()> {
        self.change(|granted| {
            for Grant { sets: covered, teams, .. } in granted.grants.iter_mut().filter(|it| it.scope.is_some()) {
                let moved = sets.iter().filter(|set| covered.contains(set));
                moved.for_each(|set| _ = teams.entry(set.clone()).or_insert_with(|| team.into()));
            }
        })
    }

    pub fn end(&self, ends: impl Fn(&Grant) -> bool) -> Result<()> {
        if matches!(self, Self::InFile(home) if !home.path(FILE).exists()) {
            return Ok(());
        }
        self.change(|granted| granted.grants.retain(|grant| !ends(grant)))
    }

    /// Drops what has expired too, so that setting the clock back does not revive it.
    pub fn change<R>(&self, change: impl FnOnce(&mut Granted) -> R) -> Result<R> {
        let tidy_and_change = |granted: &mut Granted| {
            granted.grants.retain(|grant| grant.in_date(now()));
            change(granted)
        };
        match self {
            Self::InFile(home) => home.update(FILE, |granted| Ok(tidy_and_change(granted))),
            Self::InMemory(granted) => Ok(tidy_and_change(&mut granted.lock().unwrap_or_else(PoisonError::into_inner))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Grant {
        pub fn covering(hash: &str) -> Self {
            Self { covers: hash.into(), ..Self::default() }
        }
    }

    #[test]
    fn a_grant_holds_from_its_making_for_its_life_and_at_no_other_time() {
        let grant = Grant::new("this screen", None, Duration::from_secs(900));
        let made = grant.created;
        let times = [made - 1, made, made + 899_999, made + 900_000];
        assert_eq!(times.map(|time| grant.in_date(time)), [false, true, true, false]);
    }

    #[test]
    fn scopes_cover_their_own_sets_in_their_own_place() {
        let sets = |names: &[&str]| names.iter().map(|name| name.parse().unwrap()).collect::<Vec<_>>();
        let session = Session { id: 7, started: 100 };
        let grants = [
            Grant { scope: Some(Scope::Session(session)), sets: sets(&["shop"]), ..Grant::default() },
            Grant { scope: Some(Scope::Folder("/src/blog".into())), sets: sets(&["blog"]), ..Grant::default() },
        ];
        let covers = |session, dir: &str, names| {
            let sets = sets(names).into_iter().map(|set| (set, None)).collect();
            let masked_run = Some(MaskedRun { session: Some(session), dir: dir.into(), sets, is_seen: true });
            GrantQuery { masked_run, ..GrantQuery::exactly("other") }.covered_by(&grants).is_some()
        };
        let later_session = Session { started: 200, ..session };
        assert!(covers(session, "/", &["shop"]) && covers(session, "/src/blog/app", &["shop", "blog"]));
        assert!(!covers(later_session, "/", &["shop"]) && !covers(session, "/src/blog2", &["blog"]));
        assert!(!covers(session, "/src/blog", &["shop", "prod"]) && !covers(session, "/src/blog", &[]));
    }
}
