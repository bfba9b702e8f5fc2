//! `etcd.conf.yaml`: what all members share, from which each one's supervisor works out etcd's flags.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::etcd::{CompactionMode, FreelistType, MetricsLevel};

pub const FILE: &str = "etcd.conf.yaml";

/// It has etcd-druid's form, since that program's pods read it too until they are replaced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Template {
    /// A placeholder.
    pub name: String,
    pub data_dir: String,
    pub metrics: MetricsLevel,
    pub snapshot_count: u64,
    pub enable_grpc_gateway: bool,
    pub quota_backend_bytes: i64,
    pub backend_bbolt_freelist_type: FreelistType,
    pub auto_compaction_mode: CompactionMode,
    pub auto_compaction_retention: String,
    pub initial_cluster_token: String,
    pub initial_cluster_state: String,
    /// NAME=URL for every member, also those of an existing cluster.
    pub initial_cluster: String,
    pub listen_peer_urls: String,
    pub listen_client_urls: String,
    /// By member.
    pub initial_advertise_peer_urls: BTreeMap<String, Vec<String>>,
    /// By member.
    pub advertise_client_urls: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member_name_prefix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_transport_security: Option<Security>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_transport_security: Option<Security>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Security {
    pub cert_file: String,
    pub key_file: String,
    pub trusted_ca_file: String,
    pub client_cert_auth: bool,
    pub auto_tls: bool,
    #[serde(skip_serializing_if = "crate::api::is_default")]
    pub skip_client_san_verification: bool,
}
