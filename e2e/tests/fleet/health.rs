use anyhow::Result;
use hub_core::Timestamp;
use hub_core::api::cluster::{AVAILABLE, CLOCK_SYNCED};
use hub_core::membership::HUB_SUSPECTED;
use serde_json::{Value, json};
use testbed::condition;

use crate::addons::feature_is;
use crate::manifests::{addon, lease};
use crate::shared;
use crate::world::{ADDON, CLUSTER, World, assert_mentions, text};

/// Reports a cluster as available, as its agent would.
async fn report(world: &World, cluster: &str) -> Result<()> {
    let available = json!({"type": AVAILABLE, "status": "True", "reason": "Up", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    let mut conditions = world.hub.get(CLUSTER, cluster).await?["status"]["conditions"].take();
    conditions.as_array_mut().into_iter().for_each(|all| all.push(available.clone()));
    world.hub.patch(CLUSTER, cluster, json!({"status": {"conditions": conditions}})).await
}

#[test]
fn an_absurd_heartbeat_is_reported_as_skew_and_costs_no_availability() -> Result<()> {
    shared::run(async |world| {
        world.admit("skewed").await?;
        report(world, "skewed").await?;
        let renew = async |time: Value| {
            world
                .hub
                .patch("Lease", "skewed/managed-cluster-lease", json!({"spec": {"renewTime": time}}))
                .await
        };
        let clock =
            async |status| world.hub.wait_for_condition(CLUSTER, "skewed", CLOCK_SYNCED, status).await;
        for absurd in ["9999-12-31T23:59:59.000000Z", "0001-01-02T00:00:00.000000Z"] {
            renew(lease("", "", Timestamp::now())["spec"]["renewTime"].take()).await?;
            clock("True").await?;
            renew(json!(absurd)).await?;
            assert_mentions(&clock("False").await?["message"], "300 s or more");
        }
        renew(Value::Null).await?;
        let skip = json!({"registration.open-cluster-management.io/skip-clock-sync-check": "true"});
        world.hub.patch(CLUSTER, "skewed", json!({"metadata": {"annotations": skip}})).await?;
        clock("True").await?;
        assert_eq!(condition(&world.hub.get(CLUSTER, "skewed").await?, AVAILABLE)["status"], "True");
        Ok(())
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restart_gives_a_full_grace_and_a_fleet_that_lapses_together_points_at_the_hub() -> Result<()> {
    let mut world = World::unjoined(&[]).await?;
    world.fleet.controllers.remove("lease");
    let names = ["a", "b", "c"];
    for name in names {
        world.admit(name).await?;
        report(&world, name).await?;
        world.hub.patch(CLUSTER, name, json!({"spec": {"leaseDurationSeconds": 1}})).await?;
        world.hub.apply(&lease(name, "managed-cluster-lease", Timestamp::UNIX_EPOCH)).await?;
    }
    world.hub.apply(&addon("a", "logs", json!({}))).await?;

    // The leases are decades old, and still count from the controller's start.
    world.fleet.start_controller("lease", &["--grace-periods=1000"])?;
    world.fleet.settle().await?;
    assert_eq!(condition(&world.hub.get(CLUSTER, "a").await?, AVAILABLE)["status"], "True");

    world.fleet.start_controller("lease", &["--grace-periods=4"])?;
    for name in names {
        let silent = world.hub.wait_for_condition(CLUSTER, name, AVAILABLE, "Unknown").await?;
        assert!(text(&silent["message"]).contains(HUB_SUSPECTED), "{silent}");
    }
    assert_mentions(world.fleet.hubctl(&["get", "clusters"]).await?.stderr, HUB_SUSPECTED);
    let unknown = world.hub.wait_for_condition(ADDON, "a/logs", "Available", "Unknown").await?;
    assert_eq!(unknown["reason"], "ManagedClusterLeaseUpdateStopped");
    feature_is(&world, "a", "logs", json!("unreachable")).await
}
