use anyhow::Result;
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{config_map, fleet_object, namespace, pick_fixed, replacing, selector};
use crate::shared;
use crate::world::{PLACEMENT, World, assert_mentions, text};

pub const RUN: &str = "ClusterStagedUpdateRun";
pub const STRATEGY: &str = "ClusterStagedUpdateStrategy";
const APPROVAL: &str = "ClusterApprovalRequest";

pub fn run(name: &str, placement: &str, strategy: &str, state: &str) -> Value {
    let kind = if name.contains('/') { "StagedUpdateRun" } else { RUN };
    fleet_object(
        kind,
        name,
        json!({"placementName": placement, "stagedRolloutStrategyName": strategy, "state": state}),
    )
}

fn one_stage(settings: Value) -> Value {
    let mut stage = settings;
    (stage["name"], stage["labelSelector"]) = (json!("all"), json!({}));
    json!({"stages": [stage]})
}

async fn progress(world: &World, run: &str, reason: &str) -> Result<Value> {
    world.hub.wait_for(RUN, run, |run| condition(run, "Progressing")["reason"] == reason).await
}

#[test]
fn a_run_goes_stage_by_stage_and_an_earlier_revision_rolls_it_back() -> Result<()> {
    shared::trio(async |world| {
        world.example("staged").await?;
        world.hub.wait_for(APPROVAL, "staged-1-after-staging", |_| true).await?;
        world
            .hub
            .wait_for(RUN, "staged-1", |run| {
                text(&condition(run, "Progressing")["message"])
                    .ends_with("waits for the approval staged-1-after-staging")
            })
            .await?;
        assert_eq!(world.settings("staged").await?, ["hello", "", ""]);
        assert_eq!(
            condition(&world.says("staged", "staged run").await?, "Ready")["reason"],
            "RolloutControlledByExternalController"
        );
        assert_mentions(world.hubctl(&["rollout", "status", "staged"]).await?, "staging   1/1    Waiting");
        world.explains("staged", "b", "Waiting", "run `hubctl approve staged-1`").await?;
        world.hubctl(&["approve", "staged-1"]).await?;
        world.hub.wait_for_condition(RUN, "staged-1", "Succeeded", "True").await?;
        assert_eq!(world.settings("staged").await?, ["hello"; 3]);
        assert_eq!(world.ready("staged").await?["status"]["selectedResources"][1]["name"], "settings");
        world.hub.wait_for_condition(APPROVAL, "staged-1-after-staging", "ApprovalAccepted", "True").await?;

        // A run of the same name has to be approved anew, and nothing moves while it only plans.
        world.hub.delete(RUN, "staged-1").await?;
        world.hub.wait_until_gone(RUN, "staged-1").await?;
        world.hub.patch("ConfigMap", "staged/settings", json!({"data": {"greeting": "broken"}})).await?;
        world.hub.apply(&run("staged-1", "staged", "staging-first", "Initialize")).await?;
        world.hub.wait_for_condition(RUN, "staged-1", "Initialized", "True").await?;
        assert_eq!(world.settings("staged").await?, ["hello"; 3]);
        world.hubctl(&["rollout", "resume", "staged"]).await?;
        progress(world, "staged-1", "UpdateRunWaiting").await?;
        assert_eq!(world.settings("staged").await?, ["broken", "hello", "hello"]);

        let waited = world.fleet.hubctl(&["status", "staged", "--wait", "--timeout=1s"]).await?.error()?;
        assert_mentions(waited, "timed out waiting for the run staged-1");
        assert_mentions(
            world.fleet.hubctl(&["rollout", "undo", "staged", "--yes"]).await?.error()?,
            "give --to-revision",
        );
        assert_mentions(
            world.hubctl(&["rollout", "undo", "staged", "--to-revision=0", "--yes"]).await?,
            "rolls revision 0 out again",
        );
        progress(world, "staged-1", "UpdateRunStopped").await?;
        world.spread("staged", ["hello"; 3]).await
    })
}

#[test]
fn a_namespaced_run_takes_its_overrides_along_and_its_last_stage_removes() -> Result<()> {
    shared::trio(async |world| {
        for objects in [&world.hub, &world.on(0), &world.on(1)] {
            objects.apply(&namespace("moving")).await?;
        }
        let spec = json!({"resourceSelectors": [selector("ConfigMap", "settings")], "policy": pick_fixed(&["a"]), "strategy": {"type": "External"}});
        let mut aimed = replacing("moving/o", "settings", "/data/key", "on ${MEMBER-CLUSTER-NAME}");
        aimed["spec"]["placement"] = json!({"name": "p", "scope": "Namespaced"});
        let gated = one_stage(json!({"beforeStageTasks": [{"type": "Approval"}]}));
        for object in [
            config_map("moving", "settings", "1"),
            aimed,
            fleet_object("ResourcePlacement", "moving/p", spec),
            fleet_object("StagedUpdateStrategy", "moving/s", gated),
        ] {
            world.hub.apply(&object).await?;
        }
        world.hub.wait_for("ResourceOverrideSnapshot", "moving/o-0", |_| true).await?;
        for (name, cluster, before, after) in
            [("one", "a", ["", "", ""], ["on a", "", ""]), ("two", "b", ["on a", "", ""], ["", "on b", ""])]
        {
            world
                .hub
                .patch("ResourcePlacement", "moving/p", json!({"spec": {"policy": pick_fixed(&[cluster])}}))
                .await?;
            world.hub.apply(&run(&format!("moving/{name}"), "p", "s", "Run")).await?;
            world.hub.wait_for("ApprovalRequest", &format!("moving/{name}-before-all"), |_| true).await?;
            assert_eq!(world.settings("moving").await?, before);
            world.hubctl(&["approve", &format!("{name}-before-all"), "-n", "moving"]).await?;
            world
                .hub
                .wait_for_condition("StagedUpdateRun", &format!("moving/{name}"), "Succeeded", "True")
                .await?;
            assert_eq!(world.settings("moving").await?, after);
        }
        Ok(())
    })
}

#[test]
fn a_run_that_cannot_be_planned_or_whose_policy_changes_fails_by_its_cause() -> Result<()> {
    shared::trio(async |world| {
        world
            .place_settings("doomed", json!({"policy": pick_fixed(&["a"]), "strategy": {"type": "External"}}))
            .await?;
        world.place_settings("rolling", json!({})).await?;
        world
            .hub
            .apply(&fleet_object(
                STRATEGY,
                "gated",
                one_stage(json!({"beforeStageTasks": [{"type": "Approval"}]})),
            ))
            .await?;
        world.hub.apply(&fleet_object(STRATEGY, "empty", json!({"stages": []}))).await?;
        let cases = [
            ("absent", "gated", "", "there is no placement absent"),
            ("rolling", "gated", "", "does not have the strategy External"),
            ("doomed", "absent", "", "there is no strategy absent"),
            ("doomed", "empty", "", "the cluster a is in no stage"),
            ("doomed", "gated", "7", "has no revision 7"),
        ];
        for (number, (placement, strategy, index, cause)) in cases.into_iter().enumerate() {
            let name = format!("doomed-{number}");
            let mut run = run(&name, placement, strategy, "Run");
            run["spec"]["resourceSnapshotIndex"] = json!(index);
            world.hub.apply(&run).await?;
            assert_mentions(
                &world.hub.wait_for_condition(RUN, &name, "Initialized", "False").await?["message"],
                cause,
            );
        }
        world.hub.apply(&run("doomed", "doomed", "gated", "Run")).await?;
        progress(world, "doomed", "UpdateRunWaiting").await?;
        world.hub.patch(PLACEMENT, "doomed", json!({"spec": {"policy": pick_fixed(&["b"])}})).await?;
        assert_mentions(
            &world.hub.wait_for_condition(RUN, "doomed", "Succeeded", "False").await?["message"],
            "policy has changed",
        );
        world
            .hub
            .wait_for(PLACEMENT, "doomed", |doomed| doomed["metadata"]["annotations"].is_null())
            .await
            .map(drop)
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_survives_a_kill_a_stop_and_members_that_leave_and_join_and_bypasses_the_debounce() -> Result<()>
{
    let mut world = World::unjoined(&["a", "b", "c"]).await?;
    world.fleet.start_controller("placement", &["--resource-changes-collection-duration=1h"])?;
    world.fleet.start_controller("staged-update", &[])?;
    for member in 0..2 {
        world.fleet.join(&mut world.members[member]).await?;
    }
    world.store_app("shop").await?;
    world.hub.apply(&crate::manifests::placement("shop", json!({"strategy": {"type": "External"}}))).await?;
    world.hub.apply(&fleet_object(STRATEGY, "s", one_stage(json!({})))).await?;
    world.hub.apply(&run("first", "shop", "s", "Run")).await?;
    world.hub.wait_for_condition(RUN, "first", "Succeeded", "True").await?;

    world.members[0].node.hold();
    world.set_image("shop", "app:2").await?;
    world.fleet.settle().await?;
    world.hub.apply(&run("second", "shop", "s", "Run")).await?;
    world.wait_for_image(0, "shop", "app:2").await?;
    world.fleet.start_controller("staged-update", &[])?;
    world.hubctl(&["rollout", "stop", "shop"]).await?;
    progress(&world, "second", "UpdateRunStopping").await?;
    world.members[0].node.release();
    progress(&world, "second", "UpdateRunStopped").await?;
    assert_eq!(world.image(1, "shop").await?, "app:1");

    world.fleet.join(&mut world.members[2]).await?;
    world.counts("shop", json!({"clusters": 3})).await?;
    world.members[1].node.hold();
    world.hubctl(&["rollout", "resume", "shop"]).await?;
    world.wait_for_image(1, "shop", "app:2").await?;
    world.hubctl(&["remove", "b", "--yes"]).await?;
    assert_mentions(
        &world.hub.wait_for_condition(RUN, "second", "Succeeded", "True").await?["message"],
        "wait for the next run: 1",
    );
    assert_eq!(
        (world.image(1, "shop").await?.as_str(), world.on(2).find("Namespace", "shop").await?),
        ("app:2", None)
    );
    assert_mentions(world.hubctl(&["rollout", "undo", "shop", "--yes"]).await?, "rolls revision 0 out again");
    world.hubctl(&["rollout", "status", "shop", "--wait", "--timeout=2m"]).await?;
    assert_eq!([world.image(0, "shop").await?, world.image(2, "shop").await?], ["app:1"; 2]);
    Ok(())
}
