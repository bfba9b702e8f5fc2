use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::is_default;
use crate::api::placement::{ApplyStrategy, Comparison, Difference, WhenToApply, WhenToTakeOver};
use crate::conditions::Stamp;

/// Reasons of a manifest's Applied condition that follow from an [`ApplyPolicy`], and last until something changes.
pub const POLICY_REASONS: [&str; 4] =
    ["NotTakenOver", "FailedToTakeOver", "FoundDrifts", "FoundDriftsInDegradedMode"];

/// How a placement wants its objects applied. Only fleethub's agent reads this. Where it matters, the objects'
/// own strategy is ReadOnly, so that any other agent applies nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplyPolicy {
    /// Compare, and write nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub report_diff: bool,
    /// Take over fields that another manager owns.
    #[serde(skip_serializing_if = "is_default")]
    pub force: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub comparison_option: Comparison,
    #[serde(skip_serializing_if = "is_default")]
    pub when_to_apply: WhenToApply,
    #[serde(skip_serializing_if = "is_default")]
    pub when_to_take_over: WhenToTakeOver,
    /// Adopt an object although it has an owner.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_co_ownership: bool,
    /// Report each object's whole status.
    #[serde(skip_serializing_if = "is_default")]
    pub mirror_status: bool,
    /// The only namespace that the objects may be in.
    #[serde(skip_serializing_if = "is_default")]
    pub confined_to: String,
}

impl ApplyPolicy {
    /// What a placement in `namespace`, or in none, asks for with this strategy.
    pub fn new(strategy: &ApplyStrategy, mirror_status: bool, namespace: Option<&str>) -> Self {
        Self {
            report_diff: strategy.only_compares(),
            force: strategy.forces(),
            comparison_option: strategy.comparison_option,
            when_to_apply: strategy.when_to_apply,
            when_to_take_over: strategy.when_to_take_over,
            allow_co_ownership: strategy.allow_co_ownership,
            mirror_status,
            confined_to: namespace.unwrap_or_default().to_owned(),
        }
    }
}

/// How an object on the member differs from its manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Deviation {
    /// Whether the object was applied and then changed, rather than never applied.
    #[serde(skip_serializing_if = "is_default")]
    pub is_drift: bool,
    /// The object's generation, unless it is missing.
    #[serde(skip_serializing_if = "is_default")]
    pub generation: Option<i64>,
    /// Since when it has differed.
    #[serde(skip_serializing_if = "is_default")]
    pub first_observed_time: Stamp,
    /// Since when it has differed in just this way.
    #[serde(skip_serializing_if = "is_default")]
    pub observation_time: Stamp,
    #[serde(skip_serializing_if = "is_default")]
    pub differences: Vec<Difference>,
}
