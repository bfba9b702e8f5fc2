use std::collections::BTreeMap;

use hub_core::api::placement::BindingState;
use hub_core::records::{Labels, Progress};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::plan;

const NEW: &str = "p-1-snapshot";

struct Run {
    status: RunStatus,
    state: RunState,
    bindings: BTreeMap<String, (Binding, Standing)>,
    approved: Vec<&'static str>,
    second: i64,
    /// The clusters that have no window.
    closed: &'static str,
    excused: &'static str,
    recheck_after: Option<Duration>,
}

impl Run {
    /// Each stage is its clusters' names and its settings. The clusters in `old` are no longer chosen.
    fn new(stages: &[(&[&str], Value)], old: &[&str]) -> Self {
        let (mut configs, mut labels) = (Vec::new(), Vec::new());
        for (number, (names, config)) in stages.iter().enumerate() {
            let mut config = config.clone();
            (config["name"], config["labelSelector"]) =
                (json!(format!("s{number}")), json!({"matchLabels": {"stage": number.to_string()}}));
            configs.push(config);
            let entry = |(order, name)| {
                (
                    name,
                    Labels::from(
                        [("stage", number), ("order", order)]
                            .map(|(key, value)| (key.to_owned(), format!("{value}"))),
                    ),
                )
            };
            labels.extend(names.iter().copied().enumerate().map(entry));
        }
        let strategy = serde_json::from_value(json!({"stages": configs})).unwrap();
        let clusters: Vec<_> = labels.iter().map(|(name, labels)| (*name, labels)).collect();
        let binding = |name: &str, state| {
            let running = Binding {
                state,
                resource_snapshot: "p-0-snapshot".into(),
                progress: Progress::Available,
                ..Binding::scheduled(name, "p-0")
            };
            (name.to_owned(), (running, Standing::Online))
        };
        let chosen = clusters.iter().map(|(name, _)| binding(name, BindingState::Bound));
        Self {
            bindings: chosen.chain(old.iter().map(|name| binding(name, BindingState::Unscheduled))).collect(),
            status: RunStatus {
                stages_status: plan::stages("r", &strategy, &clusters).unwrap(),
                deletion_stage_status: Some(plan::delete_stage(old.to_vec())),
                staged_update_strategy_snapshot: Some(strategy),
                ..RunStatus::default()
            },
            state: RunState::Run,
            approved: Vec::new(),
            second: 0,
            closed: "",
            excused: "",
            recheck_after: None,
        }
    }

    fn binding(&mut self, name: &str) -> &mut (Binding, Standing) {
        self.bindings.get_mut(name).unwrap()
    }

    /// Carries out one pass, and spells it: `+a` is a release, `-a` a removal, `?r` a request, `!r` its acceptance.
    fn step(&mut self) -> String {
        let pairs = self.bindings.iter().map(|(name, (binding, standing))| {
            (
                name.as_str(),
                Pair {
                    binding,
                    deleting: false,
                    standing: *standing,
                    is_excused: self.excused.contains(name.as_str()),
                    closure: self.closed.contains(name.as_str()).then(|| "it is night".to_owned()),
                },
            )
        });
        let facts = Facts {
            state: self.state,
            revision: NEW,
            apply_strategy: &ApplyStrategy::default(),
            report_back_to: None,
            pairs: pairs.collect(),
            overrides_of: &|_| OverrideSet::default(),
            is_proven: self
                .bindings
                .values()
                .any(|(it, _)| &*it.resource_snapshot == NEW && it.progress.is_done()),
            approved: self.approved.iter().copied().collect(),
            now: Timestamp::from_second(self.second).unwrap(),
        };
        let step = advance(&mut self.status, &facts);
        self.recheck_after = step.recheck_after;
        let spelled = step.actions.into_iter().map(|action| match action {
            Action::Release { cluster, .. } => {
                let binding = &mut self.binding(&cluster).0;
                (binding.resource_snapshot, binding.progress) = (NEW.into(), Progress::Unreported);
                format!("+{cluster}")
            }
            Action::Remove { cluster } => format!("-{}", self.bindings.remove_entry(&cluster).unwrap().0),
            Action::Ask { request, .. } => format!("?{request}"),
            Action::Accept { request } => format!("!{request}"),
        });
        spelled.collect()
    }

    fn after_ready(&mut self, name: &str) -> String {
        self.binding(name).0.progress = Progress::Available;
        self.step()
    }

    fn at_minute(&mut self, minute: i64) -> String {
        self.second = minute * 60;
        self.step()
    }

    fn reason(&self) -> &str {
        &conditions::find(&self.status.conditions, PROGRESSING).unwrap().reason
    }
}

fn canary_done() -> Run {
    let tasks = json!([{"type": "TimedWait", "waitTime": "1h"}, {"type": "Approval"}]);
    let mut run = Run::new(
        &[(&["b", "a"], json!({"sortingLabelKey": "order", "afterStageTasks": tasks})), (&["c"], json!({}))],
        &[],
    );
    assert_eq!(
        [run.step(), run.step(), run.after_ready("b"), run.after_ready("a")],
        ["+b", "", "+a", "?r-after-s0"]
    );
    run
}

#[test]
fn the_timer_and_the_approval_run_side_by_side() {
    let mut early = canary_done();
    early.approved.push("r-after-s0");
    assert_eq!(
        (early.at_minute(10).as_str(), early.recheck_after),
        ("!r-after-s0", Some(Duration::from_secs(3000)))
    );
    early.approved.clear();
    assert_eq!([early.at_minute(59), early.at_minute(60)], ["", "+c"], "withdrawing has no effect any more");

    let mut late = canary_done();
    assert_eq!((late.at_minute(89).as_str(), late.reason()), ("?r-after-s0", "UpdateRunWaiting"));
    late.approved.push("r-after-s0");
    assert_eq!(late.at_minute(90), "!r-after-s0+c");
}

#[test]
fn a_percentage_rounds_down_but_not_below_one() {
    let first =
        |limit| Run::new(&[(&["a", "b", "c", "d", "e"], json!({"maxConcurrency": limit}))], &[]).step();
    assert_eq!(["50%", "10%"].map(first), ["+a+b", "+a"]);
}

#[test]
fn an_empty_stage_is_skipped_with_its_tasks_and_another_waits_for_its_approval() {
    let gated = json!({"beforeStageTasks": [{"type": "Approval"}]});
    let mut run = Run::new(&[(&[], gated.clone()), (&["a"], gated)], &[]);
    assert_eq!(run.step(), "?r-before-s1");
    assert_eq!(run.status.stages_status[0].conditions[1].reason, "StageUpdatingSkippedNoClusters");
}

#[test]
fn a_failing_cluster_keeps_its_place_and_being_stuck_is_not_final() {
    let mut run = Run::new(&[(&["a", "b"], json!({}))], &[]);
    run.step();
    run.binding("a").0.progress = Progress::Failed;
    assert_eq!((run.at_minute(5).as_str(), run.reason()), ("", "UpdateRunStuck"));
    run.binding("a").0.progress = Progress::Compared;
    assert_eq!((run.step().as_str(), run.reason()), ("+b", "UpdateRunProgressing"));
}

#[test]
fn stopping_lets_clusters_finish_and_resuming_loses_no_progress() {
    let mut run = Run::new(&[(&["a", "b"], json!({}))], &["old"]);
    run.step();
    run.state = RunState::Stop;
    assert_eq!((run.step().as_str(), run.reason()), ("", "UpdateRunStopping"));
    assert_eq!((run.after_ready("a").as_str(), run.reason()), ("", "UpdateRunStopped"));
    restamp(&mut run.status, 3);
    run.state = RunState::Run;
    assert_eq!([run.step(), run.after_ready("b"), run.step()], ["+b", "-old", ""]);
    assert!(conditions::is_true(&run.status.conditions, SUCCEEDED));
}

#[test]
fn a_run_survives_clusters_that_leave_and_join_and_then_removes_nothing() {
    let mut run = Run::new(&[(&["a", "b"], json!({}))], &["old"]);
    run.step();
    run.bindings.remove("a");
    run.bindings.insert("new".to_owned(), (Binding::scheduled("new", "p-0"), Standing::Online));
    assert_eq!([run.step(), run.after_ready("b")], ["+b", ""]);
    let succeeded = conditions::find(&run.status.conditions, SUCCEEDED).unwrap();
    assert!(succeeded.is_true() && succeeded.message.ends_with("wait for the next run: 1"));
}

#[test]
fn a_canary_that_drops_out_does_not_open_the_gate() {
    let mut run = Run::new(&[(&["canary"], json!({})), (&["prod"], json!({}))], &[]);
    run.step();
    run.bindings.remove("canary");
    assert_eq!((run.step().as_str(), run.reason()), ("", "UpdateRunFailed"));
}

#[test]
fn the_old_cluster_stays_while_its_finished_successor_is_offline_and_if_that_is_evicted() {
    let mut run =
        Run::new(&[(&["b"], json!({"afterStageTasks": [{"type": "TimedWait", "waitTime": "1m"}]}))], &["a"]);
    assert_eq!([run.step(), run.after_ready("b")], ["+b", ""]);
    run.binding("b").1 = Standing::Offline;
    assert_eq!((run.at_minute(2).as_str(), run.reason()), ("", "UpdateRunWaiting"));
    run.bindings.remove("b");
    assert_eq!((run.step().as_str(), run.reason()), ("", "UpdateRunSucceeded"));
}

#[test]
fn an_offline_cluster_takes_no_place_and_holds_up_the_next_stage() {
    let mut run = Run::new(&[(&["a", "b"], json!({})), (&["c"], json!({}))], &[]);
    run.binding("a").1 = Standing::Offline;
    assert_eq!([run.step(), run.after_ready("b")], ["+b", ""]);
    assert_eq!(run.reason(), "UpdateRunWaiting");
    run.binding("a").1 = Standing::Online;
    assert_eq!([run.step(), run.after_ready("a")], ["+a", "+c"]);
}

#[test]
fn a_binding_that_something_else_rewrites_ends_the_run() {
    let mut run = Run::new(&[(&["a", "b"], json!({}))], &[]);
    run.step();
    run.binding("a").0.resource_snapshot = "p-2-snapshot".into();
    assert_eq!((run.step().as_str(), run.reason(), run.status.is_final()), ("", "UpdateRunFailed", true));
}

#[test]
fn a_run_over_5000_clusters_stays_under_the_size_limit() {
    let names: Vec<_> = (0..5000).map(|number| format!("{number:063}")).collect();
    let mut run = Run::new(
        &[(&names.iter().map(String::as_str).collect::<Vec<_>>(), json!({"maxConcurrency": "100%"}))],
        &[],
    );
    assert_eq!(run.step().matches('+').count(), 5000);
    assert!(json!(run.status).to_string().len() < 700 * 1024);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_run_keeps_its_limit_and_its_order_and_ends_although_statuses_are_lost(
        limit in 1..4_usize,
        turns in prop::collection::vec((any::<prop::sample::Index>(), any::<bool>()), 8),
    ) {
        let settings = json!({"maxConcurrency": limit});
        let mut run = Run::new(&[(&["a", "b", "c", "d"], settings.clone()), (&["x", "y", "z"], settings)], &[]);
        for (pick, is_lost) in turns {
            let before = run.status.clone();
            run.step();
            if is_lost {
                run.status = before;
            }
            let is_done = |name: &str| &*run.bindings[name].0.resource_snapshot == NEW && run.bindings[name].0.progress.is_done();
            prop_assert!(&*run.bindings["x"].0.resource_snapshot != NEW || ["a", "b", "c", "d"].into_iter().all(is_done));
            let mut busy: Vec<_> = run.bindings.values_mut().filter(|(binding, _)| !binding.progress.is_done()).collect();
            prop_assert!(busy.len() <= limit);
            if !busy.is_empty() {
                pick.get_mut(&mut busy).0.progress = Progress::Available;
            }
        }
        run.step();
        prop_assert!(conditions::is_true(&run.status.conditions, SUCCEEDED));
    }
}

#[test]
fn a_cluster_without_a_window_takes_no_place_and_holds_up_the_next_stage() {
    let mut run = Run::new(&[(&["a", "b"], json!({})), (&["c"], json!({}))], &[]);
    run.closed = "a";
    assert_eq!(run.step(), "+b");
    assert_eq!(run.after_ready("b"), "");
    assert_eq!(run.reason(), "UpdateRunWaiting");
    run.closed = "";
    assert_eq!(run.step(), "+a");
    assert_eq!(run.after_ready("a"), "+c");
}

#[test]
fn a_cluster_within_the_failure_budget_is_skipped_only_once_another_is_ready() {
    let stages = [(&["a", "b"][..], json!({})), (&["c"], json!({}))];
    let mut run = Run::new(&stages, &[]);
    assert_eq!(run.step(), "+a");
    run.excused = "a";
    assert_eq!(run.step(), "+b");
    run.excused = "ab";
    assert_eq!([run.step(), run.step()], ["", ""]);
    assert_eq!(run.after_ready("b"), "+c");
    assert_eq!(run.status.stages_status[0].clusters[0].phase, ClusterPhase::Skipped);
}

#[test]
fn a_removal_waits_for_its_offline_cluster() {
    let mut run = Run::new(&[(&["b"], json!({}))], &["a"]);
    run.binding("a").1 = Standing::Offline;
    assert_eq!([run.step(), run.after_ready("b")], ["+b", ""]);
    run.binding("a").1 = Standing::Online;
    assert_eq!(run.step(), "-a");
}
