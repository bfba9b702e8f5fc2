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
use hub_core::records::{Binding, PolicySnapshot, latest_policy};
use hub_core::{Cache, Change, NoFlags, Program, Runtime, Scope};

use plan::Member;
use reconcile::wants_more;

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
        placements: runtime.watch(client.twins::<ClusterResourcePlacement>().metadata_only(), all())?,
        policies: runtime.watch(client.twins::<ClusterSchedulingPolicySnapshot>(), all())?,
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>(), all())?,
        members: runtime.watch(client.of::<ManagedCluster>(), all())?,
    };
    let queue = runtime.queue("scheduler");
    scheduler.placements.on_change(queue.on(|queue, change| {
        if change.affects(|()| ()) {
            queue.add(change.key.clone());
        }
    }));
    scheduler.policies.on_change(queue.on(|queue, change| queue.add_parents(change)));
    let siblings = scheduler.bindings.clone();
    scheduler.bindings.on_change(queue.on(move |queue, change: &Change<Binding>| {
        if change.affects(|binding| (&binding.cluster, binding.is_chosen(), &binding.policy_snapshot)) {
            queue.add_parents_batched(&siblings, change);
        }
    }));
    let (placements, policies, bindings) =
        (scheduler.placements.clone(), scheduler.policies.clone(), scheduler.bindings.clone());
    scheduler.members.on_change(queue.on(move |queue, change: &Change<Member>| {
        if !change.affects(|member| member) {
            return;
        }
        // A cluster whose binding is being deleted may have been chosen again, and that choice is still open.
        let comes_or_goes = change.affects(|_| ());
        for binding in bindings
            .on_cluster(&change.key.name)
            .iter()
            .filter(|binding| comes_or_goes || binding.meta.deleting)
        {
            queue.add_parent(binding);
        }
        let only_properties = !change.affects(|member| (&member.labels, &member.taints, member.why_offline));
        let may_gain = |snapshot: &PolicySnapshot| {
            let by_property =
                snapshot.policy.required_terms().iter().any(|term| term.property_selector.is_some());
            wants_more(snapshot) && (by_property || !only_properties)
        };
        for placement in placements.all() {
            let stored = policies.children_of(&placement.meta.key);
            if latest_policy(&stored)
                .is_ok_and(|latest| latest.is_some_and(|latest| latest.record().is_ok_and(may_gain)))
            {
                queue.add(placement.meta.key.clone());
            }
        }
    }));
    runtime.control(queue, &scheduler.placements.clone(), Arc::new(scheduler));
    Ok(())
}
