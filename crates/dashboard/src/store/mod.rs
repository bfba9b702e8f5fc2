//! The caches behind the pages. One watch of each kind serves every viewer. None holds a placed object.

mod records;
mod watched;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use anyhow::ensure;
use hub_core::api::addon::ManagedClusterAddOn;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::etcd::Etcd;
use hub_core::api::placement::{
    ClusterApprovalRequest, ClusterResourceBinding, ClusterResourcePlacement,
    ClusterSchedulingPolicySnapshot, ClusterStagedUpdateRun, RolloutPolicy,
};
use hub_core::etcd::lease::Report;
use hub_core::membership::LEASE_NAME;
use hub_core::records::{AddOn, PolicySnapshot};
use hub_core::rollout_policy::Terms;
use hub_core::{Cache, Catalog, Change, Client, Collection, Key, Record, Scope, etcd};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use operations::approval::Request;
use operations::runs::Run;
use tokio::sync::Notify;

pub use records::{Member, Pair, Placed};
pub use watched::{Seen, Watched};

const ETCD_CONTROLLER: &str = "hub-etcd";

pub struct Store {
    pub clusters: Watched<Member>,
    pub heartbeats: Watched<Report>,
    pub addons: Watched<AddOn>,
    pub placements: Watched<Placed>,
    pub pairs: Watched<Pair>,
    pub choices: Watched<PolicySnapshot>,
    pub policies: Watched<Terms>,
    pub runs: Watched<Run>,
    pub approvals: Watched<Request>,
    pub etcds: Watched<etcd::Cluster>,
    pub etcd_leases: Watched<Report>,
    /// The leader Lease of hub-etcd.
    etcd_controller: Cache<()>,
    client: Client,
    changes: Arc<AtomicU64>,
    stalenesses: Vec<Staleness>,
}

type Staleness = Box<dyn Fn() -> bool + Send + Sync>;

struct Starter<'a> {
    catalog: &'a Catalog,
    crds: Cache<()>,
    stalenesses: RefCell<Vec<Staleness>>,
    changes: Arc<AtomicU64>,
}

impl Starter<'_> {
    /// A kind whose CRD is missing is watched once that appears. `matters` says which changes an open page has to hear of.
    fn watch<R: Record>(
        &self,
        live: Collection,
        scope: Scope,
        matters: fn(&Change<R>) -> bool,
    ) -> Watched<R> {
        let kind = live.kind();
        let is_served =
            Arc::new(AtomicBool::new(self.catalog.find(&kind.group, &kind.version, &kind.kind).is_some()));
        let (crd, installed) =
            (Key::named(&format!("{}.{}", kind.plural, kind.group)), Arc::new(Notify::new()));
        let notify = installed.clone();
        self.crds.on_change(move |change| {
            if change.key == crd {
                notify.notify_one()
            }
        });
        let (cache, changes) = (Cache::new(live, scope), self.changes.clone());
        cache.on_change(move |change| {
            changes.fetch_add(matters(change).into(), Ordering::Relaxed);
        });
        let (running, served, changes) = (cache.clone(), is_served.clone(), self.changes.clone());
        tokio::spawn(async move {
            if !served.load(Ordering::Relaxed) {
                installed.notified().await;
                served.store(true, Ordering::Relaxed);
            }
            tokio::spawn(running.clone().run());
            running.attempted().await;
            changes.fetch_add(1, Ordering::Relaxed);
            running.synced().await;
            changes.fetch_add(1, Ordering::Relaxed);
        });
        let asked = cache.clone();
        self.stalenesses.borrow_mut().push(Box::new(move || asked.is_stale()));
        Watched { cache, is_served }
    }
}

fn any<R: Record>(change: &Change<R>) -> bool {
    change.affects(|record| record)
}

impl Store {
    pub fn start(client: &Client, catalog: &Catalog, namespace: &str) -> anyhow::Result<Self> {
        let crds = Cache::new(client.of::<CustomResourceDefinition>().metadata_only(), Scope::default());
        let (starter, all, leases) = (
            Starter { catalog, crds, changes: Arc::default(), stalenesses: RefCell::default() },
            Scope::default,
            || client.of::<Lease>(),
        );
        let leader = Scope { namespace: Some(namespace.to_owned()), ..Scope::name(ETCD_CONTROLLER) };
        let store = Self {
            clusters: starter.watch(client.of::<ManagedCluster>(), all(), any),
            // Only its own cluster's page shows one.
            heartbeats: starter.watch(leases(), Scope::name(LEASE_NAME), |_| false),
            addons: starter.watch(client.of::<ManagedClusterAddOn>(), all(), any),
            placements: starter.watch(client.twins::<ClusterResourcePlacement>(), all(), any),
            pairs: starter.watch(client.twins::<ClusterResourceBinding>(), all(), any),
            choices: starter.watch(client.twins::<ClusterSchedulingPolicySnapshot>(), all(), any),
            policies: starter.watch(client.of::<RolloutPolicy>(), all(), any),
            runs: starter.watch(client.twins::<ClusterStagedUpdateRun>(), all(), any),
            approvals: starter.watch(client.twins::<ClusterApprovalRequest>(), all(), any),
            etcds: starter.watch(client.of::<Etcd>(), all(), any),
            etcd_leases: starter.watch(leases(), etcd::children(), any),
            etcd_controller: starter.watch(leases().metadata_only(), leader, any).cache,
            client: client.clone(),
            changes: starter.changes.clone(),
            stalenesses: starter.stalenesses.take(),
        };
        ensure!(
            store.clusters.is_served.load(Ordering::Relaxed),
            "this cluster is no hub: run `hubctl init`, or install the chart"
        );
        tokio::spawn(starter.crds.run());
        Ok(store)
    }

    pub async fn synced(&self) {
        tokio::join!(self.clusters.cache.synced(), self.placements.cache.synced(), self.pairs.cache.synced());
    }

    /// Whether hub-etcd is installed. Without leader election it shows only by its Etcds.
    pub fn has_etcd(&self) -> bool {
        !self.etcd_controller.all().is_empty()
            || self
                .etcds
                .cache
                .all()
                .iter()
                .any(|etcd| etcd.record().is_ok_and(|etcd| etcd.status.last_operation.is_some()))
    }

    /// Whether the hub does not answer, or refuses a watch, so that the caches may be out of date.
    pub fn is_cut_off(&self) -> bool {
        self.client.is_cut_off() || self.stalenesses.iter().any(|is_stale| is_stale())
    }

    /// It needs no right, since a placement's own status says so too.
    pub fn is_offline(&self, cluster: &str) -> bool {
        let found = self.clusters.cache.get(&Key::named(cluster));
        found.is_none_or(|found| !found.record().is_ok_and(|member| member.cluster.why_offline().is_none()))
    }

    /// It differs whenever a page may. `cluster` is the one whose heartbeat the page shows.
    pub fn version(&self, cluster: &str) -> impl PartialEq + Send + use<> {
        let beat = self.heartbeats.cache.get(&Key::within(cluster, LEASE_NAME));
        (
            self.changes.load(Ordering::Relaxed),
            self.is_cut_off(),
            beat.map(|beat| beat.meta.resource_version.clone()),
        )
    }
}
