//! The conditions of a placement as a whole.

use hub_core::api::placement::{READY, Stage};
use hub_core::conditions::{Condition, Truth};

use super::clusters::{Judged, Pacing, State};
use super::summary::Summary;
use crate::Selecting;

impl Summary<'_> {
    /// The stages, and then Ready.
    pub(super) fn headline(&self) -> Vec<Condition> {
        let mut conditions = self.stages();
        let unready = |reason, message: &str| Condition::new(READY, false, reason, message);
        let draining = self.clusters.iter().find(|cluster| cluster.state == State::Draining);
        let ready = match (conditions.iter().find(|condition| !condition.is_true()), draining) {
            (Some(first), _) => Condition { type_: READY.to_owned(), ..first.clone() },
            (_, Some(cluster)) => {
                unready("Draining", &format!("{}: {}", cluster.name(), cluster.last_condition().message))
            }
            _ if self.clusters.is_empty() && self.facts.spec.policy.wanted().is_none() => {
                unready("NoClusterMatches", "no cluster matches the policy")
            }
            _ => Condition::new(READY, true, READY, "every chosen cluster has what it is to have"),
        };
        conditions.push(ready);
        conditions.into_iter().map(|condition| condition.at_generation(self.facts.generation)).collect()
    }

    /// The placement's conditions, up to the first stage that not every cluster has passed.
    fn stages(&self) -> Vec<Condition> {
        let scheduled = |status, reason: &str, message: &str| {
            Condition::new(&Stage::Scheduled.placement_type(self.facts.placement), status, reason, message)
        };
        let state = self.facts.state;
        let mut stages = vec![match (state, self.verdict()) {
            (None, _) => return vec![scheduled(Truth::False, "Deleting", "being removed from its clusters")],
            (Some(Selecting::Refused(refusal)), _) => {
                return vec![scheduled(Truth::False, refusal.reason, &refusal.message)];
            }
            (Some(Selecting::Unsure(why)), _) => {
                return vec![scheduled(Truth::Unknown, "SchedulePending", why)];
            }
            (_, None) => {
                return vec![scheduled(Truth::Unknown, "SchedulePending", "waiting for hub-scheduler")];
            }
            (Some(Selecting::Frozen { note: Some(note) }), Some((_, verdict))) => {
                scheduled(verdict.status, &verdict.reason, &format!("{}; {note}", verdict.message))
            }
            (_, Some((_, verdict))) => scheduled(verdict.status, &verdict.reason, &verdict.message),
        }];
        let not_started = |reason, message| {
            Condition::new(
                &Stage::RolloutStarted.placement_type(self.facts.placement),
                Truth::Unknown,
                reason,
                message,
            )
        };
        let has_clusters = self.chosen().next().is_some();
        if state == Some(&Selecting::Collecting) {
            stages.push(not_started("RolloutStartedUnknown", "changes on the hub are being collected"));
        } else if has_clusters && *self.facts.pacing == Pacing::External && self.facts.revision.is_none() {
            let message = "waiting for a staged run, which hub-staged-update carries out, to bring all clusters to one revision";
            stages.push(not_started("RolloutControlledByExternalController", message));
        } else if has_clusters {
            for &stage in Stage::chain(self.chosen().all(Judged::only_compares)) {
                stages.push(self.overall(stage));
                if !stages.last().is_some_and(Condition::is_true) {
                    break;
                }
            }
        }
        stages
    }

    /// One stage over all clusters: Unknown if it is for any, else False if it is for any.
    fn overall(&self, stage: Stage) -> Condition {
        let stopped = self.chosen().filter_map(Judged::stops_at).filter(|(at, _)| *at == stage);
        let (behind, unknown) = stopped.fold((0, false), |(count, unknown), (_, status)| {
            (count + 1, unknown || status == Truth::Unknown)
        });
        let [passed, failed, pending] = reasons(stage);
        let is_overridden = |cluster: &Judged| !cluster.pair.tracked.binding.overrides.is_empty();
        let passed = if stage == Stage::Overridden && self.chosen().any(is_overridden) {
            "OverriddenSucceeded"
        } else {
            passed
        };
        let total = self.chosen().count();
        if behind == 0 {
            return Condition::new(
                &stage.placement_type(self.facts.placement),
                true,
                passed,
                format!("on all clusters: {total}"),
            );
        }
        // The cluster in the worst state is the likely cause, even if it is stuck at a later stage.
        let worst = self
            .chosen()
            .next()
            .map(|worst| format!("; {}: {}", worst.name(), worst.last_condition().message));
        let message = format!("not yet on {behind} of {total} clusters{}", worst.unwrap_or_default());
        let (status, reason) = if unknown { (Truth::Unknown, pending) } else { (Truth::False, failed) };
        Condition::new(&stage.placement_type(self.facts.placement), status, reason, message)
    }
}

/// The reasons of a placement's condition when it is True, False and Unknown.
pub fn reasons(stage: Stage) -> [&'static str; 3] {
    match stage {
        Stage::Scheduled => ["SchedulingPolicyFulfilled", "SchedulingPolicyUnfulfilled", "SchedulePending"],
        Stage::RolloutStarted => ["RolloutStarted", "RolloutNotStartedYet", "RolloutStartedUnknown"],
        Stage::Overridden => ["NoOverrideSpecified", "OverriddenFailed", "OverriddenPending"],
        Stage::WorkSynchronized => ["WorkSynchronized", "WorkNotSynchronizedYet", "WorkSynchronizedUnknown"],
        Stage::Applied => ["ApplySucceeded", "ApplyFailed", "ApplyPending"],
        Stage::Available => ["ResourceAvailable", "ResourceNotAvailableYet", "ResourceAvailableUnknown"],
        Stage::DiffReported => {
            ["DiffReportingCompleted", "DiffReportingIncompleteOrFailed", "DiffReportingPending"]
        }
    }
}
