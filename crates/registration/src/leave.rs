//! What a denied or deleted cluster loses, and in which order.

use hub_core::api::cluster::ACCEPTED;
use hub_core::api::placement::PARENT_LABEL;
use hub_core::api::work::ManifestWork;
use hub_core::conditions::Condition;
use hub_core::records::Cluster;
use hub_core::{Collection, Error, Key, Meta, Object, Result, Scope};

use crate::{CLUSTER_FINALIZERS, Registration, rbac};

const PRIORITY_ANNOTATION: &str = "open-cluster-management.io/cleanup-priority";

impl Registration {
    pub async fn deny(&self, meta: &Meta, cluster: &Cluster) -> Result<()> {
        let name = &*meta.key.name;
        self.roles.ensure(&rbac::denied_role(name)).await?;
        self.bindings.revoke(&rbac::registration_binding(name)).await?;
        let denied = Condition::new(ACCEPTED, false, "HubClusterAdminDenied", "denied by the hub");
        self.set_condition(meta, cluster, denied).await?;
        self.end_work_rights(name).await
    }

    pub async fn see_off(&self, meta: &Meta, cluster: &Cluster) -> Result<()> {
        if !CLUSTER_FINALIZERS.iter().any(|finalizer| meta.has_finalizer(finalizer)) {
            return Ok(());
        }
        self.clusters.confirm(meta).await?;
        let name = &*meta.key.name;
        self.revoke_membership(name).await?;
        let works = self.works().remaining(&Scope::namespace(name)).await?;
        for work in next_to_delete(&works) {
            self.works().delete_any_version(&work.to_meta()).await?;
        }
        if let Some(first) = works.first() {
            let message =
                format!("waiting for the agent to let go of {} works, such as {}", works.len(), first.name());
            self.set_condition(
                meta,
                cluster,
                Condition::new("Deleting", false, "ResourceRemaining", message),
            )
            .await?;
        }
        self.end_work_rights(name).await?;
        self.clusters.remove_finalizers(meta, &CLUSTER_FINALIZERS).await?;
        tracing::info!(cluster = name, "cluster has left");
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
        self.revoke_membership(&key.name).await?;
        self.end_work_rights(&key.name).await
    }

    /// Only the agent can finish a work, so it keeps that right while there is one. Fails until then.
    pub async fn end_work_rights(&self, cluster: &str) -> Result<()> {
        let binding = rbac::work_binding(cluster);
        self.bindings.revoke(&binding).await?;
        if self.must_wait_for_works(cluster) && self.works().has_any(&Scope::namespace(cluster)).await? {
            return Err(Error::NotYet(format!("works remain in the namespace {cluster}")));
        }
        self.bindings.release(&binding).await
    }

    fn must_wait_for_works(&self, cluster: &str) -> bool {
        let leaving = self.clusters.get(&Key::named(cluster)).is_some_and(|cluster| cluster.meta.deleting);
        leaving || self.bindings.exists(&rbac::work_binding(cluster))
    }

    async fn revoke_membership(&self, cluster: &str) -> Result<()> {
        self.cluster_bindings.revoke(&rbac::cluster_binding(cluster)).await?;
        self.roles.revoke(&rbac::accepted_role(cluster)).await?;
        self.bindings.revoke(&rbac::registration_binding(cluster)).await
    }

    /// Works are read live: leaving is rare, and a cache of them would grow with the whole fleet.
    fn works(&self) -> Collection {
        self.client.of::<ManifestWork>().metadata_only()
    }
}

/// The works of the lowest priority that is left. Those of placements are workgen's to remove, because it
/// first makes sure that their objects stay.
fn next_to_delete(works: &[Object]) -> Vec<&Object> {
    let priority = |work: &Object| {
        work.annotation(PRIORITY_ANNOTATION)
            .and_then(|text| text.parse().ok())
            .filter(|n| *n <= 100)
            .unwrap_or(0_u8)
    };
    let ours = || works.iter().filter(|work| work.label(PARENT_LABEL).is_none());
    let lowest = ours().map(priority).min();
    ours().filter(|work| Some(priority(work)) == lowest && !work.is_deleting()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn chosen(metadata: &[Value]) -> Vec<String> {
        let works: Vec<Object> =
            metadata.iter().map(|m| serde_json::from_value(json!({"metadata": m})).unwrap()).collect();
        next_to_delete(&works).iter().map(|work| work.name().to_owned()).collect()
    }

    #[test]
    fn a_placements_works_are_left_to_workgen() {
        assert_eq!(
            chosen(&[json!({"name": "a", "labels": {PARENT_LABEL: "web"}}), json!({"name": "b"})]),
            ["b"]
        );
    }

    #[test]
    fn a_later_wave_waits_until_the_earlier_one_is_gone() {
        let late = json!({"name": "late", "annotations": {PRIORITY_ANNOTATION: "50"}});
        let going = json!({"name": "going", "deletionTimestamp": "2026-01-01T00:00:00Z"});
        let invalid = json!({"name": "invalid", "annotations": {PRIORITY_ANNOTATION: "101"}});
        assert_eq!(chosen(&[late.clone(), going, invalid]), ["invalid"]);
        assert_eq!(chosen(&[late]), ["late"]);
    }
}
