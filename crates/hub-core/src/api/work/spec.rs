use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ApplyPolicy, ManifestWorkStatus};
use crate::api::{is_default, open_objects};

/// The objects, and how to apply and remove them.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "work.open-cluster-management.io",
    version = "v1",
    kind = "ManifestWork",
    doc = "Objects for one member to run. It lives in the hub namespace named after that member.",
    namespaced,
    status = "ManifestWorkStatus",
    printcolumn(
        name = "Applied",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Applied")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(default, rename_all = "camelCase")]
pub struct ManifestWorkSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub workload: Workload,
    /// Settings for single objects. For each setting, the first matching entry that has it counts.
    #[serde(skip_serializing_if = "is_default")]
    pub manifest_configs: Vec<ManifestConfig>,
    #[serde(skip_serializing_if = "is_default")]
    pub delete_option: Option<DeleteOption>,
    #[serde(skip_serializing_if = "is_default")]
    pub executor: Option<Executor>,
    #[serde(skip_serializing_if = "is_default")]
    pub apply_policy: Option<ApplyPolicy>,
}

/// What to run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Workload {
    /// Whole Kubernetes objects.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(schema_with = "open_objects")]
    pub manifests: Vec<Value>,
}

/// Settings for the objects that `resourceIdentifier` matches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestConfig {
    /// Which objects. In the name and the namespace, `*` stands for any text.
    pub resource_identifier: ResourceIdentifier,
    #[serde(default, skip_serializing_if = "is_default")]
    pub update_strategy: Option<UpdateStrategy>,
    /// Fields of the live object to copy into the work's status.
    #[serde(default, skip_serializing_if = "is_default")]
    pub feedback_rules: Vec<FeedbackRule>,
    /// Conditions to compute from the live object.
    #[serde(default, skip_serializing_if = "is_default")]
    pub condition_rules: Vec<ConditionRule>,
    #[serde(default)]
    pub feedback_scrape_type: FeedbackScrapeType,
}

/// An object on the member.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ResourceIdentifier {
    /// The API group, empty for the core group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: String,
    /// The plural, as in `deployments`.
    pub resource: String,
    /// Empty for a cluster-scoped object.
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
}

/// Whether the agent may refresh feedback on a timer or must watch. fleethub's agent always watches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum FeedbackScrapeType {
    #[default]
    Poll,
    Watch,
}

/// How a manifest is written to the member.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateStrategy {
    #[serde(default, rename = "type")]
    pub type_: UpdateType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub server_side_apply: Option<ServerSideApply>,
}

/// Update replaces the object, CreateOnly leaves an existing one alone, ServerSideApply merges by field,
/// and ReadOnly only observes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum UpdateType {
    #[default]
    Update,
    CreateOnly,
    ServerSideApply,
    ReadOnly,
}

/// Settings of the ServerSideApply strategy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServerSideApply {
    /// Take over fields that another manager owns, instead of failing.
    #[serde(skip_serializing_if = "is_default")]
    pub force: bool,
    /// The name to apply under. It starts with `work-agent`.
    #[schemars(pattern("^work-agent"))]
    pub field_manager: String,
    /// Fields that the member may keep different.
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_fields: Vec<IgnoreField>,
}

impl Default for ServerSideApply {
    fn default() -> Self {
        Self { force: false, field_manager: super::FIELD_MANAGER.to_owned(), ignore_fields: Vec::new() }
    }
}

/// Fields to leave to the member, in any of three notations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct IgnoreField {
    pub condition: IgnoreCondition,
    #[serde(skip_serializing_if = "is_default")]
    pub json_paths: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub json_pointers: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub jq_path_expressions: Vec<String>,
}

/// OnSpokePresent sends the fields only on creation. OnSpokeChange sends them with each new manifest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum IgnoreCondition {
    #[default]
    OnSpokePresent,
    OnSpokeChange,
}

/// Fields to report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeedbackRule {
    #[serde(rename = "type")]
    pub type_: FeedbackType,
    /// The fields, for the type JSONPaths.
    #[serde(default, skip_serializing_if = "is_default")]
    pub json_paths: Vec<FeedbackPath>,
}

/// WellKnownStatus reports a fixed set for Deployments, DaemonSets, Jobs and Pods.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum FeedbackType {
    WellKnownStatus,
    #[serde(rename = "JSONPaths")]
    JsonPaths,
}

/// One field to report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FeedbackPath {
    /// The name to report it under.
    pub name: String,
    /// A JSONPath as kubectl takes it, without the braces.
    pub path: String,
    /// The API version that the path was written for. Any other is an error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: String,
}

/// A condition to compute from the live object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConditionRule {
    /// The type of the resulting condition.
    pub condition: String,
    #[serde(rename = "type")]
    pub type_: ConditionRuleType,
    /// Expressions over `object` that must all be true.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cel_expressions: Vec<String>,
    /// The condition's message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: String,
    /// An expression over `object` and `result` that gives the message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message_expression: String,
}

/// Whether the rule is built in or given in CEL.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ConditionRuleType {
    WellKnownConditions,
    #[serde(rename = "CEL")]
    Cel,
}

/// What becomes of objects when the work is deleted or drops them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DeleteOption {
    pub propagation_policy: PropagationPolicy,
    #[serde(skip_serializing_if = "is_default")]
    pub selectively_orphans: SelectivelyOrphans,
    /// The hub deletes the work this long after it is Complete.
    #[serde(skip_serializing_if = "is_default")]
    pub ttl_seconds_after_finished: Option<i64>,
}

/// Foreground deletes the objects, Orphan keeps them, and SelectivelyOrphan keeps the listed ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PropagationPolicy {
    #[default]
    Foreground,
    Orphan,
    SelectivelyOrphan,
}

/// The objects that SelectivelyOrphan keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SelectivelyOrphans {
    /// Exact identifiers, without wildcards.
    #[serde(default, skip_serializing_if = "is_default")]
    pub orphaning_rules: Vec<ResourceIdentifier>,
}

/// Whose rights on the member limit what this work may do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Executor {
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<ExecutorSubject>,
}

/// An identity on the member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExecutorSubject {
    #[serde(rename = "type")]
    pub type_: ExecutorType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub service_account: Option<ServiceAccountName>,
}

/// The kind of identity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ExecutorType {
    ServiceAccount,
}

/// A ServiceAccount on the member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServiceAccountName {
    pub namespace: String,
    pub name: String,
}
