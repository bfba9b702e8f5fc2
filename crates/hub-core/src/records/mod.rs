//! The records that several controllers keep of the same kinds, so that all read them alike.

mod addon;
mod binding;
mod cluster;
mod cluster_set;
mod placement;
mod site;
mod snapshot;
mod vitals;

pub use addon::AddOn;
pub use binding::{Binding, Progress, Release};
pub use cluster::{Cluster, Labels, labels_of};
pub use cluster_set::ClusterSet;
pub use placement::{Placement, Rollback};
pub use site::{Site, Standing};
pub use snapshot::{
    PolicySnapshot, Revision, SnapshotPart, latest_policy, latest_revision, load_revision, stored_size,
};
pub use vitals::{ClusterState, Validity, Vitals};

use serde::de::IgnoredAny;

use crate::api::placement::{PARENT_LABEL, RunSpec};
use crate::{Key, Object};

/// The placement that a snapshot or a binding derives from.
pub fn placement_of(object: &Object) -> Option<Key> {
    Some(object.key().sibling(object.label(PARENT_LABEL)?))
}

/// The placement that a staged run moves.
pub fn placement_of_run(run: &Object) -> Option<Key> {
    let (spec, IgnoredAny): (RunSpec, _) = run.spec_and_status().ok()?;
    Some(run.key().sibling(&spec.placement_name))
}
