use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{ClusterTerm, NamespacedName, ResourceSelector};
use crate::api::is_default;
use crate::conditions::Condition;

/// Label of an override snapshot: its override.
pub const OVERRIDE_LABEL: &str = "kubernetes-fleet.io/parent-resource-override";
/// Label: the index of an override snapshot.
pub const OVERRIDE_INDEX_LABEL: &str = "kubernetes-fleet.io/override-index";

/// Which objects to change, and how on which clusters.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourceOverride",
    doc = "Changes placed objects on their way to some clusters.",
    category = "fleet",
    category = "fleet-placement",
    status = "OverrideStatus",
    printcolumn(
        name = "Matched",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Matched")].status"#
    ),
    printcolumn(
        name = "Colliding",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Colliding")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.placement) == has(oldSelf.placement) && (!has(self.placement) || \
             self.placement.name == oldSelf.placement.name && self.placement.scope == oldSelf.placement.scope)",
    "message": "placement cannot be added, changed or removed",
}]))]
pub struct OverrideSpec {
    /// The one placement that this is for. Without it, every placement that carries the objects.
    #[serde(default, skip_serializing_if = "is_default")]
    pub placement: Option<PlacementRef>,
    /// The objects, each by name. A Namespace stands for itself and for everything in it.
    #[serde(rename = "clusterResourceSelectors", alias = "resourceSelectors")]
    #[schemars(length(min = 1, max = 20), extend("x-kubernetes-validations" = [
        {
            "rule": "self.all(each, each.?name.orValue('') != '' && !has(each.labelSelector))",
            "message": "an override selects by name, and not by labelSelector",
        },
        {
            "rule": "self.all(a, self.exists_one(b, a.kind == b.kind && a.group == b.group && a.version == b.version && \
                     (!has(a.name) || !has(b.name) || a.name == b.name)))",
            "message": "an object is selected twice",
        },
    ]))]
    pub selectors: Vec<ResourceSelector>,
    pub policy: OverridePolicy,
}

/// A placement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlacementRef {
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    #[serde(default)]
    pub scope: PlacementScope,
}

/// Cluster means a ClusterResourcePlacement, and Namespaced a ResourcePlacement in the override's namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PlacementScope {
    #[default]
    Cluster,
    Namespaced,
}

/// The changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OverridePolicy {
    /// Each that matches a cluster is applied there, in order.
    #[schemars(length(min = 1, max = 20))]
    pub override_rules: Vec<OverrideRule>,
}

/// A change for some clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(self.overrideType == 'Delete') == (size(self.?jsonPatchOverrides.orValue([])) == 0)",
    "message": "the type JSONPatch needs jsonPatchOverrides, and Delete takes none",
}]))]
pub struct OverrideRule {
    /// The clusters. Without it, none.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_selector: Option<ClusterSelector>,
    pub override_type: OverrideType,
    /// RFC 6902 operations, in order.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = 20))]
    pub json_patch_overrides: Vec<PatchOperation>,
}

/// Clusters, by their labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSelector {
    /// A cluster must meet one of these. An empty list matches all.
    #[schemars(length(max = 10), extend("x-kubernetes-validations" = [{
        "rule": "self.all(term, has(term.labelSelector) && !has(term.propertySelector) && !has(term.propertySorter))",
        "message": "each term of an override needs a labelSelector, and takes nothing else",
    }]))]
    pub cluster_selector_terms: Vec<ClusterTerm>,
}

/// JSONPatch changes the object. Delete keeps it off the cluster, whatever other rules say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum OverrideType {
    #[default]
    #[serde(rename = "JSONPatch")]
    JsonPatch,
    Delete,
}

/// One change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatchOperation {
    pub op: PatchVerb,
    /// A JSON pointer. Of the metadata, only labels and annotations can be changed.
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = [
        {"rule": "self.matches('^(/[^/]*[^/ ][^/]*)+$')", "message": "a path starts with a slash, and has no blank segment"},
        {
            "rule": "!self.matches('^/(kind|apiVersion|status|metadata)(/|$)') || self.matches('^/metadata/(labels|annotations)(/|$)')",
            "message": "kind, apiVersion, status and metadata cannot be overridden, except labels and annotations",
        },
    ]))]
    pub path: String,
    /// Not for `remove`. ${MEMBER-CLUSTER-NAME} and ${MEMBER-CLUSTER-LABEL-KEY-key} in it are filled in.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "is_default")]
    #[schemars(schema_with = "any_value")]
    pub value: Option<Value>,
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}

fn any_value(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    json_schema!({"x-kubernetes-preserve-unknown-fields": true, "nullable": true})
}

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PatchVerb {
    Add,
    Remove,
    Replace,
}

/// Whether the override does what its author will expect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OverrideStatus {
    /// Valid, Matched and Colliding.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
}

/// An override at one moment.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "placement.kubernetes-fleet.io",
    version = "v1beta1",
    kind = "ClusterResourceOverrideSnapshot",
    doc = "One version of an override. Controllers write it.",
    category = "fleet",
    category = "fleet-placement"
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self.overrideHash == oldSelf.overrideHash", "message": "a snapshot cannot change"}]))]
pub struct OverrideSnapshotSpec {
    pub override_spec: OverrideSpec,
    /// Base64 of the spec's SHA-256 in hex.
    #[schemars(length(max = 128))]
    pub override_hash: String,
}

/// The overrides that one cluster is given, and all that it takes to apply them the same way again.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OverrideSet {
    /// The cluster-scoped override snapshots, in order.
    #[serde(rename = "clusterResourceOverrideSnapshots", skip_serializing_if = "is_default")]
    pub cluster_scoped: Vec<String>,
    /// The namespaced override snapshots, in order.
    #[serde(rename = "resourceOverrideSnapshots", skip_serializing_if = "is_default")]
    pub namespaced: Vec<NamespacedName>,
    /// The cluster's labels that they read. A change of these is rolled out like any other.
    #[serde(rename = "overrideLabels", skip_serializing_if = "is_default")]
    pub labels: BTreeMap<String, String>,
}

impl OverrideSet {
    /// The snapshots, in the order in which they apply.
    pub fn keys(&self) -> impl Iterator<Item = crate::Key> {
        let namespaced = self.namespaced.iter().map(|each| crate::Key::within(&each.namespace, &each.name));
        self.cluster_scoped.iter().map(|name| crate::Key::named(name)).chain(namespaced)
    }

    /// Empty if there are none.
    pub fn hash(&self) -> String {
        if self.is_empty() { String::new() } else { format!("{:.16}", crate::hash::of_json(self)) }
    }

    pub fn is_empty(&self) -> bool {
        self.cluster_scoped.is_empty() && self.namespaced.is_empty()
    }
}
