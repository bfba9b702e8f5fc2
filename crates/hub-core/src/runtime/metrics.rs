//! The Prometheus metrics that every controller has. No label grows with the fleet.

use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder,
};

pub(crate) struct Metrics {
    registry: Registry,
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
        let registry = Registry::new_custom(Some("fleethub".to_owned()), None)?;
        let counter =
            |name, help, labels: &[&str]| add(&registry, IntCounterVec::new(Opts::new(name, help), labels)?);
        let durations = HistogramOpts::new("reconcile_duration_seconds", "Time that one reconcile took.")
            .buckets(vec![0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0]);
        let depth = Opts::new("queue_depth", "Objects that wait for a worker.");
        Ok(Self {
            reconciles: counter("reconciles_total", "Reconciles that have ended.", &["controller"])?,
            reconcile_errors: counter(
                "reconcile_errors_total",
                "Reconciles that failed.",
                &["controller", "class"],
            )?,
            reconcile_seconds: add(&registry, HistogramVec::new(durations, &["controller"])?)?,
            queue_depth: add(&registry, IntGaugeVec::new(depth, &["controller"])?)?,
            api_requests: counter("api_requests_total", "Requests to API servers.", &["method", "code"])?,
            watch_errors: counter("watch_errors_total", "Lists and watches that failed.", &["kind"])?,
            leader: add(&registry, IntGauge::new("leader", "1 while this process may write.")?)?,
            registry,
        })
    }

    pub fn render(&self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: C) -> prometheus::Result<C> {
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}
