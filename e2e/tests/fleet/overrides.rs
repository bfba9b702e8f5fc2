use anyhow::Result;
use serde_json::json;
use testbed::{condition, until};

use crate::manifests::{config_map, pick_fixed, replacing};
use crate::shared;
use crate::world::{World, assert_mentions, entry};

const OVERRIDE: &str = "ResourceOverride";
const SNAPSHOT: &str = "ResourceOverrideSnapshot";

#[test]
fn overrides_patch_and_omit_by_cluster_and_deleting_one_rolls_it_back() -> Result<()> {
    shared::trio(async |world| {
        world.example("overrides").await?;
        world.spread("tailored", ["", "hello from b", "hello from c"]).await?;
        for (kind, name) in [("Namespace", "tailored"), ("ConfigMap", "tailored/settings")] {
            world.on(2).wait_for(kind, name, |object| object["metadata"]["labels"]["region"] == "us").await?;
        }
        let placed = world.ready("tailored").await?;
        assert_eq!(condition(&placed, "ClusterResourcePlacementOverridden")["reason"], "OverriddenSucceeded");
        assert_eq!(entry(&placed, "b")["applicableClusterResourceOverrides"], json!(["tailored-0"]));
        assert_eq!(
            entry(&placed, "b")["applicableResourceOverrides"],
            json!([{"namespace": "tailored", "name": "settings-0"}])
        );
        world.hub.wait_for_condition("ClusterResourceOverride", "tailored", "Matched", "True").await?;

        world.hub.delete(OVERRIDE, "tailored/settings").await?;
        world.spread("tailored", ["hello"; 3]).await?;
        world.hub.wait_until_gone(SNAPSHOT, "tailored/settings-0").await?;
        assert_eq!(
            world.ready("tailored").await?["status"]["observedResourceIndex"],
            placed["status"]["observedResourceIndex"]
        );
        Ok(())
    })
}

#[test]
fn a_failing_override_stops_at_the_first_cluster_and_a_label_change_renders_again() -> Result<()> {
    shared::trio(async |world| {
        world.place_settings("tier", json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}})).await?;
        world.spread("tier", ["1"; 3]).await?;
        world.counts("tier", json!({"resources": 2, "available": 3})).await?;
        world
            .hub
            .apply(&replacing(
                "tier/o",
                "settings",
                "/data/key",
                "${MEMBER-CLUSTER-LABEL-KEY-example.com/tier}",
            ))
            .await?;
        let failed = world.says("tier", "the cluster has no label example.com/tier").await?;
        assert_eq!(entry(&failed, "a")["conditions"][2]["reason"], "OverriddenFailed");
        assert_eq!(
            (&failed["status"]["counts"]["updated"], world.settings("tier").await?),
            (&json!(1), vec!["1".to_owned(); 3])
        );

        for cluster in ["a", "b", "c"] {
            world.label(cluster, json!({"example.com/tier": "gold"})).await?;
        }
        world.spread("tier", ["gold"; 3]).await?;
        world.label("b", json!({"example.com/tier": "silver"})).await?;
        world.spread("tier", ["gold", "silver", "gold"]).await
    })
}

#[test]
fn an_override_says_when_it_matches_nothing_or_collides_and_keeps_ten_snapshots() -> Result<()> {
    shared::trio(async |world| {
        world.place_settings("clash", json!({"policy": pick_fixed(&["a"])})).await?;
        world.hub.apply(&replacing("clash/typo", "setings", "/data/key", "x")).await?;
        let unmatched = world.hub.wait_for_condition(OVERRIDE, "clash/typo", "Matched", "False").await?;
        assert_mentions(&unmatched["message"], "ConfigMap setings (v1)");

        for name in ["first", "second"] {
            world.hub.apply(&replacing(&format!("clash/{name}"), "settings", "/data/key", name)).await?;
        }
        assert_mentions(
            &world.hub.wait_for_condition(OVERRIDE, "clash/first", "Colliding", "True").await?["message"],
            "clash/second",
        );
        world.spread("clash", ["second", "", ""]).await?;
        world.hub.delete(OVERRIDE, "clash/second").await?;
        world.hub.wait_for_condition(OVERRIDE, "clash/first", "Colliding", "False").await?;

        // Going back to earlier content makes a new snapshot too.
        for index in 1..=10 {
            world.hub.apply(&replacing("clash/typo", "setings", "/data/key", ["x", "y"][index % 2])).await?;
            world.hub.wait_for(SNAPSHOT, &format!("clash/typo-{index}"), |_| true).await?;
        }
        world.hub.wait_until_gone(SNAPSHOT, "clash/typo-0").await?;
        world
            .hub
            .wait_for(SNAPSHOT, "clash/typo-1", |old| {
                old["metadata"]["labels"]["kubernetes-fleet.io/is-latest-snapshot"] == "false"
            })
            .await?;

        let mut flawed = replacing("clash/flawed", "other", "/data/key", "x");
        flawed["spec"]["policy"]["overrideRules"][0]["jsonPatchOverrides"][0]["op"] = json!("remove");
        world.hub.apply(&flawed).await?;
        assert_mentions(
            &world.hub.wait_for_condition(OVERRIDE, "clash/flawed", "Valid", "False").await?["message"],
            "takes no value",
        );
        Ok(())
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn without_the_optional_controllers_a_placement_says_what_it_waits_for_and_others_go_on() -> Result<()>
{
    let mut world = World::installed(&["a"], json!({"cluster-profile": {"enabled": true}})).await?;
    world.join_all().await?;
    world.place_settings("plain", json!({})).await?;
    world.place_settings("tailored", json!({})).await?;
    world.spread("tailored", ["1"]).await?;
    world.place_settings("staged", json!({"strategy": {"type": "External"}})).await?;
    world.says("staged", "hub-staged-update").await?;

    // The new revision must not go out without its override.
    world.hub.apply(&replacing("tailored/o", "settings", "/data/key", "overridden")).await?;
    world.says("tailored", "waiting for hub-overrider to snapshot the override tailored/o").await?;
    world.fleet.settle().await?;
    for name in ["tailored", "plain"] {
        world.hub.apply(&config_map(name, "settings", "2")).await?;
    }
    world.spread("plain", ["2"]).await?;
    world.fleet.settle().await?;
    assert_eq!(world.settings("tailored").await?, ["1"]);

    world.fleet.start_controller("overrider", &[])?;
    world.spread("tailored", ["overridden"]).await?;
    world.ready("tailored").await?;
    world.hub.wait_for_condition(OVERRIDE, "tailored/o", "Matched", "True").await?;

    for name in ["staged-update", "eviction", "cluster-profile"] {
        world.fleet.start_controller(name, &[])?;
    }
    until("there is a profile", async || {
        Ok(world.hub.get("ClusterProfile", "fleet-system/a").await?["status"].is_object())
    })
    .await?;
    world.fleet.settle().await?;
    let written = world.fleet.hub.writes()?.len();
    for name in ["overrider", "staged-update", "eviction", "cluster-profile", "workgen", "rollout"] {
        world.fleet.start_controller(name, &[])?;
    }
    world.fleet.settle().await?;
    let again = world.fleet.hub.writes()?.split_off(written);
    assert!(again.is_empty(), "a restart wrote {again:?}");

    // Nobody means the members' settings by deleting a CRD.
    world
        .delete_on_purpose("CustomResourceDefinition", "resourceoverrides.placement.kubernetes-fleet.io")
        .await?;
    world.fleet.controllers["rollout"].logs("went with its CRD").await?;
    assert_eq!(world.settings("tailored").await?, ["overridden"]);
    Ok(())
}
