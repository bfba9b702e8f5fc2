//! The fleet's health as metrics.

use hub_core::records::{ClusterState, Validity};
use hub_core::{Cache, Metric, Runtime, Timestamp};

use crate::Watched;

pub const METRICS: [Metric; 4] = [
    Metric::gauge(
        "fleethub_clusters",
        &["state"],
        "Clusters, by the state that `hubctl get clusters` shows.",
    ),
    Metric::gauge(
        "fleethub_cluster_certificate_expiry_timestamp_seconds",
        &[],
        "When the first of the members' certificates expires. Stock agents do not report theirs.",
    ),
    Metric::gauge(
        "fleethub_cluster_certificates_overdue",
        &[],
        "Members whose certificate has less than a tenth of its life left.",
    ),
    Metric::gauge(
        "fleethub_clusters_recovering",
        &[],
        "Members that hold changes, because the hub was restored.",
    ),
];

pub fn start(runtime: &Runtime, clusters: &Cache<Watched>) -> anyhow::Result<()> {
    let [by_state, first_expiry, overdue, recovering] = &METRICS;
    let cache = clusters.clone();
    runtime.survey(recovering, move |tally| {
        let all = cache.all();
        tally.add(
            &[],
            all.iter()
                .filter(|cached| cached.record().is_ok_and(|watched| watched.vitals.is_recovering))
                .count() as f64,
        );
    })?;
    let cache = clusters.clone();
    runtime.survey(by_state, move |tally| {
        let all = cache.all();
        for state in ClusterState::ALL {
            let matching = all
                .iter()
                .filter(|cached| cached.record().is_ok_and(|watched| watched.vitals.state == state));
            tally.add(&[&format!("{state:?}")], matching.count() as f64);
        }
    })?;
    let cache = clusters.clone();
    runtime.survey(first_expiry, move |tally| {
        if let Some(first) = certificates(&cache).map(|validity| validity.until).min() {
            tally.add(&[], first.as_second() as f64);
        }
    })?;
    let cache = clusters.clone();
    runtime.survey(overdue, move |tally| {
        let now = Timestamp::now();
        tally.add(&[], certificates(&cache).filter(|validity| validity.is_overdue(now)).count() as f64);
    })
}

fn certificates(clusters: &Cache<Watched>) -> impl Iterator<Item = Validity> {
    clusters.all().into_iter().filter_map(|cached| cached.record().ok()?.vitals.certificate)
}
