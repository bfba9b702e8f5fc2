use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PropertySelector, PropertySorter};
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
    #[schemars(length(max = 20))]
    pub topology_spread_constraints: Vec<SpreadConstraint>,
    /// The taints that do not keep this placement away.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 100), extend("x-kubernetes-validations" = [{
        "rule": "self.all(a, self.exists_one(b, a.operator == b.operator && has(a.effect) == has(b.effect) && \
                 (has(a.key) ? a.key : '') == (has(b.key) ? b.key : '') && \
                 (has(a.value) ? a.value : '') == (has(b.value) ? b.value : '')))",
        "message": "a toleration is listed twice",
    }]))]
    pub tolerations: Vec<Toleration>,
}

impl Policy {
    /// Identifies the policy. N is left out, so that scaling keeps the clusters already chosen.
    pub fn hash(&self) -> String {
        hash::of_json(&Self { number_of_clusters: None, ..self.clone() })
    }

    /// How many clusters it wants. None for PickAll, which takes what there is.
    pub fn wanted(&self) -> Option<usize> {
        match self.placement_type {
            PlacementType::PickAll => None,
            PlacementType::PickN => {
                Some(self.number_of_clusters.and_then(|n| n.try_into().ok()).unwrap_or(0))
            }
            PlacementType::PickFixed => Some(self.cluster_names.len()),
        }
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
    #[schemars(length(max = 10), extend("x-kubernetes-validations" = [
        {"rule": "self.all(term, !has(term.propertySorter))", "message": "a required term takes no propertySorter"},
        {
            "rule": "self.all(term, !has(term.propertySelector) || term.propertySelector.matchExpressions.all(a, \
                     term.propertySelector.matchExpressions.all(b, a.name != b.name || !isQuantity(a.values[0]) || !isQuantity(b.values[0]) || \
                     (a.operator == 'Ne' ? quantity(a.values[0]).compareTo(quantity(b.values[0])) != 0 || b.operator != 'Eq' : \
                     a.operator.startsWith('L') || b.operator.startsWith('G') || b.operator == 'Ne' || \
                     quantity(a.values[0]).compareTo(quantity(b.values[0])) < (a.operator == 'Gt' || b.operator == 'Lt' ? 0 : 1)))))",
            "message": "the requirements on one property cannot all hold",
        },
    ]))]
    pub cluster_selector_terms: Vec<ClusterTerm>,
}

/// A wish and its weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "!has(self.preference.propertySelector)", "message": "a preferred term takes no propertySelector"},
]))]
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
    #[schemars(
        length(max = 316),
        pattern("^(([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$")
    )]
    pub key: String,
    pub operator: TolerationOperator,
    /// The taint's value, for Equal.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 63), pattern("^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$"))]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub effect: Option<TolerationEffect>,
}

impl Toleration {
    pub fn tolerates(&self, key: &str, value: &str) -> bool {
        match self.operator {
            TolerationOperator::Exists => self.key.is_empty() || self.key == key,
            TolerationOperator::Equal => self.key == key && self.value == value,
        }
    }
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
