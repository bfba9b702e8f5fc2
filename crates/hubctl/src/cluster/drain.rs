//! `hubctl drain`

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::cluster::CORDON_TAINT;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterResourcePlacementEviction, EvictionSpec,
    EvictionStatus, PlacementType,
};
use hub_core::conditions::{Condition, counted, plural};
use hub_core::records::{Binding, Placement};
use hub_core::{Cached, Key, Record, Scope, parse_duration};
use serde::de::IgnoredAny;

use super::{Names, cordon};
use crate::consent::Consent;
use crate::{Hub, output, poll};

/// Between two evictions of a placement whose budget refuses.
const RETRY: Duration = Duration::from_secs(2);
/// How long a verdict is waited for at least, however short the timeout.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Args)]
pub struct Flags {
    /// The cluster's name
    cluster: String,
    /// Only say what would be evicted
    #[arg(long)]
    dry_run: bool,
    /// How long to wait for disruption budgets, and until the objects are gone
    #[arg(long, default_value = "10m", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let names = Names { clusters: vec![flags.cluster.clone()], selector: None };
    names.find(hub).await?;
    if !flags.dry_run {
        let placed = bindings_on(hub, &flags.cluster).await?;
        let placed = counted("placement", placed.iter().map(|(placement, _)| placement));
        flags.consent.ask(hub, &format!("drain the cluster {} of {placed}", flags.cluster))?;
        cordon::run(hub, names, true).await?;
    }
    let began = Instant::now();
    let (mut open, mut staying) = (Vec::new(), 0);
    for (placement, binding) in bindings_on(hub, &flags.cluster).await? {
        match obstacle(hub, &placement).await?.filter(|_| !binding.meta.deleting) {
            Some(why) => {
                staying += 1;
                output::print(&format!("{placement}: stays, because {why}"))?;
            }
            None if flags.dry_run => output::print(&format!("{placement}: would be evicted"))?,
            None => open.push(placement),
        }
    }
    loop {
        let mut left = Vec::new();
        for (placement, binding) in bindings_on(hub, &flags.cluster).await? {
            if open.contains(&placement) {
                left.push(format!(
                    "{placement}: {}",
                    evict(hub, &placement, &flags.cluster, &binding).await?
                ));
            }
        }
        let Some(first) = left.first() else { break };
        ensure!(began.elapsed() < flags.timeout, "{} is not drained yet; {first}", flags.cluster);
        tokio::time::sleep(RETRY).await;
    }
    ensure!(flags.dry_run || staying == 0, "{} still has {}", flags.cluster, plural(staying, "placement"));
    output::print(&format!(
        "{}: {}",
        flags.cluster,
        if flags.dry_run { "nothing was changed" } else { "drained" }
    ))
}

/// Each with its placement, in order.
async fn bindings_on(hub: &Hub, cluster: &str) -> anyhow::Result<Vec<(Key, Cached<Binding>)>> {
    let mut found = Vec::new();
    for side in hub.client.twins::<ClusterResourceBinding>().sides() {
        for binding in side.list(&Scope::default()).await?.iter().map(Cached::<Binding>::read) {
            if *binding.record()?.cluster == *cluster {
                found.extend(binding.parent.as_deref().cloned().map(|placement| (placement, binding)));
            }
        }
    }
    found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(found)
}

/// Why evicting the placement is impossible or of no use.
async fn obstacle(hub: &Hub, placement: &Key) -> anyhow::Result<Option<&'static str>> {
    if placement.namespace.is_some() {
        return Ok(Some("a ResourcePlacement cannot be evicted; edit its policy"));
    }
    let Some(live) = hub.client.of::<ClusterResourcePlacement>().get(placement).await? else {
        return Ok(Some("it is gone, and has left its binding behind"));
    };
    let policy = Placement::read(&live)?.spec.policy;
    Ok(if policy.placement_type == PlacementType::PickFixed {
        Some("it names the cluster in clusterNames")
    } else if policy.tolerations.iter().any(|toleration| toleration.tolerates(CORDON_TAINT, "")) {
        Some("it tolerates the cordon, and would come back")
    } else {
        None
    })
}

/// Asks once, and returns what the placement's removal waits for.
async fn evict(
    hub: &Hub,
    placement: &Key,
    cluster: &str,
    binding: &Cached<Binding>,
) -> anyhow::Result<String> {
    const GOING: &str = "its objects are being removed";
    if binding.meta.deleting {
        return Ok(GOING.to_owned());
    }
    // An eviction refuses a binding that has nothing to lose, and that would be delivered later.
    if !binding.record()?.is_delivered() {
        return match hub.client.of::<ClusterResourceBinding>().delete(&binding.meta).await {
            Err(error) if !error.is_race() => Err(error.into()),
            _ => Ok(GOING.to_owned()),
        };
    }
    let evictions = hub.client.of::<ClusterResourcePlacementEviction>();
    let spec = EvictionSpec { placement_name: placement.name.to_string(), cluster_name: cluster.to_owned() };
    let mut eviction = ClusterResourcePlacementEviction::new("", spec);
    (eviction.metadata.name, eviction.metadata.generate_name) = (None, Some(format!("drain-{cluster}-")));
    let created = evictions.create(None, &eviction).await?;
    let verdict = poll(VERDICT_TIMEOUT, async || {
        let live = evictions.get(&created.key()).await?.context("the eviction has been deleted")?;
        Ok(live.spec_and_status::<IgnoredAny, EvictionStatus>()?.1.outcome().cloned())
    });
    let verdict: anyhow::Result<Option<Condition>> = verdict.await;
    // One left unjudged would strike whenever hub-eviction starts.
    evictions.delete_any_version(&created.to_meta()).await?;
    let verdict = verdict?.context("no eviction is judged: is hub-eviction running?")?;
    if !verdict.is_true() {
        return Ok(verdict.message);
    }
    output::print(&format!("{placement}: evicted")).map(|()| GOING.to_owned())
}
