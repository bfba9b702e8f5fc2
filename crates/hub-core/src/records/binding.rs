use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::api::placement::{
    ApplyStrategy, BindingSpec, BindingState, BindingStatus, CHOSEN_AGAIN_ANNOTATION, ClusterScore,
    OverrideSet, ReportBackDestination, Stage,
};
use crate::conditions::{self, Condition, Truth};
use crate::pool::{Pool, shared_name};
use crate::{Key, Object, Record, Refusal};

/// What a binding's status says about its present spec.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// The status is about an earlier generation, so it says nothing.
    Unreported,
    /// On its way: not yet applied, or not yet ready.
    Pending,
    /// Refused by the hub or the member.
    Failed,
    /// Every object is ready.
    Available,
    /// Every object has been applied since this time, but some cannot be judged.
    Untrackable(Timestamp),
    /// Every object is compared, under ReportDiff.
    Compared,
}

impl Progress {
    pub fn of(conditions: &[Condition], generation: i64) -> Self {
        let current = |stage: Stage| conditions::current(conditions, stage.name(), generation);
        let failed = |stage| current(stage).is_some_and(|condition| condition.status == Truth::False);
        match current(Stage::Available).filter(|available| available.is_true()) {
            Some(available) if available.reason == Stage::UNTRACKABLE_REASON => {
                available.last_transition_time.time().map_or(Self::Pending, Self::Untrackable)
            }
            Some(_) => Self::Available,
            None if current(Stage::DiffReported).is_some_and(Condition::is_true) => Self::Compared,
            None if [Stage::Overridden, Stage::WorkSynchronized, Stage::Applied, Stage::DiffReported]
                .into_iter()
                .any(failed) =>
            {
                Self::Failed
            }
            None if Stage::DELIVERY.into_iter().any(|stage| current(stage).is_some()) => Self::Pending,
            None => Self::Unreported,
        }
    }

    /// Whether the cluster has done all that the binding asks for.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Available | Self::Untrackable(_) | Self::Compared)
    }
}

/// A binding, small enough to keep one for each pair of placement and cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub cluster: Arc<str>,
    pub state: BindingState,
    pub policy_snapshot: Arc<str>,
    /// Empty until something is delivered.
    pub resource_snapshot: Arc<str>,
    pub overrides: Arc<OverrideSet>,
    pub apply_strategy: ApplyStrategy,
    pub report_back_to: Option<ReportBackDestination>,
    pub score: ClusterScore,
    pub progress: Progress,
    /// See [`CHOSEN_AGAIN_ANNOTATION`].
    pub is_chosen_again: bool,
}

impl Binding {
    pub fn new(spec: &BindingSpec, status: &BindingStatus, generation: i64) -> Self {
        static OVERRIDES: Pool<OverrideSet> = Pool::empty();
        Self {
            cluster: shared_name(&spec.target_cluster),
            state: spec.state,
            policy_snapshot: shared_name(&spec.scheduling_policy_snapshot_name),
            resource_snapshot: shared_name(&spec.resource_snapshot_name),
            overrides: OVERRIDES.share(&spec.overrides),
            apply_strategy: spec.apply_strategy.clone(),
            report_back_to: spec.report_back_to,
            score: spec.cluster_decision.cluster_score.unwrap_or_default(),
            progress: Progress::of(&status.report.conditions, generation),
            is_chosen_again: false,
        }
    }

    /// Like [`Self::new`], with what the object's metadata adds.
    pub fn of(object: &Object, spec: &BindingSpec, status: &BindingStatus) -> Self {
        let is_chosen_again = object.annotation(CHOSEN_AGAIN_ANNOTATION).is_some();
        Self { is_chosen_again, ..Self::new(spec, status, object.generation()) }
    }

    /// A binding that the scheduler has just made.
    pub fn scheduled(cluster: &str, policy_snapshot: &str) -> Self {
        Self {
            cluster: cluster.into(),
            state: BindingState::Scheduled,
            policy_snapshot: policy_snapshot.into(),
            resource_snapshot: Arc::default(),
            overrides: Arc::default(),
            apply_strategy: ApplyStrategy::default(),
            report_back_to: None,
            score: ClusterScore::default(),
            progress: Progress::Unreported,
            is_chosen_again: false,
        }
    }

    /// Whether the scheduler wants the placement on this cluster.
    pub fn is_chosen(&self) -> bool {
        self.state != BindingState::Unscheduled
    }

    /// Whether the cluster has been given a revision.
    pub fn is_delivered(&self) -> bool {
        !self.resource_snapshot.is_empty()
    }
}

/// What a rollout gives a cluster.
pub struct Release<'a> {
    /// The head of a resource snapshot.
    pub revision: &'a str,
    pub overrides: &'a OverrideSet,
    pub apply_strategy: &'a ApplyStrategy,
    pub report_back_to: Option<ReportBackDestination>,
}

impl Release<'_> {
    /// Whether the binding has these objects. How they are applied may differ.
    pub fn has_content(&self, binding: &Binding) -> bool {
        *binding.resource_snapshot == *self.revision && *binding.overrides == *self.overrides
    }

    pub fn has_strategy(&self, binding: &Binding) -> bool {
        binding.apply_strategy == *self.apply_strategy && binding.report_back_to == self.report_back_to
    }

    /// The fields to set in a binding, for [`crate::Cache::set_fields`]: the strategy, and the content if asked for.
    pub fn fields(&self, with_content: bool) -> Vec<(String, Value)> {
        let strategy =
            [("applyStrategy", json!(self.apply_strategy)), ("reportBackTo", json!(self.report_back_to))];
        let OverrideSet { cluster_scoped, namespaced, labels } = self.overrides;
        // The server drops a null.
        let content = [
            ("state", json!(BindingState::Bound)),
            ("resourceSnapshotName", json!(self.revision)),
            (
                "clusterResourceOverrideSnapshots",
                json!(Some(cluster_scoped).filter(|names| !names.is_empty())),
            ),
            ("resourceOverrideSnapshots", json!(Some(namespaced).filter(|names| !names.is_empty()))),
            ("overrideLabels", json!(Some(labels).filter(|labels| !labels.is_empty()))),
        ];
        let fields = strategy.into_iter().chain(content.into_iter().filter(|_| with_content));
        fields.map(|(name, value)| (format!("/spec/{name}"), value)).collect()
    }
}

impl Record for Binding {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self::of(object, &spec, &status))
    }

    fn parent(object: &Object) -> Option<Key> {
        super::placement_of(object)
    }

    fn cluster(&self) -> Option<&str> {
        Some(&self.cluster)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn health_counts_only_for_the_generation_it_was_measured_on() {
        let conditions = Stage::DELIVERY.map(|stage| stage.passed().at_generation(2));
        assert_eq!(Progress::of(&conditions, 2), Progress::Available);
        assert_eq!(Progress::of(&conditions, 3), Progress::Unreported);
    }

    #[test]
    fn not_ready_yet_is_not_failed() {
        let stopped_at = |stage: Stage| [Condition::new(stage.name(), false, "", "").at_generation(1)];
        assert_eq!(Progress::of(&stopped_at(Stage::Available), 1), Progress::Pending);
        assert_eq!(Progress::of(&stopped_at(Stage::Applied), 1), Progress::Failed);
    }
}
