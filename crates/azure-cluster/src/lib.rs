//! Takes each AzureCluster of its version through a pipeline of handlers, which keep its conditions, its
//! credentials' mirror, Giant Swarm's two legacy objects, and an Azure subnet for each node pool.

mod azure;
mod credentials;
mod failure;
mod flags;
mod handlers;
mod kinds;
mod metrics;
mod pass;
mod pipeline;
mod reconcile;
mod sentry;
mod subject;

use std::collections::HashMap;
use std::sync::Arc;

use hub_core::{Backoff, Cache, Client, Events, Key, Program, Runtime, Scope};
use parking_lot::Mutex;

pub use flags::Flags;
pub use metrics::METRICS;

pub const PROGRAM: Program = Program::on_hub("hub-azure-cluster", env!("CARGO_PKG_DESCRIPTION"));

struct Operator {
    flags: Flags,
    client: Client,
    kinds: kinds::Kinds,
    subjects: Cache<metrics::Lifetime>,
    cloud: azure::Cloud,
    events: Events,
    meters: metrics::Meters,
    sentry: Option<sentry::Sentry>,
    waits: Mutex<HashMap<Key, Wait>>,
}

/// What is kept between the passes over a cluster until it has settled.
#[derive(Default)]
struct Wait {
    pace: Option<Backoff>,
    /// The position in the spec after that of the last subnet that was deployed.
    next_subnet: usize,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let sentry = sentry::Sentry::new(&flags.sentry)?;
    let started = start(runtime, flags, sentry.clone()).await;
    if let (Err(error), Some(sentry)) = (&started, sentry) {
        sentry.capture("StartFailed", &format!("{error:#}"), None).await;
    }
    started
}

async fn start(runtime: &mut Runtime, flags: Flags, sentry: Option<sentry::Sentry>) -> anyhow::Result<()> {
    let meters = metrics::Meters::new(runtime.meter())?;
    let cloud = azure::Cloud::new(&flags.azure, meters.calls.clone())?;
    let kinds = kinds::Kinds::wait_for(runtime, &flags).await?;
    let scope = Scope::label_equals(subject::OPERATOR_VERSION, &flags.operator_version);
    let subjects = runtime.watch(kinds.azure_clusters.clone().metadata_only(), scope)?;
    meters.survey(runtime.meter(), &subjects)?;
    let queue = runtime.queue("azure-cluster");
    subjects.on_change(queue.on_own_change());
    let (client, events) = (runtime.client.clone(), runtime.events.clone());
    let operator =
        Operator { flags, client, kinds, subjects, cloud, events, meters, sentry, waits: Mutex::default() };
    runtime.control(queue, &operator.subjects.clone(), Arc::new(operator));
    Ok(())
}
