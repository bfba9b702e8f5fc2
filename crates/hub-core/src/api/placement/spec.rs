use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PlacementStatus, Policy, Strategy};
use crate::api::is_default;

/// Which objects, which clusters, and how fast.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourcePlacement",
    doc = "Places objects that are stored on the hub on member clusters.",
    shortname = "crp",
    category = "fleet",
    category = "fleet-placement",
    status = "PlacementStatus",
    printcolumn(name = "Gen", type_ = "integer", json_path = ".metadata.generation"),
    printcolumn(name = "Type", type_ = "string", json_path = ".spec.policy.placementType", priority = 1)
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.policy) || !has(oldSelf.policy)",
        "message": "policy cannot be removed",
    },
    {
        "rule": "(has(self.policy) ? self.policy.placementType : 'PickAll') == \
                 (has(oldSelf.policy) ? oldSelf.policy.placementType : 'PickAll')",
        "message": "placementType cannot change, and no policy counts as PickAll",
    },
    {
        "rule": "!has(oldSelf.policy) || !has(oldSelf.policy.tolerations) || oldSelf.policy.tolerations.all(a, \
                 has(self.policy) && has(self.policy.tolerations) && self.policy.tolerations.exists(b, \
                 a.operator == b.operator && has(a.effect) == has(b.effect) && \
                 (has(a.key) ? a.key : '') == (has(b.key) ? b.key : '') && \
                 (has(a.value) ? a.value : '') == (has(b.value) ? b.value : '')))",
        "message": "tolerations can only be added",
    },
    {
        "rule": "oldSelf.?strategy.?type.orValue('') != 'External' || self.?strategy.?type.orValue('') == 'External'",
        "message": "the strategy External cannot be changed back",
    },
    {
        "rule": "self.?strategy.?reportBackStrategy.?type.orValue('') != 'Mirror' || \
                 self.strategy.reportBackStrategy.?destination.orValue('') != 'OriginalResource' || \
                 has(self.policy) && self.policy.placementType != 'PickAll' && \
                 self.policy.?numberOfClusters.orValue(0) + size(self.policy.?clusterNames.orValue([])) <= 1",
        "message": "a status can be mirrored to the original object only from one cluster",
    },
]))]
pub struct PlacementSpec {
    /// The objects to place: all that any selector reaches. No object may be reached twice.
    #[schemars(length(min = 1, max = 100), extend("x-kubernetes-validations" = [{
        "rule": "self.filter(each, each.group == '' && each.kind == 'Namespace').all(each, \
                 each.selectionScope != 'NamespaceWithResourceSelectors' || each.?name.orValue('') != '' && \
                 self.exists_one(other, other.group == '' && other.kind == 'Namespace'))",
        "message": "NamespaceWithResourceSelectors goes with one Namespace selector, by name",
    }]))]
    pub resource_selectors: Vec<ResourceSelector>,
    /// The clusters to place them on. Without a policy, all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: Policy,
    #[serde(default, skip_serializing_if = "is_default")]
    pub strategy: Strategy,
    /// How many policy snapshots, and how many resource snapshots, to keep. One in use is always kept.
    #[serde(default = "default_history_limit")]
    #[schemars(range(min = 1, max = 1000))]
    pub revision_history_limit: i64,
    #[serde(default)]
    pub status_reporting_scope: StatusReportingScope,
}

fn default_history_limit() -> i64 {
    10
}

/// Objects of one kind: by name, by labels, or with neither, all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.labelSelector) || !has(self.name) || size(self.name) == 0",
    "message": "a selector takes name or labelSelector, not both",
}]))]
pub struct ResourceSelector {
    /// The API group, empty for the core group.
    #[schemars(length(max = 253))]
    pub group: String,
    #[schemars(length(max = 63))]
    pub version: String,
    #[schemars(length(max = 63))]
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 1024))]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub label_selector: Option<LabelSelector>,
    #[serde(default)]
    pub selection_scope: SelectionScope,
}

impl ResourceSelector {
    pub fn is_namespace(&self) -> bool {
        self.group.is_empty() && self.kind == "Namespace"
    }
}

/// What comes with a selected Namespace: everything in it, nothing, or what the other selectors reach in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SelectionScope {
    #[default]
    NamespaceWithResources,
    NamespaceOnly,
    NamespaceWithResourceSelectors,
}

/// NamespaceAccessible also copies the status into the selected namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum StatusReportingScope {
    #[default]
    ClusterScopeOnly,
    NamespaceAccessible,
}
