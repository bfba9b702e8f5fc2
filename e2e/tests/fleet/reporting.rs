use anyhow::Result;
use serde_json::json;
use testbed::condition;

use crate::manifests::{namespace, pick_fixed, placement, selector, widget_crd};
use crate::shared;
use crate::world::{PLACEMENT, WORK, entry};

const COPY: &str = "ClusterResourcePlacementStatus";
const PROFILE: &str = "ClusterProfile";

#[test]
fn a_status_is_copied_into_the_namespace_and_a_members_status_onto_the_original() -> Result<()> {
    shared::trio(async |world| {
        world.example("report-back").await?;
        world.on(2).wait_for("Service", "mirrored/web", |_| true).await?;
        let status = json!({"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}});
        world.on(2).patch("Service", "mirrored/web", json!({"status": status})).await?;
        world.hub.wait_for("Service", "mirrored/web", |web| web["status"] == status).await?;
        assert_eq!(
            world.hub.get(WORK, "c/mirrored-work").await?["status"]["resourceStatus"]["manifests"][1]["mirroredStatus"],
            status
        );

        let mut mirrored = world.counts("mirrored", json!({"resources": 2, "available": 1})).await?;
        let synced = mirrored["status"]["conditions"].as_array_mut().and_then(Vec::pop).unwrap_or_default();
        assert_eq!(synced["reason"], "StatusSyncSucceeded");
        let is_current = |copy: &serde_json::Value| copy["sourceStatus"] == mirrored["status"];
        world.hub.wait_for(COPY, "mirrored/mirrored", is_current).await?;
        world.hub.delete(COPY, "mirrored/mirrored").await?;
        world.hub.wait_for(COPY, "mirrored/mirrored", is_current).await?;

        world
            .hub
            .patch(
                PLACEMENT,
                "mirrored",
                json!({"spec": {"resourceSelectors": [selector("Namespace", "moved")]}}),
            )
            .await?;
        assert_eq!(
            world.refused("mirrored", "cannot change from mirrored to moved").await?,
            "InvalidResourceSelectors"
        );
        world.on(2).get("Service", "mirrored/web").await.map(drop)
    })
}

#[test]
fn a_custom_resource_is_judged_by_its_ready_condition() -> Result<()> {
    shared::trio(async |world| {
        let mut crd = widget_crd();
        (crd["metadata"]["name"], crd["spec"]["names"]) =
            (json!("gauges.example.com"), json!({"kind": "Gauge", "plural": "gauges"}));
        crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        world.on(0).apply(&crd).await?;
        let gauge = json!({"apiVersion": "example.com/v1", "kind": "Gauge", "metadata": {"namespace": "gauged", "name": "g"}, "spec": {"size": 1}});
        for object in
            [crd, namespace("gauged"), gauge, placement("gauged", json!({"policy": pick_fixed(&["a"])}))]
        {
            world.hub.apply(&object).await?;
        }
        let report = async |status, generation| {
            let ready = json!({"type": "Ready", "status": status, "observedGeneration": generation});
            world.on(0).patch("Gauge", "gauged/g", json!({"status": {"conditions": [ready]}})).await
        };
        let is_judged = |gauged: &serde_json::Value| {
            entry(gauged, "a")["conditions"][5]["reason"] == "AllWorkAreAvailable"
        };
        world.on(0).wait_for("Gauge", "gauged/g", |_| true).await?;
        report("False", 1).await?;
        world.says("gauged", "its Ready condition is not True").await?;
        report("True", 1).await?;
        world.hub.wait_for(PLACEMENT, "gauged", is_judged).await?;
        world.hub.patch("Gauge", "gauged/g", json!({"spec": {"size": 2}})).await?;
        world.says("gauged", "an earlier generation").await.map(drop)
    })
}

#[test]
fn each_joined_cluster_has_a_profile_that_is_restored_and_goes_with_it() -> Result<()> {
    shared::trio(async |world| {
        let is_whole = |profile: &serde_json::Value| {
            profile["spec"] == json!({"displayName": "a", "clusterManager": {"name": "KubeFleet"}})
                && profile["metadata"]["labels"]["x-k8s.io/cluster-manager"] == "KubeFleet"
                && profile["status"]["version"]["kubernetes"].is_string()
                && condition(profile, "ControlPlaneHealthy")["status"] == "True"
        };
        world.hub.wait_for(PROFILE, "fleet-system/a", is_whole).await?;
        world
            .hub
            .patch(
                PROFILE,
                "fleet-system/a",
                json!({"spec": {"displayName": "other"}, "metadata": {"labels": null}}),
            )
            .await?;
        world.hub.wait_for(PROFILE, "fleet-system/a", is_whole).await?;
        world.hub.delete(PROFILE, "fleet-system/a").await?;
        world.hub.wait_for(PROFILE, "fleet-system/a", is_whole).await?;

        world.admit("passing").await?;
        assert_eq!(world.hub.find(PROFILE, "fleet-system/passing").await?, None);
        let joined = json!({"type": "ManagedClusterJoined", "status": "True", "reason": "Joined", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        world.hub.patch("ManagedCluster", "passing", json!({"status": {"conditions": [joined]}})).await?;
        world.hub.wait_for(PROFILE, "fleet-system/passing", |_| true).await?;
        world.hub.delete("ManagedCluster", "passing").await?;
        world.hub.wait_until_gone(PROFILE, "fleet-system/passing").await
    })
}
