//! Deadlines, automatic rollback and windows.

use anyhow::Result;
use hub_core::api::cluster::AVAILABLE;
use hub_core::api::placement::{ROLLED_BACK, ROLLOUT_PAUSED, TRACK_RECORD_ANNOTATION};
use serde_json::{Value, json};
use testbed::{condition, until};

use crate::manifests::{config_map, fleet_object, pick_fixed, placement, replacing, workload};
use crate::shared::trio;
use crate::staged::{RUN, STRATEGY, run};
use crate::world::{CLUSTER, PLACEMENT, World, assert_mentions, refusal, text};

const POLICY: &str = "RolloutPolicy";
/// A deadline that no healthy release misses, however busy the machine is.
const AMPLE: &str = "1h";

fn policy(name: &str, mut spec: Value) -> Value {
    spec["placementSelector"] = json!({"matchLabels": {"policy": name}});
    json!({"apiVersion": "fleethub.dev/v1alpha1", "kind": POLICY, "metadata": {"name": name}, "spec": spec})
}

fn always(type_: &str, clusters: Value) -> Value {
    json!({"type": type_, "schedule": "0 0 * * *", "duration": "48h", "timeZone": "Asia/Tokyo", "clusterSelector": {"matchLabels": clusters}})
}

/// Puts the placement under a policy of the same name.
async fn govern(world: &World, name: &str, spec: Value) -> Result<()> {
    world.hub.apply(&policy(name, spec)).await?;
    world.hub.wait_for_condition(POLICY, name, "Valid", "True").await?;
    world.hub.patch(PLACEMENT, name, json!({"metadata": {"labels": {"policy": name}}})).await
}

async fn proves_good(world: &World, name: &str, revision: u8) -> Result<()> {
    let is_good = |placement: &Value| {
        let record: Value =
            serde_json::from_str(text(&placement["metadata"]["annotations"][TRACK_RECORD_ANNOTATION]))
                .unwrap_or_default();
        record["good"]["revision"] == format!("{name}-{revision}-snapshot")
    };
    world.hub.wait_for(PLACEMENT, name, is_good).await.map(drop)
}

async fn set_deadline(world: &World, name: &str, deadline: &str) -> Result<()> {
    world.hub.patch(POLICY, name, json!({"spec": {"progressDeadline": deadline}})).await
}

/// Each rises whenever the member's Deployment is changed.
async fn generations(world: &World, name: &str, members: &[usize]) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for member in members {
        all.push(
            world.on(*member).get("Deployment", &format!("{name}/web")).await?["metadata"]["generation"]
                .take(),
        );
    }
    Ok(all)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_release_stops_in_the_canary_stage_and_reverts_while_one_cluster_is_offline_and_another_joins()
-> Result<()> {
    let mut world = World::unjoined(&["a", "b", "c"]).await?;
    world.fleet.start_remaining_controllers()?;
    for (member, name, env) in [(0, "a", "canary"), (1, "b", "prod")] {
        world.fleet.join(&mut world.members[member]).await?;
        world.label(name, json!({"env": env})).await?;
    }
    let canary =
        |operator| json!({"matchExpressions": [{"key": "env", "operator": operator, "values": ["canary"]}]});
    let stages = json!([{"name": "canary", "labelSelector": canary("In")}, {"name": "rest", "labelSelector": canary("NotIn")}]);
    world.hub.apply(&fleet_object(STRATEGY, "canary-first", json!({"stages": stages}))).await?;
    world.store_app("shop").await?;
    world.hub.apply(&placement("shop", json!({"strategy": {"type": "External"}}))).await?;
    govern(&world, "shop", json!({"progressDeadline": AMPLE, "onFailure": "Rollback"})).await?;
    world.hub.apply(&run("first", "shop", "canary-first", "Run")).await?;
    world.hub.wait_for_condition(RUN, "first", "Succeeded", "True").await?;
    proves_good(&world, "shop", 0).await?;

    world.members[1].agent = None;
    world.hub.patch(CLUSTER, "b", json!({"spec": {"leaseDurationSeconds": 1}})).await?;
    world.hub.wait_for_condition(CLUSTER, "b", AVAILABLE, "Unknown").await?;
    world.set_image("shop", "app:broken").await?;
    world.hub.apply(&run("bad", "shop", "canary-first", "Run")).await?;
    world.wait_for_image(0, "shop", "app:broken").await?;
    world.fleet.join(&mut world.members[2]).await?;
    set_deadline(&world, "shop", "1s").await?;

    let verdict = world.hub.wait_for_condition(PLACEMENT, "shop", ROLLED_BACK, "True").await?;
    assert_mentions(
        &verdict["message"],
        "revision 1 missed the deadline of the RolloutPolicy shop on 1 cluster (a)",
    );
    world.wait_for_image(0, "shop", "app:1").await?;
    world.hub.wait_for_condition(RUN, "bad", "Succeeded", "False").await?;

    // The same content again moves nothing.
    world.hub.apply(&run("again", "shop", "canary-first", "Run")).await?;
    world.hub.wait_for_condition(RUN, "again", "Succeeded", "False").await?;
    assert_eq!(generations(&world, "shop", &[0, 1]).await?, [3, 1]);
    assert!(world.on(2).find("Deployment", "shop/web").await?.is_none());

    set_deadline(&world, "shop", AMPLE).await?;
    world.set_image("shop", "app:2").await?;
    world.hub.apply(&run("mended", "shop", "canary-first", "Run")).await?;
    world.wait_for_image(2, "shop", "app:2").await?;
    world.hub.patch(CLUSTER, "b", json!({"spec": {"leaseDurationSeconds": 60}})).await?;
    world.start_agent(1).await?;
    world.hub.wait_for_condition(RUN, "mended", "Succeeded", "True").await?;
    assert_eq!(
        (world.image(1, "shop").await?, generations(&world, "shop", &[1]).await?),
        ("app:2".to_owned(), vec![json!(2)])
    );
    assert!(condition(&world.ready("shop").await?, ROLLED_BACK).is_null());
    Ok(())
}

#[test]
fn a_rollback_restores_the_overrides_too_waits_for_no_window_and_remembers_the_content() -> Result<()> {
    trio(async |world| {
        let name = "reverted";
        world.place_app(name, json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}), 3).await?;
        world.hub.apply(&replacing("reverted/local", "settings", "/data/key", "good")).await?;
        world.spread(name, ["good"; 3]).await?;
        world.rolled_out(name, 3).await?;
        govern(world, name, json!({"progressDeadline": AMPLE, "onFailure": "Rollback"})).await?;
        proves_good(world, name, 0).await?;

        world.set_image(name, "app:broken").await?;
        world.wait_for_image(0, name, "app:broken").await?;
        world.hub.apply(&replacing("reverted/local", "settings", "/data/key", "bad")).await?;
        world.spread(name, ["bad", "good", "good"]).await?;
        let strict = json!({"progressDeadline": "1s", "windows": [always("Freeze", json!({}))]});
        world.hub.patch(POLICY, name, json!({"spec": strict})).await?;
        world.hub.wait_for_condition(PLACEMENT, name, ROLLED_BACK, "True").await?;
        world.wait_for_image(0, name, "app:1").await?;
        world.spread(name, ["good"; 3]).await?;
        assert_mentions(
            world.fleet.hubctl(&["status", name, "--wait"]).await?.error()?,
            "missed the deadline",
        );
        world.explains(name, "b", "RolledBack", "hubctl rollout retry reverted").await?;
        until("it is announced", async || {
            Ok(world.hub.list("Event").await?.iter().any(|event| event["reason"] == ROLLED_BACK))
        })
        .await?;
        assert_eq!(generations(world, name, &[1, 2]).await?, [1, 1]);

        world.hub.patch(POLICY, name, json!({"spec": {"progressDeadline": AMPLE, "windows": null}})).await?;
        world.set_image(name, "app:2").await?;
        world.spread(name, ["bad"; 3]).await?;
        proves_good(world, name, 2).await?;
        let before = generations(world, name, &[0, 1, 2]).await?;
        let plan = world.plan(&[], &[workload("Deployment", name, "app:broken")]).await;
        assert_mentions(&plan?.1[0]["notes"], "no cluster gets this until `hubctl rollout retry`");
        world.set_image(name, "app:broken").await?;
        let verdict = world.hub.wait_for_condition(PLACEMENT, name, ROLLED_BACK, "True").await?;
        assert_mentions(&verdict["message"], "return to revision 2");
        assert_eq!(generations(world, name, &[0, 1, 2]).await?, before);
        Ok(())
    })
}

#[test]
fn a_release_that_spends_its_budget_pauses_until_it_is_retried() -> Result<()> {
    trio(async |world| {
        let name = "halted";
        world.place_app(name, json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}), 3).await?;
        assert_mentions(
            refusal(world.hubctl(&["rollout", "retry", name]).await),
            "no release of halted has failed",
        );
        govern(world, name, json!({"progressDeadline": "10s", "failureBudget": 1})).await?;
        world.set_image(name, "app:broken").await?;
        let verdict = world.hub.wait_for_condition(PLACEMENT, name, ROLLOUT_PAUSED, "True").await?;
        assert_mentions(&verdict["message"], "on 2 clusters (a, b)");

        // Room in maxUnavailable, and the end of the policy, let no further cluster have it.
        world.hub.delete(POLICY, name).await?;
        world
            .hub
            .patch(PLACEMENT, name, json!({"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 3}}}}))
            .await?;
        world.hub.wait_for_condition(PLACEMENT, name, ROLLOUT_PAUSED, "True").await?;
        world.explains(name, "c", "Paused", "no further cluster gets it").await?;
        assert_eq!([world.image(0, name).await?, world.image(2, name).await?], ["app:broken", "app:1"]);
        world.hubctl(&["rollout", "retry", name]).await?;
        world.wait_for_image(2, name, "app:broken").await
    })
}

#[test]
fn windows_hold_the_clusters_that_they_select_and_a_flawed_one_holds_all() -> Result<()> {
    trio(async |world| {
        let name = "windowed";
        world.place_settings(name, json!({"policy": pick_fixed(&["a", "b", "c"])})).await?;
        world.rolled_out(name, 3).await?;
        let windows = json!([always("Allow", json!({})), always("Freeze", json!({"region": "us"}))]);
        govern(world, name, json!({"windows": windows})).await?;
        let edit = config_map(name, "settings", "2");
        let notes = world.plan(&[], std::slice::from_ref(&edit)).await?.1[0]["notes"].take();
        assert_mentions(
            notes,
            "nothing moves on 1 cluster (c), as the RolloutPolicy windowed has a freeze on until",
        );
        world.hub.apply(&edit).await?;
        world.spread(name, ["2", "2", "1"]).await?;
        world.explains(name, "c", "Waiting", "the RolloutPolicy windowed has a freeze on").await?;

        world.hub.patch(POLICY, name, json!({"spec": {"windows": [always("Freeze", json!({}))]}})).await?;
        world.hubctl(&["rollout", "undo", name, "--yes"]).await?;
        world.spread(name, ["1"; 3]).await?;

        let mut flawed = always("Freeze", json!({"region": "none"}));
        flawed["timeZone"] = json!("Asia/Tokio");
        world.hub.patch(POLICY, name, json!({"spec": {"windows": [flawed]}})).await?;
        let flaw = world.hub.wait_for_condition(POLICY, name, "Valid", "False").await?;
        assert_mentions(&flaw["message"], "in windows[0], there is no time zone");
        world.hub.apply(&config_map(name, "settings", "3")).await?;
        world.says(name, "is invalid").await?;
        world.explains(name, "c", "Waiting", "is invalid").await?;
        assert_eq!(world.settings(name).await?, ["1"; 3]);

        // Nothing but time ends this one.
        let now = hub_core::Timestamp::now();
        let (schedule, seconds) = (now.strftime("%M %H * * *").to_string(), now.as_second() % 60 + 3);
        let soon = json!({"type": "Freeze", "schedule": schedule, "duration": format!("{seconds}s")});
        world.hub.patch(POLICY, name, json!({"spec": {"windows": [soon]}})).await?;
        world.spread(name, ["3"; 3]).await?;

        world.example("rollout-policy").await?;
        world.hub.wait_for_condition(POLICY, "critical", "Valid", "True").await?;
        for (spec, cause) in [
            (json!({"onFailure": "Rollback"}), "progressDeadline"),
            (json!({"progressDeadline": "1h", "failureBudget": "120%"}), "failureBudget"),
        ] {
            assert_mentions(refusal(world.hub.apply(&policy("bad", spec)).await), cause);
        }
        Ok(())
    })
}
