use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::is_default;
use crate::hash;

/// Which clusters to choose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "(self.placementType == 'PickN') == has(self.numberOfClusters)",
        "message": "PickN needs numberOfClusters, and no other placementType takes it",
    },
    {
        "rule": "self.placementType == 'PickFixed' || !has(self.clusterNames) || size(self.clusterNames) == 0",
        "message": "only PickFixed takes clusterNames",
    },
    {
        "rule": "self.placementType != 'PickFixed' || \
                 !has(self.affinity) && (!has(self.tolerations) || size(self.tolerations) == 0)",
        "message": "PickFixed takes neither affinity nor tolerations",
    },
    {
        "rule": "self.placementType == 'PickN' || \
                 !has(self.topologySpreadConstraints) || size(self.topologySpreadConstraints) == 0",
        "message": "only PickN takes topologySpreadConstraints",
    },
    {
        "rule": "self.placementType == 'PickN' || \
                 size(self.?affinity.?clusterAffinity.?preferredDuringSchedulingIgnoredDuringExecution.orValue([])) == 0",
        "message": "only PickN takes preferred affinity",
    },
]))]
pub struct Policy {
    pub placement_type: PlacementType,
    /// The clusters, for PickFixed.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(
        length(max = 100),
        inner(length(min = 1, max = 63), pattern(r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")),
        extend("x-kubernetes-list-type" = "set")
    )]
    pub cluster_names: Vec<String>,
    /// How many clusters, for PickN.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1_000_000))]
    pub number_of_clusters: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub affinity: Affinity,
    /// How evenly PickN spreads its choice over the values of cluster labels.
    #[serde(skip_serializing_if = "is_default")]
    pub topology_spread_constraints: Vec<SpreadConstraint>,
    /// The taints that do not keep this placement away.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 100))]
    pub tolerations: Vec<Toleration>,
}

impl Policy {
    /// Identifies the policy. N is left out, so that scaling keeps the clusters already chosen.
    pub fn hash(&self) -> String {
        hash::of_json(&Self { number_of_clusters: None, ..self.clone() })
    }

    /// The terms of which a cluster must meet one. None admits every cluster.
    pub fn required_terms(&self) -> &[ClusterTerm] {
        &self.affinity.cluster_affinity.required.cluster_selector_terms
    }

    pub fn preferred_terms(&self) -> &[PreferredTerm] {
        &self.affinity.cluster_affinity.preferred
    }

    /// Required and preferred terms alike.
    pub fn terms(&self) -> impl Iterator<Item = &ClusterTerm> {
        self.required_terms().iter().chain(self.preferred_terms().iter().map(|term| &term.preference))
    }
}

/// PickAll takes every cluster that fits, PickN the best few, and PickFixed the named ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PlacementType {
    #[default]
    PickAll,
    PickN,
    PickFixed,
}

/// What draws a placement to clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Affinity {
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster_affinity: ClusterAffinity,
}

/// Demands and wishes. Both count when a cluster is chosen; one that stops matching later is kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClusterAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution", skip_serializing_if = "is_default")]
    pub required: RequiredTerms,
    /// Wishes, for PickN. The clusters with the greatest sum of weights win.
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution", skip_serializing_if = "is_default")]
    #[schemars(length(max = 100))]
    pub preferred: Vec<PreferredTerm>,
}

/// Demands on a cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequiredTerms {
    /// A cluster must meet one of these. An empty list admits all.
    #[schemars(length(max = 10))]
    pub cluster_selector_terms: Vec<ClusterTerm>,
}

/// A wish and its weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PreferredTerm {
    /// Added to the score of each cluster that matches.
    #[schemars(range(min = -100, max = 100))]
    pub weight: i64,
    pub preference: ClusterTerm,
}

/// A description of clusters. All its parts must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterTerm {
    #[serde(skip_serializing_if = "is_default")]
    pub label_selector: Option<LabelSelector>,
    #[serde(skip_serializing_if = "is_default")]
    pub property_selector: Option<PropertySelector>,
    #[serde(skip_serializing_if = "is_default")]
    pub property_sorter: Option<PropertySorter>,
}

/// Demands on a cluster's numeric properties.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PropertySelector {
    /// All must hold.
    pub match_expressions: Vec<PropertyRequirement>,
}

/// A comparison of one property with a quantity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PropertyRequirement {
    /// The property.
    pub name: String,
    /// Gt, Ge, Eq, Ne, Lt or Le.
    pub operator: String,
    /// Exactly one quantity.
    pub values: Vec<String>,
}

/// Scales a wish's weight by a property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PropertySorter {
    /// The property.
    pub name: String,
    pub sort_order: SortOrder,
}

/// Ascending favours small values, Descending large ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SortOrder {
    Ascending,
    Descending,
}

/// An even spread over the values of one label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpreadConstraint {
    /// The label.
    pub topology_key: String,
    /// How many more clusters one value may have than another.
    #[serde(default = "default_max_skew")]
    #[schemars(range(min = 1))]
    pub max_skew: i64,
    #[serde(default)]
    pub when_unsatisfiable: WhenUnsatisfiable,
}

fn default_max_skew() -> i64 {
    1
}

/// Whether a cluster that would break the spread is refused or merely a last choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum WhenUnsatisfiable {
    #[default]
    DoNotSchedule,
    ScheduleAnyway,
}

/// Lets a placement onto clusters with a matching taint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "self.operator != 'Exists' || !has(self.value) || size(self.value) == 0",
        "message": "a toleration with the operator Exists takes no value",
    },
    {
        "rule": "self.operator == 'Exists' || has(self.key) && size(self.key) > 0",
        "message": "a toleration without a key needs the operator Exists",
    },
]))]
pub struct Toleration {
    /// The taint's key. Empty matches every taint.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 316))]
    pub key: String,
    pub operator: TolerationOperator,
    /// The taint's value, for Equal.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 1024))]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub effect: Option<TolerationEffect>,
}

/// Equal matches key and value, Exists the key alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum TolerationOperator {
    #[default]
    Equal,
    Exists,
}

/// NoSchedule stands for each effect that a cluster's taint can have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum TolerationEffect {
    NoSchedule,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn hash(policy: serde_json::Value) -> String {
        serde_json::from_value::<Policy>(policy).unwrap().hash()
    }

    #[test]
    fn the_hash_is_a_stored_format() {
        let required = json!({"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"env": "prod"}}}]});
        let policy = json!({
            "placementType": "PickN",
            "numberOfClusters": 2,
            "affinity": {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
            "tolerations": [{"key": "gpu"}],
        });
        let text = r#"{"affinity":{"clusterAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"clusterSelectorTerms":[{"labelSelector":{"matchLabels":{"env":"prod"}}}]}}},"placementType":"PickN","tolerations":[{"key":"gpu","operator":"Equal"}]}"#;
        assert_eq!(hash(policy), hash::of_bytes(text.as_bytes()));
    }

    #[test]
    fn spelling_out_defaults_keeps_the_hash() {
        assert_eq!(
            hash(json!({})),
            hash(json!({"placementType": "PickAll", "affinity": {}, "tolerations": []}))
        );
    }
}
