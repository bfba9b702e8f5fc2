use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::is_default;
use crate::conditions::Condition;

/// Condition of an approval request, which a person sets.
pub const APPROVED: &str = "Approved";
/// Condition of an approval request: the run has taken the approval, which cannot be withdrawn any more.
pub const APPROVAL_ACCEPTED: &str = "ApprovalAccepted";
/// Label of an approval request: its run.
pub const RUN_LABEL: &str = "kubernetes-fleet.io/targetUpdateRun";

/// The stages of a rollout.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterStagedUpdateStrategy",
    plural = "clusterstagedupdatestrategies",
    doc = "In which order staged runs update clusters, and what they wait for in between.",
    shortname = "csus",
    category = "fleet",
    category = "fleet-placement"
)]
pub struct StagesSpec {
    /// In order. Each of a placement's clusters must be in exactly one.
    #[schemars(length(max = 31), extend("x-kubernetes-validations" = [
        {"rule": "self.all(a, self.exists_one(b, a.name == b.name))", "message": "two stages have the same name"},
    ]))]
    pub stages: Vec<StageConfig>,
}

/// One stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageConfig {
    #[schemars(length(max = 63), pattern("^[a-z0-9]+$"))]
    pub name: String,
    /// Its clusters: all for an empty selector, and none without one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label_selector: Option<LabelSelector>,
    /// A label whose integer value orders the clusters. Without it they go by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sorting_label_key: Option<String>,
    /// How many clusters are updated at once. A percentage is of the stage, rounded down, and at least 1.
    #[serde(default = "one")]
    #[schemars(extend("maxLength" = 10, "x-kubernetes-validations" = [{
        "rule": "type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')",
        "message": "must be a count from 1, or a percentage from 1% to 100%",
    }]))]
    pub max_concurrency: IntOrString,
    /// An approval to wait for first.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 1), extend("x-kubernetes-validations" = [
        {"rule": "self.all(task, task.type == 'Approval')", "message": "only an Approval can come before a stage"},
    ]))]
    pub before_stage_tasks: Vec<StageTask>,
    /// What to wait for afterwards, side by side.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 2), extend("x-kubernetes-validations" = [
        {"rule": "size(self) < 2 || self[0].type != self[1].type", "message": "two tasks have the same type"},
    ]))]
    pub after_stage_tasks: Vec<StageTask>,
}

fn one() -> IntOrString {
    IntOrString::Int(1)
}

/// Something to wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(self.type == 'TimedWait') == has(self.waitTime)",
    "message": "a TimedWait needs waitTime, and an Approval takes none",
}]))]
pub struct StageTask {
    #[serde(rename = "type")]
    pub type_: TaskType,
    /// Such as 90s, 1h30m or 1.5h.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 32), extend("x-kubernetes-validations" = [{
        "rule": "self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')",
        "message": "must be a positive time in s, m and h, such as 1h30m",
    }]))]
    pub wait_time: Option<String>,
}

/// A time, or a person.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum TaskType {
    TimedWait,
    Approval,
}

/// What is to be approved.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterApprovalRequest",
    doc = "A staged run's question whether it may go on. A person answers with the condition Approved.",
    shortname = "careq",
    category = "fleet",
    category = "fleet-placement",
    status = "ApprovalStatus",
    printcolumn(name = "Update-Run", type_ = "string", json_path = ".spec.parentStageRollout"),
    printcolumn(name = "Stage", type_ = "string", json_path = ".spec.targetStage"),
    printcolumn(
        name = "Approved",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Approved")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "a request cannot change"}]))]
pub struct ApprovalSpec {
    /// The run.
    #[schemars(length(max = 253))]
    pub parent_stage_rollout: String,
    #[schemars(length(max = 63))]
    pub target_stage: String,
}

/// The answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalStatus {
    /// Approved, with the request's generation as observedGeneration. The run adds ApprovalAccepted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}
