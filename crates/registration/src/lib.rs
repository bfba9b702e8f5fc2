//! The hub's side of membership, one loop to a module.
//!
//! - `lifecycle` gives an accepted cluster its namespace and rights, and takes the rights away again.
//! - `shared_roles` keeps the two ClusterRoles that all clusters are bound to.
//! - `labels` puts a cluster in the default set, and mirrors its add-ons' health.
//! - `sets`, `default_sets`, `set_bindings` and `managed_namespaces` serve cluster sets.
//! - `addon_health` marks the add-ons of a silent cluster, and `addon_versions` keeps both API versions in step.
//! - `completed_works` deletes works whose time to live has run out.

mod addon_health;
mod addon_versions;
mod completed_works;
mod default_sets;
mod grants;
mod labels;
mod lifecycle;
mod managed_namespaces;
mod member;
mod rbac;
mod set_bindings;
mod sets;
mod shared_roles;

use hub_core::api::addon::ManagedClusterAddOn;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::cluster_set::ManagedClusterSet;
use hub_core::api::placement::PARENT_LABEL;
use hub_core::api::work::ManifestWork;
use hub_core::membership::CLUSTER_LABEL;
use hub_core::records::{AddOn, ClusterSet};
use hub_core::{Cache, NoFlags, Program, Runtime, Scope};
use k8s_openapi::api::rbac::v1::ClusterRole;

use completed_works::Expiry;
use grants::Grants;
use member::Member;

pub const PROGRAM: Program = Program::on_hub("hub-registration", env!("CARGO_PKG_DESCRIPTION"));

/// The caches that more than one loop reads.
#[derive(Clone)]
struct Caches {
    clusters: Cache<Member>,
    sets: Cache<ClusterSet>,
    addons: Cache<AddOn>,
    roles: Grants,
    /// Without those of placements, which grow with the whole fleet.
    works: Cache<Expiry>,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let caches = Caches {
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        sets: runtime.watch(client.of::<ManagedClusterSet>(), Scope::default())?,
        addons: runtime.watch(client.of::<ManagedClusterAddOn>(), Scope::default())?,
        roles: Grants(runtime.watch(client.of::<ClusterRole>(), Scope::with_label(CLUSTER_LABEL))?),
        works: runtime
            .watch(client.of::<ManifestWork>(), Scope::with_label(format!("!{PARENT_LABEL}").leak()))?,
    };
    lifecycle::start(runtime, &caches)?;
    shared_roles::start(runtime, &caches);
    labels::start(runtime, &caches);
    sets::start(runtime, &caches);
    default_sets::start(runtime, &caches);
    set_bindings::start(runtime, &caches)?;
    managed_namespaces::start(runtime, &caches);
    addon_health::start(runtime, &caches);
    addon_versions::start(runtime, &caches);
    completed_works::start(runtime, &caches);
    Ok(())
}
