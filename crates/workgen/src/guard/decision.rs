//! What is held and what goes ahead, as pure functions. `hubctl plan` runs them too.

use std::collections::{BTreeSet, HashMap, HashSet};

use hub_core::api::placement::{Account, Hold, Ledger};
use hub_core::{Timestamp, hash};

use crate::pack::ObjectId;

pub const HOUR: i64 = 3600;

/// One cluster's loss.
#[derive(Clone, Debug, PartialEq)]
pub struct Threat {
    pub cluster: String,
    /// A digest that stays the same while the loss is carried out.
    pub token: String,
    /// It is higher when the same loss comes again.
    pub version: i64,
}

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub removals: &'a [Threat],
    pub drops: &'a [Threat],
    /// The tokens of drops that have been carried out.
    pub spent: &'a [String],
    /// Those that had the placement's objects before the change.
    pub clusters: &'a BTreeSet<&'a str>,
    pub approval: Option<&'a str>,
    pub limit: usize,
    pub now: Timestamp,
}

#[derive(Debug)]
pub struct Verdict<'a> {
    /// Its hold does not name its losses yet.
    pub ledger: Ledger,
    pub held_removals: Vec<&'a Threat>,
    pub held_drops: Vec<&'a Threat>,
}

/// Whether going from one set of objects to the other is more than routine. A new object makes up for a dropped one of
/// its kind, so that a rename is routine.
pub fn is_grave(before: &HashSet<ObjectId>, after: &HashSet<ObjectId>) -> bool {
    let mut lost = HashMap::<u32, usize>::new();
    for dropped in before.difference(after) {
        if dropped.is_vital {
            return true;
        }
        *lost.entry(dropped.kind).or_default() += 1;
    }
    for added in after.difference(before) {
        lost.entry(added.kind).and_modify(|count| *count = count.saturating_sub(1));
    }
    2 * lost.values().sum::<usize>() > before.len()
}

pub fn judge<'a>(old: &Ledger, facts: Facts<'a>) -> Verdict<'a> {
    let (mut ledger, now) = (Ledger { hold: None, ..old.clone() }, facts.now.as_second());
    for account in [&mut ledger.removals, &mut ledger.drops] {
        account.recent.retain(|_, at| now.saturating_sub(*at) < HOUR);
    }
    let mut removals = open(&mut ledger.removals, facts.removals);
    // Between two steps of a rollout no drop is in sight, and the later steps still need their permits.
    let mut drops = if facts.drops.is_empty() { Vec::new() } else { open(&mut ledger.drops, facts.drops) };

    for token in facts.spent {
        ledger.drops.permits.remove(token);
    }

    // While an edit is undone, the clusters come back one by one. The last few must not slip through.
    let (held, losing) = (old.hold.clone().unwrap_or_default(), affected(&ledger.removals, &removals));
    let is_many = losing.len() > facts.limit && 4 * losing.len() > losing.union(facts.clusters).count();
    if held.removals == 0 && !is_many {
        let_through(&mut ledger.removals, &mut removals, Some(now));
    }
    if held.drops == 0 && affected(&ledger.drops, &drops).len() <= facts.limit {
        let_through(&mut ledger.drops, &mut drops, Some(now));
    }

    let tokens: BTreeSet<_> =
        removals.iter().chain(&drops).map(|threat| (&threat.token, threat.version)).collect();
    let id = format!("{:.12}", hash::of_json(&tokens));
    if facts.approval == Some(&id) {
        let_through(&mut ledger.removals, &mut removals, None);
        let_through(&mut ledger.drops, &mut drops, None);
    } else if !tokens.is_empty() {
        ledger.hold = Some(Hold { id, losses: String::new(), removals: removals.len(), drops: drops.len() });
    }
    Verdict { ledger, held_removals: removals, held_drops: drops }
}

/// The threats without a permit. Permits for anything else lapse.
fn open<'a>(account: &mut Account, threats: &'a [Threat]) -> Vec<&'a Threat> {
    let tokens: BTreeSet<_> = threats.iter().map(|threat| &threat.token).collect();
    account.permits.retain(|permit| tokens.contains(permit));
    threats.iter().filter(|threat| !account.permits.contains(&threat.token)).collect()
}

fn affected<'a>(account: &'a Account, open: &[&'a Threat]) -> BTreeSet<&'a str> {
    account.recent.keys().chain(open.iter().map(|threat| &threat.cluster)).map(String::as_str).collect()
}

/// What a person has approved has no time, and does not count against the hour.
fn let_through(account: &mut Account, open: &mut Vec<&Threat>, time: Option<i64>) {
    for threat in open.drain(..) {
        account.permits.insert(threat.token.clone());
        account.recent.extend(time.map(|time| (threat.cluster.clone(), time)));
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use hub_core::api::placement::ObjectRef;

    use super::*;

    /// A placement on the clusters from 0 up to a number, under a limit of 10.
    struct Case {
        ledger: Ledger,
        size: usize,
        approval: Option<String>,
        spent: Vec<String>,
        second: i64,
    }

    fn threats(clusters: Range<usize>, edit: &str) -> Vec<Threat> {
        clusters
            .map(|number| Threat {
                cluster: number.to_string(),
                token: format!("{edit}{number}"),
                version: 1,
            })
            .collect()
    }

    impl Case {
        fn new(size: usize) -> Self {
            Self { ledger: Ledger::default(), size, approval: None, spent: Vec::new(), second: 0 }
        }

        /// How many of each are held. The ledger goes through its stored form, as over a restart.
        fn review(&mut self, removals: &[Threat], drops: &[Threat]) -> (usize, usize) {
            let names: Vec<_> = (0..self.size).map(|number| number.to_string()).collect();
            let (clusters, now) =
                (&names.iter().map(String::as_str).collect(), Timestamp::from_second(self.second).unwrap());
            let facts = Facts {
                removals,
                spent: &self.spent,
                drops,
                clusters,
                approval: self.approval.as_deref(),
                limit: 10,
                now,
            };
            let stored = serde_json::to_string(&judge(&self.ledger, facts).ledger).unwrap();
            self.ledger = serde_json::from_str(&stored).unwrap();
            self.ledger.hold.as_ref().map_or((0, 0), |hold| (hold.removals, hold.drops))
        }

        fn approve(&mut self) {
            self.approval = self.ledger.hold.as_ref().map(|hold| hold.id.clone());
        }
    }

    #[test]
    fn a_removal_is_held_only_past_both_the_limit_and_a_quarter() {
        for (size, lost, held) in [(10, 10, 0), (11, 11, 11), (44, 11, 0), (43, 11, 11), (100, 26, 26)] {
            let mut case = Case::new(size);
            assert_eq!(case.review(&threats(0..lost, "a"), &[]).0, held, "{lost} of {size}");
            assert_eq!(case.ledger.removals.permits.len(), lost - held);
        }
    }

    #[test]
    fn small_steps_add_up_within_an_hour_and_not_beyond() {
        for (pause, held) in [(60, 1), (400, 0)] {
            let mut case = Case::new(20);
            for step in (10..20).rev() {
                assert_eq!(case.review(&threats(step..step + 1, "a"), &[]), (0, 0));
                (case.size, case.second) = (step, case.second + pause);
            }
            assert_eq!(case.review(&threats(9..10, "a"), &[]).0, held);
        }
    }

    #[test]
    fn an_approval_releases_that_change_to_its_end_and_no_later_one() {
        let mut case = Case::new(30);
        case.review(&threats(0..15, "a"), &[]);
        case.approve();
        assert_eq!(case.review(&threats(0..16, "a"), &[]), (16, 0));
        case.approve();
        assert_eq!([0, 2].map(|done| case.review(&threats(done..16, "a"), &[])), [(0, 0); 2]);
        assert_eq!(case.review(&threats(2..16, "b"), &[]), (14, 0));
    }

    #[test]
    fn a_hold_stays_until_all_of_it_is_undone() {
        let mut case = Case::new(20);
        assert_eq!([20, 1, 0].map(|left| case.review(&threats(0..left, "a"), &[]).0), [20, 1, 0]);
        assert_eq!([20, 1, 0].map(|left| case.review(&[], &threats(0..left, "a")).1), [20, 1, 0]);
        assert_eq!(case.ledger, Ledger::default());
    }

    #[test]
    fn the_same_drop_needs_another_approval_when_it_comes_again() {
        let (mut case, mut drops) = (Case::new(20), threats(0..20, "a"));
        case.review(&[], &drops);
        case.approve();
        assert_eq!(case.review(&[], &drops), (0, 0));
        case.spent = drops.iter().map(|threat| threat.token.clone()).collect();
        case.review(&[], &[]);
        case.spent.clear();
        drops.iter_mut().for_each(|threat| threat.version += 2);
        assert_eq!(case.review(&[], &drops), (0, 20));
    }

    #[test]
    fn drops_count_by_the_limit_alone_and_their_approval_outlasts_a_pause() {
        let mut case = Case::new(1000);
        assert_eq!(case.review(&[], &threats(0..6, "a")), (0, 0));
        assert_eq!(case.review(&[], &threats(6..12, "b")), (0, 6));
        case.approve();
        assert_eq!([6, 12, 7].map(|done| case.review(&[], &threats(done..12, "b"))), [(0, 0); 3]);
    }

    #[test]
    fn a_vital_object_or_more_than_half_is_grave_and_a_rename_is_not() {
        let objects = |listed: &str| -> HashSet<_> {
            let object = |(kind, name): (&str, &str)| ObjectRef {
                kind: kind.to_owned(),
                name: name.to_owned(),
                ..ObjectRef::default()
            };
            listed
                .split(' ')
                .filter_map(|each| each.split_once('/'))
                .map(|each| ObjectId::of(&object(each)))
                .collect()
        };
        for (before, after, expected) in [
            ("ConfigMap/a", "ConfigMap/b", false),
            ("ConfigMap/a Service/a", "Service/a", false),
            ("", "", false),
            ("ConfigMap/a", "Secret/a", true),
            ("ConfigMap/a ConfigMap/b Service/a", "ConfigMap/a", true),
            ("Namespace/a Service/a Secret/a", "Namespace/b Service/a Secret/a", true),
            ("PersistentVolumeClaim/a Service/a Secret/a", "Service/a Secret/a", true),
        ] {
            assert_eq!(is_grave(&objects(before), &objects(after)), expected, "{before} to {after}");
        }
    }

    #[test]
    fn the_stored_form_is_read() {
        let stored = r#"{"hold":{"id":"i","losses":"m","removals":1,"drops":0},"removals":{"recent":{"a":5},"permits":["p"]}}"#;
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Ledger>(stored).unwrap()).unwrap(), stored);
    }
}
