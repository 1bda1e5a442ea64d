//! A shield and its command's requests, as data and in words.

use std::collections::BTreeMap;
use std::ffi::OsString;

use hush_approvals::Line;
use hush_binding::{Binding, Place, Protocol};
use hush_proxy::ShownRequest;
use hush_vault::{Marks, SecretRef, SetInfo};
use serde::{Deserialize, Serialize};

use super::wording::quote;
use super::{Grant, Run};
use crate::names::all;
use crate::operations::ConfirmRequest;
use crate::{Caller, names};

/// How much of a request's query and body a person is shown.
const MOST_LINES: usize = 80;
const MOST_CHARACTERS: usize = 12_000;
const SHORTEST_CUT: usize = 60;

/// A command that gets stand-ins for its bound keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shield {
    pub run: Run,
    /// Unbound secrets to hand over.
    pub pass: Vec<String>,
    pub is_confined: bool,
    /// What the user has chosen to leave within its reach.
    pub kept: Vec<OsString>,
    /// What else it can reach, in words.
    pub gaps: Vec<String>,
    /// The commands that are running with real keys in its folder.
    pub neighbours: Vec<String>,
    pub agent: Option<Agent>,
}

/// The MCP server that asks for a shield.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agent {
    /// Random, and known to that process alone.
    pub id: String,
    /// Its project's.
    pub folder: OsString,
}

/// What a shielded command gets of a value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Treatment {
    /// A stand-in.
    Bound(Binding),
    Plain,
    /// The secret itself, masked in its output.
    Passed,
    Withheld,
    /// Nothing, since the bound key of this name is in it.
    Contains(String),
}

impl Shield {
    pub(crate) fn treatment(&self, name: &str, marks: &Marks) -> Treatment {
        match &marks.binding {
            Some(binding) => Treatment::Bound(binding.clone()),
            None if marks.is_plain() => Treatment::Plain,
            None if marks.pass || self.pass.iter().any(|passed| passed == name) => Treatment::Passed,
            None => Treatment::Withheld,
        }
    }

    /// Its agent, if a grant can cover whatever that runs: the command is in its folder, and gets no real secret.
    pub(super) fn covered_agent(&self, caller: &Caller, sets: &[&SetInfo]) -> Option<&Agent> {
        let is_known = sets.len() == self.run.sets.len();
        let passes_nothing = is_known && self.treatments(sets).values().all(|it| *it != Treatment::Passed);
        self.agent.as_ref().filter(|agent| passes_nothing && caller.dir().starts_with(&agent.folder))
    }

    /// Each key with its hosts, and what becomes of the rest.
    pub(super) fn secrets(&self, sets: &[&SetInfo]) -> Vec<Line> {
        let treatments = self.treatments(sets);
        let bound = treatments.iter().filter_map(|(name, treatment)| match treatment {
            Treatment::Bound(binding) => Some(format!("{name} goes only to {}", all(binding.hosts()))),
            _ => None,
        });
        let group = |lead, wanted| {
            let group: Vec<_> = treatments.iter().filter(|(_, it)| **it == wanted).map(|(name, _)| name).collect();
            (!group.is_empty()).then(|| format!("{lead}: {}", names(group)))
        };
        let rest = [group("Withheld", Treatment::Withheld), group("Settings", Treatment::Plain)];
        bound.chain(rest.into_iter().flatten()).map(Line::secrets).collect()
    }

    pub(super) fn warnings(&self, sets: &[&SetInfo], grants: &[Grant]) -> Vec<String> {
        let marked = self.treatments(sets).into_iter().filter(|(_, it)| *it == Treatment::Passed).map(|(name, _)| name);
        let passed =
            marked.filter(|name| !self.pass.iter().any(|it| it == name)).chain(self.pass.iter().map(|it| &**it));
        let granted = grants.iter().map(|grant| format!("{} {}", grant.what, grant.place));
        let unconfined = "not confined: it can reach hush's files, the keeper, your screen and your other programs";
        let lists = [
            ("it gets the real value of", all(passed)),
            ("--keep lets it reach", all(self.kept.iter().map(|path| quote(path)))),
            ("it can still reach", self.gaps.join("; ")),
            ("running with real keys where it can edit files", all(&self.neighbours)),
            ("allowed to run with real keys where it can edit files", all(granted)),
        ];
        let lists =
            lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(lead, list)| format!("{lead}: {list}"));
        (!self.is_confined).then(|| unconfined.into()).into_iter().chain(lists).collect()
    }

    fn treatments<'a>(&self, sets: &[&'a SetInfo]) -> BTreeMap<&'a str, Treatment> {
        let secrets = sets.iter().flat_map(|set| &set.secrets);
        secrets.map(|it| (it.name.as_str(), self.treatment(it.name.as_str(), &it.marks))).collect()
    }
}

/// A key that joins a running shield. The command may have chosen its place, and a host may publish what is put there.
pub(super) fn admitted(at: &SecretRef, binding: &Binding) -> Line {
    let place = match binding.protocol() {
        Protocol::Http(places) if *places == [Place::default()] => String::new(),
        Protocol::Http(places) => format!(", in {}", all(places)),
        Protocol::Aws => ", as an AWS signature".into(),
        Protocol::Postgres => ", as a Postgres login".into(),
    };
    Line::secrets(format!("{at} goes only to {}{place}", all(binding.hosts())))
}

impl ConfirmRequest {
    /// The request without its query and body, which may hold someone's data.
    pub fn summary(request: &ShownRequest) -> String {
        let ShownRequest { keys, method, host, path, action, .. } = request;
        let action = action.as_ref().map(|action| format!(" ({action})")).unwrap_or_default();
        format!("use {} for {method} {host}{path}{action}", all(keys))
    }

    /// The query and the body, quoted so that they cannot pass for hush's own words. Past what every approver can
    /// show, they are cut, under a warning.
    pub(super) fn content(&self) -> Vec<Line> {
        let ShownRequest { query, body, .. } = &self.request;
        let text = body.lines();
        let quoted = text.iter().flat_map(|text| text.split('\n')).map(|line| format!("> {line}"));
        let all: Vec<_> = query.iter().map(|query| format!("query: {query}")).chain(quoted).collect();
        let (mut shown, mut room, mut is_cut) = (Vec::new(), MOST_CHARACTERS, all.len() > MOST_LINES);
        for line in all.iter().take(MOST_LINES) {
            let kept: String = line.chars().take(room.clamp(SHORTEST_CUT, MOST_CHARACTERS / 4)).collect();
            room = room.saturating_sub(kept.chars().count());
            is_cut |= kept.len() < line.len();
            // A phone puts these above the summary.
            let role = if shown.len() < 3 && MOST_CHARACTERS - room < 200 { Line::secrets } else { Line::context };
            shown.push(role(if kept.len() < line.len() { kept + "…" } else { kept }));
        }
        let warning =
            format!("warning: only a part is shown; the body has {} bytes, SHA-256 {}", body.size, body.sha256);
        is_cut.then(|| Line::warning(warning)).into_iter().chain(shown).collect()
    }

    pub(super) fn context(&self, caller: &Caller) -> Vec<String> {
        let mut lines: Vec<_> =
            self.request.headers.iter().map(|(name, value)| format!("header {name}: {value}")).collect();
        lines.push(format!("from {}, in the shield in {}", self.program, quote(caller.dir().as_os_str())));
        lines
    }
}
