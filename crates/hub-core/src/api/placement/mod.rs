//! `placement.kubernetes-fleet.io`: which objects go to which clusters, and how fast.

mod binding;
mod policy;
mod snapshot;
mod spec;
mod status;
mod strategy;

pub use binding::*;
pub use policy::*;
pub use snapshot::*;
pub use spec::*;
pub use status::*;
pub use strategy::*;

/// Label: the placement that a snapshot, binding or work derives from.
pub const PARENT_LABEL: &str = "kubernetes-fleet.io/parent-CRP";
/// Label: `true` on the newest snapshot. It is for people; controllers go by the highest index.
pub const LATEST_LABEL: &str = "kubernetes-fleet.io/is-latest-snapshot";
/// Label: the index of a policy snapshot.
pub const POLICY_INDEX_LABEL: &str = "kubernetes-fleet.io/policy-index";
/// Label: the index of a resource snapshot, on each of its parts.
pub const RESOURCE_INDEX_LABEL: &str = "kubernetes-fleet.io/resource-index";
/// Annotation of a policy snapshot: the placement generation that last changed what it asks for.
pub const GENERATION_ANNOTATION: &str = "kubernetes-fleet.io/CRP-generation";
/// Annotation of a policy snapshot: the N of PickN, which changes without a new snapshot.
pub const CLUSTER_COUNT_ANNOTATION: &str = "kubernetes-fleet.io/number-of-clusters";
/// Annotation of a resource snapshot's head: the hash of all its objects.
pub const RESOURCE_HASH_ANNOTATION: &str = "kubernetes-fleet.io/resource-hash";
/// Annotation of a resource snapshot's head: how many parts there are, the head included.
pub const PART_COUNT_ANNOTATION: &str = "kubernetes-fleet.io/number-of-resource-snapshots";
/// Held by workgen on a binding until its works are gone.
pub const WORK_FINALIZER: &str = "kubernetes-fleet.io/work-cleanup";
