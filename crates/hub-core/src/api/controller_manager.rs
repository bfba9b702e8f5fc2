//! `fleethub.dev`: the settings of kube-controller-manager on a cluster that is not OpenShift.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::conditions::Condition;

/// The one name that such an object may have.
pub const NAME: &str = "cluster";

/// What the operator wants. The cluster itself says the rest.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "fleethub.dev",
    version = "v1alpha1",
    kind = "ControllerManagerConfig",
    doc = "The settings of this cluster's kube-controller-manager. Its name is `cluster`.",
    status = "ConfigStatus",
    printcolumn(
        name = "Degraded",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="ConfigObservationDegraded")].status"#
    ),
    printcolumn(
        name = "Drifted",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Drifted")].status"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigSpec {
    /// Without it, Intermediate.
    pub tls_security_profile: Option<TlsProfile>,
    /// How long a silent node counts as healthy: 40s, 2m or 5m. Without it, Kubernetes' own default.
    #[schemars(extend("enum" = ["Default", "MediumUpdateAverageReaction", "LowUpdateSlowReaction"]))]
    pub worker_latency_profile: Option<String>,
    pub proxy: Option<Proxy>,
    /// Gates to turn on or off. One that this version would refuse is left out.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("maxProperties" = 500))]
    pub feature_gates: BTreeMap<String, bool>,
    /// Gates to pass on as they are, for a version that fleethub does not know.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("maxProperties" = 500))]
    pub unchecked_feature_gates: BTreeMap<String, bool>,
    /// A version such as "1.34" that the gates have to suit too.
    #[schemars(regex(pattern = r"^v?1\.[0-9]{1,4}(\.[0-9]+)?$"))]
    pub upgrading_to: Option<String>,
}

/// The protocol versions and ciphers to serve with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TlsProfile {
    /// At least TLS 1.0, 1.2 or 1.3, or what `custom` says.
    #[serde(rename = "type")]
    #[schemars(extend("enum" = ["Old", "Intermediate", "Modern", "Custom"]))]
    pub type_: Option<String>,
    pub custom: Option<CustomTls>,
}

/// For the type Custom.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CustomTls {
    /// OpenSSL's names.
    #[schemars(length(max = 100))]
    pub ciphers: Option<Vec<String>>,
    /// Without it, VersionTLS12.
    #[serde(rename = "minTLSVersion")]
    #[schemars(extend("enum" = ["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]))]
    pub min_tls_version: Option<String>,
}

/// The proxy variables. Whoever can read this object or the ConfigMap can read a password in them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Proxy {
    /// HTTP_PROXY.
    #[serde(skip_serializing_if = "is_default")]
    pub http_proxy: String,
    /// HTTPS_PROXY.
    #[serde(skip_serializing_if = "is_default")]
    pub https_proxy: String,
    /// NO_PROXY. It has to cover the API server's address.
    #[serde(skip_serializing_if = "is_default")]
    pub no_proxy: String,
}

/// What came of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigStatus {
    /// ConfigObservationDegraded, ConfigInputsMissing, ConfigChangeSuppressed, FeatureGatesOmitted and Drifted.
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    /// The flags that are published.
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Vec<String>,
    /// The gates that were left out, each with the reason.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted_feature_gates: BTreeMap<String, String>,
}
