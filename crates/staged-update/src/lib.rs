//! Carries out staged runs, which move the clusters of a placement with the strategy External.
//!
//! A run first freezes its plan into its status: the stages, their clusters, the revision and the overrides. From
//! then on the status is all the state there is.

mod advance;
mod approvals;
mod census;
mod initialise;
mod plan;
mod reconcile;

use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterApprovalRequest, ClusterResourceBinding, ClusterResourcePlacement, ClusterResourceSnapshot,
    ClusterSchedulingPolicySnapshot, ClusterStagedUpdateRun, ClusterStagedUpdateStrategy, RolloutPolicy,
    RunSpec, RunStatus,
};
use hub_core::overrides::Book;
use hub_core::records::{Binding, Placement, PolicySnapshot, Site, SnapshotPart, Standing, placement_of_run};
use hub_core::rollout_policy::{Governing, Terms};
use hub_core::{
    Cache, Change, Collection, Durations, Key, NoFlags, Object, Program, ROLLOUT_DURATION, Record, Refusal,
    Runtime, Scope,
};

use approvals::Approval;
pub use census::METRICS;

pub const PROGRAM: Program = Program::on_hub("hub-staged-update", env!("CARGO_PKG_DESCRIPTION"));

#[derive(PartialEq)]
struct Run {
    spec: RunSpec,
    status: RunStatus,
}

impl Record for Run {
    fn read(object: &Object) -> Result<Self, Refusal> {
        object.spec_and_status().map(|(spec, status)| Self { spec, status })
    }

    fn parent(object: &Object) -> Option<Key> {
        placement_of_run(object)
    }
}

struct Runner {
    runs: Cache<Run>,
    approvals: Cache<Approval>,
    strategies: Collection,
    placements: Cache<Placement>,
    policies: Cache<PolicySnapshot>,
    revisions: Cache<SnapshotPart>,
    bindings: Cache<Binding>,
    clusters: Cache<Site>,
    book: Book,
    terms: Cache<Terms>,
    rollouts: Durations,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let (client, all) = (runtime.client.clone(), Scope::default);
    let revisions = runtime.watch(client.twins::<ClusterResourceSnapshot>().metadata_only(), all())?;
    let runner = Runner {
        runs: runtime.watch(client.twins::<ClusterStagedUpdateRun>(), all())?,
        approvals: runtime.watch(client.twins::<ClusterApprovalRequest>(), all())?,
        strategies: client.twins::<ClusterStagedUpdateStrategy>(),
        placements: runtime.watch(client.twins::<ClusterResourcePlacement>(), all())?,
        policies: runtime.watch(client.twins::<ClusterSchedulingPolicySnapshot>(), all())?,
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>().untracked(), all())?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), all())?,
        book: Book::watch(runtime, &revisions)?,
        terms: runtime.watch(client.of::<RolloutPolicy>(), all())?,
        rollouts: runtime.durations(&ROLLOUT_DURATION, &["External"])?,
        revisions,
    };
    census::start(runtime, &runner.runs)?;
    let queue = runtime.queue("staged-update");
    runner.runs.on_change(queue.on_own_change());
    runner.approvals.on_change(queue.on(|queue, change| queue.add_parents(change)));
    runner.book.wake(&queue, &runner.runs, |run| {
        run.parent.as_deref().filter(|_| run.record().is_ok_and(|run| !run.status.is_final()))
    });

    let (runs, bindings, waker) = (runner.runs.clone(), runner.bindings.clone(), queue.clone());
    let wake = move |placement: Option<&Key>| {
        let Some(placement) = placement else { return };
        let all = runs.children_of(placement).into_iter();
        all.filter(|run| run.record().is_ok_and(|run| !run.status.is_final()))
            .for_each(|run| waker.add_batched(run.meta.key.clone(), bindings.count_children(placement)));
    };
    on_child(&runner.policies, wake.clone());
    on_child(&runner.revisions, wake.clone());
    on_child(&runner.bindings, wake.clone());
    let wake_too = wake.clone();
    runner.placements.on_change(move |change| wake_too(Some(&change.key)));
    let wake_too = wake.clone();
    Governing::on_change(&runner.terms, &runner.placements, move |placement| {
        wake_too(Some(&placement.meta.key))
    });
    Standing::on_change(&runner.clusters, &runner.bindings, true, move |binding| {
        wake(binding.parent.as_deref())
    });
    runtime.control(queue, &runner.runs.clone(), Arc::new(runner));
    Ok(())
}

fn on_child<R: Record>(children: &Cache<R>, wake: impl Fn(Option<&Key>) + Send + Sync + 'static) {
    children
        .on_change(move |change: &Change<R>| change.sides().for_each(|child| wake(child.parent.as_deref())));
}
