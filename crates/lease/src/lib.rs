//! Watches heartbeats. The hub only ever says that a cluster's health is unknown; its agent says the rest.

mod plan;
mod reconcile;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use hub_core::api::cluster::ManagedCluster;
use hub_core::conditions::Stamp;
use hub_core::membership::LEASE_NAME;
use hub_core::records::Cluster;
use hub_core::{
    Cache, Change, Events, Key, NoFlags, Object, Program, Record, Refusal, Runtime, Scope, Timestamp,
};
use k8s_openapi::api::coordination::v1::Lease;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use plan::Pulse;

pub const PROGRAM: Program = Program::on_hub("hub-lease", env!("CARGO_PKG_DESCRIPTION"));

/// A cluster's Lease.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heartbeat {
    renew_time: Option<Stamp>,
}

impl Record for Heartbeat {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(object.spec_and_status::<Self, IgnoredAny>()?.0)
    }

    fn parent(object: &Object) -> Option<Key> {
        object.metadata.namespace.as_deref().map(Key::named)
    }
}

/// By cluster. Held in memory only, so a restart gives every cluster a full grace period.
#[derive(Default)]
struct Pulses(Mutex<HashMap<Key, Pulse>>);

struct Monitor {
    clusters: Cache<Cluster>,
    leases: Cache<Heartbeat>,
    pulses: Arc<Pulses>,
    events: Events,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let monitor = Monitor {
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        leases: runtime.watch(client.of::<Lease>(), Scope::name(LEASE_NAME))?,
        pulses: Arc::default(),
        events: runtime.events.clone(),
    };
    let (queue, pulses) = (runtime.queue("lease"), monitor.pulses.clone());
    monitor.clusters.on_change(queue.on_own_change());
    monitor.leases.on_change(queue.on(move |queue, change| {
        pulses.observe(change);
        queue.add_parents(change);
    }));
    runtime.control(queue, &monitor.clusters.clone(), Arc::new(monitor));
    Ok(())
}

impl Pulses {
    fn with<T>(&self, cluster: &Key, edit: impl FnOnce(&mut Pulse) -> T) -> T {
        edit(self.0.lock().entry(cluster.clone()).or_insert_with(|| Pulse::unknown(Instant::now())))
    }

    fn observe(&self, change: &Change<Heartbeat>) {
        if let (Some(_), Some(new)) = (&change.old, &change.new)
            && let (Some(cluster), Ok(Heartbeat { renew_time: Some(stated) })) = (&new.parent, new.record())
            && change.affects(|heartbeat| &heartbeat.renew_time)
        {
            self.with(cluster, |pulse| pulse.beat(Instant::now(), stated.time(), Timestamp::now()));
        }
    }
}
