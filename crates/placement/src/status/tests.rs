use hub_core::api::placement::{BindingState, Decision, PolicySnapshotStatus};
use hub_core::records::PolicySnapshot;
use serde_json::json;

use super::*;
use crate::Selecting;

const NEWEST: &str = "p-1-snapshot";

struct Case {
    bindings: Vec<TrackedBinding>,
    offline: &'static str,
    state: Selecting,
    policy: PolicySnapshot,
    limit: usize,
    pacing: Pacing,
    revision: Option<&'static str>,
    placement: Key,
}

fn binding(cluster: &str, snapshot: &str, progress: Progress) -> TrackedBinding {
    let stage = match progress {
        Progress::Failed => Some(Stage::Applied),
        Progress::Pending => Some(Stage::Available),
        _ => None,
    };
    let holdup = stage.map(|stage| {
        let condition = Condition::new(stage.name(), false, "Stuck", "x".repeat(900));
        let objects = vec![FailedObject { object: ObjectRef::default(), condition: condition.clone() }; 100];
        Box::new(Holdup { stage, condition, objects })
    });
    let binding = Binding {
        state: BindingState::Bound,
        resource_snapshot: snapshot.into(),
        progress,
        ..Binding::scheduled(cluster, "p-0")
    };
    TrackedBinding { binding, holdup, deviations: None }
}

impl Case {
    /// Clusters c0, c1 and so on, all with the newest revision.
    fn new(progress: &[Progress]) -> Self {
        let status = PolicySnapshotStatus {
            observed_generation: 1,
            conditions: vec![Condition::new("Scheduled", true, "SchedulingPolicyFulfilled", "")],
            target_clusters: Vec::new(),
            selected_clusters: progress.len().try_into().unwrap(),
        };
        Self {
            bindings: progress
                .iter()
                .enumerate()
                .map(|(n, progress)| binding(&format!("c{n}"), NEWEST, *progress))
                .collect(),
            offline: "",
            state: Selecting::Frozen { note: None },
            policy: PolicySnapshot {
                index: 0,
                labelled_latest: true,
                policy: Default::default(),
                placement_generation: 1,
                status,
            },
            limit: 200,
            pacing: Pacing::Rolling,
            revision: Some(NEWEST),
            placement: Key::named("p"),
        }
    }

    fn after(self, stored: &PlacementStatus, second: i64) -> (PlacementStatus, bool) {
        let spec =
            serde_json::from_value(json!({"resourceSelectors": [], "policy": self.policy.policy})).unwrap();
        let pairs = self.bindings.iter().map(|tracked| Pair {
            tracked,
            online: &*tracked.binding.cluster != self.offline,
            unwanted: !tracked.binding.is_chosen(),
            is_updated: &*tracked.binding.resource_snapshot == NEWEST,
            closure: None,
        });
        let facts = Facts {
            generation: 1,
            placement: &self.placement,
            spec: &spec,
            state: Some(&self.state),
            pacing: &self.pacing,
            revision: self.revision.map(|head| (head, &[][..])),
            policy: Some(("p-0", &self.policy)),
            pairs: pairs.collect(),
        };
        let summary = Summary::new(facts);
        (
            summary.status(stored, self.limit, Timestamp::from_second(second).unwrap()),
            summary.is_news_to(stored),
        )
    }

    fn status(self) -> PlacementStatus {
        self.after(&PlacementStatus::default(), 0).0
    }
}

fn last(conditions: &[Condition]) -> (&str, Truth, &str) {
    let last = conditions.iter().rfind(|condition| condition.type_ != "Ready").unwrap();
    (last.type_.trim_start_matches("ClusterResourcePlacement"), last.status, &last.reason)
}

#[test]
fn conditions_stop_at_the_first_stage_that_not_all_have_passed() {
    let status = Case::new(&[Progress::Available, Progress::Available]).status();
    assert_eq!(
        (status.conditions.len(), last(&status.conditions)),
        (7, ("Available", Truth::True, "ResourceAvailable"))
    );
    let status = Case::new(&[Progress::Available, Progress::Failed, Progress::Pending]).status();
    assert_eq!(last(&status.conditions), ("Applied", Truth::False, "ApplyFailed"));
    assert!(status.conditions[4].message.starts_with("not yet on 1 of 3 clusters; c1: xxx"));
}

#[test]
fn in_progress_is_not_reported_as_failed() {
    let mut case = Case::new(&[Progress::Available, Progress::Failed, Progress::Failed]);
    case.bindings[2].holdup.as_mut().unwrap().condition.status = Truth::Unknown;
    assert_eq!(last(&case.status().conditions), ("Applied", Truth::Unknown, "ApplyPending"));
}

#[test]
fn a_cluster_on_an_older_revision_is_held_back_however_healthy() {
    let mut case = Case::new(&[Progress::Pending, Progress::Available]);
    case.bindings[1].binding.resource_snapshot = "p-0-snapshot".into();
    let status = case.status();
    assert_eq!(last(&status.conditions), ("RolloutStarted", Truth::False, "RolloutNotStartedYet"));
    let waiting = &status.placement_statuses[1];
    assert_eq!((waiting.observed_resource_index.as_str(), waiting.report.conditions.len()), ("0", 2));
    assert_eq!(
        status.counts.map(|counts| (counts.clusters, counts.updated, counts.available)),
        Some((2, 1, 0))
    );
}

#[test]
fn an_offline_cluster_is_never_shown_as_available() {
    let status = Case { offline: "c1", ..Case::new(&[Progress::Available; 2]) }.status();
    assert_eq!(last(&status.conditions), ("Available", Truth::Unknown, "ResourceAvailableUnknown"));
    assert_eq!(
        (status.placement_statuses[0].cluster_name.as_str(), status.counts.unwrap().offline),
        ("c1", 1)
    );
}

#[test]
fn nothing_is_available_before_every_chosen_cluster_is_in_sight() {
    let mut case = Case::new(&[Progress::Available; 2]);
    case.bindings.pop();
    assert_eq!(last(&case.status().conditions), ("Scheduled", Truth::Unknown, "SchedulePending"));
}

#[test]
fn a_drained_cluster_stays_visible_without_holding_up_the_rest() {
    let mut case = Case::new(&[Progress::Available; 2]);
    (case.bindings[0].binding.state, case.policy.status.selected_clusters) = (BindingState::Unscheduled, 1);
    let status = case.status();
    assert_eq!(last(&status.conditions).1, Truth::True);
    assert_eq!(
        last(&status.placement_statuses[0].report.conditions),
        ("Scheduled", Truth::False, "Draining")
    );
}

#[test]
fn a_half_satisfied_policy_can_be_available_and_says_what_is_missing() {
    let mut case = Case::new(&[Progress::Available; 2]);
    case.policy.policy =
        serde_json::from_value(json!({"placementType": "PickN", "numberOfClusters": 3})).unwrap();
    case.policy.status.conditions[0].status = Truth::False;
    let tainted = Decision {
        cluster_name: "c9".into(),
        selected: false,
        reason: "tainted".into(),
        cluster_score: None,
    };
    case.policy.status.target_clusters = vec![tainted];
    let status = case.status();
    assert_eq!((status.conditions[0].status, last(&status.conditions).1), (Truth::False, Truth::True));
    assert_eq!(status.placement_statuses[2].report.conditions[0].message, "c9: tainted");
}

#[test]
fn a_refusal_or_a_change_being_collected_withdraws_available_but_not_the_clusters() {
    let available = || Case::new(&[Progress::Available]);
    let refused =
        Case { state: Selecting::Refused(Refusal::new("LimitExceeded", "too large")), ..available() }
            .status();
    assert_eq!(
        (last(&refused.conditions), refused.placement_statuses.len()),
        (("Scheduled", Truth::False, "LimitExceeded"), 1)
    );
    let (collecting, urgent) =
        Case { state: Selecting::Collecting, ..available() }.after(&available().status(), 0);
    assert_eq!((last(&collecting.conditions).0, urgent), ("RolloutStarted", true));
}

#[test]
fn the_same_facts_give_the_same_status_and_only_outcomes_are_urgent() {
    let case = |progress| Case::new(&[Progress::Available, progress]);
    let stored = case(Progress::Unreported).status();
    assert_eq!(case(Progress::Unreported).after(&stored, 99), (stored.clone(), false));
    assert!(!case(Progress::Pending).after(&stored, 99).1);
    assert!(case(Progress::Available).after(&stored, 99).1);
}

#[test]
fn a_large_fleet_lists_trouble_first_and_stays_small() {
    let mut progress = vec![Progress::Available; 5000];
    progress[4000] = Progress::Failed;
    let status = Case::new(&progress).status();
    assert_eq!(
        (status.placement_statuses.len(), status.placement_statuses[0].cluster_name.as_str()),
        (200, "c4000")
    );
    assert_eq!(status.counts.unwrap().available, 4999);

    let all_failing = Case { limit: 5000, ..Case::new(&[Progress::Failed; 300]) }.status();
    assert!(serde_json::to_vec(&all_failing).unwrap().len() < 700 * 1024);
}

fn ready(status: &PlacementStatus) -> (Truth, &str) {
    let ready = conditions::current(&status.conditions, "Ready", status.observed_generation).unwrap();
    (ready.status, &ready.reason)
}

#[test]
fn ready_is_true_only_when_all_that_was_asked_for_has_happened() {
    assert_eq!(ready(&Case::new(&[Progress::Available]).status()), (Truth::True, "Ready"));
    assert_eq!(ready(&Case::new(&[Progress::Failed]).status()), (Truth::False, "ApplyFailed"));
    assert_eq!(ready(&Case::new(&[]).status()), (Truth::False, "NoClusterMatches"));
    let mut draining = Case::new(&[Progress::Available; 2]);
    (draining.bindings[0].binding.state, draining.policy.status.selected_clusters) =
        (BindingState::Unscheduled, 1);
    assert_eq!(ready(&draining.status()), (Truth::False, "Draining"));
}

#[test]
fn under_report_diff_one_stage_takes_the_place_of_two_and_a_namespaced_placement_has_its_own_types() {
    let mut case = Case { placement: Key::within("team", "p"), ..Case::new(&[Progress::Compared]) };
    case.bindings[0].binding.apply_strategy = serde_json::from_value(json!({"type": "ReportDiff"})).unwrap();
    let status = case.status();
    assert_eq!(
        last(&status.conditions),
        ("ResourcePlacementDiffReported", Truth::True, "DiffReportingCompleted")
    );
    assert_eq!((status.conditions.len(), ready(&status).0), (6, Truth::True));
}

#[test]
fn under_external_clusters_at_different_revisions_give_no_common_index() {
    let mut case = Case { pacing: Pacing::External, revision: None, ..Case::new(&[Progress::Available; 2]) };
    case.bindings[1].binding = Binding::scheduled("c1", "p-0");
    let status = case.status();
    assert_eq!(
        last(&status.conditions),
        ("RolloutStarted", Truth::Unknown, "RolloutControlledByExternalController")
    );
    let indexes: Vec<_> =
        status.placement_statuses.iter().map(|entry| entry.observed_resource_index.as_str()).collect();
    assert_eq!((status.observed_resource_index.as_str(), indexes), ("", vec!["", "1"]));
}

#[test]
fn an_override_on_any_cluster_shows_in_the_reason_and_in_that_clusters_entry() {
    let mut case = Case::new(&[Progress::Available; 2]);
    Arc::make_mut(&mut case.bindings[1].binding.overrides).cluster_scoped = vec!["o-0".to_owned()];
    let status = case.status();
    assert_eq!(status.conditions[2].reason, "OverriddenSucceeded");
    let reasons: Vec<_> =
        status.placement_statuses.iter().map(|entry| entry.report.conditions[2].reason.as_str()).collect();
    assert_eq!(reasons, ["NoOverrideSpecified", "OverriddenSucceeded"]);
    assert_eq!(status.placement_statuses[1].applicable_cluster_resource_overrides, ["o-0"]);
}

#[test]
fn nothing_is_ready_before_a_scale_down_is_in_sight() {
    let mut case = Case::new(&[Progress::Available; 3]);
    case.policy.status.selected_clusters = 1;
    assert_eq!(ready(&case.status()), (Truth::Unknown, "SchedulePending"));
}
