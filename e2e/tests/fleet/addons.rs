use anyhow::{Context, Result};
use hub_core::api::addon::{INSTALL_NAMESPACE_ANNOTATION, NAME_LABEL};
use hub_core::api::cluster::CERTIFICATE_ROTATED;
use hub_core::membership::SIGNER;
use hub_core::{Client, SignedDuration, Timestamp, load_config};
use serde_json::{Value, json};
use testbed::{condition, eventually};

use crate::manifests::{addon, lease, namespace};
use crate::shared;
use crate::world::{ADDON, CLUSTER, REQUEST, World, decoded, text};

pub async fn feature_is(world: &World, cluster: &str, addon: &str, state: Value) -> Result<()> {
    let label = format!("feature.open-cluster-management.io/addon-{addon}");
    world
        .hub
        .wait_for(CLUSTER, cluster, |cluster| cluster["metadata"]["labels"][&label] == state)
        .await
        .map(drop)
}

#[test]
fn an_add_ons_lease_decides_its_condition_and_its_clusters_label() -> Result<()> {
    shared::run(async |world| {
        let (member, now) = (world.on(0), Timestamp::now());
        member.apply(&namespace("addons")).await?;
        member.apply(&lease("addons", "fresh", now)).await?;
        member.apply(&lease("addons", "stale", now - SignedDuration::from_mins(6))).await?;
        for name in ["stale", "absent"] {
            world.hub.apply(&addon("a", name, json!({"installNamespace": "addons"}))).await?;
        }
        let mut beta = addon("a", "fresh", json!({}));
        beta["apiVersion"] = json!("addon.open-cluster-management.io/v1beta1");
        beta["metadata"]["annotations"] = json!({INSTALL_NAMESPACE_ANNOTATION: "addons"});
        world.hub.apply(&beta).await?;

        for (name, status, state) in [
            ("fresh", "True", "available"),
            ("stale", "False", "unhealthy"),
            ("absent", "Unknown", "unreachable"),
        ] {
            world.hub.wait_for_condition(ADDON, &format!("a/{name}"), "Available", status).await?;
            feature_is(world, "a", name, json!(state)).await?;
        }
        // Its manager takes over, and the agent leaves the verdict alone.
        let mut healthy = condition(&world.hub.get(ADDON, "a/fresh").await?, "Available").clone();
        healthy["reason"] = json!("Probed");
        let customized = json!({"status": {"healthCheck": {"mode": "Customized"}, "conditions": [healthy]}});
        world.hub.patch(ADDON, "a/absent", customized).await?;
        world.hub.delete(ADDON, "a/stale").await?;
        feature_is(world, "a", "stale", Value::Null).await?;
        feature_is(world, "a", "absent", json!("available")).await?;
        assert_eq!(condition(&world.hub.get(ADDON, "a/absent").await?, "Available")["reason"], "Probed");
        Ok(())
    })
}

#[test]
fn an_add_on_gets_a_working_certificate_once_its_manager_approves() -> Result<()> {
    shared::run(registers_an_add_on)
}

/// Plays the manager of the add-on `logs`, and then its pod.
pub async fn registers_an_add_on(world: &World) -> Result<()> {
    let (member, groups) = (world.on(0), ["g1", "g2", "g3"]);
    world.hub.apply(&addon("a", "logs", json!({"installNamespace": "default"}))).await?;
    let registration = json!({"signerName": SIGNER, "subject": {"user": "logs-agent", "groups": groups}});
    world.hub.patch(ADDON, "a/logs", json!({"status": {"registrations": [registration]}})).await?;
    let filed = eventually("the request is filed", async || {
        let mut requests = world.hub.list(REQUEST).await?.into_iter();
        requests.find(|request| request["metadata"]["labels"][NAME_LABEL] == "logs").context("there is none")
    })
    .await?;
    world.hub.wait_for(ADDON, "a/logs", |logs| logs["status"]["kubeClientDriver"] == "csr").await?;
    world.fleet.hub.kubectl(&["certificate", "approve", text(&filed["metadata"]["name"])]).await?.ok()?;
    world.hub.wait_for_condition(ADDON, "a/logs", CERTIFICATE_ROTATED, "True").await?;

    // As the add-on's pod would mount it.
    let (secret, sandbox) =
        (member.get("Secret", "default/logs-hub-kubeconfig").await?, &world.fleet.sandbox);
    for file in ["tls.crt", "tls.key", "kubeconfig"] {
        sandbox.write(file, decoded(&secret["data"][file])?)?;
    }
    let client = Client::new(load_config(Some(&sandbox.path("kubeconfig"))).await?, "e2e")?;
    let review =
        json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview", "metadata": {}});
    let who = testbed::Objects::new(client).await?.create(&review).await?["status"]["userInfo"].take();
    assert_eq!(
        (&who["username"], &who["groups"]),
        (&json!("logs-agent"), &json!([&groups[..], &["system:authenticated"]].concat()))
    );
    Ok(())
}
