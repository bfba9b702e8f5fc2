//! One real agent on a real member: its memory and traffic with 20 and 200 works, and how soon it repairs drift.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::load;
use super::report::mib;
use crate::stock::{self, StockAgent};
use crate::{Durability, Fleet, Member, Objects, Sandbox};

const WORKS: usize = 20;
const MANY_WORKS: usize = 200;
const IDLE: Duration = Duration::from_secs(60);
const MEMORY_BUDGET_MIB: f64 = 25.0;
const REPAIR_BUDGET: Duration = Duration::from_secs(2);
/// How far the requests for a work differ with how its Deployment's changes fall together.
const NOISE: f64 = 1.25;
const POLL: Duration = Duration::from_millis(2);

pub async fn run() -> anyhow::Result<()> {
    let sandbox = Arc::new(Sandbox::new()?);
    measure(&sandbox).await.inspect_err(|_| eprintln!("{}", sandbox.log_tails()))
}

async fn measure(sandbox: &Arc<Sandbox>) -> anyhow::Result<()> {
    let (mut fleet, mut member) =
        tokio::try_join!(Fleet::bare(sandbox, Durability::Synced), Member::start(sandbox, "member"))?;
    fleet.install(json!({})).await?;
    fleet.start_controllers()?;
    fleet.join(&mut member).await?;
    let few = Traffic::of_delivery(&fleet, &member, WORKS).await?;

    let (objects, mut repairs) = (&member.plane.objects, Vec::new());
    for app in load::names("app", WORKS) {
        let (settings, web) = (format!("{app}/settings"), format!("{app}/web"));
        let edit = objects.patch("ConfigMap", &settings, json!({"data": {"payload": "edited"}}));
        repairs.push(
            time_repair(objects, edit, "ConfigMap", &settings, |live| live["data"]["payload"] != "edited")
                .await?,
        );
        repairs.push(
            time_repair(objects, objects.delete("Deployment", &web), "Deployment", &web, |_| true).await?,
        );
    }
    repairs.sort_unstable();
    let (median, slowest) = (repairs[repairs.len() / 2], repairs[repairs.len() - 1]);
    let peak = mib(member.agent()?.take_peak_memory()?);
    println!("\nthe agent, with {WORKS} works:\n  peak memory {peak:.1} MiB\n  {few}");
    println!(
        "  drift repaired in {} ms, at most {} ms ({} times)",
        median.as_millis(),
        slowest.as_millis(),
        repairs.len()
    );

    let many = Traffic::of_delivery(&fleet, &member, MANY_WORKS).await?;
    let peak_with_many = mib(member.agent()?.take_peak_memory()?);
    println!("the agent, with {MANY_WORKS} works:\n  peak memory {peak_with_many:.1} MiB\n  {many}");

    if stock::folder().is_some() {
        drop(member);
        let mut other = Member::start(sandbox, "stock").await?;
        let pair = StockAgent::start(&fleet, &mut other, true).await?;
        deliver(&fleet, "stock", WORKS).await?;
        let peak = mib(pair.registration.take_peak_memory()? + pair.work.take_peak_memory()?);
        println!("the stock pair, with {WORKS} works:\n  peak memory {peak:.1} MiB");
    }
    ensure!(peak < MEMORY_BUDGET_MIB, "the agent is over its budget of {MEMORY_BUDGET_MIB} MiB");
    let growth = (MANY_WORKS / WORKS) as f64;
    ensure!(
        peak_with_many <= growth * peak
            && many.while_idle <= growth * few.while_idle
            && many.per_new_work <= NOISE * few.per_new_work,
        "the agent's memory or requests grow faster than its works"
    );
    ensure!(slowest <= REPAIR_BUDGET, "a repair took longer than {REPAIR_BUDGET:?}");
    Ok(())
}

/// The agent's requests, to the hub and the member together.
struct Traffic {
    per_new_work: f64,
    while_idle: f64,
}

impl Traffic {
    /// Brings the member to this many works.
    async fn of_delivery(fleet: &Fleet, member: &Member, works: usize) -> anyhow::Result<Self> {
        let requests = || member.agent()?.metric("fleethub_api_requests_total");
        let (had, before) = (fleet.hub.objects.list("ManifestWork").await?.len(), requests()?);
        deliver(fleet, &member.plane.name, works).await?;
        let delivered = requests()?;
        tokio::time::sleep(IDLE).await;
        Ok(Self {
            per_new_work: (delivered - before) / (works - had) as f64,
            while_idle: requests()? - delivered,
        })
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{:.1} requests for each new work, then {} in {IDLE:?}",
            self.per_new_work, self.while_idle
        )
    }
}

/// Waits until each work's Deployment is reported ready.
async fn deliver(fleet: &Fleet, cluster: &str, works: usize) -> anyhow::Result<()> {
    let (hub, apps) = (&fleet.hub.objects, load::names("app", works));
    for app in &apps {
        hub.apply(&load::application(cluster, app)).await?;
    }
    for app in &apps {
        let is_ready = |work: &Value| work["status"]["resourceStatus"].to_string().contains("ReadyReplicas");
        hub.wait_for("ManifestWork", &format!("{cluster}/{app}"), is_ready).await?;
    }
    Ok(())
}

/// From just before the damage until a read shows it mended.
async fn time_repair(
    member: &Objects,
    damage: impl Future<Output = anyhow::Result<()>>,
    kind: &str,
    name: &str,
    is_mended: impl Fn(&Value) -> bool,
) -> anyhow::Result<Duration> {
    let began = Instant::now();
    damage.await?;
    let mended = async {
        while !member.find(kind, name).await?.is_some_and(|live| is_mended(&live)) {
            tokio::time::sleep(POLL).await;
        }
        Ok(began.elapsed())
    };
    tokio::time::timeout(30 * REPAIR_BUDGET, mended)
        .await
        .with_context(|| format!("{kind} {name} was not repaired"))?
}
