//! The removal guard, on three members and with a limit of one cluster.

use anyhow::Result;
use hub_core::api::placement::{APPROVAL_ANNOTATION, REMOVAL_HELD};
use serde_json::{Value, json};
use testbed::{condition, eventually, until};

use crate::manifests::{config_map, fleet_object, namespace, placement, requiring, selector};
use crate::world::{BINDING, PLACEMENT, World, assert_mentions, refusal, scenes, text};

const EVERYWHERE: [&str; 3] = ["1"; 3];
const NAMESPACED: &str = "ResourcePlacement";

#[tokio::test(flavor = "multi_thread")]
async fn no_slip_empties_the_fleet_and_a_plan_foretells_what_happens() -> Result<()> {
    let mut world =
        World::installed(&["a", "b", "c"], json!({"workgen": {"removalGuardClusters": 1}})).await?;
    world.fleet.start_remaining_controllers()?;
    world.join_all().await?;
    for name in ["a", "b", "c"] {
        world.label(name, json!({"env": "prod"})).await?;
    }
    scenes!(
        &world,
        a_selector_typo_is_held_until_it_is_undone,
        deleting_the_selected_namespace_is_held_and_a_rename_is_not,
        a_terminating_namespace_still_takes_an_approval,
        a_deleted_placement_is_held_and_can_abandon_its_objects,
        deleting_all_bindings_mends_itself,
        an_override_that_deletes_is_held_until_it_is_gone
    )?;
    lowering_the_count_loses_no_more_than_the_limit_even_over_a_restart(&mut world).await?;
    an_approval_that_an_edit_has_overtaken_is_reported(&world).await?;
    an_approval_that_is_not_answered_is_reported_and_kept(&mut world).await?;
    crate::previews::random_edits_turn_out_as_planned(&world).await?;
    a_hub_that_refuses_lists_removes_nothing(&mut world).await
}

/// Places a ConfigMap on all three, and returns its UIDs there.
async fn place(world: &World, name: &str, mut spec: Value) -> Result<Vec<Value>> {
    spec["strategy"]["rollingUpdate"] = json!({"maxUnavailable": 1, "unavailablePeriodSeconds": 0});
    world.place_settings(name, spec).await?;
    world.spread(name, EVERYWHERE).await?;
    world.rolled_out(name, 3).await?;
    uids(world, name).await
}

/// They change if an object is deleted and comes back.
async fn uids(world: &World, namespace: &str) -> Result<Vec<Value>> {
    let mut uids = Vec::new();
    for member in 0..3 {
        let settings = world.on(member).find("ConfigMap", &format!("{namespace}/settings")).await?;
        uids.push(settings.unwrap_or_default()["metadata"]["uid"].take());
    }
    Ok(uids)
}

/// Waits until the hold's message has `part`, and returns the hold's ID.
async fn held(world: &World, name: &str, part: &str) -> Result<String> {
    let kind = if name.contains('/') { NAMESPACED } else { PLACEMENT };
    let message = |placement: &Value| text(&condition(placement, REMOVAL_HELD)["message"]).to_owned();
    let message =
        message(&world.hub.wait_for(kind, name, |placement| message(placement).contains(part)).await?);
    Ok(message.split(['=', ':']).nth(1).unwrap_or_default().to_owned())
}

async fn cleared(world: &World, name: &str) -> Result<()> {
    let is_clear = |placement: &Value| {
        !placement["status"].to_string().contains(REMOVAL_HELD)
            && condition(placement, "Ready")["status"] == "True"
    };
    world.hub.wait_for(PLACEMENT, name, is_clear).await.map(drop)
}

async fn a_selector_typo_is_held_until_it_is_undone(world: &World) -> Result<()> {
    let policy = |env: &str| json!({"policy": {"affinity": requiring(json!({"matchLabels": {"env": env}}))}});
    let before = place(world, "typo", policy("prod")).await?;
    let (changes, plan) = world.plan(&[], &[placement("typo", policy("prodd"))]).await?;
    assert_eq!(
        (changes, &plan[0]["removed"], &plan[0]["held"]),
        (true, &json!(["a", "b", "c"]), &json!(["a", "b", "c"]))
    );

    world.hub.patch(PLACEMENT, "typo", json!({"spec": policy("prodd")})).await?;
    let first = held(
        world,
        "typo",
        "3 clusters (a, b, c) would lose the whole placement, with 2 objects (Namespace typo",
    )
    .await?;
    assert_eq!(world.explain("typo", "a").await?["state"], "Held");
    assert_mentions(world.fleet.hubctl(&["status", "typo"]).await?.ok()?, "needs `hubctl approve removal`");
    until("it is announced", async || {
        Ok(world
            .hub
            .list("Event")
            .await?
            .iter()
            .any(|event| event["reason"] == REMOVAL_HELD && event.to_string().contains("Namespace typo")))
    })
    .await?;
    assert!(
        world.fleet.controllers["placement"].metric(r#"fleethub_placements{condition="RemovalHeld""#)? >= 1.0
    );
    // So that the undo has to win deleted bindings back.
    until("a binding is being deleted", async || {
        let is_going = |it: &Value| {
            text(&it["metadata"]["name"]).starts_with("typo-")
                && it["metadata"]["deletionTimestamp"].is_string()
        };
        Ok(world.hub.list(BINDING).await?.iter().any(is_going))
    })
    .await?;
    world.hub.patch(PLACEMENT, "typo", json!({"spec": policy("prod")})).await?;
    cleared(world, "typo").await?;
    assert_eq!(uids(world, "typo").await?, before);

    // An approval that is left in Git does not fit the same slip again.
    world
        .hub
        .patch(
            PLACEMENT,
            "typo",
            json!({"metadata": {"annotations": {APPROVAL_ANNOTATION: first}}, "spec": policy("prodd")}),
        )
        .await?;
    let second = held(world, "typo", "3 clusters").await?;
    assert_eq!(uids(world, "typo").await?, before);
    world
        .hub
        .patch(PLACEMENT, "typo", json!({"metadata": {"annotations": {APPROVAL_ANNOTATION: second}}}))
        .await?;
    world.spread("typo", [""; 3]).await
}

async fn deleting_the_selected_namespace_is_held_and_a_rename_is_not(world: &World) -> Result<()> {
    let before = place(world, "dropped", json!({})).await?;
    world.hub.apply(&config_map("dropped", "old", "1")).await?;
    world.on(2).wait_for("ConfigMap", "dropped/old", |_| true).await?;
    world.hub.apply(&config_map("dropped", "new", "1")).await?;
    world.hub.delete("ConfigMap", "dropped/old").await?;
    for member in 0..3 {
        world.on(member).wait_for("ConfigMap", "dropped/new", |_| true).await?;
        world.on(member).wait_until_gone("ConfigMap", "dropped/old").await?;
    }
    assert_eq!(
        world.plan(&["--delete"], &[namespace("dropped")]).await?.1[0]["held"],
        json!(["a", "b", "c"])
    );

    world.hub.delete("Namespace", "dropped").await?;
    held(world, "dropped", "3 clusters (a, b, c) would lose 3 objects (Namespace dropped").await?;
    assert_eq!(uids(world, "dropped").await?, before);
    assert_mentions(world.fleet.hubctl(&["approve", "removal", "dropped"]).await?.error()?, "add --yes");
    assert_mentions(
        refusal(world.hubctl(&["approve", "removal", "dropped", "--abandon", "--yes"]).await),
        "undo the edit",
    );
    let dashboard = world.fleet.start_dashboard(&[]).await?;
    dashboard.enter().await?.act("/act/approve-removal?name=dropped", "Delete them").await?;
    world.spread("dropped", [""; 3]).await
}

async fn a_terminating_namespace_still_takes_an_approval(world: &World) -> Result<()> {
    for member in 0..3 {
        world.on(member).apply(&namespace("team")).await?;
    }
    let spec = json!({"resourceSelectors": [selector("ConfigMap", "settings")]});
    for object in
        [namespace("team"), config_map("team", "settings", "1"), fleet_object(NAMESPACED, "team/own", spec)]
    {
        world.hub.apply(&object).await?;
    }
    world.spread("team", EVERYWHERE).await?;
    let before = uids(world, "team").await?;
    world.hub.delete("Namespace", "team").await?;
    world
        .hub
        .wait_for(NAMESPACED, "team/own", |own| own["metadata"]["deletionTimestamp"].is_string())
        .await?;
    held(world, "team/own", "3 clusters (a, b, c) would lose the whole placement").await?;
    assert_eq!(uids(world, "team").await?, before);
    // If the bindings were deleted before the placement, the hold is about to get a new ID.
    let approve = ["approve", "removal", "own", "-n", "team", "--yes"];
    eventually("an approval fits", async || world.hubctl(&approve).await).await?;
    world.spread("team", [""; 3]).await?;
    world.hub.wait_until_gone(NAMESPACED, "team/own").await
}

async fn a_deleted_placement_is_held_and_can_abandon_its_objects(world: &World) -> Result<()> {
    for cascade in ["background", "foreground"] {
        let before = place(world, cascade, json!({})).await?;
        let delete =
            ["delete", "clusterresourceplacement", cascade, "--wait=false", &format!("--cascade={cascade}")];
        world.fleet.hub.kubectl(&delete).await?.ok()?;
        held(world, cascade, "3 clusters").await?;
        if cascade == "background" {
            world.hubctl(&["approve", "removal", cascade, "--abandon", "--yes"]).await?;
        } else {
            let dashboard = world.fleet.start_dashboard(&[]).await?;
            let visitor = dashboard.enter().await?;
            visitor.sees("/", &["Removal held", "/act/approve-removal?name=foreground"]).await?;
            visitor.act("/act/approve-removal?name=foreground", "Leave them running").await?;
        }
        world.hub.wait_until_gone(PLACEMENT, cascade).await?;
        assert_eq!(uids(world, cascade).await?, before);
    }
    Ok(())
}

async fn deleting_all_bindings_mends_itself(world: &World) -> Result<()> {
    let before = place(world, "unbound", json!({})).await?;
    // One request, so that a slow machine cannot stretch it past the guard's patience.
    let path = "/apis/placement.kubernetes-fleet.io/v1/clusterresourcebindings?labelSelector=kubernetes-fleet.io/parent-CRP=unbound";
    world.fleet.hub.kubectl(&["delete", "--raw", path]).await?.ok()?;
    until("three new ones have taken their place", async || {
        let all = world.hub.list(BINDING).await?;
        let is_new = |it: &&Value| {
            text(&it["metadata"]["name"]).starts_with("unbound-")
                && it["metadata"]["deletionTimestamp"].is_null()
        };
        Ok(all.iter().filter(is_new).count() == 3)
    })
    .await?;
    cleared(world, "unbound").await?;
    assert_eq!(uids(world, "unbound").await?, before);
    world.hub.apply(&config_map("unbound", "settings", "2")).await?;
    world.spread("unbound", ["2"; 3]).await
}

async fn an_override_that_deletes_is_held_until_it_is_gone(world: &World) -> Result<()> {
    let before = place(world, "overridden", json!({})).await?;
    let rule = json!({"clusterSelector": {"clusterSelectorTerms": []}, "overrideType": "Delete"});
    let spec = json!({"clusterResourceSelectors": [selector("Namespace", "overridden")], "policy": {"overrideRules": [rule]}});
    world.hub.apply(&fleet_object("ClusterResourceOverride", "slip", spec)).await?;
    held(world, "overridden", "3 clusters (a, b, c) would lose 2 objects").await?;
    world.hub.delete("ClusterResourceOverride", "slip").await?;
    cleared(world, "overridden").await?;
    assert_eq!(uids(world, "overridden").await?, before);
    Ok(())
}

async fn lowering_the_count_loses_no_more_than_the_limit_even_over_a_restart(
    world: &mut World,
) -> Result<()> {
    let pick = |count: u8| json!({"policy": {"placementType": "PickN", "numberOfClusters": count}});
    place(world, "fewer", pick(3)).await?;
    let running = async |world: &World| {
        anyhow::Ok(uids(world, "fewer").await?.iter().filter(|uid| !uid.is_null()).count())
    };
    world.hub.patch(PLACEMENT, "fewer", json!({"spec": pick(2)})).await?;
    world.rolled_out("fewer", 2).await?;
    world.fleet.start_controller("workgen", &[])?;
    for (count, part) in [(1, ": 1 cluster ("), (0, ": 2 clusters (")] {
        world.hub.patch(PLACEMENT, "fewer", json!({"spec": pick(count)})).await?;
        held(world, "fewer", part).await?;
        assert_eq!(running(world).await?, 2);
    }
    Ok(())
}

/// On the hold that lowering the count has left.
async fn an_approval_that_an_edit_has_overtaken_is_reported(world: &World) -> Result<()> {
    let (before, workgen) = (uids(world, "fewer").await?, &world.fleet.controllers["workgen"]);
    let dashboard = world.fleet.start_dashboard(&[]).await?;
    let visitor = dashboard.enter().await?;
    for (history, uses_dashboard) in [(5, false), (6, true)] {
        workgen.pause()?;
        let unapproved = json!({"annotations": {APPROVAL_ANNOTATION: null}});
        world
            .hub
            .patch(
                PLACEMENT,
                "fewer",
                json!({"metadata": unapproved, "spec": {"revisionHistoryLimit": history}}),
            )
            .await?;
        let resume = async {
            let is_approved = |it: &Value| it["metadata"]["annotations"][APPROVAL_ANNOTATION].is_string();
            world.hub.wait_for(PLACEMENT, "fewer", is_approved).await?;
            workgen.resume()
        };
        let approve = async {
            match uses_dashboard {
                true => refusal(visitor.act("/act/approve-removal?name=fewer", "Delete them").await),
                false => refusal(world.hubctl(&["approve", "removal", "fewer", "--yes"]).await),
            }
        };
        let (said, resumed) = tokio::join!(approve, resume);
        resumed?;
        assert_mentions(said, "needs a new approval: 2 clusters");
    }
    assert_eq!(uids(world, "fewer").await?, before);
    Ok(())
}

/// On the same hold.
async fn an_approval_that_is_not_answered_is_reported_and_kept(world: &mut World) -> Result<()> {
    world.fleet.controllers.remove("workgen");
    let dashboard = world.fleet.start_dashboard(&[]).await?;
    let visitor = dashboard.enter().await?;
    let (page, printed) = tokio::join!(
        visitor.act("/act/approve-removal?name=fewer", "Delete them"),
        world.hubctl(&["approve", "removal", "fewer", "--yes"])
    );
    for said in [refusal(page), printed?] {
        assert_mentions(said, "approval is stored, but hub-workgen has not taken it yet");
    }
    world.fleet.start_controller("workgen", &[])?;
    until("the removal is done", async || Ok(uids(world, "fewer").await?.iter().all(Value::is_null))).await
}

async fn a_hub_that_refuses_lists_removes_nothing(world: &mut World) -> Result<()> {
    let before = place(world, "unlisted", json!({})).await?;
    world.check_rights()?;
    world.expects_missing_rights = true;
    let mut rules = world.hub.get("ClusterRole", "fleethub:hub-placement").await?["rules"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    rules.retain(|rule| rule["apiGroups"][0] != "*");
    let groups = [
        "placement.kubernetes-fleet.io",
        "cluster.open-cluster-management.io",
        "apiextensions.k8s.io",
        "fleethub.dev",
    ];
    rules.push(json!({"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list", "watch"]}));
    rules.push(json!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}));
    rules.push(json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}));
    world.hub.patch("ClusterRole", "fleethub:hub-placement", json!({"rules": rules})).await?;
    let user = json!({"user": "system:serviceaccount:fleethub-system:hub-placement"});
    until("the right is gone", async || {
        Ok(!world.hub.client.allows(&user, json!({"resource": "configmaps", "verb": "list"})).await?)
    })
    .await?;
    world.fleet.start_controller("placement", &[])?;
    world.says("unlisted", "ConfigMap unlisted/settings stays placed").await?;
    assert_eq!(uids(world, "unlisted").await?, before);
    Ok(())
}
