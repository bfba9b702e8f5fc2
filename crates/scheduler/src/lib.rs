//! Turns a placement's newest policy snapshot into one binding per chosen cluster.
//!
//! The scheduler says where a placement belongs. When objects arrive there, or leave, is the rollout's to say.

pub mod plan;
mod reconcile;

use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterSchedulingPolicySnapshot,
};
use hub_core::records::{Binding, PolicySnapshot};
use hub_core::{Cache, Change, NoFlags, Program, Runtime, Scope};

use plan::Member;

pub const PROGRAM: Program = Program::on_hub("hub-scheduler", env!("CARGO_PKG_DESCRIPTION"));

struct Scheduler {
    placements: Cache<()>,
    policies: Cache<PolicySnapshot>,
    bindings: Cache<Binding>,
    members: Cache<Member>,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let (client, all) = (runtime.client.clone(), Scope::default);
    let scheduler = Scheduler {
        placements: runtime.watch(client.of::<ClusterResourcePlacement>().metadata_only(), all())?,
        policies: runtime.watch(client.of::<ClusterSchedulingPolicySnapshot>(), all())?,
        bindings: runtime.watch(client.of::<ClusterResourceBinding>(), all())?,
        members: runtime.watch(client.of::<ManagedCluster>(), all())?,
    };
    let queue = runtime.queue("scheduler");
    scheduler.placements.on_change(queue.on(|queue, change| {
        if change.affects(|()| ()) {
            queue.add(change.key.clone());
        }
    }));
    scheduler.policies.on_change(queue.on(|queue, change| queue.add_parents(change)));
    scheduler.bindings.on_change(queue.on(|queue, change: &Change<Binding>| {
        if change.affects(|binding| (&binding.cluster, binding.is_chosen(), &binding.policy_snapshot)) {
            queue.add_parents(change);
        }
    }));
    let placements = scheduler.placements.clone();
    scheduler.members.on_change(queue.on(move |queue, change: &Change<Member>| {
        if change.affects(|member| member) {
            placements.all().iter().for_each(|placement| queue.add(placement.meta.key.clone()));
        }
    }));
    runtime.control(queue, &scheduler.placements.clone(), Arc::new(scheduler));
    Ok(())
}
