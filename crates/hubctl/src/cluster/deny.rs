//! `hubctl deny`

use anyhow::Context;
use clap::Args;
use csr::request;
use hub_core::api::cluster::DENIED_ANNOTATION;
use hub_core::conditions::Stamp;
use hub_core::conditions::counted;
use hub_core::records::Cluster;
use hub_core::{Collection, Object, Record, Timestamp};
use operations::join;
use serde_json::json;

use super::Names;
use crate::consent::Consent;
use crate::{Hub, output};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (clusters, found) = flags.names.find(hub).await?;
    flags.consent.ask(hub, &format!("deny {}", counted("cluster", found.iter().map(Object::name))))?;
    for cluster in &found {
        deny(hub, &clusters, cluster).await.with_context(|| format!("cannot deny {}", cluster.name()))?;
    }
    Ok(())
}

async fn deny(hub: &Hub, clusters: &Collection, cluster: &Object) -> anyhow::Result<()> {
    let say = |line: &str| output::print(&format!("{}: {line}", cluster.name()));
    let stamp = json!({"annotations": {DENIED_ANNOTATION: Stamp::from(Timestamp::now())}});
    let is_news =
        Cluster::read(cluster)?.spec.hub_accepts_client || cluster.annotation(DENIED_ANNOTATION).is_none();
    if is_news {
        // An agent that keeps writing its status must not be able to hold this off.
        let patch = json!({"metadata": stamp, "spec": {"hubAcceptsClient": false}});
        clusters.merge_any_version(&cluster.to_meta(), patch).await?;
    }
    say(if is_news { "denied; what it runs keeps running" } else { "was denied already" })?;
    for filed in
        join::filed_for(&hub.client, cluster.name()).await?.iter().filter(|filed| filed.awaits_person())
    {
        let denied = request::condition("Denied", "DeniedByHubctl", "denied with hubctl deny");
        filed.decide(&hub.client, json!({"status": {"conditions": [denied]}})).await?;
        say(&format!("{}, and is now denied", filed.who_asked()))?;
    }
    Ok(())
}
