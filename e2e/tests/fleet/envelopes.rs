use anyhow::Result;
use serde_json::json;

use crate::manifests::{config_map, namespace, pick_fixed, placement, replacing, selector};
use crate::shared;
use crate::world::{PLACEMENT, entry};

#[test]
fn members_get_what_is_in_an_envelope_and_a_failure_names_both() -> Result<()> {
    shared::trio(async |world| {
        world.example("envelopes").await?;
        for (kind, name) in [("ResourceQuota", "wrapped/pods"), ("ClusterRole", "wrapped-viewer")] {
            world.on(2).wait_for(kind, name, |_| true).await?;
            assert_eq!(world.hub.find(kind, name).await?, None);
        }
        let placed = world.counts("wrapped", json!({"resources": 3, "available": 3})).await?;
        assert_eq!(placed["status"]["selectedResources"][1]["kind"], "ResourceEnvelope");

        let edit = async |inner| {
            world.hub.patch("ResourceEnvelope", "wrapped/quota", json!({"data": {"quota.yaml": inner}})).await
        };
        edit(json!({"spec": {"hard": {"pods": "-1"}}})).await?;
        let failed = world.counts("wrapped", json!({"failed": 1})).await?;
        let failure = &entry(&failed, "a")["failedPlacements"][0];
        assert_eq!(
            (&failure["name"], &failure["envelope"]),
            (&json!("pods"), &json!({"type": "ResourceEnvelope", "namespace": "wrapped", "name": "quota"}))
        );
        edit(json!({"metadata": {"namespace": "elsewhere"}})).await?;
        world.says("wrapped", "must state the namespace wrapped").await?;
        world.on(0).get("ResourceQuota", "wrapped/pods").await.map(drop)
    })
}

#[test]
fn the_older_envelope_is_opened_overridden_and_checked_for_duplicates() -> Result<()> {
    shared::trio(async |world| {
        let mut envelope = config_map(
            "older",
            "envelope",
            &serde_saphyr::to_string(&config_map("older", "settings", "inner"))?,
        );
        envelope["metadata"]["annotations"] = json!({"kubernetes-fleet.io/envelope-configmap": "true"});
        for object in
            [namespace("older"), envelope, placement("older", json!({"policy": pick_fixed(&["a"])}))]
        {
            world.hub.apply(&object).await?;
        }
        world.spread("older", ["inner", "", ""]).await?;
        assert_eq!(world.on(0).find("ConfigMap", "older/envelope").await?, None);
        world.hub.apply(&replacing("older/o", "settings", "/data/key", "overridden")).await?;
        world.spread("older", ["overridden", "", ""]).await?;
        world.hub.apply(&config_map("older", "settings", "outer")).await?;
        world.says("older", "holds ConfigMap older/settings twice").await.map(drop)
    })
}

#[test]
fn of_two_placements_that_claim_one_object_the_second_fails_visibly_until_the_first_lets_go() -> Result<()> {
    shared::trio(async |world| {
        let abandoning = json!({"deleteStrategy": {"propagationPolicy": "Abandon"}});
        world
            .place_settings("claimed", json!({"policy": pick_fixed(&["a"]), "strategy": abandoning}))
            .await?;
        world.counts("claimed", json!({"resources": 2, "available": 1})).await?;
        let identity = world.on(0).get("ConfigMap", "claimed/settings").await?["metadata"]["uid"].take();

        let rival = json!({"resourceSelectors": [selector("Namespace", "claimed")], "policy": pick_fixed(&["a", "b"])});
        world.hub.apply(&placement("rival", rival)).await?;
        let rival = world.counts("rival", json!({"failed": 1, "available": 1})).await?;
        let condition = &entry(&rival, "a")["failedPlacements"][1]["condition"];
        assert_eq!(
            [&condition["reason"], &condition["message"]],
            ["FailedToTakeOver", "the placement claimed has it on this cluster"]
        );

        world.hub.delete(PLACEMENT, "claimed").await?;
        world.ready("rival").await?;
        assert_eq!(world.on(0).get("ConfigMap", "claimed/settings").await?["metadata"]["uid"], identity);
        Ok(())
    })
}
