//! What the etcd controllers, the programs in their pods and `hubctl` agree on. All of it is a stored format.

pub mod config;
pub mod job;
pub mod lease;
pub mod pods;

mod names;
mod provider;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use names::*;
pub use provider::Provider;

use crate::api::etcd::{EtcdSpec, EtcdStatus, Restore, Strings};
use crate::{Cache, Collection, Key, Meta, Object, Record, Refusal, Result};

/// An Etcd, as the controllers keep it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub spec: EtcdSpec,
    pub status: EtcdStatus,
    pub annotations: Strings,
}

impl Record for Cluster {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        let mut annotations = object.metadata.annotations.clone().unwrap_or_default();
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        Ok(Self { spec, status, annotations })
    }

    /// Its namespace.
    fn parent(object: &Object) -> Option<Key> {
        object.metadata.namespace.as_deref().map(Key::named)
    }
}

impl Cluster {
    /// Whether a member is ready whose pod takes requests for snapshots, as those of etcd-druid do not.
    pub fn answers_requests(&self) -> bool {
        self.status.ready_replicas > Some(0) && self.status.cluster_size.is_some()
    }
}

/// The StatefulSet's annotation with a [`Charter`].
pub const CHARTER_ANNOTATION: &str = "fleethub.dev/charter";

/// The leave for one member to start a cluster alone. While it stands no other member has a pod, and without it a
/// member that lacks data can only join. So there are never two clusters behind one Service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charter {
    pub member: String,
    pub incarnation: i64,
    pub origin: Origin,
}

/// Where a new cluster's data comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// The member's own or the backups, whichever is newer. With neither, it starts empty.
    Any,
    /// Likewise, but never empty.
    Salvage,
    Backups(Restore),
}

/// What makes `owner` the controller of a child, and holds its deletion in the foreground until the child is gone.
pub fn owner_references(owners: &Collection, owner: &Meta) -> Value {
    let mut reference = owners.owner_reference(owner);
    reference["blockOwnerDeletion"] = json!(true);
    json!([reference])
}

/// Sends only the fields that differ, so that those of other writers stay.
pub async fn patch_status(
    etcds: &Cache<Cluster>,
    seen: &Meta,
    stored: &EtcdStatus,
    fresh: &EtcdStatus,
) -> Result<Meta> {
    if stored == fresh {
        return Ok(seen.clone());
    }
    let (stored, fresh) = (json!(stored), json!(fresh));
    let names = [&stored, &fresh].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    let changed = names.filter(|name| stored[name] != fresh[name]).map(|name| (name, fresh[name].clone()));
    etcds.merge_status(seen, Value::from_iter(changed)).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_charter_keeps_its_form() {
        let origin = Origin::Backups(serde_json::from_value(json!({"name": "x", "toRevision": 7})).unwrap());
        assert_eq!(
            json!([
                Charter { member: "a-0".to_owned(), incarnation: 5, origin },
                Origin::Any,
                Origin::Salvage
            ]),
            json!([
                {"member": "a-0", "incarnation": 5, "origin": {"backups": {"name": "x", "toRevision": 7, "toTime": null, "exclude": null}}},
                "any",
                "salvage",
            ])
        );
    }
}
