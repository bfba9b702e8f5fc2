//! The memory that our two programs take in an idle etcd's pod.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use hub_core::Key;
use serde_json::json;

use super::report::mib;
use crate::{Durability, Fleet, PodRunner, Sandbox};

/// Several heartbeats and periods of deltas.
const OBSERVED: Duration = Duration::from_secs(65);
const SIDECAR_BUDGET_MIB: f64 = 25.0;

pub async fn run() -> anyhow::Result<()> {
    let mut fleet = Fleet::bare(&Arc::new(Sandbox::new()?), Durability::Unsynced).await?;
    fleet.install(json!({"crds": {"etcd": true}, "etcd": {"enabled": true}})).await?;
    fleet.start_controller("etcd", &[])?;
    let (runner, hub) = (PodRunner::start(&fleet.hub)?, &fleet.hub.objects);
    let backup = json!({"store": {"provider": "Local", "container": "bench", "prefix": "idle"}});
    let (metadata, spec) = (
        json!({"namespace": "default", "name": "idle"}),
        json!({"replicas": 1, "labels": {}, "etcd": {}, "backup": backup}),
    );
    hub.apply(&json!({"apiVersion": "druid.gardener.cloud/v1alpha1", "kind": "Etcd", "metadata": metadata, "spec": spec})).await?;
    hub.wait_for_condition("Etcd", "default/idle", "BackupReady", "True").await?;
    tokio::time::sleep(OBSERVED).await;

    let peak = |container| runner.take_peak_memory(&Key::within("default", "idle-0"), container).map(mib);
    let (sidecar, supervisor) = (peak("backup-restore")?, peak("etcd")?);
    let controller = mib(fleet.controllers["etcd"].take_peak_memory()?);
    println!(
        "An idle Etcd: the sidecar {sidecar:.1} MiB, the supervisor {supervisor:.1} MiB, hub-etcd {controller:.1} MiB"
    );
    ensure!(sidecar < SIDECAR_BUDGET_MIB, "the sidecar's budget is {SIDECAR_BUDGET_MIB} MiB");
    Ok(())
}
