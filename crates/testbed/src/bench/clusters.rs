//! Thousands of members on a real API server: they join, idle, and get one placement.

use std::time::{Duration, Instant};

use anyhow::ensure;
use futures::FutureExt;
use hub_core::Scope;
use serde_json::Value;

use super::rig::with_rig;
use super::{load, member, report};

/// etcd's default limit of a request.
const OBJECT_BUDGET_BYTES: usize = 1536 * 1024;
/// The kinds whose objects could grow with the fleet, and those that the controllers make for each cluster.
const KINDS: [&str; 6] = [
    "ClusterResourcePlacement",
    "ClusterSchedulingPolicySnapshot",
    "ClusterResourceSnapshot",
    "ClusterResourceBinding",
    "ManifestWork",
    "ManagedCluster",
];
/// Every member beats at least once in this time.
const IDLE: Duration = member::LONGEST_HEARTBEAT;

pub async fn run(members: usize) -> anyhow::Result<()> {
    with_rig(async |rig| {
        let began = Instant::now();
        rig.join(members).await?;
        println!("{members} simulated members have joined in {:.0?}", began.elapsed());
        let app = load::names("app", 1);
        rig.prepare(&app).await?;
        report::print_writes(&rig.take_writes().await?);

        let placing = rig.cost_of(rig.place(&app)).await?;
        println!("one placement is available on all in {:.1?}", placing.time);
        report::print_writes(&rig.take_writes().await?);

        let idling = rig.cost_of(tokio::time::sleep(IDLE).map(Ok)).await?;
        let idle_writes = rig.take_writes().await?;
        println!(
            "{IDLE:?} of heartbeats: {} writes, and {:.1?} of CPU",
            idle_writes.len(),
            idling.controllers
        );
        report::print_writes(&idle_writes);
        report::print_memory(&rig.take_peak_memory()?);

        for kind in KINDS {
            let objects = rig.fleet.hub.objects.of(kind).await?;
            let largest = largest(&objects.list(&Scope::default()).await?)?;
            println!("the largest {kind}: {largest} bytes");
            ensure!(largest < OBJECT_BUDGET_BYTES, "a {kind} is too large for etcd");
        }
        ensure!(idle_writes.is_empty(), "heartbeats have caused writes");
        Ok(())
    })
    .await
}

fn largest(objects: &[hub_core::Object]) -> anyhow::Result<usize> {
    objects.iter().try_fold(0, |most, object| Ok(most.max(object.parse::<Value>()?.to_string().len())))
}
