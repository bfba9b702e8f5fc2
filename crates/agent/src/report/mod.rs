//! Tells the hub that the member is there, and what it has.

mod facts;
mod heartbeat;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::cluster::{ACCEPTED, AVAILABLE, JOINED, ManagedCluster, ManagedClusterStatus};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::records::Cluster;
use hub_core::{
    Cache, Change, Client, Key, Next, Object, Reconciler, Record, Refusal, Result, Runtime, Scope, Timestamp,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use facts::LocalClaim;
use facts::Node;
use heartbeat::Heartbeat;

const PROBE_PERIOD: Duration = Duration::from_secs(5);
/// A shorter outage of the member's API server, such as its restart, is not reported.
const OUTAGE_TOLERATED: Duration = Duration::from_secs(20);

/// The member's ManagedCluster.
#[derive(PartialEq)]
struct OwnCluster {
    heartbeat_period: Duration,
    status: ManagedClusterStatus,
}

impl Record for OwnCluster {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let heartbeat_period = Cluster::read(object)?.spec.heartbeat_period();
        Ok(Self { heartbeat_period, status: object.spec_and_status::<Option<Value>, _>()?.1 })
    }
}

struct Reporter {
    member: Client,
    clusters: Cache<OwnCluster>,
    nodes: Cache<Node>,
    claims: Cache<LocalClaim>,
    heartbeat: Arc<Heartbeat>,
    failing_since: Mutex<Option<Instant>>,
}

pub fn setup(
    runtime: &mut Runtime,
    hub: &Client,
    cluster: &str,
    claims: Cache<LocalClaim>,
) -> anyhow::Result<()> {
    let (member, key) = (runtime.client.clone(), Key::named(cluster));
    // Works must go on when a leaving cluster can no longer read this, so start-up does not wait for it.
    let clusters = Cache::new(hub.of::<ManagedCluster>(), Scope::name(cluster));
    let reporter = Reporter {
        nodes: runtime.watch(member.of::<k8s_openapi::api::core::v1::Node>(), Scope::default())?,
        heartbeat: Arc::new(Heartbeat::new(hub, cluster)),
        clusters: clusters.clone(),
        failing_since: Mutex::default(),
        claims,
        member,
    };
    let queue = runtime.queue("cluster-status");
    clusters.on_change(queue.on_own_change());
    let (for_nodes, for_claims) = (key.clone(), key.clone());
    reporter.claims.on_change(queue.on(move |queue, _| queue.add(for_claims.clone())));
    reporter.nodes.on_change(queue.on(move |queue, change: &Change<Node>| {
        if change.affects(|node| node) {
            queue.add(for_nodes.clone());
        }
    }));
    runtime.spawn(reporter.heartbeat.clone().keep_beating(clusters.clone(), key));
    runtime.control(queue, &clusters, Arc::new(reporter));
    runtime.spawn(async move {
        clusters.run().await;
        Ok(())
    });
    Ok(())
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cluster) = self.clusters.get(key).filter(|cluster| !cluster.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let stored = &cluster.record()?.status;
        if !conditions::is_true(&stored.conditions, ACCEPTED) {
            return Ok(Next::Idle);
        }
        let (mut fresh, now) = (stored.clone(), Timestamp::now());
        conditions::set(
            &mut fresh.conditions,
            Condition::new(JOINED, true, JOINED, "the agent has joined"),
            now,
        );
        match self.probe().await {
            Ok(version) => {
                *self.failing_since.lock() = None;
                let available =
                    Condition::new(AVAILABLE, true, "ManagedClusterAvailable", "the API server answers");
                conditions::set(&mut fresh.conditions, available, now);
                fresh.version.kubernetes = version;
                self.take_stock(&mut fresh);
            }
            Err(error)
                if self.failing_since.lock().get_or_insert_with(Instant::now).elapsed()
                    >= OUTAGE_TOLERATED =>
            {
                tracing::warn!(%error, "the member's API server does not answer");
                let down = Condition::new(
                    AVAILABLE,
                    false,
                    "ManagedClusterKubeAPIServerUnavailable",
                    "the API server does not answer",
                );
                conditions::set(&mut fresh.conditions, down, now);
            }
            Err(_) => {}
        }
        if fresh != *stored {
            // Without a heartbeat first, the hub would put its Unknown right back.
            if conditions::find(&stored.conditions, AVAILABLE)
                .is_none_or(|available| available.status == Truth::Unknown)
            {
                self.heartbeat.beat().await?;
            }
            self.clusters.merge_status(&cluster.meta, patch(stored, &fresh)).await?;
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

    fn take_stock(&self, status: &mut ManagedClusterStatus) {
        let (nodes, claims) = (self.nodes.all(), self.claims.all());
        let nodes: Vec<&Node> = nodes.iter().filter_map(|node| node.record().ok()).collect();
        // Other tools add their own keys to the capacity.
        status.capacity.extend(facts::capacity(&nodes));
        status.allocatable = facts::allocatable(&nodes);
        status.cluster_claims =
            facts::claims(claims.iter().filter_map(|claim| claim.record().ok()?.0.clone()).collect());
    }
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
