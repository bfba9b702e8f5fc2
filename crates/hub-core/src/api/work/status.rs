use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use serde_json::Value;

use super::Deviation;
use crate::api::{is_default, open_object};
use crate::conditions::Condition;

/// What the agent reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ManifestWorkStatus {
    /// Applied, Available and Deleting, for the work as a whole.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "is_default")]
    pub resource_status: ResourceStatus,
}

/// The report on each object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceStatus {
    /// In the order of the spec.
    #[serde(default, skip_serializing_if = "is_default")]
    pub manifests: Vec<ManifestStatus>,
}

/// The report on one object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestStatus {
    pub resource_meta: ResourceMeta,
    /// Applied, Available and StatusFeedbackSynced.
    pub conditions: Vec<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status_feedback: StatusFeedback,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deviation: Option<Deviation>,
    /// The object's own status, if the work's applyPolicy asks for it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(schema_with = "open_object")]
    pub mirrored_status: Option<Value>,
}

/// Which manifest a report is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceMeta {
    /// Its position in the spec, from 0.
    pub ordinal: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resource: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
}

/// The results of the feedback rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StatusFeedback {
    /// A field that the object lacks has no entry.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Vec<FeedbackValue>,
}

/// One reported field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeedbackValue {
    /// The name that its rule gave it.
    pub name: String,
    pub field_value: FieldValue,
}

/// A value, in the field that `type` names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FieldValue {
    #[serde(rename = "type")]
    pub type_: ValueType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub integer: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub string: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub boolean: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 1024))]
    pub json_raw: Option<String>,
}

impl FieldValue {
    /// A value of this type with every field empty, to be filled in.
    pub fn of_type(type_: ValueType) -> Self {
        Self { type_, integer: None, string: None, boolean: None, json_raw: None }
    }
}

/// The type of a reported field.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ValueType {
    Integer,
    String,
    Boolean,
    JsonRaw,
}
