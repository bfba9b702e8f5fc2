mod ranking;

use hub_core::api::cluster::{Taint, TaintEffect};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

/// A fleet that remembers the bindings of earlier passes.
#[derive(Default)]
struct Fleet {
    members: BTreeMap<String, Member>,
    bindings: BTreeMap<String, Binding>,
    shortfall: usize,
    rejected: Vec<Decision>,
    writes: usize,
}

impl Fleet {
    fn of(names: &[&str]) -> Self {
        Self {
            members: names.iter().map(|name| ((*name).to_owned(), Member::default())).collect(),
            ..Self::default()
        }
    }

    fn member(&mut self, name: &str) -> &mut Member {
        self.members.entry(name.to_owned()).or_default()
    }

    fn label(&mut self, name: &str, env: &str) {
        self.member(name).labels.insert("env".to_owned(), env.to_owned());
    }

    fn taint(&mut self, name: &str, effect: TaintEffect) {
        self.member(name).taints.push(Taint {
            key: "gpu".into(),
            value: "a".into(),
            effect,
            time_added: None,
        });
    }

    /// Runs a pass, applies it as Bound bindings, and returns the chosen clusters.
    fn schedule(&mut self, policy: Value) -> Vec<String> {
        let policy: Policy = serde_json::from_value(policy).unwrap();
        let before = self.bindings.clone();
        let members = self.members.iter().map(|(name, member)| (name.as_str(), member)).collect();
        let bindings = before.iter().map(|(name, binding)| (name.as_str(), binding)).collect();
        let plan = schedule(&policy, &policy.hash(), &members, &bindings).unwrap();
        self.writes = plan.dropped.len() + plan.chosen.values().filter(|choice| choice.is_new).count();
        for name in &plan.dropped {
            self.bindings.get_mut(*name).unwrap().state = BindingState::Unscheduled;
        }
        for (name, choice) in plan.chosen.iter().filter(|(_, choice)| choice.is_new) {
            let binding = Binding {
                state: BindingState::Bound,
                score: choice.score,
                ..Binding::scheduled(name, &policy.hash())
            };
            self.bindings.insert((*name).to_owned(), binding);
        }
        (self.shortfall, self.rejected) = (plan.shortfall, plan.rejected);
        self.bindings
            .iter()
            .filter(|(_, binding)| binding.is_chosen())
            .map(|(name, _)| name.clone())
            .collect()
    }
}

fn requiring(envs: &[&str]) -> Value {
    let terms: Vec<_> =
        envs.iter().map(|env| json!({"labelSelector": {"matchLabels": {"env": env}}})).collect();
    json!({"affinity": {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": terms}}}})
}

fn pick(n: usize) -> Value {
    json!({"placementType": "PickN", "numberOfClusters": n})
}

fn with(mut policy: Value, field: &str, value: Value) -> Value {
    policy[field] = value;
    policy
}

fn tolerating_all(policy: Value) -> Value {
    with(policy, "tolerations", json!([{"operator": "Exists"}]))
}

#[test]
fn required_terms_are_alternatives() {
    let mut fleet = Fleet::of(&["a", "b", "c"]);
    fleet.label("a", "prod");
    fleet.label("b", "test");
    assert_eq!(fleet.schedule(requiring(&["prod", "test"])), ["a", "b"]);
    assert_eq!(fleet.rejected[0].reason, "its labels match no required affinity term");
    assert_eq!(fleet.schedule(requiring(&[])), ["a", "b", "c"]);
}

#[test]
fn relabelling_adds_a_cluster_but_only_a_policy_edit_drops_one() {
    let mut fleet = Fleet::of(&["a", "b"]);
    fleet.label("a", "prod");
    fleet.schedule(requiring(&["prod"]));
    fleet.label("a", "test");
    fleet.label("b", "prod");
    assert_eq!(fleet.schedule(requiring(&["prod"])), ["a", "b"]);
    assert_eq!(fleet.schedule(tolerating_all(requiring(&["prod"]))), ["b"]);
}

#[test]
fn among_equals_the_greatest_names_win_and_stay() {
    let mut fleet = Fleet::of(&["a", "b", "c"]);
    assert_eq!(fleet.schedule(pick(2)), ["b", "c"]);
    fleet.member("d");
    assert_eq!(fleet.schedule(pick(2)), ["b", "c"]);
    assert_eq!(fleet.schedule(pick(1)), ["c"]);
    assert_eq!(fleet.schedule(pick(0)), [""; 0]);
}

#[test]
fn scaling_down_drops_what_is_not_delivered_first() {
    let mut fleet = Fleet::of(&["a", "b"]);
    fleet.schedule(pick(2));
    fleet.bindings.get_mut("b").unwrap().state = BindingState::Scheduled;
    assert_eq!(fleet.schedule(pick(1)), ["a"]);
}

#[test]
fn a_policy_edit_stays_put_unless_another_cluster_is_better() {
    let mut fleet = Fleet::of(&["a"]);
    fleet.schedule(pick(1));
    fleet.label("b", "prod");
    assert_eq!(fleet.schedule(tolerating_all(pick(1))), ["a"]);
    let wish = json!([{"weight": 1, "preference": {"labelSelector": {"matchLabels": {"env": "prod"}}}}]);
    let affinity = json!({"clusterAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": wish}});
    assert_eq!(fleet.schedule(with(pick(1), "affinity", affinity)), ["b"]);
}

#[test]
fn ill_health_never_unschedules_not_even_after_a_policy_edit() {
    for policy in [json!({}), pick(1), json!({"placementType": "PickFixed", "clusterNames": ["a"]})] {
        let mut fleet = Fleet::of(&["a"]);
        fleet.schedule(policy.clone());
        fleet.member("a").why_offline = Some("it sends no heartbeats");
        assert_eq!(fleet.schedule(tolerating_all(policy)), ["a"]);
    }
}

#[test]
fn pick_n_goes_back_to_a_dead_cluster_only_for_a_place_that_would_stay_empty() {
    let mut fleet = Fleet::of(&["z"]);
    fleet.schedule(pick(1));
    fleet.member("z").why_offline = Some("it sends no heartbeats");
    fleet.label("a", "prod");
    assert_eq!(fleet.schedule(with(pick(1), "affinity", requiring(&["prod"])["affinity"].clone())), ["a"]);
    assert_eq!(fleet.schedule(pick(1)), ["a"]);
    assert_eq!(fleet.schedule(pick(2)), ["a", "z"], "with room for it, it must not lose what it runs");
}

#[test]
fn tolerating_everything_does_not_pick_an_offline_cluster() {
    let mut fleet = Fleet::of(&["a", "b"]);
    fleet.member("b").why_offline = Some("it sends no heartbeats");
    assert_eq!(fleet.schedule(tolerating_all(pick(2))), ["a"]);
    assert_eq!((fleet.shortfall, fleet.rejected[0].reason.as_str()), (1, "it sends no heartbeats"));
}

#[test]
fn each_taint_effect_does_what_it_says() {
    let mut fleet = Fleet::of(&["a", "b", "c"]);
    fleet.taint("c", TaintEffect::NoSelect);
    fleet.taint("b", TaintEffect::PreferNoSelect);
    assert_eq!(fleet.schedule(pick(1)), ["a"]);
    fleet.taint("a", TaintEffect::NoSelectIfNew);
    fleet.taint("d", TaintEffect::NoSelectIfNew);
    assert_eq!(
        fleet.schedule(with(pick(4), "tolerations", json!([{"key": "gpu", "value": "other"}]))),
        ["a", "b"]
    );
    assert_eq!(
        fleet.schedule(with(pick(4), "tolerations", json!([{"key": "gpu", "value": "a"}]))),
        ["a", "b", "c", "d"]
    );
}

#[test]
fn pick_n_replaces_a_cluster_that_leaves() {
    let mut fleet = Fleet::of(&["a", "b"]);
    fleet.schedule(pick(1));
    fleet.members.remove("b");
    assert_eq!(fleet.schedule(pick(1)), ["a"]);
}

#[test]
fn pick_fixed_goes_on_without_a_missing_name_ignores_taints_and_drains_when_emptied() {
    let fixed = |names: &[&str]| json!({"placementType": "PickFixed", "clusterNames": names});
    let mut fleet = Fleet::of(&["a", "b"]);
    fleet.taint("a", TaintEffect::NoSelect);
    assert_eq!(fleet.schedule(fixed(&["a", "typo"])), ["a"]);
    assert_eq!((fleet.shortfall, fleet.rejected[0].cluster_name.as_str()), (1, "typo"));
    assert_eq!(fleet.schedule(fixed(&[])), [""; 0]);
}

#[test]
fn binding_names_are_a_stored_format() {
    assert_eq!(binding_name(&Key::named("web.eu"), "prod-1"), "web-eu-prod-1-20a40428b19b");
    assert_ne!(binding_name(&Key::within("team", "web.eu"), "prod-1"), "web-eu-prod-1-20a40428b19b");
    assert_eq!(binding_name(&Key::named(&"p".repeat(63)), &"c".repeat(63)).len(), 63);
}

#[test]
fn a_cluster_that_is_chosen_again_has_its_binding_revived_and_is_listed_once() {
    let mut fleet = Fleet::of(&["a", "b"]);
    fleet.schedule(pick(2));
    fleet.schedule(pick(1));
    assert_eq!(fleet.rejected.iter().filter(|decision| decision.cluster_name == "a").count(), 1);
    fleet.member("z");
    assert_eq!((fleet.schedule(pick(2)), fleet.bindings.len()), (vec!["a".to_owned(), "b".to_owned()], 2));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_pass_never_exceeds_n_and_a_second_pass_writes_nothing(
        steps in prop::collection::vec((0..8_u8, any::<bool>(), 0..8_usize, any::<bool>()), 1..12),
    ) {
        let mut fleet = Fleet::default();
        for (cluster, offline, n, edited) in steps {
            fleet.member(&cluster.to_string()).why_offline = offline.then_some("down");
            let policy = if edited { tolerating_all(pick(n)) } else { pick(n) };
            prop_assert_eq!(fleet.schedule(policy.clone()).len() + fleet.shortfall, n);
            fleet.schedule(policy);
            prop_assert_eq!(fleet.writes, 0);
        }
    }
}
