//! Values going from one place in the vault to another, for `cp`, `mv` and `undo`: one approval, and then one change.

use std::collections::{BTreeMap, BTreeSet};

use hush_base::Result;
use hush_base::journal::Event;
use hush_vault::{
    Batch, Entry, Floor, How, Marks, Masking, Origin, Past, Ref, Reference, Rule, SecretInfo, SecretName, SecretRef,
    SetInfo, SetName, Snapshot,
};

use super::references::{holding_secrets, with_followers};
use crate::gate::{Action, Change, Effects, Transfer};
use crate::{Call, KeeperError};

/// Values of one set, or of its history, and where each goes.
pub(super) struct Load {
    pub values: Snapshot,
    /// For each of them, by its present name.
    pub places: BTreeMap<SecretName, Place>,
}

pub(super) struct Place {
    pub to: SecretRef,
    /// It leaves the place that it has.
    pub is_move: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    pub loads: Vec<Load>,
    /// The sets that values leave, as they were before those were read. A move keeps no copy, so one that was replaced
    /// since has to stop it.
    pub sources: Vec<SetInfo>,
    /// Sets to make, unless they exist.
    pub sets: BTreeMap<SetName, Rule>,
    pub removals: Vec<SecretRef>,
    /// Sets to remove, if this leaves them empty.
    pub emptied: Vec<SetName>,
    /// More rules to meet.
    pub guards: Vec<SetInfo>,
    pub undoes: Option<(Past, Past)>,
}

/// One value on its way.
struct Arrival<'a> {
    from: SecretRef,
    source: &'a SecretInfo,
    rule: &'a Rule,
    place: &'a Place,
    marks: Marks,
}

type Present = BTreeMap<SetName, SetInfo>;

impl Plan {
    /// Passes the rule of every set that it touches, and does all of it or none.
    pub fn carry_out(self, call: &Call, transfer: &Transfer) -> Result<Effects> {
        let how = match transfer {
            Transfer::Copy { .. } => How::Copy,
            Transfer::Move { .. } => How::Move,
            Transfer::Undo { .. } => How::Undo,
        };
        let present = self.present(call, how)?;
        let arrivals = self.arrivals(&present);
        let mut effects = self.effects(call, &present, &arrivals);
        effects.followers = followers(&present, &effects);
        let touched = touched(&present, &effects);
        let places: Vec<_> = arrivals.iter().map(|it| it.place.to.clone()).collect();
        call.sets().rehearse(&Vec::from_iter(effects.new_sets.keys().cloned()), &places, None, &touched)?;

        let rule_of = |set| present.get(set).map(|it: &SetInfo| &it.rule).or(effects.new_sets.get(set)).cloned();
        let blank = |Arrival { from, source, place, marks, .. }| {
            let floor = rule_of(&place.to.set).map(|rule| Floor { rule, meant_for: None });
            let origin = Some(Origin { changed: source.changed, moved_from: place.is_move.then_some(from) });
            Entry { floor, origin, ..Entry::new(place.to.clone(), b"", marks) }
        };
        let entries: Vec<Entry<'static>> = arrivals.into_iter().map(blank).collect();
        let rules: Vec<_> = present.values().chain(&self.guards).map(|set| set.clone().only(|_| false)).collect();
        let snapshots = self.loads.into_iter().map(|load| load.values).collect();
        let action = Action::Change(Change::Transfer(transfer, &effects));
        let values = call.release_under(&action, snapshots, &rules)?.open(call)?.local;

        let entries =
            entries.into_iter().zip(values.iter().flatten()).map(|(entry, it)| Entry { value: &it.value, ..entry });
        let (new_sets, removals) = (effects.new_sets.clone(), effects.removed.clone());
        removals.iter().try_for_each(|removal| call.retire(removal))?;
        let mut batch =
            Batch { entries: entries.collect(), new_sets, removals, how, undoes: self.undoes, ..Batch::default() };
        call.store(&mut batch, &touched)?;
        call.context.record(Event::Changed, format!("the vault, to {}", transfer.summary(&effects)));
        Ok(effects)
    }

    /// Those of its sets that exist.
    fn present(&self, call: &Call, how: How) -> Result<Present> {
        let (sources, guards) = (self.loads.iter().map(|load| load.values.info()), self.guards.iter());
        let places = self.loads.iter().flat_map(|load| load.places.values()).map(|place| &place.to);
        let names = sources.chain(guards).map(|set| &set.name).chain(places.chain(&self.removals).map(|at| &at.set));
        let mut present = Present::new();
        for name in names.chain(self.sets.keys()).chain(&self.emptied).collect::<BTreeSet<_>>() {
            let source = self.sources.iter().find(|set| set.name == *name).cloned();
            let Some(set) = source.or(call.sets().set(name)?) else { continue };
            // The vault and a team's folder cannot change as one.
            if set.team.is_some() && how != How::Copy {
                return Err(KeeperError::OnlyCopiedForTeams(set.name).into());
            }
            present.insert(name.clone(), set);
        }
        Ok(present)
    }

    /// In the order of the loads' values.
    fn arrivals<'a>(&'a self, present: &Present) -> Vec<Arrival<'a>> {
        let arrivals_of = |load: &'a Load| {
            let set = load.values.info();
            set.secrets.iter().map(move |source| {
                let place = &load.places[&source.name];
                let marks = load.marks_at(source, &place.to);
                let stored = present.get(&place.to.set).and_then(|set| set.secret(&place.to.name));
                let marks = stored.map_or(marks.clone(), |old| marks.over(&old.marks));
                let from = SecretRef { set: set.name.clone(), name: source.name.clone() };
                Arrival { from, source, rule: &set.rule, place, marks }
            })
        };
        let mut arrivals: Vec<_> = self.loads.iter().flat_map(arrivals_of).collect();
        // What one holds may have been marked secret while it was away.
        for set in present.values() {
            let mut here: Vec<_> = arrivals.iter_mut().filter(|it| it.place.to.set == set.name).collect();
            let secrets = holding_secrets(here.iter().map(|it| (&it.place.to.name, &it.marks)), Some(set));
            here.retain(|it| secrets.contains(&it.place.to.name));
            here.into_iter().for_each(|it| it.marks.masking = Masking::Secret);
        }
        arrivals
    }

    fn effects(&self, call: &Call, present: &Present, arrivals: &[Arrival]) -> Effects {
        let stored = |at: &SecretRef| present.get(&at.set).and_then(|set| set.secret(&at.name));
        let mut effects = Effects { new_sets: self.sets.clone(), ..Effects::default() };
        effects.new_sets.retain(|name, _| !present.contains_key(name));
        for Arrival { rule, place, .. } in arrivals.iter().filter(|it| !present.contains_key(&it.place.to.set)) {
            let own = effects.new_sets.entry(place.to.set.clone()).or_insert(Rule::Open);
            *own = own.raised_to(rule);
        }
        effects.takes_a_person = call.vault().is_sealed() && effects.new_sets.values().any(|rule| *rule == Rule::Open);

        for Arrival { from, rule, place: Place { to, is_move }, marks, .. } in arrivals {
            let own = present.get(&to.set).map_or_else(|| &effects.new_sets[&to.set], |set| &set.rule);
            if !own.covers(rule) {
                effects.weaker.insert(to.set.clone(), (own.clone(), (*rule).clone()));
            }
            let old = stored(to).map(|old| &old.marks);
            if old.is_some() { &mut effects.replaced } else { &mut effects.added }.push(to.clone());
            // What moves into a new set, or within its own, stays under the rule that its marks were given under.
            if !(*is_move && (from.set == to.set || !present.contains_key(&to.set))) {
                let binding = marks.binding.clone().filter(|_| old.is_none_or(|old| old.binding != marks.binding));
                effects.bindings.extend(binding.map(|binding| (to.clone(), binding)));
                effects.passed.extend((marks.pass && old.is_none()).then(|| to.clone()));
            }
        }

        let written: BTreeSet<_> = arrivals.iter().map(|it| &it.place.to).collect();
        let is_written = |set: &SetName| written.iter().any(|at| at.set == *set);
        effects.shared = present
            .values()
            .filter(|set| set.team.is_some() && is_written(&set.name))
            .map(|set| set.name.clone())
            .collect();
        let left = arrivals.iter().filter(|it| it.place.is_move).map(|it| &it.from);
        let mut gone: BTreeSet<_> =
            left.chain(&self.removals).filter(|at| stored(at).is_some() && !written.contains(at)).collect();
        for set in self.emptied.iter().filter_map(|name| present.get(name)) {
            if !is_written(&set.name) && gone.iter().filter(|at| at.set == set.name).count() == set.secrets.len() {
                gone.retain(|at| at.set != set.name);
                effects.removed.push(Ref::Set(set.name.clone()));
            }
        }
        effects.removed.extend(gone.into_iter().cloned().map(Ref::Secret));
        effects
    }
}

impl Load {
    /// Every one of `values`, to where `place` says.
    pub fn new(values: Snapshot, place: impl Fn(&SecretName) -> Place) -> Self {
        Self { places: values.info().secrets.iter().map(|it| (it.name.clone(), place(&it.name))).collect(), values }
    }

    /// A reference holds on where its source goes along, or is in the same set still.
    fn marks_at(&self, source: &SecretInfo, to: &SecretRef) -> Marks {
        let stays_in_set = to.set == self.values.info().name;
        let carried = |Reference { name, at }: &Reference| {
            let along = self.places.get(name).filter(|it| it.to.set == to.set && (it.is_move || !stays_in_set));
            let name = along.map(|place| &place.to.name).or(stays_in_set.then_some(name))?;
            (*name != to.name).then(|| Reference { name: name.clone(), at: *at })
        };
        let references: Vec<_> = source.marks.references.iter().filter_map(carried).collect();
        // The shield could no longer tell that it holds a bound key.
        let pass = source.marks.pass && references.len() == source.marks.references.len();
        Marks { references, pass, ..source.marks.clone() }
    }
}

/// The values that hold one which is replaced, and that would otherwise stay as they are.
fn followers(present: &Present, effects: &Effects) -> Vec<SecretRef> {
    let of_set = |set: &SetInfo| {
        let replaced = effects.replaced.iter().filter(|at| at.set == set.name).map(|at| &at.name);
        Vec::from_iter(set.followers(replaced).into_iter().map(|name| SecretRef { set: set.name.clone(), name }))
    };
    present.values().flat_map(of_set).filter(|at| !effects.removed.iter().any(|it| it.includes(at))).collect()
}

/// Each set with the secrets that are replaced or removed, and those that follow them.
fn touched(present: &Present, effects: &Effects) -> Vec<SetInfo> {
    let removed = effects.removed.iter().filter_map(|it| if let Ref::Secret(at) = it { Some(at) } else { None });
    let named: BTreeSet<_> = removed.chain(&effects.replaced).map(|at| (&at.set, &at.name)).collect();
    let part = |set: &SetInfo| {
        let is_removed = effects.removed.contains(&Ref::Set(set.name.clone()));
        with_followers(set.clone(), |name| is_removed || named.contains(&(&set.name, name)))
    };
    present.values().map(part).collect()
}
