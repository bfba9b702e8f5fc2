//! Keeps two placements from holding one object on a cluster. The one that came first keeps it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use hub_core::api::placement::FailedObject;
use hub_core::api::work::APPLIED;
use hub_core::conditions::Condition;
use hub_core::{Cached, Change, Key, Queue, Timestamp};
use parking_lot::Mutex;

use crate::Workgen;
use crate::item::Item;
use crate::order::Order;
use crate::pack::ObjectId;
use crate::work::Work;

#[derive(Default)]
pub struct Contests {
    /// Clusters share these by their hash.
    turns: [tokio::sync::Mutex<()>; 32],
    hasher: RandomState,
    /// By cluster: the bindings that wait for an object.
    waiting: Mutex<HashMap<Box<str>, HashSet<Key>>>,
}

impl Contests {
    /// Held from looking at a cluster's works until the objects are in one.
    pub async fn turn(&self, cluster: &str) -> tokio::sync::MutexGuard<'_, ()> {
        self.turns[self.hasher.hash_one(cluster) as usize % self.turns.len()].lock().await
    }

    /// Wakes the bindings that this change may have freed an object for.
    pub fn wake(&self, queue: &Queue, change: &Change<Work>) {
        if change.old.is_some() && change.affects(|work| (&work.objects, work.only_compares)) {
            let waiting =
                change.key.namespace.as_deref().and_then(|cluster| self.waiting.lock().remove(cluster));
            waiting.into_iter().flatten().for_each(|binding| queue.add(binding));
        }
    }
}

/// What a work keeps from other placements.
pub fn held_by(work: &Cached<Work>) -> &[ObjectId] {
    let holding = work.record().ok().filter(|record| !record.only_compares && !work.meta.deleting);
    holding.map_or(&[], |record| &record.objects)
}

impl Workgen {
    /// Those of the items that the binding does not hold yet, and so has to claim.
    pub fn unclaimed<'i>(
        &self,
        order: &Order,
        items: &'i [Arc<Item>],
        own: &[Arc<Cached<Work>>],
    ) -> Vec<&'i Item> {
        let held: HashSet<_> = own.iter().flat_map(|work| held_by(work)).collect();
        items
            .iter()
            .filter(|item| !order.policy.report_diff && !held.contains(&item.id))
            .map(Arc::as_ref)
            .collect()
    }

    /// Those of the items that another placement holds.
    pub fn contested(&self, order: &Order, items: &[&Item]) -> Vec<FailedObject> {
        // Locked before looking, so that a release in between finds this binding waiting.
        let mut waiting = self.contests.waiting.lock();
        let others = self.works.on_cluster(order.cluster);
        let others = others.iter().filter(|work| work.parent.as_deref() != Some(&order.binding.key));
        let holders: HashMap<_, _> =
            others.flat_map(|work| held_by(work).iter().map(move |id| (id, work))).collect();
        let contested = items.iter().filter_map(|item| {
            let holder = holders.get(&item.id)?;
            let placement =
                holder.parent.as_deref().and_then(|binding| self.bindings.get(binding)?.parent.clone());
            let message = match placement {
                Some(placement) => format!("the placement {placement} has it on this cluster"),
                None => format!("the work {} has it", holder.meta.key),
            };
            let condition = Condition::new(APPLIED, false, "FailedToTakeOver", message);
            let condition = Condition { last_transition_time: Timestamp::now().into(), ..condition };
            Some(FailedObject { object: item.object.clone(), condition })
        });
        let contested: Vec<_> = contested.collect();
        if !contested.is_empty() {
            waiting.entry(order.cluster.into()).or_default().insert(order.binding.key.clone());
        }
        contested
    }
}
