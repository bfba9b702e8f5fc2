//! What exists of a cluster.

use std::collections::BTreeMap;

use hub_core::etcd::lease::Report;
use hub_core::etcd::{self, Cluster};
use hub_core::{Client, Key, Object, Record, Refusal, Result, Scope};
use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetStatus};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};

use crate::render;

/// Ours, and the name that older versions of etcd-druid give it.
const PEER_AUTHORITY_VOLUMES: [&str; 2] = [render::PEER_AUTHORITY_VOLUME, "peer-url-ca-etcd"];

/// A StatefulSet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Set {
    pub replicas: u16,
    pub has_peer_tls: bool,
    /// Whether `status` is of its present spec.
    pub is_observed: bool,
    pub status: StatefulSetStatus,
}

impl Record for Set {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let set: StatefulSet = object.parse()?;
        let (spec, status) = (set.spec.unwrap_or_default(), set.status.unwrap_or_default());
        let mut volumes = spec.template.spec.iter().flat_map(|pod| pod.volumes.iter().flatten());
        Ok(Self {
            replicas: spec.replicas.unwrap_or(1).try_into().unwrap_or(u16::MAX),
            has_peer_tls: volumes.any(|volume| PEER_AUTHORITY_VOLUMES.contains(&volume.name.as_str())),
            is_observed: status.observed_generation >= Some(object.generation()),
            status,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PodState {
    /// Not started yet, or on its way out.
    Absent,
    Running,
    Ready,
}

impl PodState {
    pub fn of(object: &Object) -> Result<Self, Refusal> {
        let status = object.parse::<Pod>()?.status.unwrap_or_default();
        let holds = |type_| {
            status.conditions.iter().flatten().any(|each| each.type_ == type_ && each.status == "True")
        };
        Ok(match status.phase.as_deref() {
            _ if object.is_deleting() => Self::Absent,
            _ if holds("Ready") => Self::Ready,
            Some("Running") => Self::Running,
            _ => Self::Absent,
        })
    }
}

/// All by ordinal, and all read live, since a cache that lags could pass for a cluster that has no data.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    pub set: Option<Set>,
    pub pods: BTreeMap<u16, PodState>,
    pub leases: BTreeMap<u16, Report>,
    /// Whether a pod is still one of etcd-druid's.
    pub has_foreign_pod: bool,
    /// One more than the highest ordinal that has a claim.
    pub claims: u16,
}

/// The objects behind a [`Sight`].
pub struct Found {
    pub pods: Vec<Object>,
    pub claims: Vec<Object>,
}

impl Sight {
    pub async fn take(client: &Client, etcd: &Key, cluster: &Cluster) -> Result<(Self, Found)> {
        let set = client.of::<StatefulSet>().get(etcd).await?.as_ref().map(Set::read).transpose()?;
        let by_ordinal = claims(client, etcd, cluster).await?;
        let claims = by_ordinal.keys().next_back().map_or(0, |last| last.saturating_add(1));
        let size =
            [claims, cluster.status.cluster_size.unwrap_or(0), set.as_ref().map_or(0, |set| set.replicas)];
        let (mut sight, mut pods) = (Self { set, claims, ..Self::default() }, Vec::new());
        for (ordinal, lease) in
            (0..).zip(etcd::member_leases(etcd, &cluster.spec, size.into_iter().fold(0, u16::max)))
        {
            if let Some(pod) =
                client.of::<Pod>().get(&etcd.sibling(&etcd::pod_name(&etcd.name, ordinal))).await?
            {
                sight.pods.insert(ordinal, PodState::of(&pod)?);
                let volumes = pod.parse::<Pod>()?.spec.and_then(|spec| spec.volumes).unwrap_or_default();
                sight.has_foreign_pod |= volumes.iter().all(|volume| volume.name != render::PROGRAMS_VOLUME);
                pods.push(pod);
            }
            if let Some(lease) = client.of::<Lease>().get(&lease).await? {
                sight.leases.insert(ordinal, Report::read(&lease)?);
            }
        }
        Ok((sight, Found { pods, claims: by_ordinal.into_values().collect() }))
    }

    pub fn replicas(&self) -> u16 {
        self.set.as_ref().map_or(0, |set| set.replicas)
    }

    pub fn is_ready(&self, ordinal: u16) -> bool {
        self.pods.get(&ordinal) == Some(&PodState::Ready)
    }

    pub fn ready_count(&self) -> usize {
        self.pods.values().filter(|pod| **pod == PodState::Ready).count()
    }
}

/// The members' claims. Their labels depend on who made them, so they are found by name.
pub async fn claims(client: &Client, etcd: &Key, cluster: &Cluster) -> Result<BTreeMap<u16, Object>> {
    let prefix = format!("{}-{}-", render::claim_template(&etcd.name, &cluster.spec), etcd.name);
    let scope = Scope::namespace(etcd.namespace.as_deref().unwrap_or_default());
    let all = client.of::<PersistentVolumeClaim>().metadata_only().list(&scope).await?;
    let of_member = |claim: Object| Some((claim.name().strip_prefix(&prefix)?.parse().ok()?, claim));
    Ok(all.into_iter().filter_map(of_member).collect())
}
