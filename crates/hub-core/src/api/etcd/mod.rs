//! `druid.gardener.cloud`: etcd clusters, and copies of their backups.
//!
//! The CRDs declare no defaults, so that none is written into a spec. The methods here apply them.

mod backup;
mod copy;
mod member;
mod spec;
mod status;
mod values;

pub use backup::*;
pub use copy::*;
pub use member::*;
pub use spec::*;
pub use status::*;
pub use values::*;

/// On an Etcd, on the Secrets that it names, and on a copy task.
pub const FINALIZER: &str = "druid.gardener.cloud/etcd-druid";
/// With the value [`RECONCILE`], either asks for the spec to be applied.
pub const OPERATION_ANNOTATIONS: [&str; 2] = ["druid.gardener.cloud/operation", "gardener.cloud/operation"];
pub const RECONCILE: &str = "reconcile";
/// Each keeps the spec from being applied, and has the reason of the Event that says so.
pub const SUSPENDING_ANNOTATIONS: [(&str, &str); 2] = [
    ("druid.gardener.cloud/suspend-etcd-spec-reconcile", "SpecReconciliationSkipped"),
    ("druid.gardener.cloud/ignore-reconciliation", "ReconciliationIgnored"),
];
/// Leaves only the ConfigMap and an empty StatefulSet, for someone else to run pods from.
pub const TEMPLATES_ONLY_ANNOTATION: &str = "druid.gardener.cloud/disable-etcd-runtime-component-creation";
pub const UNHEALTHY_EVICTION_ANNOTATION: &str = "resources.druid.gardener.cloud/allow-unhealthy-pod-eviction";
/// Asks for a recovery from lost quorum. Its value is the member to start from, or [`BEST_MEMBER`].
pub const RECOVER_ANNOTATION: &str = "fleethub.dev/recover";
pub const BEST_MEMBER: &str = "auto";
