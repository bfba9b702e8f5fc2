//! The kinds that fleethub serves, a module per API group.

#![expect(clippy::duplicated_attributes, reason = "printer columns of the same type look like repeats")]

pub mod addon;
pub mod cluster;
pub mod cluster_set;
pub mod controller_manager;
pub mod crds;
pub mod etcd;
pub mod legacy;
pub mod placement;
pub mod profile;
pub mod recovery;
pub mod work;

use schemars::{Schema, SchemaGenerator, json_schema};

/// Leaves a field off the wire, and its default out of the schema.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An object of any shape, which the API server must not prune.
fn open_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// A list of whole Kubernetes objects, which the API server must not prune.
fn open_objects(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "items": { "type": "object", "x-kubernetes-preserve-unknown-fields": true },
    })
}
