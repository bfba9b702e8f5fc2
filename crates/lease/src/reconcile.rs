use std::time::{Duration, Instant};

use hub_core::api::cluster::{ACCEPTED, AVAILABLE};
use hub_core::conditions::{self, Truth};
use hub_core::membership::{self, LEASE_NAME};
use hub_core::records::Cluster;
use hub_core::{Key, Meta, Next, Reconciler, Refusal, Result, Timestamp};
use serde_json::json;

use crate::{Monitor, plan};

impl Reconciler for Monitor {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.clusters.get(key) else {
            self.pulses.0.lock().remove(key);
            return Ok(Next::Idle);
        };
        let (mut meta, cluster, now) = (cached.meta.clone(), cached.record()?, Timestamp::now());
        let mut conditions = cluster.conditions.clone();
        let mut next = Next::Idle;
        // Also after a denial, or the cluster would stay available for ever.
        if conditions::find(&conditions, ACCEPTED).is_some() {
            let grace = self.grace_left(key, cluster).await?;
            let period = cluster.spec.heartbeat_period();
            let clock = self.pulses.with(key, |pulse| pulse.clock_condition(period));
            for condition in clock.into_iter().chain(grace.is_none().then(plan::silent_condition)) {
                conditions::set(&mut conditions, condition, now);
            }
            next = grace.into();
        }
        if conditions != cluster.conditions {
            meta = self.clusters.merge_status(&meta, json!({"conditions": conditions})).await?;
            if conditions::is_true(&cluster.conditions, AVAILABLE)
                && !conditions::is_true(&conditions, AVAILABLE)
            {
                tracing::warn!(cluster = %key, "heartbeats have stopped");
                let silence = Refusal::new("HeartbeatsStopped", plan::silent_condition().message);
                self.events.warning(self.clusters.live().kind(), &meta, &silence);
            }
        }
        if !meta.deleting {
            let taints = plan::taints(&cluster.spec.taints, &conditions, now);
            if taints != cluster.spec.taints {
                self.clusters.merge(&meta, json!({"spec": {"taints": taints}})).await?;
            }
            self.restore_lease(&meta, cluster).await?;
        }
        Ok(next)
    }
}

impl Monitor {
    /// None means that the cluster is silent, as a live read has confirmed.
    async fn grace_left(&self, key: &Key, cluster: &Cluster) -> Result<Option<Duration>> {
        let period = cluster.spec.heartbeat_period();
        let left = || self.pulses.with(key, |pulse| pulse.grace_left(period, Instant::now()));
        let known_silent =
            conditions::find(&cluster.conditions, AVAILABLE).is_some_and(|c| c.status == Truth::Unknown);
        if left().is_none() && !known_silent {
            // A heartbeat that the watch has missed reaches the pulse through the cache.
            let read = self.leases.refresh(&Key::within(&key.name, LEASE_NAME)).await;
            // If the hub cannot be reached, the agent could not reach it either.
            read.inspect_err(|_| self.pulses.with(key, |pulse| pulse.restart(Instant::now())))?;
        }
        Ok(left())
    }

    /// The agent may renew its Lease, but not create it.
    async fn restore_lease(&self, meta: &Meta, cluster: &Cluster) -> Result<()> {
        let (name, key) = (&*meta.key.name, Key::within(&meta.key.name, LEASE_NAME));
        if conditions::is_true(&cluster.conditions, ACCEPTED)
            && self.leases.get(&key).is_none()
            && self.leases.refresh(&key).await?.is_none()
        {
            self.leases.create(Some(name), &membership::new_lease(name, Timestamp::now())).await?;
        }
        Ok(())
    }
}
