//! What a denied or deleted cluster loses, and in which order.

use hub_core::api::addon::ManagedClusterAddOn;
use hub_core::api::cluster::{ACCEPTED, DELETING};
use hub_core::api::work::ManifestWork;
use hub_core::conditions::Condition;
use hub_core::{Error, Key, Meta, Result, Scope};

use super::{CLUSTER_FINALIZERS, Lifecycle, sweep};
use crate::member::Member;
use crate::rbac;

impl Lifecycle {
    pub async fn deny(&self, meta: &Meta, cluster: &Member) -> Result<()> {
        let name = &*meta.key.name;
        self.roles.ensure(&rbac::denied_role(name)).await?;
        self.bindings.revoke(&rbac::registration_binding(name)).await?;
        let denied = Condition::new(ACCEPTED, false, "HubClusterAdminDenied", "denied by the hub");
        self.set_condition(meta, cluster, denied).await?;
        self.end_work_rights(name).await
    }

    pub async fn see_off(&self, meta: &Meta, cluster: &Member) -> Result<()> {
        if !CLUSTER_FINALIZERS.iter().any(|finalizer| meta.has_finalizer(finalizer)) {
            return Ok(());
        }
        self.clusters.confirm(meta).await?;
        let name = &*meta.key.name;
        let (reason, error) = match self.empty_namespace(name, cluster.is_forced_out).await {
            Ok(None) => return self.finish_leaving(meta, cluster).await,
            Ok(Some(waiting)) => ("ResourceRemaining", Error::NotYet(waiting)),
            Err(error) if error.is_race() => return Err(error),
            Err(error) => ("DeletingError", error),
        };
        self.set_condition(meta, cluster, Condition::new(DELETING, false, reason, error.to_string())).await?;
        Err(error)
    }

    /// Removes the cluster's add-ons and then its works. Returns what is still waited for.
    async fn empty_namespace(&self, name: &str, is_forced: bool) -> Result<Option<String>> {
        self.revoke_membership(name).await?;
        self.bindings.revoke(&rbac::work_binding(name)).await?;
        let (addons, works) = (self.client.of::<ManagedClusterAddOn>(), self.client.of::<ManifestWork>());
        if is_forced {
            // First, so that an agent that is alive after all cannot act on what follows.
            self.bindings.release(&rbac::work_binding(name)).await?;
            sweep::by_force(&addons, name).await?;
            sweep::by_force(&works, name).await?;
        }
        // An add-on may need works of its own to uninstall itself.
        match sweep::next_wave(&addons, name).await? {
            None => sweep::next_wave(&works, name).await,
            waiting => Ok(waiting),
        }
    }

    async fn finish_leaving(&self, meta: &Meta, cluster: &Member) -> Result<()> {
        self.bindings.release(&rbac::work_binding(&meta.key.name)).await?;
        self.remember_membership(&meta.key, false).await?;
        let done = Condition::new(DELETING, true, "NoResource", "no add-on or work is left");
        let meta = self.set_condition(meta, cluster, done).await?;
        self.clusters.remove_finalizers(&meta, &CLUSTER_FINALIZERS).await?;
        tracing::info!(cluster = %meta.key, forced = cluster.is_forced_out, "cluster has left");
        Ok(())
    }

    /// A cluster that vanished without its finalizers loses its rights. Its works stay: nobody asked for them
    /// to go.
    pub async fn clean_up_after_vanished(&self, key: &Key) -> Result<()> {
        let all = [&self.roles, &self.cluster_bindings, &self.bindings];
        let has_rights = all.iter().any(|grants| !grants.0.children_of(key).is_empty());
        if !has_rights || self.clusters.refresh(key).await?.is_some() {
            return Ok(());
        }
        self.remember_membership(key, false).await?;
        self.revoke_membership(&key.name).await?;
        self.end_work_rights(&key.name).await
    }

    /// Only the agent can finish a work, so it keeps that right while there is one. Fails until then.
    pub async fn end_work_rights(&self, cluster: &str) -> Result<()> {
        let (binding, works) = (rbac::work_binding(cluster), self.client.of::<ManifestWork>());
        self.bindings.revoke(&binding).await?;
        if self.bindings.exists(&binding) && works.has_any(&Scope::namespace(cluster)).await? {
            return Err(Error::NotYet(format!("works remain in the namespace {cluster}")));
        }
        self.bindings.release(&binding).await
    }

    async fn revoke_membership(&self, cluster: &str) -> Result<()> {
        self.cluster_bindings.revoke(&rbac::cluster_binding(cluster)).await?;
        self.roles.revoke(&rbac::accepted_role(cluster)).await?;
        self.bindings.revoke(&rbac::registration_binding(cluster)).await
    }
}
