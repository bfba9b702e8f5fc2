//! A binding's status, from the verdicts on its works.

use std::hash::{DefaultHasher, Hash, Hasher};

use hub_core::api::placement::{BindingSpec, BindingStatus, ClusterReport, FailedObject, Stage};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::records::{Binding, Progress, placement_of};
use hub_core::{Key, Object, Record, Refusal, Timestamp};

use crate::verdict::Verdict;

const FAILURES_LISTED: usize = 100;
const DEVIATION_BYTES: usize = 256 * 1024;

/// How far a binding's works are from its spec.
pub enum Delivery<'a> {
    /// They are as the spec says, with these verdicts, drifts and diffs.
    Written(Vec<&'a Verdict>, Vec<&'a ClusterReport>),
    /// Some have yet to be written or to go.
    Underway,
    /// They cannot be written, at this stage and for this reason.
    Blocked(Stage, String),
}

/// A binding, and enough of its status to tell whether a new one differs.
#[derive(PartialEq)]
pub struct ReportedBinding {
    pub binding: Binding,
    /// In Unix time.
    pub created: i64,
    digest: u64,
    /// Whether the status is about the snapshot and the overrides that the spec names.
    same_revision: bool,
    /// Each with its Unix time, which takes half the room of a timestamp.
    transitions: Box<[(Stage, Truth, i64)]>,
}

impl Record for ReportedBinding {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (BindingSpec, BindingStatus) = object.spec_and_status()?;
        let transition = |stage: Stage| {
            let condition = conditions::find(&status.report.conditions, stage.name())?;
            Some((stage, condition.status, condition.last_transition_time.time()?.as_second()))
        };
        Ok(Self {
            binding: Binding::of(object, &spec, &status),
            created: object.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            digest: digest(&status),
            same_revision: status.resource_snapshot_name == spec.resource_snapshot_name
                && status.override_hash == spec.overrides.hash(),
            transitions: Stage::DELIVERY
                .into_iter()
                .chain([Stage::DiffReported])
                .filter_map(transition)
                .collect(),
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        placement_of(object)
    }

    fn cluster(&self) -> Option<&str> {
        Some(&self.binding.cluster)
    }
}

impl ReportedBinding {
    /// The status for `delivery`, or None if there is nothing to write.
    ///
    /// Transition times start afresh with each revision. The rollout times untrackable objects by them.
    pub fn new_status(&self, delivery: &Delivery, generation: i64, now: Timestamp) -> Option<BindingStatus> {
        let only_compares = self.binding.apply_strategy.only_compares();
        let (reached, last, failed_placements) = furthest_stage(delivery, only_compares);
        // After an edit that leaves the revision alone, a cluster goes on serving it. Calling it pending just
        // because its agent is slow would let the rollout update it for free.
        let was_available = self
            .transitions
            .iter()
            .any(|(stage, status, _)| (*stage, *status) == (Stage::Available, Truth::True));
        if self.binding.progress == Progress::Unreported
            && self.same_revision
            && was_available
            && last.status == Truth::Unknown
        {
            return None;
        }
        let passed = Stage::chain(only_compares).iter().take_while(|stage| **stage < reached);
        let passed = passed.map(|stage| (*stage, stage.passed_with(!self.binding.overrides.is_empty())));
        let dated = passed.chain([(reached, last)]).map(|(stage, condition)| {
            let unchanged =
                |(old, status, _): &&(Stage, Truth, i64)| (*old, *status) == (stage, condition.status);
            let since = self
                .transitions
                .iter()
                .find(unchanged)
                .filter(|_| self.same_revision)
                .and_then(|old| Timestamp::from_second(old.2).ok())
                .unwrap_or(now);
            Condition { last_transition_time: since.into(), ..condition.at_generation(generation) }
        });
        let mut report =
            ClusterReport { conditions: dated.collect(), failed_placements, ..ClusterReport::default() };
        if let Delivery::Written(_, deviations) = delivery {
            report
                .drifted_placements
                .extend(deviations.iter().flat_map(|work| &work.drifted_placements).cloned());
            report
                .diffed_placements
                .extend(deviations.iter().flat_map(|work| &work.diffed_placements).cloned());
            report.bound_deviations(DEVIATION_BYTES);
        }
        let status = BindingStatus {
            resource_snapshot_name: self.binding.resource_snapshot.to_string(),
            override_hash: self.binding.overrides.hash(),
            report,
        };
        (digest(&status) != self.digest).then_some(status)
    }
}

/// Whether a status says only that things are on their way.
pub fn is_pending(status: &BindingStatus, generation: i64) -> bool {
    Progress::of(&status.report.conditions, generation) == Progress::Pending
}

/// The stage that delivery has reached, its condition, and the objects that hold it there.
fn furthest_stage(delivery: &Delivery, only_compares: bool) -> (Stage, Condition, Vec<FailedObject>) {
    let at = |stage: Stage, status, reason, message: String, objects| {
        (stage, Condition::new(stage.name(), status, reason, message), objects)
    };
    let verdicts = match delivery {
        Delivery::Written(verdicts, _) => verdicts,
        Delivery::Underway => {
            let message = "some works are still being replaced or removed".to_owned();
            return at(
                Stage::WorkSynchronized,
                Truth::Unknown,
                "WorkSynchronizedUnknown",
                message,
                Vec::new(),
            );
        }
        Delivery::Blocked(stage, why) => {
            let reason = if *stage == Stage::Overridden { "OverriddenFailed" } else { "SyncWorkFailed" };
            return at(*stage, Truth::False, reason, why.clone(), Vec::new());
        }
    };
    let collect = |objects_of: fn(&Verdict) -> Option<&Vec<FailedObject>>| {
        let lists: Vec<_> = verdicts.iter().filter_map(|verdict| objects_of(verdict)).collect();
        (!lists.is_empty())
            .then(|| lists.into_iter().flatten().take(FAILURES_LISTED).cloned().collect::<Vec<_>>())
    };
    let first_of = |objects: &[FailedObject]| match objects.first() {
        Some(first) => format!("{}: {}", first.object, first.condition.message),
        None => "the agent has not confirmed that the objects exist".to_owned(),
    };

    let (tried, failed, pending) = match only_compares {
        true => (Stage::DiffReported, "NotAllWorkHaveDiffReported", "DiffReportingPending"),
        false => (Stage::Applied, "NotAllWorkHaveBeenApplied", "ApplyPending"),
    };
    if let Some(refused) =
        collect(|verdict| if let Verdict::Refused(objects) = verdict { Some(objects) } else { None })
    {
        at(tried, Truth::False, failed, first_of(&refused), refused)
    } else if verdicts.contains(&&Verdict::Unseen) {
        at(tried, Truth::Unknown, pending, "the agent has not reported on it yet".to_owned(), Vec::new())
    } else if only_compares {
        (tried, tried.passed(), Vec::new())
    } else if let Some(unready) =
        collect(|verdict| if let Verdict::Unready(objects) = verdict { Some(objects) } else { None })
    {
        at(Stage::Available, Truth::False, "NotAllWorkAreAvailable", first_of(&unready), unready)
    } else if verdicts.contains(&&Verdict::Ready { trackable: false }) {
        (Stage::Available, Stage::untrackable(), Vec::new())
    } else {
        (Stage::Available, Stage::Available.passed(), Vec::new())
    }
}

/// Covers what workgen writes, apart from times.
fn digest(status: &BindingStatus) -> u64 {
    let mut hasher = DefaultHasher::new();
    let failed = &status.report.failed_placements;
    (&status.resource_snapshot_name, &status.override_hash).hash(&mut hasher);
    for drift in &status.report.drifted_placements {
        (&drift.object, drift.target_cluster_observed_generation, &drift.observed_drifts).hash(&mut hasher);
    }
    for diff in &status.report.diffed_placements {
        (&diff.object, diff.target_cluster_observed_generation, &diff.observed_diffs).hash(&mut hasher);
    }
    failed.iter().for_each(|failure| failure.object.hash(&mut hasher));
    for condition in status.report.conditions.iter().chain(failed.iter().map(|failure| &failure.condition)) {
        let Condition { type_, status, reason, message, observed_generation, .. } = condition;
        (type_, status, reason, message, observed_generation).hash(&mut hasher);
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn stored(snapshot: &str, status: &BindingStatus) -> ReportedBinding {
        let spec = json!({
            "state": "Bound", "targetCluster": "c", "schedulingPolicySnapshotName": "p-0", "resourceSnapshotName": snapshot,
            "clusterDecision": {"clusterName": "c", "selected": true, "reason": ""},
        });
        ReportedBinding::read(
            &serde_json::from_value(json!({"metadata": {}, "spec": spec, "status": status})).unwrap(),
        )
        .unwrap()
    }

    fn progress(verdicts: Vec<&Verdict>) -> Progress {
        let status = stored("s", &BindingStatus::default())
            .new_status(&Delivery::Written(verdicts, Vec::new()), 1, at(0))
            .unwrap();
        Progress::of(&status.report.conditions, 1)
    }

    #[test]
    fn the_worst_work_decides() {
        let (ready, untracked) = (Verdict::Ready { trackable: true }, Verdict::Ready { trackable: false });
        assert_eq!(progress(Vec::new()), Progress::Available);
        assert_eq!(progress(vec![&ready, &untracked]), Progress::Untrackable(at(0)));
        assert_eq!(progress(vec![&ready, &Verdict::Unseen]), Progress::Pending);
        assert_eq!(progress(vec![&ready, &Verdict::Unready(Vec::new())]), Progress::Pending);
        assert_eq!(progress(vec![&Verdict::Unseen, &Verdict::Refused(Vec::new())]), Progress::Failed);
    }

    #[test]
    fn a_slow_agent_does_not_make_a_serving_revision_pending() {
        let ready = Delivery::Written(vec![&Verdict::Ready { trackable: true }], Vec::new());
        let serving = stored("old", &BindingStatus::default()).new_status(&ready, 1, at(0)).unwrap();
        let slow = Delivery::Written(vec![&Verdict::Unseen], Vec::new());
        assert_eq!(stored("old", &serving).new_status(&slow, 2, at(9)), None);
        assert!(stored("new", &serving).new_status(&slow, 2, at(9)).is_some());
    }

    #[test]
    fn the_untrackable_timer_restarts_with_a_revision_and_with_nothing_else() {
        let delivery = Delivery::Written(vec![&Verdict::Ready { trackable: false }], Vec::new());
        let first = stored("old", &BindingStatus::default()).new_status(&delivery, 1, at(10)).unwrap();
        assert_eq!(stored("old", &first).new_status(&delivery, 1, at(20)), None);
        let since = |snapshot| {
            Progress::of(
                &stored(snapshot, &first).new_status(&delivery, 2, at(20)).unwrap().report.conditions,
                2,
            )
        };
        assert_eq!(since("old"), Progress::Untrackable(at(10)));
        assert_eq!(since("new"), Progress::Untrackable(at(20)));
    }
}
