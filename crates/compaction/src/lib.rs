//! Keeps restores short: once many revisions are only in deltas, a Job or the leader makes a new full.

mod decision;
mod job;
mod reconcile;

use std::sync::Arc;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, value_parser};
use hub_core::api::etcd::Etcd;
use hub_core::etcd::job::Run;
use hub_core::etcd::lease::Report;
use hub_core::etcd::pods::BackupImage;
use hub_core::etcd::{self, COMPONENT_LABEL, Cluster};
use hub_core::{
    Cache, Change, Client, Counters, Histograms, Key, Metric, Program, Runtime, Scope, parse_duration,
};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::coordination::v1::Lease;

pub const PROGRAM: Program = Program::on_hub("hub-compaction", env!("CARGO_PKG_DESCRIPTION"));

const OUTCOME: &[&str] = &["etcd_namespace", "succeeded", "failureReason"];

pub const METRICS: [Metric; 5] = [
    Metric::counter("etcddruid_compaction_jobs_total", OUTCOME, "Jobs that have ended."),
    Metric::histogram(
        "etcddruid_compaction_job_duration_seconds",
        &[5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 10_800.0],
        OUTCOME,
        "Time that one took.",
    ),
    Metric::counter(
        "etcddruid_compaction_full_snapshot_triggered_total",
        &["etcd_namespace", "succeeded"],
        "Fulls that a leader was asked for instead.",
    ),
    Metric::gauge("etcddruid_compaction_jobs_current", &["etcd_namespace"], "Jobs that run."),
    Metric::gauge(
        "etcddruid_compaction_num_delta_events",
        &["etcd_namespace"],
        "Revisions that are only in deltas.",
    ),
];

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    #[command(flatten)]
    image: BackupImage,
    /// With false, the controller runs and does nothing
    #[arg(long, env = "FLEETHUB_ENABLE_BACKUP_COMPACTION", action = ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, default_value_t = true, default_missing_value = "true", value_name = "BOOL")]
    enable_backup_compaction: bool,
    /// In place of --workers. With 0, the controller does nothing
    #[arg(long, env = "FLEETHUB_COMPACTION_WORKERS", value_name = "COUNT")]
    compaction_workers: Option<u16>,
    /// This many revisions since the last full start a Job, unless an Etcd says otherwise
    #[arg(long, env = "FLEETHUB_ETCD_EVENTS_THRESHOLD", default_value_t = 1_000_000, value_parser = value_parser!(i64).range(1..), value_name = "COUNT")]
    etcd_events_threshold: i64,
    /// This many ask the leader for a full instead
    #[arg(long, env = "FLEETHUB_TRIGGER_FULL_SNAPSHOT_THRESHOLD", default_value_t = 3_000_000, value_parser = value_parser!(i64).range(1..), value_name = "COUNT")]
    trigger_full_snapshot_threshold: i64,
    /// How long a Job may run
    #[arg(long, env = "FLEETHUB_ACTIVE_DEADLINE_DURATION", default_value = "3h", value_parser = parse_duration, value_name = "DURATION")]
    active_deadline_duration: Duration,
}

/// One Etcd's share.
type Gauge = fn(&Compactor, &Key) -> i64;

struct Compactor {
    client: Client,
    etcds: Cache<Cluster>,
    leases: Cache<Report>,
    jobs: Cache<Run>,
    flags: Flags,
    ended: Counters,
    durations: Histograms,
    asked: Counters,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    anyhow::ensure!(
        flags.active_deadline_duration.as_secs() > 0,
        "--active-deadline-duration must be at least 1s"
    );
    let workers = flags.compaction_workers.unwrap_or(runtime.options.workers);
    if !flags.enable_backup_compaction || workers == 0 {
        tracing::warn!("compaction is turned off");
        return Ok(());
    }
    let (client, [ended, durations, asked, running, backlog]) = (runtime.client.clone(), &METRICS);
    let compactor = Arc::new(Compactor {
        etcds: runtime.watch(client.of::<Etcd>(), Scope::default())?,
        leases: runtime.watch(
            client.of::<Lease>(),
            Scope::label_equals(COMPONENT_LABEL, etcd::SNAPSHOT_LEASE_COMPONENT),
        )?,
        jobs: runtime.watch(client.of::<Job>(), Scope::label_equals(COMPONENT_LABEL, job::COMPONENT))?,
        ended: runtime.meter().counters(ended)?,
        durations: runtime.meter().histograms(durations)?,
        asked: runtime.meter().counters(asked)?,
        client,
        flags,
    });
    let runs = |own: &Compactor, etcd: &Key| {
        own.jobs
            .get(&job::key(etcd))
            .is_some_and(|job| job.record().is_ok_and(|run| run.end.is_none()))
            .into()
    };
    let gauges: [(_, Gauge); 2] = [(running, runs), (backlog, |own, etcd| own.backlog(etcd).max(0))];
    for (metric, value) in gauges {
        let own = compactor.clone();
        runtime.survey(metric, move |tally| {
            for etcd in own.etcds.all() {
                tally.add(&[namespace(&etcd.meta.key)], value(&own, &etcd.meta.key) as f64);
            }
        })?;
    }
    let queue = runtime.queue("compaction");
    compactor.etcds.on_change(queue.on(|queue, change: &Change<Cluster>| {
        if change.affects(|cluster| (&cluster.spec, cluster.status.ready)) {
            queue.add(change.key.clone());
        }
    }));
    compactor.leases.on_change(queue.on(|queue, change: &Change<Report>| {
        if change.affects(|lease| (&lease.holder, &lease.annotations)) {
            queue.add_parents(change);
        }
    }));
    compactor.jobs.on_change(queue.on(|queue, change| queue.add_parents(change)));
    runtime.control_with(workers, queue, &compactor.etcds.clone(), compactor);
    Ok(())
}

impl Compactor {
    /// 0 until both Leases have a revision.
    fn backlog(&self, etcd: &Key) -> i64 {
        let revision = |key| self.leases.get(&key)?.record().ok()?.revision();
        revision(etcd::delta_lease(etcd))
            .zip(revision(etcd::full_lease(etcd)))
            .map_or(0, |(delta, full)| delta.saturating_sub(full))
    }
}

fn namespace(etcd: &Key) -> &str {
    etcd.namespace.as_deref().unwrap_or_default()
}
