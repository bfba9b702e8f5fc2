//! `hubctl explain`

mod answer;

use clap::Args;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{ClusterStagedUpdateRun, Ledger, RunSpec, RunStatus};
use hub_core::records::{Cluster, Placement};
use hub_core::{Record, Scope};
use serde_json::json;

use crate::output::{self, Format, printable};
use crate::situation::{self, Situation};
use crate::{Hub, Named};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    named: Named,
    /// The cluster's name
    cluster: String,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let object = flags.named.find(hub).await?.1;
    let (key, client) = (object.key(), &hub.client);
    let (clusters, runs) = (client.of::<ManagedCluster>(), client.twins::<ClusterStagedUpdateRun>());
    let (everywhere, beside) =
        (Scope::default(), Scope { namespace: object.metadata.namespace.clone(), ..Scope::default() });
    let (situation, clusters, runs) =
        tokio::join!(Situation::read(client, &key), clusters.list(&everywhere), runs.list(&beside));
    let (situation, clusters, mut runs) = (situation?, clusters?, runs?);
    runs.sort_by_key(|run| run.metadata.creation_timestamp.clone());
    let run = runs.iter().rev().find_map(|run| {
        let (spec, status): (RunSpec, RunStatus) = run.spec_and_status().ok()?;
        (*spec.placement_name == *key.name).then(|| (run.name(), spec, status))
    });
    let cluster = clusters.iter().find(|cluster| cluster.name() == flags.cluster && !cluster.is_deleting());
    let answer = answer::answer(&answer::Facts {
        key: &key,
        placement: &Placement::read(&object)?,
        status: &object.spec_and_status::<serde::de::IgnoredAny, _>()?.1,
        is_deleting: object.is_deleting(),
        hold: Ledger::of(&object).hold,
        name: &flags.cluster,
        cluster: cluster.map(Cluster::read).transpose()?,
        members: &situation::members(&clusters)?,
        situation: &situation,
        run,
    })?;
    output::show(flags.output, &json!(answer), || {
        let since = answer
            .since
            .as_ref()
            .and_then(|since| since.time())
            .map(|since| format!("Since: {} ago", output::since(since)));
        let lines =
            [format!("{key} on {}: {}", flags.cluster, answer.state), format!("Why:   {}", answer.cause)];
        let details = answer.details.iter().map(|detail| format!("       {detail}"));
        let advice = (!answer.advice.is_empty()).then(|| format!("Next:  {}", answer.advice));
        lines
            .into_iter()
            .chain(details)
            .chain(since)
            .chain(advice)
            .map(|line| printable(&line) + "\n")
            .collect()
    })
}
