use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ResourceIdentifier;
use crate::api::is_default;
use crate::conditions::Stamp;

/// The work that this record belongs to.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "work.open-cluster-management.io",
    version = "v1",
    kind = "AppliedManifestWork",
    doc = "The agent's record of what one work has put on this cluster.",
    status = "AppliedManifestWorkStatus",
    printcolumn(name = "Work", type_ = "string", json_path = ".spec.manifestWorkName"),
    printcolumn(
        name = "Orphaned Since",
        type_ = "string",
        json_path = r".metadata.annotations.fleethub\.dev/orphaned-since"
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct AppliedManifestWorkSpec {
    /// The SHA-256 of the hub's address, in hex.
    pub hub_hash: String,
    /// The work's name on that hub.
    pub manifest_work_name: String,
    /// The agent that keeps this record.
    #[serde(default, rename = "agentID", skip_serializing_if = "is_default")]
    pub agent_id: String,
}

/// What the work has applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AppliedManifestWorkStatus {
    /// The only objects that the agent will ever delete for this work.
    #[serde(skip_serializing_if = "is_default")]
    pub applied_resources: Vec<AppliedResource>,
    /// When an agent that evicts orphans found the work missing.
    #[serde(skip_serializing_if = "is_default")]
    pub eviction_start_time: Option<Stamp>,
}

/// One applied object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AppliedResource {
    #[serde(flatten)]
    pub id: ResourceIdentifier,
    /// The API version that it was applied at.
    pub version: String,
    /// Empty while the agent is about to create it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uid: String,
}
