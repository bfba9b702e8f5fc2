//! Decides when each binding moves to the newest revision, and when an unwanted one is removed.

pub mod plan;
mod reconcile;

use std::collections::HashSet;
use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterResourceSnapshot,
    ClusterSchedulingPolicySnapshot,
};
use hub_core::overrides::Book;
use hub_core::records::{Binding, Cluster, Placement, PolicySnapshot, SnapshotPart, Standing};
use hub_core::{Cache, Key, NoFlags, Program, Runtime, Scope};
use parking_lot::Mutex;

pub const PROGRAM: Program = Program::on_hub("hub-rollout", env!("CARGO_PKG_DESCRIPTION"));

struct Rollout {
    placements: Cache<Placement>,
    policies: Cache<PolicySnapshot>,
    revisions: Cache<SnapshotPart>,
    bindings: Cache<Binding>,
    clusters: Cache<Cluster>,
    book: Book,
    /// Bindings with a write that got no good answer. It may have happened, so the budget cannot be counted
    /// until they are read again.
    in_doubt: Mutex<HashSet<Key>>,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let (client, all) = (runtime.client.clone(), Scope::default);
    let revisions = runtime.watch(client.twins::<ClusterResourceSnapshot>().metadata_only(), all())?;
    let rollout = Rollout {
        placements: runtime.watch(client.twins::<ClusterResourcePlacement>(), all())?,
        policies: runtime.watch(client.twins::<ClusterSchedulingPolicySnapshot>(), all())?,
        book: Book::watch(runtime, &revisions)?,
        revisions,
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>(), all())?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), all())?,
        in_doubt: Mutex::default(),
    };
    let queue = runtime.queue("rollout");
    rollout.placements.on_change(queue.on(|queue, change| {
        if change.affects(|placement| placement) {
            queue.add(change.key.clone());
        }
    }));
    rollout.policies.on_change(queue.on(|queue, change| queue.add_parents(change)));
    rollout.revisions.on_change(queue.on(|queue, change| queue.add_parents(change)));
    rollout.bindings.on_change(queue.on(|queue, change| queue.add_parents(change)));
    rollout.book.wake(&queue, &rollout.placements, |placement| Some(&placement.meta.key));
    let waker = queue.clone();
    Standing::on_change(&rollout.clusters, &rollout.bindings, true, move |binding| waker.add_parent(binding));
    runtime.control(queue, &rollout.placements.clone(), Arc::new(rollout));
    Ok(())
}
