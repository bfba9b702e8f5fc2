//! `hubctl deny`

use anyhow::Context;
use csr::request;
use hub_core::api::cluster::DENIED_ANNOTATION;
use hub_core::conditions::Stamp;
use hub_core::{Collection, Object, Timestamp};
use serde_json::json;

use super::{Names, edit, requests};
use crate::{Hub, output};

pub async fn run(hub: &Hub, names: Names) -> anyhow::Result<()> {
    let (clusters, found) = names.find(hub).await?;
    for cluster in &found {
        deny(hub, &clusters, cluster).await.with_context(|| format!("cannot deny {}", cluster.name()))?;
    }
    Ok(())
}

async fn deny(hub: &Hub, clusters: &Collection, cluster: &Object) -> anyhow::Result<()> {
    let say = |line: &str| output::print(&format!("{}: {line}", cluster.name()));
    let stamp = json!({"annotations": {DENIED_ANNOTATION: Stamp::from(Timestamp::now())}});
    let changed = edit(clusters, cluster, |object, live| {
        let is_news = live.spec.hub_accepts_client || object.annotation(DENIED_ANNOTATION).is_none();
        is_news.then(|| json!({"metadata": stamp, "spec": {"hubAcceptsClient": false}}))
    });
    say(if changed.await? { "denied; what it runs keeps running" } else { "was denied already" })?;
    for filed in requests::filed_for(hub, cluster.name()).await?.iter().filter(|filed| filed.awaits_person())
    {
        let denied = request::condition("Denied", "DeniedByHubctl", "denied with hubctl deny");
        filed.decide(hub, json!({"status": {"conditions": [denied]}})).await?;
        say(&format!("{}, and is now denied", filed.who_asked()))?;
    }
    Ok(())
}
