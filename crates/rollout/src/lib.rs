//! Decides when each binding moves to the newest revision, and when an unwanted one is removed.
//!
//! Under a RolloutPolicy it also judges each release, of staged runs too, and takes a failed one back.

mod judge;
pub mod plan;
mod policy_status;
mod reconcile;
mod trial;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterResourceSnapshot,
    ClusterSchedulingPolicySnapshot, ClusterStagedUpdateRun, RolloutPolicy,
};
use hub_core::overrides::Book;
use hub_core::records::{Binding, Placement, PolicySnapshot, Site, SnapshotPart, Standing};
use hub_core::rollout_policy::{Governing, Terms};
use hub_core::{Cache, Change, Key, NoFlags, Program, Runtime, Scope};
use parking_lot::Mutex;

pub const PROGRAM: Program = Program::on_hub("hub-rollout", env!("CARGO_PKG_DESCRIPTION"));

struct Rollout {
    placements: Cache<Placement>,
    policies: Cache<PolicySnapshot>,
    revisions: Cache<SnapshotPart>,
    bindings: Cache<Binding>,
    clusters: Cache<Site>,
    book: Book,
    terms: Cache<Terms>,
    runs: Cache<trial::RunCargo>,
    /// By placement.
    clocks: Mutex<HashMap<Key, trial::Clocks>>,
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
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>().untracked(), all())?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), all())?,
        terms: runtime.watch(client.of::<RolloutPolicy>(), all())?,
        runs: runtime.watch(client.twins::<ClusterStagedUpdateRun>(), all())?,
        clocks: Mutex::default(),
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
    let bindings = rollout.bindings.clone();
    rollout.bindings.on_change(queue.on(move |queue, change| queue.add_parents_batched(&bindings, change)));
    rollout.book.wake(&queue, &rollout.placements, |placement| Some(&placement.meta.key));
    rollout.runs.on_change(queue.on(|queue, change| {
        if change.affects(|cargo| cargo) {
            queue.add_parents(change);
        }
    }));
    let waker = queue.clone();
    Governing::on_change(&rollout.terms, &rollout.placements, move |placement| {
        waker.add(placement.meta.key.clone())
    });
    let waker = queue.clone();
    Standing::on_change(&rollout.clusters, &rollout.bindings, true, move |binding| waker.add_parent(binding));

    let (reports, terms) = (runtime.queue("rollout-policy"), rollout.terms.clone());
    rollout.terms.on_change(reports.on_own_change());
    rollout.placements.on_change(reports.on(move |queue, change: &Change<Placement>| {
        if change.affects(|placement| &placement.labels) {
            terms.all().iter().for_each(|policy| queue.add(policy.meta.key.clone()));
        }
    }));
    let reporter =
        policy_status::Reporter { terms: rollout.terms.clone(), placements: rollout.placements.clone() };
    runtime.control(reports, &rollout.terms, Arc::new(reporter));
    runtime.control(queue, &rollout.placements.clone(), Arc::new(rollout));
    Ok(())
}
