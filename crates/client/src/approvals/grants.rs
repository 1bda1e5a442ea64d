//! "Allow for 15 min": what was allowed, kept as a hash on the machine that holds the secret.

use std::time::Duration;

use hush_api::random;
use hush_proto::relay::Millis;
use serde::{Deserialize, Serialize};

use super::peers::Peer;
use super::{after, now, rfc3339};
use crate::journal::Event;
use crate::{Client, Error, Result};

const FILE: &str = "relay/grants.json";

pub(super) const GRANT_LIFE: Duration = Duration::from_secs(15 * 60);

/// The line that every dialog with a grant on offer shows.
pub(super) const GRANT_NOTE: &str = "Allowing for a while covers this command again, and whatever it runs.";

#[derive(Default, Serialize, Deserialize)]
struct Grants {
    grants: Vec<Grant>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Grant {
    id: String,
    /// The hash of everything that the grant covers.
    covers: String,
    what: String,
    by: String,
    /// The pairing that the grant ends with: its approver's, or the requester's of a forwarded set.
    pairing: Option<String>,
    created: Millis,
    expires: Millis,
}

#[derive(Debug, Serialize)]
pub struct GrantInfo {
    pub id: String,
    pub what: String,
    /// Who allowed it.
    pub by: String,
    /// RFC 3339, in UTC.
    pub expires: String,
}

impl Grant {
    pub fn new(covers: String, what: &str, by: &str, tied_to: Option<&Peer>, life: Duration) -> Self {
        let (id, created) = (hex::encode(random::<4>()), now());
        let pairing = tied_to.map(Peer::pairing);
        Self { id, covers, what: what.into(), by: by.into(), pairing, created, expires: after(created, life) }
    }

    /// A clock that is set back does not stretch a grant into the past.
    fn in_date(&self, now: Millis) -> bool {
        (self.created..self.expires).contains(&now)
    }
}

impl Client {
    /// The grants in force.
    pub fn grants(&self) -> Result<Vec<GrantInfo>> {
        let info = |Grant { id, what, by, expires, .. }| GrantInfo { id, what, by, expires: rfc3339(expires) };
        Ok(self.live_grants()?.into_iter().map(info).collect())
    }

    /// Ends the grant `id`, or all of them, and returns how many that was.
    pub fn revoke_grants(&self, id: Option<&str>) -> Result<usize> {
        let live = self.live_grants()?;
        let chosen = |grant: &Grant| id.is_none_or(|id| id == grant.id);
        if id.is_some() && !live.iter().any(chosen) {
            return Err(Error::failed("no grant has that id").hint("`hush approvals grants` lists them"));
        }
        self.keep_grants(|grant| !chosen(grant))?;
        let revoked = live.iter().filter(|grant| chosen(grant));
        Ok(revoked.inspect(|grant| self.record(Event::Revoked, format!("the grant to {}", grant.what))).count())
    }

    pub(super) fn find_grant(&self, covers: &str) -> Result<Option<Grant>> {
        Ok(self.live_grants()?.into_iter().find(|grant| grant.covers == covers))
    }

    pub(super) fn store_grant(&self, grant: Grant) -> Result<()> {
        self.home.update(FILE, |file: &mut Grants| {
            file.grants.retain(|other| other.in_date(now()) && other.covers != grant.covers);
            file.grants.push(grant);
            Ok(())
        })
    }

    pub(super) fn end_grants_of(&self, peer: &Peer) -> Result<()> {
        let pairing = Some(peer.pairing());
        self.keep_grants(|grant| grant.pairing != pairing)
    }

    fn keep_grants(&self, keep: impl Fn(&Grant) -> bool) -> Result<()> {
        self.home.update(FILE, |file: &mut Grants| {
            file.grants.retain(keep);
            Ok(())
        })
    }

    fn live_grants(&self) -> Result<Vec<Grant>> {
        let Grants { mut grants } = self.home.load(FILE)?;
        let pairings: Vec<_> = self.peers()?.iter().map(Peer::pairing).collect();
        grants.retain(|grant| grant.in_date(now()) && grant.pairing.as_ref().is_none_or(|tie| pairings.contains(tie)));
        Ok(grants)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_holds_from_its_making_for_its_life_and_at_no_other_time() {
        let grant = Grant::new(String::new(), "run make", "this screen", None, GRANT_LIFE);
        let made = grant.created;
        let times = [made - 1, made, made + 899_999, made + 900_000];
        assert_eq!(times.map(|time| grant.in_date(time)), [false, true, true, false]);
    }
}
