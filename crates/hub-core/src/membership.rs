//! The names that hub and agent agree on when a cluster joins.

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::core::ObjectMeta;

/// Label on everything that the hub keeps for one cluster, and on that cluster's certificate requests.
pub const CLUSTER_LABEL: &str = "open-cluster-management.io/cluster-name";
/// Annotation of a cluster's namespace, which outlives the cluster: an agent has joined under this name. It is
/// `true` while the cluster is a member, and then `left`.
pub const JOINED_ANNOTATION: &str = "fleethub.dev/joined";
/// The Lease in a cluster's namespace that its agent renews.
pub const LEASE_NAME: &str = "managed-cluster-lease";
/// The signer of agents' certificates.
pub const SIGNER: &str = "kubernetes.io/kube-apiserver-client";
/// The usages that an agent's certificate may have.
pub const USAGES: [&str; 3] = ["digital signature", "key encipherment", "client auth"];
/// What an agent's user name and groups start with.
pub const SUBJECT_PREFIX: &str = "system:open-cluster-management:";
/// The group that all agents are in.
pub const ALL_AGENTS_GROUP: &str = "system:open-cluster-management:managed-clusters";
/// The API group that exists only in RBAC rules, for the rights to accept and to renew.
pub const REGISTER_GROUP: &str = "register.open-cluster-management.io";

/// Part of the message of an unreachable cluster's condition, if most of the fleet fell silent with it.
pub const HUB_SUSPECTED: &str = "suspect the hub or the network in front of it";

/// Names that no cluster may have. The first two would overwrite a shared ClusterRole, the third names the
/// group of all agents, and the namespace of the last is not the hub's to give away.
pub const RESERVED_NAMES: [&str; 4] = ["work", "registration", "managed-clusters", "default"];
/// What the names of system namespaces start with, and so no cluster's may.
pub const RESERVED_PREFIXES: [&str; 2] = ["kube-", "open-cluster-management"];

/// The group that one cluster's agents are in.
pub fn cluster_group(cluster: &str) -> String {
    format!("{SUBJECT_PREFIX}{cluster}")
}

/// The user name of one agent.
pub fn agent_user(cluster: &str, agent: &str) -> String {
    format!("{SUBJECT_PREFIX}{cluster}:{agent}")
}

pub fn is_reserved_name(cluster: &str) -> bool {
    RESERVED_NAMES.contains(&cluster) || RESERVED_PREFIXES.iter().any(|prefix| cluster.starts_with(prefix))
}

/// Whether the name is reserved for what all clusters share. Under the other reserved names, a cluster that a
/// stock hub has accepted may stay.
pub fn is_shared_name(cluster: &str) -> bool {
    RESERVED_NAMES[..3].contains(&cluster)
}

/// The metadata of an object that the hub keeps for `cluster`.
pub fn labelled(cluster: &str, namespace: Option<&str>, name: &str) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.to_owned()),
        namespace: namespace.map(str::to_owned),
        labels: Some([(CLUSTER_LABEL.to_owned(), cluster.to_owned())].into()),
        ..ObjectMeta::default()
    }
}

/// A cluster's Lease as the hub creates it. The agent may only renew it.
pub fn new_lease(cluster: &str, now: Timestamp) -> Lease {
    Lease {
        metadata: labelled(cluster, Some(cluster), LEASE_NAME),
        spec: Some(LeaseSpec {
            holder_identity: Some(LEASE_NAME.to_owned()),
            renew_time: Some(MicroTime(now)),
            ..LeaseSpec::default()
        }),
    }
}
