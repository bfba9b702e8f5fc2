//! A cluster's whole life.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::arm::Reply;
use testbed::{Process, condition, until};

use super::KIND;
use super::scene::{Scene, deployment, subnet};
use crate::world::{World, decoded};

pub async fn whole_life(world: &World, version: &str) -> Result<()> {
    let name = format!("c-{version}");
    let scene = &Scene { version, ..Scene::bare(world, &name).await? };
    let operator = &scene.start(&[])?;
    creation(scene, operator).await?;
    node_pools(scene, operator).await?;

    let state = async || {
        let objects = [
            (KIND, scene.path()),
            ("AzureConfig", scene.legacy()),
            ("AzureMachine", format!("{name}/master")),
        ];
        let mut state = vec![json!(scene.arm.writes())];
        for (kind, name) in objects {
            let object = scene.hub.get(kind, &name).await?;
            state.push(json!([object["metadata"]["generation"], object["status"]]));
        }
        anyhow::Ok((state, operator.log().matches(" will ").count()))
    };
    let before = state().await?;
    scene.one_more_pass(operator).await?;
    assert_eq!(state().await?, before);
    deletion(scene, operator).await?;
    assert!(!operator.log().contains("hunter2"));
    Ok(())
}

async fn creation(scene: &Scene<'_>, operator: &Process) -> Result<()> {
    let (hub, name) = (scene.hub, scene.name);
    hub.apply(&scene.azure_cluster(&["np1", "pending"])).await?;
    let ready = hub.wait_for_condition(KIND, &scene.path(), "Ready", "False").await?;
    assert_eq!(ready["reason"], format!("DeploymentNotFound @ AzureCluster/{name}"));
    let spec =
        hub.wait_for(KIND, &scene.path(), |it| it["spec"]["subscriptionID"] == "sub").await?["spec"].take();
    assert_eq!(
        spec["identityRef"],
        json!({"kind": "AzureClusterIdentity", "name": "org-credential-own", "namespace": name})
    );
    let mirror = format!("{name}/org-credential-own");
    assert_eq!(decoded(&hub.get("Secret", &mirror).await?["data"]["clientSecret"])?, "hunter2");
    let allowed = if scene.version == "v1beta1" { json!({"list": [name]}) } else { json!([]) };
    assert_eq!(hub.get("AzureClusterIdentity", &mirror).await?["spec"]["allowedNamespaces"], allowed);

    // Without a master the pass is cancelled, and nothing here is an error.
    hub.apply(&scene.cluster()).await?;
    scene.one_more_pass(operator).await?;
    assert!(
        hub.find("AzureConfig", &scene.legacy()).await?.is_none()
            && scene.arm.lines("GET vnet/subnets").is_empty()
    );
    hub.apply(&scene.master()).await?;
    let config = hub.wait_for("AzureConfig", &scene.legacy(), |config| !config["status"].is_null()).await?;
    assert_eq!(
        (
            &config["spec"]["azure"]["availabilityZones"],
            &config["status"]["cluster"]["versions"][0]["semver"]
        ),
        (&json!([2]), &json!(name))
    );
    let guest = hub.get("AzureClusterConfig", &format!("default/{name}-azure-cluster-config")).await?["spec"]
        ["guest"]
        .take();
    assert_eq!(guest["credentialSecret"], json!({"name": "credential-own", "namespace": name}));
    let is_relabelled =
        |machine: &Value| machine["metadata"]["labels"]["release.giantswarm.io/version"] == "14.1.0";
    let machine =
        hub.wait_for("AzureMachine", &format!("{name}/master"), is_relabelled).await?["metadata"].take();
    assert_eq!(machine["annotations"]["release.giantswarm.io/last-deployed-version"], "14.0.0");
    scene.seed("Microsoft.Network/virtualNetworks/vnet", json!({}));
    until("it waits for the NAT gateway", async || Ok(scene.arm.lines("GET natGateways").len() > 1)).await?;
    assert_eq!((operator.metric("operatorkit_controller_error_total")?, scene.arm.writes().len()), (0.0, 0));

    let theirs =
        json!({"spec": {"azure": {"virtualNetwork": {"cidr": "10.1.0.0/16"}}, "cluster": {"id": "edited"}}});
    hub.patch("AzureConfig", &scene.legacy(), theirs).await?;
    let mended = hub
        .wait_for("AzureConfig", &scene.legacy(), |config| config["spec"]["cluster"]["id"] == name)
        .await?;
    assert_eq!(mended["spec"]["azure"]["virtualNetwork"]["cidr"], "10.1.0.0/16");
    Ok(())
}

async fn node_pools(scene: &Scene<'_>, operator: &Process) -> Result<()> {
    let ids = async |expected: &[&str]| {
        let holds = |it: &Value| {
            let subnets = it["spec"]["networkSpec"]["subnets"].as_array().into_iter().flatten();
            subnets
                .filter_map(|subnet| subnet["id"].as_str())
                .eq(expected.iter().map(|name| scene.id(&subnet(name))))
        };
        scene.hub.wait_for(KIND, &scene.path(), holds).await
    };
    for name in ["GatewaySubnet", "by-hand", "zzz"] {
        scene.seed(&subnet(name), json!({"addressPrefix": "10.9.0.0/24"}));
    }
    scene.seed_own_subnet("old");
    until("the old one is gone", async || Ok(scene.in_azure(&deployment("old")).is_null())).await?;
    scene.seed("Microsoft.Network/natGateways/workers-nat-gw", json!({"provisioningState": "Succeeded"}));
    scene.finish_deployment(None).await?;
    operator.logs("waiting for the storage account").await?;
    ids(&[]).await?;
    scene.furnish();
    ids(&["np1"]).await?;
    let ready = scene.hub.wait_for(KIND, &scene.path(), |it| it["status"]["ready"] == true).await?;
    assert_eq!(condition(&ready, "VPNGatewayReady")["status"], "True");
    let storage = format!("PATCH {}", scene.storage().trim_start_matches("Microsoft.Storage/"));
    assert_eq!(
        scene.arm.writes(),
        ["DELETE subnets/old", "DELETE deployments/subnet-old", "PUT deployments/subnet-np1", &storage]
    );
    let (made, firewall) =
        (scene.in_azure(&subnet("np1")), scene.in_azure(&scene.storage())["networkAcls"].take());
    assert_eq!(
        (&made["addressPrefix"], &firewall["ipRules"][0]["value"]),
        (&json!("10.1.1.0/24"), &json!("192.0.2.1"))
    );
    assert_eq!(
        made["routeTable"]["id"],
        scene.id(&format!("Microsoft.Network/routeTables/{}-RouteTable", scene.name))
    );
    assert_eq!(made["natGateway"]["id"], scene.id("Microsoft.Network/natGateways/workers-nat-gw"));

    // Two more, one at a time, through an expired token, a 429, a 500 and a failed deployment.
    scene.arm.lock().login.expire_tokens();
    let faults = [
        Reply::error(429, "TooManyRequests", "").with("retry-after", 1),
        Reply::error(500, "InternalServerError", ""),
    ];
    scene.arm.lock().faults.extend(faults.map(|reply| ("PUT", reply)));
    scene.set_subnets(&["np1", "np2", "np3"]).await?;
    until("the third attempt is taken", async || Ok(scene.arm.lines("PUT").len() == 4)).await?;
    scene.one_more_pass(operator).await?;
    scene.finish_deployment(Some("AnotherOperationInProgress")).await?;
    scene.warns("DeploymentFailed", "AnotherOperationInProgress").await?;
    for _ in 0..2 {
        scene.finish_deployment(None).await?;
    }
    ids(&["np1", "np2", "np3"]).await?;
    assert_eq!(
        (
            scene.arm.lock().login.granted.len(),
            operator.metric("azure_operator_azure_api_ratelimited_calls")?
        ),
        (2, 1.0)
    );
    assert!(scene.arm.lock().calls.iter().all(|call| call.status != 409));

    // A resize that fails is submitted again, and keeps its proof.
    let mut subnets = scene.hub.get(KIND, &scene.path()).await?["spec"]["networkSpec"]["subnets"].take();
    subnets[2]["cidrBlocks"][0] = json!("10.1.4.0/23");
    scene.edit(json!({"spec": {"networkSpec": {"subnets": subnets}}})).await?;
    let deletions = scene.arm.lines("DELETE");
    scene.finish_deployment(Some("InternalServerError")).await?;
    scene.finish_deployment(None).await?;
    assert_eq!(
        (scene.in_azure(&subnet("np3"))["addressPrefix"].take(), scene.arm.lines("DELETE")),
        (json!("10.1.4.0/23"), deletions)
    );

    scene.arm.lock().resources.in_use.insert("np3".to_owned());
    scene.set_subnets(&["np1", "np2"]).await?;
    scene.warns("SubnetInUse", "np3").await?;
    assert!(!scene.in_azure(&deployment("np3")).is_null());
    // The pass ends between the two deletions, and a later one finds the record.
    scene.arm.lock().faults.push_back(("DELETE deployments", Reply::error(500, "InternalServerError", "")));
    scene.arm.lock().resources.in_use.clear();
    until("its deployment is gone too", async || Ok(scene.in_azure(&deployment("np3")).is_null())).await?;
    let exists = ["np3", "np2", "GatewaySubnet", "by-hand", "zzz"]
        .map(|name| !scene.in_azure(&subnet(name)).is_null());
    assert_eq!(exists, [false, true, true, true, true]);
    ids(&["np1", "np2"]).await.map(drop)
}

async fn deletion(scene: &Scene<'_>, operator: &Process) -> Result<()> {
    let (hub, writes) = (scene.hub, scene.arm.writes());
    let hold = async |finalizers: Value| {
        hub.patch("AzureConfig", &scene.legacy(), json!({"metadata": {"finalizers": finalizers}})).await
    };
    hold(json!(["example.com/teardown"])).await?;
    hub.delete(KIND, &scene.path()).await?;
    hub.wait_until_gone("AzureClusterConfig", &format!("{}-azure-cluster-config", scene.legacy())).await?;
    hub.wait_for("AzureConfig", &scene.legacy(), |config| {
        config["metadata"]["deletionTimestamp"].is_string()
    })
    .await?;
    scene.one_more_pass(operator).await?;
    assert!(operator.metric("operatorkit_controller_deletion_timestamp")? > 0.0);
    hold(json!([])).await?;
    hub.wait_until_gone(KIND, &scene.path()).await?;
    assert!(
        operator.metric(
            r#"operatorkit_controller_operation_total{operation="EnsureDeleted",resource="subnet"}"#
        )? >= 2.0
    );
    assert_eq!(scene.arm.writes(), writes);
    Ok(())
}
