//! An Etcd's spec.

use k8s_openapi::api::core::v1::{Affinity, TopologySpreadConstraint};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Backup, EtcdStatus, Member, Size, Strings};

/// The cluster that is wanted. An edit waits for the annotation gardener.cloud/operation=reconcile.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "druid.gardener.cloud",
    version = "v1alpha1",
    kind = "Etcd",
    plural = "etcds",
    doc = "An etcd cluster, and its backups.",
    namespaced,
    status = "EtcdStatus",
    scale(
        spec_replicas_path = ".spec.replicas",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    )
)]
#[serde(rename_all = "camelCase")]
pub struct EtcdSpec {
    /// How many members. It can grow, or drop to 0, which hibernates.
    #[schemars(range(max = 100))]
    pub replicas: u16,
    /// For the pods.
    pub labels: Strings,
    /// For the pods.
    pub annotations: Option<Strings>,
    /// Deprecated, and not used.
    pub selector: Option<LabelSelector>,
    pub etcd: Member,
    pub backup: Backup,
    pub shared_config: Option<SharedConfig>,
    /// Members and their Leases are named PREFIX-POD. Without it, as their pods.
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub member_name_prefix: Option<String>,
    /// Of the members' volumes.
    #[schemars(length(max = 253))]
    pub storage_class: Option<String>,
    /// Of each new volume. Without it, 16Gi.
    pub storage_capacity: Option<Size>,
    /// What the claims' names start with. Without it, the Etcd's name.
    #[schemars(length(max = 253))]
    pub volume_claim_template: Option<String>,
    /// As in a pod.
    pub priority_class_name: Option<String>,
    pub scheduling_constraints: Option<SchedulingConstraints>,
    /// Run as the user 0, and not 65532.
    pub run_as_root: Option<bool>,
}

/// How etcd drops its history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedConfig {
    /// Without it, periodic.
    pub auto_compaction_mode: Option<CompactionMode>,
    /// A duration, or in the mode revision a count. Without it, 30m.
    pub auto_compaction_retention: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CompactionMode {
    #[default]
    Periodic,
    Revision,
}

/// Where the members' pods run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SchedulingConstraints {
    /// As in a pod.
    pub affinity: Option<Affinity>,
    /// As in a pod.
    pub topology_spread_constraints: Option<Vec<TopologySpreadConstraint>>,
}

impl EtcdSpec {
    /// The names of all Secrets that its pods mount, or that its clients need.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let peers = self.etcd.peer_url_tls.as_ref().map(|peers| &peers.tls);
        let for_clients = self.etcd.client_url_tls.iter().chain(&self.backup.tls);
        let servers = for_clients.clone().chain(peers).flat_map(|tls| [&tls.authority.secret, &tls.server]);
        let store = self.backup.store.iter().filter_map(|store| store.secret_ref.as_ref());
        let all = servers.chain(for_clients.filter_map(|tls| tls.client.as_ref())).chain(store);
        all.map(|secret| secret.name.as_str()).filter(|name| !name.is_empty())
    }
}
