use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::is_default;
use crate::conditions::{Condition, Stamp};

/// What one cluster has made of its revision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterReport {
    /// The stages in order, up to the first that is not passed.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// Objects that were refused or are not ready, at most 100.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_placements: Vec<FailedObject>,
    /// Placed objects that were changed on the member.
    #[serde(skip_serializing_if = "is_default")]
    pub drifted_placements: Vec<DriftedObject>,
    /// Objects not taken over that differ from the hub's.
    #[serde(skip_serializing_if = "is_default")]
    pub diffed_placements: Vec<DiffedObject>,
}

impl ClusterReport {
    /// Cuts the lists of drifted and diffed objects to 100 each, and to about `bytes` together.
    pub fn bound_deviations(&mut self, bytes: usize) {
        let mut spent = 0;
        let mut fits = |differences: &[Difference]| {
            let is_within = spent <= bytes;
            let size = |each: &Difference| {
                50 + each.path.len() + each.value_in_hub.len() + each.value_in_member.len()
            };
            spent += 250 + differences.iter().map(size).sum::<usize>();
            is_within
        };
        self.drifted_placements.truncate(100);
        self.drifted_placements.retain(|object| fits(&object.observed_drifts));
        self.diffed_placements.truncate(100);
        self.diffed_placements.retain(|object| fits(&object.observed_diffs));
    }
}

/// The name of a namespaced object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct NamespacedName {
    pub namespace: String,
    pub name: String,
}

/// A placed object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRef {
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: String,
    pub version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub envelope: Option<Box<Envelope>>,
}

impl ObjectRef {
    /// Reads the identity of a manifest. What the manifest lacks is empty.
    pub fn of(manifest: &serde_json::Value) -> Self {
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let api_version = manifest["apiVersion"].as_str().unwrap_or_default();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: text(&manifest["kind"]),
            namespace: text(&manifest["metadata"]["namespace"]),
            name: text(&manifest["metadata"]["name"]),
            envelope: None,
        }
    }

    /// What makes two manifests the same object. The API version is no part of it.
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        (&self.group, &self.kind, &self.namespace, &self.name)
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

/// The wrapper that an object travelled in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    #[serde(default, rename = "type")]
    pub type_: EnvelopeType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
}

/// The wrapper's kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum EnvelopeType {
    #[default]
    ConfigMap,
    ClusterResourceEnvelope,
    ResourceEnvelope,
}

/// An object that was refused or is not ready.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub condition: Condition,
}

/// A placed object that was changed on the member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriftedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub observation_time: Stamp,
    pub first_drifted_observed_time: Stamp,
    /// The generation of the member's object when it was compared.
    pub target_cluster_observed_generation: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed_drifts: Vec<Difference>,
}

/// An object that differs from the hub's and has not been taken over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiffedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub observation_time: Stamp,
    pub first_diffed_observed_time: Stamp,
    /// The generation of the member's object when it was compared.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target_cluster_observed_generation: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed_diffs: Vec<Difference>,
}

/// One field that differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// A JSON pointer.
    pub path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_in_hub: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_in_member: String,
}
