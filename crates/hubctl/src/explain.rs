//! `hubctl explain`

use clap::Args;
use hub_core::api::cluster::{ManagedCluster, ManagedClusterStatus};
use hub_core::api::placement::{Ledger, RolloutPolicy};
use hub_core::records::{Cluster, Placement, labels_of};
use hub_core::rollout_policy::{Gates, Terms};
use hub_core::{Object, Record, Scope, Timestamp};
use operations::explain::{Facts, answer};
use operations::runs::{Runs, foremost};
use operations::situation::{self, Situation};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::output::{self, Format, printable};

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
    let (clusters, policies, everywhere) =
        (client.of::<ManagedCluster>().lagging(), client.of::<RolloutPolicy>(), Scope::default());
    let (situation, clusters, runs, policies) = tokio::join!(
        Situation::read(client, &key),
        clusters.list(&everywhere),
        Runs::of(client, &key),
        policies.list(&everywhere)
    );
    let (situation, clusters, runs) = (situation?, clusters?, runs?);
    let cluster = clusters.iter().find(|cluster| cluster.name() == flags.cluster && !cluster.is_deleting());
    let (placement, policies) =
        (Placement::read(&object)?, policies?.iter().map(Terms::read).collect::<Result<Vec<_>, _>>()?);
    let gates = Gates::for_placement(&policies, &placement.labels, Timestamp::now());
    let reported = cluster.map(Object::spec_and_status::<IgnoredAny, ManagedClusterStatus>).transpose()?;
    let answer = answer(&Facts {
        key: &key,
        placement: &placement,
        closure: cluster.and_then(|cluster| gates.closure(&labels_of(cluster))),
        recovery: reported.and_then(|(_, status)| status.recovery),
        status: &object.spec_and_status::<IgnoredAny, _>()?.1,
        is_deleting: object.is_deleting(),
        hold: Ledger::of(&object).hold,
        name: &flags.cluster,
        cluster: cluster.map(Cluster::read).transpose()?,
        members: &situation::members(&clusters)?,
        situation: &situation,
        run: foremost(&runs.all),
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
