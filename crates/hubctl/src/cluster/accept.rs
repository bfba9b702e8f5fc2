//! `hubctl accept`

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::cluster::ManagedCluster;
use hub_core::{Collection, Key, parse_duration};
use operations::join::{Application, Filed};

use crate::{Hub, output, poll};

#[derive(Args)]
pub struct Flags {
    /// The clusters' names
    #[arg(required = true, value_name = "CLUSTER")]
    clusters: Vec<String>,
    /// The certificate request to approve. Needed if there are several, or the name has joined before
    #[arg(long, value_name = "NAME")]
    request: Option<String>,
    /// How long to wait for a cluster that has not asked yet
    #[arg(long, default_value = "10s", value_parser = parse_duration)]
    timeout: Duration,
    /// Show who asks, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    ensure!(flags.request.is_none() || flags.clusters.len() == 1, "--request goes with one cluster");
    let clusters = hub.served::<ManagedCluster>().await?;
    for name in &flags.clusters {
        accept(hub, &clusters, name, &flags).await.with_context(|| format!("{name} is not accepted"))?;
    }
    Ok(())
}

async fn accept(hub: &Hub, clusters: &Collection, name: &str, flags: &Flags) -> anyhow::Result<()> {
    let say = |line: &str| output::print(&format!("{name}: {line}"));
    let cluster = poll(flags.timeout, async || Ok(clusters.get(&Key::named(name)).await?)).await?;
    let cluster = cluster
        .context("no cluster of that name has asked to join; `hubctl get clusters` lists those that have. The agent of a removed cluster asks again only once its Secret hub-kubeconfig-secret is deleted while it is stopped")?;
    let application = Application::read(&hub.client, cluster).await?;
    let chosen = application.choose(flags.request.as_deref())?;
    chosen.map(Filed::who_asked).into_iter().chain(application.cautions()).try_for_each(|line| say(&line))?;
    if flags.dry_run {
        return say("nothing was changed");
    }
    let changed =
        application.grant(&hub.client, chosen, ("ApprovedByHubctl", "approved with hubctl accept")).await?;
    if let Some(chosen) = chosen {
        say(&format!("approved the request {}", chosen.object.name()))?;
    }
    say(if changed { "accepted" } else { "was accepted already" })
}
