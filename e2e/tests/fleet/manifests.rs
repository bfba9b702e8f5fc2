//! Small objects for tests to apply.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::membership::{CLUSTER_LABEL, SIGNER, agent_user, cluster_group};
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

/// An aggregated API that never answers. Its Service does not exist, so the API server has nowhere to connect to.
pub fn silent_api(group: &str) -> Value {
    let nowhere = json!({"namespace": "default", "name": "absent"});
    let spec = json!({"group": group, "version": "v1", "service": nowhere, "groupPriorityMinimum": 1, "versionPriority": 1});
    json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": format!("v1.{group}")}, "spec": spec})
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

/// The CRD of ClusterProperty, with any content.
pub fn property_crd() -> Value {
    let mut crd = widget_crd();
    crd["metadata"] = json!({"name": "clusterproperties.about.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}});
    (crd["spec"]["group"], crd["spec"]["scope"]) = (json!("about.k8s.io"), json!("Cluster"));
    crd["spec"]["names"] = json!({"kind": "ClusterProperty", "plural": "clusterproperties"});
    crd
}

/// `object`, in another namespace.
pub fn within(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = json!(namespace);
    object
}

/// A work's spec with these settings for every object of one resource.
pub fn configuring(group: &str, resource: &str, mut config: Value) -> Value {
    config["resourceIdentifier"] =
        json!({"group": group, "resource": resource, "namespace": "*", "name": "*"});
    json!({"manifestConfigs": [config]})
}

pub fn secret(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "default", "name": name}, "stringData": {"key": value}})
}

pub fn pod(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": name}, "spec": pod_template("app:1")["spec"]})
}

pub fn addon(cluster: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "addon.open-cluster-management.io/v1alpha1", "kind": "ManagedClusterAddOn", "metadata": {"namespace": cluster, "name": name}, "spec": spec})
}

pub fn lease(namespace: &str, name: &str, renewed: hub_core::Timestamp) -> Value {
    let spec = json!({"renewTime": format!("{renewed:.6}")});
    json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

pub fn cluster_set(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "cluster.open-cluster-management.io/v1beta2", "kind": "ManagedClusterSet", "metadata": {"name": name}, "spec": spec})
}

pub fn set_binding(name: &str, set: &str) -> Value {
    let metadata = json!({"namespace": "default", "name": name});
    json!({"apiVersion": "cluster.open-cluster-management.io/v1beta2", "kind": "ManagedClusterSetBinding", "metadata": metadata, "spec": {"clusterSet": set}})
}

/// A request under the label of one cluster, for the identity of an agent of `subject`.
pub fn request(name: &str, label: &str, subject: &str) -> anyhow::Result<Value> {
    let pem = testbed::signing_request(&agent_user(subject, "x"), &cluster_group(subject))?;
    let spec = json!({"request": STANDARD.encode(pem), "signerName": SIGNER, "usages": ["client auth"]});
    Ok(
        json!({"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": name, "labels": {CLUSTER_LABEL: label}}, "spec": spec}),
    )
}

/// A Job named `once`, with the null time that Go programs write into templates.
pub fn job(namespace: &str) -> Value {
    let mut template = pod_template("app:1");
    (template["spec"]["restartPolicy"], template["metadata"]) =
        (json!("Never"), json!({"creationTimestamp": null}));
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"namespace": namespace, "name": "once"}, "spec": {"template": template}})
}

/// An object of the placement API, named as `name` or `namespace/name`.
pub fn fleet_object(kind: &str, name: &str, spec: Value) -> Value {
    let metadata = name.split_once('/').map_or_else(
        || json!({"name": name}),
        |(namespace, name)| json!({"namespace": namespace, "name": name}),
    );
    json!({"apiVersion": "placement.kubernetes-fleet.io/v1beta1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// A ResourceOverride that replaces a path of a ConfigMap on every cluster.
pub fn replacing(name: &str, config_map: &str, path: &str, value: &str) -> Value {
    let rule = json!({"clusterSelector": {"clusterSelectorTerms": []}, "jsonPatchOverrides": [{"op": "replace", "path": path, "value": value}]});
    fleet_object(
        "ResourceOverride",
        name,
        json!({"resourceSelectors": [selector("ConfigMap", config_map)], "policy": {"overrideRules": [rule]}}),
    )
}

/// A placement's spec with these settings, for the cluster `a` alone.
pub fn applying_on_a(settings: Value) -> Value {
    json!({"policy": pick_fixed(&["a"]), "strategy": {"applyStrategy": settings}})
}
