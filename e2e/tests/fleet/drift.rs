use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{applying_on_a, config_map, namespace, placement, secret, within};
use crate::shared;
use crate::world::{CLUSTER, PLACEMENT, WORK, World, assert_mentions, entry};

/// Waits until a cluster's entry has something in this list, and returns the entry.
async fn listing(world: &World, name: &str, cluster: &str, list: &str) -> Result<Value> {
    let placement =
        world.hub.wait_for(PLACEMENT, name, |placement| entry(placement, cluster)[list].is_array()).await?;
    Ok(entry(&placement, cluster).clone())
}

fn greeting(value: &str) -> Value {
    json!({"data": {"greeting": value}})
}

#[test]
fn an_object_is_adopted_only_once_it_is_the_same_and_an_edit_is_then_reported_and_left() -> Result<()> {
    shared::trio(async |world| {
        let mut local = config_map("guarded", "settings", "");
        local["data"] = greeting("local")["data"].take();
        for object in [namespace("guarded"), local] {
            world.on(0).apply(&object).await?;
        }
        world.example("drift").await?;
        let found = listing(world, "guarded", "a", "diffedPlacements").await?;
        assert_eq!(
            found["diffedPlacements"][0]["observedDiffs"],
            json!([{"path": "/data/greeting", "valueInHub": "hello", "valueInMember": "local"}])
        );
        assert_eq!(found["failedPlacements"][0]["condition"]["reason"], "FailedToTakeOver");
        world.on(0).patch("ConfigMap", "guarded/settings", greeting("hello")).await?;
        world.counts("guarded", json!({"resources": 2, "available": 3})).await?;

        world.on(0).patch("ConfigMap", "guarded/settings", greeting("edited")).await?;
        let found = listing(world, "guarded", "a", "driftedPlacements").await?;
        assert_eq!(found["failedPlacements"][0]["condition"]["reason"], "FoundDrifts");
        assert_eq!(world.settings("guarded").await?, ["edited", "hello", "hello"]);
        let dashboard = world.fleet.start_dashboard(&[]).await?;
        let visitor = dashboard.enter().await?;
        visitor.sees("/", &["attention-Drift"]).await?;
        visitor
            .sees("/placement?name=guarded", &["a: Drifted", "<del>hello</del> → <ins>edited</ins>"])
            .await?;
        world.on(1).delete("ConfigMap", "guarded/settings").await?;
        world.spread("guarded", ["edited", "hello", "hello"]).await?;
        world.hub.patch("ConfigMap", "guarded/settings", greeting("newer")).await?;
        world.spread("guarded", ["newer"; 3]).await?;
        world.ready("guarded").await.map(drop)
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn drift_outlasts_a_restart_and_a_neighbours_change_and_no_secret_is_shown() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    world.store_app("shop").await?;
    world.hub.apply(&within("shop", secret("s", "hunter2"))).await?;
    let scale = |replicas| json!({"spec": {"replicas": replicas}});
    world.hub.patch("Deployment", "shop/web", scale(2)).await?;
    world.hub.apply(&placement("shop", applying_on_a(json!({})))).await?;
    world.counts("shop", json!({"resources": 4, "available": 1})).await?;
    world.on(0).patch("Deployment", "shop/web", scale(5)).await?;
    world.on(0).wait_for("Deployment", "shop/web", |web| web["spec"]["replicas"] == 2).await?;

    world.hub.apply(&placement("shop", applying_on_a(json!({"whenToApply": "IfNotDrifted"})))).await?;
    world
        .hub
        .wait_for(WORK, "a/shop-work", |work| {
            work["spec"]["applyPolicy"]["whenToApply"] == "IfNotDrifted"
                && condition(work, "Applied")["status"] == "True"
        })
        .await?;
    world.members[0].agent = None;
    world.on(0).patch("Deployment", "shop/web", scale(5)).await?;
    world.on(0).patch("Secret", "shop/s", json!({"stringData": {"key": "changed-locally"}})).await?;
    world.hub.apply(&config_map("shop", "settings", "2")).await?;
    world.start_agent(0).await?;
    world.spread("shop", ["2"]).await?;
    let found = listing(&world, "shop", "a", "driftedPlacements").await?;
    let drifts = &found["driftedPlacements"];
    assert_eq!(drifts[0]["observedDrifts"][0]["valueInMember"], "(redacted for security reasons)");
    assert_eq!(
        drifts[1]["observedDrifts"],
        json!([{"path": "/spec/replicas", "valueInHub": "2", "valueInMember": "5"}])
    );
    let shown = format!(
        "{found} {} {}",
        world.hub.get(WORK, "a/shop-work").await?["status"],
        world.fleet.sandbox.log_tails()
    );
    assert!(
        ["hunter2", "changed-locally"]
            .iter()
            .all(|value| !shown.contains(value) && !shown.contains(&STANDARD.encode(value)))
    );

    world.hub.patch("Deployment", "shop/web", scale(3)).await?;
    world.on(0).wait_for("Deployment", "shop/web", |web| web["spec"]["replicas"] == 3).await?;

    // An agent that is not ours is given nothing that it would get wrong.
    world.members[0].agent = None;
    world.hub.patch(CLUSTER, "a", json!({"status": {"clusterClaims": []}})).await?;
    world.says("shop", "IfNotDrifted needs fleethub's agent").await.map(drop)
}

#[test]
fn report_diff_lists_differences_and_neither_writes_nor_deletes() -> Result<()> {
    shared::trio(async |world| {
        for object in [namespace("audited"), config_map("audited", "settings", "extra")] {
            world.on(0).apply(&object).await?;
        }
        let before = world.on(0).get("ConfigMap", "audited/settings").await?;
        world.example("report-diff").await?;
        let audited = world.counts("audited", json!({"resources": 2, "available": 3})).await?;
        assert_eq!(
            condition(&audited, "ClusterResourcePlacementDiffReported")["reason"],
            "DiffReportingCompleted"
        );
        assert_eq!(condition(&audited, "ClusterResourcePlacementApplied"), &Value::Null);
        let diffs = json!([{"path": "/data/greeting", "valueInHub": "hello"}, {"path": "/data/key", "valueInMember": "extra"}]);
        assert_eq!(entry(&audited, "a")["diffedPlacements"][0]["observedDiffs"], diffs);
        assert_eq!(
            entry(&audited, "b")["diffedPlacements"][0]["observedDiffs"],
            json!([{"path": "/", "valueInHub": "(the whole object)"}])
        );
        assert_mentions(
            world.hubctl(&["status", "audited", "--wait"]).await?,
            "ConfigMap audited/settings differs at /data/greeting",
        );

        world.hub.delete(PLACEMENT, "audited").await?;
        world.hub.wait_until_gone(PLACEMENT, "audited").await?;
        assert_eq!(world.on(0).get("ConfigMap", "audited/settings").await?, before);
        assert_eq!(world.on(1).find("Namespace", "audited").await?, None);
        Ok(())
    })
}

#[test]
fn what_was_never_adopted_is_never_deleted() -> Result<()> {
    shared::trio(async |world| {
        for object in [namespace("theirs"), config_map("theirs", "settings", "local")] {
            world.on(0).apply(&object).await?;
        }
        world.place_settings("theirs", applying_on_a(json!({"whenToTakeOver": "Never"}))).await?;
        for value in ["1", "2"] {
            world.hub.apply(&config_map("theirs", "ours", value)).await?;
            world.on(0).wait_for("ConfigMap", "theirs/ours", |ours| ours["data"]["key"] == value).await?;
        }
        assert_eq!(
            listing(world, "theirs", "a", "failedPlacements").await?["failedPlacements"][0]["condition"]["reason"],
            "NotTakenOver"
        );
        world.hub.delete(PLACEMENT, "theirs").await?;
        world.hub.wait_until_gone(PLACEMENT, "theirs").await?;
        assert_eq!(
            (
                world.settings("theirs").await?[0].as_str(),
                world.on(0).find("ConfigMap", "theirs/ours").await?
            ),
            ("local", None)
        );
        Ok(())
    })
}

#[test]
fn an_adopted_namespace_stays_for_the_sake_of_what_was_not_adopted_in_it() -> Result<()> {
    shared::trio(async |world| {
        for object in [namespace("partly"), config_map("partly", "settings", "local")] {
            world.on(0).apply(&object).await?;
        }
        world.place_settings("partly", applying_on_a(json!({"whenToTakeOver": "IfNoDiff"}))).await?;
        listing(world, "partly", "a", "diffedPlacements").await?;
        world.hub.delete(PLACEMENT, "partly").await?;
        world.hub.wait_until_gone(PLACEMENT, "partly").await?;
        assert_eq!(world.settings("partly").await?[0], "local");
        Ok(())
    })
}

#[test]
fn another_owner_and_another_manager_each_need_their_own_consent() -> Result<()> {
    shared::trio(async |world| {
        let owner = world.on(0).apply(&namespace("owned")).await?;
        let mut local = config_map("owned", "settings", "local");
        local["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "Namespace", "name": "owned", "uid": owner["metadata"]["uid"]}]);
        local["data"]["other"] = json!("theirs");
        world.on(0).apply(&local).await?;
        let mut settings = json!({"type": "ServerSideApply"});
        world.place_settings("owned", applying_on_a(settings.clone())).await?;
        world.says("owned", "it has another owner").await?;

        settings["allowCoOwnership"] = json!(true);
        world.hub.apply(&placement("owned", applying_on_a(settings.clone()))).await?;
        world.says("owned", "conflict").await?;
        (settings["serverSideApplyConfig"], settings["comparisonOption"]) =
            (json!({"force": true}), json!("FullComparison"));
        world.hub.apply(&placement("owned", applying_on_a(settings))).await?;
        let owned = world.ready("owned").await?;
        assert_eq!(world.settings("owned").await?[0], "1");
        // The other manager's field stays, and a full comparison shows it without failing.
        assert_eq!(
            entry(&owned, "a")["driftedPlacements"][0]["observedDrifts"],
            json!([{"path": "/data/other", "valueInMember": "theirs"}])
        );
        world.hub.delete(PLACEMENT, "owned").await?;
        world.hub.wait_until_gone(PLACEMENT, "owned").await?;
        assert_eq!(world.settings("owned").await?[0], "1", "it is left to its other owner");
        Ok(())
    })
}

#[test]
fn a_drift_that_no_apply_could_undo_is_found_by_a_full_comparison() -> Result<()> {
    shared::trio(async |world| {
        world.place_settings("frozen", applying_on_a(json!({"whenToApply": "IfNotDrifted"}))).await?;
        world.counts("frozen", json!({"resources": 2, "available": 1})).await?;
        world
            .on(0)
            .patch("ConfigMap", "frozen/settings", json!({"immutable": true, "data": {"key": "local"}}))
            .await?;
        let found = listing(world, "frozen", "a", "driftedPlacements").await?;
        assert_eq!(found["failedPlacements"][0]["condition"]["reason"], "FoundDriftsInDegradedMode");
        Ok(())
    })
}
