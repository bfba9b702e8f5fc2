//! Keeps the agent's part of the ManagedCluster's status.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::cluster::{
    self, ACCEPTED, AVAILABLE, CERTIFICATE_ROTATED, CLOCK_SYNCED, Claim, JOINED, ManagedClusterStatus,
};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::quantity::Amount;
use hub_core::{Cache, Client, Key, Next, Reconciler, Result, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch::Receiver;

use super::health::Health;
use super::usage::{RESOURCES, Usage};
use super::{Claims, Heartbeat, Node, OwnCluster, nodes};
use crate::identity::Rotation;

const PROBE_PERIOD: Duration = Duration::from_secs(5);
/// In the order of [`RESOURCES`].
const FREE_CLAIMS: [&str; 2] = [cluster::FREE_CPU_CLAIM, cluster::FREE_MEMORY_CLAIM];

pub struct Reporter {
    pub member: Client,
    pub own: Cache<OwnCluster>,
    pub nodes: Cache<Node>,
    pub claims: Claims,
    pub heartbeat: Arc<Heartbeat>,
    pub rotation: Receiver<Rotation>,
    pub health: Mutex<Health>,
    pub usage: Mutex<Usage>,
    /// Pods come and go all the time, and each report is a write on the hub.
    pub free_reported_at: Mutex<Option<Instant>>,
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.own.get(key).filter(|own| !own.meta.deleting) else { return Ok(Next::Idle) };
        let OwnCluster { heartbeat_period, status: stored, .. } = cached.record()?;
        if !conditions::is_true(&stored.conditions, ACCEPTED) {
            return Ok(Next::Idle);
        }
        let mut fresh = stored.clone();
        let version = self.probe().await;
        let mut available = self.health.lock().after_probe(version.is_ok(), Instant::now());
        match version {
            Ok(version) => self.take_stock(&mut fresh, version, *heartbeat_period),
            Err(error) if available.is_some() => {
                tracing::warn!(%error, "the member's API server does not answer")
            }
            Err(_) => {}
        }
        let is_unheard =
            conditions::status(&stored.conditions, AVAILABLE).is_none_or(|was| was == Truth::Unknown);
        let is_skewed = conditions::status(&stored.conditions, CLOCK_SYNCED) == Some(Truth::False);
        if is_unheard && !self.health.lock().may_contradict(is_skewed, *heartbeat_period, Instant::now()) {
            available = None;
        }
        let contradicts = is_unheard && available.is_some();
        let joined = Condition::new(JOINED, true, JOINED, "the agent has joined");
        let rotation = self.rotation.borrow().outcome.clone();
        // A failure that an earlier run reported is over, or it would be news again.
        if rotation.is_none() {
            fresh.conditions.retain(|old| old.type_ != CERTIFICATE_ROTATED || old.is_true());
        }
        for condition in [Some(joined), available, rotation].into_iter().flatten() {
            conditions::set(&mut fresh.conditions, condition, Timestamp::now());
        }
        if fresh == *stored {
            return Ok(Next::After(PROBE_PERIOD));
        }
        // Without a heartbeat first, the hub would put its Unknown right back.
        if contradicts {
            self.heartbeat.beat().await?;
        }
        self.own.merge_status(&cached.meta, patch(stored, &fresh)).await?;
        if contradicts {
            self.health.lock().contradicted(Instant::now());
        }
        if !free_claims(&fresh).eq(free_claims(stored)) {
            *self.free_reported_at.lock() = Some(Instant::now());
        }
        Ok(Next::After(PROBE_PERIOD))
    }
}

impl Reporter {
    /// The member's Kubernetes version, if its API server is healthy.
    async fn probe(&self) -> Result<String> {
        match self.member.get_path("/livez").await {
            Err(error) if error.status().is_some_and(|status| matches!(status.code, 403 | 404)) => {
                self.member.get_path("/healthz").await?
            }
            answer => answer?,
        };
        let version: Value =
            serde_json::from_str(&self.member.get_path("/version").await?).unwrap_or_default();
        Ok(version["gitVersion"].as_str().unwrap_or_default().to_owned())
    }

    fn take_stock(&self, status: &mut ManagedClusterStatus, version: String, heartbeat_period: Duration) {
        let cached = self.nodes.all();
        let (names, all): (Vec<&str>, Vec<&Node>) =
            cached.iter().filter_map(|node| Some((&*node.meta.key.name, node.record().ok()?))).unzip();
        status.capacity = nodes::capacity(&status.capacity, &all);
        status.allocatable = nodes::allocatable(&all);

        let claim = |name: &str, value: String| Claim { name: name.to_owned(), value };
        let mut claims = self.claims.reported();
        claims.extend((!version.is_empty()).then(|| claim(cluster::VERSION_CLAIM, version.clone())));
        claims.push(claim(cluster::NODE_COUNT_CLAIM, cached.len().to_string()));
        claims.push(claim(cluster::CERTIFICATE_CLAIM, self.rotation.borrow().validity.to_string()));
        let open = names.into_iter().zip(&all).filter(|(_, node)| node.takes_pods()).map(|(name, _)| name);
        let is_due = self.free_reported_at.lock().is_none_or(|at| at.elapsed() >= heartbeat_period);
        match is_due.then(|| self.usage.lock().on(open)).flatten() {
            Some(requested) => {
                for ((name, resource), requested) in FREE_CLAIMS.into_iter().zip(RESOURCES).zip(requested) {
                    let total =
                        status.allocatable.get(resource).and_then(|quantity| Amount::parse(&quantity.0));
                    claims.push(claim(name, total.unwrap_or_default().less(requested).to_string()));
                }
            }
            None => claims.extend(free_claims(status).cloned()),
        }
        (status.cluster_claims, status.version.kubernetes) = (claims, version);
    }
}

fn free_claims(status: &ManagedClusterStatus) -> impl Iterator<Item = &Claim> {
    status.cluster_claims.iter().filter(|claim| FREE_CLAIMS.contains(&claim.name.as_str()))
}

/// The agent's fields as a merge patch, in which a map loses only the keys that are set to null.
fn patch(stored: &ManagedClusterStatus, fresh: &ManagedClusterStatus) -> Value {
    let mut allocatable = json!(fresh.allocatable);
    for gone in stored.allocatable.keys().filter(|name| !fresh.allocatable.contains_key(*name)) {
        allocatable[gone] = Value::Null;
    }
    json!({
        "conditions": fresh.conditions,
        "version": fresh.version,
        "capacity": fresh.capacity,
        "allocatable": allocatable,
        "clusterClaims": fresh.cluster_claims,
    })
}
