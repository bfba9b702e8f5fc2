//! What the benchmark places: for each placement, a Namespace and a 1 KiB ConfigMap.

use serde_json::{Value, json};

use crate::manifests::{deployment, namespace};

pub fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}-{number}")).collect()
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

pub fn placement_on_some(name: &str, clusters: usize) -> Value {
    let mut placement = placement(name);
    placement["spec"]["policy"] = json!({"placementType": "PickN", "numberOfClusters": clusters});
    placement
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

/// A work with a Namespace, the ConfigMap, a Service, and a Deployment whose status is fed back.
pub fn application(cluster: &str, name: &str) -> Value {
    let (metadata, labels) = (json!({"namespace": name, "name": "web"}), json!({"app": "web"}));
    let manifests = [
        namespace(name),
        config_map(name, 'a'),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"selector": labels, "ports": [{"port": 80}]}}),
        deployment(name, "app:1"),
    ];
    let deployment = json!({"group": "apps", "resource": "deployments", "namespace": name, "name": "web"});
    json!({
        "apiVersion": "work.open-cluster-management.io/v1",
        "kind": "ManifestWork",
        "metadata": {"namespace": cluster, "name": name},
        "spec": {
            "workload": {"manifests": manifests},
            "manifestConfigs": [{"resourceIdentifier": deployment, "feedbackRules": [{"type": "WellKnownStatus"}]}],
        },
    })
}
