//! `work.open-cluster-management.io`: what a member is to run, and what it has applied.

mod applied;
mod policy;
mod spec;
mod status;

pub use applied::*;
pub use policy::*;
pub use spec::*;
pub use status::*;

/// Condition of a work or a manifest: the member accepted it.
pub const APPLIED: &str = "Applied";
/// Condition of a work or a manifest: it exists on the member, ready or not.
pub const AVAILABLE: &str = "Available";
/// Condition of a work or a manifest, from a rule: it has run to its end, and is not applied any more.
pub const COMPLETE: &str = "Complete";
/// Held by the agent on each work until the work's objects are dealt with, and by the hub on the agent's
/// right to do that.
pub const CLEANUP_FINALIZER: &str = "cluster.open-cluster-management.io/manifest-work-cleanup";
/// Label of each work of a placement: the binding that it was rendered from.
pub const BINDING_LABEL: &str = "kubernetes-fleet.io/parent-resource-binding";
/// Label: the namespace of the placement and the binding, if they have one.
pub const NAMESPACE_LABEL: &str = "kubernetes-fleet.io/parent-placement-namespace";
/// Annotation of each work of a placement: what workgen rendered it from.
pub const RENDERING_ANNOTATION: &str = "fleethub.dev/rendering";
/// Annotation that workgen sets, to the work's generation, just before it deletes a work. A placement's work
/// that is deleted without it, as when its namespace or CRD is, leaves its objects running.
pub const DELETE_ORDER_ANNOTATION: &str = "fleethub.dev/delete-order";
/// The field manager under which agents apply, unless a work names another.
pub const FIELD_MANAGER: &str = "work-agent";
