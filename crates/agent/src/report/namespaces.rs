//! Creates the namespaces that the member's cluster sets ask for. One that is dropped is only relabelled.

use std::sync::Arc;

use hub_core::api::cluster::ManagedNamespace;
use hub_core::conditions::{self, Condition};
use hub_core::{Cache, Change, Error, Key, Next, Reconciler, Refusal, Result, Runtime, Scope, Timestamp};
use k8s_openapi::api::core::v1::Namespace;
use serde_json::json;

use super::OwnCluster;
use crate::watch_in_background;

const AVAILABLE: &str = "NamespaceAvailable";

struct Keeper {
    own: Cache<OwnCluster>,
    /// Those that are labelled as wanted.
    namespaces: Cache<()>,
    label: &'static str,
}

pub fn start(runtime: &mut Runtime, own: &Cache<OwnCluster>, cluster: Key, hub_hash: &str) {
    let label = format!("clusterset.open-cluster-management.io/{hub_hash:.63}").leak();
    let namespaces = runtime.client.of::<Namespace>().metadata_only();
    let namespaces = watch_in_background(runtime, namespaces, Scope::label_equals(label, "true"));
    let queue = runtime.queue("managed-namespaces");
    own.on_change(queue.on(|queue, change: &Change<OwnCluster>| {
        if change.affects(|own| &own.status.managed_namespaces) {
            queue.add(change.key.clone());
        }
    }));
    namespaces.on_change(queue.on(move |queue, _| queue.add(cluster.clone())));
    runtime.control(queue, own, Arc::new(Keeper { own: own.clone(), namespaces, label }));
}

impl Reconciler for Keeper {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(own) = self.own.get(key) else { return Ok(Next::Idle) };
        let stored = &own.record()?.status.managed_namespaces;
        let mut wanted: Vec<ManagedNamespace> = if own.meta.deleting { Vec::new() } else { stored.clone() };
        let mut has_failed = false;
        for entry in &mut wanted {
            let condition = match self.ensure(&entry.name).await {
                Ok(()) => Condition::new(AVAILABLE, true, "NamespaceApplied", "it exists"),
                Err(error) if error.is_race() => return Err(error),
                Err(error) => Condition::new(AVAILABLE, false, "NamespaceApplyFailed", error.to_string()),
            };
            has_failed |= !condition.is_true();
            conditions::set(&mut entry.conditions, condition, Timestamp::now());
        }
        if !own.meta.deleting && wanted != *stored {
            self.own.merge_status(&own.meta, json!({"managedNamespaces": wanted})).await?;
        }
        for namespace in self.namespaces.all() {
            if !wanted.iter().any(|entry| entry.name == *namespace.meta.key.name) {
                self.namespaces
                    .merge(&namespace.meta, json!({"metadata": {"labels": {self.label: "false"}}}))
                    .await?;
            }
        }
        if has_failed {
            Err(Error::NotYet("a namespace cannot be created".to_owned()))
        } else {
            Ok(Next::Idle)
        }
    }
}

impl Keeper {
    async fn ensure(&self, name: &str) -> Result<()> {
        let key = Key::named(name);
        if self.namespaces.get(&key).is_some_and(|namespace| !namespace.meta.deleting) {
            return Ok(());
        }
        let labelled = json!({"metadata": {"name": name, "labels": {self.label: "true"}}});
        match self.namespaces.live().get(&key).await? {
            None => self.namespaces.create(None, &labelled).await.map(drop),
            Some(live) if live.is_deleting() => {
                Err(Refusal::new("Terminating", "it is being deleted, and is made anew once it is gone")
                    .into())
            }
            Some(live) if live.label(self.label) == Some("true") => Ok(()),
            Some(live) => self.namespaces.merge(&live.to_meta(), labelled).await.map(drop),
        }
    }
}
