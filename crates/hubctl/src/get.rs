//! `hubctl get`

use clap::{Args, ValueEnum};
use hub_core::api::cluster::{AVAILABLE, ManagedCluster};
use hub_core::api::cluster_set::{ManagedClusterSet, SelectorType};
use hub_core::api::placement::ClusterResourcePlacement;
use hub_core::membership::HUB_SUSPECTED;
use hub_core::records::{Cluster, ClusterSet};
use hub_core::{Object, Record, Scope, conditions};
use serde_json::json;

use crate::output::{self, Format, unreadable};
use crate::status::Rollout;
use crate::{Hub, cluster};

#[derive(Args)]
pub struct Flags {
    what: Kind,
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    #[value(alias = "cluster")]
    Clusters,
    #[value(alias = "clusterset")]
    Clustersets,
    #[value(alias = "placement")]
    Placements,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let collection = match flags.what {
        Kind::Clusters => hub.served::<ManagedCluster>().await?,
        Kind::Clustersets => hub.served::<ManagedClusterSet>().await?,
        Kind::Placements => hub.served::<ClusterResourcePlacement>().await?.with_twin(),
    };
    let mut objects = Vec::new();
    for side in collection.sides() {
        objects.extend(side.list(&Scope::default()).await?);
    }
    let table = match flags.what {
        _ if flags.output != Format::Table => String::new(),
        Kind::Clusters => {
            if objects.iter().any(fell_silent_with_most) {
                eprintln!("Most clusters fell silent together, so {HUB_SUSPECTED}.");
            }
            let header = ["NAME", "STATE", "VERSION", "CPU", "MEMORY", "AGE", "LABELS"];
            output::table(header, objects.iter().map(cluster_row))
        }
        Kind::Clustersets => {
            let clusters = hub.client.of::<ManagedCluster>().list(&Scope::default()).await?;
            let header = ["NAME", "CLUSTERS", "AVAILABLE", "AGE", "NAMESPACES", "SELECTOR"];
            output::table(header, objects.iter().map(|set| set_row(set, &clusters)))
        }
        Kind::Placements => output::table(
            ["NAME", "STATE", "POLICY", "REVISION", "UPDATED", "AVAILABLE", "AGE"],
            objects.iter().map(placement_row),
        ),
    };
    let items = objects.iter().map(output::document).collect::<anyhow::Result<Vec<_>>>()?;
    output::show(flags.output, &json!({"apiVersion": "v1", "kind": "List", "items": items}), || table)
}

fn fell_silent_with_most(object: &Object) -> bool {
    Cluster::read(object).is_ok_and(|cluster| {
        conditions::find(&cluster.conditions, AVAILABLE)
            .is_some_and(|found| found.message.contains(HUB_SUSPECTED))
    })
}

fn cluster_row(object: &Object) -> [String; 7] {
    let (Ok(whole), Ok(read)) = (object.parse::<ManagedCluster>(), Cluster::read(object)) else {
        return unreadable(object);
    };
    let status = whole.status.unwrap_or_default();
    let capacity =
        |resource| status.capacity.get(resource).map(|quantity| quantity.0.clone()).unwrap_or_default();
    [
        object.name().to_owned(),
        cluster::state(object, &read),
        status.version.kubernetes.clone(),
        capacity("cpu"),
        capacity("memory"),
        output::age(object),
        output::labels(object),
    ]
}

fn set_row(object: &Object, clusters: &[Object]) -> [String; 6] {
    let Ok(set) = ClusterSet::read(object) else { return unreadable(object) };
    let is_in =
        |cluster: &&Object| set.contains(&cluster.metadata.labels.clone().unwrap_or_default()) == Ok(true);
    let is_online = |cluster: &&&Object| {
        !cluster.is_deleting() && Cluster::read(cluster).is_ok_and(|cluster| cluster.why_offline().is_none())
    };
    let members: Vec<_> = clusters.iter().filter(is_in).collect();
    let selector = match set.spec.cluster_selector.compile(object.name()) {
        Ok(Some(selector)) if selector.selects_all() => "(all)".to_owned(),
        Ok(Some(_)) if set.spec.cluster_selector.selector_type == SelectorType::ExclusiveClusterSetLabel => {
            "(exclusive)".to_owned()
        }
        Ok(Some(selector)) => selector.to_string(),
        Ok(None) => "(none)".to_owned(),
        Err(why) => format!("(invalid: {why})"),
    };
    let namespaces: Vec<_> =
        set.spec.managed_namespaces.iter().map(|namespace| namespace.name.as_str()).collect();
    [
        object.name().to_owned(),
        members.len().to_string(),
        members.iter().filter(is_online).count().to_string(),
        output::age(object),
        namespaces.join(","),
        selector,
    ]
}

fn placement_row(object: &Object) -> [String; 7] {
    let Ok(rollout) = Rollout::read(object) else { return unreadable(object) };
    let counts = rollout.counts();
    [
        object.key().to_string(),
        format!("{:?}", rollout.state()),
        format!("{:?}", rollout.spec.policy.placement_type),
        rollout.status.observed_resource_index.clone(),
        format!("{}/{}", counts.updated, counts.clusters),
        format!("{}/{}", counts.available, counts.clusters),
        output::age(object),
    ]
}
