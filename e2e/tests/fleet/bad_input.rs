use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{config_map, placement, selector, widget, widget_crd};
use crate::world::{PLACEMENT, World, assert_mentions};

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_edit_is_refused_in_status_loses_nothing_and_stops_no_other_placement() -> Result<()> {
    let world = World::joined(&["a"]).await?;
    world.place_app("shop", json!({"policy": {}}), 1).await?;
    world.place_app("other", json!({}), 1).await?;
    let before = world.app_state(0, "shop").await?;

    let selecting = |selectors: &[Value]| json!({"resourceSelectors": selectors, "policy": {}});
    let invalid = "InvalidResourceSelectors";
    let cases = [
        (selecting(&[selector("Namespaze", "shop")]), invalid, "Namespaze"),
        (selecting(&[selector("ConfigMap", "settings")]), invalid, "is namespaced"),
        (selecting(&[selector("Namespace", "kube-system")]), invalid, "kube-system is reserved"),
        (selecting(&[selector("Namespace", "a")]), invalid, "reserved for a member cluster"),
        (
            selecting(&[selector("Namespace", "shop"), selector("Namespace", "shop")]),
            invalid,
            "more than one selector",
        ),
    ];
    for (spec, reason, cause) in cases {
        world.hub.replace_spec(&placement("shop", spec)).await?;
        assert_eq!(world.refused("shop", cause).await?, reason);
        world.hub.apply(&config_map("other", "settings", cause)).await?;
        world
            .on(0)
            .wait_for("ConfigMap", "other/settings", |settings| settings["data"]["key"] == cause)
            .await?;
        assert_eq!(world.app_state(0, "shop").await?, before, "{cause}");
    }
    assert_mentions(
        world.fleet.hubctl(&["status", "shop", "--wait"]).await?.error()?,
        "more than one selector",
    );
    assert_mentions(world.fleet.hubctl(&["status", "shoe"]).await?.error()?, "there is no placement shoe");

    world.hub.replace_spec(&placement("shop", json!({"policy": {}}))).await?;
    assert_eq!(world.rolled_out("shop", 1).await?["status"]["observedResourceIndex"], "0");
    let mut large = config_map("shop", "large", "");
    large["binaryData"] = json!({"blob": STANDARD.encode(vec![0; 1_000_000])});
    world.hub.apply(&large).await?;
    assert_eq!(world.refused("shop", "ConfigMap shop/large is too large").await?, "LimitExceeded");
    world.hub.delete("ConfigMap", "shop/large").await?;
    world.rolled_out("shop", 1).await?;
    assert_eq!(world.app_state(0, "shop").await?, before);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_manifest_that_a_member_refuses_is_named_and_stops_the_rollout_there() -> Result<()> {
    let world = World::joined(&["a", "b"]).await?;
    world
        .place_app(
            "shop",
            json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1, "unavailablePeriodSeconds": 0}}}),
            2,
        )
        .await?;
    let before = world.app_state(0, "shop").await?;
    for objects in [&world.hub, &world.on(1)] {
        objects.apply(&widget_crd()).await?;
    }
    world.hub.apply(&widget("shop")).await?;

    let shop = world.counts("shop", json!({"updated": 1, "failed": 1})).await?;
    let failure = &shop["status"]["placementStatuses"][0]["failedPlacements"][0];
    assert_eq!([&failure["kind"], &failure["condition"]["reason"]], ["Widget", "ManifestApplyFailed"]);
    assert_mentions(
        &condition(&shop, "ClusterResourcePlacementRolloutStarted")["message"],
        "a: Widget shop/w: this cluster does not serve",
    );
    world.fleet.settle().await?;
    assert_eq!(
        (world.app_state(0, "shop").await?, world.on(1).find("Widget", "shop/w").await?),
        (before, None)
    );

    // Mending the member is enough.
    world.on(0).apply(&widget_crd()).await?;
    world.rolled_out("shop", 2).await?;

    // The member's words about a Secret are withheld, and its values are nowhere.
    let secret = |immutable, value| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "shop", "name": "s"}, "immutable": immutable, "stringData": {"key": value}});
    world.on(0).apply(&secret(true, "local")).await?;
    world.hub.apply(&secret(false, "hunter2")).await?;
    world.counts("shop", json!({"failed": 1})).await?;
    let shown = format!(
        "{} {:?} {}",
        world.hub.get(PLACEMENT, "shop").await?,
        world.hub.list("Event").await?,
        world.fleet.sandbox.log_tails()
    );
    assert_mentions(&shown, "Secret shop/s: refused with 422 Invalid");
    assert!(!shown.contains("hunter2") && !shown.contains(&STANDARD.encode("hunter2")));
    Ok(())
}
