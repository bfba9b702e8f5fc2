//! Says in each ManagedClusterSetBinding whether its set exists.

use std::sync::Arc;

use hub_core::api::cluster_set::{ManagedClusterSetBinding, ManagedClusterSetBindingSpec, SetStatus};
use hub_core::conditions::Condition;
use hub_core::records::ClusterSet;
use hub_core::{Cache, Change, Key, Next, Object, Reconciler, Record, Refusal, Result, Runtime, Scope};

use crate::Caches;

const BOUND: &str = "Bound";

#[derive(PartialEq)]
struct SetBinding(SetStatus);

impl Record for SetBinding {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self(object.spec_and_status::<ManagedClusterSetBindingSpec, _>()?.1))
    }

    /// Its set, whose name it has.
    fn parent(object: &Object) -> Option<Key> {
        Some(Key::named(object.name()))
    }
}

struct Binder {
    bindings: Cache<SetBinding>,
    sets: Cache<ClusterSet>,
}

pub fn start(runtime: &mut Runtime, caches: &Caches) -> anyhow::Result<()> {
    let bindings = runtime.watch(runtime.client.of::<ManagedClusterSetBinding>(), Scope::default())?;
    let (queue, of_set) = (runtime.queue("set-bindings"), bindings.clone());
    bindings.on_change(queue.on_own_change());
    caches.sets.on_change(queue.on(move |queue, change: &Change<ClusterSet>| {
        if change.affects(|_| ()) {
            of_set.children_of(&change.key).iter().for_each(|binding| queue.add(binding.meta.key.clone()));
        }
    }));
    runtime.control(queue, &bindings.clone(), Arc::new(Binder { bindings, sets: caches.sets.clone() }));
    Ok(())
}

impl Reconciler for Binder {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.bindings.get(key) else { return Ok(Next::Idle) };
        let bound = match self.sets.get(&Key::named(&key.name)) {
            Some(_) => Condition::new(BOUND, true, "ClusterSetBound", "the set exists"),
            None => {
                Condition::new(BOUND, false, "ClusterSetNotFound", format!("there is no set {}", key.name))
            }
        };
        self.bindings
            .set_condition(&cached.meta, &cached.record()?.0.conditions, bound)
            .await
            .map(|_| Next::Idle)
    }
}
