//! Says in each set's status how many clusters it has.

use std::sync::Arc;

use hub_core::api::cluster_set::EMPTY;
use hub_core::conditions::{Condition, Truth};
use hub_core::records::{ClusterSet, Labels};
use hub_core::{Cached, Change, Key, Next, Reconciler, Result, Runtime};

use crate::Caches;
use crate::member::Member;

struct Counter(Caches);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let (queue, sets) = (runtime.queue("cluster-sets"), caches.sets.clone());
    caches.sets.on_change(queue.on_own_change());
    caches.clusters.on_change(queue.on(move |queue, change: &Change<Member>| {
        if change.affects(|member| &member.labels) {
            let entered_or_left =
                |set: &Arc<Cached<_>>| is_in(set, change.old.as_deref()) != is_in(set, change.new.as_deref());
            sets.all().into_iter().filter(entered_or_left).for_each(|set| queue.add(set.meta.key.clone()));
        }
    }));
    runtime.control(queue, &caches.sets, Arc::new(Counter(caches.clone())));
}

pub fn is_in(set: &Cached<ClusterSet>, cluster: Option<&Cached<Member>>) -> bool {
    let both = set.record().ok().zip(cluster.and_then(|cluster| cluster.record().ok()));
    both.is_some_and(|(set, member)| set.contains(&member.labels) == Ok(true))
}

impl Reconciler for Counter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Caches { clusters, sets, .. } = &self.0;
        let Some(cached) = sets.get(key).filter(|set| !set.meta.deleting) else { return Ok(Next::Idle) };
        let set = cached.record()?;
        let count = clusters.all().iter().filter(|cluster| is_in(&cached, Some(cluster))).count();
        let empty = match (set.contains(&Labels::new()), count) {
            (Err(why), _) => Condition::new(EMPTY, Truth::Unknown, "InvalidClusterSelector", why),
            (_, 0) => Condition::new(EMPTY, true, "NoClusterMatched", "no cluster is selected"),
            _ => {
                Condition::new(EMPTY, false, "ClustersSelected", format!("{count} ManagedClusters selected"))
            }
        };
        sets.set_condition(&cached.meta, &set.conditions, empty).await.map(|_| Next::Idle)
    }
}
