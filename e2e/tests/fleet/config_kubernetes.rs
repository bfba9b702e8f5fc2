//! config-observer on plain Kubernetes, and a real kube-controller-manager with what it renders.

use anyhow::{Result, ensure};
use hub_core::api::crds;
use reqwest::tls::Version;
use serde_json::{Value, json};
use testbed::{Objects, Output, Pod, condition, eventually, free_port, repository, tool};

use crate::manifests::{config_map, pod, within};
use crate::world::{World, assert_mentions, refusal, text};

const KIND: &str = "ControllerManagerConfig";
const PUBLISHED: &str = "fleethub-system/kube-controller-manager-config";
const NAME: &str = "config-observer";

fn kubeadm(configuration: &str) -> Value {
    let mut object = config_map("kube-system", "kubeadm-config", "");
    object["data"] = json!({"ClusterConfiguration": configuration});
    object
}

/// Waits until a condition's message has `part`, and returns the published files.
async fn reports(server: &Objects, type_: &str, part: &str) -> Result<Value> {
    server
        .wait_for(KIND, "cluster", |config| text(&condition(config, type_)["message"]).contains(part))
        .await?;
    Ok(server.get("ConfigMap", PUBLISHED).await?["data"].take())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_placed_policy_becomes_flags_that_a_real_controller_manager_starts_with() -> Result<()> {
    let mut world = World::installed(&["a"], json!({"crds": {"controllerManagerConfig": true}})).await?;
    world.join_all().await?;
    world.example("controller-manager").await?;
    world.ready("controller-manager").await?;
    let (member, plane) = (&world.on(0), &world.members[0].plane);
    let mut misnamed =
        json!({"apiVersion": "fleethub.dev/v1alpha1", "kind": KIND, "metadata": {"name": "other"}});
    assert_mentions(refusal(world.hub.apply(&misnamed).await), "the name must be cluster");
    (misnamed["metadata"]["name"], misnamed["spec"]) =
        (json!("cluster"), json!({"tlsSecurityProfile": {"type": "Custom"}}));
    assert_mentions(refusal(world.hub.apply(&misnamed).await), "custom goes with the type Custom");

    let chart = repository().join("charts/fleethub/charts").join(NAME).display().to_string();
    plane
        .helm(&["install", NAME, &chart, "--namespace=fleethub-system", "--create-namespace"], &[])
        .await?
        .ok()?;
    member
        .wait_until_served(&Vec::from_iter(crds::hub().into_iter().filter(|crd| crd.spec.names.kind == KIND)))
        .await?;
    let observer = Pod::of(plane, "fleethub-system", "hub-config-observer", "hub-config-observer").await?;
    let observer = observer.start(&["--metrics-bind-address=127.0.0.1:0"])?;
    reports(member, "ConfigInputsMissing", "kubeadm-config does not exist").await?;
    member.wait_for_condition(KIND, "cluster", "Drifted", "Unknown").await?;

    member.apply(&kubeadm("kind: ClusterConfiguration\nclusterName: shop\nnetworking: {podSubnet: '10.244.0.0/16,fd01::/48', serviceSubnet: 10.96.0.0/16}")).await?;
    member.wait_for_condition(KIND, "cluster", "ConfigInputsMissing", "False").await?;
    let more = json!({"featureGates": {"OpenShiftOnly": true}, "proxy": {"httpsProxy": "http://u:hunter2@proxy.example"}});
    world.hub.patch(KIND, "cluster", json!({"spec": more})).await?;
    let good = reports(member, "FeatureGatesOmitted", "OpenShiftOnly: 1.").await?;
    let flags: Vec<_> = text(&good["flags"]).lines().collect();
    let expected = [
        "--cluster-cidr=10.244.0.0/16,fd01::/48",
        "--cluster-name=shop",
        "--feature-gates=MaxUnavailableStatefulSet=true",
        "--node-monitor-grace-period=2m0s",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--tls-cipher-suites=TLS_AES_128_GCM_SHA256,TLS_AES_256_GCM_SHA384,TLS_CHACHA20_POLY1305_SHA256",
        "--tls-min-version=VersionTLS13",
    ];
    assert_eq!(
        (flags.as_slice(), text(&good["env"])),
        (&expected[..], "HTTPS_PROXY=http://u:hunter2@proxy.example\n")
    );
    serves_only_tls_13(&world, &flags).await?;

    // No kubelet mirrors a static pod here, so the test stores one.
    let mut running = within("kube-system", pod("kube-controller-manager-one"));
    running["metadata"]["labels"] = json!({"component": "kube-controller-manager"});
    running["spec"]["containers"][0]["command"] = json!(["kube-controller-manager", "--cluster-name=shop"]);
    member.apply(&running).await?;
    reports(member, "Drifted", "--tls-min-version, HTTPS_PROXY").await?;
    let patch: Value = serde_json::from_str(text(&good["kube-controller-manager.json"]))?;
    running["metadata"]["annotations"] = patch["metadata"]["annotations"].clone();
    for field in ["args", "env"] {
        running["spec"]["containers"][0][field] = patch["spec"]["containers"][0][field].clone();
    }
    member.delete("Pod", "kube-system/kube-controller-manager-one").await?;
    eventually("the patched pod is stored", async || member.create(&running).await).await?;
    member.wait_for_condition(KIND, "cluster", "Drifted", "False").await?;

    member.apply(&kubeadm("{")).await?;
    assert_eq!(reports(member, "ConfigObservationDegraded", "no readable ClusterConfiguration").await?, good);
    member.patch("ConfigMap", PUBLISHED, json!({"data": {"flags": "--profiling"}})).await?;
    member.wait_for("ConfigMap", PUBLISHED, |published| published["data"] == good).await?;
    let told =
        json!([member.get(KIND, "cluster").await?["status"], member.list("Event").await?, observer.log()])
            .to_string();
    assert!(!told.contains("hunter2") && !told.contains("forbidden"), "{told}");
    Ok(())
}

async fn serves_only_tls_13(world: &World, flags: &[&str]) -> Result<()> {
    let (program, port) = (tool("kube-controller-manager")?, free_port());
    let died = Output::of(&program, &["--version", "--feature-gates=OpenShiftOnly=true"]).await?.error()?;
    assert_mentions(died, "unrecognized feature gate");

    let (kubeconfig, secure_port) =
        (format!("--kubeconfig={}", world.members[0].plane.kubeconfig), format!("--secure-port={port}"));
    let own = [
        &kubeconfig,
        &secure_port,
        "--bind-address=127.0.0.1",
        "--leader-elect=false",
        "--controllers=serviceaccount",
    ];
    let process = world.fleet.sandbox.spawn("rendered", &program, &[&own, flags].concat())?;
    let ask = async |newest| {
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_danger_accept_invalid_certs(true)
            .tls_version_max(newest)
            .build()?;
        anyhow::Ok(client.get(format!("https://127.0.0.1:{port}/healthz")).send().await?.text().await?)
    };
    eventually("it is healthy over TLS 1.3", async || {
        process.check_running()?;
        ensure!(ask(Version::TLS_1_3).await? == "ok", "it is not yet");
        Ok(())
    })
    .await?;
    assert_mentions(refusal(ask(Version::TLS_1_2).await), "ProtocolVersion");
    Ok(())
}
