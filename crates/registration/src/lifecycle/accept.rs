//! What an accepted cluster is given.

use hub_core::api::cluster::{ACCEPTED, JOINED};
use hub_core::conditions::{self, Condition};
use hub_core::membership::{self, CLUSTER_LABEL, JOINED_ANNOTATION};
use hub_core::{Error, Key, Meta, Refusal, Result, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use serde_json::json;

use super::{CLUSTER_FINALIZERS, Lifecycle};
use crate::member::Member;
use crate::rbac;

/// A stock hub reserves fewer names, and the clusters that it has accepted stay.
fn may_have_name(name: &str, is_new: bool, hub_namespace: &str) -> bool {
    match is_new {
        true => !membership::is_reserved_name(name) && name != hub_namespace,
        false => !membership::is_shared_name(name),
    }
}

impl Lifecycle {
    pub async fn accept(&self, meta: &Meta, cluster: &Member) -> Result<()> {
        let name = &*meta.key.name;
        let was_accepted = conditions::is_true(&cluster.conditions, ACCEPTED);
        let is_new = !was_accepted && !conditions::is_true(&cluster.conditions, JOINED);
        if !may_have_name(name, is_new, &self.hub_namespace) {
            let refusal = Refusal::new(
                "ReservedName",
                format!("the name {name} is reserved, so no cluster can have it"),
            );
            self.set_condition(meta, cluster, Condition::new(ACCEPTED, false, "Error", &refusal.message))
                .await?;
            return Err(refusal.into());
        }
        let meta = self.clusters.add_finalizers(meta, &CLUSTER_FINALIZERS).await?;
        let provisioned = self.provision(&meta, was_accepted).await;
        let condition = match &provisioned {
            Ok(()) => Condition::new(ACCEPTED, true, "HubClusterAdminAccepted", "accepted by the hub"),
            // A passing fault must not take back an acceptance, which would stop the agent's heartbeats.
            Err(error) if error.is_race() || (was_accepted && error.refusal().is_none()) => {
                return provisioned;
            }
            Err(error) => Condition::new(ACCEPTED, false, "Error", error.to_string()),
        };
        self.set_condition(&meta, cluster, condition).await.and(provisioned)?;
        if conditions::is_true(&cluster.conditions, JOINED) {
            self.remember_membership(&meta.key, true).await?;
        }
        Ok(())
    }

    /// The cluster's own condition goes with it, and is its agent's to change.
    pub async fn remember_membership(&self, cluster: &Key, is_member: bool) -> Result<()> {
        if let Some(home) = self.namespaces.get(cluster)
            && home.record()?.is_members != is_member
        {
            let value = if is_member { "true" } else { "left" };
            self.namespaces
                .merge(&home.meta, json!({"metadata": {"annotations": {JOINED_ANNOTATION: value}}}))
                .await?;
        }
        Ok(())
    }

    async fn provision(&self, cluster: &Meta, was_accepted: bool) -> Result<()> {
        let name = &*cluster.key.name;
        if self.ensure_namespace(cluster).await?.deleting {
            // The namespace cannot go while the work binding is held.
            self.end_work_rights(name).await?;
            let message = format!("the namespace {name} is being deleted; it is made anew once it is gone");
            return Err(Refusal::new("NamespaceTerminating", message).into());
        }
        self.roles.ensure(&rbac::accepted_role(name)).await?;
        self.cluster_bindings.ensure(&rbac::cluster_binding(name)).await?;
        self.bindings.ensure(&rbac::registration_binding(name)).await?;
        self.bindings.ensure(&rbac::work_binding(name)).await?;
        if was_accepted {
            return Ok(());
        }
        match self
            .client
            .of::<Lease>()
            .create(Some(name), &membership::new_lease(name, Timestamp::now()))
            .await
        {
            Err(error) if !error.is_already_exists() => Err(error),
            _ => Ok(()),
        }
    }

    /// Creates the cluster's namespace, or adopts one that exists.
    async fn ensure_namespace(&self, cluster: &Meta) -> Result<Meta> {
        let name = &*cluster.key.name;
        if let Some(namespace) = self.namespaces.get(&cluster.key) {
            return Ok(namespace.meta.clone());
        }
        match self.namespaces.create(None, &json!({"metadata": membership::labelled(name, None, name)})).await
        {
            Err(error) if error.is_already_exists() => {
                let existing = self.namespaces.refresh(&cluster.key).await?;
                let existing =
                    existing.ok_or_else(|| Error::NotYet(format!("the namespace {name} has just gone")))?;
                self.namespaces
                    .merge(&existing.meta, json!({"metadata": {"labels": {CLUSTER_LABEL: name}}}))
                    .await
            }
            created => created,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stock_hubs_cluster_keeps_a_reserved_name_unless_all_clusters_share_it() {
        let as_new_and_old = |name| [true, false].map(|is_new| may_have_name(name, is_new, "hub"));
        assert_eq!(as_new_and_old("edge"), [true, true]);
        assert_eq!(["default", "kube-edge", "hub"].map(as_new_and_old), [[false, true]; 3]);
        assert_eq!(["work", "registration", "managed-clusters"].map(as_new_and_old), [[false, false]; 3]);
    }
}
