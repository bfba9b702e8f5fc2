//! An Etcd's `spec.backup`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Resources, SecretRef, Size, Span, Tls};
use crate::conditions::Stamp;

/// Backups, and the container that takes them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    /// Without one that has a provider, there are no backups.
    pub store: Option<Store>,
    /// An image of hub-etcd-backup. Without it, that of the controller's --backup-image.
    pub image: Option<String>,
    /// Without them, it requests 50m and 128Mi.
    pub resources: Option<Resources>,
    /// Of the HTTP endpoints. Without it, 8080.
    #[schemars(range(min = 1))]
    pub port: Option<u16>,
    /// For that port and the readiness probe's.
    pub tls: Option<Tls>,
    /// Five cron fields, in UTC. Without it, each hour.
    pub full_snapshot_schedule: Option<String>,
    /// How long etcd may take to send a full. Without it, 15m.
    pub etcd_snapshot_timeout: Option<Span>,
    /// Without it, 20s. Under 1s, there are no deltas.
    pub delta_snapshot_period: Option<Span>,
    /// A delta is stored as soon as it is this large. Without it, 100Mi.
    pub delta_snapshot_memory_limit: Option<Size>,
    /// How long deltas are kept once a newer full exists, and so how far back any moment can be restored.
    pub delta_snapshot_retention_period: Option<Span>,
    /// Without it, LimitBased.
    pub garbage_collection_policy: Option<RetentionPolicy>,
    /// How many fulls LimitBased keeps. Without it, 7.
    #[serde(rename = "maxBackupsLimitBasedGC")]
    #[schemars(range(min = 1))]
    pub max_backups: Option<u32>,
    /// Without it, 1m. At 1s or less, nothing is deleted.
    pub garbage_collection_period: Option<Span>,
    pub compression: Option<Compression>,
    pub leader_election: Option<LeaderElection>,
    pub snapshot_compaction: Option<Compaction>,
    /// The older name of snapshotCompaction.resources.
    pub compaction_resources: Option<Resources>,
    /// Not used: there is no profiler.
    pub enable_profiling: Option<bool>,
    pub verification: Option<Verification>,
    pub restore: Option<Restore>,
}

/// Where backups are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Store {
    /// S3, ABS, GCS or Local; or aws, stackit, azure or gcp.
    pub provider: Option<String>,
    /// The bucket.
    #[schemars(length(max = 63), regex(pattern = r"^[a-zA-Z0-9][-._a-zA-Z0-9]+[a-zA-Z0-9]$"))]
    pub container: Option<String>,
    /// The path within it. No two clusters may share one.
    pub prefix: String,
    /// The credentials. Without them, the pod's cloud identity.
    pub secret_ref: Option<SecretRef>,
    /// In place of the provider's address, or the one in the Secret.
    #[schemars(length(max = 2048))]
    pub endpoint_override: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum RetentionPolicy {
    Exponential,
    #[default]
    LimitBased,
}

/// Without it, gzip.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Compression {
    pub enabled: Option<bool>,
    pub policy: Option<Codec>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    #[default]
    Gzip,
    Lzw,
    Zlib,
}

/// Only the leader's pod takes backups.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaderElection {
    /// How often each pod asks who leads. Without it, 5s.
    pub reelection_period: Option<Span>,
    /// How long it waits for etcd's answer. Without it, 5s.
    pub etcd_connection_timeout: Option<Span>,
}

/// When hub-compaction folds deltas into a new full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    /// Of its Job. Without them, it requests 600m and 3Gi.
    pub resources: Option<Resources>,
    /// This many revisions since the last full start the Job. Without it, the controller's --etcd-events-threshold.
    #[schemars(range(min = 1))]
    pub events_threshold: Option<i64>,
    /// This many ask the leader for a full instead. Without it, the controller's --trigger-full-snapshot-threshold.
    #[schemars(range(min = 1))]
    pub trigger_full_snapshot_threshold: Option<i64>,
}

/// A CronJob that restores the backups, starts an etcd on them, and reports in status.verification.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// As in a CronJob, in UTC.
    pub schedule: String,
    /// Without them, it requests 100m and 256Mi.
    pub resources: Option<Resources>,
}

/// Stops the cluster, and starts it again from its backups. Each name is carried out once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restore {
    /// Any that has not been used on this Etcd.
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    #[serde(flatten)]
    pub point: RestorePoint,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestorePoint {
    /// Stop at this revision, and not at the newest.
    #[schemars(range(min = 1))]
    pub to_revision: Option<i64>,
    /// Stop at the last revision that was backed up by this time.
    pub to_time: Option<Stamp>,
    /// Act as if these objects were not there, such as a damaged full.
    #[schemars(length(max = 100), inner(length(max = 200)))]
    pub exclude: Option<Vec<String>>,
}

impl Backup {
    pub fn store(&self) -> Option<&Store> {
        self.store.as_ref().filter(|store| store.provider.as_ref().is_some_and(|name| !name.is_empty()))
    }

    pub fn port(&self) -> u16 {
        self.port.unwrap_or(8080)
    }

    pub fn full_schedule(&self) -> &str {
        self.full_snapshot_schedule.as_deref().unwrap_or("0 */1 * * *")
    }

    pub fn snapshot_timeout(&self) -> Duration {
        Span::or_seconds(&self.etcd_snapshot_timeout, 900)
    }

    /// None if deltas are off.
    pub fn delta_period(&self) -> Option<Duration> {
        Some(Span::or_seconds(&self.delta_snapshot_period, 20)).filter(|period| period.as_secs() >= 1)
    }
}
