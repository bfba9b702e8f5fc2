//! Creates, updates and restarts on one hub, against the floor.

use std::time::Instant;

use super::report::{self, Phase};
use super::rig::{Cost, Rig, with_rig};
use super::{failover, load, pages, previews};
use crate::manifests;

/// In hub writes per pair.
const CREATE_BUDGET: f64 = 4.2;
const UPDATE_BUDGET: f64 = 3.2;
/// The clusters of the placement that is created while the hub is busy.
const URGENT_CLUSTERS: usize = 10;
/// The row with Deployments is about writes per pair, which more pairs would not change.
const WORKLOAD_PAIRS: usize = 2000;

pub async fn run(members: usize, placements: usize, keep: bool) -> anyhow::Result<()> {
    let cores = std::thread::available_parallelism()?;
    println!("{members} simulated members x {placements} placements, on {cores} cores shared by everything");
    with_rig(async |rig| {
        rig.join(members).await?;
        let (apps, late, calm) =
            (load::names("app", placements), load::names("late", 1), load::names("calm", 1));
        rig.prepare(&[&apps[..], &late, &calm].concat()).await?;
        let mut phases =
            vec![create(rig, &apps).await?, update(rig, &apps).await?, restart(rig, &apps, &late).await?];
        time_one_more(rig, &calm[0], "idle").await?;
        if let (Some(app), Some(cluster)) = (apps.first(), rig.members.last()) {
            previews::run(&rig.fleet, app, cluster).await?;
            pages::run(&rig.fleet, app, cluster).await?;
        }
        failover::run(&mut rig.fleet).await?;
        phases.push(create_workloads(rig, placements.min(WORKLOAD_PAIRS.div_ceil(members.max(1)))).await?);
        let verdict = report::print(&phases, rig.floor(&apps).await?, members * placements);
        if keep {
            rig.fleet.start_remaining_controllers()?;
            println!("The hub is up until you press Ctrl-C: {}", rig.fleet.hub.kubeconfig);
            hub_core::stop_on_signal()?.cancelled().await;
        }
        verdict
    })
    .await
}

/// Once a tenth of the pairs are reported, one small placement is added.
async fn create(rig: &mut Rig, apps: &[String]) -> anyhow::Result<Phase> {
    let urgent = load::names("urgent", 1);
    rig.prepare(&urgent).await?;
    forget_the_past(rig).await?;
    let pairs = apps.len() * rig.members.len();
    let busy = rig.further_reports(pairs / 10);
    let interrupt = async {
        busy.await?;
        time_one_more(rig, &urgent[0], "busy").await
    };
    let (cost, clusters) = tokio::try_join!(rig.cost_of(rig.place(apps)), interrupt)?;
    finish(rig, "create", cost, pairs + clusters, CREATE_BUDGET).await
}

/// Returns the number of its clusters.
async fn time_one_more(rig: &Rig, name: &str, state: &str) -> anyhow::Result<usize> {
    let (began, clusters) = (Instant::now(), URGENT_CLUSTERS.min(rig.members.len()));
    rig.fleet.hub.objects.apply(&load::placement_on_some(name, clusters)).await?;
    rig.available(&[name.to_owned()], "0", clusters).await?;
    println!("one more placement, on {clusters} clusters of the {state} hub: {:.1?}", began.elapsed());
    Ok(clusters)
}

async fn update(rig: &mut Rig, apps: &[String]) -> anyhow::Result<Phase> {
    let edit = async {
        for name in apps {
            rig.fleet.hub.objects.apply(&load::config_map(name, 'b')).await?;
        }
        rig.available(apps, "1", rig.members.len()).await
    };
    let cost = rig.cost_of(edit).await?;
    finish(rig, "update", cost, apps.len() * rig.members.len(), UPDATE_BUDGET).await
}

/// Twice: first with nothing new, so that any write is one too many, then for the time.
async fn restart(rig: &mut Rig, apps: &[String], late: &[String]) -> anyhow::Result<Phase> {
    rig.fleet.start_controllers()?;
    let (writes, peak_memory) = (rig.take_writes().await?, rig.take_peak_memory()?);
    let began = Instant::now();
    rig.fleet.start_controllers()?;
    let placing = rig.cost_of(rig.place(late)).await?;
    let cost = Cost { time: began.elapsed(), ..placing };
    forget_the_past(rig).await?;
    let pairs = apps.len() * rig.members.len();
    Ok(Phase { name: "restart", cost, pairs, writes, write_budget: 0.0, peak_memory })
}

/// Each placement also carries a Deployment, which the members report as unready at first.
async fn create_workloads(rig: &mut Rig, placements: usize) -> anyhow::Result<Phase> {
    let names = load::names("web", placements);
    rig.prepare(&names).await?;
    for name in &names {
        rig.fleet.hub.objects.apply(&manifests::deployment(name, "app:1")).await?;
    }
    forget_the_past(rig).await?;
    let cost = rig.cost_of(rig.place(&names)).await?;
    finish(rig, "workload", cost, placements * rig.members.len(), CREATE_BUDGET + 1.0).await
}

async fn forget_the_past(rig: &mut Rig) -> anyhow::Result<()> {
    rig.take_writes().await?;
    rig.take_peak_memory().map(drop)
}

async fn finish(
    rig: &mut Rig,
    name: &'static str,
    cost: Cost,
    pairs: usize,
    write_budget: f64,
) -> anyhow::Result<Phase> {
    eprintln!("{name}: {:.1?}", cost.time);
    let writes = rig.take_writes().await?;
    Ok(Phase { name, cost, pairs, writes, write_budget, peak_memory: rig.take_peak_memory()? })
}
