use anyhow::Result;
use hub_core::api::cluster_set::{EMPTY, SET_LABEL};
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{cluster, cluster_set, set_binding};
use crate::shared;
use crate::world::{CLUSTER, World, assert_mentions};

const SET: &str = "ManagedClusterSet";

fn selecting(labels: Value) -> Value {
    json!({"clusterSelector": {"selectorType": "LabelSelector", "labelSelector": labels}})
}

async fn counts(world: &World, set: &str, clusters: usize) -> Result<()> {
    let is_counted = |set: &Value| match clusters {
        0 => condition(set, EMPTY)["reason"] == "NoClusterMatched",
        _ => condition(set, EMPTY)["message"] == format!("{clusters} ManagedClusters selected"),
    };
    world.hub.wait_for(SET, set, is_counted).await.map(drop)
}

#[test]
fn a_relabelled_cluster_leaves_one_set_and_enters_another() -> Result<()> {
    shared::run(async |world| {
        for (name, spec) in [
            ("east", json!({})),
            ("west", json!({})),
            ("gpu", selecting(json!({"matchLabels": {"gpu": "yes"}}))),
        ] {
            world.hub.apply(&cluster_set(name, spec)).await?;
        }
        world.hub.apply(&cluster("nomad", json!({}))).await?;
        world
            .hub
            .wait_for(CLUSTER, "nomad", |nomad| nomad["metadata"]["labels"][SET_LABEL] == "default")
            .await?;
        let relabel =
            async |labels| world.hub.patch(CLUSTER, "nomad", json!({"metadata": {"labels": labels}})).await;
        relabel(json!({SET_LABEL: "east", "gpu": "yes"})).await?;
        tokio::try_join!(counts(world, "east", 1), counts(world, "west", 0), counts(world, "gpu", 1))?;
        relabel(json!({SET_LABEL: "west"})).await?;
        tokio::try_join!(counts(world, "east", 0), counts(world, "west", 1))?;

        let table = world.fleet.hubctl(&["get", "clustersets"]).await?.ok()?;
        let row = table
            .lines()
            .find(|row| row.starts_with("gpu "))
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>();
        assert_eq!([row[1], row[2], row[4]], ["1", "0", "gpu=yes"], "{table}");
        world.hub.delete(CLUSTER, "nomad").await?;
        counts(world, "gpu", 0).await?;

        world
            .hub
            .apply(&cluster_set(
                "broken",
                selecting(json!({"matchExpressions": [{"key": "a", "operator": "NotIn"}]})),
            ))
            .await?;
        assert_mentions(
            &world.hub.wait_for_condition(SET, "broken", EMPTY, "Unknown").await?["message"],
            "needs values",
        );
        Ok(())
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn the_default_and_global_sets_are_kept_unless_told_otherwise() -> Result<()> {
    let world = World::unjoined(&[]).await?;
    world.admit("only").await?;
    tokio::try_join!(counts(&world, "default", 1), counts(&world, "global", 1))?;
    let uid = world.hub.get(SET, "default").await?["metadata"]["uid"].take();
    world.hub.delete(SET, "default").await?;
    world.hub.wait_for(SET, "default", |set| set["metadata"]["uid"] != uid).await?;

    let narrowed = json!({"spec": selecting(json!({"matchLabels": {"env": "none"}}))});
    let selector = |set: &Value| set["spec"]["clusterSelector"]["labelSelector"].clone();
    world.hub.patch(SET, "global", narrowed.clone()).await?;
    world.hub.wait_for(SET, "global", |set| selector(set) == json!({})).await?;
    let opt_out =
        json!({"metadata": {"annotations": {"cluster.open-cluster-management.io/autoupdate": "false"}}});
    world.hub.patch(SET, "global", opt_out).await?;
    world.hub.patch(SET, "global", narrowed).await?;
    counts(&world, "global", 0).await?;
    world.fleet.settle().await?;
    assert_ne!(selector(&world.hub.get(SET, "global").await?), json!({}));
    Ok(())
}

#[test]
fn a_binding_says_whether_its_set_exists() -> Result<()> {
    shared::run(async |world| {
        let bound = async |status| {
            world.hub.wait_for_condition("ManagedClusterSetBinding", "default/late", "Bound", status).await
        };
        world.hub.apply(&set_binding("late", "late")).await?;
        assert_eq!(bound("False").await?["reason"], "ClusterSetNotFound");
        world.hub.apply(&cluster_set("late", json!({}))).await?;
        assert_eq!(bound("True").await?["reason"], "ClusterSetBound");
        world.hub.delete(SET, "late").await?;
        bound("False").await.map(drop)
    })
}

#[test]
fn a_sets_namespace_is_created_on_its_members_and_never_deleted() -> Result<()> {
    shared::run(async |world| {
        let mut spec = selecting(json!({}));
        spec["managedNamespaces"] = json!([{"name": "tenant"}]);
        world.hub.apply(&cluster_set("tenants", spec)).await?;
        let entry = |cluster: &Value| cluster["status"]["managedNamespaces"][0].clone();
        let listed = world
            .hub
            .wait_for(CLUSTER, "a", |a| entry(a)["conditions"][0]["reason"] == "NamespaceApplied")
            .await?;
        assert_eq!([&entry(&listed)["name"], &entry(&listed)["clusterSet"]], ["tenant", "tenants"]);
        let is_marked = |wanted: &'static str| {
            move |tenant: &Value| {
                let mut labels = tenant["metadata"]["labels"].as_object().into_iter().flatten();
                labels.any(|(key, value)| {
                    key.starts_with("clusterset.open-cluster-management.io/") && value == wanted
                })
            }
        };
        world.on(0).wait_for("Namespace", "tenant", is_marked("true")).await?;
        world.hub.delete(SET, "tenants").await?;
        let dropped = world.on(0).wait_for("Namespace", "tenant", is_marked("false")).await?;
        assert_eq!(dropped["status"]["phase"], "Active");
        Ok(())
    })
}
