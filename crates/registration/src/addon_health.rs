//! Marks the add-ons of a silent cluster as unknown. Only the cluster's agent brings them back.

use std::sync::Arc;

use hub_core::api::{addon, cluster};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::{Change, Key, Next, Reconciler, Result, Runtime};

use crate::Caches;
use crate::member::Member;

struct AddOnHealth(Caches);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let (queue, addons) = (runtime.queue("addon-health"), caches.addons.clone());
    caches.addons.on_change(queue.on_own_change());
    caches.clusters.on_change(queue.on(move |queue, change: &Change<Member>| {
        if change.affects(silence) {
            addons.children_of(&change.key).iter().for_each(|addon| queue.add(addon.meta.key.clone()));
        }
    }));
    runtime.control(queue, &caches.addons, Arc::new(AddOnHealth(caches.clone())));
}

impl Reconciler for AddOnHealth {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Caches { clusters, addons, .. } = &self.0;
        let Some(cached) = addons.get(key) else { return Ok(Next::Idle) };
        if let Some(member) = cached.parent.as_deref().and_then(|cluster| clusters.get(cluster))
            && let Some(silence) = silence(member.record()?)
        {
            let unknown = Condition::new(addon::AVAILABLE, Truth::Unknown, &silence.reason, &silence.message);
            addons.set_condition(&cached.meta, &cached.record()?.conditions, unknown).await?;
        }
        Ok(Next::Idle)
    }
}

fn silence(member: &Member) -> Option<&Condition> {
    conditions::find(&member.conditions, cluster::AVAILABLE).filter(|found| found.status == Truth::Unknown)
}
