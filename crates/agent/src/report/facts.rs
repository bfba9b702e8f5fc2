//! What the member has: its nodes' resources, and its claims.

use std::collections::BTreeMap;

use hub_core::api::cluster::{AGENT_CLAIM, Claim, ClusterClaimSpec};
use hub_core::{Object, Record, Refusal, VERSION};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::Deserialize;

use crate::quantity::Amount;

const LOCAL_CLAIM_LABEL: &str = "open-cluster-management.io/spoke-only";
/// These come first and are never cut.
const RESERVED_CLAIMS: [&str; 5] = [
    AGENT_CLAIM,
    "id.k8s.io",
    "kubeversion.open-cluster-management.io",
    "platform.open-cluster-management.io",
    "product.open-cluster-management.io",
];
const OTHER_CLAIMS_LISTED: usize = 20;

pub type Resources = BTreeMap<String, Quantity>;

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Node {
    spec: NodeSpec,
    status: NodeStatus,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
struct NodeSpec {
    unschedulable: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
struct NodeStatus {
    capacity: Resources,
    allocatable: Resources,
}

impl Record for Node {
    fn read(object: &Object) -> Result<Self, Refusal> {
        object.parse()
    }
}

pub fn capacity(nodes: &[&Node]) -> Resources {
    total(nodes.iter().map(|node| &node.status.capacity))
}

pub fn allocatable(nodes: &[&Node]) -> Resources {
    total(nodes.iter().filter(|node| !node.spec.unschedulable).map(|node| &node.status.allocatable))
}

fn total<'a>(lists: impl Iterator<Item = &'a Resources>) -> Resources {
    let mut sums: BTreeMap<&String, Amount> = BTreeMap::new();
    for (name, Quantity(text)) in lists.flatten() {
        let sum = sums.entry(name).or_default();
        *sum = sum.plus(Amount::parse(text).unwrap_or_default());
    }
    sums.into_iter().map(|(name, sum)| (name.clone(), Quantity(sum.to_string()))).collect()
}

/// A ClusterClaim. None is one that is not for the hub.
#[derive(PartialEq)]
pub struct LocalClaim(pub Option<Claim>);

impl Record for LocalClaim {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Body {
            #[serde(default)]
            spec: ClusterClaimSpec,
        }
        let claim = Claim { name: object.name().to_owned(), value: object.parse::<Body>()?.spec.value };
        Ok(Self(object.label(LOCAL_CLAIM_LABEL).is_none().then_some(claim)))
    }
}

/// The claims to report: the agent's own, and the member's.
pub fn claims(mut stated: Vec<Claim>) -> Vec<Claim> {
    stated.retain(|claim| claim.name != AGENT_CLAIM);
    stated.push(Claim { name: AGENT_CLAIM.to_owned(), value: VERSION.to_owned() });
    stated.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let (reserved, others): (Vec<_>, Vec<_>) =
        stated.into_iter().partition(|claim| RESERVED_CLAIMS.contains(&&*claim.name));
    reserved.into_iter().chain(others.into_iter().take(OTHER_CLAIMS_LISTED)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cordoned_node_has_capacity_but_nothing_allocatable() {
        let node = |cordoned| {
            let status = json!({"capacity": {"cpu": "4"}, "allocatable": {"cpu": "3500m"}});
            serde_json::from_value::<Node>(json!({"spec": {"unschedulable": cordoned}, "status": status}))
                .unwrap()
        };
        let nodes = [&node(true), &node(false)];
        assert_eq!(
            (capacity(&nodes)["cpu"].0.as_str(), allocatable(&nodes)["cpu"].0.as_str()),
            ("8", "3500m")
        );
    }

    #[test]
    fn reserved_claims_come_first_and_survive_the_cut() {
        let names =
            (0..30).map(|n| format!("a{n:02}")).chain(["id.k8s.io".to_owned(), AGENT_CLAIM.to_owned()]);
        let reported = claims(names.map(|name| Claim { name, value: "forged".to_owned() }).collect());
        assert_eq!(reported.len(), 22);
        assert_eq!([&reported[0].value, &reported[1].name, &reported[2].name], [VERSION, "id.k8s.io", "a00"]);
    }
}
