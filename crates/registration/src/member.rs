//! What registration keeps of a ManagedCluster.

use hub_core::api::cluster::{FORCE_REMOVAL_ANNOTATION, ManagedClusterSpec, ManagedNamespace};
use hub_core::conditions::Condition;
use hub_core::records::Labels;
use hub_core::{Object, Record, Refusal};
use serde::Deserialize;

#[derive(PartialEq)]
pub struct Member {
    pub is_accepted: bool,
    /// Whether its deletion is to go on without its agent.
    pub is_forced_out: bool,
    pub labels: Labels,
    pub conditions: Vec<Condition>,
    pub managed_namespaces: Vec<ManagedNamespace>,
}

impl Record for Member {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Status {
            conditions: Vec<Condition>,
            managed_namespaces: Vec<ManagedNamespace>,
        }
        let (spec, status): (Option<ManagedClusterSpec>, Status) = object.spec_and_status()?;
        Ok(Self {
            is_accepted: spec.is_some_and(|spec| spec.hub_accepts_client),
            is_forced_out: object.annotation(FORCE_REMOVAL_ANNOTATION) == Some("true"),
            labels: object.metadata.labels.clone().unwrap_or_default(),
            conditions: status.conditions,
            managed_namespaces: status.managed_namespaces,
        })
    }
}
