//! Random edits to a random fleet: a forecast against the scheduler, the rollout and workgen's patches, run in turn
//! until they rest.

use std::collections::{BTreeMap, BTreeSet};

use ::rollout::plan::{Goal, Pair, Step, plan};
use hub_core::api::placement::{BindingState, Ledger, ObjectRef, OverrideSet};
use hub_core::overrides::Override;
use hub_core::records::{Binding, Placement, PolicySnapshot, Progress, Standing};
use hub_core::{Key, Object, Record, Timestamp};
use operations::situation::{Members, Situation, members};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use workgen::patch::{Patched, Patcher};

use super::forecast::{Forecast, Side, forecast};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

#[derive(Clone, Debug)]
enum Edit {
    Label {
        cluster: usize,
        tier: u8,
    },
    Taint {
        cluster: usize,
        is_set: bool,
    },
    Object {
        name: u8,
        value: Option<u8>,
    },
    /// For the clusters of a tier. The value 0 deletes the object there.
    Override {
        object: u8,
        tier: u8,
        value: Option<u8>,
    },
    Require(Option<u8>),
    Prefer(u8),
    Count(usize),
}

/// What users have stored.
#[derive(Clone, Debug, Default)]
struct Stored {
    /// Each with its tier, and whether it is tainted.
    clusters: Vec<(u8, bool)>,
    objects: BTreeMap<u8, u8>,
    overrides: BTreeMap<(u8, u8), u8>,
    type_: &'static str,
    count: usize,
    required: Option<u8>,
    preferred: u8,
    max_unavailable: u8,
}

fn object(value: Value) -> Object {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn tier(tier: u8) -> Value {
    json!({"labelSelector": {"matchLabels": {"tier": tier.to_string()}}})
}

impl Stored {
    fn edit(&mut self, edit: &Edit) {
        let size = self.clusters.len();
        match *edit {
            Edit::Label { cluster, tier } => self.clusters[cluster % size].0 = tier,
            Edit::Taint { cluster, is_set } => self.clusters[cluster % size].1 = is_set,
            Edit::Object { name, value: Some(value) } => self.objects.extend([(name, value)]),
            Edit::Object { name, value: None } => drop(self.objects.remove(&name)),
            Edit::Override { object, tier, value: Some(value) } => {
                self.overrides.extend([((object, tier), value)])
            }
            Edit::Override { object, tier, value: None } => drop(self.overrides.remove(&(object, tier))),
            Edit::Require(tier) => self.required = tier,
            Edit::Prefer(tier) => self.preferred = tier,
            Edit::Count(count) => self.count = count,
        }
    }

    fn members(&self) -> Members {
        let conditions = ["ManagedClusterJoined", "ManagedClusterConditionAvailable"]
            .map(|type_| json!({"type": type_, "status": "True", "reason": "r", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}));
        let clusters = self.clusters.iter().enumerate().map(|(number, (tier, is_tainted))| {
            let taints = Vec::from_iter(is_tainted.then(|| json!({"key": "k", "effect": "NoSelect"})));
            let metadata = json!({"name": format!("c{number:02}"), "labels": {"tier": tier.to_string()}});
            object(json!({"metadata": metadata, "spec": {"hubAcceptsClient": true, "taints": taints}, "status": {"conditions": conditions}}))
        });
        members(&clusters.collect::<Vec<_>>()).unwrap()
    }

    fn placement(&self) -> Placement {
        let mut policy = json!({"placementType": self.type_});
        if let Some(required) = self.required.filter(|_| self.type_ != "PickFixed") {
            policy["affinity"]["clusterAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!({"clusterSelectorTerms": [tier(required)]});
        }
        if self.type_ == "PickN" {
            policy["numberOfClusters"] = json!(self.count);
            policy["affinity"]["clusterAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
                json!([{"weight": 10, "preference": tier(self.preferred)}]);
        } else if self.type_ == "PickFixed" {
            policy["clusterNames"] =
                (0..=self.count).map(|at| format!("c{:02}", at + usize::from(self.preferred))).collect();
        }
        let strategy = json!({"rollingUpdate": {"maxUnavailable": self.max_unavailable}});
        Placement::read(&object(json!({"metadata": {"name": "p"}, "spec": {"resourceSelectors": [], "policy": policy, "strategy": strategy}}))).unwrap()
    }

    fn side<'a>(&self, members: &'a Members) -> Side<'a> {
        let objects = self.objects.iter().map(|(name, value)| {
            let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "n", "name": format!("o{name}")}, "data": {"key": value.to_string()}});
            (ObjectRef::of(&manifest), manifest)
        });
        let overrides = self.overrides.iter().map(|((name, of), value)| {
            let mut rule = json!({"clusterSelector": {"clusterSelectorTerms": [tier(*of)]}});
            match value {
                0 => rule["overrideType"] = json!("Delete"),
                _ => {
                    rule["jsonPatchOverrides"] =
                        json!([{"op": "replace", "path": "/data/key", "value": value.to_string()}])
                }
            }
            let selector =
                json!({"group": "", "version": "v1", "kind": "ConfigMap", "name": format!("o{name}")});
            let spec = json!({"resourceSelectors": [selector], "policy": {"overrideRules": [rule]}});
            let stored = object(
                json!({"metadata": {"namespace": "n", "name": format!("o{name}-{of}")}, "spec": spec}),
            );
            (stored.key(), Override::read(&stored).unwrap())
        });
        Side {
            placement: Some(self.placement()),
            overrides: overrides.collect(),
            flaw: None,
            members,
            objects: objects.collect(),
            hash: String::new(),
            policies: &[],
        }
    }
}

/// What the controllers have stored.
#[derive(Default)]
struct Hub {
    situation: Situation,
    revision: u64,
    revised: Option<BTreeMap<u8, u8>>,
}

impl Hub {
    fn schedule(&mut self, placement: &Placement, members: &Members) {
        let policy = placement.spec.policy.clone();
        let index = self
            .situation
            .policy
            .as_ref()
            .map_or(0, |(old, _)| old.index + u64::from(old.policy.hash() != policy.hash()));
        let name = format!("p-{index}");
        let bindings = self.situation.staying().collect();
        let members = members.iter().map(|(name, member)| (name.as_str(), member)).collect();
        let pass = scheduler::plan::schedule(&policy, &name, &members, &bindings).unwrap();
        let chosen: BTreeMap<_, _> =
            pass.chosen.iter().map(|(cluster, choice)| (cluster.to_string(), choice.score)).collect();
        for cluster in chosen.keys() {
            let new = || (Binding::scheduled(cluster, &name), Default::default());
            self.situation.bindings.entry(cluster.clone()).or_insert_with(new);
        }
        for (cluster, (binding, _)) in &mut self.situation.bindings {
            match chosen.get(cluster) {
                Some(score) => (binding.score, binding.policy_snapshot) = (*score, name.as_str().into()),
                None => binding.state = BindingState::Unscheduled,
            }
        }
        let snapshot = PolicySnapshot {
            index,
            labelled_latest: true,
            policy,
            placement_generation: 0,
            status: Default::default(),
        };
        self.situation.policy = Some((snapshot, name));
    }

    /// Returns the clusters of each step, and whether the budget has left any behind.
    fn settle(&mut self, stored: &Stored) -> (Vec<Vec<String>>, bool) {
        let (placement, mut waves) = (stored.placement(), Vec::new());
        self.schedule(&placement, &stored.members());
        self.revision +=
            u64::from(self.revised.replace(stored.objects.clone()).as_ref() != Some(&stored.objects));
        let revision = format!("p-{}-snapshot", self.revision);
        let overrides_of = |cluster: &str| {
            let own = stored.clusters[cluster[1..].parse::<usize>().unwrap()].0;
            let applying = stored
                .overrides
                .iter()
                .filter(|((name, of), _)| *of == own && stored.objects.contains_key(name));
            OverrideSet {
                cluster_scoped: applying.map(|it| format!("{it:?}")).collect(),
                ..OverrideSet::default()
            }
        };
        loop {
            let all: Vec<_> = self
                .situation
                .staying()
                .map(|(name, binding)| (binding.clone(), overrides_of(name)))
                .collect();
            let pairs: Vec<_> = all
                .iter()
                .map(|(binding, overrides)| Pair {
                    binding,
                    overrides,
                    deleting: false,
                    standing: Standing::Online,
                    must_wait: false,
                    is_excused: false,
                })
                .collect();
            let goal = Goal {
                spec: &placement.spec,
                policy_snapshot: &self.situation.policy.as_ref().unwrap().1,
                scheduled: Some(all.iter().filter(|(binding, _)| binding.is_chosen()).count()),
                revision: Some(&revision),
                is_rollback: false,
                apply_strategy: placement.spec.strategy.applying(),
            };
            let steps = plan(&goal, &pairs, NOW).steps;
            if steps.is_empty() {
                return (
                    waves,
                    pairs.iter().any(|pair| {
                        !pair.binding.is_chosen() || !goal.release(pair).has_content(pair.binding)
                    }),
                );
            }
            waves.push(steps.iter().map(|(at, _)| all[*at].0.cluster.to_string()).collect());
            let apply_strategy = goal.apply_strategy;
            for (at, step) in steps {
                let (binding, overrides) = all[at].clone();
                let (cluster, (_, object)) = self.situation.bindings.remove_entry(&*binding.cluster).unwrap();
                let released = Binding {
                    state: BindingState::Bound,
                    resource_snapshot: revision.as_str().into(),
                    progress: Progress::Available,
                    apply_strategy: apply_strategy.clone(),
                    overrides: overrides.into(),
                    ..binding
                };
                self.situation
                    .bindings
                    .extend((step != Step::Remove).then_some((cluster, (released, object))));
            }
        }
    }

    /// The manifests that each chosen cluster is to have.
    fn decided(&self, side: &Side) -> BTreeMap<String, Vec<Value>> {
        let chosen = self.situation.staying().filter(|(_, binding)| binding.is_chosen());
        let rendered = chosen.map(|(cluster, _)| {
            let overrides = side.overrides.iter().map(|(key, content)| (key, content)).collect();
            let patcher = Patcher { cluster, labels: &side.members[cluster].labels, overrides };
            let manifests = side.objects.iter().filter_map(|(object, manifest)| {
                match patcher.patch(object, manifest).unwrap() {
                    Patched::Untouched => Some(manifest.clone()),
                    Patched::Changed(manifest) => Some(manifest),
                    Patched::Deleted => None,
                }
            });
            (cluster.to_owned(), manifests.collect())
        });
        rendered.collect()
    }
}

fn any_edit() -> impl Strategy<Value = Edit> {
    let (small, value) = (|| 0..3u8, || prop::option::weighted(0.8, 0..4u8));
    prop_oneof![
        (0..16usize, small()).prop_map(|(cluster, tier)| Edit::Label { cluster, tier }),
        (0..16usize, any::<bool>()).prop_map(|(cluster, is_set)| Edit::Taint { cluster, is_set }),
        (small(), value()).prop_map(|(name, value)| Edit::Object { name, value }),
        (small(), small(), value()).prop_map(|(object, tier, value)| Edit::Override { object, tier, value }),
        prop::option::of(small()).prop_map(Edit::Require),
        small().prop_map(Edit::Prefer),
        (0..8usize).prop_map(Edit::Count),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_controllers_decide_what_the_plan_has_foretold(
        clusters in prop::collection::vec((0..3u8, prop::bool::weighted(0.1)), 4..16),
        type_ in prop::sample::select(vec!["PickAll", "PickN", "PickFixed"]),
        max_unavailable in 1..4u8,
        changes in prop::collection::vec(prop::collection::vec(any_edit(), 1..4), 1..8),
    ) {
        let objects = [(0, 1), (1, 1)].into();
        let mut stored = Stored { clusters, objects, type_, count: 3, max_unavailable, ..Stored::default() };
        let mut hub = Hub::default();
        hub.settle(&stored);
        for edits in changes {
            let old = stored.clone();
            edits.iter().for_each(|edit| stored.edit(edit));
            let members = [old.members(), stored.members()];
            let (before, after) = (old.side(&members[0]), stored.side(&members[1]));
            let planned = forecast(&Key::named("p"), [&before, &after], &hub.situation, &Ledger::default(), 10, NOW);
            let Forecast { added, removed, changed, order, .. } = planned.unwrap().unwrap_or_default();

            let had = hub.decided(&before);
            let (waves, is_stalled) = hub.settle(&stored);
            let has = hub.decided(&after);
            let only = |these: &BTreeMap<String, _>, those: &BTreeMap<_, _>| -> Vec<String> {
                these.keys().filter(|name| !those.contains_key(*name)).cloned().collect()
            };
            let differing = had.iter().filter(|(name, old)| has.get(*name).is_some_and(|new| new != *old));
            let differing: Vec<_> = differing.map(|(name, _)| name.clone()).collect();
            prop_assert_eq!([&added, &removed, &changed], [&only(&has, &had), &only(&had, &has), &differing]);

            // A cluster that is given the same manifests anew takes a turn that no plan shows.
            let listed: BTreeSet<_> = added.iter().chain(&removed).chain(&changed).collect();
            if waves.iter().flatten().all(|cluster| listed.contains(cluster)) {
                prop_assert_eq!(order, waves);
            }
            // A plan starts from a fleet at rest.
            if is_stalled {
                break;
            }
        }
    }
}
