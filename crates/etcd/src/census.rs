//! Each Etcd's health as metrics.

use hub_core::api::etcd::{OperationState, Proof};
use hub_core::etcd::Cluster;
use hub_core::{Cache, Metric, Runtime, Tally};

use crate::custodian::NOT_CHECKED;

const ETCD: &[&str] = &["etcd_namespace", "etcd"];

pub const METRICS: [Metric; 4] = [
    Metric::gauge(
        "fleethub_etcd_condition",
        &["etcd_namespace", "etcd", "condition", "status"],
        "1 for the status that each condition has. Those that are not checked in hibernation are left out.",
    ),
    Metric::gauge("fleethub_etcd_operation_unfinished", ETCD, "1 while applying the spec fails or waits."),
    Metric::gauge(
        "fleethub_etcd_verified_revision",
        ETCD,
        "The last revision that a verification has started an etcd on.",
    ),
    Metric::gauge("fleethub_etcd_verified_backup_timestamp_seconds", ETCD, "When that revision was stored."),
];

type Count = fn(&Tally, [&str; 2], &Cluster);

pub fn start(runtime: &Runtime, etcds: &Cache<Cluster>) -> anyhow::Result<()> {
    let counts: [Count; 4] = [
        |tally, [namespace, name], cluster| {
            for condition in
                cluster.status.conditions.iter().filter(|condition| condition.reason != NOT_CHECKED)
            {
                tally.add(&[namespace, name, &condition.type_, &condition.status], 1.0);
            }
        },
        |tally, etcd, cluster| {
            let last = cluster.status.last_operation.as_ref();
            tally.add(&etcd, last.is_some_and(|last| last.state != OperationState::Succeeded).into());
        },
        |tally, etcd, cluster| of_proof(tally, etcd, cluster, |proof| Some(proof.revision)),
        |tally, etcd, cluster| {
            of_proof(tally, etcd, cluster, |proof| Some(proof.backed_up_at.time()?.as_second()))
        },
    ];
    for (metric, count) in METRICS.iter().zip(counts) {
        let etcds = etcds.clone();
        runtime.survey(metric, move |tally| {
            for cached in etcds.all() {
                let labels =
                    [cached.meta.key.namespace.as_deref().unwrap_or_default(), &cached.meta.key.name];
                cached.record().into_iter().for_each(|cluster| count(tally, labels, cluster));
            }
        })?;
    }
    Ok(())
}

fn of_proof(tally: &Tally, etcd: [&str; 2], cluster: &Cluster, value: fn(&Proof) -> Option<i64>) {
    if let Some(value) = cluster.status.verification.as_ref().and_then(value) {
        tally.add(&etcd, value as f64);
    }
}
