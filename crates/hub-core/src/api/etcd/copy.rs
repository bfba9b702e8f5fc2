//! EtcdCopyBackupsTask.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DruidCondition, Span, Store, Strings};

pub const COPY_SUCCEEDED: &str = "Succeeded";
pub const COPY_FAILED: &str = "Failed";

/// What to copy. An edit has no effect once the Job exists.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "druid.gardener.cloud",
    version = "v1alpha1",
    kind = "EtcdCopyBackupsTask",
    doc = "Copies an etcd's backups to another store, once.",
    namespaced,
    status = "CopyStatus"
)]
#[serde(rename_all = "camelCase")]
pub struct CopySpec {
    pub source_store: Store,
    pub target_store: Store,
    /// Only this many of the newest fulls, with their deltas.
    #[schemars(range(max = 2_147_483_647))]
    pub max_backups: Option<u32>,
    /// Only fulls of at most this many days, with their deltas.
    #[schemars(range(max = 2_147_483_647))]
    pub max_backup_age: Option<u32>,
    pub wait_for_final_snapshot: Option<WaitForFinal>,
    pub pod_labels: Option<Strings>,
}

/// First wait until the source has a final snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WaitForFinal {
    pub enabled: bool,
    /// Copy anyway after this long. Without it, wait for ever.
    pub timeout: Option<Span>,
}

/// How the copy went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CopyStatus {
    /// Succeeded or Failed, once the Job has ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<DruidCondition>,
    pub observed_generation: Option<i64>,
    /// Why there is no Job.
    pub last_error: Option<String>,
}
