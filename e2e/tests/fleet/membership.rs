use anyhow::Result;
use futures::future::try_join_all;
use hub_core::api::cluster::{AVAILABLE, CLOCK_SYNCED, UNAVAILABLE_TAINT, UNREACHABLE_TAINT};
use serde_json::{Value, json};

use crate::manifests::{config_map, namespace, requiring, work};
use crate::shared;
use crate::world::{BINDING, CLUSTER, PLACEMENT, RBAC, REQUEST, WORK, World, assert_mentions};

#[tokio::test(flavor = "multi_thread")]
async fn a_member_that_joins_later_reports_itself_and_gets_what_is_placed() -> Result<()> {
    let mut world = World::unjoined(&["a", "007"]).await?;
    world.fleet.join(&mut world.members[0]).await?;
    world.place_app("shop", json!({}), 1).await?;

    // Waiting for approval survives a restart, and gives nothing away.
    for _ in 0..2 {
        world.start_agent(1).await?;
        let agent = world.members[1].agent()?;
        agent.logs("asking to join").await?;
        assert_eq!(
            [agent.admin_page("/readyz")?.0, agent.admin_page("/readyz?exclude=approval")?.0],
            [503, 200]
        );
        world
            .hub
            .wait_for(CLUSTER, "007", |cluster| cluster["spec"]["taints"][0]["key"] == UNREACHABLE_TAINT)
            .await?;
    }
    assert_eq!(world.hub.list(REQUEST).await?.len(), 2);
    assert_eq!(world.hub.find("Namespace", "007").await?, None);
    assert_mentions(world.fleet.hubctl(&["get", "clusters"]).await?.ok()?, "007    Pending");

    let claim = json!({"apiVersion": "cluster.open-cluster-management.io/v1alpha1", "kind": "ClusterClaim", "metadata": {"name": "region"}, "spec": {"value": "eu"}});
    world.on(1).apply(&claim).await?;
    assert_mentions(world.fleet.hubctl(&["accept", "007"]).await?.ok()?, "agent-registration-bootstrap");
    world.rolled_out("shop", 2).await?;
    assert_eq!(world.image(1, "shop").await?, "app:1");
    let joined = world.hub.wait_for(CLUSTER, "007", |cluster| cluster["spec"]["taints"][0].is_null()).await?;
    let status = &joined["status"];
    assert_eq!([&status["capacity"]["cpu"], &status["allocatable"]["memory"]], ["8", "30Gi"]);
    assert_eq!(
        [&status["clusterClaims"][0]["name"], &status["clusterClaims"][1]["value"]],
        ["agent.fleethub.dev", "eu"]
    );
    assert_mentions(&status["version"]["kubernetes"], "v1.");
    world.hub.wait_for_condition(CLUSTER, "007", CLOCK_SYNCED, "True").await?;

    let listed: Value =
        serde_json::from_str(&world.fleet.hubctl(&["get", "clusters", "-o", "json"]).await?.ok()?)?;
    assert_eq!(listed["items"][0]["metadata"]["name"], "007");
    let listed: Value =
        serde_saphyr::from_str(&world.fleet.hubctl(&["get", "placements", "-o", "yaml"]).await?.ok()?)?;
    assert_eq!(listed["items"][0]["status"]["placementStatuses"][0]["clusterName"], "007");
    assert_mentions(world.fleet.hubctl(&["get", "placements"]).await?.ok()?, "shop   Available   PickAll");
    assert_mentions(
        world.fleet.hubctl(&["accept", "typo", "--timeout=0s"]).await?.error()?,
        "no cluster of that name",
    );
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_member_loses_nothing_holds_up_nothing_and_catches_up() -> Result<()> {
    let mut world = World::joined(&["a", "b"]).await?;
    world.place_app("shop", json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}), 2).await?;
    world.place_app("moved", json!({}), 2).await?;
    let before = [world.app_state(0, "shop").await?, world.app_state(0, "moved").await?];

    world.members[0].agent = None;
    world.hub.patch(CLUSTER, "a", json!({"spec": {"leaseDurationSeconds": 1}})).await?;
    world.hub.wait_for_condition(CLUSTER, "a", AVAILABLE, "Unknown").await?;
    world
        .hub
        .wait_for(CLUSTER, "a", |cluster| cluster["spec"]["taints"][0]["key"] == UNREACHABLE_TAINT)
        .await?;
    world.hub.patch(CLUSTER, "a", json!({"spec": {"leaseDurationSeconds": 60}})).await?;
    world.counts("shop", json!({"available": 1, "offline": 1})).await?;
    assert_mentions(
        world.fleet.hubctl(&["status", "shop", "--wait", "--timeout=0s"]).await?.error()?,
        "a: offline",
    );

    assert_mentions(world.fleet.hubctl(&["status", "shop"]).await?.ok()?, "a         0          Offline");

    assert!(world.explains("shop", "a", "Offline", "it sends no heartbeats").await?["since"].is_string());

    // A policy edit that still wants it, one that does not, and a new version.
    world
        .hub
        .patch(PLACEMENT, "shop", json!({"spec": {"policy": {"tolerations": [{"key": "gpu"}]}}}))
        .await?;
    let only_b = requiring(json!({"matchLabels": {"kubernetes-fleet.io/member-name": "b"}}));
    world.hub.patch(PLACEMENT, "moved", json!({"spec": {"policy": {"affinity": only_b}}})).await?;
    world.set_image("shop", "app:2").await?;
    world.wait_for_image(1, "shop", "app:2").await?;
    world.counts("shop", json!({"clusters": 2, "updated": 1, "available": 1, "offline": 1})).await?;
    world.counts("moved", json!({"clusters": 1, "draining": 1})).await?;
    world.fleet.settle().await?;
    for name in ["a/shop-work", "a/moved-work"] {
        let metadata = &world.hub.get(WORK, name).await?["metadata"];
        assert_eq!((&metadata["generation"], &metadata["deletionTimestamp"]), (&json!(1), &Value::Null));
    }
    assert_eq!([world.app_state(0, "shop").await?, world.app_state(0, "moved").await?], before);

    world.start_agent(0).await?;
    world.wait_for_image(0, "shop", "app:2").await?;
    world.rolled_out("shop", 2).await?;
    world.on(0).wait_until_gone("Namespace", "moved").await?;
    assert_eq!(world.hub.list(REQUEST).await?.len(), 2, "the agent must not have asked to join again");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_member_that_leaves_keeps_its_workloads_and_is_replaced() -> Result<()> {
    let mut world = World::joined(&["a", "b"]).await?;
    world.place_app("shop", json!({}), 2).await?;
    world.hub.patch(CLUSTER, "a", json!({"metadata": {"labels": {"tier": "first"}}})).await?;
    let wish = json!([{"weight": 10, "preference": {"labelSelector": {"matchLabels": {"tier": "first"}}}}]);
    let affinity = json!({"clusterAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": wish}});
    world.fleet.settle().await?;
    world
        .place_app(
            "one",
            json!({"policy": {"placementType": "PickN", "numberOfClusters": 1, "affinity": affinity}}),
            1,
        )
        .await?;
    // It holds a Namespace that a placement delivers into, and must not take that with it.
    let adopt = json!({"resourceIdentifier": {"resource": "namespaces", "name": "shop"}, "updateStrategy": {"type": "CreateOnly"}});
    let by_hand = [config_map("default", "by-hand", "1"), namespace("shop")];
    world.hub.apply(&work("by-hand", &by_hand, json!({"manifestConfigs": [adopt]}))).await?;
    world.hub.wait_for_condition(WORK, "a/by-hand", "Applied", "True").await?;
    let before = [world.app_state(0, "shop").await?, world.app_state(0, "one").await?];

    // With the agent away, the hub has to keep the works, and the agent's right to finish them.
    world.members[0].agent = None;
    world.hub.delete(CLUSTER, "a").await?;
    world.hub.wait_for_condition(CLUSTER, "a", "Deleting", "False").await?;
    world.wait_for_image(1, "one", "app:1").await?;
    world.fleet.settle().await?;
    assert!(world.hub.get(WORK, "a/shop-work").await?["metadata"]["deletionTimestamp"].is_null());

    world.start_agent(0).await?;
    world.hub.wait_until_gone(CLUSTER, "a").await?;
    world.rolled_out("shop", 1).await?;
    world.rolled_out("one", 1).await?;
    assert_eq!([world.app_state(0, "shop").await?, world.app_state(0, "one").await?], before);
    assert_eq!(world.on(0).find("ConfigMap", "default/by-hand").await?, None);
    assert!(world.on(0).list("AppliedManifestWork").await?.is_empty());
    assert!(world.hub.list(BINDING).await?.iter().all(|binding| binding["spec"]["targetCluster"] == "b"));
    assert_eq!(world.hub.find("ClusterRole", &format!("{RBAC}:a")).await?, None);
    assert!(
        world.hub.list("RoleBinding").await?.iter().all(|binding| binding["metadata"]["namespace"] != "a")
    );
    assert!(world.hub.find("Namespace", "a").await?.is_some());
    Ok(())
}

#[test]
fn what_the_hub_gave_is_put_back_when_it_is_edited_or_deleted() -> Result<()> {
    shared::run(async |world| {
        world.admit("repaired").await?;
        let role = format!("{RBAC}:repaired");
        let rules = world.hub.get("ClusterRole", &role).await?["rules"].clone();
        world.hub.patch("ClusterRole", &role, json!({"rules": []})).await?;
        world.hub.wait_for("ClusterRole", &role, |role| role["rules"] == rules).await?;
        for (kind, name) in [
            ("RoleBinding", format!("repaired/{role}:work")),
            ("Lease", "repaired/managed-cluster-lease".to_owned()),
        ] {
            let uid = world.hub.get(kind, &name).await?["metadata"]["uid"].clone();
            world.hub.delete(kind, &name).await?;
            world.hub.wait_for(kind, &name, |object| object["metadata"]["uid"] != uid).await?;
        }
        // Widened, since the other tests' agents depend on it.
        let shared = format!("{RBAC}:work");
        let rules = world.hub.get("ClusterRole", &shared).await?["rules"].clone();
        let more = json!({"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]});
        let widened: Vec<_> = rules.as_array().into_iter().flatten().chain([&more]).collect();
        world.hub.patch("ClusterRole", &shared, json!({"rules": widened})).await?;
        world.hub.wait_for("ClusterRole", &shared, |role| role["rules"] == rules).await.map(drop)
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_member_whose_api_server_is_down_is_offline_until_it_is_back() -> Result<()> {
    let mut world = World::joined(&["a", "b"]).await?;
    world.fleet.start_agent(&mut world.members[0], &["--leader-elect=false"]).await?;
    world.place_app("shop", json!({}), 2).await?;
    let before = [world.app_state(0, "shop").await?, world.app_state(1, "shop").await?];

    // An agent that cannot renew its Lease on the member writes nothing to the hub either.
    let beat_every = |seconds: u32| json!({"spec": {"leaseDurationSeconds": seconds}});
    world.hub.patch(CLUSTER, "b", beat_every(2)).await?;
    world.members.iter_mut().for_each(|member| member.plane.stop_api_server());
    for (name, available, taint) in [("a", "False", UNAVAILABLE_TAINT), ("b", "Unknown", UNREACHABLE_TAINT)] {
        world.hub.wait_for_condition(CLUSTER, name, AVAILABLE, available).await?;
        world.hub.wait_for(CLUSTER, name, |cluster| cluster["spec"]["taints"][0]["key"] == taint).await?;
    }
    world.counts("shop", json!({"available": 0, "offline": 2})).await?;

    world.hub.patch(CLUSTER, "b", beat_every(60)).await?;
    try_join_all(world.members.iter_mut().map(|member| member.plane.start_api_server())).await?;
    world.rolled_out("shop", 2).await?;
    for (member, before) in before.iter().enumerate() {
        assert_eq!(&world.app_state(member, "shop").await?, before);
        world.on(member).delete("ConfigMap", "shop/settings").await?;
        world.on(member).wait_for("ConfigMap", "shop/settings", |_| true).await?;
    }
    Ok(())
}
