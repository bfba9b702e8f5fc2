//! Freezes each version of an override into a snapshot, and reports whether the override takes effect.
//!
//! Which cluster gets which snapshot, and when, is the rollout's to say. workgen applies them.

mod snapshots;
mod status;

use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourceOverride, ClusterResourcePlacement, ClusterResourceSnapshot,
    ClusterStagedUpdateRun, OverrideSet, OverrideStatus, RunStatus, TrackRecord,
};
use hub_core::overrides::{Book, Override};
use hub_core::records::{Binding, Site, SnapshotPart};
use hub_core::{Cache, Change, Key, NoFlags, Object, Program, Queue, Record, Refusal, Runtime, Scope};
use serde::de::IgnoredAny;

pub const PROGRAM: Program = Program::on_hub("hub-overrider", env!("CARGO_PKG_DESCRIPTION"));

/// The snapshots that a staged run is yet to use.
#[derive(PartialEq)]
struct RunNeeds(OverrideSet);

impl Record for RunNeeds {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (IgnoredAny, status): (_, RunStatus) = object.spec_and_status()?;
        Ok(Self(if status.is_final() { OverrideSet::default() } else { status.overrides_used }))
    }
}

/// The snapshots that a placement would be rolled back to.
#[derive(PartialEq)]
struct RollbackNeeds(OverrideSet);

impl Record for RollbackNeeds {
    fn read(object: &Object) -> Result<Self, Refusal> {
        // One placement's damaged record must not stop the overrides of all.
        let (record, mut all) = (TrackRecord::of(object).unwrap_or_default(), OverrideSet::default());
        for kept in record.kept() {
            all.cluster_scoped.extend_from_slice(&kept.overrides.cluster_scoped);
            all.namespaced.extend_from_slice(&kept.overrides.namespaced);
        }
        Ok(Self(all))
    }
}

#[derive(PartialEq)]
struct StoredStatus(OverrideStatus);

impl Record for StoredStatus {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self(object.spec_and_status::<IgnoredAny, _>()?.1))
    }
}

struct Caches {
    book: Book,
    statuses: Cache<StoredStatus>,
    placements: Cache<RollbackNeeds>,
    revisions: Cache<SnapshotPart>,
    bindings: Cache<Binding>,
    clusters: Cache<Site>,
    runs: Cache<RunNeeds>,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let (client, all) = (runtime.client.clone(), Scope::default);
    let revisions = runtime.watch(client.twins::<ClusterResourceSnapshot>().metadata_only(), all())?;
    let caches = Arc::new(Caches {
        book: Book::watch(runtime, &revisions)?,
        revisions,
        statuses: runtime.watch(client.twins::<ClusterResourceOverride>(), all())?,
        placements: runtime.watch(client.twins::<ClusterResourcePlacement>().metadata_only(), all())?,
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>(), all())?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), all())?,
        runs: runtime.watch(client.twins::<ClusterStagedUpdateRun>(), all())?,
    });
    let (snapshots, status) = (runtime.queue("override-snapshots"), runtime.queue("override-status"));

    caches.book.overrides.on_change(snapshots.on_own_change());
    caches.book.snapshots.on_change(snapshots.on(|queue, change| queue.add_parents(change)));
    wake_on_release(&caches.bindings, |binding| &binding.overrides, &caches, &snapshots);
    wake_on_release(&caches.runs, |needs| &needs.0, &caches, &snapshots);
    wake_on_release(&caches.placements, |needs| &needs.0, &caches, &snapshots);

    caches.statuses.on_change(status.on_own_change());
    let overrides = &caches.book.overrides;
    wake_all(overrides, |change| change.affects(|content| &content.hash), overrides, &status);
    wake_all(&caches.placements, |change| change.affects(|_| ()), overrides, &status);
    wake_all(&caches.revisions, |change| change.affects(|_| ()), overrides, &status);
    wake_all(&caches.bindings, |change| change.affects(Binding::is_chosen), overrides, &status);
    wake_all(&caches.clusters, |change| change.affects(|cluster| &cluster.labels), overrides, &status);

    runtime.control(snapshots, overrides, Arc::new(snapshots::Snapshotter(caches.clone())));
    runtime.control(status, overrides, Arc::new(status::Reporter(caches.clone())));
    Ok(())
}

/// Wakes the overrides whose snapshots one of `users` has let go of.
fn wake_on_release<R: Record>(
    users: &Cache<R>,
    used: fn(&R) -> &OverrideSet,
    caches: &Caches,
    queue: &Queue,
) {
    let snapshots = caches.book.snapshots.clone();
    users.on_change(queue.on(move |queue, change: &Change<R>| {
        let before = change.old.iter().filter(|_| change.affects(used)).filter_map(|old| old.record().ok());
        for snapshot in before.flat_map(|old| used(old).keys()).filter_map(|key| snapshots.get(&key)) {
            queue.add_parent(&snapshot);
        }
    }));
}

/// Wakes each override that a change which `matters` may concern.
fn wake_all<R: Record>(
    source: &Cache<R>,
    matters: fn(&Change<R>) -> bool,
    overrides: &Cache<Override>,
    queue: &Queue,
) {
    let overrides = overrides.clone();
    source.on_change(queue.on(move |queue, change: &Change<R>| {
        if matters(change) {
            let placement: Option<&Key> = change.sides().find_map(|side| side.parent.as_deref());
            for each in overrides.all() {
                if placement
                    .is_none_or(|placement| each.record().is_ok_and(|content| content.is_for(placement)))
                {
                    queue.add(each.meta.key.clone());
                }
            }
        }
    }));
}
