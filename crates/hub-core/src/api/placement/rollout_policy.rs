use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::CustomResource;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::is_default;
use crate::conditions::Condition;

/// Condition of a RolloutPolicy.
pub const POLICY_VALID: &str = "Valid";

/// When a release has failed, what happens then, and when clusters may be changed.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "fleethub.dev",
    version = "v1alpha1",
    kind = "RolloutPolicy",
    plural = "rolloutpolicies",
    doc = "A deadline and change windows for the rolling updates and staged runs of some placements.",
    category = "fleet",
    status = "RolloutPolicyStatus",
    printcolumn(name = "Deadline", type_ = "string", json_path = ".spec.progressDeadline"),
    printcolumn(name = "On-Failure", type_ = "string", json_path = ".spec.onFailure"),
    printcolumn(name = "Placements", type_ = "integer", json_path = ".status.placements"),
    printcolumn(
        name = "Valid",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Valid")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.progressDeadline) || !(has(self.failureBudget) || has(self.onFailure))",
    "message": "failureBudget and onFailure need a progressDeadline",
}]))]
pub struct RolloutPolicySpec {
    /// The placements of both kinds that it applies to, by their labels. An empty selector takes all.
    pub placement_selector: LabelSelector,
    /// How long an online cluster may be not ready with a new release, such as 10m. Without it no release fails.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(transform = positive_time)]
    pub progress_deadline: Option<String>,
    /// How many clusters may miss the deadline, 0 unless set. A percentage is of the placement's online clusters,
    /// rounded down. Those within it hold up no other.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("maxLength" = 10, "x-kubernetes-validations" = [{
        "rule": "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')",
        "message": "must be a count, or a percentage up to 100%",
    }]))]
    pub failure_budget: Option<IntOrString>,
    /// What happens when more than that miss it. Pause unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_failure: Option<OnFailure>,
    /// When clusters may be changed. A rollback does not wait for them.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 32))]
    pub windows: Vec<Window>,
}

/// Pause moves no further cluster. Rollback returns to the last release that was available.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum OnFailure {
    #[default]
    Pause,
    Rollback,
}

/// A recurring span of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    #[serde(rename = "type")]
    pub type_: WindowType,
    /// When it starts, in the five fields of cron.
    #[schemars(length(min = 1, max = 256))]
    pub schedule: String,
    /// How long it lasts, such as 4h.
    #[schemars(transform = positive_time)]
    pub duration: String,
    /// The schedule's zone, such as Europe/Berlin. UTC unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 64))]
    pub time_zone: Option<String>,
    /// Its clusters. All unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster_selector: Option<LabelSelector>,
}

/// A cluster with Allow windows is changed only during one of them, and no cluster during a Freeze.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum WindowType {
    Allow,
    Freeze,
}

/// Whether it takes effect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RolloutPolicyStatus {
    /// Valid. While that is False, its placements change no cluster.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// How many placements it applies to.
    pub placements: i64,
}

fn positive_time(schema: &mut Schema) {
    let rule = json!({
        "rule": "self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')",
        "message": "must be a positive time in s, m and h, such as 1h30m",
    });
    schema.insert("maxLength".to_owned(), json!(32));
    schema.insert("x-kubernetes-validations".to_owned(), json!([rule]));
}
