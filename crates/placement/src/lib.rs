//! Freezes what a placement asks for into snapshots, and reports how far they have come.
//!
//! Three loops share the caches, so that an event costs only what it changes:
//!
//! - `snapshots` selects objects and writes snapshots. It wakes when a placement or a selected object changes.
//! - `status` sums up the bindings, together with the [`Outlook`] that `snapshots` left for it.
//! - `history` prunes old snapshots, and all of them when the placement goes.

mod census;
mod debounce;
mod freeze;
mod history;
mod selection;
mod snapshots;
mod status;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterResourcePlacementStatus,
    ClusterResourceSnapshot, ClusterSchedulingPolicySnapshot, Hold, Ledger, ObjectRef, PlacementStatus,
    RolloutPolicy,
};
use hub_core::overrides::Book;
use hub_core::records::{Placement, PolicySnapshot, Revision, Site, SnapshotPart, Standing};
use hub_core::rollout_policy::{Governing, Terms};
use hub_core::{
    Cache, Cached, Change, Key, Object, Program, Record, Refusal, Runtime, Scope, parse_duration,
};
use parking_lot::Mutex;

pub use census::METRICS;
use history::History;
use selection::Selector;
pub use selection::{Edits, Filter, Preview};
use snapshots::Snapshotter;
use status::{Reporter, StoredCopy, TrackedBinding};

pub const PROGRAM: Program = Program::on_hub("hub-placement", env!("CARGO_PKG_DESCRIPTION"));

/// Held on a placement until its bindings and snapshots are gone.
const FINALIZER: &str = "kubernetes-fleet.io/crp-cleanup";

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// How long a selection must be quiet before it is snapshotted. The first snapshot is immediate, and no
    /// change waits longer than 30s
    #[arg(long, env = "FLEETHUB_RESOURCE_CHANGES_COLLECTION_DURATION", default_value = "2s", value_parser = parse_duration)]
    resource_changes_collection_duration: Duration,
    /// How many clusters a placement's status lists at most. Its counts cover all
    #[arg(long, env = "FLEETHUB_STATUS_CLUSTER_LIMIT", default_value_t = 200)]
    status_cluster_limit: usize,
    #[command(flatten)]
    filter: Filter,
}

#[derive(PartialEq)]
struct StoredPlacement {
    asked: Placement,
    status: PlacementStatus,
    hold: Option<Hold>,
}

impl Record for StoredPlacement {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self { asked: Placement::new(object, spec)?, status, hold: Ledger::of(object).hold })
    }
}

/// What the last selection found for one placement.
#[derive(Debug, PartialEq)]
struct Outlook {
    /// The placement's UID and generation, for which alone this holds.
    subject: (Box<str>, i64),
    state: Selecting,
    /// The newest revision: its head's name, and its objects.
    revision: Option<(Arc<str>, Arc<[ObjectRef]>)>,
}

#[derive(Debug, PartialEq)]
enum Selecting {
    /// The snapshots hold what is selected. The note says what was left out, if anything.
    Frozen {
        note: Option<String>,
    },
    /// A change waits for the selection to be quiet.
    Collecting,
    /// The hub cannot be read well enough to tell.
    Unsure(String),
    Refused(Refusal),
}

struct Caches {
    placements: Cache<StoredPlacement>,
    policies: Cache<PolicySnapshot>,
    revisions: Cache<SnapshotPart>,
    bindings: Cache<TrackedBinding>,
    clusters: Cache<Site>,
    copies: Cache<StoredCopy>,
    book: Book,
    terms: Cache<Terms>,
    outlooks: Mutex<HashMap<Key, Arc<Outlook>>>,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let (client, all) = (runtime.client.clone(), Scope::default);
    let revisions = runtime.watch(client.twins::<ClusterResourceSnapshot>().metadata_only(), all())?;
    let caches = Arc::new(Caches {
        placements: runtime.watch(client.twins::<ClusterResourcePlacement>(), all())?,
        policies: runtime.watch(client.twins::<ClusterSchedulingPolicySnapshot>(), all())?,
        book: Book::watch(runtime, &revisions)?,
        revisions,
        copies: runtime.watch(client.of::<ClusterResourcePlacementStatus>(), all())?,
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>(), all())?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), all())?,
        terms: runtime.watch(client.of::<RolloutPolicy>(), all())?,
        outlooks: Mutex::default(),
    });
    let (snapshots, status, history) =
        (runtime.queue("snapshots"), runtime.queue("status"), runtime.queue("history"));

    caches.placements.on_change(snapshots.on(|queue, change: &Change<StoredPlacement>| {
        let generation = |side: &Option<Arc<Cached<_>>>| side.as_ref().map(|cached| cached.meta.generation);
        if change.affects(|stored| &stored.asked) || generation(&change.old) != generation(&change.new) {
            queue.add(change.key.clone());
        }
    }));
    caches.policies.on_change(snapshots.on(|queue, change| queue.add_parents(change)));
    caches.copies.on_change(snapshots.on(|queue, change: &Change<StoredCopy>| {
        if change.new.is_none() {
            queue.add_parents(change);
        }
    }));
    let revisions = caches.revisions.clone();
    caches.revisions.on_change(snapshots.on(move |queue, change: &Change<SnapshotPart>| {
        // The parts of a revision that failed before its head must not cut the backoff short.
        let has_head = |part: &Cached<SnapshotPart>| {
            let (Some(placement), Ok(part)) = (&part.parent, part.record()) else { return true };
            let head = Revision { placement: &placement.name, index: part.index }.head_name();
            part.head_hash.is_some() || revisions.get(&placement.sibling(&head)).is_some()
        };
        if change.sides().any(has_head) {
            queue.add_parents(change);
        }
    }));

    caches.placements.on_change(status.on_own_change());
    caches.policies.on_change(status.on(|queue, change| queue.add_parents(change)));
    let bindings = caches.bindings.clone();
    caches.bindings.on_change(status.on(move |queue, change| queue.add_parents_batched(&bindings, change)));
    caches.copies.on_change(status.on(|queue, change| queue.add_parents(change)));
    caches.book.wake(&status, &caches.placements, |placement| Some(&placement.meta.key));
    let waker = status.clone();
    Governing::on_change(&caches.terms, &caches.placements, move |placement| {
        waker.add(placement.meta.key.clone())
    });
    let waker = status.clone();
    Standing::on_change(&caches.clusters, &caches.bindings, true, move |binding| waker.add_parent(binding));

    caches.placements.on_change(history.on_own_change());
    caches.policies.on_change(history.on(|queue, change| queue.add_parents(change)));
    caches.revisions.on_change(history.on(|queue, change| queue.add_parents(change)));
    let bindings = caches.bindings.clone();
    caches.bindings.on_change(history.on(move |queue, change: &Change<TrackedBinding>| {
        if change.affects(|tracked| (&tracked.binding.policy_snapshot, &tracked.binding.resource_snapshot)) {
            queue.add_parents_batched(&bindings, change);
        }
    }));

    let selector = Selector::new(runtime, snapshots.clone(), flags.filter)?;
    let warmed = selector.clone();
    caches.placements.on_change(move |change: &Change<StoredPlacement>| {
        if let Some(Ok(stored)) = change.new.as_deref().map(Cached::record)
            && change.affects(|stored| &stored.asked.spec.resource_selectors)
        {
            warmed.warm(&change.key, &stored.asked.spec);
        }
    });
    census::start(runtime, &caches.placements)?;
    let quiet = flags.resource_changes_collection_duration;
    let snapshotter = Snapshotter::new(caches.clone(), selector, quiet, status.clone());
    let reporter = Reporter::new(caches.clone(), runtime, flags.status_cluster_limit)?;
    runtime.control(snapshots, &caches.placements, Arc::new(snapshotter));
    runtime.control(status, &caches.placements, Arc::new(reporter));
    runtime.control(history, &caches.placements, Arc::new(History(caches.clone())));
    Ok(())
}
