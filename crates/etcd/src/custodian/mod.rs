//! Gathers what can be seen of a cluster, and writes that in its status. It changes nothing else.

mod backups;
mod members;
mod observe;

use std::sync::Arc;

use hub_core::api::etcd::{ALL_MEMBERS_READY, BACKUP_READY, EtcdStatus};
use hub_core::conditions::Truth;
use hub_core::etcd::lease::Report;
use hub_core::etcd::{self, Cluster, patch_status};
use hub_core::{
    Cache, Change, Client, Collection, Key, Next, Reconciler, Record, Result, Runtime, Scope, Timestamp,
};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{Event, PersistentVolumeClaim, Pod};
use serde_json::Value;

use crate::Flags;
use crate::render::is_templates_only;
use crate::sight::{self, PodState, Set};
pub use backups::VERIFICATION_DEADLINE;
use members::Witness;
pub use observe::NOT_CHECKED;
use observe::{Evidence, observe};

struct Custodian {
    client: Client,
    etcds: Cache<Cluster>,
    sets: Cache<Set>,
    leases: Option<Cache<Report>>,
    flags: Arc<Flags>,
}

pub fn start(
    runtime: &mut Runtime,
    etcds: &Cache<Cluster>,
    sets: &Cache<Set>,
    flags: &Arc<Flags>,
) -> anyhow::Result<()> {
    let (client, queue, known) = (runtime.client.clone(), runtime.queue("etcd-custodian"), etcds.clone());
    etcds.on_change(queue.on(|queue, change: &Change<Cluster>| {
        if change.affects(|Cluster { spec, status, .. }| {
            (spec, status.observed_generation, status.cluster_size, &status.restore)
        }) {
            queue.add(change.key.clone());
        }
    }));
    sets.on_change(queue.on_own_change());
    let leases = (!flags.disable_lease_cache)
        .then(|| runtime.watch(client.of::<Lease>(), etcd::children()))
        .transpose()?;
    if let Some(leases) = &leases {
        leases.on_change(queue.on(move |queue, change: &Change<Report>| {
            // A heartbeat is no news while all is well.
            let etcd = change.sides().find_map(|lease| known.get(lease.parent.as_deref()?));
            let is_well =
                etcd.is_some_and(|etcd| etcd.record().is_ok_and(|cluster| is_well(&cluster.status)));
            if !is_well || change.affects(|lease| (lease.identity(), &lease.annotations)) {
                queue.add_parents(change);
            }
        }));
    }
    let custodian =
        Custodian { client, etcds: etcds.clone(), sets: sets.clone(), leases, flags: flags.clone() };
    runtime.control_with(flags.custodian_workers, queue, etcds, Arc::new(custodian));
    Ok(())
}

fn is_well(status: &EtcdStatus) -> bool {
    status.truth(ALL_MEMBERS_READY) == Some(Truth::True)
        && status.truth(BACKUP_READY).is_none_or(|truth| truth == Truth::True)
}

impl Reconciler for Custodian {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.etcds.get(key).filter(|cached| !cached.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let cluster = cached.record()?;
        if !is_templates_only(cluster) {
            let evidence = self.gather(key, cluster).await?;
            let fresh = observe(&cached.meta, cluster, &evidence, self.flags.patience, Timestamp::now());
            patch_status(&self.etcds, &cached.meta, &cluster.status, &fresh).await?;
        }
        Ok(Next::After(self.flags.custodian_sync_period))
    }
}

impl Custodian {
    async fn gather(&self, key: &Key, cluster: &Cluster) -> Result<Evidence> {
        let mut evidence =
            Evidence { set: find(Some(&self.sets), self.sets.live(), key).await?, ..Evidence::default() };
        let (leases, now) = (self.client.of::<Lease>(), Timestamp::now());
        let lease = async |key: &Key| find(self.leases.as_ref(), &leases, key).await;
        if cluster.spec.backup.store().is_some() {
            (evidence.full, evidence.delta) =
                (lease(&etcd::full_lease(key)).await?, lease(&etcd::delta_lease(key)).await?);
        }
        let Some(set) = evidence.set.as_ref().filter(|set| set.replicas > 0) else { return Ok(evidence) };
        let size = set.replicas.max(cluster.status.cluster_size.unwrap_or(0));
        for (ordinal, member) in (0..).zip(etcd::member_leases(key, &cluster.spec, size)) {
            let Some(report) = lease(&member).await? else { continue };
            let mut witness = Witness { name: member.name.to_string(), report, has_ready_pod: true };
            if witness.is_silent(self.flags.patience, now) {
                let pod =
                    self.client.of::<Pod>().get(&key.sibling(&etcd::pod_name(&key.name, ordinal))).await?;
                witness.has_ready_pod = pod.as_ref().map(PodState::of).transpose()? == Some(PodState::Ready);
            }
            evidence.members.push(witness);
        }
        if set.status.ready_replicas.unwrap_or(0) < set.replicas.into() {
            evidence.volume_warnings = self.volume_warnings(key, cluster).await?;
        }
        Ok(evidence)
    }

    /// The last warning about each claim that is not bound.
    async fn volume_warnings(&self, key: &Key, cluster: &Cluster) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for claim in sight::claims(&self.client, key, cluster).await?.into_values() {
            let claim = claim.to_meta();
            let live = self.client.of::<PersistentVolumeClaim>().get(&claim.key).await?;
            if live
                .map(|live| live.parse::<Value>())
                .transpose()?
                .is_none_or(|live| live["status"]["phase"] == "Bound")
            {
                continue;
            }
            let scope = Scope::namespace(key.namespace.as_deref().unwrap_or_default());
            let about = format!("involvedObject.uid={},type=Warning", claim.uid);
            if let Some(last) = self.client.of::<Event>().list_where(&scope, &about).await?.last() {
                warnings.push(format!(
                    "{}: {}",
                    claim.key.name,
                    last.parse::<Event>()?.message.unwrap_or_default()
                ));
            }
        }
        Ok(warnings)
    }
}

/// The children of an older etcd-druid lack the label that the caches select by.
async fn find<R: Record + Clone>(
    cache: Option<&Cache<R>>,
    live: &Collection,
    key: &Key,
) -> Result<Option<R>> {
    Ok(match cache.and_then(|cache| cache.get(key)) {
        Some(cached) => Some(cached.record()?.clone()),
        None => live.get(key).await?.as_ref().map(R::read).transpose()?,
    })
}
