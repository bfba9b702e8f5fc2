//! What is never placed, and in which order the rest goes.

use std::collections::BTreeMap;

use hub_core::api::placement::ObjectRef;
use hub_core::membership::{CLUSTER_LABEL, RESERVED_PREFIXES};
use hub_core::{Object, Record, Refusal};
use kube::core::ApiResource;
use serde_json::Value;

/// Part of each revision's hash, and so a stored format.
const KIND_ORDER: [&str; 32] = [
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// What is known of every object on the hub, selected or not.
#[derive(Debug, Default, PartialEq)]
pub struct Sighting {
    pub labels: BTreeMap<String, String>,
    pub has_owner: bool,
}

impl Record for Sighting {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self {
            labels: object.metadata.labels.clone().unwrap_or_default(),
            has_owner: object.metadata.owner_references.as_ref().is_some_and(|owners| !owners.is_empty()),
        })
    }

    fn parent(object: &Object) -> Option<hub_core::Key> {
        object.metadata.namespace.as_deref().map(hub_core::Key::named)
    }
}

/// Kinds that steer the fleet. Envelopes and one policy are in such groups, but are made to be placed.
pub fn is_fleets_own(kind: &ApiResource) -> bool {
    let under = |domain: &str| {
        kind.group.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("placement.kubernetes-fleet.io", "ClusterResourceEnvelope" | "ResourceEnvelope") => false,
        ("fleethub.dev", "ControllerManagerConfig") => false,
        ("fleet.azure.com", _) | ("multicluster.x-k8s.io", "ClusterProfile" | "Work") => true,
        _ => ["kubernetes-fleet.io", "open-cluster-management.io", "fleethub.dev"].into_iter().any(under),
    }
}

/// Kinds that describe the hub itself.
pub fn is_hub_only(kind: &ApiResource) -> bool {
    matches!(
        (kind.group.as_str(), kind.kind.as_str()),
        ("", "Event" | "Pod" | "Node")
            | ("events.k8s.io" | "coordination.k8s.io" | "metrics.k8s.io", _)
            | (
                "networking.fleet.azure.com",
                "ServiceImport" | "TrafficManagerProfile" | "TrafficManagerBackend"
            )
    )
}

/// Objects that each cluster makes for itself, as far as their metadata shows it.
pub fn is_made_by_cluster(kind: &ApiResource, name: &str, sighting: &Sighting) -> bool {
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "ConfigMap") => name == "kube-root-ca.crt",
        ("", "ServiceAccount") => name == "default",
        ("", "Endpoints") => sighting.labels.contains_key("endpoints.kubernetes.io/managed-by"),
        ("apps", "ReplicaSet" | "ControllerRevision") => sighting.has_owner,
        ("discovery.k8s.io", "EndpointSlice") => {
            sighting.labels.contains_key("endpointslice.kubernetes.io/managed-by")
        }
        _ => false,
    }
}

/// A token of the hub's own ServiceAccount. Only the body shows it.
pub fn is_hub_credential(kind: &ApiResource, body: &Value) -> bool {
    kind.group.is_empty() && kind.kind == "Secret" && body["type"] == "kubernetes.io/service-account-token"
}

/// Whose namespace this is, if its content must not be placed.
pub fn reserved_for(
    namespace: &str,
    labels: &BTreeMap<String, String>,
    hub_namespace: &str,
) -> Option<&'static str> {
    if labels.contains_key(CLUSTER_LABEL) {
        return Some("a member cluster");
    }
    let system = RESERVED_PREFIXES.iter().chain(&["fleet-"]).any(|prefix| namespace.starts_with(prefix));
    (system || namespace == "default" || namespace == hub_namespace).then_some("the system")
}

/// A total order in which what is needed comes before what needs it.
pub fn sort_key(object: &ObjectRef) -> impl Ord + use<> {
    let rank = KIND_ORDER.iter().position(|kind| *kind == object.kind).unwrap_or(KIND_ORDER.len());
    let ObjectRef { group, version, kind, namespace, name, .. } = object;
    (rank, format!("{group}/{version}, Kind={kind}"), format!("{namespace}/{name}"))
}

#[cfg(test)]
mod tests {
    use kube::core::GroupVersionKind;
    use serde_json::json;

    use super::*;

    fn kind(group: &str, kind: &str) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind))
    }

    #[test]
    fn the_fleets_own_kinds_stay_on_the_hub() {
        assert!(is_fleets_own(&kind("work.open-cluster-management.io", "ManifestWork")));
        assert!(is_fleets_own(&kind("placement.kubernetes-fleet.io", "ClusterResourceBinding")));
        assert!(!is_fleets_own(&kind("not-fleethub.dev", "Pod")));
    }

    #[test]
    fn only_an_owned_replica_set_is_left_out() {
        let replica_set = kind("apps", "ReplicaSet");
        assert!(is_made_by_cluster(
            &replica_set,
            "web",
            &Sighting { has_owner: true, ..Sighting::default() }
        ));
        assert!(!is_made_by_cluster(&replica_set, "web", &Sighting::default()));
    }

    #[test]
    fn system_and_member_namespaces_are_reserved() {
        let reserved = |name| reserved_for(name, &BTreeMap::new(), "hub").is_some();
        assert!(
            ["default", "kube-system", "fleet-x", "open-cluster-management-hub", "hub"]
                .into_iter()
                .all(reserved)
        );
        assert!(!["app", "kubernetes", "fleeting"].into_iter().any(reserved));
        assert!(reserved_for("c1", &[(CLUSTER_LABEL.to_owned(), "c1".to_owned())].into(), "hub").is_some());
    }

    #[test]
    fn the_order_is_by_kind_then_by_name() {
        let objects = [
            ("x/v1", "Widget", "a"),
            ("apps/v1", "Deployment", "a"),
            ("v1", "ConfigMap", "b"),
            ("v1", "ConfigMap", "a"),
            ("v1", "Namespace", "z"),
        ];
        let mut objects = objects.map(|(version, kind, name)| {
            ObjectRef::of(&json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}}))
        });
        objects.sort_by_key(sort_key);
        assert_eq!(
            objects.map(|object| object.to_string()),
            ["Namespace z", "ConfigMap a", "ConfigMap b", "Deployment a", "Widget a"]
        );
    }
}
