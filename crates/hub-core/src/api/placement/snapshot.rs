use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Decision, Policy};
use crate::api::{is_default, open_objects};
use crate::conditions::Condition;

/// A placement's policy at one moment.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterSchedulingPolicySnapshot",
    doc = "One version of a placement's policy, and the scheduler's decisions under it. Controllers write it.",
    shortname = "csps",
    category = "fleet",
    category = "fleet-placement",
    status = "PolicySnapshotStatus"
)]
#[serde(rename_all = "camelCase")]
pub struct PolicySnapshotSpec {
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: Policy,
    /// Base64 of the policy's SHA-256 in hex, with numberOfClusters left out.
    pub policy_hash: String,
}

/// What the scheduler decided.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicySnapshotStatus {
    /// The placement generation that the decisions answer.
    #[serde(rename = "observedCRPGeneration")]
    pub observed_generation: i64,
    /// Scheduled: whether as many clusters were found as the policy wants.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// The chosen clusters, then up to 20 rejected ones, 1,000 in all at most.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 1000))]
    pub target_clusters: Vec<Decision>,
    /// How many clusters are chosen, listed or not.
    #[serde(default)]
    pub selected_clusters: i64,
}

/// The objects.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourceSnapshot",
    doc = "One revision of a placement's objects, or a part of a large one. Controllers write it.",
    shortname = "crs",
    category = "fleet",
    category = "fleet-placement",
    status = "ResourceSnapshotStatus"
)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSnapshotSpec {
    /// Whole objects, without what is particular to the hub.
    #[schemars(schema_with = "open_objects")]
    pub selected_resources: Vec<Value>,
}

/// Part of KubeFleet's schema. No controller writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceSnapshotStatus {
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}
