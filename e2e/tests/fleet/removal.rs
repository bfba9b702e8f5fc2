use anyhow::Result;
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{config_map, placement};
use crate::world::{BINDING, PLACEMENT, WORK, World, assert_mentions, refusal};

#[tokio::test(flavor = "multi_thread")]
async fn deleting_a_placement_removes_its_objects_and_only_those() -> Result<()> {
    let world = World::joined(&["a", "b"]).await?;
    world.place_app("shop", json!({}), 2).await?;
    world.place_app("other", json!({}), 2).await?;
    world
        .place_app("kept", json!({"strategy": {"deleteStrategy": {"propagationPolicy": "Abandon"}}}), 2)
        .await?;
    let untouched = [world.app_state(0, "other").await?, world.app_state(1, "kept").await?];

    for name in ["shop", "kept"] {
        world.hub.delete(PLACEMENT, name).await?;
        world.hub.wait_until_gone(PLACEMENT, name).await?;
    }
    for member in 0..2 {
        assert_eq!(world.on(member).find("Namespace", "shop").await?, None);
    }
    assert_eq!([world.app_state(0, "other").await?, world.app_state(1, "kept").await?], untouched);
    for kind in [BINDING, WORK, "ClusterResourceSnapshot", "ClusterSchedulingPolicySnapshot"] {
        let left = world.hub.list(kind).await?;
        assert!(
            left.iter()
                .all(|object| object["metadata"]["labels"]["kubernetes-fleet.io/parent-CRP"] == "other"),
            "{kind}"
        );
    }

    // The same name starts at revision 0 again, and must not get the earlier content.
    world.set_image("shop", "app:2").await?;
    world.hub.apply(&placement("shop", json!({}))).await?;
    world.rolled_out("shop", 2).await?;
    assert_eq!(world.image(0, "shop").await?, "app:2");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dropped_object_goes_but_nothing_that_merely_vanishes_on_the_hub_removes_one() -> Result<()> {
    let world = World::joined(&["a"]).await?;
    let member = world.on(0);
    world.place_app("shop", json!({"revisionHistoryLimit": 2}), 1).await?;
    member.apply(&config_map("shop", "local", "1")).await?;
    world.hub.apply(&config_map("shop", "extra", "1")).await?;
    member.wait_for("ConfigMap", "shop/extra", |_| true).await?;
    world.hub.delete("ConfigMap", "shop/extra").await?;
    member.wait_until_gone("ConfigMap", "shop/extra").await?;
    world.hub.wait_until_gone("ClusterResourceSnapshot", "shop-0-snapshot").await?;
    assert!(member.find("ConfigMap", "shop/local").await?.is_some());
    let before = world.app_state(0, "shop").await?;

    // Revision 1 has the extra ConfigMap. It must not come back when revision 2 is deleted.
    world.hub.delete("ClusterResourceSnapshot", "shop-2-snapshot").await?;
    world.hub.wait_for(PLACEMENT, "shop", |shop| shop["status"]["observedResourceIndex"] == "3").await?;
    world.rolled_out("shop", 1).await?;
    assert_eq!(world.hub.get(WORK, "a/shop-work").await?["metadata"]["generation"], 3);

    world.hub.patch(WORK, "a/shop-work", json!({"spec": {"manifestConfigs": []}})).await?;
    world.hub.wait_for(WORK, "a/shop-work", |work| work["spec"]["manifestConfigs"][0].is_object()).await?;
    world.rolled_out("shop", 1).await?;
    world.fleet.settle().await?;
    assert_eq!(world.app_state(0, "shop").await?[2], before[2]);
    let before = world.app_state(0, "shop").await?;

    // With the controllers paused, the placement goes without its finalizers.
    world.fleet.controllers.values().try_for_each(testbed::Process::pause)?;
    world.hub.patch(PLACEMENT, "shop", json!({"metadata": {"finalizers": []}})).await?;
    world.hub.delete(PLACEMENT, "shop").await?;
    world.fleet.controllers.values().try_for_each(testbed::Process::resume)?;
    world.fleet.settle().await?;
    assert!(world.hub.get(WORK, "a/shop-work").await?["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(world.app_state(0, "shop").await?, before);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn deleting_a_work_a_members_namespace_or_the_placement_crd_leaves_workloads_running() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    world.place_app("shop", json!({}), 1).await?;
    let before = world.app_state(0, "shop").await?;

    // Deleting the placement still counts when someone has deleted its work first.
    world.place_app("unwanted", json!({}), 1).await?;
    world.members[0].agent = None;
    world.hub.delete(WORK, "a/unwanted-work").await?;
    world.hub.delete(PLACEMENT, "unwanted").await?;
    world
        .hub
        .wait_for(WORK, "a/unwanted-work", |work| {
            work["metadata"]["annotations"]["fleethub.dev/delete-order"].is_string()
        })
        .await?;
    world.start_agent(0).await?;
    world.on(0).wait_until_gone("Namespace", "unwanted").await?;

    for (kind, name) in [(WORK, "a/shop-work"), ("Namespace", "a")] {
        let uid = world.hub.get(WORK, "a/shop-work").await?["metadata"]["uid"].clone();
        if kind == WORK {
            world.hub.delete(kind, name).await?;
        } else {
            assert_mentions(refusal(world.hub.delete(kind, name).await), "fleethub.dev/allow-deletion=true");
            world.delete_on_purpose(kind, name).await?;
        }
        let is_back =
            |work: &Value| work["metadata"]["uid"] != uid && condition(work, "Applied")["status"] == "True";
        world.hub.wait_for(WORK, "a/shop-work", is_back).await?;
        assert_eq!(world.app_state(0, "shop").await?, before, "after deleting the {kind}");
    }

    // This deletes every placement, and the controllers are there to see it.
    let placements = "clusterresourceplacements.placement.kubernetes-fleet.io";
    assert_mentions(
        refusal(world.hub.delete("CustomResourceDefinition", placements).await),
        "the fleet needs this",
    );
    world.delete_on_purpose("CustomResourceDefinition", placements).await?;
    world.hub.wait_until_gone("CustomResourceDefinition", placements).await?;
    assert!(world.on(0).list("AppliedManifestWork").await?.is_empty());
    assert_eq!(world.app_state(0, "shop").await?, before);
    Ok(())
}
