//! `make bench`: the real controllers and a real API server, with simulated members. Then one real agent,
//! the scheduler's choice alone, and etcd's backups.

mod agent;
mod backup;
mod etcd_pod;
mod failover;
mod load;
mod member;
mod pages;
mod previews;
mod report;
mod scheduling;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::{Args, ValueEnum};
use futures::{StreamExt, TryStreamExt, stream};
use hub_core::api::placement::{ClusterResourcePlacement, Counts};
use hub_core::api::work::ManifestWork;
use hub_core::{Cache, Key, Object, Record, Refusal, Scope};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::audit::FLOOR_USER;
use crate::{Durability, Fleet, Sandbox, without_delay};
use report::Phase;

const FLOOR_WRITERS: usize = 6;
const REGIONS: [&str; 8] =
    ["ap-east", "ap-south", "eu-north", "eu-south", "eu-west", "sa-east", "us-east", "us-west"];
/// Longer than any timer after which a controller still writes.
const QUIET: Duration = Duration::from_secs(10);
const PHASE_TIMEOUT: Duration = Duration::from_secs(1800);

#[derive(Args)]
pub struct Flags {
    #[arg(long, default_value_t = 100)]
    members: usize,
    #[arg(long, default_value_t = 20)]
    placements: usize,
    #[arg(long)]
    only: Option<Part>,
    /// Leave the hub and its members up once they are measured, until Ctrl-C
    #[arg(long)]
    keep: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Hub,
    Agent,
    Scheduler,
    Backup,
}

/// How far a placement says that it has come.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reached {
    observed_resource_index: String,
    counts: Counts,
}

impl Record for Reached {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(object.spec_and_status::<IgnoredAny, _>()?.1)
    }
}

struct Bench {
    fleet: Fleet,
    members: Vec<String>,
    placements: Vec<String>,
    reached: Cache<Reached>,
    changed: Arc<Notify>,
    /// How many of the audit log's writes belong to earlier phases.
    counted: usize,
}

pub async fn run(flags: Flags) -> anyhow::Result<()> {
    let runs = |part| flags.only.is_none_or(|only| only == part);
    if runs(Part::Scheduler) {
        scheduling::run()?;
    }
    if runs(Part::Hub) {
        run_hub(&flags).await?;
    }
    if runs(Part::Agent) {
        agent::run().await?;
    }
    if runs(Part::Backup) {
        backup::run().await?;
        etcd_pod::run().await?;
    }
    Ok(())
}

async fn run_hub(flags: &Flags) -> anyhow::Result<()> {
    let cores = std::thread::available_parallelism()?;
    println!(
        "{} simulated members x {} placements, on {cores} cores shared by everything",
        flags.members, flags.placements
    );
    let sandbox = Arc::new(Sandbox::new()?);
    let mut fleet = Fleet::bare(&sandbox, Durability::Synced).await?;
    // The wait for further edits is a choice, not a cost.
    fleet.install(without_delay()).await?;
    fleet.start_controllers()?;

    let members: Vec<_> = (0..flags.members).map(|n| format!("member-{n}")).collect();
    let reports = watch::Sender::new(0);
    let joining = stream::iter(members.iter().enumerate())
        .map(|(number, name)| member::join(&fleet, name, REGIONS[number % REGIONS.len()], reports.clone()));
    let _members: Vec<_> = joining.buffer_unordered(16).try_collect().await?;

    let reached = Cache::new(fleet.hub.objects.client.of::<ClusterResourcePlacement>(), Scope::default());
    let changed = Arc::new(Notify::new());
    let notify = changed.clone();
    reached.on_change(move |_| notify.notify_one());
    let _watch = AbortOnDropHandle::new(tokio::spawn(reached.clone().run()));
    let placements = (0..flags.placements).map(|n| format!("app-{n}")).collect();
    let mut bench = Bench { fleet, members, placements, reached, changed, counted: 0 };

    let measured = async { anyhow::Ok((bench.phases().await?, bench.floor(reports.subscribe()).await?)) };
    let (phases, floor) = measured.await.inspect_err(|_| eprintln!("{}", sandbox.log_tails()))?;
    let verdict = report::print(&phases, floor, flags.members * flags.placements);
    if flags.keep {
        bench.fleet.start_remaining_controllers()?;
        println!("The hub is up until you press Ctrl-C: {}", bench.fleet.hub.kubeconfig);
        hub_core::stop_on_signal()?.cancelled().await;
    }
    verdict
}

impl Bench {
    async fn phases(&mut self) -> anyhow::Result<Vec<Phase>> {
        let (hub, names, late) =
            (self.fleet.hub.objects.clone(), self.placements.clone(), ["late".to_owned()]);
        for name in names.iter().chain(&late) {
            hub.apply(&load::namespace(name)).await?;
            hub.apply(&load::config_map(name, 'a')).await?;
        }
        self.finish("join", Duration::ZERO, 0.0).await?;

        let began = Instant::now();
        for name in &names {
            hub.apply(&load::placement(name)).await?;
        }
        self.available(&names, "0").await?;
        let create = self.finish("create", began.elapsed(), 4.5).await?;

        let began = Instant::now();
        for name in &names {
            hub.apply(&load::config_map(name, 'b')).await?;
        }
        self.available(&names, "1").await?;
        let update = self.finish("update", began.elapsed(), 3.5).await?;

        // Twice: first with nothing new, so that any write is one too many, then for the time.
        self.fleet.start_controllers()?;
        let idle_restart = self.finish("restart", Duration::ZERO, 0.0).await?;
        let began = Instant::now();
        self.fleet.start_controllers()?;
        hub.apply(&load::placement(&late[0])).await?;
        self.available(&late, "0").await?;
        let restart = Phase { time: began.elapsed(), ..idle_restart };
        self.finish("late placement", Duration::ZERO, 0.0).await?;
        if let Some(cluster) = hub.of("ManagedCluster").await?.list(&Scope::default()).await?.last() {
            previews::run(&self.fleet, &late[0], cluster.name()).await?;
            pages::run(&self.fleet, names.first().unwrap_or(&late[0]), cluster.name()).await?;
        }
        failover::run(&mut self.fleet).await?;
        Ok(vec![create, update, restart])
    }

    async fn available(&self, names: &[String], revision: &str) -> anyhow::Result<()> {
        let members = i64::try_from(self.members.len())?;
        let is_there = |reached: &Reached| {
            reached.observed_resource_index == revision && reached.counts.available == members
        };
        let is_done = |name: &String| {
            self.reached.get(&Key::named(name)).is_some_and(|found| found.record().is_ok_and(is_there))
        };
        let done = async {
            while !names.iter().all(is_done) {
                self.changed.notified().await;
            }
        };
        tokio::time::timeout(PHASE_TIMEOUT, done).await.context("the placements did not become available")
    }

    /// Waits until the controllers have stopped writing, and takes the phase's measurements.
    async fn finish(
        &mut self,
        name: &'static str,
        time: Duration,
        write_budget: f64,
    ) -> anyhow::Result<Phase> {
        self.fleet.settle().await?;
        let mut all = self.fleet.hub.writes()?;
        loop {
            tokio::time::sleep(QUIET).await;
            let before = std::mem::replace(&mut all, self.fleet.hub.writes()?);
            if before.len() == all.len() {
                break;
            }
        }
        let writes = all.split_off(self.counted);
        self.counted += writes.len();
        let peaks = self
            .fleet
            .controllers
            .iter()
            .map(|(name, process)| Ok((name.clone(), process.take_peak_memory()?)));
        eprintln!("{name}: done");
        Ok(Phase { name, time, writes, write_budget, peak_memory: peaks.collect::<anyhow::Result<_>>()? })
    }

    /// One work for each pair, written directly, and the member's report on it. No controller runs.
    async fn floor(&mut self, mut reports: watch::Receiver<usize>) -> anyhow::Result<Duration> {
        self.fleet.controllers.clear();
        let works = self
            .fleet
            .hub
            .client_for(FLOOR_USER, "system:masters")
            .await?
            .of::<ManifestWork>()
            .metadata_only();
        let bodies: Vec<_> = self.placements.iter().map(|name| load::bare_work(name)).collect();
        let pairs: Vec<_> =
            bodies.iter().flat_map(|work| self.members.iter().map(move |member| (member, work))).collect();
        let expected = *reports.borrow() + pairs.len();

        let began = Instant::now();
        let writes = stream::iter(pairs).map(|(member, work)| works.create(Some(member), work));
        writes.buffer_unordered(FLOOR_WRITERS).try_for_each(async |_| Ok(())).await?;
        tokio::time::timeout(PHASE_TIMEOUT, reports.wait_for(|count| *count >= expected)).await??;
        Ok(began.elapsed())
    }
}
