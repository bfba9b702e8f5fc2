//! The hub's side of joining and leaving.
//!
//! An accepted cluster gets a namespace, RBAC and a Lease. A denied or deleted one loses its rights, all but
//! the right to finish its works, which lasts until none is left. Namespaces are never deleted.

mod accept;
mod grants;
mod leave;
mod phase;
mod rbac;

use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::conditions::{self, Condition};
use hub_core::membership::CLUSTER_LABEL;
use hub_core::records::Cluster;
use hub_core::{
    Cache, Client, Key, Meta, Next, NoFlags, Program, Reconciler, Result, Runtime, Scope, Timestamp,
};
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, RoleBinding};
use serde_json::json;

use grants::Grants;
use phase::Phase;

pub const PROGRAM: Program = Program::on_hub("hub-registration", env!("CARGO_PKG_DESCRIPTION"));

/// Both are Open Cluster Management's, so that either hub can finish what the other began.
const CLUSTER_FINALIZERS: [&str; 2] = [
    "cluster.open-cluster-management.io/api-resource-cleanup",
    "cluster.open-cluster-management.io/resource-cleanup",
];

struct Registration {
    client: Client,
    hub_namespace: String,
    clusters: Cache<Cluster>,
    namespaces: Cache<()>,
    roles: Grants,
    cluster_bindings: Grants,
    bindings: Grants,
}

/// Keeps the two ClusterRoles that all clusters' RoleBindings refer to.
struct SharedRoles(Grants);

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let ours = || Scope::with_label(CLUSTER_LABEL);
    let registration = Registration {
        hub_namespace: runtime.options.namespace.clone(),
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        namespaces: runtime.watch(client.of::<Namespace>().metadata_only(), ours())?,
        roles: Grants(runtime.watch(client.of::<ClusterRole>(), ours())?),
        cluster_bindings: Grants(runtime.watch(client.of::<ClusterRoleBinding>(), ours())?),
        bindings: Grants(runtime.watch(client.of::<RoleBinding>(), ours())?),
        client,
    };

    let shared = runtime.queue("shared-roles");
    rbac::shared_roles().iter().for_each(|role| shared.add(role.key.clone()));
    registration.roles.0.on_change(shared.on(|queue, change| {
        if change.sides().any(|role| role.parent.is_none()) {
            queue.add(change.key.clone());
        }
    }));
    runtime.control(shared, &registration.roles.0, Arc::new(SharedRoles(registration.roles.clone())));

    let queue = runtime.queue("registration");
    registration.clusters.on_change(queue.on_own_change());
    registration.namespaces.on_change(queue.on_own_change());
    for grants in [&registration.roles, &registration.cluster_bindings, &registration.bindings] {
        grants.0.on_change(queue.on(|queue, change| queue.add_parents(change)));
    }
    runtime.control(queue, &registration.clusters.clone(), Arc::new(registration));
    Ok(())
}

impl Reconciler for SharedRoles {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        if let Some(role) = rbac::shared_roles().iter().find(|role| role.key == *key) {
            self.0.ensure(role).await?;
        }
        Ok(Next::Idle)
    }
}

impl Reconciler for Registration {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.clusters.get(key) else {
            return self.clean_up_after_vanished(key).await.map(|()| Next::Idle);
        };
        let cluster = cached.record()?;
        match Phase::of(&cached.meta, cluster) {
            Phase::Waiting => {}
            Phase::Accepted => self.accept(&cached.meta, cluster).await?,
            Phase::Denied => self.deny(&cached.meta, cluster).await?,
            Phase::Leaving => self.see_off(&cached.meta, cluster).await?,
        }
        Ok(Next::Idle)
    }
}

impl Registration {
    async fn set_condition(&self, meta: &Meta, cluster: &Cluster, condition: Condition) -> Result<()> {
        let mut all = cluster.conditions.clone();
        if conditions::set(&mut all, condition.clone(), Timestamp::now()) {
            self.clusters.merge_status(meta, json!({"conditions": all})).await?;
            tracing::info!(cluster = %meta.key, reason = condition.reason, "cluster condition changed");
        }
        Ok(())
    }
}
