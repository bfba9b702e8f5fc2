//! What the member's pods have requested. A few numbers are kept of each, and no pod.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use hub_core::{Object, Result};
use kube_runtime::watcher::Event;
use serde::Deserialize;

use super::nodes::Resources;
use hub_core::quantity::Amount;

pub const RESOURCES: [&str; 2] = ["cpu", "memory"];

/// In thousandths, in the order of [`RESOURCES`].
type Requests = [u64; 2];
/// By the hash of a pod's key: the hash of its node's name, and its requests.
type Pods = HashMap<u64, (u64, Requests)>;

#[derive(Default)]
pub struct Usage {
    /// None until a whole list has arrived.
    pods: Option<Pods>,
    listing: Pods,
    hasher: RandomState,
}

impl Usage {
    pub fn observe(&mut self, event: Result<Event<Object>>) {
        let (pods, object, exists) = match event {
            Ok(Event::Init) => return self.listing.clear(),
            Ok(Event::InitDone) => return self.pods = Some(std::mem::take(&mut self.listing)),
            Ok(Event::InitApply(object)) => (&mut self.listing, object, true),
            Ok(Event::Apply(object)) => (self.pods.get_or_insert_default(), object, true),
            Ok(Event::Delete(object)) => (self.pods.get_or_insert_default(), object, false),
            Err(_) => return,
        };
        let key = self.hasher.hash_one(object.key());
        match object.parse::<Pod>().ok().filter(|pod| exists && pod.holds_resources()) {
            Some(Pod { spec, .. }) => pods.insert(
                key,
                (self.hasher.hash_one(spec.node_name.as_str()), RESOURCES.map(|name| spec.request(name))),
            ),
            None => pods.remove(&key),
        };
    }

    /// The requests of all pods on these nodes, in the order of [`RESOURCES`].
    pub fn on<'a>(&self, nodes: impl Iterator<Item = &'a str>) -> Option<[u128; 2]> {
        let nodes: HashSet<u64> = nodes.map(|name| self.hasher.hash_one(name)).collect();
        let counted = self.pods.as_ref()?.values().filter(|(node, _)| nodes.contains(node));
        Some(counted.fold([0, 0], |[cpu, memory], (_, more)| {
            [cpu + u128::from(more[0]), memory + u128::from(more[1])]
        }))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pod {
    spec: PodSpec,
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodStatus {
    phase: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    node_name: String,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    resources: Requirements,
    overhead: Resources,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    resources: Requirements,
    restart_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirements {
    requests: Resources,
}

impl Pod {
    fn holds_resources(&self) -> bool {
        !self.spec.node_name.is_empty() && !["Succeeded", "Failed"].contains(&self.status.phase.as_str())
    }
}

impl PodSpec {
    /// As the scheduler counts it: sidecars run beside all that follows them, other init containers alone.
    fn request(&self, resource: &str) -> u64 {
        let of = |list: &Resources| {
            let amount = list.get(resource).and_then(|quantity| Amount::parse(&quantity.0));
            amount.map(|amount| u64::try_from(amount.millis()).unwrap_or(u64::MAX))
        };
        let beside = |running: u64, next: &Container| {
            running.saturating_add(of(&next.resources.requests).unwrap_or(0))
        };
        let (mut sidecars, mut peak) = (0, 0);
        for container in &self.init_containers {
            peak = peak.max(beside(sidecars, container));
            if container.restart_policy == "Always" {
                sidecars = beside(sidecars, container);
            }
        }
        let containers = self.containers.iter().fold(sidecars, beside).max(peak);
        of(&self.resources.requests).unwrap_or(containers).saturating_add(of(&self.overhead).unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn asks(cpu: &str, restart_policy: &str) -> Value {
        json!({"resources": {"requests": {"cpu": cpu}}, "restartPolicy": restart_policy})
    }

    fn pod(name: &str, node: &str, phase: &str) -> Object {
        let spec = json!({"nodeName": node, "containers": [asks("1", "")]});
        serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec, "status": {"phase": phase}}))
            .unwrap()
    }

    #[test]
    fn init_containers_sidecars_and_overhead_count_as_for_the_scheduler() {
        let request = |init: &str| {
            let spec = json!({
                "initContainers": [asks("100m", "Always"), asks(init, "")],
                "containers": [asks("1", ""), asks("500m", "")],
                "overhead": {"cpu": "10m"},
            });
            serde_json::from_value::<PodSpec>(spec).unwrap().request("cpu")
        };
        assert_eq!([request("1"), request("2")], [1610, 2110]);
    }

    #[test]
    fn only_live_pods_on_the_named_nodes_count_and_only_after_a_whole_list() {
        let mut usage = Usage::default();
        for each in [
            pod("a", "n", "Running"),
            pod("b", "n", "Succeeded"),
            pod("c", "", "Pending"),
            pod("d", "off", "Running"),
        ] {
            usage.observe(Ok(Event::InitApply(each)));
        }
        assert_eq!(usage.on(["n"].into_iter()), None);
        usage.observe(Ok(Event::InitDone));
        assert_eq!(usage.on(["n"].into_iter()), Some([1000, 0]));
        usage.observe(Ok(Event::Delete(pod("a", "n", "Running"))));
        assert_eq!(usage.on(["n"].into_iter()), Some([0, 0]));
    }
}
