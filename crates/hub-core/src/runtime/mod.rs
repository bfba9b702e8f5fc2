//! The life of a controller's process: sync the caches, win the election, reconcile, and stop cleanly.

mod admin;
mod agenda;
mod events;
mod launch;
mod leader;
mod metrics;
mod options;
mod queue;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use k8s_openapi::api::coordination::v1::Lease;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::CancellationToken;

pub use admin::Readiness;
pub use events::Events;
pub use launch::{Program, StartOver, launch, own_program, stop_on_signal};
use leader::Election;
pub(crate) use leader::Fence;
pub(crate) use metrics::Metrics;
pub use metrics::{
    Counters, Durations, Histograms, Meter, Metric, MetricKind, ROLLOUT_DURATION, SHARED_METRICS, Tally,
};
pub use options::{DEFAULT_NAMESPACE, NoFlags, Options, parse_address, parse_duration};
use queue::Controller;
pub use queue::{Next, Queue, Reconciler};

use crate::client::{Rules, load_config};
use crate::{Cache, Catalog, Client, Collection, Discovery, Key, Record, Scope};

/// How long reconciles under way may take to finish at shutdown.
const DRAIN_DEADLINE: Duration = Duration::from_secs(10);

const LEASE_LOST: &str = "the leader Lease was lost, so this process stops";

/// What a controller's `setup` declares its parts on. Nothing runs until `setup` has returned.
pub struct Runtime {
    pub options: Options,
    /// The cluster that `--kubeconfig` names.
    pub client: Client,
    pub discovery: Arc<Discovery>,
    pub events: Events,
    pub readiness: Arc<Readiness>,
    rules: Rules,
    leadership: Leadership,
    /// Each starts a cache, and ends once it has synced.
    caches: Vec<BoxFuture<'static, ()>>,
    controllers: Vec<Controller>,
    /// Started once this process leads.
    chores: Vec<BoxFuture<'static, anyhow::Result<()>>>,
    running_chores: JoinSet<anyhow::Result<()>>,
}

enum Leadership {
    Uncontested,
    Standby(Box<Election>),
    /// The task ends when the Lease is lost, or after `resign` has released it.
    Leading {
        holder: JoinHandle<()>,
        resign: CancellationToken,
    },
}

impl Runtime {
    async fn new(program: &'static str, options: Options) -> anyhow::Result<Self> {
        let (metrics, readiness) = (Arc::new(Metrics::new()?), Arc::<Readiness>::default());
        admin::serve(options.metrics_bind_address, metrics.clone(), readiness.clone()).await?;
        let config = load_config(options.kubeconfig.as_deref()).await?;
        let server = config.cluster_url.to_string();
        let (fence, leadership) = if options.leader_elect {
            let leases = Client::new(config.clone(), program)?.of::<Lease>();
            let election = Election::new(
                leases,
                Key::within(&options.namespace, options.leader_election_id.as_deref().unwrap_or(program)),
                options.leader_identity.clone(),
            );
            (election.fence(), Leadership::Standby(Box::new(election)))
        } else {
            (Fence::Open, Leadership::Uncontested)
        };
        let rules = Rules { qps: options.kube_api_qps, burst: options.kube_api_burst, fence, metrics };
        let client = Client::with_rules(config, program, Some(rules.clone()))?;
        let discovery =
            Discovery::new(&client).await.with_context(|| format!("cannot read the API of {server}"))?;
        Ok(Self {
            events: Events::new(&client, program),
            discovery: Arc::new(discovery),
            options,
            client,
            rules,
            readiness,
            leadership,
            caches: Vec::new(),
            controllers: Vec::new(),
            chores: Vec::new(),
            running_chores: JoinSet::new(),
        })
    }

    /// A client for a second cluster, under the same rules as the first.
    pub fn connect(&self, config: kube::Config) -> anyhow::Result<Client> {
        self.client.sibling(config)
    }

    /// A cache that must have synced before anything is reconciled. Fails if the kind's CRD is missing.
    pub fn watch<R: Record>(&mut self, live: Collection, scope: Scope) -> anyhow::Result<Cache<R>> {
        live.sides().iter().try_for_each(|side| require(&self.discovery.catalog(), side))?;
        Ok(self.watch_elsewhere(live, scope))
    }

    /// Like [`Self::watch`], for a cluster from [`Self::connect`], which may be out of reach at start-up.
    pub fn watch_elsewhere<R: Record>(&mut self, live: Collection, scope: Scope) -> Cache<R> {
        let cache = Cache::new(live, scope);
        let started = cache.clone();
        self.caches.push(Box::pin(async move {
            tokio::spawn(started.clone().run());
            started.synced().await;
        }));
        cache
    }

    /// A queue for [`Self::control`]. Its name is the `controller` label in metrics.
    pub fn queue(&self, name: &'static str) -> Queue {
        Queue::new(name, &self.rules.metrics)
    }

    /// Has `reconciler` drain `queue`, whose keys are those of `subjects`. Resyncs cover these, and a
    /// refusal becomes an Event on its subject.
    pub fn control<R: Record>(
        &mut self,
        queue: Queue,
        subjects: &Cache<R>,
        reconciler: Arc<impl Reconciler>,
    ) {
        self.control_with(self.options.workers, queue, subjects, reconciler);
    }

    /// Like [`Self::control`], with this many workers in place of `--workers`.
    pub fn control_with<R: Record>(
        &mut self,
        workers: u16,
        queue: Queue,
        subjects: &Cache<R>,
        reconciler: Arc<impl Reconciler>,
    ) {
        let (listed, told, events) = (subjects.clone(), subjects.clone(), self.events.clone());
        queue.group_by_parent(subjects.clone());
        self.controllers.push(Controller {
            queue,
            workers: workers.into(),
            reconcile: Box::new(move |key| {
                let reconciler = reconciler.clone();
                async move { reconciler.reconcile(&key).await }.boxed()
            }),
            all_keys: Box::new(move || listed.all().iter().map(|cached| cached.meta.key.clone()).collect()),
            tell_user: Box::new(move |key, refusal| {
                if let Some(subject) = told.get(key) {
                    events.warning(told.live().kind_of(key), &subject.meta, refusal);
                }
            }),
            metrics: self.rules.metrics.clone(),
        });
    }

    /// A gauge that `count` works out from the caches at each scrape, also on a standby.
    pub fn survey(&self, metric: &Metric, count: impl Fn(&Tally) + Send + 'static) -> anyhow::Result<()> {
        self.meter().survey(metric, count)
    }

    /// The series of a histogram that has these label values.
    pub fn durations(&self, metric: &Metric, labels: &[&str]) -> anyhow::Result<Durations> {
        self.meter().durations(metric, labels)
    }

    pub fn meter(&self) -> &Meter {
        &self.rules.metrics.meter
    }

    /// Runs `chore` beside the reconcilers. If it fails, the process exits.
    pub fn spawn(&mut self, chore: impl Future<Output = anyhow::Result<()>> + Send + 'static) {
        self.chores.push(chore.boxed());
    }

    /// Like [`Self::spawn`], but starts now, and so also runs on a standby.
    pub fn spawn_now(&mut self, chore: impl Future<Output = anyhow::Result<()>> + Send + 'static) {
        self.running_chores.spawn(chore);
    }

    /// For a `setup` that goes on writing after [`Self::lead`]: fails once the Lease is lost.
    pub fn check_leading(&self) -> anyhow::Result<()> {
        if matches!(&self.leadership, Leadership::Leading { holder, .. } if holder.is_finished()) {
            bail!(LEASE_LOST);
        }
        Ok(())
    }

    /// Waits until this process may write. Only a `setup` that writes has to call it.
    pub async fn lead(&mut self) {
        if let Leadership::Standby(election) = &mut self.leadership {
            election.win().await;
        }
        self.leadership = match std::mem::replace(&mut self.leadership, Leadership::Uncontested) {
            Leadership::Standby(mut election) => {
                let resign = CancellationToken::new();
                let (asked, metrics) = (resign.clone(), self.rules.metrics.clone());
                let holder = tokio::spawn(async move {
                    let hold = election.hold(|may_write| metrics.leader.set(may_write.into()));
                    if asked.run_until_cancelled(hold).await.is_none() {
                        election.resign().await;
                    }
                });
                Leadership::Leading { holder, resign }
            }
            settled => settled,
        };
        self.rules.metrics.leader.set(1);
    }

    async fn run(mut self, stop: CancellationToken) -> anyhow::Result<()> {
        let mut chores = std::mem::take(&mut self.running_chores);
        let start = async {
            join_all(std::mem::take(&mut self.caches)).await;
            self.readiness.set_synced();
            tracing::info!(version = crate::VERSION, "caches synced");
            self.lead().await;
        };
        let result = tokio::select! {
            () = start => self.work(&mut chores, &stop).await,
            () = stop.cancelled() => Ok(()),
            failure = first_failure(&mut chores) => failure,
        };
        if let Leadership::Leading { holder, resign } = self.leadership
            && !holder.is_finished()
        {
            resign.cancel();
            holder.await?;
        }
        result
    }

    async fn work(
        &mut self,
        chores: &mut JoinSet<anyhow::Result<()>>,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let resync = self.options.resync_period;
        let controllers: JoinSet<()> =
            self.controllers.drain(..).map(|controller| controller.run(resync, stop.clone())).collect();
        chores.extend(self.chores.drain(..));
        let lost = async {
            match &mut self.leadership {
                Leadership::Leading { holder, .. } => drop(holder.await),
                _ => std::future::pending().await,
            }
        };
        tokio::select! {
            () = stop.cancelled() => {}
            () = lost => bail!(LEASE_LOST),
            failure = first_failure(chores) => return failure,
        }
        if tokio::time::timeout(DRAIN_DEADLINE, controllers.join_all()).await.is_err() {
            tracing::warn!("some reconciles were cut short");
        }
        Ok(())
    }
}

async fn first_failure(chores: &mut JoinSet<anyhow::Result<()>>) -> anyhow::Result<()> {
    while let Some(ended) = chores.join_next().await {
        ended??;
    }
    std::future::pending().await
}

fn require(catalog: &Catalog, live: &Collection) -> anyhow::Result<()> {
    let kind = live.kind();
    if catalog.find(&kind.group, &kind.version, &kind.kind).is_none() {
        bail!(
            "the CRD {}.{} ({}) is not installed: install the chart's CRDs, run `hubctl init` on a hub, or apply crds/member on a member",
            kind.plural,
            kind.group,
            kind.version
        );
    }
    Ok(())
}
