use anyhow::Result;
use serde_json::{Value, json};

use crate::manifests::{fleet_object, pick_fixed};
use crate::shared;
use crate::world::{World, assert_mentions, text};

const EVICTION: &str = "ClusterResourcePlacementEviction";

fn eviction(placement: &str, cluster: &str) -> Value {
    fleet_object(
        EVICTION,
        &format!("{placement}-{cluster}"),
        json!({"placementName": placement, "clusterName": cluster}),
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_evictions_together_one_passes_and_a_drain_waits_for_the_budget() -> Result<()> {
    let mut world = World::joined(&["a", "b", "c"]).await?;
    world.place_app("shop", json!({"policy": {"placementType": "PickN", "numberOfClusters": 3}}), 3).await?;
    world
        .hub
        .apply(&fleet_object("ClusterResourcePlacementDisruptionBudget", "shop", json!({"minAvailable": 2})))
        .await?;
    world.members.iter().for_each(|member| member.node.hold());
    for cluster in ["a", "b"] {
        world.hub.apply(&eviction("shop", cluster)).await?;
    }
    world.fleet.start_controller("eviction", &[])?;
    let mut executed = Vec::new();
    for name in ["shop-a", "shop-b"] {
        let judged = world
            .hub
            .wait_for(EVICTION, name, |eviction| eviction["status"]["conditions"][1].is_object())
            .await?;
        executed.push(text(&judged["status"]["conditions"][1]["status"]).to_owned());
    }
    executed.sort();
    assert_eq!(executed, ["False", "True"]);

    // Without a taint the cluster is chosen again, and while it starts there the budget is spent.
    world.counts("shop", json!({"clusters": 3, "available": 2, "draining": 0})).await?;
    world.example("budget").await?;
    world.spread("budgeted", ["", "hello", "hello"]).await?;
    world.ready("budgeted").await?;
    assert_mentions(
        world.hubctl(&["drain", "c", "--dry-run"]).await?,
        "budgeted: would be evicted\nshop: would be evicted",
    );
    assert_mentions(
        world.fleet.hubctl(&["drain", "c", "--timeout=3s", "--yes"]).await?.error()?,
        "c is not drained yet",
    );
    world.spread("budgeted", ["hello", "hello", ""]).await?;
    world.on(2).get("Deployment", "shop/web").await?;

    world.members.iter().for_each(|member| member.node.release());
    assert_mentions(world.hubctl(&["drain", "c", "--yes"]).await?, "shop: evicted\nc: drained");
    assert_eq!(
        (world.on(2).find("Namespace", "shop").await?, world.hub.list(EVICTION).await?.len()),
        (None, 2)
    );

    world.place_settings("pinned", json!({"policy": pick_fixed(&["c"])})).await?;
    world.ready("pinned").await?;
    assert_mentions(world.fleet.hubctl(&["drain", "c", "--yes"]).await?.error()?, "c still has 1 placement");
    Ok(())
}

#[test]
fn an_eviction_is_judged_once_and_pick_all_takes_the_cluster_again() -> Result<()> {
    shared::trio(async |world| {
        world.hub.apply(&eviction("evicted", "b")).await?;
        world.hub.wait_for_condition(EVICTION, "evicted-b", "Valid", "False").await?;
        world.place_settings("evicted", json!({})).await?;
        world.spread("evicted", ["1"; 3]).await?;
        let identity = async |member| {
            anyhow::Ok(world.on(member).get("Namespace", "evicted").await?["metadata"]["uid"].take())
        };
        let before = [identity(0).await?, identity(1).await?];
        world.hub.apply(&eviction("evicted", "a")).await?;
        world.hub.wait_for_condition(EVICTION, "evicted-a", "Executed", "True").await?;
        world.on(0).wait_for("Namespace", "evicted", |again| again["metadata"]["uid"] != before[0]).await?;
        assert_eq!(identity(1).await?, before[1]);
        Ok(())
    })
}
