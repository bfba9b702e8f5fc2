//! `hubctl get`

use clap::{Args, ValueEnum};
use hub_core::api::cluster::{AVAILABLE, JOINED, ManagedCluster};
use hub_core::api::placement::ClusterResourcePlacement;
use hub_core::conditions::{self, Truth};
use hub_core::{Object, Scope};
use serde_json::json;

use crate::Hub;
use crate::output::{self, Format};
use crate::status::Rollout;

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
    #[value(alias = "placement")]
    Placements,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let collection = match flags.what {
        Kind::Clusters => hub.served::<ManagedCluster>().await?,
        Kind::Placements => hub.served::<ClusterResourcePlacement>().await?,
    };
    let objects = collection.list(&Scope::default()).await?;
    let items = objects.iter().map(output::document).collect::<anyhow::Result<Vec<_>>>()?;
    output::show(flags.output, &json!({"apiVersion": "v1", "kind": "List", "items": items}), || {
        match flags.what {
            Kind::Clusters => output::table(
                ["NAME", "STATE", "VERSION", "CPU", "MEMORY", "AGE", "LABELS"],
                objects.iter().map(cluster_row),
            ),
            Kind::Placements => output::table(
                ["NAME", "STATE", "POLICY", "REVISION", "UPDATED", "AVAILABLE", "AGE"],
                objects.iter().map(placement_row),
            ),
        }
    })
}

/// One object that cannot be read must not hide the others.
fn unreadable<const N: usize>(object: &Object) -> [String; N] {
    std::array::from_fn(|column| {
        [object.name(), "Unreadable"].get(column).copied().unwrap_or_default().to_owned()
    })
}

fn cluster_row(object: &Object) -> [String; 7] {
    let Ok(cluster) = object.parse::<ManagedCluster>() else { return unreadable(object) };
    let status = cluster.status.unwrap_or_default();
    let has_joined = conditions::is_true(&status.conditions, JOINED);
    let state = match conditions::find(&status.conditions, AVAILABLE).map(|available| available.status) {
        _ if object.is_deleting() => "Leaving",
        _ if !cluster.spec.hub_accepts_client && has_joined => "Denied",
        _ if !cluster.spec.hub_accepts_client => "Pending",
        _ if !has_joined => "Joining",
        Some(Truth::True) => "Available",
        Some(Truth::False) => "Unavailable",
        Some(Truth::Unknown) | None => "Unreachable",
    };
    let capacity =
        |resource| status.capacity.get(resource).map(|quantity| quantity.0.clone()).unwrap_or_default();
    let version = status.version.kubernetes.clone();
    [
        object.name().to_owned(),
        state.to_owned(),
        version,
        capacity("cpu"),
        capacity("memory"),
        output::age(object),
        output::labels(object),
    ]
}

fn placement_row(object: &Object) -> [String; 7] {
    let Ok(rollout) = Rollout::read(object) else { return unreadable(object) };
    let counts = rollout.counts();
    [
        object.name().to_owned(),
        format!("{:?}", rollout.state()),
        format!("{:?}", rollout.spec.policy.placement_type),
        rollout.status.observed_resource_index.clone(),
        format!("{}/{}", counts.updated, counts.clusters),
        format!("{}/{}", counts.available, counts.clusters),
        output::age(object),
    ]
}
