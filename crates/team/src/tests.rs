//! What no command would write, signed by members all the same; and histories with any forks.

use std::collections::{BTreeMap, BTreeSet};

use hush_vault::{Marks, SecretRef, SetName};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::document::{Document, sign};
use crate::entry::{Change, Entry};
use crate::value::Fields;
use crate::*;

const VALUE: &[u8] = b"plum-7391-fern";

/// ann is in prod and dev, bob in dev, and the machine ci in prod.
struct Fixture {
    ann: Identity,
    bob: Identity,
    ci: Identity,
    chain: Chain,
}

fn set(name: &str) -> SetName {
    name.parse().unwrap()
}

fn at(secret: &str) -> SecretRef {
    secret.parse().unwrap()
}

fn merge(chains: &[&Chain], more: Option<File>) -> Result<Chain> {
    let files = chains.iter().flat_map(|chain| chain.entries().skip(1)).map(|(_, file)| file.clone());
    Chain::read(chains[0].steps[0].file.clone(), files.chain(more).collect())
}

#[expect(clippy::disallowed_methods, reason = "this tests the format itself")]
fn open(chain: &Chain, identity: &Identity, secret: &str, file: &File) -> Result<Vec<u8>> {
    let (at, value) = (at(secret), chain.value(&at(secret), file.text.clone())?);
    let (keyring, key) = (chain.keyring(&at.set, identity.as_person().id(), identity, |_| true), value.key().clone());
    keyring.decrypt(&at, key.as_str(), &value.into_ciphertext()).map(|value| value.to_vec())
}

impl Fixture {
    fn new() -> Self {
        let [ann, bob, ci] = std::array::from_fn(|_| Identity::generate());
        let mut author = Author::found("ann".parse().unwrap(), &ann).unwrap();
        ["prod", "dev"].iter().for_each(|name| _ = author.make_set(&set(name)).unwrap());
        author.add("bob".parse().unwrap(), bob.as_person(), [set("dev")].into()).unwrap();
        author.add("ci".parse().unwrap(), ci.as_machine(), [set("prod")].into()).unwrap();
        let chain = author.chain().clone();
        Self { ann, bob, ci, chain }
    }

    /// The chain, with an entry that bob has signed after `edit`.
    fn with_bobs(&self, change: Change, edit: impl FnOnce(&mut Entry)) -> Result<Chain> {
        let (by, signer, parents) =
            ("bob".parse().unwrap(), self.bob.as_person().id(), history::heads(&self.chain.steps));
        let mut entry = Entry { by, change, signer, parents, keys: Vec::new() };
        edit(&mut entry);
        merge(&[&self.chain], Some(File { path: "bobs".into(), text: sign(&entry, &self.bob.signing_key()).1 }))
    }

    /// `prod/KEY` as ann wrote it, signed by `signer` after `edit`.
    fn value(&self, signer: &Identity, edit: impl FnOnce(&mut Fields)) -> File {
        let file =
            Author::new(self.chain.clone(), &self.ann).unwrap().write(&at("prod/KEY"), VALUE, Marks::default(), 1);
        let mut fields = Document::<Fields>::parse(&file.unwrap()).unwrap().body;
        edit(&mut fields);
        File { path: String::new(), text: sign(&fields, &signer.signing_key()).1 }
    }
}

#[test]
fn a_member_signs_nothing_for_a_set_that_they_are_not_in() {
    let team = Fixture::new();
    let (bob, forged) = (team.bob.as_person(), Some(Error::Forged("bobs".into())));
    assert!(team.with_bobs(Change::Keys, |_| {}).is_ok());
    let add = Change::Add { name: "bob".parse().unwrap(), sets: [set("prod")].into(), member: bob.clone() };
    let (name, keeps) = ("ann".parse().unwrap(), BTreeMap::from([(set("prod"), BTreeSet::new())]));
    for change in [add, Change::Remove { name, member: team.ann.as_person().id(), keeps }] {
        assert_eq!(team.with_bobs(change, |_| {}).err(), forged);
    }
    let of_prod = team.chain.wraps(&set("prod")).map(|(_, wrap)| wrap.clone()).collect();
    assert_eq!(team.with_bobs(Change::Keys, |entry| entry.keys = of_prod).err(), forged);

    let file = team.value(&team.bob, |fields| (fields.by, fields.signer) = ("bob".parse().unwrap(), bob.id()));
    assert_eq!(open(&team.chain, &team.ann, "prod/KEY", &file), Err(Error::Unsigned(at("prod/KEY"))));
}

#[test]
fn nobody_signs_under_another_name_and_a_machine_not_at_all() {
    let team = Fixture::new();
    let forged = Some(Error::Forged("bobs".into()));
    assert_eq!(team.with_bobs(Change::Keys, |entry| entry.by = "ann".parse().unwrap()).err(), forged);
    let (name, member) = ("ci".parse().unwrap(), team.ann.as_person().id());
    assert_eq!(team.with_bobs(Change::Remove { name, member, keeps: BTreeMap::new() }, |_| {}).err(), forged);

    assert!(Author::new(team.chain.clone(), &team.ci).is_none());
    let as_ci = |fields: &mut Fields| (fields.by, fields.signer) = ("ci".parse().unwrap(), team.ci.as_machine().id());
    for file in [team.value(&team.ci, as_ci), team.value(&team.ann, |fields| fields.by = "bob".parse().unwrap())] {
        assert_eq!(open(&team.chain, &team.ann, "prod/KEY", &file), Err(Error::Unsigned(at("prod/KEY"))));
    }
}

#[test]
fn a_key_that_is_copied_into_another_set_opens_nothing_there() {
    let team = Fixture::new();
    let mut copy = team.chain.wraps(&set("prod")).next().unwrap().1.clone();
    copy.set = set("dev");
    let chain = team.with_bobs(Change::Keys, |entry| entry.keys.push(copy)).unwrap();
    let moved = team.value(&team.bob, |fields| {
        (fields.set, fields.by, fields.signer) = (set("dev"), "bob".parse().unwrap(), team.bob.as_person().id());
    });
    assert_eq!(open(&chain, &team.ann, "dev/KEY", &moved), Err(Error::NoKey(at("dev/KEY"))));
    assert_eq!(open(&chain, &team.ann, "prod/KEY", &team.value(&team.ann, |_| {})).unwrap(), VALUE);
}

#[test]
fn a_key_that_reached_a_former_member_through_a_deleted_entry_is_not_used() {
    let team = Fixture::new();
    let mut hidden = Author::new(team.chain.clone(), &team.ann).unwrap();
    hidden.add("bob".parse().unwrap(), team.bob.as_person(), [set("prod")].into()).unwrap();
    let mut author = Author::new(team.chain.clone(), &team.ann).unwrap();
    author.remove(team.chain.teammate(team.bob.as_person().id()).unwrap(), []).unwrap();
    assert_ne!(author.chain().current_key(&set("prod")), hidden.chain().current_key(&set("prod")));
}

#[test]
fn a_member_who_is_shown_no_removal_hands_none_of_its_keys_to_the_removed() {
    let (mut team, cy) = (Fixture::new(), Identity::generate());
    let mut ann = Author::new(team.chain.clone(), &team.ann).unwrap();
    ann.add("cy".parse().unwrap(), cy.as_person(), [set("dev")].into()).unwrap();
    team.chain = ann.chain().clone();
    ann.remove(team.chain.teammate(team.bob.as_person().id()).unwrap(), []).unwrap();
    let rotated = ann.write(&at("dev/KEY"), VALUE, Marks::default(), 1).unwrap();

    // bob drops the removal, and signs its wrapped keys as his own.
    let renewed = &ann.chain().steps.last().unwrap().entry().keys;
    let copies = renewed.iter().filter(|wrap| wrap.set == set("dev")).cloned().collect();
    let mut misled = Author::new(team.with_bobs(Change::Keys, |entry| entry.keys = copies).unwrap(), &cy).unwrap();
    misled.refresh(&set("dev")).unwrap();

    let all = merge(&[ann.chain(), misled.chain()], None).unwrap();
    assert_eq!(open(&all, &team.bob, "dev/KEY", &rotated), Err(Error::NoKey(at("dev/KEY"))));
    assert_eq!(open(&all, &cy, "dev/KEY", &rotated).unwrap(), VALUE);
}

#[test]
fn adding_a_machine_again_does_not_revive_the_entry_that_its_key_names() {
    let team = Fixture::new();
    let [.., adds_bob, adds_ci] = &team.chain.steps[..] else { panic!() };
    let (name, member) = ("ann".parse().unwrap(), team.ann.as_person().id());
    let back_dated = |entry: &mut Entry| entry.parents = [adds_bob.document.id].into();
    let chain = team.with_bobs(Change::Remove { name, member, keeps: BTreeMap::new() }, back_dated).unwrap();
    let mut bob = Author::new(chain, &team.bob).unwrap();
    bob.add("ci".parse().unwrap(), team.ci.as_machine(), [set("dev")].into()).unwrap();
    assert!(bob.chain().teammate(team.ci.as_machine().id()).unwrap().is_member());
    assert!(team.chain.counts(adds_ci.document.id) && !bob.chain().counts(adds_ci.document.id));
}

#[test]
fn a_code_with_a_key_of_low_order_is_refused() {
    let team = Fixture::new();
    let zero = bech32::encode::<bech32::Bech32>(bech32::Hrp::parse_unchecked("age"), &[0; 32]).unwrap();
    let member = Member { recipient: zero.try_into().unwrap(), ..team.bob.as_person() };
    let mut author = Author::new(team.chain.clone(), &team.ann).unwrap();
    assert_eq!(author.add("eve".parse().unwrap(), member, [set("dev")].into()), Err(Error::UselessKey));
}

#[test]
fn a_code_survives_a_chat_and_no_slip() {
    let team = Fixture::new();
    let code = JoinCode { team: team.chain.id(), member: team.bob.as_person() };
    let text = code.to_string();
    assert_eq!(format!("`{}\r\n {}`", &text[..70], &text[70..]).parse(), Ok(code));
    let slip = format!("{}{}{}", &text[..70], if &text[70..71] == "q" { "p" } else { "q" }, &text[71..]);
    assert_eq!(slip.parse::<JoinCode>(), Err(Error::BadCode));
    assert_eq!(text.parse::<MachineKey>().err(), Some(Error::BadMachineKey));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Default::default() })]

    /// Each step is someone who adds, removes or merges on their own branch.
    #[test]
    fn whatever_the_forks_a_new_value_opens_for_the_members_alone(steps in prop::collection::vec((0..5usize, 0..3, 0..5usize), 0..14)) {
        let (people, prod) = (std::array::from_fn::<_, 5, _>(|_| Identity::generate()), set("prod"));
        let add = |author: &mut Author, who: usize| {
            author.add(format!("p{who}").parse().unwrap(), people[who].as_person(), [prod.clone()].into()).unwrap();
        };
        let mut founder = Author::found("p0".parse().unwrap(), &people[0]).unwrap();
        founder.make_set(&prod).unwrap();
        (1..3).for_each(|who| add(&mut founder, who));
        let (mut branches, mut removed) = (vec![founder.chain().clone(); 5], BTreeSet::new());
        for (actor, action, other) in steps {
            let teammate = branches[actor].teammate(people[other].as_person().id()).cloned();
            match (action, Author::new(branches[actor].clone(), &people[actor]), teammate) {
                (0, Some(mut author), None) => {
                    add(&mut author, other);
                    branches[actor] = author.chain().clone();
                }
                (1, Some(mut author), Some(teammate)) if actor != other && teammate.is_member() => {
                    author.remove(&teammate, []).unwrap();
                    removed.insert(teammate.id);
                    branches[actor] = author.chain().clone();
                }
                _ => branches[actor] = merge(&[&branches[actor], &branches[other]], None).unwrap_or(branches[actor].clone()),
            }
        }

        let [forwards, backwards] = [Vec::from_iter(&branches), branches.iter().rev().collect()].map(|all| merge(&all, None));
        let Ok(chain) = forwards else {
            let is_contested = matches!(forwards, Err(Error::Contested { .. }));
            prop_assert!(is_contested && forwards.err() == backwards.err());
            return Ok(());
        };
        prop_assert!(chain.teammates().eq(backwards.unwrap().teammates()));
        prop_assert!(chain.teammates().all(|teammate| !teammate.is_member() || !removed.contains(&teammate.id)));
        for mut author in people.iter().filter_map(|writer| Author::new(chain.clone(), writer)) {
            author.refresh(&prod).unwrap();
            let file = author.write(&at("prod/KEY"), VALUE, Marks::default(), 1).unwrap();
            for reader in &people {
                let is_member = chain.teammate(reader.as_person().id()).is_some_and(Teammate::is_member);
                prop_assert_eq!(open(author.chain(), reader, "prod/KEY", &file).is_ok(), is_member);
            }
        }
    }
}
