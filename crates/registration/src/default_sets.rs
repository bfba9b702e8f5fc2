//! Keeps the sets `default` and `global`, and their selectors.

use std::sync::Arc;

use hub_core::api::cluster_set::{
    DEFAULT_SET, GLOBAL_SET, ManagedClusterSet, ManagedClusterSetSpec, SelectorType, SetSelector,
};
use hub_core::records::ClusterSet;
use hub_core::{Cache, Key, Next, Reconciler, Result, Runtime};
use serde_json::json;

use crate::Caches;

/// If `"false"`, the selector is left as someone has edited it.
const AUTOUPDATE_ANNOTATION: &str = "cluster.open-cluster-management.io/autoupdate";

struct DefaultSets(Cache<ClusterSet>);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let queue = runtime.queue("default-sets");
    [DEFAULT_SET, GLOBAL_SET].into_iter().for_each(|name| queue.add(Key::named(name)));
    caches.sets.on_change(queue.on_own_change());
    runtime.control(queue, &caches.sets, Arc::new(DefaultSets(caches.sets.clone())));
}

impl Reconciler for DefaultSets {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let wanted = match &*key.name {
            DEFAULT_SET => SetSelector::default(),
            GLOBAL_SET => SetSelector {
                selector_type: SelectorType::LabelSelector,
                label_selector: Some(Default::default()),
            },
            _ => return Ok(Next::Idle),
        };
        let Some(cached) = self.0.get(key) else {
            let spec = ManagedClusterSetSpec { cluster_selector: wanted, managed_namespaces: Vec::new() };
            return self.0.create(None, &ManagedClusterSet::new(&key.name, spec)).await.map(|_| Next::Idle);
        };
        if cached.record()?.spec.cluster_selector != wanted
            && let Some(live) = self.0.live().get(key).await?
            && live.annotation(AUTOUPDATE_ANNOTATION) != Some("false")
        {
            self.0
                .set_fields(&live.to_meta(), vec![("/spec/clusterSelector".to_owned(), json!(wanted))])
                .await?;
            tracing::info!(set = %key, "selector restored");
        }
        Ok(Next::Idle)
    }
}
