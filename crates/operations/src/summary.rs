//! How far a placement has come, in a word and in a line.

use hub_core::api::placement::{
    Counts, PlacementSpec, PlacementStatus, PlacementType, REMOVAL_HELD, ROLLED_BACK, ROLLOUT_PAUSED, Stage,
};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::{Key, Object, Refusal};

use crate::text::printable;

/// A placement in one word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// The controllers have not answered this generation.
    Pending,
    Refused,
    /// The removal guard waits for an approval.
    Held,
    /// Fewer clusters were found than are wanted, or none.
    Unscheduled,
    Progressing,
    /// A member has refused something.
    Failing,
    /// The newest release has missed its deadline, and the clusters return to the last good one.
    RolledBack,
    /// The newest release has missed its deadline, and goes no further.
    Paused,
    /// Done everywhere but on clusters that are offline.
    Degraded,
    Available,
    Deleting,
}

#[derive(PartialEq)]
pub struct Rollout {
    pub spec: PlacementSpec,
    pub status: PlacementStatus,
    key: Key,
    generation: i64,
    deleting: bool,
}

impl Rollout {
    pub fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self {
            spec,
            status,
            key: object.key(),
            generation: object.generation(),
            deleting: object.is_deleting(),
        })
    }

    pub fn counts(&self) -> Counts {
        self.status.counts.unwrap_or_default()
    }

    fn condition(&self, stage: Stage) -> Option<&Condition> {
        conditions::current(&self.status.conditions, &stage.placement_type(&self.key), self.generation)
    }

    fn hold(&self) -> Option<&Condition> {
        conditions::current(&self.status.conditions, REMOVAL_HELD, self.generation)
    }

    /// Why a RolloutPolicy has stopped the newest release, if one has.
    fn failure(&self) -> Option<&Condition> {
        [ROLLED_BACK, ROLLOUT_PAUSED]
            .into_iter()
            .find_map(|type_| conditions::current(&self.status.conditions, type_, self.generation))
    }

    pub fn state(&self) -> State {
        let counts = self.counts();
        let collecting =
            self.condition(Stage::RolloutStarted).is_some_and(|started| started.status == Truth::Unknown);
        match self.condition(Stage::Scheduled) {
            _ if self.deleting => State::Deleting,
            None | Some(Condition { status: Truth::Unknown, .. }) => State::Pending,
            Some(scheduled) if !scheduled.is_true() && scheduled.reason != "SchedulingPolicyUnfulfilled" => {
                State::Refused
            }
            _ if collecting => State::Progressing,
            _ if self.hold().is_some() => State::Held,
            _ if self.failure().is_some_and(|failure| failure.type_ == ROLLED_BACK) => State::RolledBack,
            _ if self.failure().is_some() => State::Paused,
            _ if counts.failed > 0 => State::Failing,
            _ if counts.available + counts.offline < counts.clusters || counts.draining > 0 => {
                State::Progressing
            }
            Some(scheduled) if !scheduled.is_true() => State::Unscheduled,
            _ if counts.clusters == 0 && self.spec.policy.placement_type == PlacementType::PickAll => {
                State::Unscheduled
            }
            _ if counts.offline > 0 => State::Degraded,
            _ => State::Available,
        }
    }

    /// What the placement waits for, or why it is refused.
    pub fn cause(&self) -> String {
        let mut current = [Stage::Scheduled]
            .into_iter()
            .chain(Stage::DELIVERY)
            .chain([Stage::DiffReported])
            .filter_map(|stage| self.condition(stage));
        let alarm = self.hold().or(self.failure());
        printable(match (alarm.or(current.find(|condition| !condition.is_true())), self.state()) {
            (Some(condition), _) => &condition.message,
            (None, State::Pending) => "no answer from the placement controller yet",
            (None, State::Unscheduled) => "no cluster matches the policy",
            (None, State::Progressing) => "removing it from clusters that are no longer chosen",
            (None, _) => "",
        })
    }

    pub fn headline(&self) -> String {
        let Counts { clusters, updated, available, .. } = self.counts();
        match self.status.observed_resource_index.as_str() {
            "" => format!("{:?}", self.state()),
            index if self.spec.strategy.applying().only_compares() => format!(
                "{:?}: revision {index} is compared on {available} of {clusters} clusters, and not applied",
                self.state()
            ),
            index => format!(
                "{:?}: revision {index} is on {updated} of {clusters} clusters, available on {available}",
                self.state()
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rollout(generation: i64, strategy: Value, status: Value) -> Rollout {
        let spec = json!({"resourceSelectors": [], "strategy": strategy});
        let object = json!({"metadata": {"generation": generation}, "spec": spec, "status": status});
        Rollout::read(&serde_json::from_value(object).unwrap()).unwrap()
    }

    fn state(generation: i64, scheduled: (bool, &str), counts: Value) -> State {
        let condition =
            Condition::new(&Stage::Scheduled.placement_type(&Key::named("p")), scheduled.0, scheduled.1, "")
                .at_generation(1);
        rollout(generation, json!({}), json!({"conditions": [condition], "counts": counts})).state()
    }

    #[test]
    fn only_a_current_status_with_every_cluster_ready_is_available() {
        let scheduled = (true, "SchedulingPolicyFulfilled");
        assert_eq!(state(1, scheduled, json!({"clusters": 2, "available": 2})), State::Available);
        assert_eq!(state(2, scheduled, json!({"clusters": 2, "available": 2})), State::Pending);
        assert_eq!(state(1, scheduled, json!({"clusters": 2, "available": 1})), State::Progressing);
        assert_eq!(
            state(1, scheduled, json!({"clusters": 2, "available": 1, "offline": 1})),
            State::Degraded
        );
        assert_eq!(state(1, scheduled, json!({"clusters": 2, "failed": 1})), State::Failing);
        assert_eq!(state(1, scheduled, json!({})), State::Unscheduled);
    }

    #[test]
    fn a_held_removal_is_the_state_and_the_cause() {
        let held = [&Stage::Scheduled.placement_type(&Key::named("p")), REMOVAL_HELD]
            .map(|type_| Condition::new(type_, true, "Any", type_).at_generation(1));
        let held = rollout(1, json!({}), json!({"conditions": held, "counts": {"draining": 2}}));
        assert_eq!((held.state(), held.cause().as_str()), (State::Held, REMOVAL_HELD));
    }

    #[test]
    fn a_comparison_does_not_read_as_a_delivery() {
        let status =
            json!({"observedResourceIndex": "0", "counts": {"clusters": 3, "updated": 3, "available": 3}});
        let headline = rollout(1, json!({"applyStrategy": {"type": "ReportDiff"}}), status).headline();
        assert!(headline.ends_with("is compared on 3 of 3 clusters, and not applied"), "{headline}");
    }

    #[test]
    fn too_few_clusters_is_not_a_refusal() {
        assert_eq!(
            state(1, (false, "SchedulingPolicyUnfulfilled"), json!({"clusters": 1, "available": 1})),
            State::Unscheduled
        );
        assert_eq!(state(1, (false, "InvalidResourceSelectors"), json!({})), State::Refused);
    }
}
