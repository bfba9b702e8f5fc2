//! The resources of the member's nodes.

use std::collections::BTreeMap;

use hub_core::{Object, Record, Refusal};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::Deserialize;

use hub_core::quantity::Amount;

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

impl Node {
    pub fn takes_pods(&self) -> bool {
        !self.spec.unschedulable
    }
}

/// Other tools add keys of their own to the `stored` capacity, and those stay.
pub fn capacity(stored: &Resources, nodes: &[&Node]) -> Resources {
    stored.clone().into_iter().chain(total(nodes.iter().map(|node| &node.status.capacity))).collect()
}

pub fn allocatable(nodes: &[&Node]) -> Resources {
    total(nodes.iter().filter(|node| node.takes_pods()).map(|node| &node.status.allocatable))
}

fn total<'a>(lists: impl Iterator<Item = &'a Resources>) -> Resources {
    let mut sums: BTreeMap<&String, Amount> = BTreeMap::new();
    for (name, Quantity(text)) in lists.flatten() {
        let sum = sums.entry(name).or_default();
        *sum = sum.plus(Amount::parse(text).unwrap_or_default());
    }
    sums.into_iter().map(|(name, sum)| (name.clone(), Quantity(sum.to_string()))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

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
            (capacity(&Resources::new(), &nodes)["cpu"].0.as_str(), allocatable(&nodes)["cpu"].0.as_str()),
            ("8", "3500m")
        );
    }

    #[test]
    fn capacity_keys_that_others_added_are_kept() {
        let stored = |pairs: Value| serde_json::from_value::<Resources>(pairs).unwrap();
        let node = serde_json::from_value(json!({"status": {"capacity": {"cpu": "4"}}})).unwrap();
        assert_eq!(
            json!(capacity(&stored(json!({"cpu": "1", "socket": "2"})), &[&node])),
            json!({"cpu": "4", "socket": "2"})
        );
    }
}
