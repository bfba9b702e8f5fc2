//! azure-cluster on a real API server and a fake Azure. The scenes of a test share the first, and each has a
//! fake, a namespace and an operator version of its own.

mod client;
mod guards;
mod scene;
mod story;

use anyhow::{Context, Result};
use serde_json::json;

use crate::foreign::{real_crds, serve};
use crate::manifests::namespace;
use crate::world::{World, scenes};

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
const KIND: &str = "AzureCluster";

/// The real CRDs that we have are from before v1beta1.
fn versions() -> &'static [&'static str] {
    if real_crds().is_some() { &["v1alpha3"] } else { &["v1alpha3", "v1beta1"] }
}

async fn start(profile: &str) -> Result<World> {
    let mut world = World::bare(&[]).await?;
    world.install(json!({"azure-cluster": {"enabled": true, "profile": profile}})).await?;
    world.hub.apply(&namespace("giantswarm")).await?;
    Ok(world)
}

pub async fn serve_azure_clusters(world: &World) -> Result<()> {
    serve(&world.hub, "Namespaced", versions(), &[(KIND, "azureclusters.infrastructure.cluster.x-k8s.io")])
        .await
}

pub async fn serve_the_rest(world: &World) -> Result<()> {
    let cluster_api = [
        ("AzureMachine", "azuremachines.infrastructure.cluster.x-k8s.io"),
        ("AzureClusterIdentity", "azureclusteridentities.infrastructure.cluster.x-k8s.io"),
        ("Cluster", "clusters.cluster.x-k8s.io"),
    ];
    serve(&world.hub, "Namespaced", versions(), &cluster_api).await?;
    let legacy = [
        ("AzureConfig", "azureconfigs.provider.giantswarm.io"),
        ("AzureClusterConfig", "azureclusterconfigs.core.giantswarm.io"),
    ];
    serve(&world.hub, "Namespaced", &["v1alpha1"], &legacy).await?;
    serve(&world.hub, "Cluster", &["v1alpha1"], &[("Release", "releases.release.giantswarm.io")]).await?;
    let components = [json!({"name": "cluster-operator", "version": "0.23.22"})];
    let spec =
        json!({"apps": [], "components": components, "date": "2021-03-01T00:00:00Z", "state": "active"});
    let release = json!({"apiVersion": "release.giantswarm.io/v1alpha1", "kind": "Release", "metadata": {"name": "v14.1.0"}, "spec": spec});
    world.hub.apply(&release).await.map(drop)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_goes_from_creation_to_deletion_and_harms_nothing_that_is_not_its_own() -> Result<()> {
    let world = &start("giantswarm").await?;
    serve_azure_clusters(world).await?;
    serve_the_rest(world).await?;
    let stories =
        versions().iter().map(async |version| story::whole_life(world, version).await.context(*version));
    futures::future::try_join_all(stories).await?;
    scenes!(
        world,
        guards::a_pause_and_a_hand_over_clean_nothing_up,
        guards::a_namesake_touches_nothing_of_the_first,
        guards::identities_are_mended_unless_they_are_the_users,
        guards::a_dry_run_writes_nothing
    )?;
    guards::deleting_the_crd_spares_the_legacy_objects(world).await
}

#[tokio::test(flavor = "multi_thread")]
async fn the_subnets_profile_needs_one_crd_and_copes_with_what_azure_does() -> Result<()> {
    let world = &start("subnets").await?;
    client::it_waits_for_its_crd_and_takes_other_names(world).await?;
    scenes!(
        world,
        client::a_429_silences_the_whole_subscription_and_no_other,
        client::tokens_follow_the_secret,
        client::a_workload_identity_is_only_for_the_operators_secrets,
        client::a_partial_list_deletes_nothing_and_failures_reach_sentry
    )
    .map(drop)
}
