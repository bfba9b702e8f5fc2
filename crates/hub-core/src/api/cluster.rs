//! `cluster.open-cluster-management.io`: the members of a fleet.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::recovery::Recovery;
use crate::conditions::{Condition, Stamp};

/// Condition: the hub has set up the cluster's namespace and rights.
pub const ACCEPTED: &str = "HubAcceptedManagedCluster";
/// Condition: the agent has reached the hub with its own certificate.
pub const JOINED: &str = "ManagedClusterJoined";
/// Condition: the member's API server answers. Unknown once heartbeats stop.
pub const AVAILABLE: &str = "ManagedClusterConditionAvailable";
/// Condition: the member's clock agrees with the hub's.
pub const CLOCK_SYNCED: &str = "ManagedClusterConditionClockSynced";

/// Condition of a cluster or an add-on: whether the last renewal of its certificate succeeded.
pub const CERTIFICATE_ROTATED: &str = "ClusterCertificateRotated";
/// Condition: what a deleted cluster waits for.
pub const DELETING: &str = "Deleting";

/// Annotation: when the hub made its one automatic decision to accept the cluster.
pub const AUTO_ACCEPTED_ANNOTATION: &str = "open-cluster-management.io/automatically-accepted-on";
/// Annotation: when a person denied the cluster. It tells a denied request to join from an open one.
pub const DENIED_ANNOTATION: &str = "fleethub.dev/denied-on";
/// Annotation: if `"true"`, the cluster's deletion does not wait for its agent.
pub const FORCE_REMOVAL_ANNOTATION: &str = "fleethub.dev/force-removal";

/// Taint that `hubctl cordon` sets.
pub const CORDON_TAINT: &str = "fleethub.dev/cordoned";
/// Taint of a cluster whose heartbeats have stopped or not begun.
pub const UNREACHABLE_TAINT: &str = "cluster.open-cluster-management.io/unreachable";
/// Taint of a cluster whose agent reports its API server as down.
pub const UNAVAILABLE_TAINT: &str = "cluster.open-cluster-management.io/unavailable";

/// The claim by which fleethub's agent announces itself. Its value is the agent's version.
pub const AGENT_CLAIM: &str = "agent.fleethub.dev";
/// The claim in which our agent states when its certificate is valid, as two times with a slash between.
pub const CERTIFICATE_CLAIM: &str = "certificate.fleethub.dev";

/// Claims that fleethub's agent computes, under the names that KubeFleet gives these properties.
pub const NODE_COUNT_CLAIM: &str = "kubernetes-fleet.io/node-count";
pub const FREE_CPU_CLAIM: &str = "resources.kubernetes-fleet.io/available-cpu";
pub const FREE_MEMORY_CLAIM: &str = "resources.kubernetes-fleet.io/available-memory";
pub const VERSION_CLAIM: &str = "k8s.io/k8s-version";

const DEFAULT_LEASE_SECONDS: i64 = 60;

/// What the hub's administrators decide about a member.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "cluster.open-cluster-management.io",
    version = "v1",
    kind = "ManagedCluster",
    doc = "A member of the fleet.",
    shortname = "mcl",
    shortname = "mcls",
    status = "ManagedClusterStatus",
    printcolumn(name = "Hub Accepted", type_ = "boolean", json_path = ".spec.hubAcceptsClient"),
    printcolumn(
        name = "Joined",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="ManagedClusterJoined")].status"#
    ),
    printcolumn(
        name = "Available",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="ManagedClusterConditionAvailable")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct ManagedClusterSpec {
    /// Whether the member's agent is given rights on the hub.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hub_accepts_client: bool,
    /// Seconds between heartbeats. 0 means 60.
    #[serde(default = "default_lease_seconds")]
    #[schemars(range(min = 0))]
    pub lease_duration_seconds: i64,
    /// Where the member's API server can be reached, as a note for other tools. The hub never dials a member.
    #[serde(default, skip_serializing_if = "is_default")]
    pub managed_cluster_client_configs: Vec<ClientConfig>,
    /// Marks that keep placements away unless they tolerate them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub taints: Vec<Taint>,
}

fn default_lease_seconds() -> i64 {
    DEFAULT_LEASE_SECONDS
}

impl ManagedClusterSpec {
    /// The time between heartbeats, at most a day.
    pub fn heartbeat_period(&self) -> std::time::Duration {
        let seconds = match self.lease_duration_seconds {
            ..=0 => DEFAULT_LEASE_SECONDS,
            seconds => seconds.min(86_400),
        };
        std::time::Duration::from_secs(seconds.unsigned_abs())
    }
}

/// One address of a member's API server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientConfig {
    /// An https URL.
    #[schemars(pattern("^https://"))]
    pub url: String,
    /// The certificates to trust there, as base64 of PEM.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ca_bundle: Option<String>,
}

/// A mark that repels placements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Taint {
    /// What a toleration matches on.
    #[schemars(length(min = 1, max = 316))]
    pub key: String,
    /// What an `Equal` toleration must also match.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 1024))]
    pub value: String,
    pub effect: TaintEffect,
    /// When the taint appeared. The hub fills it in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub time_added: Option<Stamp>,
}

impl Taint {
    /// Whether the hub derives this taint from the cluster's health.
    pub fn reflects_health(&self) -> bool {
        self.key == UNREACHABLE_TAINT || self.key == UNAVAILABLE_TAINT
    }
}

/// NoSelect keeps placements off. NoSelectIfNew keeps off only those that are not there yet.
/// PreferNoSelect makes the cluster a last choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TaintEffect {
    NoSelect,
    PreferNoSelect,
    NoSelectIfNew,
}

/// What the hub and the agent have observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedClusterStatus {
    /// Acceptance, joining, health and clock skew.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The resources of all nodes, summed.
    #[serde(skip_serializing_if = "is_default")]
    pub capacity: BTreeMap<String, Quantity>,
    /// The resources of schedulable nodes that are open to pods, summed.
    #[serde(skip_serializing_if = "is_default")]
    pub allocatable: BTreeMap<String, Quantity>,
    #[serde(skip_serializing_if = "is_default")]
    pub version: ClusterVersion,
    /// Facts that the member states about itself.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_claims: Vec<Claim>,
    /// Namespaces that cluster sets ask this member to have.
    #[serde(skip_serializing_if = "is_default")]
    pub managed_namespaces: Vec<ManagedNamespace>,
    /// Present while fleethub's agent holds the member's works, because the hub was restored.
    #[serde(skip_serializing_if = "is_default")]
    pub recovery: Option<Recovery>,
}

/// The member's versions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterVersion {
    /// The version of its API server.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kubernetes: String,
}

/// A fact about a member.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Claim {
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 253))]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 1024))]
    pub value: String,
}

/// A namespace that a cluster set asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManagedNamespace {
    pub name: String,
    /// The set that asks for it.
    pub cluster_set: String,
    /// Whether the agent has created it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

/// The content of a claim.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "cluster.open-cluster-management.io",
    version = "v1alpha1",
    kind = "ClusterClaim",
    doc = "A fact about this cluster, which the agent copies to the hub.",
    printcolumn(name = "Value", type_ = "string", json_path = ".spec.value")
)]
pub struct ClusterClaimSpec {
    /// The fact. The claim's name says what it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(min = 1, max = 1024))]
    pub value: String,
}
