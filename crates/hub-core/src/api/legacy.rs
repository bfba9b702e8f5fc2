//! `fleet.azure.com`: the placement API that KubeFleet had before the present one.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::placement::{FailedObject, ObjectRef};
use crate::conditions::Condition;

/// Which objects, and which clusters.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "fleet.azure.com",
    version = "v1alpha1",
    kind = "ClusterResourcePlacement",
    root = "LegacyPlacement",
    doc = "Places objects on all the clusters that match now, all at once.",
    status = "LegacyStatus",
    printcolumn(
        name = "Scheduled",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Scheduled")].status"#
    ),
    printcolumn(
        name = "Applied",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Applied")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct LegacySpec {
    #[schemars(length(min = 1, max = 100))]
    pub resource_selectors: Vec<LegacySelector>,
    /// Without it, every cluster.
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: Option<LegacyPolicy>,
}

/// Objects of one cluster-scoped kind: by name, by labels, or all. A Namespace brings what is in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacySelector {
    pub group: String,
    pub version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub label_selector: Option<LabelSelector>,
}

/// Which clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LegacyPolicy {
    /// If there are any, `affinity` does not count.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 100))]
    pub cluster_names: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub affinity: Option<LegacyAffinity>,
}

/// What draws a placement to clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacyAffinity {
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster_affinity: Option<LegacyTerms>,
}

/// Demands on a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacyTerms {
    /// A cluster must meet one of these, so an empty list selects none.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 10))]
    pub cluster_selector_terms: Vec<LegacyTerm>,
}

/// Clusters, by their labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacyTerm {
    pub label_selector: LabelSelector,
}

/// How far the placement has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LegacyStatus {
    /// Scheduled and Applied.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "is_default")]
    pub selected_resources: Vec<ObjectRef>,
    #[serde(skip_serializing_if = "is_default")]
    pub target_clusters: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 1000))]
    pub failed_placements: Vec<LegacyFailure>,
}

/// An object that a cluster has refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacyFailure {
    pub cluster_name: String,
    #[serde(flatten)]
    pub failure: FailedObject,
}
