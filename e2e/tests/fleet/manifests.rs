//! Small objects for tests to apply.

use serde_json::{Value, json};

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

pub fn config_map(namespace: &str, name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name}, "data": {"key": value}})
}

pub fn pod_template(image: &str) -> Value {
    json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": image}]}})
}

/// A workload named `web`, of a kind in the group apps.
pub fn workload(kind: &str, namespace: &str, image: &str) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": pod_template(image)});
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"namespace": namespace, "name": "web"}, "spec": spec})
}

pub fn selector(kind: &str, name: &str) -> Value {
    json!({"group": "", "version": "v1", "kind": kind, "name": name})
}

/// A placement of the namespace of the same name, unless `spec` has selectors of its own.
pub fn placement(name: &str, mut spec: Value) -> Value {
    if spec["resourceSelectors"].is_null() {
        spec["resourceSelectors"] = json!([selector("Namespace", name)]);
    }
    json!({"apiVersion": "placement.kubernetes-fleet.io/v1", "kind": "ClusterResourcePlacement", "metadata": {"name": name}, "spec": spec})
}

pub fn pick_fixed(clusters: &[&str]) -> Value {
    json!({"placementType": "PickFixed", "clusterNames": clusters})
}

/// A policy's `affinity` that requires this label selector.
pub fn requiring(labels: Value) -> Value {
    json!({"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [{"labelSelector": labels}]}}})
}

pub fn cluster(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "cluster.open-cluster-management.io/v1", "kind": "ManagedCluster", "metadata": {"name": name}, "spec": spec})
}

/// A work for the cluster `a`.
pub fn work(name: &str, manifests: &[Value], mut spec: Value) -> Value {
    spec["workload"] = json!({"manifests": manifests});
    json!({"apiVersion": "work.open-cluster-management.io/v1", "kind": "ManifestWork", "metadata": {"namespace": "a", "name": name}, "spec": spec})
}

/// The CRD of the namespaced kind Widget, which takes any content.
pub fn widget_crd() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub fn widget(namespace: &str) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"namespace": namespace, "name": "w"}, "spec": {"size": 1}})
}
