//! `cluster.open-cluster-management.io`: groups of members, and the namespaces that may use them.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use kube::core::{Expression, Selector};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::conditions::Condition;

/// Label of a cluster: the one exclusive set that it is in.
pub const SET_LABEL: &str = "cluster.open-cluster-management.io/clusterset";
/// The set of clusters that are in no other exclusive one.
pub const DEFAULT_SET: &str = "default";
/// The set of all clusters.
pub const GLOBAL_SET: &str = "global";
/// Condition of a set: no cluster is in it.
pub const EMPTY: &str = "ClusterSetEmpty";

/// Which clusters are in a set, and what they are given.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "cluster.open-cluster-management.io",
    version = "v1beta2",
    kind = "ManagedClusterSet",
    doc = "A group of members.",
    shortname = "mclset",
    shortname = "mclsets",
    status = "SetStatus",
    printcolumn(
        name = "Empty",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="ClusterSetEmpty")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedClusterSetSpec {
    pub cluster_selector: SetSelector,
    /// Namespaces that each member's agent creates. They are never deleted.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub managed_namespaces: Vec<WantedNamespace>,
}

/// How a set finds its clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SetSelector {
    pub selector_type: SelectorType,
    /// For the type LabelSelector. An empty one matches every cluster, an absent one none.
    #[serde(skip_serializing_if = "is_default")]
    pub label_selector: Option<LabelSelector>,
}

/// ExclusiveClusterSetLabel takes the clusters whose set label has the set's name. LabelSelector takes those
/// that `labelSelector` matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SelectorType {
    #[default]
    ExclusiveClusterSetLabel,
    LabelSelector,
}

impl SetSelector {
    /// The selector of the set with this name. None matches no cluster.
    pub fn compile(&self, set: &str) -> Result<Option<Selector>, String> {
        match (self.selector_type, &self.label_selector) {
            (SelectorType::ExclusiveClusterSetLabel, _) => {
                Ok(Some(Expression::Equal(SET_LABEL.to_owned(), set.to_owned()).into()))
            }
            (SelectorType::LabelSelector, None) => Ok(None),
            (SelectorType::LabelSelector, Some(labels)) => crate::selector::compile(Some(labels)).map(Some),
        }
    }
}

/// A namespace for members to have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WantedNamespace {
    #[schemars(pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"))]
    pub name: String,
}

/// What the hub has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetStatus {
    /// ClusterSetEmpty for a set, and Bound for a binding.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

/// The set that is bound.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "cluster.open-cluster-management.io",
    version = "v1beta2",
    kind = "ManagedClusterSetBinding",
    doc = "Says that a namespace may use a set.",
    namespaced,
    shortname = "mclsetbinding",
    shortname = "mclsetbindings",
    status = "SetStatus",
    printcolumn(
        name = "Bound",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Bound")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct ManagedClusterSetBindingSpec {
    /// The set's name, which is also the binding's.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 253))]
    pub cluster_set: String,
}
