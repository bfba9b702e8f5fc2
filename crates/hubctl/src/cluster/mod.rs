//! The commands that work on members.

pub mod accept;
pub mod cordon;
pub mod deny;
pub mod describe;
pub mod drain;
pub mod remove;

mod requests;

use std::time::Duration;

use anyhow::Context;
use clap::Args;
use hub_core::api::cluster::{ACCEPTED, AVAILABLE, CORDON_TAINT, DENIED_ANNOTATION, JOINED, ManagedCluster};
use hub_core::conditions::{self, Truth};
use hub_core::records::Cluster;
use hub_core::{Collection, Key, Object, Record};
use serde_json::Value;

use crate::{Hub, poll};

/// The hub's controllers and the agent write to a cluster too.
const CONFLICT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Names {
    #[arg(required = true, value_name = "CLUSTER")]
    clusters: Vec<String>,
}

impl Names {
    /// Finds them all before any is changed, so that a typo does not leave a command half done.
    async fn find(&self, hub: &Hub) -> anyhow::Result<(Collection, Vec<Object>)> {
        let (clusters, mut found) = (hub.served::<ManagedCluster>().await?, Vec::new());
        for name in &self.clusters {
            found.push(find(&clusters, name).await?);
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
    decide: impl Fn(&Object, Cluster) -> Option<Value>,
) -> anyhow::Result<bool> {
    let attempt = async || {
        let live = clusters.get(&seen.key()).await?.filter(|live| live.metadata.uid == seen.metadata.uid);
        let live = live.context("it has just been deleted")?;
        let Some(patch) = decide(&live, Cluster::read(&live)?) else { return Ok(Some(false)) };
        match clusters.merge(&live.to_meta(), patch).await {
            Err(error) if error.is_race() => Ok(None),
            written => Ok(written.map(|_| Some(true))?),
        }
    };
    poll(CONFLICT_TIMEOUT, attempt).await?.context("it keeps changing")
}

/// Where a cluster stands, in a word or two.
pub fn state(object: &Object, cluster: &Cluster) -> String {
    let has_joined = conditions::is_true(&cluster.conditions, JOINED);
    let was_decided = has_joined
        || object.annotation(DENIED_ANNOTATION).is_some()
        || conditions::find(&cluster.conditions, ACCEPTED).is_some();
    let state = match conditions::status(&cluster.conditions, AVAILABLE) {
        _ if object.is_deleting() => "Leaving",
        _ if !cluster.spec.hub_accepts_client && was_decided => "Denied",
        _ if !cluster.spec.hub_accepts_client => "Pending",
        _ if !has_joined => "Joining",
        Some(Truth::True) => "Available",
        Some(Truth::False) => "Unavailable",
        Some(Truth::Unknown) | None => "Unreachable",
    };
    let is_cordoned = cluster.spec.taints.iter().any(|taint| taint.key == CORDON_TAINT);
    format!("{state}{}", if is_cordoned { ",Cordoned" } else { "" })
}
