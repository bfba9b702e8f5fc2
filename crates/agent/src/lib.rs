//! The program on each member. It dials the hub; the hub never dials it.
//!
//! - `identity` gets a certificate by CSR, and renews it.
//! - `report` sends heartbeats and the cluster's status.
//! - `addon` reports the health of add-ons, and gets their certificates.
//! - `work` applies ManifestWorks, and keeps them applied.
//! - `expression` evaluates their CEL and jq in a process of its own.

mod addon;
mod expression;
mod flags;
mod identity;
mod memo;
mod report;
mod work;

use std::process::ExitCode;
use std::time::Duration;

use futures::FutureExt;
use hub_core::api::work::{AppliedManifestWork, ManifestWork};
use hub_core::{
    Backoff, Cache, Client, Collection, Key, Metric, Program, Readiness, Record, Runtime, Scope, StartOver,
    config_from,
};

pub use flags::Flags;
use identity::{Credentials, Identity, Rotation};

pub const PROGRAM: Program = Program {
    name: "hub-agent",
    about: env!("CARGO_PKG_DESCRIPTION"),
    namespace: "open-cluster-management-agent",
};

pub const METRICS: [Metric; 1] = [Metric::gauge(
    "fleethub_agent_certificate_expiry_timestamp_seconds",
    &[],
    "When the agent's certificate for the hub expires.",
)];

/// Runs the agent, or the evaluator that the agent has started.
pub fn main() -> ExitCode {
    expression::serve_if_asked().unwrap_or_else(|| hub_core::launch(PROGRAM, setup))
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    // Before joining, so that a member that cannot run works says so at once.
    let records = runtime.watch(runtime.client.of::<AppliedManifestWork>(), Scope::default())?;
    let claims = report::watch_claims(runtime, &flags)?;

    let identity = Identity::new(runtime, flags.clone()).await?;
    let credentials = match identity.saved().await? {
        Some(credentials) => credentials,
        None => {
            runtime.readiness.set_awaits_approval(true);
            identity.join(runtime).await?
        }
    };
    let hub = runtime.connect(config_from(credentials.kubeconfig()?).await?)?;
    let (rotation, rotation_news) =
        tokio::sync::watch::channel(Rotation { validity: credentials.certificate.validity(), outcome: None });
    let surveyed = rotation_news.clone();
    runtime.survey(&METRICS[0], move |tally| {
        tally.add(&[], surveyed.borrow().validity.until.as_second() as f64)
    })?;
    let readiness = runtime.readiness.clone();
    // From now on, since the hub may be replaced while it is waited for. Also on a standby, whose watches
    // would freeze when its certificate expired.
    let mut keep_fresh =
        Box::pin(identity.keep_fresh(hub.clone(), credentials.clone(), rotation, readiness.clone()));
    tokio::select! {
        accepted = wait_for_rights(&hub, &flags.cluster_name, &credentials, &readiness) => accepted?,
        ended = &mut keep_fresh => return ended,
        lost = lead_once_rejected(runtime, &hub) => return lost,
    }
    runtime.spawn_now(keep_fresh);

    let own_cluster = report::setup(runtime, &hub, &flags, &credentials, claims, rotation_news)?;
    addon::setup(runtime, &hub, &flags, &credentials, own_cluster.clone());
    work::setup(runtime, &hub, &flags, &credentials, records, own_cluster);
    Ok(())
}

/// A cache that nothing waits for, and that is filled once this process leads. Check its freshness.
fn watch_in_background<R: Record>(runtime: &mut Runtime, live: Collection, scope: Scope) -> Cache<R> {
    let cache = Cache::new(live, scope);
    runtime.spawn(cache.clone().run().map(Ok));
    cache
}

/// Asking to join again takes writes, and the caches that leadership waits for would never sync without it.
async fn lead_once_rejected(runtime: &mut Runtime, hub: &Client) -> anyhow::Result<()> {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        runtime.check_leading()?;
        if !hub.rejected_for().is_zero() || hub.forbidden_for() >= identity::REJECTION_TOLERATED {
            runtime.lead().await;
        }
    }
}

/// A certificate opens nothing until the cluster is accepted.
async fn wait_for_rights(
    hub: &Client,
    cluster: &str,
    credentials: &Credentials,
    readiness: &Readiness,
) -> anyhow::Result<()> {
    let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(3));
    let mut said = None;
    // Any name will do: only the right to ask matters.
    while let Err(error) = hub.of::<ManifestWork>().metadata_only().get(&Key::within(cluster, cluster)).await
    {
        if credentials.certificate.has_expired() {
            return Err(StartOver("the certificate has expired").into());
        }
        let code = error.status().map(|status| status.code);
        readiness.set_awaits_approval(matches!(code, Some(401 | 403)));
        match code {
            _ if said == Some(code) => {}
            Some(403) => tracing::info!(
                "waiting to be accepted: run `hubctl accept {cluster}` on the hub. If the cluster was removed there, \
                 stop this agent, delete its Secret hub-kubeconfig-secret, and start it with a fresh token"
            ),
            _ => tracing::warn!(%error, "waiting for the hub"),
        }
        said = Some(code);
        backoff.wait().await;
    }
    Ok(())
}
