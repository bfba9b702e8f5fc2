//! A legacy placement's status, from that of its translation.

use hub_core::Key;
use hub_core::api::legacy::{LegacyFailure, LegacyStatus};
use hub_core::api::placement::{PlacementStatus, Stage};
use hub_core::conditions::{self, Condition, Truth};

const FAILURES_LISTED: usize = 1000;

pub fn refused(why: impl Into<String>) -> Condition {
    Condition::new(Stage::Scheduled.name(), false, "ScheduleFailed", why)
}

/// `current` is the status of the translation, which is at `generation`.
pub fn mirror(current: &PlacementStatus, generation: i64, target_clusters: Vec<String>) -> LegacyStatus {
    let stage = |stage: Stage| {
        conditions::current(&current.conditions, &stage.placement_type(&Key::named("")), generation)
    };
    let (scheduled, applied) = (Stage::Scheduled.name(), Stage::Applied.name());
    let failures = current.placement_statuses.iter().flat_map(|entry| {
        let refused =
            entry.report.failed_placements.iter().filter(|failure| failure.condition.type_ == applied);
        refused.map(|failure| LegacyFailure {
            cluster_name: entry.cluster_name.clone(),
            failure: failure.clone(),
        })
    });
    let conditions = match stage(Stage::Scheduled) {
        None | Some(Condition { status: Truth::Unknown, .. }) => {
            vec![Condition::new(
                scheduled,
                Truth::Unknown,
                "Scheduling",
                "waiting for hub-placement and hub-scheduler",
            )]
        }
        Some(condition) if !condition.is_true() => vec![refused(&condition.message)],
        _ if target_clusters.is_empty() => vec![refused("no cluster is selected")],
        _ if current.selected_resources.is_empty() => vec![refused("no object is selected")],
        Some(condition) => {
            let failed = current.counts.unwrap_or_default().failed;
            let applied = match stage(Stage::Applied).is_some_and(Condition::is_true) {
                true => Condition::new(applied, true, "ApplySucceeded", "every cluster has the objects"),
                false if failed > 0 => Condition::new(
                    applied,
                    false,
                    "ApplyFailed",
                    format!("clusters that refused an object: {failed}"),
                ),
                false => Condition::new(
                    applied,
                    Truth::Unknown,
                    "ApplyPending",
                    "not every cluster has the objects yet",
                ),
            };
            vec![Condition::new(scheduled, true, "ScheduleSucceeded", &condition.message), applied]
        }
    };
    LegacyStatus {
        conditions,
        selected_resources: current.selected_resources.clone(),
        target_clusters,
        failed_placements: failures.take(FAILURES_LISTED).collect(),
    }
}

#[cfg(test)]
mod tests {
    use hub_core::api::placement::{Counts, ObjectRef};

    use super::*;

    fn reasons(stages: &[Stage], failed: i64, clusters: &[&str]) -> Vec<String> {
        let passed = |stage: &Stage| {
            Condition::new(&stage.placement_type(&Key::named("p")), true, "", "").at_generation(1)
        };
        let current = PlacementStatus {
            conditions: stages.iter().map(passed).collect(),
            selected_resources: vec![ObjectRef::default()],
            counts: Some(Counts { failed, ..Counts::default() }),
            ..PlacementStatus::default()
        };
        let status = mirror(&current, 1, clusters.iter().map(ToString::to_string).collect());
        status.conditions.into_iter().map(|condition| condition.reason).collect()
    }

    #[test]
    fn each_state_has_its_legacy_reason() {
        assert_eq!(reasons(&[], 0, &["a"]), ["Scheduling"]);
        assert_eq!(reasons(&[Stage::Scheduled], 0, &[]), ["ScheduleFailed"]);
        assert_eq!(reasons(&[Stage::Scheduled], 0, &["a"]), ["ScheduleSucceeded", "ApplyPending"]);
        assert_eq!(reasons(&[Stage::Scheduled], 1, &["a"])[1], "ApplyFailed");
        assert_eq!(reasons(&[Stage::Scheduled, Stage::Applied], 0, &["a"])[1], "ApplySucceeded");
    }
}
