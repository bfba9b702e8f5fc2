//! An Etcd's status. It has several writers, and each patches only its own fields.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ExistingMember, RestorePoint};
use crate::Timestamp;
use crate::conditions::{self, Stamp, Truth};

pub const READY: &str = "Ready";
pub const ALL_MEMBERS_READY: &str = "AllMembersReady";
pub const ALL_MEMBERS_UPDATED: &str = "AllMembersUpdated";
pub const DATA_VOLUMES_READY: &str = "DataVolumesReady";
pub const CLUSTER_ID_MISMATCH: &str = "ClusterIDMismatch";
pub const BACKUP_READY: &str = "BackupReady";
pub const BACKUP_VERIFIED: &str = "BackupVerified";
pub const BOOTSTRAPPED: &str = "BootstrappedWithExistingCluster";
pub const COMPACTION_SUCCEEDED: &str = "LastSnapshotCompactionSucceeded";
pub const UNUSED_FIELDS: &str = "UnusedFields";

/// A code in status.lastErrors.
pub const RECOVERY_REFUSED: &str = "ERR_RECOVERY_REFUSED";

/// What is known of the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EtcdStatus {
    /// The generation that was last applied in full.
    pub observed_generation: Option<i64>,
    /// Whether every pod is ready and up to date.
    pub ready: Option<bool>,
    /// Ready, AllMembersReady, AllMembersUpdated, DataVolumesReady, ClusterIDMismatch, BackupReady, BackupVerified,
    /// LastSnapshotCompactionSucceeded, BootstrappedWithExistingCluster and UnusedFields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<DruidCondition>,
    /// Those that have renewed their Lease.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberStatus>,
    /// How many members it has, also while it hibernates.
    pub cluster_size: Option<u16>,
    /// The StatefulSet's currentReplicas.
    pub replicas: Option<i32>,
    pub current_replicas: Option<i32>,
    pub ready_replicas: Option<i32>,
    pub updated_replicas: Option<i32>,
    /// Of the pods.
    pub selector: Option<String>,
    pub label_selector: Option<LabelSelector>,
    /// The Service for clients.
    pub service_name: Option<String>,
    pub etcd: Option<Workload>,
    /// Whether every member's peers reach it over TLS.
    #[serde(rename = "peerUrlTLSEnabled")]
    pub peer_url_tls_enabled: Option<bool>,
    pub last_operation: Option<Operation>,
    /// Why that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub last_errors: Vec<LastError>,
    /// The first of those.
    pub last_error: Option<String>,
    pub bootstrap_with_existing_cluster: Option<Joined>,
    pub restore: Option<RestoreStatus>,
    /// The names of spec.backup.restore that are spent: the last 100.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub past_restores: Vec<String>,
    pub verification: Option<Proof>,
}

/// One aspect of an object's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DruidCondition {
    #[serde(rename = "type")]
    pub type_: String,
    /// True, False or Unknown.
    pub status: String,
    pub reason: String,
    pub message: String,
    /// When `status` last changed.
    pub last_transition_time: Stamp,
    /// When anything in it last changed.
    pub last_update_time: Stamp,
}

impl DruidCondition {
    /// Without times. [`Self::set`] gives it those.
    pub fn new(type_: &str, status: impl Into<Truth>, reason: &str, message: impl Into<String>) -> Self {
        Self {
            type_: type_.to_owned(),
            status: format!("{:?}", status.into()),
            reason: reason.to_owned(),
            message: conditions::shorten(message.into()),
            last_transition_time: Stamp::default(),
            last_update_time: Stamp::default(),
        }
    }

    pub fn truth(&self) -> Truth {
        match self.status.as_str() {
            "True" => Truth::True,
            "False" => Truth::False,
            _ => Truth::Unknown,
        }
    }

    /// Puts it among `all`, in the order of their types. The times of one that has not changed stay.
    pub fn set(mut self, all: &mut Vec<Self>, now: Timestamp) {
        let old = all.iter().find(|old| old.type_ == self.type_ && old.status == self.status);
        let same = old.filter(|old| old.reason == self.reason && old.message == self.message);
        self.last_transition_time = old.map_or(now.into(), |old| old.last_transition_time.clone());
        self.last_update_time = same.map_or(now.into(), |old| old.last_update_time.clone());
        all.retain(|old| old.type_ != self.type_);
        all.push(self);
        all.sort_by(|a, b| a.type_.cmp(&b.type_));
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberStatus {
    pub name: String,
    /// In hex.
    pub id: Option<String>,
    /// Leader or Member.
    pub role: Option<String>,
    pub status: MemberState,
    pub reason: String,
    pub last_transition_time: Stamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum MemberState {
    Ready,
    NotReady,
    Unknown,
}

/// The StatefulSet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    pub api_version: Option<String>,
    pub kind: String,
    pub name: String,
}

/// What the controller last did with the spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    #[serde(rename = "type")]
    pub type_: OperationType,
    pub state: OperationState,
    /// What it waits for, or what went wrong.
    pub description: String,
    #[serde(rename = "runID")]
    pub run_id: String,
    pub last_update_time: Stamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum OperationType {
    Create,
    Reconcile,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum OperationState {
    Processing,
    Succeeded,
    Error,
    Requeue,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LastError {
    /// The step, such as ERR_SYNC_STATEFULSET.
    pub code: String,
    pub description: String,
    pub observed_at: Stamp,
}

/// When every member had joined the existing cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Joined {
    pub joined_at: Stamp,
    pub members: Vec<ExistingMember>,
}

/// The latest restore or recovery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreStatus {
    /// That of spec.backup.restore. A recovery from lost quorum has none.
    pub name: Option<String>,
    pub phase: RestorePhase,
    /// The ordinal of the member that starts the new cluster.
    pub founder: u16,
    /// When the old cluster had stopped, in Unix seconds. Data from before is set aside.
    pub incarnation: i64,
    #[serde(flatten)]
    pub point: RestorePoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum RestorePhase {
    Stopping,
    Founding,
    Done,
}

/// The last restore point that an etcd has started on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    pub revision: i64,
    pub keys: u64,
    /// When that revision was stored.
    pub backed_up_at: Stamp,
    pub verified_at: Stamp,
}

impl EtcdStatus {
    pub fn condition(&self, type_: &str) -> Option<&DruidCondition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }

    pub fn truth(&self, type_: &str) -> Option<Truth> {
        self.condition(type_).map(DruidCondition::truth)
    }

    pub fn unfinished_restore(&self) -> Option<&RestoreStatus> {
        self.restore.as_ref().filter(|restore| restore.phase != RestorePhase::Done)
    }

    /// 0 before any restore or recovery.
    pub fn incarnation(&self) -> i64 {
        self.restore.as_ref().map_or(0, |restore| restore.incarnation)
    }
}
