use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApplyStrategy, ClusterReport, OverrideSet, ReportBackDestination};
use crate::api::is_default;

/// The cluster, and the revision that it is to run.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourceBinding",
    doc = "One placement on one cluster. Controllers write it.",
    shortname = "crb",
    category = "fleet",
    category = "fleet-placement",
    status = "BindingStatus",
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.targetCluster"),
    printcolumn(name = "State", type_ = "string", json_path = ".spec.state"),
    printcolumn(name = "Snapshot", type_ = "string", json_path = ".spec.resourceSnapshotName"),
    printcolumn(
        name = "Available",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Available")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct BindingSpec {
    pub state: BindingState,
    /// The name of the ManagedCluster.
    pub target_cluster: String,
    /// The policy snapshot under which the cluster was chosen.
    pub scheduling_policy_snapshot_name: String,
    pub cluster_decision: Decision,
    /// The head of the resource snapshot to run. Empty until the rollout reaches this cluster.
    pub resource_snapshot_name: String,
    #[serde(flatten)]
    pub overrides: OverrideSet,
    #[serde(default, skip_serializing_if = "is_default")]
    pub apply_strategy: ApplyStrategy,
    /// Where to mirror the status of the objects, if anywhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub report_back_to: Option<ReportBackDestination>,
}

/// Scheduled is chosen with nothing delivered, Bound is being delivered, and Unscheduled is no longer wanted
/// but keeps running until the rollout removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum BindingState {
    Scheduled,
    Bound,
    Unscheduled,
}

/// The scheduler's verdict on one cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub cluster_name: String,
    /// Whether it was chosen.
    pub selected: bool,
    /// Why, for people.
    pub reason: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster_score: Option<ClusterScore>,
}

/// How a cluster scored when it was chosen. The priority score counts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterScore {
    /// From topology spread.
    pub priority_score: i64,
    /// From preferred affinity.
    pub affinity_score: i64,
}

/// What the cluster has made of the revision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BindingStatus {
    /// The resource snapshot that this status is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resource_snapshot_name: String,
    /// A hash of the overrides that it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub override_hash: String,
    #[serde(flatten)]
    pub report: ClusterReport,
}
