use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::is_default;
use crate::conditions::{Condition, Stamp};

/// The steps from choosing a cluster to running on it, in order. Each is a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Scheduled,
    RolloutStarted,
    Overridden,
    WorkSynchronized,
    Applied,
    Available,
}

impl Stage {
    /// The stages after scheduling, which are those that a binding reports.
    pub const DELIVERY: [Self; 5] =
        [Self::RolloutStarted, Self::Overridden, Self::WorkSynchronized, Self::Applied, Self::Available];
    /// The reason of `Available` when some object's readiness cannot be judged.
    pub const UNTRACKABLE_REASON: &str = "NotAllWorkAreAvailabilityTrackable";

    /// The condition type on a binding, and on a cluster's entry in a placement.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scheduled => "Scheduled",
            Self::RolloutStarted => "RolloutStarted",
            Self::Overridden => "Overridden",
            Self::WorkSynchronized => "WorkSynchronized",
            Self::Applied => "Applied",
            Self::Available => "Available",
        }
    }

    /// The condition type on the placement itself.
    pub fn placement_type(self) -> String {
        format!("ClusterResourcePlacement{}", self.name())
    }

    /// The condition of one cluster that has passed this stage.
    pub fn passed(self) -> Condition {
        let (reason, message) = match self {
            Self::Scheduled => ("Scheduled", "chosen by the policy"),
            Self::RolloutStarted => ("RolloutStarted", "the revision is released to this cluster"),
            Self::Overridden => ("NoOverrideSpecified", "no override applies"),
            Self::WorkSynchronized => ("AllWorkSynced", "the works are written"),
            Self::Applied => ("AllWorkHaveBeenApplied", "every object is applied"),
            Self::Available => ("AllWorkAreAvailable", "every object is ready"),
        };
        Condition::new(self.name(), true, reason, message)
    }

    /// The condition of a cluster where all is applied, but not all can be judged.
    pub fn untrackable() -> Condition {
        let message = "every object is applied; some are of a kind whose readiness cannot be judged";
        Condition::new(Self::Available.name(), true, Self::UNTRACKABLE_REASON, message)
    }
}

/// How far the placement has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PlacementStatus {
    /// The stages in order, up to the first that not every cluster has passed.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// The index of the newest resource snapshot: the revision being rolled out.
    #[serde(skip_serializing_if = "is_default")]
    pub observed_resource_index: String,
    /// The objects of that revision, at most the first 1,000.
    #[serde(skip_serializing_if = "is_default")]
    pub selected_resources: Vec<ObjectRef>,
    /// The clusters, those in trouble first. In a large fleet only some are listed; the bindings hold all.
    #[serde(skip_serializing_if = "is_default")]
    pub placement_statuses: Vec<ClusterStatus>,
    #[serde(skip_serializing_if = "is_default")]
    pub counts: Option<Counts>,
}

/// Totals that include what the lists leave out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Counts {
    /// Objects in the newest revision.
    pub resources: i64,
    /// Chosen clusters.
    pub clusters: i64,
    /// Chosen clusters that have been given the newest revision.
    pub updated: i64,
    /// Chosen clusters where the newest revision is ready.
    pub available: i64,
    /// Chosen clusters where the newest revision could not be applied.
    pub failed: i64,
    /// Chosen clusters that cannot be reached.
    pub offline: i64,
    /// Clusters that are no longer chosen and still have the objects.
    pub draining: i64,
}

/// The placement on one cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterStatus {
    /// Empty in an entry that explains why a wanted cluster was not found.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_name: String,
    /// The revision that this cluster has been given.
    #[serde(skip_serializing_if = "is_default")]
    pub observed_resource_index: String,
    /// Whether the cluster cannot act now. It then gets nothing new and loses nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub offline: bool,
    /// The cluster-scoped override snapshots in force here.
    #[serde(skip_serializing_if = "is_default")]
    pub applicable_cluster_resource_overrides: Vec<String>,
    /// The namespaced override snapshots in force here.
    #[serde(skip_serializing_if = "is_default")]
    pub applicable_resource_overrides: Vec<NamespacedName>,
    #[serde(flatten)]
    pub report: ClusterReport,
}

/// What one cluster has made of its revision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterReport {
    /// The stages in order, up to the first that is not passed.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// Objects that were refused or are not ready, at most 100.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_placements: Vec<FailedObject>,
    /// Placed objects that were changed on the member.
    #[serde(skip_serializing_if = "is_default")]
    pub drifted_placements: Vec<DriftedObject>,
    /// Objects not taken over that differ from the hub's.
    #[serde(skip_serializing_if = "is_default")]
    pub diffed_placements: Vec<DiffedObject>,
}

/// The name of a namespaced object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamespacedName {
    pub namespace: String,
    pub name: String,
}

/// A placed object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRef {
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: String,
    pub version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub envelope: Option<Box<Envelope>>,
}

impl ObjectRef {
    /// Reads the identity of a manifest. What the manifest lacks is empty.
    pub fn of(manifest: &serde_json::Value) -> Self {
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let api_version = manifest["apiVersion"].as_str().unwrap_or_default();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: text(&manifest["kind"]),
            namespace: text(&manifest["metadata"]["namespace"]),
            name: text(&manifest["metadata"]["name"]),
            envelope: None,
        }
    }

    /// What makes two manifests the same object. The API version is no part of it.
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        (&self.group, &self.kind, &self.namespace, &self.name)
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

/// The wrapper that an object travelled in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    #[serde(default, rename = "type")]
    pub type_: EnvelopeType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
}

/// The wrapper's kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum EnvelopeType {
    #[default]
    ConfigMap,
    ClusterResourceEnvelope,
    ResourceEnvelope,
}

/// An object that was refused or is not ready.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub condition: Condition,
}

/// A placed object that was changed on the member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriftedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub observation_time: Stamp,
    pub first_drifted_observed_time: Stamp,
    /// The generation of the member's object when it was compared.
    pub target_cluster_observed_generation: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed_drifts: Vec<Difference>,
}

/// An object that differs from the hub's and has not been taken over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiffedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub observation_time: Stamp,
    pub first_diffed_observed_time: Stamp,
    /// The generation of the member's object when it was compared.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target_cluster_observed_generation: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed_diffs: Vec<Difference>,
}

/// One field that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// A JSON pointer.
    pub path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_in_hub: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_in_member: String,
}
