//! What scheduling reads of a cluster.

use std::collections::BTreeMap;

use hub_core::api::cluster::{ManagedClusterStatus, Taint};
use hub_core::quantity::Amount;
use hub_core::records::{Cluster, Labels, labels_of};
use hub_core::{Object, Record, Refusal};
use serde::de::IgnoredAny;

const RESOURCE_PREFIX: &str = "resources.kubernetes-fleet.io/";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub labels: Labels,
    /// In billionths. One that is not a quantity is left out, which costs only this cluster.
    pub properties: BTreeMap<String, i128>,
    /// Without the taints for ill health, so that tolerating everything does not pick dead clusters.
    pub taints: Vec<Taint>,
    pub why_offline: Option<&'static str>,
}

impl Record for Member {
    /// A cluster that cannot be read is offline. It keeps its labels, and so its placements.
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (Ok(cluster), Ok((IgnoredAny, status))) = (Cluster::read(object), object.spec_and_status())
        else {
            return Ok(Self {
                labels: labels_of(object),
                why_offline: Some("it cannot be read"),
                ..Self::default()
            });
        };
        Ok(Self {
            why_offline: cluster.why_offline(),
            properties: properties(status),
            taints: cluster.spec.taints.into_iter().filter(|taint| !taint.reflects_health()).collect(),
            labels: cluster.labels,
        })
    }
}

fn properties(status: ManagedClusterStatus) -> BTreeMap<String, i128> {
    let claims = status.cluster_claims.into_iter().map(|claim| (claim.name, claim.value));
    let resources = [("total", status.capacity), ("allocatable", status.allocatable)].into_iter().flat_map(
        |(part, sums)| {
            sums.into_iter()
                .map(move |(resource, sum)| (format!("{RESOURCE_PREFIX}{part}-{resource}"), sum.0))
        },
    );
    claims.chain(resources).filter_map(|(name, text)| Some((name, Amount::parse(&text)?.nanos()))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn claims_and_resources_are_properties_and_an_unparsable_one_is_only_missing() {
        let claims = json!([{"name": "cost", "value": "0.5"}, {"name": "region", "value": "north"}]);
        let status = json!({"clusterClaims": claims, "allocatable": {"ephemeral-storage": "1k"}});
        let object =
            serde_json::from_value(json!({"metadata": {"name": "a"}, "spec": {}, "status": status})).unwrap();
        let storage = format!("{RESOURCE_PREFIX}allocatable-ephemeral-storage");
        let expected = [("cost".to_owned(), 500_000_000), (storage, 1_000_000_000_000)];
        assert_eq!(Member::read(&object).unwrap().properties, expected.into());
    }
}
