//! Renews the cluster's Lease on the hub.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hub_core::api::cluster::ACCEPTED;
use hub_core::membership::LEASE_NAME;
use hub_core::{
    Backoff, Cache, Change, Client, Collection, Error, Key, Result, StartOver, Timestamp, conditions,
};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};

use super::OwnCluster;

pub struct Heartbeat {
    leases: Collection,
    key: Key,
    /// The Lease's last version. Also a turn, since two renewals at once would make one of them conflict.
    version: Mutex<Option<u64>>,
    was_set_back: AtomicBool,
}

impl Heartbeat {
    pub fn new(hub: &Client, cluster: &str) -> Self {
        Self {
            leases: hub.of::<Lease>(),
            key: Key::within(cluster, LEASE_NAME),
            version: Mutex::default(),
            was_set_back: AtomicBool::default(),
        }
    }

    /// Reads and replaces the Lease, which is all that an agent may do with it.
    pub async fn beat(&self) -> Result<()> {
        let mut version = self.version.lock().await;
        let lease = self.leases.get(&self.key).await?;
        let mut lease: Value =
            lease.ok_or_else(|| Error::NotYet("the hub has not created the Lease".to_owned()))?.parse()?;
        lease["spec"]["renewTime"] = json!(MicroTime(Timestamp::now()));
        let read = lease["metadata"]["resourceVersion"].as_str().and_then(|read| read.parse::<u64>().ok());
        if read.zip(*version).is_some_and(|(read, written)| read < written) {
            self.was_set_back.store(true, Ordering::Relaxed);
        }
        *version = self.leases.replace(&self.key, &lease).await?.to_meta().resource_version.parse().ok();
        Ok(())
    }

    /// Beats at the period that the hub sets, for as long as the cluster is accepted.
    pub fn keep_beating(
        self: Arc<Self>,
        clusters: Cache<OwnCluster>,
        key: Key,
    ) -> impl Future<Output = anyhow::Result<()>> {
        let changed = Arc::new(Notify::new());
        let notify = changed.clone();
        clusters.on_change(move |change: &Change<OwnCluster>| {
            if change.affects(period) {
                notify.notify_one();
            }
        });
        async move {
            let mut backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(10));
            loop {
                let Some(period) = clusters.get(&key).and_then(|cluster| period(cluster.record().ok()?))
                else {
                    changed.notified().await;
                    continue;
                };
                let pause = match self.beat().await {
                    Ok(()) => {
                        backoff.reset();
                        period.mul_f64(1.0 + fastrand::f64() / 4.0)
                    }
                    Err(error) => {
                        tracing::warn!(%error, "heartbeat failed");
                        backoff.next_delay()
                    }
                };
                // A watch that has gone on from a version which the hub has yet to reach misses what comes until then.
                if self.was_set_back.load(Ordering::Relaxed) {
                    return Err(StartOver("the hub was restored").into());
                }
                let _ = tokio::time::timeout(pause, changed.notified()).await;
            }
        }
    }
}

fn period(cluster: &OwnCluster) -> Option<Duration> {
    conditions::is_true(&cluster.status.conditions, ACCEPTED).then_some(cluster.heartbeat_period)
}
