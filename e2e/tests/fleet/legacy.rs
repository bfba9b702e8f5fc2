use anyhow::Result;
use serde_json::{Value, json};
use testbed::{condition, eventually};

use crate::manifests::{config_map, namespace, selector, widget_crd};
use crate::world::{CLUSTER, World, assert_mentions};

const LEGACY: &str = "clusterresourceplacements.fleet.azure.com";
const CURRENT: &str = "clusterresourceplacements.placement.kubernetes-fleet.io";

impl World {
    async fn kubectl(&self, arguments: &[&str]) -> Result<String> {
        self.fleet.hub.kubectl(arguments).await?.ok()
    }

    async fn apply_text(&self, text: String) -> Result<String> {
        self.kubectl(&["apply", "-f", &self.fleet.sandbox.write("applied.yaml", text)?]).await
    }

    async fn legacy(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Result<()> {
        eventually(&format!("the legacy placement {name} is as expected"), async || {
            let found: Value = serde_json::from_str(&self.kubectl(&["get", LEGACY, name, "-o=json"]).await?)?;
            anyhow::ensure!(holds(&found), "its status is {}", found["status"]);
            Ok(())
        })
        .await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_legacy_placement_follows_labels_and_is_migrated_without_touching_a_member() -> Result<()> {
    let mut world = World::joined(&["a", "b"]).await?;
    world.install(json!({"crds": {"legacyPlacements": true}, "legacy-placement": {"enabled": true}})).await?;
    world.fleet.start_controller("legacy-placement", &[])?;
    world.example("legacy").await?;
    world.legacy("vintage", |vintage| condition(vintage, "Scheduled")["reason"] == "ScheduleFailed").await?;
    for (a, b, expected, target) in
        [("prod", "test", ["hello", ""], "a"), ("test", "prod", ["", "hello"], "b")]
    {
        world.label("a", json!({"env": a})).await?;
        world.label("b", json!({"env": b})).await?;
        world.spread("vintage", expected).await?;
        world
            .legacy("vintage", |vintage| {
                condition(vintage, "Applied")["status"] == "True"
                    && vintage["status"]["targetClusters"] == json!([target])
            })
            .await?;
    }

    let before = world.on(1).get("ConfigMap", "vintage/settings").await?;
    world.apply_text(world.hubctl(&["migrate"]).await?).await?;
    world.legacy("vintage", |vintage| condition(vintage, "Scheduled")["status"] == "False").await?;
    assert_mentions(world.fleet.hubctl(&["migrate"]).await?.error()?, "vintage is left out");
    world.kubectl(&["delete", LEGACY, "vintage"]).await?;
    world.kubectl(&["wait", CURRENT, "vintage", "--for=condition=Ready"]).await?;
    assert_eq!(world.on(1).get("ConfigMap", "vintage/settings").await?, before);

    // Deleting a legacy placement removes its objects. Deleting the CRD does not.
    for name in ["deleted", "kept"] {
        let spec = json!({"resourceSelectors": [selector("Namespace", name)], "policy": {"clusterNames": ["a", "unknown"]}});
        let legacy = json!({"apiVersion": "fleet.azure.com/v1alpha1", "kind": "ClusterResourcePlacement", "metadata": {"name": name}, "spec": spec});
        world.apply_text(json!({"apiVersion": "v1", "kind": "List", "items": [namespace(name), config_map(name, "settings", "1"), legacy]}).to_string()).await?;
        world.spread(name, ["1", ""]).await?;
    }
    world.kubectl(&["delete", LEGACY, "deleted"]).await?;
    world.kubectl(&["annotate", "crd", LEGACY, "fleethub.dev/allow-deletion=true"]).await?;
    world.kubectl(&["delete", "crd", LEGACY]).await?;
    world.kubectl(&["wait", CURRENT, "kept", "--for=condition=Ready"]).await?;
    assert_eq!([world.settings("deleted").await?, world.settings("kept").await?], [["", ""], ["1", ""]]);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn member_clusters_are_migrated_from_a_hub_or_from_files_as_people_save_them() -> Result<()> {
    let world = World::bare(&[]).await?;
    world.hubctl(&["init"]).await?;
    assert_mentions(world.fleet.hubctl(&["migrate"]).await?.error()?, "found no MemberCluster");
    let mut crd = widget_crd();
    (crd["metadata"]["name"], crd["spec"]["group"]) =
        (json!("memberclusters.cluster.kubernetes-fleet.io"), json!("cluster.kubernetes-fleet.io"));
    (crd["spec"]["scope"], crd["spec"]["names"]) =
        (json!("Cluster"), json!({"kind": "MemberCluster", "plural": "memberclusters"}));
    world.hub.apply(&crd).await?;
    let spec = json!({"identity": {"kind": "User", "name": "agent"}, "taints": [{"key": "gpu", "effect": "NoSchedule"}]});
    let metadata = json!({"name": "old", "labels": {"env": "prod", "zone": "1", "on": "yes"}});
    world.hub.apply(&json!({"apiVersion": "cluster.kubernetes-fleet.io/v1", "kind": "MemberCluster", "metadata": metadata, "spec": spec})).await?;

    let live = world.hubctl(&["migrate"]).await?;
    for format in ["-o=yaml", "-o=json"] {
        let saved = world.kubectl(&["get", "memberclusters", format]).await?.replace('\n', "\r\n");
        assert_eq!(
            world
                .hubctl(&["migrate", "-f", &world.fleet.sandbox.write("saved", format!("\u{feff}{saved}"))?])
                .await?,
            live
        );
    }
    world.apply_text(live).await?;
    let cluster = world.hub.get(CLUSTER, "old").await?;
    assert_eq!(
        (&cluster["metadata"]["labels"], &cluster["spec"]["taints"][0]["effect"]),
        (&metadata["labels"], &json!("NoSelect"))
    );

    world.apply_text(world.hubctl(&["migrate", "-f", "examples/legacy.yaml"]).await?).await?;
    world.hub.get("ConfigMap", "vintage/settings").await?;
    let broken = world.fleet.sandbox.write("broken.yaml", "# members\n---\napiVersion: fleet.azure.com/v1alpha1\nkind: MemberCluster\nmetadata: {name: a.b}\nspec: {}\n")?;
    assert_mentions(
        world.fleet.hubctl(&["migrate", "-f", &broken]).await?.error()?,
        "broken.yaml:3: MemberCluster a.b",
    );
    Ok(())
}
