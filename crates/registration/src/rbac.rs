//! The rights of a cluster's agents, under the names that Open Cluster Management gives them.

use hub_core::Key;
use hub_core::api::work::CLEANUP_FINALIZER;
use hub_core::membership::{self, REGISTER_GROUP};
use serde_json::{Value, json};

const PREFIX: &str = "open-cluster-management:managedcluster";
const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";
const WORK_GROUP: &str = "work.open-cluster-management.io";
const ADDON_GROUP: &str = "addon.open-cluster-management.io";

/// A role or a binding as it should be.
pub struct Grant {
    pub key: Key,
    /// Empty for the shared roles.
    pub cluster: String,
    /// `rules`, or `roleRef` and `subjects`, exactly as the API server returns them.
    pub content: Value,
    pub finalizer: Option<&'static str>,
}

pub fn shared_roles() -> [Grant; 2] {
    let registration = [
        rule(&["coordination.k8s.io"], "leases", &["get", "list", "watch", "update"]),
        rule(&[ADDON_GROUP], "managedclusteraddons", &["get", "list", "watch"]),
        rule(&[ADDON_GROUP], "managedclusteraddons/status", &["patch", "update"]),
        rule(&["events.k8s.io"], "events", &["create"]),
    ];
    let work = [
        rule(&[WORK_GROUP], "manifestworks", &["get", "list", "watch", "update", "patch"]),
        rule(&[WORK_GROUP], "manifestworks/status", &["patch", "update"]),
        rule(&["", "events.k8s.io"], "events", &["create", "patch", "update"]),
    ];
    [role("registration", "", &registration), role("work", "", &work)]
}

pub fn accepted_role(cluster: &str) -> Grant {
    let rules = [
        rule(&["certificates.k8s.io"], "certificatesigningrequests", &["create", "get", "list", "watch"]),
        rule(&[REGISTER_GROUP], "managedclusters/clientcertificates", &["renew"]),
        only(cluster, rule(&[CLUSTER_GROUP], "managedclusters", &["get", "list", "update", "watch"])),
        only(cluster, rule(&[CLUSTER_GROUP], "managedclusters/status", &["patch", "update"])),
    ];
    own_role(cluster, &rules)
}

/// Enough to see that it was denied, and to notice being accepted again.
pub fn denied_role(cluster: &str) -> Grant {
    own_role(cluster, &[only(cluster, rule(&[CLUSTER_GROUP], "managedclusters", &["get", "list", "watch"]))])
}

pub fn cluster_binding(cluster: &str) -> Grant {
    binding(Key::named(&format!("{PREFIX}:{cluster}")), cluster, cluster)
}

pub fn registration_binding(cluster: &str) -> Grant {
    binding(Key::within(cluster, &format!("{PREFIX}:{cluster}:registration")), cluster, "registration")
}

/// A binding that is being deleted still authorises. Its finalizer keeps it until the works are gone.
pub fn work_binding(cluster: &str) -> Grant {
    let binding = binding(Key::within(cluster, &format!("{PREFIX}:{cluster}:work")), cluster, "work");
    Grant { finalizer: Some(CLEANUP_FINALIZER), ..binding }
}

/// A cluster that predates the policy against its name must not be able to overwrite or delete a shared role.
fn own_role(cluster: &str, rules: &[Value]) -> Grant {
    let suffix =
        if membership::is_shared_name(cluster) { format!("{cluster}:refused") } else { cluster.to_owned() };
    role(&suffix, cluster, rules)
}

fn role(suffix: &str, cluster: &str, rules: &[Value]) -> Grant {
    let key = Key::named(&format!("{PREFIX}:{suffix}"));
    Grant { key, cluster: cluster.to_owned(), content: json!({"rules": rules}), finalizer: None }
}

fn binding(key: Key, cluster: &str, role_suffix: &str) -> Grant {
    // The second group is the one that stock agents have when they authenticate through AWS.
    let subjects = [membership::cluster_group(cluster), format!("open-cluster-management:{cluster}")]
        .map(|group| json!({"apiGroup": RBAC_GROUP, "kind": "Group", "name": group}));
    let role =
        json!({"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": format!("{PREFIX}:{role_suffix}")});
    Grant {
        key,
        cluster: cluster.to_owned(),
        content: json!({"roleRef": role, "subjects": subjects}),
        finalizer: None,
    }
}

fn rule(groups: &[&str], resource: &str, verbs: &[&str]) -> Value {
    json!({"apiGroups": groups, "resources": [resource], "verbs": verbs})
}

fn only(name: &str, mut rule: Value) -> Value {
    rule["resourceNames"] = json!([name]);
    rule
}
