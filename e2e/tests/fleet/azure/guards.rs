//! What the operator must leave alone.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::until;

use super::KIND;
use super::scene::{OPERATOR_VERSION, ORGANIZATION, Scene};
use crate::world::{World, decoded};

pub async fn a_pause_and_a_hand_over_clean_nothing_up(world: &World) -> Result<()> {
    let (scene, hub) = (Scene::new(world, "handed").await?, &world.hub);
    let old = scene.start(&[])?;
    scene.create().await?;
    let pause = |value: &str| json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": value}}});
    scene.edit(json!({"metadata": {"labels": {OPERATOR_VERSION: "next"}}})).await?;
    until("the old version lets go", async || {
        Ok(old.metric("operatorkit_controller_creation_timestamp")? == 0.0)
    })
    .await?;
    let new = scene.start(&["--operator-version=next"])?;
    let is_next = |object: &Value| object["metadata"]["labels"][OPERATOR_VERSION] == "next";
    hub.wait_for("AzureMachine", "handed/master", is_next).await?;
    let config = hub.wait_for("AzureConfig", &scene.legacy(), is_next).await?;
    assert_eq!(config["status"]["cluster"]["versions"][0]["semver"], "handed");

    let ours = hub.get(KIND, &scene.path()).await?["metadata"]["finalizers"][0].take();
    scene.edit(json!({"metadata": {"finalizers": [ours, "example.com/theirs"]}})).await?;
    scene.edit(pause("true")).await?;
    hub.delete(KIND, &scene.path()).await?;
    scene.one_more_pass(&new).await?;
    hub.get("AzureConfig", &scene.legacy()).await?;
    scene.edit(pause("")).await?;
    // Another controller's finalizer stays.
    hub.wait_for(KIND, &scene.path(), |it| it["metadata"]["finalizers"] == json!(["example.com/theirs"]))
        .await?;
    scene.edit(json!({"metadata": {"finalizers": null}})).await?;
    assert!(hub.find("AzureConfig", &scene.legacy()).await?.is_none() && !old.log().contains("will delete"));
    Ok(())
}

pub async fn a_namesake_touches_nothing_of_the_first(world: &World) -> Result<()> {
    let (scene, other, hub) =
        (Scene::new(world, "first").await?, Scene::new(world, "second").await?, &world.hub);
    let operator = scene.start(&[])?;
    scene.create().await?;
    // As azure-operator would have left it, and with no labels at all.
    hub.patch("AzureConfig", &scene.legacy(), json!({"metadata": {"labels": null, "annotations": null}}))
        .await?;
    scene.one_more_pass(&operator).await?;
    let before = hub
        .wait_for("AzureConfig", &scene.legacy(), |config| {
            config["metadata"]["labels"][ORGANIZATION] == "first"
        })
        .await?;

    scene.arm.lock().login.proofs.insert("second".to_owned(), "hunter2".to_owned());
    for mut object in [scene.cluster(), scene.master(), scene.azure_cluster(&[])] {
        object["metadata"]["namespace"] = json!("second");
        object["metadata"]["labels"][ORGANIZATION] = json!("second");
        object["metadata"]["labels"]["release.giantswarm.io/version"] = json!("v14.1.0");
        hub.apply(&object).await?;
    }
    other.warns("NotOurs", "may be that of AzureCluster first/first").await?;
    // Their Secrets have the same name.
    assert_eq!(scene.arm.lock().login.granted, ["first@T", "second@T"]);
    hub.delete(KIND, "second/first").await?;
    hub.wait_until_gone(KIND, "second/first").await?;
    assert_eq!(hub.wait_for("AzureConfig", &scene.legacy(), |_| true).await?, before);
    assert_eq!(
        hub.get("AzureMachine", "first/master").await?["metadata"]["labels"]["release.giantswarm.io/version"],
        "14.1.0"
    );

    let mut confused = scene.azure_cluster(&[]);
    (confused["metadata"]["name"], confused["metadata"]["labels"]["giantswarm.io/cluster"]) =
        (json!("confused"), json!("other"));
    hub.apply(&confused).await?;
    scene.warns("InvalidLabels", "giantswarm.io/cluster").await?;
    assert!(hub.get(KIND, "first/confused").await?["metadata"]["finalizers"].is_null());
    scene.edit(json!({"metadata": {"labels": {"release.giantswarm.io/version": "99.0.0"}}})).await?;
    scene.warns("NotFound", "Release v99.0.0 does not exist").await
}

pub async fn identities_are_mended_unless_they_are_the_users(world: &World) -> Result<()> {
    const IDENTITY: &str = "AzureClusterIdentity";
    let (scene, hub) = (Scene::new(world, "mirrored").await?, &world.hub);
    let mut shared = scene.credentials("hunter2");
    hub.apply(&crate::manifests::namespace("org-mirrored")).await?;
    shared["metadata"]["namespace"] = json!("org-mirrored");
    hub.apply(&shared).await?;
    hub.delete("Secret", "mirrored/credential-own").await?;
    let operator = scene.start(&[])?;
    scene.create().await?;
    let mirror = "mirrored/org-credential-own";
    assert_eq!(hub.get(IDENTITY, mirror).await?["spec"]["clientSecret"]["namespace"], "mirrored");

    shared["stringData"]["azure.azureoperator.clientsecret"] = json!("rotated");
    hub.apply(&shared).await?;
    scene.arm.lock().login.proofs.insert("mirrored".to_owned(), "rotated".to_owned());
    let point_at = async |name: &str| scene.edit(json!({"spec": {"identityRef": {"name": name}}})).await;
    point_at("dangling").await?;
    hub.wait_for(KIND, &scene.path(), |it| it["spec"]["identityRef"]["name"] == "org-credential-own").await?;
    assert_eq!(decoded(&hub.get("Secret", mirror).await?["data"]["clientSecret"])?, "rotated");

    let own = hub
        .apply(&scene.object(
            IDENTITY,
            "own",
            json!({"type": "ServicePrincipal", "clientID": "x", "tenantID": "y"}),
        ))
        .await?;
    point_at("own").await?;
    scene.one_more_pass(&operator).await?;
    assert_eq!(hub.get(IDENTITY, "mirrored/own").await?["metadata"], own["metadata"]);
    assert_eq!(hub.get(KIND, &scene.path()).await?["spec"]["identityRef"]["name"], "own");
    Ok(())
}

pub async fn a_dry_run_writes_nothing(world: &World) -> Result<()> {
    let (scene, hub) = (Scene::new(world, "dry").await?, &world.hub);
    scene.seed_own_subnet("old");
    for object in [scene.cluster(), scene.master(), scene.azure_cluster(&["np1", "np2"])] {
        hub.apply(&object).await?;
    }
    let operator = scene.start(&["--dry-run"])?;
    for action in [
        "create AzureConfig default/dry",
        "delete subnet old",
        "deploy subnet np1",
        "deploy subnet np2 with 10.1.2.0/24",
    ] {
        operator.logs(&format!("dry run: would {action}")).await?;
    }
    assert_eq!(
        (scene.arm.writes().len(), operator.metric(r#"fleethub_api_requests_total{code="201""#)?),
        (0, 0.0)
    );
    let stored = hub.get(KIND, &scene.path()).await?;
    assert!(
        stored["metadata"]["finalizers"].is_null()
            && stored["status"].is_null()
            && stored["metadata"]["generation"] == 1
    );
    Ok(())
}

pub async fn deleting_the_crd_spares_the_legacy_objects(world: &World) -> Result<()> {
    let scene = Scene::new(world, "spared").await?;
    let _operator = scene.start(&[])?;
    let mut secret = scene.credentials("theirs");
    secret["metadata"] = json!({"namespace": "spared", "name": "org-credential-own"});
    let secret = world.hub.apply(&secret).await?;
    scene.create().await?;
    scene.warns("NotOurs", "Secret spared/org-credential-own").await?;
    assert_eq!(world.hub.get("Secret", "spared/org-credential-own").await?, secret);
    world.hub.delete("CustomResourceDefinition", "azureclusters.infrastructure.cluster.x-k8s.io").await?;
    scene.warns("NotDeleted", "AzureConfig default/spared").await?;
    world.hub.get("AzureConfig", &scene.legacy()).await.map(drop)
}
