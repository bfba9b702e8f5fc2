//! The Azure client, under the profile that needs no other objects.

use anyhow::Result;
use serde_json::json;
use testbed::arm::{FakeArm, Reply};
use testbed::until;

use super::scene::{OPERATOR_VERSION, ORGANIZATION, Scene, deployment, subnet};
use super::{KIND, serve_azure_clusters};
use crate::world::{World, assert_mentions, text};

pub async fn it_waits_for_its_crd_and_takes_other_names(world: &World) -> Result<()> {
    let scene = Scene::bare(world, "plain").await?;
    let names = [
        "--resource-group=rg-plain",
        "--nat-gateway=",
        "--security-group=",
        "--route-table=routes",
        "--storage-account=",
        "--vnet-peering=hub",
    ];
    let operator = scene.start(&names)?;
    operator.logs("waiting until the cluster serves AzureCluster").await?;
    serve_azure_clusters(world).await?;
    let id = |path: &str| scene.id(path).replace("/plain/", "/rg-plain/");
    for (path, properties) in [
        ("", json!({})),
        ("/virtualNetworkPeerings/hub", json!({"peeringState": "Connected"})),
        ("/subnets/theirs1", json!({})),
    ] {
        scene
            .arm
            .lock()
            .resources
            .put(&id(&format!("Microsoft.Network/virtualNetworks/vnet{path}")), properties);
    }
    // The group's name does not say whose it is, so a deployment has to.
    let parameters = json!({"nodepoolName": {"value": "other"}, "virtualNetworkName": {"value": "vnet"}, "subnetCidr": {"value": "c"}});
    scene
        .arm
        .lock()
        .resources
        .put(&id(&deployment("other")), json!({"provisioningState": "Succeeded", "parameters": parameters}));
    scene.arm.lock().resources.put(&id(&subnet("other")), json!({"addressPrefix": "c"}));
    let mut plain = scene.azure_cluster(&["theirs1", "np2"]);
    plain["metadata"]["labels"].as_object_mut().map(|labels| labels.remove("giantswarm.io/cluster"));
    world.hub.apply(&plain).await?;
    scene.finish_deployment(None).await?;
    let done = world
        .hub
        .wait_for(KIND, &scene.path(), |it| {
            it["spec"]["networkSpec"]["subnets"][1]["id"] == id(&subnet("np2"))
        })
        .await?;
    assert_eq!(
        (&done["status"]["conditions"][1]["type"], &done["status"]["ready"]),
        (&json!("VNetPeeringReady"), &json!(true))
    );
    assert!(done["metadata"]["finalizers"].is_null());
    let made = scene.arm.lock().resources.get(&id(&subnet("np2")));
    assert!(text(&made["routeTable"]["id"]).ends_with("/routes") && made["natGateway"].is_null());
    scene.warns("SubnetRefused", "\"theirs1\" exists without a deployment of ours").await?;
    assert_eq!(scene.arm.writes(), ["PUT deployments/subnet-np2"]);
    Ok(())
}

pub async fn a_429_silences_the_whole_subscription_and_no_other(world: &World) -> Result<()> {
    let scene = Scene::new(world, "limited").await?;
    scene
        .arm
        .lock()
        .faults
        .push_back(("GET", Reply::error(429, "TooManyRequests", "").with("retry-after", 600)));
    let _operator = scene.start(&[])?;
    world.hub.apply(&scene.azure_cluster(&[])).await?;
    scene.warns("AzureThrottled", "").await?;

    for (name, subscription) in [("neighbour", "SUB"), ("stranger", "other")] {
        let other = Scene::bare(world, name).await?;
        let (mut secret, mut cluster) = (scene.credentials("hunter2"), other.azure_cluster(&[]));
        secret["metadata"] = other.credentials("")["metadata"].take();
        secret["stringData"]["azure.azureoperator.subscriptionid"] = json!(subscription);
        cluster["metadata"]["labels"][OPERATOR_VERSION] = json!(scene.name);
        world.hub.apply(&secret).await?;
        world.hub.apply(&cluster).await?;
        if name == "neighbour" {
            other.warns("AzureThrottled", "").await?;
            assert_eq!(scene.arm.lines("").len(), 1);
        } else {
            world.hub.wait_for_condition(KIND, &other.path(), "Ready", "False").await?;
        }
    }
    Ok(())
}

pub async fn tokens_follow_the_secret(world: &World) -> Result<()> {
    let scene = Scene::new(world, "tenants").await?;
    let operator = scene.start(&["--azure-home-tenant=H"])?;
    let last_callers = || scene.arm.lock().calls.last().map(|call| call.callers.clone()).unwrap_or_default();
    world.hub.apply(&scene.azure_cluster(&[])).await?;
    scene.one_more_pass(&operator).await?;
    assert_eq!(last_callers(), ["tenants@H", "tenants@T"]);
    assert_eq!(scene.arm.lock().login.granted.len(), 2);
    assert_mentions(&scene.arm.lock().calls[0].user_agent, "37f13270-5c7a-56ff-9211-8426baaeaabd");

    // The old tokens are still good, so only a new login can fail.
    let mut secret = scene.credentials("n&w=s ecret");
    secret["metadata"]["labels"]["giantswarm.io/single-tenant-service-principal"] = json!("");
    world.hub.apply(&secret).await?;
    scene.set_subnets(&["np1"]).await?;
    scene.warns("AzureError", "Secret tenants/credential-own in tenant T: invalid_client").await?;
    scene.arm.lock().login.proofs.insert("tenants".to_owned(), "n&w=s ecret".to_owned());
    until("it calls with one token", async || Ok(last_callers() == ["tenants@T"])).await?;

    secret["metadata"]["name"] = json!("credential-again");
    world.hub.apply(&secret).await?;
    scene.set_subnets(&[]).await?;
    scene.warns("AmbiguousCredentials", "credential-again").await?;
    assert!(!operator.log().contains("s ecret") && !operator.log().contains("hunter2"));
    Ok(())
}

pub async fn a_workload_identity_is_only_for_the_operators_secrets(world: &World) -> Result<()> {
    let scene = Scene::new(world, "federated").await?;
    let mut secret = scene.credentials("");
    world.hub.apply(&secret).await?;
    let renew = |token: &str| {
        let file = world.fleet.sandbox.write("federated-token", token)?;
        let mut azure = scene.arm.lock();
        azure.login.proofs.insert("federated".to_owned(), token.to_owned());
        azure.login.expire_tokens();
        anyhow::Ok(file)
    };
    let _operator = scene.start(&[&format!("--azure-federated-token-file={}", renew("jwt-1")?)])?;
    world.hub.apply(&scene.azure_cluster(&[])).await?;
    scene.warns("InvalidCredentials", "lacks azure.azureoperator.clientsecret").await?;

    secret["metadata"] = json!({"namespace": "giantswarm", "name": "credential-default"});
    world.hub.apply(&secret).await?;
    scene.edit(json!({"metadata": {"labels": {ORGANIZATION: null}}})).await?;
    world.hub.wait_for_condition(KIND, &scene.path(), "Ready", "True").await?;
    renew("jwt-2")?;
    scene.set_subnets(&["np1"]).await?;
    scene.finish_deployment(None).await?;
    assert_eq!(scene.arm.lock().login.granted, ["federated@T"; 2]);
    Ok(())
}

pub async fn a_partial_list_deletes_nothing_and_failures_reach_sentry(world: &World) -> Result<()> {
    let (scene, elsewhere) = (Scene::new(world, "partial").await?, FakeArm::start().await?);
    scene.seed_own_subnet("old");
    let old = json!({"name": "old", "properties": scene.in_azure(&subnet("old"))});
    let page = Reply::new(200, json!({"value": [old], "nextLink": format!("{}/next", elsewhere.url)}));
    scene.arm.lock().faults.extend(vec![("GET vnet/subnets", page); 1000]);
    let dsn = format!("--sentry-dsn={}/1", scene.arm.url.replace("//", "//key@"));
    let operator = scene.start(&[&dsn, "--sentry-tags=installation=test"])?;
    world.hub.apply(&scene.azure_cluster(&[])).await?;
    until("Sentry has a report", async || Ok(!scene.arm.lock().reports.is_empty())).await?;
    for part in ["ForeignLink", r#""installation":"test""#, "partial/partial"] {
        assert_mentions(&scene.arm.lock().reports[0], part);
    }
    assert!(elsewhere.lines("").is_empty() && scene.arm.writes().is_empty());
    assert!(
        scene.arm.lines("GET vnet/subnets").len() >= 3
            && operator.metric("operatorkit_controller_error_total")? >= 1.0
    );

    // A cluster of the same name elsewhere still lists the subnet.
    let mut namesake = scene.azure_cluster(&["old"]);
    namesake["metadata"]["name"] = json!("namesake");
    namesake["metadata"]["labels"][OPERATOR_VERSION] = json!("other");
    world.hub.apply(&namesake).await?;
    scene.arm.lock().faults.clear();
    scene.one_more_pass(&operator).await?;
    assert!(scene.arm.writes().is_empty());
    world.hub.delete(KIND, "partial/namesake").await?;
    scene.set_subnets(&["pending"]).await?;
    until("it is collected", async || Ok(scene.in_azure(&deployment("old")).is_null())).await
}
