use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::is_default;

/// How changes reach the clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.type != 'External' || !has(self.rollingUpdate)",
    "message": "the External strategy takes no rollingUpdate",
}]))]
pub struct Strategy {
    #[serde(rename = "type")]
    pub type_: StrategyType,
    #[serde(skip_serializing_if = "is_default")]
    pub rolling_update: RollingUpdate,
    #[serde(skip_serializing_if = "is_default")]
    pub apply_strategy: Option<ApplyStrategy>,
    #[serde(skip_serializing_if = "is_default")]
    pub delete_strategy: DeleteStrategy,
    #[serde(skip_serializing_if = "is_default")]
    pub report_back_strategy: ReportBackStrategy,
}

impl Strategy {
    /// The apply strategy, with its defaults.
    pub fn applying(&self) -> ApplyStrategy {
        self.apply_strategy.clone().unwrap_or_default()
    }

    pub fn report_back_to(&self) -> Option<ReportBackDestination> {
        self.report_back_strategy
            .destination
            .filter(|_| self.report_back_strategy.type_ == ReportBackType::Mirror)
    }
}

/// A count, or a percentage of `total`. The CRDs admit nothing else.
pub fn resolve_share(limit: &IntOrString, total: i64, round_up: bool) -> i64 {
    let number = |text: &str| text.parse::<u32>().map_or(0, i64::from);
    match limit {
        IntOrString::Int(count) => (*count).max(0).into(),
        IntOrString::String(text) => match text.strip_suffix('%') {
            Some(percent) => (number(percent) * total + if round_up { 99 } else { 0 }) / 100,
            None => number(text),
        },
    }
}

/// RollingUpdate moves clusters within budgets. Under External only a staged run moves them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum StrategyType {
    #[default]
    RollingUpdate,
    External,
}

/// The budgets of a rolling update. Percentages are of the wanted number of clusters, rounded up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RollingUpdate {
    /// How many clusters may be not ready at once.
    #[schemars(transform = count_or_percentage)]
    pub max_unavailable: IntOrString,
    /// How many clusters beyond the wanted number may run the placement while it moves.
    #[schemars(transform = count_or_percentage)]
    pub max_surge: IntOrString,
    /// How long to wait on a cluster when the readiness of some object there cannot be judged.
    #[schemars(range(min = 0))]
    pub unavailable_period_seconds: i64,
}

impl Default for RollingUpdate {
    fn default() -> Self {
        let quarter = IntOrString::String("25%".to_owned());
        Self { max_unavailable: quarter.clone(), max_surge: quarter, unavailable_period_seconds: 60 }
    }
}

pub(super) fn count_or_percentage(schema: &mut schemars::Schema) {
    schema.insert("maxLength".to_owned(), 10.into());
    schema.insert(
        "x-kubernetes-validations".to_owned(),
        serde_json::json!([{
            "rule": "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^((100|[0-9]{1,2})%|[0-9]{1,6})$')",
            "message": "must be a count from 0 to 1000000, or a percentage from 0% to 100%",
        }]),
    );
}

/// How objects are written on a member.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.type == 'ServerSideApply' || !has(self.serverSideApplyConfig)",
    "message": "only the type ServerSideApply takes serverSideApplyConfig",
}]))]
pub struct ApplyStrategy {
    #[serde(rename = "type")]
    pub type_: ApplyType,
    pub comparison_option: Comparison,
    pub when_to_apply: WhenToApply,
    pub when_to_take_over: WhenToTakeOver,
    /// Whether to adopt an object that has another owner.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_co_ownership: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub server_side_apply_config: ServerSideApplyConfig,
}

impl ApplyStrategy {
    pub fn only_compares(&self) -> bool {
        self.type_ == ApplyType::ReportDiff
    }

    /// Whether the hub's fields win over another manager's, as ClientSideApply promises too.
    pub fn forces(&self) -> bool {
        self.type_ == ApplyType::ClientSideApply || self.server_side_apply_config.force
    }
}

/// Under ClientSideApply the hub's fields always win. ServerSideApply stops at a field that another manager
/// owns, unless forced. ReportDiff only compares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ApplyType {
    #[default]
    ClientSideApply,
    ServerSideApply,
    ReportDiff,
}

/// Whether a comparison sees only the fields that the hub sets, or all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Comparison {
    #[default]
    PartialComparison,
    FullComparison,
}

/// Whether a change made on the member is overwritten, or reported and left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum WhenToApply {
    #[default]
    Always,
    IfNotDrifted,
}

/// When to adopt an object that the member already has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum WhenToTakeOver {
    #[default]
    Always,
    IfNoDiff,
    Never,
}

/// Settings of the type ServerSideApply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerSideApplyConfig {
    /// Take over fields that another manager owns, instead of failing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub force: bool,
}

/// What deleting the placement does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DeleteStrategy {
    pub propagation_policy: DeletePropagation,
}

/// Delete removes the placed objects from the members. Abandon leaves them running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DeletePropagation {
    #[default]
    Delete,
    Abandon,
}

/// Whether the status of placed objects is copied to the hub.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.type != 'Mirror' || has(self.destination)",
    "message": "Mirror needs a destination",
}]))]
pub struct ReportBackStrategy {
    #[serde(rename = "type")]
    pub type_: ReportBackType,
    #[serde(skip_serializing_if = "is_default")]
    pub destination: Option<ReportBackDestination>,
}

/// Mirror copies the status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ReportBackType {
    #[default]
    Disabled,
    Mirror,
}

/// Where Mirror puts the status: on the hub's copy of the object, or on the work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ReportBackDestination {
    OriginalResource,
    #[serde(rename = "WorkAPI")]
    WorkApi,
}
