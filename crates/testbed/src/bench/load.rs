//! What the benchmark places: for each placement, a Namespace and a 1 KiB ConfigMap.

use serde_json::{Value, json};

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

pub fn config_map(name: &str, version: char) -> Value {
    let data = json!({"payload": version.to_string().repeat(1024)});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": name, "name": "settings"}, "data": data})
}

/// To every member, with the default strategy.
pub fn placement(name: &str) -> Value {
    json!({
        "apiVersion": "placement.kubernetes-fleet.io/v1beta1",
        "kind": "ClusterResourcePlacement",
        "metadata": {"name": name},
        "spec": {"resourceSelectors": [{"group": "", "version": "v1", "kind": "Namespace", "name": name}]},
    })
}

/// The least that delivers the same objects.
pub fn bare_work(name: &str) -> Value {
    json!({
        "apiVersion": "work.open-cluster-management.io/v1",
        "kind": "ManifestWork",
        "metadata": {"name": format!("floor-{name}")},
        "spec": {"workload": {"manifests": [namespace(name), config_map(name, 'a')]}},
    })
}
