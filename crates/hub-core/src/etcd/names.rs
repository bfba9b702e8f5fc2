//! The names and labels of an Etcd's children. They are etcd-druid's, so that its objects can be taken over.

use crate::api::etcd::{EtcdSpec, Strings};
pub use crate::installation::PART_OF_LABEL;
use crate::{Key, Object, Scope};

pub const COMPONENT_LABEL: &str = "app.kubernetes.io/component";
pub const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "etcd-druid");
pub const SNAPSHOT_LEASE_COMPONENT: &str = "etcd-snapshot-lease";

/// The children of every Etcd and copy task.
pub fn children() -> Scope {
    Scope::label_equals(MANAGED_BY.0, MANAGED_BY.1)
}

/// The Etcd or task that a child belongs to.
pub fn parent_of(child: &Object) -> Option<Key> {
    Some(child.key().sibling(child.label(PART_OF_LABEL)?))
}

/// What the StatefulSet selects by. It cannot change, so no user's label is among them.
pub fn base_labels(parent: &str) -> Strings {
    [MANAGED_BY, (PART_OF_LABEL, parent)].map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}

pub fn labels(parent: &str, component: &str, name: &str) -> Strings {
    let mut name = name.replace(':', "-");
    name.truncate(63);
    let own = [(COMPONENT_LABEL, component), ("app.kubernetes.io/name", name.trim_end_matches(['-', '.']))];
    base_labels(parent)
        .into_iter()
        .chain(own.map(|(key, value)| (key.to_owned(), value.to_owned())))
        .collect()
}

pub fn pod_name(etcd: &str, ordinal: u16) -> String {
    format!("{etcd}-{ordinal}")
}

/// Also that of its Lease.
pub fn member_name(spec: &EtcdSpec, pod: &str) -> String {
    spec.member_name_prefix.as_ref().map_or_else(|| pod.to_owned(), |prefix| format!("{prefix}-{pod}"))
}

/// The key of each member's Lease, by ordinal.
pub fn member_leases(etcd: &Key, spec: &EtcdSpec, size: u16) -> Vec<Key> {
    (0..size).map(|ordinal| etcd.sibling(&member_name(spec, &pod_name(&etcd.name, ordinal)))).collect()
}

pub fn full_lease(etcd: &Key) -> Key {
    etcd.sibling(&format!("{}-full-snap", etcd.name))
}

pub fn delta_lease(etcd: &Key) -> Key {
    etcd.sibling(&format!("{}-delta-snap", etcd.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roles_name_fits_a_label() {
        let name_label = |etcd: &str| {
            labels(etcd, "", &format!("druid.gardener.cloud:etcd:{etcd}"))["app.kubernetes.io/name"].clone()
        };
        assert_eq!(name_label("main"), "druid.gardener.cloud-etcd-main");
        assert!(name_label(&format!("{}-{}", "a".repeat(36), "b".repeat(15))).ends_with('a'));
    }
}
