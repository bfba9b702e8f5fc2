use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::strategy::count_or_percentage;
use crate::api::is_default;
use crate::conditions::{self, Condition};

/// Condition of an eviction: it names something that can be evicted. False is final.
pub const EVICTION_VALID: &str = "Valid";
/// Condition of an eviction: whether it was carried out. Either value is final.
pub const EVICTION_EXECUTED: &str = "Executed";

/// What to take off which cluster.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourcePlacementEviction",
    doc = "Asks once to take a placement off a cluster. Without a taint there, it may be chosen again.",
    shortname = "crpe",
    category = "fleet",
    category = "fleet-placement",
    status = "EvictionStatus",
    printcolumn(
        name = "Valid",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Valid")].status"#
    ),
    printcolumn(
        name = "Executed",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Executed")].status"#
    )
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "an eviction cannot change"}]))]
pub struct EvictionSpec {
    /// A ClusterResourcePlacement that is not PickFixed.
    #[schemars(length(min = 1, max = 255))]
    pub placement_name: String,
    #[schemars(length(min = 1, max = 255))]
    pub cluster_name: String,
}

/// The verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EvictionStatus {
    /// Valid and Executed.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// The binding that is deleted, so that a later one for the same cluster is not.
    #[serde(rename = "bindingUID", skip_serializing_if = "is_default")]
    pub binding_uid: String,
}

impl EvictionStatus {
    /// The condition that is the final word, once there is one. It is True if the eviction was carried out.
    pub fn outcome(&self) -> Option<&Condition> {
        let invalid = conditions::find(&self.conditions, EVICTION_VALID).filter(|valid| !valid.is_true());
        invalid.or_else(|| conditions::find(&self.conditions, EVICTION_EXECUTED))
    }
}

/// How many of a placement's clusters evictions must leave available. Percentages are of `numberOfClusters`,
/// rounded up.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourcePlacementDisruptionBudget",
    doc = "Limits the evictions of the ClusterResourcePlacement of the same name.",
    shortname = "crpdb",
    category = "fleet",
    category = "fleet-placement"
)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.maxUnavailable) || !has(self.minAvailable)",
    "message": "a budget takes maxUnavailable or minAvailable, not both",
}]))]
pub struct DisruptionBudgetSpec {
    /// Not for PickAll.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(transform = count_or_percentage)]
    pub max_unavailable: Option<IntOrString>,
    /// For PickAll, only as a count.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(transform = count_or_percentage)]
    pub min_available: Option<IntOrString>,
}
