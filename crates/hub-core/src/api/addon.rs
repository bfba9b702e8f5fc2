//! `addon.open-cluster-management.io`: further agents on a member, each run by a manager of its own.
//!
//! One schema has the fields of both v1alpha1 and v1beta1, since there is no webhook to convert between them.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::conditions::Condition;

/// Condition: the add-on's agent renews its Lease.
pub const AVAILABLE: &str = "Available";
/// Where an add-on's agent runs unless something says otherwise.
pub const DEFAULT_INSTALL_NAMESPACE: &str = "open-cluster-management-agent-addon";
/// Annotation that stands for `spec.installNamespace` at v1beta1.
pub const INSTALL_NAMESPACE_ANNOTATION: &str = "addon.open-cluster-management.io/v1alpha1-install-namespace";
/// Label of an add-on's certificate requests.
pub const NAME_LABEL: &str = "open-cluster-management.io/addon-name";

/// What the add-on's manager is asked for.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "addon.open-cluster-management.io",
    version = "v1alpha1",
    kind = "ManagedClusterAddOn",
    doc = "An add-on of the member that this namespace is named after.",
    namespaced,
    shortname = "mca",
    shortname = "mcas",
    status = "AddOnStatus",
    printcolumn(
        name = "Available",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Available")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct ManagedClusterAddOnSpec {
    /// The namespace of the add-on's agent on the member.
    #[serde(default = "default_install_namespace")]
    #[schemars(pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"))]
    pub install_namespace: String,
    /// Objects that configure the add-on. Its manager reads them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub configs: Vec<AddOnConfig>,
}

fn default_install_namespace() -> String {
    DEFAULT_INSTALL_NAMESPACE.to_owned()
}

/// An object on the hub.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AddOnConfig {
    #[serde(flatten)]
    pub kind: ConfigKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
}

/// A kind of configuration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigKind {
    #[serde(default)]
    pub group: String,
    /// The plural.
    pub resource: String,
}

/// What the add-on's manager and the member's agent report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AddOnStatus {
    /// Available, and those of the manager.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// Where the add-on's agent runs. It outranks the spec.
    #[serde(skip_serializing_if = "is_default")]
    pub namespace: String,
    #[serde(skip_serializing_if = "is_default")]
    pub health_check: HealthCheck,
    /// The certificates that the member's agent is to get for the add-on.
    #[serde(skip_serializing_if = "is_default")]
    pub registrations: Vec<Registration>,
    /// How the add-on authenticates to the hub, at v1alpha1: `csr` or `token`.
    #[serde(skip_serializing_if = "is_default")]
    pub kube_client_driver: String,
    #[serde(skip_serializing_if = "is_default")]
    pub add_on_meta: AddOnMeta,
    #[serde(skip_serializing_if = "is_default")]
    pub add_on_configuration: LegacyConfiguration,
    /// The configuration that is in effect.
    #[serde(skip_serializing_if = "is_default")]
    pub config_references: Vec<ConfigReference>,
    /// The kinds of configuration that the add-on takes.
    #[serde(skip_serializing_if = "is_default")]
    pub supported_configs: Vec<ConfigKind>,
    /// Objects that help to diagnose the add-on.
    #[serde(skip_serializing_if = "is_default")]
    pub related_objects: Vec<AddOnConfig>,
}

/// Who judges the add-on's health.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HealthCheck {
    #[serde(default)]
    pub mode: HealthMode,
}

/// With Lease the member's agent does, and with Customized the add-on's manager.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum HealthMode {
    #[default]
    Lease,
    Customized,
}

/// One certificate: by `signerName` and `subject` at v1alpha1, and by the other fields at v1beta1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Registration {
    #[serde(flatten)]
    pub signed: Signed,
    /// `kubeClient` or `customSigner`.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub type_: String,
    #[serde(skip_serializing_if = "is_default")]
    pub kube_client: Option<KubeClient>,
    #[serde(skip_serializing_if = "is_default")]
    pub custom_signer: Option<Signed>,
}

/// A certificate from a named signer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Signed {
    #[serde(skip_serializing_if = "is_default")]
    pub signer_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub subject: Subject,
}

/// Credentials for the hub's API server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KubeClient {
    /// `csr` or `token`. The member's agent says which.
    #[serde(skip_serializing_if = "is_default")]
    pub driver: String,
    #[serde(skip_serializing_if = "is_default")]
    pub subject: Subject,
}

/// Whom a certificate is for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Subject {
    #[serde(skip_serializing_if = "is_default")]
    pub user: String,
    #[serde(skip_serializing_if = "is_default")]
    pub groups: Vec<String>,
    /// At v1alpha1.
    #[serde(skip_serializing_if = "is_default")]
    pub organization_unit: Vec<String>,
    /// At v1beta1.
    #[serde(skip_serializing_if = "is_default")]
    pub organization_units: Vec<String>,
}

/// How to present the add-on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AddOnMeta {
    #[serde(skip_serializing_if = "is_default")]
    pub display_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
}

/// The older form of `configReferences`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LegacyConfiguration {
    #[serde(skip_serializing_if = "is_default")]
    pub crd_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub cr_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub last_observed_generation: i64,
}

/// One kind of configuration, as wanted and as applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigReference {
    #[serde(flatten)]
    pub kind: ConfigKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_observed_generation: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub desired_config: Option<ConfigVersion>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_applied_config: Option<ConfigVersion>,
}

/// One state of a configuration object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigVersion {
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub spec_hash: String,
}
