//! `multicluster.x-k8s.io`: the inventory of clusters that other tools read.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cluster::ClusterVersion;
use super::{is_default, open_object};
use crate::conditions::{Condition, Stamp};

/// Which cluster, and whose.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "multicluster.x-k8s.io",
    version = "v1alpha1",
    kind = "ClusterProfile",
    doc = "One cluster of an inventory.",
    namespaced,
    status = "ProfileStatus",
    printcolumn(
        name = "Healthy",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="ControlPlaneHealthy")].status"#
    ),
    printcolumn(name = "Version", type_ = "string", json_path = ".status.version.kubernetes")
)]
#[serde(rename_all = "camelCase")]
pub struct ProfileSpec {
    #[serde(default, skip_serializing_if = "is_default")]
    pub display_name: String,
    pub cluster_manager: ClusterManager,
}

/// The program that keeps a profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterManager {
    pub name: String,
}

/// What is known of the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProfileStatus {
    /// ControlPlaneHealthy.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "is_default")]
    pub version: ClusterVersion,
    /// Ways to reach its API server.
    #[serde(skip_serializing_if = "is_default")]
    pub access_providers: Vec<AccessProvider>,
    /// The older name of accessProviders, which other managers may write.
    #[serde(skip_serializing_if = "is_default")]
    pub credential_providers: Vec<AccessProvider>,
    #[serde(skip_serializing_if = "is_default")]
    pub properties: Vec<ProfileProperty>,
}

/// One way to reach a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AccessProvider {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster: Option<Endpoint>,
}

/// An API server, as in a kubeconfig.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Endpoint {
    pub server: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub certificate_authority: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub certificate_authority_data: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tls_server_name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub insecure_skip_tls_verify: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proxy_url: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub disable_compression: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub extensions: Vec<Extension>,
}

/// Further settings for one kind of client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Extension {
    pub name: String,
    #[schemars(schema_with = "open_object")]
    pub extension: Value,
}

/// A fact about the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileProperty {
    pub name: String,
    pub value: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_observed_time: Option<Stamp>,
}
