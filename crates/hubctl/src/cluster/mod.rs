//! The commands that work on members.

pub mod accept;
pub mod cordon;
pub mod deny;
pub mod describe;
pub mod drain;
pub mod remove;

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::cluster::{CORDON_TAINT, ManagedCluster};
use hub_core::records::{Cluster, ClusterState};
use hub_core::{Collection, Key, Object, Record, Scope};
use serde_json::Value;

use crate::{Hub, poll};

/// The hub's controllers and the agent write to a cluster too.
pub const CONFLICT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Names {
    /// The clusters' names
    #[arg(required_unless_present = "selector", value_name = "CLUSTER")]
    clusters: Vec<String>,
    /// The clusters that match this label selector, in place of names
    #[arg(short = 'l', long, conflicts_with = "clusters", value_parser = parse_selector)]
    selector: Option<String>,
}

/// An empty one would match the whole fleet, and is most likely a variable that was not set.
fn parse_selector(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it must not be empty") } else { Ok(text.to_owned()) }
}

impl Names {
    /// Finds them all before any is changed, so that a typo does not leave a command half done.
    async fn find(&self, hub: &Hub) -> anyhow::Result<(Collection, Vec<Object>)> {
        let (clusters, mut found) = (hub.served::<ManagedCluster>().await?, Vec::<Object>::new());
        if let Some(selector) = &self.selector {
            found = clusters.list(&Scope { selector: Some(selector.clone()), ..Scope::default() }).await?;
            ensure!(!found.is_empty(), "no cluster matches {selector}");
        }
        for name in &self.clusters {
            if !found.iter().any(|earlier| earlier.name() == name) {
                found.push(find(&clusters, name).await?);
            }
        }
        Ok((clusters, found))
    }
}

async fn find(clusters: &Collection, name: &str) -> anyhow::Result<Object> {
    let found = clusters.get(&Key::named(name)).await?;
    found.with_context(|| format!("there is no cluster {name}; `hubctl get clusters` lists them"))
}

/// Sends the merge patch that `decide` gives for the cluster as it is now. Returns whether there was one.
async fn edit(
    clusters: &Collection,
    seen: &Object,
    decide: impl Fn(Cluster) -> Option<Value>,
) -> anyhow::Result<bool> {
    let attempt = async || {
        let live = clusters.get(&seen.key()).await?.filter(|live| live.metadata.uid == seen.metadata.uid);
        let live = live.context("it has just been deleted")?;
        let Some(patch) = decide(Cluster::read(&live)?) else { return Ok(Some(false)) };
        match clusters.merge(&live.to_meta(), patch).await {
            Err(error) if error.is_race() => Ok(None),
            written => Ok(written.map(|_| Some(true))?),
        }
    };
    poll(CONFLICT_TIMEOUT, attempt).await?.context("it keeps changing")
}

/// Where a cluster stands, in a word or two.
pub fn state(object: &Object, cluster: &Cluster) -> String {
    let state = ClusterState::of(object, cluster);
    let is_cordoned = cluster.spec.taints.iter().any(|taint| taint.key == CORDON_TAINT);
    format!("{state:?}{}", if is_cordoned { ",Cordoned" } else { "" })
}
