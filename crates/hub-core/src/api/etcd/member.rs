//! An Etcd's `spec.etcd`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Resources, SecretRef, Size, Span, Strings, Tls};

/// How each member runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    /// A stock etcd image. Without it, that of the controller's --etcd-image.
    pub image: Option<String>,
    /// Without them, it requests 50m and 128Mi.
    pub resources: Option<Resources>,
    /// Without it, 2379.
    #[schemars(range(min = 1))]
    pub client_port: Option<u16>,
    /// For peers. Without it, 2380.
    #[schemars(range(min = 1))]
    pub server_port: Option<u16>,
    /// For the readiness probe. Without it, 9095.
    #[schemars(range(min = 1))]
    pub wrapper_port: Option<u16>,
    /// The largest that the database may get. Without it, 8Gi.
    pub quota: Option<Size>,
    /// Raft entries between raft's own snapshots. Without it, 10000.
    pub snapshot_count: Option<u64>,
    /// Without it, basic.
    pub metrics: Option<MetricsLevel>,
    /// Also serve JSON over HTTP.
    #[serde(rename = "enableGRPCGateway")]
    pub enable_grpc_gateway: Option<bool>,
    /// Without it, array.
    pub backend_bbolt_freelist_type: Option<FreelistType>,
    /// Five cron fields, in UTC. Without it, every three days.
    pub defragmentation_schedule: Option<String>,
    /// For one member. Without it, 15m.
    pub etcd_defrag_timeout: Option<Span>,
    /// How often a member renews its Lease. Without it, 10s.
    pub heartbeat_duration: Option<Span>,
    /// With it, clients need a certificate. The server's has to cover NAME-local and *.NAME-peer.NAMESPACE.svc.
    pub client_url_tls: Option<Tls>,
    pub peer_url_tls: Option<PeerTls>,
    pub client_service: Option<ClientService>,
    /// Further addresses at which peers reach a member.
    #[serde(rename = "additionalAdvertisePeerURLs")]
    #[schemars(length(max = 10))]
    pub additional_advertise_peer_urls: Option<Vec<ExtraPeerUrls>>,
    pub bootstrap_with_existing_cluster: Option<ExistingCluster>,
    /// Not used: etcd's passwords are not supported.
    pub auth_secret_ref: Option<SecretRef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MetricsLevel {
    #[default]
    Basic,
    Extensive,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FreelistType {
    #[default]
    Array,
    Map,
}

/// Certificates between members. The server's is also shown as a client's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PeerTls {
    #[serde(flatten)]
    pub tls: Tls,
    /// Accept a peer whose certificate does not cover the address that it calls from.
    #[serde(rename = "skipClientSANVerification")]
    pub skip_client_san_verification: Option<bool>,
}

/// For the Service NAME-client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientService {
    pub labels: Option<Strings>,
    pub annotations: Option<Strings>,
    pub traffic_distribution: Option<TrafficDistribution>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum TrafficDistribution {
    PreferSameZone,
    PreferSameNode,
    PreferClose,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtraPeerUrls {
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9][-a-z0-9]*-[0-9]{1,3}$"))]
    pub member_name: String,
    #[schemars(length(min = 1, max = 5))]
    pub urls: Vec<Address>,
}

/// A cluster that the members join, in place of founding their own. It can be given only at creation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExistingCluster {
    /// A cluster that has none of these, and none of the Etcd's own, is not joined.
    #[schemars(length(min = 1, max = 10))]
    pub members: Vec<ExistingMember>,
    #[schemars(length(min = 1, max = 10), inner(length(max = 300), regex(pattern = r"^https?://[^,\s]+$")))]
    pub client_endpoints: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExistingMember {
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    #[schemars(length(min = 1, max = 5))]
    pub peer_urls: Vec<Address>,
}

/// A URL with a port and no path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Address(
    #[schemars(length(max = 300), regex(pattern = r"^https?://[-\[\]:._a-zA-Z0-9]+:[0-9]+$"))]
    pub String,
);

impl Member {
    pub fn client_port(&self) -> u16 {
        self.client_port.unwrap_or(2379)
    }

    pub fn peer_port(&self) -> u16 {
        self.server_port.unwrap_or(2380)
    }

    pub fn probe_port(&self) -> u16 {
        self.wrapper_port.unwrap_or(9095)
    }
}
