use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ApplyType, Comparison, PlacementStatus, Policy, ReportBackType, Strategy, StrategyType, WhenToApply,
    WhenToTakeOver,
};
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
]))]
pub struct PlacementSpec {
    /// The objects to place: all that any selector reaches. No object may be reached twice.
    #[schemars(length(min = 1, max = 100))]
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

impl PlacementSpec {
    /// The settings in use that the API has and the controllers do not serve. While there are any, the
    /// placement is refused in its status and nothing moves.
    pub fn unserved_settings(&self) -> Vec<&'static str> {
        let apply = self.strategy.apply_strategy.clone().unwrap_or_default();
        let narrowed = |selector: &ResourceSelector| {
            selector.is_namespace()
                && selector.selection_scope == SelectionScope::NamespaceWithResourceSelectors
        };
        [
            (
                self.resource_selectors.iter().any(narrowed),
                "resourceSelectors[].selectionScope: NamespaceWithResourceSelectors",
            ),
            (
                self.policy.terms().any(|term| term.property_selector.is_some()),
                "policy.affinity: propertySelector",
            ),
            (
                self.policy.terms().any(|term| term.property_sorter.is_some()),
                "policy.affinity: propertySorter",
            ),
            (!self.policy.topology_spread_constraints.is_empty(), "policy.topologySpreadConstraints"),
            (self.strategy.type_ == StrategyType::External, "strategy.type: External"),
            (apply.type_ == ApplyType::ReportDiff, "strategy.applyStrategy.type: ReportDiff"),
            (
                apply.comparison_option == Comparison::FullComparison,
                "strategy.applyStrategy.comparisonOption: FullComparison",
            ),
            (
                apply.when_to_apply == WhenToApply::IfNotDrifted,
                "strategy.applyStrategy.whenToApply: IfNotDrifted",
            ),
            (apply.when_to_take_over != WhenToTakeOver::Always, "strategy.applyStrategy.whenToTakeOver"),
            (apply.allow_co_ownership, "strategy.applyStrategy.allowCoOwnership"),
            (
                self.strategy.report_back_strategy.type_ == ReportBackType::Mirror,
                "strategy.reportBackStrategy.type: Mirror",
            ),
            (
                self.status_reporting_scope == StatusReportingScope::NamespaceAccessible,
                "statusReportingScope: NamespaceAccessible",
            ),
        ]
        .into_iter()
        .filter_map(|(in_use, setting)| in_use.then_some(setting))
        .collect()
    }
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
    pub group: String,
    pub version: String,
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unserved(mut spec: serde_json::Value) -> Vec<&'static str> {
        spec["resourceSelectors"] = json!([]);
        serde_json::from_value::<PlacementSpec>(spec).unwrap().unserved_settings()
    }

    #[test]
    fn defaults_are_served_also_when_spelled_out() {
        assert!(unserved(json!({})).is_empty());
        let strategy = json!({"applyStrategy": {"whenToApply": "Always"}, "reportBackStrategy": {}});
        assert!(
            unserved(json!({"strategy": strategy, "policy": {"topologySpreadConstraints": []}})).is_empty()
        );
    }

    #[test]
    fn every_unserved_setting_is_named() {
        let named = unserved(json!({
            "policy": {"topologySpreadConstraints": [{"topologyKey": "zone"}]},
            "strategy": {"type": "External", "applyStrategy": {"type": "ReportDiff"}},
        }));
        assert_eq!(
            named,
            [
                "policy.topologySpreadConstraints",
                "strategy.type: External",
                "strategy.applyStrategy.type: ReportDiff"
            ]
        );
    }
}
