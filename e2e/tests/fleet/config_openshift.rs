//! config-observer on OpenShift's objects.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{Objects, condition, until};

use crate::foreign::{put, serve};
use crate::manifests::{config_map, namespace};
use crate::world::{World, assert_mentions, text};

const KIND: &str = "KubeControllerManager";
const USER: &str = "openshift-config";
const MANAGED: &str = "openshift-config-managed";
const TARGET: &str = "openshift-kube-controller-manager";
const OPERATOR: &str = "openshift-kube-controller-manager-operator";
const CLIENT_SECRET: &str = "kube-controller-manager-client-cert-key";
const DEGRADED: &str = "ConfigObservationDegraded";
const NAME: &str = "config-observer";

fn config(kind: &str, spec: Value, status: Value) -> Value {
    let name = if kind == "ClusterVersion" { "version" } else { "cluster" };
    let mut object = json!({"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    if !status.is_null() {
        object["status"] = status;
    }
    object
}

fn network(pods: &[&str]) -> Value {
    let pods: Vec<_> = pods.iter().map(|cidr| json!({"cidr": cidr})).collect();
    config("Network", json!({}), json!({"clusterNetwork": pods, "serviceNetwork": ["172.30.0.0/16"]}))
}

fn latency(profile: &str) -> Value {
    config("Node", json!({"workerLatencyProfile": profile}), Value::Null)
}

fn holding(namespace: &str, name: &str, key: &str, value: &str) -> Value {
    let mut object = config_map(namespace, name, "");
    object["data"] = json!({key: value});
    object
}

async fn furnish(hub: &Objects) -> Result<()> {
    let kinds = [
        (KIND, "kubecontrollermanagers.operator.openshift.io"),
        ("APIServer", "apiservers.config.openshift.io"),
        ("ClusterVersion", "clusterversions.config.openshift.io"),
        ("FeatureGate", "featuregates.config.openshift.io"),
        ("Infrastructure", "infrastructures.config.openshift.io"),
        ("Network", "networks.config.openshift.io"),
        ("Node", "nodes.config.openshift.io"),
        ("Proxy", "proxies.config.openshift.io"),
    ];
    serve(hub, "Cluster", &["v1"], &kinds).await?;
    let releases = json!([
        {"version": "4.14.0", "enabled": [{"name": "Zeta"}, {"name": "ExternalCloudProvider"}], "disabled": [{"name": "Alpha"}]},
        {"version": "4.15.0", "enabled": [{"name": "Next"}]},
    ]);
    let version = json!({"desired": {"version": "4.14.0"}, "availableUpdates": [], "observedGeneration": 1, "versionHash": "h"});
    let platform =
        json!({"infrastructureName": "prod-x7k2p", "platform": "Azure", "platformStatus": {"type": "Azure"}});
    let secret = json!({"metadata": {"namespace": MANAGED, "name": CLIENT_SECRET}, "apiVersion": "v1", "kind": "Secret", "data": {"k": "eA=="}});
    let operator = json!({
        "apiVersion": "operator.openshift.io/v1",
        "kind": KIND,
        "metadata": {"name": "cluster"},
        "spec": {"managementState": "Managed", "observedConfig": {"byHand": true}},
        "status": {"conditions": [{"type": "Theirs", "status": "True"}]},
    });
    let objects = [
        config("ClusterVersion", json!({"clusterID": "c"}), version),
        config("FeatureGate", json!({}), json!({"featureGates": releases})),
        config("Infrastructure", json!({"cloudConfig": {"name": "own", "key": "config"}}), platform),
        config("APIServer", json!({"tlsSecurityProfile": {"type": "Modern"}}), Value::Null),
        config(
            "Proxy",
            json!({"httpProxy": "ignored"}),
            json!({"httpsProxy": "http://u:hunter2@proxy.example"}),
        ),
        network(&["10.128.0.0/14", "fd01::/48"]),
        latency("Default"),
        holding(USER, "own", "config", "theirs"),
        holding(MANAGED, "service-ca", "ca-bundle.crt", "pem"),
        holding(TARGET, "client-ca", "left", "over"),
        secret,
        operator,
    ];
    for object in [USER, MANAGED, TARGET, OPERATOR].map(namespace).into_iter().chain(objects) {
        put(hub, object).await?;
    }
    Ok(())
}

/// Waits until a path of the observed config has this value, and returns all of it.
async fn observes(hub: &Objects, path: &str, value: Value) -> Result<Value> {
    let holds = |operator: &Value| operator["spec"]["observedConfig"].pointer(path) == Some(&value);
    Ok(hub.wait_for(KIND, "cluster", holds).await?["spec"]["observedConfig"].take())
}

/// Waits until a condition's message has `part`, and returns the observed config.
async fn reports(hub: &Objects, type_: &str, part: &str) -> Result<Value> {
    let holds = |operator: &Value| text(&condition(operator, type_)["message"]).contains(part);
    Ok(hub.wait_for(KIND, "cluster", holds).await?["spec"]["observedConfig"].take())
}

#[tokio::test(flavor = "multi_thread")]
async fn openshifts_objects_become_the_observed_config_which_outlasts_their_loss() -> Result<()> {
    let mut world = World::bare(&[]).await?;
    let hub = &world.hub.clone();
    furnish(hub).await?;
    world.install(json!({NAME: {"enabled": true, "platform": "openshift"}})).await?;
    world.fleet.start_controller(NAME, &["--platform=auto", "--release-version=0.0.1-snapshot"])?;

    let mounts = "/etc/kubernetes/static-pod-resources/configmaps";
    let good =
        observes(hub, "/serviceServingCert/certFile", json!(format!("{mounts}/service-ca/ca-bundle.crt")))
            .await?;
    let arguments = json!({
        "cloud-config": [format!("{mounts}/cloud-config/config")],
        "cloud-provider": ["external"],
        "cluster-cidr": ["10.128.0.0/14,fd01::/48"],
        "cluster-name": ["prod-x7k2p"],
        "external-cloud-volume-plugin": ["azure"],
        "feature-gates": ["Alpha=false", "Zeta=true"],
        "node-monitor-grace-period": ["40s"],
        "service-cluster-ip-range": ["172.30.0.0/16"],
    });
    assert_eq!((&good["extendedArguments"], &good["byHand"]), (&arguments, &Value::Null));
    assert_eq!(
        good["targetconfigcontroller"]["proxy"],
        json!({"HTTPS_PROXY": "http://u:hunter2@proxy.example"})
    );
    assert_eq!(good["servingInfo"]["minTLSVersion"], "VersionTLS13");
    assert_eq!(hub.wait_for_condition(KIND, "cluster", DEGRADED, "False").await?.get("reason"), None);
    hub.wait_for_condition(KIND, "cluster", "Theirs", "True").await?;
    until("the change is announced, without the password", async || {
        let events = hub.list("Event").await?;
        assert!(!json!(events).to_string().contains("hunter2"));
        Ok(events.iter().any(|event| {
            event["metadata"]["namespace"] == OPERATOR && event["reason"] == "ObserveProxyConfig"
        }))
    })
    .await?;

    // An empty cache would look like deleted objects.
    world.fleet.settle().await?;
    let writes = |world: &World| {
        anyhow::Ok(world.fleet.hub.writes()?.iter().filter(|write| write.resource != "events").count())
    };
    let before = writes(&world)?;
    world.fleet.start_controller(NAME, &[])?;
    world.fleet.settle().await?;
    assert_eq!(writes(&world)?, before);

    copies_follow_their_sources(hub).await?;
    latency_moves_step_by_step(hub).await?;

    put(hub, config("APIServer", json!({"tlsSecurityProfile": {"type": "Old"}}), Value::Null)).await?;
    let good = observes(hub, "/servingInfo/minTLSVersion", json!("VersionTLS10")).await?;
    put(hub, network(&[])).await?;
    assert_eq!(reports(hub, DEGRADED, "no pod CIDR").await?, good);
    for kind in ["Network", "Proxy", "APIServer", "FeatureGate", "Infrastructure"] {
        hub.delete(kind, "cluster").await?;
        assert_eq!(
            reports(hub, "ConfigInputsMissing", &format!("{kind} cluster does not exist")).await?,
            good
        );
    }
    assert_eq!(reports(hub, DEGRADED, "Infrastructure cluster does not exist").await?, good);

    world.fleet.start_controller(NAME, &["--release-version=4.15.0"])?;
    world.fleet.settle().await?;
    assert_eq!(reports(hub, "ConfigInputsMissing", "FeatureGate").await?, good);
    hub.get("ConfigMap", &format!("{TARGET}/cloud-config")).await?;
    let next = json!({"featureGates": [{"version": "4.15.0", "enabled": [{"name": "Next"}]}]});
    put(hub, config("FeatureGate", json!({}), next)).await?;
    observes(hub, "/featureGates", json!(["Next=true"])).await?;
    assert_eq!(
        world.fleet.controllers[NAME]
            .metric(&format!("fleethub_config_observer_condition{{condition=\"{DEGRADED}"))?,
        1.0
    );

    // A write that is refused is the one error.
    world.check_rights()?;
    world.expects_missing_rights = true;
    let role = hub.get("ClusterRole", "fleethub:hub-config-observer").await?;
    let mut rules = role["rules"].as_array().cloned().unwrap_or_default();
    rules.retain(|rule| rule["resources"][0] != "kubecontrollermanagers");
    hub.patch("ClusterRole", "fleethub:hub-config-observer", json!({"rules": rules})).await?;
    let user = json!({"user": "system:serviceaccount:fleethub-system:hub-config-observer"});
    let patch =
        json!({"group": "operator.openshift.io", "resource": "kubecontrollermanagers", "verb": "patch"});
    until("the right is gone", async || Ok(!hub.client.allows(&user, patch.clone()).await?)).await?;
    put(hub, network(&["10.0.0.0/8"])).await?;
    reports(hub, DEGRADED, "error writing updated observed config: ").await?;
    let message = hub.wait_for_condition(KIND, "cluster", DEGRADED, "True").await?["message"].take();
    assert!(!text(&message).contains("Infrastructure"), "{message}");
    hub.patch("ClusterRole", "fleethub:hub-config-observer", json!({"rules": role["rules"]})).await?;
    observes(hub, "/extendedArguments/cluster-cidr/0", json!("10.0.0.0/8")).await.map(drop)
}

async fn copies_follow_their_sources(hub: &Objects) -> Result<()> {
    let has = async |name: &str, data: Value| {
        hub.wait_for("ConfigMap", &format!("{TARGET}/{name}"), |copy| copy["data"] == data).await
    };
    hub.wait_until_gone("ConfigMap", &format!("{TARGET}/client-ca")).await?;
    assert_eq!(hub.get("Secret", &format!("{TARGET}/{CLIENT_SECRET}")).await?["data"], json!({"k": "eA=="}));
    has("cloud-config", json!({"config": "theirs"})).await?;
    hub.apply(&holding(MANAGED, "kube-cloud-config", "cloud.conf", "derived")).await?;
    has("cloud-config", json!({"cloud.conf": "derived"})).await?;

    // One copy that cannot be replaced holds up no other.
    let stuck = |finalizers: &[&str]| json!({"metadata": {"finalizers": finalizers}, "immutable": true});
    hub.patch("ConfigMap", &format!("{TARGET}/cloud-config"), stuck(&["example.com/hold"])).await?;
    hub.apply(&holding(MANAGED, "kube-cloud-config", "cloud.conf", "newer")).await?;
    reports(hub, "ResourceSyncControllerDegraded", "cloud-config: a finalizer holds").await?;
    let edit = json!({"metadata": {"labels": {"own": "x"}}, "data": {"extra": "x"}});
    hub.patch("ConfigMap", &format!("{TARGET}/service-ca"), edit).await?;
    assert_eq!(has("service-ca", json!({"ca-bundle.crt": "pem"})).await?["metadata"]["labels"]["own"], "x");
    hub.patch("ConfigMap", &format!("{TARGET}/cloud-config"), stuck(&[])).await?;
    has("cloud-config", json!({"cloud.conf": "newer"})).await?;
    hub.wait_for_condition(KIND, "cluster", "ResourceSyncControllerDegraded", "False").await.map(drop)
}

async fn latency_moves_step_by_step(hub: &Objects) -> Result<()> {
    const PERIOD: &str = "/extendedArguments/node-monitor-grace-period/0";
    let run = async |revisions: [u8; 2]| {
        let nodes =
            [0, 1].map(|node| json!({"nodeName": format!("n{node}"), "currentRevision": revisions[node]}));
        hub.patch(KIND, "cluster", json!({"status": {"nodeStatuses": nodes}})).await
    };
    let revision = |number: u8, period: &str| {
        let config = json!({"extendedArguments": {"node-monitor-grace-period": [period]}});
        holding(TARGET, &format!("config-{number}"), "config.yaml", &config.to_string())
    };
    run([3, 3]).await?;
    reports(hub, DEGRADED, "config-3 does not exist").await?;
    hub.apply(&revision(3, "40s")).await?;
    hub.apply(&revision(4, "2m0s")).await?;
    hub.apply(&latency("LowUpdateSlowReaction")).await?;
    let held = reports(hub, "ConfigChangeSuppressed", "go through MediumUpdateAverageReaction").await?;
    assert_mentions(&held["extendedArguments"], "40s");
    hub.apply(&latency("MediumUpdateAverageReaction")).await?;
    observes(hub, PERIOD, json!("2m0s")).await?;
    run([3, 4]).await?;
    hub.apply(&latency("LowUpdateSlowReaction")).await?;
    reports(hub, "ConfigChangeSuppressed", "has not reached revision 3").await?;
    run([4, 4]).await?;
    observes(hub, PERIOD, json!("5m0s")).await.map(drop)
}
