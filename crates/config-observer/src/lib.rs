//! Derives kube-controller-manager's configuration. The same pure observers run on OpenShift's objects, or on a
//! ControllerManagerConfig and what a plain cluster says about itself.

mod document;
mod findings;
mod framework;
mod inputs;
mod kubernetes;
mod observers;
mod openshift;

use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use hub_core::{Cache, Key, Metric, Next, Program, Queue, Record, Runtime};
use parking_lot::Mutex;

pub const PROGRAM: Program = Program::on_hub("hub-config-observer", env!("CARGO_PKG_DESCRIPTION"));

pub const METRICS: [Metric; 1] = [Metric::gauge(
    "fleethub_config_observer_condition",
    &["condition"],
    "1 while the condition is True, as of the leader's last pass.",
)];

/// The API server's version cannot be watched.
const NEXT_PASS: Next = Next::After(Duration::from_secs(60));

/// The name of each object that configures the whole cluster.
const SINGLETON: &str = "cluster";

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// Whose objects to read. With auto, OpenShift's if the cluster serves KubeControllerManager
    #[arg(long, env = "FLEETHUB_PLATFORM", default_value = "auto")]
    platform: Platform,

    /// On OpenShift, the entry of FeatureGate's status to use. Without it, OPERATOR_IMAGE_VERSION, then ClusterVersion's
    #[arg(long, env = "FLEETHUB_RELEASE_VERSION", value_name = "VERSION")]
    release_version: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Platform {
    Auto,
    Openshift,
    Kubernetes,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let wiring = Wiring { queue: runtime.queue("config-observer"), gauges: Gauges::default() };
    let gauges = wiring.gauges.clone();
    runtime.survey(&METRICS[0], move |tally| {
        for (condition, holds) in gauges.0.lock().iter() {
            tally.add(&[condition], f64::from(*holds));
        }
    })?;
    let is_openshift = match flags.platform {
        Platform::Auto => openshift::is_served(&runtime.discovery.catalog()),
        Platform::Openshift => true,
        Platform::Kubernetes => false,
    };
    if is_openshift {
        let release = flags.release_version.or_else(|| std::env::var("OPERATOR_IMAGE_VERSION").ok());
        return openshift::setup(runtime, wiring, release);
    }
    anyhow::ensure!(flags.release_version.is_none(), "--release-version is only for OpenShift");
    kubernetes::setup(runtime, wiring)
}

/// What both platforms are set up with.
struct Wiring {
    queue: Queue,
    gauges: Gauges,
}

impl Wiring {
    /// Has each change that matters to a record start a pass.
    fn follow<R: Record>(&self, cache: Cache<R>) -> Cache<R> {
        cache.on_change(self.queue.on(|queue, change| {
            if change.affects(|record| record) {
                queue.add(Key::named(SINGLETON));
            }
        }));
        cache
    }
}

/// The conditions of the last pass, for the metric.
#[derive(Clone, Default)]
struct Gauges(Arc<Mutex<Vec<(String, bool)>>>);

impl Gauges {
    fn show(&self, conditions: &[hub_core::conditions::Condition]) {
        *self.0.lock() = conditions.iter().map(|each| (each.type_.clone(), each.is_true())).collect();
    }
}
