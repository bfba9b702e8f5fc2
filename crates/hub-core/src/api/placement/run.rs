use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApplyStrategy, OverrideSet, StagesSpec, TaskType};
use crate::api::is_default;
use crate::conditions::{self, Condition, Stamp, Truth};

/// Condition of a run: its plan is made.
pub const INITIALIZED: &str = "Initialized";
/// Condition of a run or a stage: clusters are being updated.
pub const PROGRESSING: &str = "Progressing";
/// Condition of a run, a stage or a cluster in it. Either value is final.
pub const SUCCEEDED: &str = "Succeeded";
/// Condition of an Approval task: the run has taken the approval.
pub const TASK_APPROVED: &str = "ApprovalRequestApproved";
/// Condition of a TimedWait task: its time is over.
pub const WAIT_ELAPSED: &str = "WaitTimeElapsed";

/// What to roll out, and by which stages.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterStagedUpdateRun",
    doc = "Rolls one revision of a placement with the strategy External out, stage by stage.",
    shortname = "csur",
    category = "fleet",
    category = "fleet-placement",
    status = "RunStatus",
    printcolumn(name = "Placement", type_ = "string", json_path = ".spec.placementName"),
    printcolumn(name = "Revision", type_ = "string", json_path = ".status.resourceSnapshotIndexUsed"),
    printcolumn(name = "State", type_ = "string", json_path = ".spec.state"),
    printcolumn(
        name = "Progressing",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Progressing")].reason"#
    ),
    printcolumn(
        name = "Succeeded",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Succeeded")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "self.placementName == oldSelf.placementName && self.stagedRolloutStrategyName == oldSelf.stagedRolloutStrategyName && \
                 (has(self.resourceSnapshotIndex) ? self.resourceSnapshotIndex : '') == \
                 (has(oldSelf.resourceSnapshotIndex) ? oldSelf.resourceSnapshotIndex : '')",
        "message": "only a run's state can change",
    },
    {
        "rule": "self.state == oldSelf.state || self.state == 'Run' || self.state == 'Stop' && oldSelf.state == 'Run'",
        "message": "state goes from Initialize to Run, and then between Run and Stop",
    },
]))]
pub struct RunSpec {
    #[schemars(length(min = 1, max = 255))]
    pub placement_name: String,
    #[schemars(length(min = 1, max = 255))]
    pub staged_rollout_strategy_name: String,
    /// An earlier revision, to roll back to. Without it, the hub's objects as they are now.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 20), pattern("^[0-9]*$"))]
    pub resource_snapshot_index: String,
    #[serde(default)]
    pub state: RunState,
}

/// Initialize only plans. Stop starts nothing new, and lets the clusters under way finish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum RunState {
    #[default]
    Initialize,
    Run,
    Stop,
}

/// The plan, and how far it has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RunStatus {
    /// Initialized, Progressing and Succeeded.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "is_default")]
    pub policy_snapshot_index_used: String,
    /// How many clusters the policy wanted, or -1 for PickAll.
    #[serde(skip_serializing_if = "is_default")]
    pub policy_observed_cluster_count: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub resource_snapshot_index_used: String,
    #[serde(skip_serializing_if = "is_default")]
    pub applied_strategy: Option<ApplyStrategy>,
    /// The override snapshots that were the newest when the plan was made.
    #[serde(skip_serializing_if = "is_default")]
    pub overrides_used: OverrideSet,
    #[serde(skip_serializing_if = "is_default")]
    pub staged_update_strategy_snapshot: Option<StagesSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub stages_status: Vec<StageStatus>,
    /// The last stage, which removes the placement from the clusters that are no longer chosen.
    #[serde(skip_serializing_if = "is_default")]
    pub deletion_stage_status: Option<StageStatus>,
}

pub const RUN_STANDINGS: [&str; 7] =
    ["Planned", "Running", "Waiting", "Stuck", "Stopped", "Succeeded", "Failed"];

impl RunStatus {
    /// Where a run that is asked to be in this state stands, as one of [`RUN_STANDINGS`].
    pub fn standing(&self, asked: RunState) -> &'static str {
        let progress =
            conditions::find(&self.conditions, PROGRESSING).map(|progress| progress.reason.as_str());
        match (asked, progress) {
            _ if conditions::is_true(&self.conditions, SUCCEEDED) => "Succeeded",
            _ if self.is_final() => "Failed",
            (RunState::Initialize, _) => "Planned",
            (RunState::Stop, _) => "Stopped",
            (RunState::Run, Some("UpdateRunWaiting")) => "Waiting",
            (RunState::Run, Some("UpdateRunStuck")) => "Stuck",
            (RunState::Run, _) => "Running",
        }
    }

    /// Whether the run has succeeded or failed, and so will do nothing more.
    pub fn is_final(&self) -> bool {
        conditions::find(&self.conditions, SUCCEEDED).is_some()
            || conditions::status(&self.conditions, INITIALIZED) == Some(Truth::False)
    }
}

/// One stage of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageStatus {
    pub stage_name: String,
    /// In the order in which they are updated.
    pub clusters: Vec<StagedCluster>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub before_stage_task_status: Vec<TaskStatus>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_stage_task_status: Vec<TaskStatus>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub start_time: Option<Stamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub end_time: Option<Stamp>,
    /// Progressing and Succeeded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

/// One cluster of a stage. In a large run only some have more than their name and phase.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StagedCluster {
    pub cluster_name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub phase: ClusterPhase,
    #[serde(flatten)]
    pub overrides: OverrideSet,
    /// Started and Succeeded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

/// Skipped is for a cluster that the placement has left meanwhile, or that has failed within a RolloutPolicy's budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ClusterPhase {
    #[default]
    Waiting,
    Updating,
    Done,
    Skipped,
}

/// One task of a stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskStatus {
    #[serde(rename = "type")]
    pub type_: TaskType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval_request_name: String,
    /// ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

impl TaskStatus {
    pub fn has_passed(&self) -> bool {
        [TASK_APPROVED, WAIT_ELAPSED].into_iter().any(|type_| conditions::is_true(&self.conditions, type_))
    }
}
