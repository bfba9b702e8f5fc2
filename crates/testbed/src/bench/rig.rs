//! A hub with simulated members, and the means to measure it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use futures::{StreamExt, TryStreamExt, stream};
use hub_core::api::placement::{ClusterResourcePlacement, Counts};
use hub_core::api::work::ManifestWork;
use hub_core::{Cache, Key, Object, Record, Refusal, Scope};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{load, member};
use crate::audit::FLOOR_USER;
use crate::{Durability, Fleet, Process, Request, Sandbox, manifests, without_delay};

const FLOOR_WRITERS: usize = 6;
const JOINING_AT_ONCE: usize = 16;
const REGIONS: [&str; 8] =
    ["ap-east", "ap-south", "eu-north", "eu-south", "eu-west", "sa-east", "us-east", "us-west"];
/// After this long without a write, a phase counts as over.
const QUIET: Duration = Duration::from_secs(10);
const PHASE_TIMEOUT: Duration = Duration::from_secs(1800);

pub struct Rig {
    pub fleet: Fleet,
    pub members: Vec<String>,
    /// Counts the members' reports.
    reports: watch::Sender<usize>,
    reached: Cache<Reached>,
    changed: watch::Receiver<()>,
    /// How many of the audit log's writes have been taken.
    counted: usize,
    tasks: Vec<AbortOnDropHandle<()>>,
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

/// Time on the wall, and on the processors.
#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    pub controllers: Duration,
    pub api_server: Duration,
}

/// The name that [`Rig::join`] gives to the member of this number. All are equally long.
pub fn member_name(number: usize) -> String {
    format!("member-{number:05}")
}

/// Runs `measure` on a new hub. If that fails, the ends of the logs are shown.
pub async fn with_rig(measure: impl AsyncFnOnce(&mut Rig) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let sandbox = Arc::new(Sandbox::new()?);
    let measured = async { measure(&mut Rig::start(&sandbox).await?).await };
    measured.await.inspect_err(|_| eprintln!("{}", sandbox.log_tails()))
}

impl Rig {
    async fn start(sandbox: &Arc<Sandbox>) -> anyhow::Result<Self> {
        let mut fleet = Fleet::bare(sandbox, Durability::Synced).await?;
        // The wait for further edits is a choice, not a cost.
        fleet.install(without_delay()).await?;
        fleet.start_controllers()?;
        let reached = Cache::new(fleet.hub.objects.client.of::<ClusterResourcePlacement>(), Scope::default());
        let (change, changed) = watch::channel(());
        reached.on_change(move |_| change.send_replace(()));
        let tasks = vec![AbortOnDropHandle::new(tokio::spawn(reached.clone().run()))];
        Ok(Self {
            fleet,
            members: Vec::new(),
            reports: watch::Sender::new(0),
            reached,
            changed,
            counted: 0,
            tasks,
        })
    }

    pub async fn join(&mut self, members: usize) -> anyhow::Result<()> {
        self.members = (0..members).map(member_name).collect();
        let joining = stream::iter(self.members.iter().zip(REGIONS.iter().cycle()))
            .map(|(name, region)| member::join(&self.fleet, name, region, self.reports.clone()));
        let joined: Vec<_> = joining.buffer_unordered(JOINING_AT_ONCE).try_collect().await?;
        self.tasks.extend(joined);
        Ok(())
    }

    /// Stores what the placements of these names are to carry.
    pub async fn prepare(&self, names: &[String]) -> anyhow::Result<()> {
        for name in names {
            self.fleet.hub.objects.apply(&manifests::namespace(name)).await?;
            self.fleet.hub.objects.apply(&load::config_map(name, 'a')).await?;
        }
        Ok(())
    }

    /// Creates placements, and waits until they are available on every member.
    pub async fn place(&self, names: &[String]) -> anyhow::Result<()> {
        for name in names {
            self.fleet.hub.objects.apply(&load::placement(name)).await?;
        }
        self.available(names, "0", self.members.len()).await
    }

    pub async fn available(&self, names: &[String], revision: &str, clusters: usize) -> anyhow::Result<()> {
        let clusters = i64::try_from(clusters)?;
        let is_there = |reached: &Reached| {
            reached.observed_resource_index == revision && reached.counts.available == clusters
        };
        let is_done = |name: &String| {
            self.reached.get(&Key::named(name)).is_some_and(|found| found.record().is_ok_and(is_there))
        };
        let mut changed = self.changed.clone();
        let done = tokio::time::timeout(PHASE_TIMEOUT, changed.wait_for(|()| names.iter().all(is_done)));
        Ok(done.await.context("the placements did not become available")?.map(drop)?)
    }

    /// Waits until the members have made this many more reports than at the call.
    pub fn further_reports(&self, count: usize) -> impl Future<Output = anyhow::Result<()>> + use<> {
        let (mut reports, expected) = (self.reports.subscribe(), *self.reports.borrow() + count);
        async move {
            let done = tokio::time::timeout(PHASE_TIMEOUT, reports.wait_for(|made| *made >= expected));
            Ok(done.await.context("the members did not report")?.map(drop)?)
        }
    }

    pub async fn cost_of(&self, work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<Cost> {
        let (began, before) = (Instant::now(), self.cpu_times()?);
        work.await?;
        let (time, after) = (began.elapsed(), self.cpu_times()?);
        Ok(Cost { time, controllers: after.0 - before.0, api_server: after.1 - before.1 })
    }

    fn cpu_times(&self) -> anyhow::Result<(Duration, Duration)> {
        let controllers =
            self.fleet.controllers.values().map(Process::cpu_time).sum::<anyhow::Result<_>>()?;
        Ok((controllers, self.fleet.hub.api_server()?.cpu_time()?))
    }

    /// Waits until the controllers have stopped writing, and returns their writes since the last call.
    pub async fn take_writes(&mut self) -> anyhow::Result<Vec<Request>> {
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
        Ok(writes)
    }

    /// Each controller's peak since the last call, in KiB.
    pub fn take_peak_memory(&self) -> anyhow::Result<BTreeMap<String, u64>> {
        let controllers = self.fleet.controllers.iter();
        controllers.map(|(name, process)| Ok((name.clone(), process.take_peak_memory()?))).collect()
    }

    /// One work for each pair, written directly, and the member's report on it. No controller runs.
    pub async fn floor(&mut self, placements: &[String]) -> anyhow::Result<Cost> {
        self.fleet.controllers.clear();
        let client = self.fleet.hub.client_for(FLOOR_USER, "system:masters").await?;
        let works = client.of::<ManifestWork>().metadata_only();
        let bodies: Vec<_> = placements.iter().map(|name| load::bare_work(name)).collect();
        let pairs: Vec<_> =
            bodies.iter().flat_map(|work| self.members.iter().map(move |member| (member, work))).collect();
        let reported = self.further_reports(pairs.len());
        self.cost_of(async {
            let writes = stream::iter(pairs).map(|(member, work)| works.create(Some(member), work));
            writes.buffer_unordered(FLOOR_WRITERS).try_for_each(async |_| Ok(())).await?;
            reported.await
        })
        .await
    }
}
