//! Renders each binding into ManifestWorks, and folds their status back into the binding.
//!
//! Only workgen deletes a placement's works, so this is where objects are kept from being lost: when they
//! move between works, when a cluster leaves, when a placement abandons them, and when a change
//! would take too many at once.

mod content;
mod contest;
mod deliver;
pub mod guard;
mod item;
mod mirror;
mod order;
mod pack;
pub mod patch;
mod readiness;
mod reconcile;
mod released;
mod report;
mod retire;
mod verdict;
mod work;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourceOverrideSnapshot, ClusterResourcePlacement,
    ClusterResourceSnapshot,
};
use hub_core::api::work::{BINDING_LABEL, ManifestWork};
use hub_core::overrides::OverrideSnapshot;
use hub_core::records::{Site, Standing};
use hub_core::{Cache, Cached, Change, Client, Collection, Discovery, Key, Program, Runtime, Scope};
use parking_lot::Mutex;

use content::Contents;
use contest::Contests;
use released::Released;
use report::ReportedBinding;
use work::Work;

pub const PROGRAM: Program = Program::on_hub("hub-workgen", env!("CARGO_PKG_DESCRIPTION"));

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// A change that would remove something from more clusters than this waits for an approval
    #[arg(long, env = "FLEETHUB_REMOVAL_GUARD_CLUSTERS", default_value_t = guard::DEFAULT_LIMIT, value_name = "COUNT")]
    removal_guard_clusters: usize,
}

struct Workgen {
    guard: guard::Guard,
    bindings: Cache<ReportedBinding>,
    works: Cache<Work>,
    clusters: Cache<Site>,
    overrides: Cache<OverrideSnapshot>,
    client: Client,
    discovery: Arc<Discovery>,
    placements: Collection,
    contents: Arc<Contents>,
    contests: Arc<Contests>,
    released: Arc<Released>,
    /// For each binding with no status at its generation yet: that generation, and since when.
    unreported: Mutex<HashMap<Key, (i64, Instant)>>,
}

/// False also for a cluster that is missing or unreadable.
fn has_our_agent(cluster: Option<&Cached<Site>>) -> bool {
    cluster.is_some_and(|cluster| cluster.record().is_ok_and(|cluster| cluster.has_our_agent))
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let workgen = Workgen {
        guard: guard::Guard::new(runtime, flags.removal_guard_clusters)?,
        bindings: runtime.watch(client.twins::<ClusterResourceBinding>().untracked(), Scope::default())?,
        works: runtime.watch(client.of::<ManifestWork>().untracked(), Scope::with_label(BINDING_LABEL))?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        placements: client.twins::<ClusterResourcePlacement>(),

        contents: Arc::new(Contents::new(
            client.twins::<ClusterResourceSnapshot>(),
            runtime.discovery.clone(),
        )),
        unreported: Mutex::default(),
        overrides: runtime.watch(client.twins::<ClusterResourceOverrideSnapshot>(), Scope::default())?,
        contests: Arc::default(),
        released: Arc::default(),
        discovery: runtime.discovery.clone(),
        client,
    };
    let queue = runtime.queue("workgen");
    workgen.bindings.on_change(queue.on_own_change());
    let contests = workgen.contests.clone();
    workgen.works.on_change(queue.on(move |queue, change| {
        queue.add_parents(change);
        contests.wake(queue, change);
    }));
    let works = workgen.works.clone();
    workgen.clusters.on_change(queue.on(move |queue, change: &Change<Site>| {
        if change.affects(|_| ()) && change.sides().any(|cluster| cluster.meta.deleting) {
            works.on_cluster(&change.key.name).iter().for_each(|work| queue.add_parent(work));
        }
    }));
    let waker = queue.clone();
    Standing::on_change(&workgen.clusters, &workgen.bindings, false, move |binding| {
        waker.add(binding.meta.key.clone())
    });
    runtime.spawn(workgen.contents.clone().expire_unused());
    runtime.spawn(workgen.released.clone().expire());
    let workgen = Arc::new(workgen);
    guard::start(runtime, &workgen, &queue);
    runtime.control(queue, &workgen.bindings.clone(), workgen);
    Ok(())
}
