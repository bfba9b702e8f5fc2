//! Joining and leaving.
//!
//! An accepted cluster gets a namespace, RBAC and a Lease. A denied or deleted one loses its rights, all but
//! the right to finish its works, which lasts until none is left. Namespaces are never deleted.

mod accept;
mod leave;
mod phase;
mod sweep;

use std::sync::Arc;

use hub_core::conditions::Condition;
use hub_core::membership::{CLUSTER_LABEL, JOINED_ANNOTATION};
use hub_core::{
    Cache, Change, Client, Key, Meta, Next, Object, Reconciler, Record, Refusal, Result, Runtime, Scope,
};
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, RoleBinding};

use crate::Caches;
use crate::grants::Grants;
use crate::member::Member;
use phase::Phase;

/// Both are Open Cluster Management's, so that either hub can finish what the other began.
const CLUSTER_FINALIZERS: [&str; 2] = [
    "cluster.open-cluster-management.io/api-resource-cleanup",
    "cluster.open-cluster-management.io/resource-cleanup",
];

/// A cluster's namespace.
#[derive(PartialEq)]
struct Home {
    is_members: bool,
}

impl Record for Home {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self { is_members: object.annotation(JOINED_ANNOTATION) == Some("true") })
    }
}

struct Lifecycle {
    client: Client,
    hub_namespace: String,
    clusters: Cache<Member>,
    namespaces: Cache<Home>,
    roles: Grants,
    cluster_bindings: Grants,
    bindings: Grants,
}

pub fn start(runtime: &mut Runtime, caches: &Caches) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let ours = || Scope::with_label(CLUSTER_LABEL);
    let lifecycle = Lifecycle {
        hub_namespace: runtime.options.namespace.clone(),
        clusters: caches.clusters.clone(),
        namespaces: runtime.watch(client.of::<Namespace>().metadata_only(), ours())?,
        roles: caches.roles.clone(),
        cluster_bindings: Grants(runtime.watch(client.of::<ClusterRoleBinding>(), ours())?),
        bindings: Grants(runtime.watch(client.of::<RoleBinding>(), ours())?),
        client,
    };
    let queue = runtime.queue("registration");
    lifecycle.clusters.on_change(queue.on_own_change());
    lifecycle.namespaces.on_change(queue.on_own_change());
    for grants in [&lifecycle.roles, &lifecycle.cluster_bindings, &lifecycle.bindings] {
        grants.0.on_change(queue.on(|queue, change| queue.add_parents(change)));
    }
    caches.addons.on_change(queue.on(wake_cluster_if_gone));
    caches.works.on_change(queue.on(wake_cluster_if_gone));
    runtime.control(queue, &caches.clusters, Arc::new(lifecycle));
    Ok(())
}

fn wake_cluster_if_gone<R>(queue: &hub_core::Queue, change: &Change<R>) {
    if let (None, Some(cluster)) = (&change.new, &change.key.namespace) {
        queue.add_afresh(Key::named(cluster));
    }
}

impl Reconciler for Lifecycle {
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

impl Lifecycle {
    async fn set_condition(&self, meta: &Meta, cluster: &Member, condition: Condition) -> Result<Meta> {
        let reason = condition.reason.clone();
        let written = self.clusters.set_condition(meta, &cluster.conditions, condition).await?;
        if written != *meta {
            tracing::info!(cluster = %meta.key, reason, "cluster condition changed");
        }
        Ok(written)
    }
}
