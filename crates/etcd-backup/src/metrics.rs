//! The metrics of an etcd's pod, under etcd-backup-restore's names.

use std::time::Instant;

use hub_core::{Histograms, Metric};

const SECONDS: &[f64] = &[0.01, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0];

pub const LATEST_REVISION: Metric = Metric::gauge(
    "etcdbr_snapshot_latest_revision",
    &["kind"],
    "The last revision of the newest `Full` and `Incr`. Only the leader has this and the next four.",
);
pub const LATEST_TIMESTAMP: Metric =
    Metric::gauge("etcdbr_snapshot_latest_timestamp", &["kind"], "When each was taken.");
pub const REQUIRED: Metric =
    Metric::gauge("etcdbr_snapshot_required", &["kind"], "1 if etcd has revisions after each.");
pub const DELTAS: Metric =
    Metric::gauge("etcdbr_snapstore_latest_deltas_total", &[], "Deltas after the newest full.");
pub const DELTA_REVISIONS: Metric =
    Metric::gauge("etcdbr_snapstore_latest_deltas_revisions_total", &[], "Revisions in those.");
pub const CLUSTER_SIZE: Metric = Metric::gauge("etcdbr_cluster_size", &[], "Members that this one knows of.");
pub const IS_LEARNER: Metric = Metric::gauge("etcdbr_is_learner", &[], "1 while this member is a learner.");
pub const UPLOADS: Metric = Metric::histogram(
    "etcdbr_snapshot_duration_seconds",
    SECONDS,
    &["kind", "succeeded"],
    "Time to compress and store an object.",
);
pub const COLLECTED: Metric =
    Metric::counter("etcdbr_snapshot_gc_total", &["kind", "succeeded"], "Deletions of old backups.");
pub const FAILURES: Metric =
    Metric::counter("etcdbr_snapshotter_failure", &[], "Times that backing up failed, and was tried again.");
pub const DEFRAGMENTATIONS: Metric = Metric::histogram(
    "etcdbr_defragmentation_duration_seconds",
    SECONDS,
    &["succeeded"],
    "Time to defragment one member.",
);
pub const VALIDATIONS: Metric = Metric::histogram(
    "etcdbr_validation_duration_seconds",
    SECONDS,
    &["succeeded"],
    "Time to check the data before a start.",
);
pub const RESTORATIONS: Metric = Metric::histogram(
    "etcdbr_restoration_duration_seconds",
    SECONDS,
    &["succeeded"],
    "Time to restore from the backups.",
);

pub const METRICS: [Metric; 13] = [
    LATEST_REVISION,
    LATEST_TIMESTAMP,
    REQUIRED,
    DELTAS,
    DELTA_REVISIONS,
    CLUSTER_SIZE,
    IS_LEARNER,
    UPLOADS,
    COLLECTED,
    FAILURES,
    DEFRAGMENTATIONS,
    VALIDATIONS,
    RESTORATIONS,
];

pub fn succeeded<T>(outcome: &anyhow::Result<T>) -> &'static str {
    if outcome.is_ok() { "true" } else { "false" }
}

/// The label `succeeded` follows `labels`.
pub async fn timed<T>(
    series: &Histograms,
    labels: &[&str],
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let began = Instant::now();
    let outcome = work.await;
    series.observe(&[labels, &[succeeded(&outcome)]].concat(), began.elapsed());
    outcome
}
