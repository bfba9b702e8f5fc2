use anyhow::Result;
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{config_map, namespace, placement, selector, silent_api, widget, widget_crd};
use crate::world::{PLACEMENT, SCHEDULED, WORK, World, assert_mentions, text};

fn selected(placement: &Value) -> Vec<String> {
    let objects = placement["status"]["selectedResources"].as_array().into_iter().flatten();
    objects.map(|object| format!("{} {}", text(&object["kind"]), text(&object["name"]))).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn any_kind_is_placed_without_what_the_hub_made_for_itself() -> Result<()> {
    let world = World::joined(&["a"]).await?;
    world.fleet.hub.kubectl(&["apply", "-f", "examples/shop/app.yaml"]).await?.ok()?;
    for (kind, name) in [
        ("Endpoints", "shop/web"),
        ("ConfigMap", "shop/kube-root-ca.crt"),
        ("ServiceAccount", "shop/default"),
    ] {
        world.hub.wait_for(kind, name, |_| true).await?;
    }
    world.hub.wait_for("Deployment", "shop/web", |web| web["status"]["replicas"] == 2).await?;
    world.hub.apply(&placement("shop", json!({}))).await?;
    assert_eq!(
        selected(&world.rolled_out("shop", 1).await?),
        ["Namespace shop", "ConfigMap settings", "Service web", "Deployment web"]
    );
    let snapshot = world.hub.get("ClusterResourceSnapshot", "shop-0-snapshot").await?["spec"].to_string();
    assert!(
        !["clusterIP", "resourceVersion", "last-applied", "\"status\""]
            .iter()
            .any(|field| snapshot.contains(field)),
        "{snapshot}"
    );

    // A kind that is named before it exists, and another that appears inside the namespace.
    let crd = json!({"group": "apiextensions.k8s.io", "version": "v1", "kind": "CustomResourceDefinition", "name": "widgets.example.com"});
    let mut gadgets = widget_crd();
    gadgets["metadata"]["name"] = json!("gadgets.example.com");
    (gadgets["spec"]["scope"], gadgets["spec"]["names"]) =
        (json!("Cluster"), json!({"kind": "Gadget", "plural": "gadgets"}));
    let by_label = json!({"group": "example.com", "version": "v1", "kind": "Gadget", "labelSelector": {"matchLabels": {"ship": "yes"}}});
    world.hub.apply(&placement("gadgets", json!({"resourceSelectors": [by_label]}))).await?;
    world.refused("gadgets", "Gadget").await?;
    world.on(0).apply(&gadgets).await?;
    world.hub.apply(&gadgets).await?;
    assert!(selected(&world.rolled_out("gadgets", 1).await?).is_empty());
    world.hub.apply(&json!({"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "g", "labels": {"ship": "yes"}}})).await?;
    world.on(0).wait_for("Gadget", "g", |_| true).await?;
    world.hub.patch("Gadget", "g", json!({"metadata": {"labels": {"ship": "no"}}})).await?;
    world.on(0).wait_until_gone("Gadget", "g").await?;

    world.hub.apply(&widget_crd()).await?;
    world.hub.apply(&widget("shop")).await?;
    let strategy = json!({"rollingUpdate": {"unavailablePeriodSeconds": 0}});
    world
        .hub
        .apply(&placement(
            "shop",
            json!({"resourceSelectors": [selector("Namespace", "shop"), crd], "strategy": strategy}),
        ))
        .await?;
    world.on(0).wait_for("Widget", "shop/w", |widget| widget["spec"]["size"] == 1).await?;
    world.rolled_out("shop", 1).await?;

    // A kind that the hub stops serving is not a kind with no objects.
    let mut unserved = widget_crd();
    unserved["spec"]["versions"][0]["served"] = json!(false);
    world.hub.apply(&unserved).await?;
    let held = world
        .hub
        .wait_for(PLACEMENT, "shop", |shop| {
            text(&condition(shop, SCHEDULED)["message"]).contains("stays placed")
        })
        .await?;
    assert_mentions(&condition(&held, SCHEDULED)["message"], "Widget shop/w");
    world.fleet.settle().await?;
    assert_mentions(
        &world.hub.get(WORK, "a/shop-work").await?["spec"]["workload"],
        r#""kind":"Widget","metadata""#,
    );
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_selection_is_split_and_an_object_that_moves_between_works_is_never_deleted() -> Result<()> {
    let world = World::joined(&["a"]).await?;
    let sized = |name, kib: usize| config_map("big", name, &"x".repeat(kib * 1024));
    for object in
        [namespace("big"), sized("a", 200), sized("b", 200), sized("c", 900), placement("big", json!({}))]
    {
        world.hub.apply(&object).await?;
    }
    world.rolled_out("big", 1).await?;
    let layout = async || {
        let names = |work: &Value| -> Vec<Value> {
            work["spec"]["workload"]["manifests"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|m| m["metadata"]["name"].clone())
                .collect()
        };
        anyhow::Ok(
            world
                .hub
                .list(WORK)
                .await?
                .iter()
                .map(|work| (text(&work["metadata"]["name"]).to_owned(), names(work)))
                .collect::<Value>(),
        )
    };
    assert_eq!(layout().await?, json!({"big-work": ["big", "a", "b"], "big-0": ["c"]}));
    let uid = world.on(0).get("ConfigMap", "big/b").await?["metadata"]["uid"].clone();

    world.hub.apply(&sized("a", 400)).await?;
    world.on(0).wait_for("ConfigMap", "big/a", |a| text(&a["data"]["key"]).len() == 400 * 1024).await?;
    world.hub.delete("ConfigMap", "big/c").await?;
    world.on(0).wait_until_gone("ConfigMap", "big/c").await?;
    world.hub.wait_until_gone(WORK, "a/big-0").await?;
    world.counts("big", json!({"resources": 3, "available": 1})).await?;
    assert_eq!(layout().await?, json!({"big-work": ["big", "a"], "big-1": ["b"]}));
    assert_eq!(world.on(0).get("ConfigMap", "big/b").await?["metadata"]["uid"], uid);

    // A revision that has lost a part is replaced.
    world.hub.apply(&sized("c", 900)).await?;
    let index = world.counts("big", json!({"resources": 4, "available": 1})).await?["status"]["observedResourceIndex"].clone();
    world.hub.delete("ClusterResourceSnapshot", &format!("big-{}-0", text(&index))).await?;
    world.hub.wait_for(PLACEMENT, "big", |big| big["status"]["observedResourceIndex"] != index).await?;
    world.rolled_out("big", 1).await?;

    world.hub.delete(PLACEMENT, "big").await?;
    world.on(0).wait_until_gone("Namespace", "big").await
}

#[tokio::test(flavor = "multi_thread")]
async fn edits_in_a_burst_become_one_revision() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    world.fleet.start_controller("placement", &["--resource-changes-collection-duration=1h"])?;
    world.place_app("shop", json!({}), 1).await?;
    for value in ["2", "3"] {
        world.hub.apply(&config_map("shop", "settings", value)).await?;
        world
            .hub
            .wait_for_condition(PLACEMENT, "shop", "ClusterResourcePlacementRolloutStarted", "Unknown")
            .await?;
    }
    // The selection is never quiet for an hour, so the upper limit of 30 s ends the wait.
    world.on(0).wait_for("ConfigMap", "shop/settings", |settings| settings["data"]["key"] == "3").await?;
    assert_eq!(world.hub.list("ClusterResourceSnapshot").await?.len(), 2);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kind_that_cannot_be_listed_removes_nothing_and_stops_only_the_placements_that_have_it()
-> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    for objects in [&world.hub, &world.on(0)] {
        objects.apply(&widget_crd()).await?;
    }
    for object in [namespace("gear"), widget("gear"), placement("gear", json!({}))] {
        world.hub.apply(&object).await?;
    }
    world.on(0).wait_for("Widget", "gear/w", |_| true).await?;

    // The Service does not exist, so the API server has nowhere to connect to.
    let nowhere = json!({"namespace": "gear", "name": "absent"});
    let mut broken = widget_crd();
    let mut newer = broken["spec"]["versions"][0].clone();
    (newer["name"], newer["storage"]) = (json!("v2"), json!(false));
    broken["spec"]["versions"] = json!([broken["spec"]["versions"][0], newer]);
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": nowhere}});
    broken["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    for object in [broken, silent_api("down.example.com")] {
        world.hub.apply(&object).await?;
    }
    world.fleet.start_controller("placement", &[])?;

    let says = async |name, part| {
        world
            .hub
            .wait_for(PLACEMENT, name, |placement| {
                text(&condition(placement, SCHEDULED)["message"]).contains(part)
            })
            .await
    };
    says("gear", "Widget gear/w stays placed").await?;
    world.place_app("shop", json!({}), 1).await?;
    says("shop", "widgets cannot be listed").await?;
    assert!(world.on(0).find("Widget", "gear/w").await?.is_some());
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_operator_can_skip_or_allow_kinds_and_reserve_namespaces() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    world.place_app("shop", json!({}), 1).await?;
    let cases = [
        (
            "--skipped-propagating-apis=batch;apps/v1/Deployment,DaemonSet",
            ["Namespace shop", "ConfigMap settings"],
        ),
        ("--allowed-propagating-apis=apps", ["Namespace shop", "Deployment web"]),
    ];
    for (flag, expected) in cases {
        world.fleet.start_controller("placement", &[flag])?;
        world.hub.wait_for(PLACEMENT, "shop", |shop| selected(shop) == expected).await?;
    }
    world.fleet.start_controller("placement", &["--skipped-propagating-namespaces=other;shop"])?;
    assert_eq!(world.refused("shop", "reserved for the hub's operator").await?, "InvalidResourceSelectors");
    let both = testbed::Output::of(&testbed::binary("hub-placement")?, &[cases[0].0, cases[1].0]).await?;
    assert_mentions(both.error()?, "cannot be used with");
    Ok(())
}
