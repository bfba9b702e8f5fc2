use hub_core::api::placement::StrategyType;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

const OLD: &str = "p-0-snapshot";
const NEW: &str = "p-1-snapshot";
const FIX: &str = "p-2-snapshot";

/// A placement whose clusters are named a, b, c and so on.
struct Fleet {
    spec: PlacementSpec,
    revision: Option<&'static str>,
    overrides: OverrideSet,
    scheduled: Option<usize>,
    deleting: &'static str,
    /// The clusters that have no window.
    closed: &'static str,
    excused: &'static str,
    is_rollback: bool,
    bindings: Vec<(Binding, Standing)>,
    now: Timestamp,
    recheck_after: Option<Duration>,
}

impl Fleet {
    /// `running` clusters are ready on the old revision, and a new one waits.
    fn new(running: usize, policy: Value, rolling_update: Value) -> Self {
        let spec =
            json!({"resourceSelectors": [], "policy": policy, "strategy": {"rollingUpdate": rolling_update}});
        let spec = serde_json::from_value(spec).unwrap();
        let mut fleet = Self {
            spec,
            revision: Some(NEW),
            overrides: OverrideSet::default(),
            scheduled: Some(0),
            deleting: "",
            closed: "",
            excused: "",
            is_rollback: false,
            bindings: Vec::new(),
            now: Timestamp::UNIX_EPOCH,
            recheck_after: None,
        };
        fleet.choose(running);
        for (binding, _) in &mut fleet.bindings {
            (binding.state, binding.resource_snapshot) = (BindingState::Bound, OLD.into());
            binding.progress = Progress::Available;
        }
        fleet
    }

    fn choose(&mut self, more: usize) {
        for name in ('a'..='z').skip(self.bindings.len()).take(more) {
            let binding = Binding::scheduled(&name.to_string(), "p-0");
            self.bindings.push((binding, Standing::Online));
        }
    }

    fn edit(&mut self, names: &str, edit: impl Fn(&mut Binding, &mut Standing)) {
        let named = self.bindings.iter_mut().filter(|(binding, _)| names.contains(&*binding.cluster));
        named.for_each(|(binding, standing)| edit(binding, standing));
    }

    fn report(&mut self, names: &str, progress: Progress) {
        self.edit(names, |binding, _| binding.progress = progress);
    }

    fn unschedule(&mut self, names: &str) {
        self.edit(names, |binding, _| binding.state = BindingState::Unscheduled);
    }

    fn set(&mut self, names: &str, to: Standing) {
        self.edit(names, |_, standing| *standing = to);
    }

    /// Carries out one pass, and spells it: `+a` is a release, `-a` a removal, `~a` a new strategy.
    fn step(&mut self) -> String {
        let goal = Goal {
            spec: &self.spec,
            policy_snapshot: "p-0",
            scheduled: self.scheduled,
            revision: self.revision,
            is_rollback: self.is_rollback,
            apply_strategy: self.spec.strategy.applying(),
        };
        let pairs: Vec<_> = self
            .bindings
            .iter()
            .map(|(binding, standing)| Pair {
                binding,
                deleting: self.deleting.contains(&*binding.cluster),
                standing: *standing,
                overrides: &self.overrides,
                is_excused: self.excused.contains(&*binding.cluster),
                must_wait: self.closed.contains(&*binding.cluster)
                    || self.spec.strategy.type_ == StrategyType::External,
            })
            .collect();
        let plan = plan(&goal, &pairs, self.now);
        let mut spelled = String::new();
        for (position, step) in plan.steps {
            let binding = &mut self.bindings[position].0;
            (binding.progress, binding.apply_strategy) = (Progress::Unreported, goal.apply_strategy.clone());
            if step == Step::Release {
                (binding.state, binding.resource_snapshot) =
                    (BindingState::Bound, self.revision.unwrap().into());
                binding.overrides = self.overrides.clone().into();
            }
            let sign = match step {
                Step::Release => '+',
                Step::SetStrategy => '~',
                Step::Remove => '-',
            };
            spelled += &format!("{sign}{}", binding.cluster);
        }
        self.bindings.retain(|(binding, _)| !spelled.contains(&format!("-{}", binding.cluster)));
        self.recheck_after = plan.recheck_after;
        spelled
    }
}

fn pick(n: usize) -> Value {
    json!({"placementType": "PickN", "numberOfClusters": n})
}

fn one_at_a_time(running: usize) -> Fleet {
    Fleet::new(running, json!({}), json!({"maxUnavailable": 1}))
}

#[test]
fn percentages_round_up() {
    let quarter = serde_json::from_value(json!("25%")).unwrap();
    assert_eq!([0, 1, 4, 5, 10].map(|target| resolve_share(&quarter, target, true)), [0, 1, 1, 2, 3]);
}

#[test]
fn the_first_delivery_is_not_gradual() {
    let mut fleet = one_at_a_time(0);
    fleet.choose(4);
    assert_eq!(fleet.step(), "+a+b+c+d");
}

#[test]
fn each_cluster_that_turns_ready_frees_another() {
    let mut fleet = Fleet::new(10, json!({}), json!({}));
    assert_eq!(fleet.step(), "+a+b+c");
    assert_eq!(fleet.step(), "");
    fleet.report("b", Progress::Available);
    assert_eq!(fleet.step(), "+d");
}

#[test]
fn a_broken_revision_stops_and_its_fix_reaches_the_broken_cluster() {
    for broken in [Progress::Pending, Progress::Failed] {
        let mut fleet = one_at_a_time(3);
        fleet.step();
        fleet.report("a", broken);
        assert_eq!(fleet.step(), "");
        fleet.revision = Some(FIX);
        assert_eq!(fleet.step(), "+a");
        fleet.report("a", Progress::Available);
        assert_eq!(fleet.step(), "+b");
    }
}

#[test]
fn an_outdated_status_is_no_licence_to_update() {
    let mut fleet = one_at_a_time(3);
    fleet.report("abc", Progress::Unreported);
    assert_eq!(fleet.step(), "");
}

#[test]
fn a_move_with_no_unavailability_starts_before_it_removes() {
    let mut fleet = Fleet::new(2, pick(2), json!({"maxUnavailable": 0, "maxSurge": 1}));
    fleet.unschedule("ab");
    fleet.choose(2);
    assert_eq!(fleet.step(), "+c");
    fleet.report("c", Progress::Pending);
    assert_eq!(fleet.step(), "");
    fleet.report("c", Progress::Available);
    assert_eq!([fleet.step(), fleet.step()], ["-a", "+d"]);
    fleet.report("d", Progress::Available);
    assert_eq!(fleet.step(), "-b");
}

#[test]
fn nothing_updates_without_budget() {
    assert_eq!(Fleet::new(2, json!({}), json!({"maxUnavailable": 0})).step(), "");
    assert_eq!(Fleet::new(3, pick(5), json!({})).step(), "");
}

#[test]
fn lowering_n_frees_no_budget_before_the_scheduler_has_acted() {
    assert_eq!(Fleet::new(3, pick(1), json!({"maxUnavailable": 1})).step(), "+a");
}

#[test]
fn scaling_to_zero_drains_ready_and_unready_clusters() {
    let mut fleet = Fleet::new(2, pick(0), json!({}));
    fleet.unschedule("ab");
    fleet.report("a", Progress::Pending);
    assert_eq!(fleet.step(), "-a-b");
}

#[test]
fn an_untrackable_cluster_holds_the_budget_for_the_period() {
    let mut fleet = one_at_a_time(2);
    fleet.step();
    fleet.now = Timestamp::from_second(5).unwrap();
    fleet.report("a", Progress::Untrackable(fleet.now));
    assert_eq!((fleet.step().as_str(), fleet.recheck_after), ("", Some(Duration::from_secs(60))));
    fleet.now = Timestamp::from_second(65).unwrap();
    assert_eq!(fleet.step(), "+b");
}

#[test]
fn an_offline_cluster_gets_nothing_spends_nothing_and_catches_up() {
    let mut fleet = one_at_a_time(2);
    fleet.set("a", Standing::Offline);
    assert_eq!(fleet.step(), "+b");
    fleet.report("b", Progress::Available);
    assert_eq!(fleet.step(), "");
    fleet.set("a", Standing::Online);
    assert_eq!(fleet.step(), "+a");
}

#[test]
fn a_named_cluster_that_never_joined_spends_nothing() {
    let policy = json!({"placementType": "PickFixed", "clusterNames": ["a", "b", "absent"]});
    assert_eq!(Fleet::new(2, policy, json!({"maxUnavailable": 1})).step(), "+a");
}

#[test]
fn a_removal_waits_for_an_offline_cluster_but_not_for_one_that_leaves() {
    let mut fleet = one_at_a_time(2);
    fleet.unschedule("ab");
    fleet.set("a", Standing::Offline);
    fleet.set("b", Standing::Leaving);
    assert_eq!(fleet.step(), "-b");
}

#[test]
fn an_offline_replacement_does_not_free_the_cluster_it_replaces() {
    let mut fleet = Fleet::new(1, pick(1), json!({"maxUnavailable": 0}));
    fleet.unschedule("a");
    fleet.choose(1);
    fleet.set("b", Standing::Offline);
    assert_eq!(fleet.step(), "");
}

#[test]
fn nothing_is_removed_until_the_schedulers_answer_is_in_sight() {
    let mut fleet = Fleet::new(2, pick(1), json!({}));
    fleet.unschedule("ab");
    for scheduled in [None, Some(1)] {
        fleet.scheduled = scheduled;
        assert_eq!(fleet.step(), "");
    }
}

#[test]
fn a_named_cluster_that_is_being_emptied_spends_the_budget() {
    let policy = json!({"placementType": "PickFixed", "clusterNames": ["a", "b", "c"]});
    let mut fleet = Fleet { deleting: "a", ..Fleet::new(3, policy, json!({"maxUnavailable": 1})) };
    assert_eq!(fleet.step(), "");
}

#[test]
fn a_new_apply_strategy_goes_to_all_at_once() {
    let mut fleet = one_at_a_time(3);
    fleet.spec.strategy.apply_strategy = serde_json::from_value(json!({"type": "ServerSideApply"})).unwrap();
    assert_eq!(fleet.step(), "+a~b~c");
}

#[test]
fn nothing_moves_halfway_through_a_schedulers_pass_or_back_to_an_older_snapshot() {
    let mut fleet = one_at_a_time(2);
    fleet.edit("b", |binding, _| binding.policy_snapshot = "earlier".into());
    assert_eq!(fleet.step(), "");
    let mut fleet = one_at_a_time(2);
    fleet.edit("b", |binding, _| binding.resource_snapshot = FIX.into());
    assert_eq!(fleet.step(), "");
}

#[test]
fn a_new_changed_or_deleted_override_rolls_out_within_the_budget() {
    let mut fleet = Fleet { revision: Some(OLD), ..one_at_a_time(2) };
    let edits: [fn(&mut OverrideSet); 3] = [
        |set| set.cluster_scoped.push("o-0".to_owned()),
        |set| drop(set.labels.insert("region".to_owned(), "eu".to_owned())),
        |set| *set = OverrideSet::default(),
    ];
    for edit in edits {
        edit(&mut fleet.overrides);
        for next in ["+a", "+b", ""] {
            assert_eq!(fleet.step(), next);
            fleet.report("ab", Progress::Available);
        }
    }
}

#[test]
fn a_held_rollout_removes_only_what_would_lose_nothing() {
    let mut fleet = Fleet { revision: None, ..one_at_a_time(3) };
    fleet.choose(2);
    fleet.unschedule("abd");
    fleet.set("b", Standing::Leaving);
    assert_eq!(fleet.step(), "-b-d");
    fleet.spec.strategy.apply_strategy =
        serde_json::from_value(json!({"whenToApply": "IfNotDrifted"})).unwrap();
    fleet.spec.strategy.type_ = StrategyType::External;
    assert_eq!(fleet.step(), "");
    fleet.spec.strategy.type_ = StrategyType::RollingUpdate;
    assert_eq!(fleet.step(), "~c", "a stopped rollout still passes a new apply strategy on");
}

#[test]
fn a_compared_cluster_is_ready() {
    let mut fleet = one_at_a_time(2);
    fleet.report("ab", Progress::Compared);
    assert_eq!(fleet.step(), "+a");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_update_stays_within_its_budget_and_ends(
        clusters in 1..20_usize,
        budget in 1..6_usize,
        picks in prop::collection::vec(any::<prop::sample::Index>(), 20),
    ) {
        let mut fleet = Fleet::new(clusters, json!({}), json!({"maxUnavailable": budget}));
        for pick in picks {
            fleet.step();
            let mut busy: Vec<_> = fleet.bindings.iter_mut().filter(|(binding, _)| !binding.progress.is_done()).collect();
            prop_assert!(busy.len() <= budget);
            if !busy.is_empty() {
                pick.get_mut(&mut busy).0.progress = Progress::Available;
            }
        }
        prop_assert!(fleet.bindings.iter().all(|(binding, _)| &*binding.resource_snapshot == NEW));
    }

    #[test]
    fn a_move_stays_within_both_budgets_and_ends(
        n in 1..8_usize,
        (down, up) in (0..3_usize, 0..3_usize).prop_filter("something must give", |(down, up)| down + up > 0),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 32),
    ) {
        let mut fleet = Fleet { revision: Some(OLD), ..Fleet::new(n, pick(n), json!({"maxUnavailable": down, "maxSurge": up})) };
        fleet.unschedule(&"abcdefgh"[..n]);
        fleet.choose(n);
        for pick in picks {
            fleet.step();
            let running = fleet.bindings.iter_mut().map(|(binding, _)| binding).filter(|binding| binding.is_delivered());
            let (ready, mut starting): (Vec<_>, Vec<_>) = running.partition(|binding| binding.progress.is_done());
            prop_assert!(ready.len() + down >= n && ready.len() + starting.len() <= n + up);
            if !starting.is_empty() {
                pick.get_mut(&mut starting).progress = Progress::Available;
            }
        }
        prop_assert!(fleet.bindings.iter().all(|(binding, _)| binding.state == BindingState::Bound));
    }
}

#[test]
fn a_cluster_without_a_window_is_neither_updated_nor_emptied_and_holds_up_no_other() {
    let mut fleet = Fleet::new(4, json!({}), json!({"maxUnavailable": 1}));
    fleet.closed = "ab";
    fleet.unschedule("a");
    assert_eq!(fleet.step(), "+c+d");
    fleet.report("cd", Progress::Available);
    assert_eq!(fleet.step(), "");
    fleet.closed = "";
    assert_eq!(fleet.step(), "-a+b");
}

#[test]
fn only_a_rollback_takes_a_cluster_to_an_earlier_revision() {
    let mut fleet = Fleet::new(3, json!({}), json!({"maxUnavailable": 1}));
    assert_eq!(fleet.step(), "+a");
    fleet.report("a", Progress::Pending);
    fleet.revision = Some(OLD);
    assert_eq!(fleet.step(), "");
    fleet.is_rollback = true;
    assert_eq!(fleet.step(), "+a");
}

#[test]
fn a_cluster_within_the_failure_budget_holds_up_no_other() {
    let mut fleet = one_at_a_time(3);
    assert_eq!(fleet.step(), "+a");
    fleet.report("a", Progress::Pending);
    assert_eq!(fleet.step(), "");
    fleet.excused = "a";
    assert_eq!(fleet.step(), "+b");
}

#[test]
fn offline_clusters_do_not_hold_up_the_removal_of_another() {
    let mut fleet = one_at_a_time(3);
    fleet.set("ab", Standing::Offline);
    fleet.unschedule("c");
    assert_eq!(fleet.step(), "-c");
}
