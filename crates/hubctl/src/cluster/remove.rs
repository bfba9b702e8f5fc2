//! `hubctl remove`

use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;
use hub_core::api::cluster::{DELETING, FORCE_REMOVAL_ANNOTATION};
use hub_core::api::placement::PARENT_LABEL;
use hub_core::api::work::ManifestWork;
use hub_core::conditions::counted;
use hub_core::records::Cluster;
use hub_core::{Collection, Object, Record, Scope, conditions, parse_duration};
use serde_json::json;

use super::Names;
use crate::consent::Consent;
use crate::{Hub, output, poll};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    names: Names,
    /// Do not wait for the agent: end its rights at once, and drop its works and add-ons from the hub
    #[arg(long)]
    force: bool,
    /// How long to wait until a cluster is gone. 0s does not wait
    #[arg(long, default_value = "2m", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (clusters, found) = flags.names.find(hub).await?;
    let manner = if flags.force { " by force" } else { "" };
    flags
        .consent
        .ask(hub, &format!("remove {}{manner}", counted("cluster", found.iter().map(Object::name))))?;
    for cluster in &found {
        let begun = begin(hub, &clusters, cluster, flags.force).await;
        begun.with_context(|| format!("cannot remove {}", cluster.name()))?;
    }
    for cluster in found.iter().filter(|_| !flags.timeout.is_zero()) {
        wait(&clusters, cluster, &flags).await?;
    }
    Ok(())
}

async fn begin(hub: &Hub, clusters: &Collection, cluster: &Object, force: bool) -> anyhow::Result<()> {
    let name = cluster.name();
    let fate = if force {
        let patch = json!({"metadata": {"annotations": {FORCE_REMOVAL_ANNOTATION: "true"}}});
        clusters.merge_any_version(&cluster.to_meta(), patch).await?;
        let caveat = match Cluster::read(cluster).is_ok_and(|cluster| cluster.has_our_agent) {
            true => "",
            false => {
                ", but a stock agent that still runs evicts its workloads within about an hour, so stop it"
            }
        };
        format!("leaving by force; nothing is cleaned up on the member{caveat}")
    } else {
        let works = hub.client.of::<ManifestWork>().remaining(&Scope::namespace(name)).await?;
        let by_hand = works.iter().filter(|work| work.label(PARENT_LABEL).is_none()).count();
        format!(
            "leaving; what placements delivered keeps running, and {by_hand} other works are deleted as their deleteOption says"
        )
    };
    clusters.delete_any_version(&cluster.to_meta()).await?;
    output::print(&format!("{name}: {fate}"))
}

async fn wait(clusters: &Collection, cluster: &Object, flags: &Flags) -> anyhow::Result<()> {
    let (name, mut waits_for) = (cluster.name(), "hub-registration has not reported on it".to_owned());
    let gone = poll(flags.timeout, async || {
        let live =
            clusters.get(&cluster.key()).await?.filter(|live| live.metadata.uid == cluster.metadata.uid);
        let Some(live) = live else { return Ok(Some(())) };
        if let Some(deleting) = conditions::find(&Cluster::read(&live)?.conditions, DELETING) {
            waits_for = match deleting.is_true() {
                true => format!("it is held by {}", live.to_meta().finalizers.join(", ")),
                false => deleting.message.clone(),
            };
        }
        Ok(None)
    });
    if gone.await?.is_none() {
        let advice = if flags.force { "" } else { "; if the member is gone for good, add --force" };
        bail!("{name} is still leaving: {waits_for}{advice}");
    }
    output::print(&format!("{name}: removed"))
}
