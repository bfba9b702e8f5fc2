//! Renders each binding into ManifestWorks, and folds their status back into the binding.
//!
//! Only workgen deletes a placement's works, so this is where objects are kept from being lost: when they
//! move between works, when a cluster leaves, and when a placement abandons them.

mod content;
mod deliver;
mod pack;
mod readiness;
mod reconcile;
mod report;
mod retire;
mod work;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{ClusterResourceBinding, ClusterResourcePlacement, ClusterResourceSnapshot};
use hub_core::api::work::ManifestWork;
use hub_core::records::{Cluster, Standing};
use hub_core::{Cache, Change, Collection, Key, NoFlags, Program, Runtime, Scope};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use parking_lot::Mutex;

use content::Contents;
use report::ReportedBinding;
use work::{BINDING_LABEL, Work};

pub const PROGRAM: Program = Program::on_hub("hub-workgen", env!("CARGO_PKG_DESCRIPTION"));

struct Workgen {
    bindings: Cache<ReportedBinding>,
    works: Cache<Work>,
    clusters: Cache<Cluster>,
    placements: Collection,
    crds: Collection,
    contents: Arc<Contents>,
    /// For each binding with no status at its generation yet: that generation, and since when.
    unreported: Mutex<HashMap<Key, (i64, Instant)>>,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let workgen = Workgen {
        bindings: runtime.watch(client.of::<ClusterResourceBinding>(), Scope::default())?,
        works: runtime.watch(client.of::<ManifestWork>(), Scope::with_label(BINDING_LABEL))?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        placements: client.of::<ClusterResourcePlacement>(),
        crds: client.of::<CustomResourceDefinition>().metadata_only(),
        contents: Arc::new(Contents::new(client.of::<ClusterResourceSnapshot>(), runtime.discovery.clone())),
        unreported: Mutex::default(),
    };
    let queue = runtime.queue("workgen");
    workgen.bindings.on_change(queue.on_own_change());
    workgen.works.on_change(queue.on(|queue, change| queue.add_parents(change)));
    let works = workgen.works.clone();
    workgen.clusters.on_change(queue.on(move |queue, change: &Change<Cluster>| {
        if change.affects(|_| ()) && change.sides().any(|cluster| cluster.meta.deleting) {
            let in_its_namespace = works
                .all()
                .into_iter()
                .filter(|work| work.meta.key.namespace.as_ref() == Some(&change.key.name));
            in_its_namespace.for_each(|work| queue.add_parent(&work));
        }
    }));
    let waker = queue.clone();
    Standing::on_change(&workgen.clusters, &workgen.bindings, move |binding| {
        waker.add(binding.meta.key.clone())
    });
    runtime.spawn(workgen.contents.clone().expire_unused());
    runtime.control(queue, &workgen.bindings.clone(), Arc::new(workgen));
    Ok(())
}
