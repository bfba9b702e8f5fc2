//! The metrics, under the names that operatorkit and azure-operator gave them.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use hub_core::{Cache, Counters, Histograms, Meter, Metric, Object, Record, Refusal, Timestamp};

const CONTROLLER: &str = "azure-operator-azurecluster-controller";
const SECONDS: &[f64] = &[0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];
const OPERATION: &[&str] = &["resource", "operation"];
const OBJECT: &[&str] = &["controller", "kind", "name", "namespace"];
const CALL: &[&str] = &["subscription_id", "api_service"];

pub const METRICS: [Metric; 11] = [
    Metric::counter(
        "operatorkit_controller_operation_total",
        OPERATION,
        "Runs of a handler. Its retries are part of the run.",
    ),
    Metric::histogram("operatorkit_controller_operation", SECONDS, OPERATION, "Seconds that one took."),
    Metric::histogram(
        "operatorkit_controller_event",
        SECONDS,
        &["event"],
        "Seconds that a pass took, unless it failed.",
    ),
    Metric::counter(
        "operatorkit_controller_error_total",
        &["controller"],
        "Passes that failed, or that found a failed deployment.",
    ),
    Metric::counter("azure_operator_azure_api_total_calls", CALL, "Requests to ARM."),
    Metric::counter("azure_operator_azure_api_error_resp", CALL, "Answers with a status of 400 or more."),
    Metric::counter("azure_operator_azure_api_ratelimited_calls", CALL, "Answers with the status 429."),
    Metric::histogram("azure_operator_azure_api_req_latency", SECONDS, CALL, "Seconds that a request took."),
    Metric::gauge(
        "operatorkit_controller_last_reconciled",
        &["controller"],
        "Unix time of the last pass that did not fail.",
    ),
    Metric::gauge(
        "operatorkit_controller_creation_timestamp",
        OBJECT,
        "Unix time at which an AzureCluster was created.",
    ),
    Metric::gauge(
        "operatorkit_controller_deletion_timestamp",
        OBJECT,
        "Unix time at which its deletion began.",
    ),
];

/// When an AzureCluster was created and deleted. A pass reads the rest live.
#[derive(PartialEq)]
pub struct Lifetime([Option<i64>; 2]);

impl Record for Lifetime {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let times = [&object.metadata.creation_timestamp, &object.metadata.deletion_timestamp];
        Ok(Self(times.map(|time| time.as_ref().map(|time| time.0.as_second()))))
    }
}

pub struct Meters {
    pub calls: Calls,
    operations: Counters,
    operation_seconds: Histograms,
    pass_seconds: Histograms,
    errors: Counters,
    last_pass: Arc<AtomicI64>,
}

#[derive(Clone)]
pub struct Calls {
    all: Counters,
    failed: Counters,
    throttled: Counters,
    seconds: Histograms,
}

impl Meters {
    pub fn new(meter: &Meter) -> anyhow::Result<Self> {
        let [operations, operation_seconds, pass_seconds, errors, all, failed, throttled, seconds, ..] =
            &METRICS;
        let errors = meter.counters(errors)?;
        errors.add(&[CONTROLLER], 0);
        Ok(Self {
            calls: Calls {
                all: meter.counters(all)?,
                failed: meter.counters(failed)?,
                throttled: meter.counters(throttled)?,
                seconds: meter.histograms(seconds)?,
            },
            operations: meter.counters(operations)?,
            operation_seconds: meter.histograms(operation_seconds)?,
            pass_seconds: meter.histograms(pass_seconds)?,
            errors,
            last_pass: Arc::default(),
        })
    }

    pub fn survey(&self, meter: &Meter, subjects: &Cache<Lifetime>) -> anyhow::Result<()> {
        let ([.., last, created, deleted], last_pass) = (&METRICS, self.last_pass.clone());
        meter
            .survey(last, move |tally| tally.add(&[CONTROLLER], last_pass.load(Ordering::Relaxed) as f64))?;
        for (position, metric) in [created, deleted].into_iter().enumerate() {
            let subjects = subjects.clone();
            meter.survey(metric, move |tally| {
                for subject in subjects.all() {
                    let (key, time) =
                        (&subject.meta.key, subject.record().ok().and_then(|times| times.0[position]));
                    let labels =
                        [CONTROLLER, "AzureCluster", &key.name, key.namespace.as_deref().unwrap_or_default()];
                    time.into_iter().for_each(|time| tally.add(&labels, time as f64));
                }
            })?;
        }
        Ok(())
    }

    pub fn ran(&self, handler: &str, is_deletion: bool, took: Duration) {
        let labels = [handler, if is_deletion { "EnsureDeleted" } else { "EnsureCreated" }];
        self.operations.add(&labels, 1);
        self.operation_seconds.observe(&labels, took);
    }

    pub fn passed(&self, is_deletion: bool, took: Duration) {
        self.pass_seconds.observe(&[if is_deletion { "delete" } else { "update" }], took);
        self.last_pass.store(Timestamp::now().as_second(), Ordering::Relaxed);
    }

    pub fn failed(&self) {
        self.errors.add(&[CONTROLLER], 1);
    }
}

impl Calls {
    /// `status` is None if no answer came.
    pub fn count(&self, labels: &[&str; 2], status: Option<u16>, took: Duration) {
        self.all.add(labels, 1);
        self.failed.add(labels, status.is_some_and(|status| status >= 400).into());
        self.throttled.add(labels, (status == Some(429)).into());
        self.seconds.observe(labels, took);
    }
}
