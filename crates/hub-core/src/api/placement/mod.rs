//! `placement.kubernetes-fleet.io`: which objects go to which clusters, and how fast.
//!
//! Each type is that of a cluster-scoped kind. Its namespaced twin has the same content.

mod binding;
mod envelope;
mod eviction;
mod guard;
mod overrides;
mod policy;
mod property;
mod report;
mod rollout_policy;
mod run;
mod snapshot;
mod spec;
mod stages;
mod status;
mod strategy;
mod track_record;

pub use binding::*;
pub use envelope::*;
pub use eviction::*;
pub use guard::*;
pub use overrides::*;
pub use policy::*;
pub use property::*;
pub use report::*;
pub use rollout_policy::*;
pub use run::*;
pub use snapshot::*;
pub use spec::*;
pub use stages::*;
pub use status::*;
pub use strategy::*;
pub use track_record::*;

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
/// Label that every cluster counts as having. Its value is the cluster's name.
pub const MEMBER_NAME_LABEL: &str = "kubernetes-fleet.io/member-name";
/// Annotation of a placement: if `"true"`, its rolling update moves no cluster.
pub const PAUSED_ANNOTATION: &str = "fleethub.dev/paused";
/// Annotation of a placement: two resource hashes with a space between. While the hub's objects have the second,
/// the revision that has the first is placed in their stead.
pub const ROLLBACK_ANNOTATION: &str = "fleethub.dev/rollback";
/// With a run's UID after it, an annotation by which that run asks a placement for a revision. The placement
/// controller answers by setting the empty value to the index, and keeps that revision while the annotation stays.
pub const SNAPSHOT_REQUEST_PREFIX: &str = "snapshot-request.fleethub.dev/";
