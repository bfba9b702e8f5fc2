//! Prometheus metrics. No label grows with the fleet.

use std::time::Duration;

use parking_lot::Mutex;
use prometheus::core::Collector;
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
    TextEncoder,
};

/// What a metric is. The reference is generated from these.
pub struct Metric {
    pub name: &'static str,
    pub kind: MetricKind,
    pub labels: &'static [&'static str],
    pub help: &'static str,
}

#[derive(Clone, Copy)]
pub enum MetricKind {
    Counter,
    Gauge,
    /// With the upper bounds of its buckets.
    Histogram(&'static [f64]),
}

/// Those of every controller, and of the agent.
pub const SHARED_METRICS: [Metric; 8] = [
    Metric::gauge("fleethub_build_info", &["version"], "Always 1."),
    Metric::gauge("fleethub_leader", &[], "1 while this process may write."),
    Metric::counter("fleethub_reconciles_total", &["controller"], "Reconciles that have ended."),
    Metric::counter(
        "fleethub_reconcile_errors_total",
        &["controller", "class"],
        "Reconciles that failed. The class `user` has to be mended by a person, `retry` is tried again, and `race` met \
         another writer or waits for something.",
    ),
    Metric {
        name: "fleethub_reconcile_duration_seconds",
        kind: MetricKind::Histogram(&[0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0]),
        labels: &["controller"],
        help: "Time that one reconcile took.",
    },
    Metric::gauge("fleethub_queue_depth", &["controller"], "Objects that wait for a worker."),
    Metric::counter(
        "fleethub_api_requests_total",
        &["method", "code"],
        "Requests to API servers, without those for the leader Lease. Every method but GET is a write.",
    ),
    Metric::counter("fleethub_watch_errors_total", &["kind"], "Lists and watches that failed."),
];

/// Of `hub-placement` and `hub-staged-update`, each for its own strategy.
pub const ROLLOUT_DURATION: Metric = Metric {
    name: "fleethub_rollout_duration_seconds",
    kind: MetricKind::Histogram(&[
        5.0, 15.0, 60.0, 180.0, 600.0, 1800.0, 7200.0, 28_800.0, 86_400.0, 604_800.0,
    ]),
    labels: &["strategy"],
    help: "For `RollingUpdate`, from a new revision until its placement is Ready, unless the leader changed meanwhile. \
           For `External`, from a run's first stage until it has succeeded, with its waits and approvals.",
};

impl Metric {
    pub const fn gauge(name: &'static str, labels: &'static [&'static str], help: &'static str) -> Self {
        Self { name, kind: MetricKind::Gauge, labels, help }
    }

    pub const fn counter(name: &'static str, labels: &'static [&'static str], help: &'static str) -> Self {
        Self { name, kind: MetricKind::Counter, labels, help }
    }

    pub const fn histogram(
        name: &'static str,
        bounds: &'static [f64],
        labels: &'static [&'static str],
        help: &'static str,
    ) -> Self {
        Self { name, kind: MetricKind::Histogram(bounds), labels, help }
    }

    fn opts(&self) -> Opts {
        Opts::new(self.name, self.help)
    }

    fn series(&self) -> prometheus::Result<HistogramVec> {
        let buckets = if let MetricKind::Histogram(bounds) = self.kind { bounds } else { &[] };
        HistogramVec::new(HistogramOpts::from(self.opts()).buckets(buckets.to_vec()), self.labels)
    }
}

/// The series of a gauge that is worked out anew for each scrape.
pub struct Tally(GaugeVec);

impl Tally {
    /// Adds to a series, which starts at 0. `labels` has a value for each of the metric's labels.
    pub fn add(&self, labels: &[&str], amount: f64) {
        self.0.with_label_values(labels).add(amount);
    }
}

/// One series of a histogram.
pub struct Durations(Histogram);

impl Durations {
    pub fn observe(&self, duration: Duration) {
        self.0.observe(duration.as_secs_f64());
    }
}

/// The series of a counter.
#[derive(Clone)]
pub struct Counters(IntCounterVec);

impl Counters {
    pub fn add(&self, labels: &[&str], amount: u64) {
        self.0.with_label_values(labels).inc_by(amount);
    }
}

/// The series of a histogram.
#[derive(Clone)]
pub struct Histograms(HistogramVec);

impl Histograms {
    pub fn observe(&self, labels: &[&str], duration: Duration) {
        self.0.with_label_values(labels).observe(duration.as_secs_f64());
    }
}

type Survey = (Tally, Box<dyn Fn(&Tally) + Send>);

/// The metrics of one page.
#[derive(Default)]
pub struct Meter {
    registry: Registry,
    surveys: Mutex<Vec<Survey>>,
}

impl Meter {
    /// A gauge that `count` works out at each scrape.
    pub fn survey(&self, metric: &Metric, count: impl Fn(&Tally) + Send + 'static) -> anyhow::Result<()> {
        let tally = Tally(add(&self.registry, GaugeVec::new(metric.opts(), metric.labels)?)?);
        self.surveys.lock().push((tally, Box::new(count)));
        Ok(())
    }

    pub fn counters(&self, metric: &Metric) -> anyhow::Result<Counters> {
        Ok(Counters(add(&self.registry, IntCounterVec::new(metric.opts(), metric.labels)?)?))
    }

    pub fn histograms(&self, metric: &Metric) -> anyhow::Result<Histograms> {
        Ok(Histograms(add(&self.registry, metric.series()?)?))
    }

    pub(crate) fn durations(&self, metric: &Metric, labels: &[&str]) -> anyhow::Result<Durations> {
        Ok(Durations(self.histograms(metric)?.0.get_metric_with_label_values(labels)?))
    }

    /// Surveys are left out until the caches have synced, since a part of the fleet would pass for all of it.
    pub fn render(&self, is_synced: bool) -> anyhow::Result<String> {
        let surveys = self.surveys.lock();
        for (tally, count) in surveys.iter().filter(|_| is_synced) {
            tally.0.reset();
            count(tally);
        }
        Ok(TextEncoder::new().encode_to_string(&self.registry.gather())?)
    }
}

pub(crate) struct Metrics {
    pub meter: Meter,
    pub reconciles: IntCounterVec,
    pub reconcile_errors: IntCounterVec,
    pub reconcile_seconds: HistogramVec,
    pub queue_depth: IntGaugeVec,
    pub api_requests: IntCounterVec,
    pub watch_errors: IntCounterVec,
    pub leader: IntGauge,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let registry = Registry::new();
        let counter = |metric: Metric| add(&registry, IntCounterVec::new(metric.opts(), metric.labels)?);
        let gauge = |metric: Metric| add(&registry, IntGaugeVec::new(metric.opts(), metric.labels)?);
        let [build, leader, reconciles, errors, durations, depth, requests, watch_errors] = SHARED_METRICS;
        gauge(build)?.with_label_values(&[crate::VERSION]).set(1);
        Ok(Self {
            reconciles: counter(reconciles)?,
            reconcile_errors: counter(errors)?,
            reconcile_seconds: add(&registry, durations.series()?)?,
            queue_depth: gauge(depth)?,
            api_requests: counter(requests)?,
            watch_errors: counter(watch_errors)?,
            leader: add(&registry, IntGauge::with_opts(leader.opts())?)?,
            meter: Meter { registry, surveys: Mutex::default() },
        })
    }
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: C) -> prometheus::Result<C> {
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_survey_is_absent_until_synced_and_starts_from_nothing_each_time() {
        let metrics = Metrics::new().unwrap();
        let count = |tally: &Tally| (0..2).for_each(|_| tally.add(&["round"], 1.0));
        metrics.meter.survey(&Metric::gauge("things", &["shape"], "Things."), count).unwrap();
        assert!(!metrics.meter.render(false).unwrap().contains("things"));
        for _ in 0..2 {
            assert!(metrics.meter.render(true).unwrap().contains("things{shape=\"round\"} 2\n"));
        }
    }
}
