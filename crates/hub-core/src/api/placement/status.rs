use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use kube::CustomResource;

use super::{ClusterReport, NamespacedName, ObjectRef};
use crate::Key;
use crate::api::is_default;
use crate::conditions::{Condition, Stamp};

/// Condition of a placement: all that it asks for has happened.
pub const READY: &str = "Ready";

/// Condition of a placement with NamespaceAccessible: its status is copied.
pub const STATUS_SYNCED: &str = "ClusterResourcePlacementStatusSynced";

/// The steps from choosing a cluster to running on it, in order. Each is a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Scheduled,
    RolloutStarted,
    Overridden,
    WorkSynchronized,
    Applied,
    Available,
    /// In the place of Applied and Available, under ReportDiff.
    DiffReported,
}

impl Stage {
    /// The stages after scheduling, which are those that a binding reports.
    pub const DELIVERY: [Self; 5] =
        [Self::RolloutStarted, Self::Overridden, Self::WorkSynchronized, Self::Applied, Self::Available];
    /// The same under ReportDiff.
    pub const COMPARISON: [Self; 4] =
        [Self::RolloutStarted, Self::Overridden, Self::WorkSynchronized, Self::DiffReported];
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
            Self::DiffReported => "DiffReported",
        }
    }

    /// The condition type on the placement itself.
    pub fn placement_type(self, placement: &Key) -> String {
        format!(
            "{}ResourcePlacement{}",
            if placement.namespace.is_some() { "" } else { "Cluster" },
            self.name()
        )
    }

    /// The stages after scheduling, for a placement that applies or one that only compares.
    pub fn chain(only_compares: bool) -> &'static [Self] {
        if only_compares { &Self::COMPARISON } else { &Self::DELIVERY }
    }

    /// Like [`Self::passed`], for a cluster that may have overrides.
    pub fn passed_with(self, has_overrides: bool) -> Condition {
        match self {
            Self::Overridden if has_overrides => {
                Condition::new(self.name(), true, "OverriddenSucceeded", "the overrides are applied")
            }
            _ => self.passed(),
        }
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
            Self::DiffReported => ("AllWorkHaveDiffReported", "every object is compared"),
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
    /// The generation that this is about.
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: i64,
    /// The stages in order, up to the first that not every cluster has passed, and then Ready. RemovalHeld follows while a change waits for an approval.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// The revision being rolled out. Under External, the one that all clusters have, if there is one.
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

/// A copy of a placement's status. It stands at the top of the object, not under `spec`.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourcePlacementStatus",
    plural = "clusterresourceplacementstatuses",
    doc = "The status of the ClusterResourcePlacement of this name, for those who can read only its namespace.",
    namespaced,
    shortname = "crps",
    category = "fleet",
    category = "fleet-placement",
    printcolumn(
        name = "Resource-Index",
        type_ = "string",
        json_path = ".sourceStatus.observedResourceIndex"
    ),
    printcolumn(name = "Last-Updated", type_ = "date", json_path = ".lastUpdatedTime")
)]
#[serde(rename_all = "camelCase")]
pub struct StatusCopy {
    pub source_status: PlacementStatus,
    pub last_updated_time: Stamp,
}
