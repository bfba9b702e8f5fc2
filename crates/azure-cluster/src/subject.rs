//! An AzureCluster, and the labels that say which cluster it is.

use hub_core::{Object, Refusal};
use serde::Deserialize;
use serde_json::Value;

use crate::flags::Profile;

pub const NAME: &str = "cluster.x-k8s.io/cluster-name";
pub const ID: &str = "giantswarm.io/cluster";
pub const ORGANIZATION: &str = "giantswarm.io/organization";
pub const RELEASE: &str = "release.giantswarm.io/version";
pub const OPERATOR_VERSION: &str = "azure-operator.giantswarm.io/version";

/// Every version has the same, so that a cluster can be handed from one to another.
pub const FINALIZER: &str = "operatorkit.giantswarm.io/azure-operator-azurecluster-controller";

const PAUSES: [&str; 2] = ["cluster.x-k8s.io/paused", "operatorkit.giantswarm.io/paused"];

pub struct Subject {
    pub object: Object,
    pub body: Value,
    /// The cluster's, which need not be the object's.
    pub name: String,
}

#[derive(Debug, Default, Deserialize)]
pub struct Network {
    #[serde(default)]
    pub vnet: Vnet,
    #[serde(default)]
    pub subnets: Vec<WantedSubnet>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Vnet {
    #[serde(default)]
    pub name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WantedSubnet {
    pub name: String,
    pub cidr_blocks: Vec<String>,
    pub id: String,
}

/// Whether this version may touch the object at all.
pub fn is_ours(object: &Object, version: &str) -> bool {
    object.label(OPERATOR_VERSION) == Some(version)
        && !PAUSES.iter().any(|key| object.annotation(key) == Some("true"))
}

/// Empty if it has none.
pub fn label<'a>(object: &'a Object, key: &str) -> &'a str {
    object.label(key).unwrap_or_default()
}

/// Empty if it is none.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn network(body: &Value) -> Result<Network, Refusal> {
    let read = Option::<Network>::deserialize(&body["spec"]["networkSpec"]);
    Ok(read
        .map_err(|error| Refusal::new("Unreadable", format!("spec.networkSpec cannot be read: {error}")))?
        .unwrap_or_default())
}

impl Subject {
    pub fn read(object: Object, profile: Profile) -> Result<Self, Refusal> {
        let name = match (label(&object, NAME), label(&object, ID)) {
            (name, id) if name == id && !name.is_empty() => name,
            (name, "") if profile == Profile::Subnets && !name.is_empty() => name,
            _ if profile == Profile::Subnets => {
                return Err(Refusal::new(
                    "InvalidLabels",
                    format!("the label {NAME} must be set, and {ID} absent or the same"),
                ));
            }
            _ => {
                return Err(Refusal::new(
                    "InvalidLabels",
                    format!("the labels {NAME} and {ID} must be set, and the same"),
                ));
            }
        };
        Ok(Self { name: name.to_owned(), body: object.parse()?, object })
    }

    pub fn label(&self, key: &str) -> &str {
        label(&self.object, key)
    }

    pub fn namespace(&self) -> &str {
        self.object.metadata.namespace.as_deref().unwrap_or_default()
    }

    /// A name from the command line, for this cluster. None if it is empty.
    pub fn named(&self, pattern: &str) -> Option<String> {
        (!pattern.is_empty()).then(|| pattern.replace("{cluster}", &self.name))
    }
}

#[cfg(test)]
pub fn object(body: Value) -> Object {
    serde_json::from_str(&body.to_string()).unwrap()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pause_needs_both_its_key_and_its_value() {
        let handled = |annotations| {
            is_ours(
                &object(json!({"metadata": {"labels": {OPERATOR_VERSION: "1"}, "annotations": annotations}})),
                "1",
            )
        };
        assert!(handled(json!({PAUSES[0]: "", PAUSES[1]: "True", "other": "true", "empty": ""})));
        assert!(PAUSES.iter().all(|key| !handled(json!({*key: "true"}))));
    }

    #[test]
    fn the_two_names_have_to_agree() {
        let is_read = |labels: &Value, profile| {
            Subject::read(object(json!({"metadata": {"labels": labels}})), profile).is_ok()
        };
        for (labels, expected) in [
            (json!({NAME: "a", ID: "a"}), [true, true]),
            (json!({NAME: "a"}), [false, true]),
            (json!({NAME: "a", ID: "b"}), [false, false]),
            (json!({ID: "a"}), [false, false]),
            (json!({}), [false, false]),
        ] {
            assert_eq!(
                [Profile::Giantswarm, Profile::Subnets].map(|profile| is_read(&labels, profile)),
                expected,
                "{labels}"
            );
        }
    }
}
