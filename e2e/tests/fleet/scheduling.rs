use anyhow::Result;
use serde_json::json;
use testbed::condition;

use crate::manifests::pick_fixed;
use crate::shared;
use crate::world::{PLACEMENT, assert_mentions};

#[test]
fn pick_n_goes_by_spread_properties_and_preferences_and_says_why() -> Result<()> {
    shared::trio(async |world| {
        world.example("spread").await?;
        world.spread("spread", ["hello", "", "hello"]).await?;
        let snapshot = world
            .hub
            .wait_for("ClusterSchedulingPolicySnapshot", "spread-0", |snapshot| {
                snapshot["status"]["selectedClusters"] == 2
            })
            .await?;
        let decisions = &snapshot["status"]["targetClusters"];
        assert_eq!(decisions[0]["reason"], "it ranked first, with -1 for spread and 50 for affinity");
        assert_eq!(
            [&decisions[2]["clusterName"], &decisions[2]["reason"]],
            ["b", "enough others were chosen"]
        );

        // Scaling keeps the policy snapshot, and the cluster with the best stored score.
        for (count, expected) in [(3, ["hello"; 3]), (1, ["", "", "hello"])] {
            world
                .hub
                .patch(PLACEMENT, "spread", json!({"spec": {"policy": {"numberOfClusters": count}}}))
                .await?;
            world.spread("spread", expected).await?;
        }
        assert_eq!(world.hub.find("ClusterSchedulingPolicySnapshot", "spread-1").await?, None);
        Ok(())
    })
}

#[test]
fn a_claim_is_a_property_and_one_that_is_no_number_costs_only_its_cluster() -> Result<()> {
    shared::trio(async |world| {
        let term = json!({"propertySelector": {"matchExpressions": [{"name": "gpus.example.com", "operator": "Ge", "values": ["2"]}]}});
        let affinity = json!({"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [term]}}});
        world
            .place_settings(
                "gpu",
                json!({"policy": {"placementType": "PickN", "numberOfClusters": 2, "affinity": affinity}}),
            )
            .await?;
        world.says("gpu", "0 of 2").await?;
        for (member, value) in [(0, "many"), (1, "4")] {
            let metadata = json!({"name": "gpus.example.com"});
            world.on(member).apply(&json!({"apiVersion": "cluster.open-cluster-management.io/v1alpha1", "kind": "ClusterClaim", "metadata": metadata, "spec": {"value": value}})).await?;
        }
        world.spread("gpu", ["", "1", ""]).await?;
        let gpu = world.rolled_out("gpu", 1).await?;
        assert_eq!(condition(&gpu, "Ready")["reason"], "SchedulingPolicyUnfulfilled");
        assert_mentions(
            &gpu["status"]["placementStatuses"][1],
            "a: it reports no number for the property gpus.example.com",
        );
        Ok(())
    })
}

#[test]
fn a_server_side_apply_still_removes_what_it_drops_after_the_status_was_written() -> Result<()> {
    shared::trio(async |world| {
        world.place_settings("reapplied", json!({"policy": pick_fixed(&["a", "b"])})).await?;
        world.rolled_out("reapplied", 2).await?;
        world.place_settings("reapplied", json!({"policy": pick_fixed(&["a"])})).await?;
        world.spread("reapplied", ["1", "", ""]).await
    })
}
