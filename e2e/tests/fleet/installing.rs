//! The charts, through the real helm on real API servers.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hub_core::api::crds;
use hub_core::installation::VERSION_ANNOTATION;
use hub_core::{DEFAULT_NAMESPACE, VERSION};
use serde_json::{Value, json};
use testbed::{AGENT_NAMESPACE, Output, chart, eventually, repository, until};

use crate::manifests::{cluster, config_map, namespace, pod, widget_crd, within};
use crate::relay::Tunnel;
use crate::world::{
    REQUEST, WORK, World, assert_mentions, decoded, grant, manifest_condition, refusal, text,
};

const CRD: &str = "CustomResourceDefinition";
const CLUSTERS: &str = "managedclusters.cluster.open-cluster-management.io";

impl World {
    async fn helm(&self, arguments: &[&str], values: &[Value]) -> Result<String> {
        self.fleet.hub.helm(&[arguments, &["--namespace", DEFAULT_NAMESPACE]].concat(), values).await?.ok()
    }

    /// Stand-ins for the Prometheus operator's CRDs, which take any content.
    async fn serve_monitoring_kinds(&self) -> Result<()> {
        for (kind, plural) in [("ServiceMonitor", "servicemonitors"), ("PrometheusRule", "prometheusrules")] {
            let mut crd = widget_crd();
            (crd["metadata"]["name"], crd["spec"]["group"]) =
                (json!(format!("{plural}.monitoring.coreos.com")), json!("monitoring.coreos.com"));
            crd["spec"]["names"] = json!({"kind": kind, "plural": plural});
            self.hub.apply(&crd).await?;
            self.hub.of(kind).await?;
        }
        Ok(())
    }

    /// Packages the chart as an earlier version might have been: one CRD has a short name that is now gone.
    async fn earlier_chart(&self) -> Result<String> {
        let (folder, source) =
            (self.fleet.sandbox.path("earlier").display().to_string(), repository().join("charts/fleethub"));
        Output::of(Path::new("/bin/cp"), &["-RL", &source.display().to_string(), &folder]).await?.ok()?;
        let file = format!("{folder}/charts/crds/files/hub/{CLUSTERS}.yaml");
        let mut crd: Value = serde_saphyr::from_str(&fs::read_to_string(&file)?)?;
        (crd["metadata"]["annotations"][VERSION_ANNOTATION], crd["spec"]["names"]["shortNames"]) =
            (json!("0.0.1"), json!(["earlier"]));
        fs::write(file, crd.to_string())?;
        self.helm(&["package", &folder, "--destination", &folder], &[]).await?;
        Ok(format!("{folder}/fleethub-{VERSION}.tgz"))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_chart_installs_after_init_upgrades_and_uninstalls_and_no_workload_notices() -> Result<()> {
    let mut world = World::bare(&["a"]).await?;
    world.hubctl(&["init"]).await?;
    let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    world.hub.patch("Namespace", DEFAULT_NAMESPACE, restricted).await?;
    world.helm(&["install", "fleethub", &world.earlier_chart().await?], &[]).await?;
    assert_eq!(world.hub.get(CRD, CLUSTERS).await?["spec"]["names"]["shortNames"], json!(["earlier"]));
    world.fleet.find_pods().await?;
    for name in hub_core::installation::CORE_CONTROLLERS {
        world.fleet.start_controller(name, &["--metrics-bind-address=127.0.0.1:0"])?;
    }
    world.join_all().await?;
    world.place_app("shop", json!({}), 1).await?;
    let state = async |world: &World| {
        anyhow::Ok(json!([
            world.app_state(0, "shop").await?,
            world.hub.get(WORK, "a/shop-work").await?["spec"]
        ]))
    };
    let before = state(&world).await?;

    world.serve_monitoring_kinds().await?;
    let on = json!({"enabled": true});
    let everything = json!({
        "global": {"replicas": 2, "podDisruptionBudget": on, "networkPolicy": on, "serviceMonitor": on},
        "crds": {"legacyPlacements": true, "requireExecutor": true, "keepPodsOutOf": ["shop"]},
        "monitoring": on, "cluster-profile": on, "legacy-placement": on,
    });
    world.install(everything).await?;
    let upgraded = world.hub.get(CRD, CLUSTERS).await?;
    assert_eq!(upgraded["metadata"]["annotations"][VERSION_ANNOTATION], VERSION);
    assert!(!upgraded["spec"]["names"].to_string().contains("earlier"));
    let release = world.hub.get("Secret", "fleethub-system/sh.helm.release.v1.fleethub.v2").await?;
    let size = decoded(&release["data"]["release"])?.len();
    assert!(size < 700 << 10, "the release takes {size} bytes, which leaves little of 1 MiB");
    until("Pod Security has admitted two pods of each controller", async || {
        let pods = world.hub.list("Pod").await?;
        Ok(pods.iter().filter(|pod| pod["metadata"]["namespace"] == DEFAULT_NAMESPACE).count()
            >= 2 * world.fleet.pods.len())
    })
    .await?;
    keeps_pods_out(&world, "shop").await?;
    world.place_app("later", json!({}), 1).await?;
    world.hubctl(&["init"]).await?;
    world.check_rights()?;
    assert_eq!(state(&world).await?, before);

    // The controllers lose their rights while they still run.
    world.expects_missing_rights = true;
    world.helm(&["uninstall", "fleethub"], &[]).await?;
    world.hub.wait_until_gone("Deployment", "fleethub-system/hub-workgen").await?;
    world.fleet.controllers.clear();
    world.hub.wait_for("ClusterRole", "fleethub:admin", |role| role["rules"][0].is_null()).await?;
    assert_mentions(refusal(world.hub.apply(&cluster("kube-x", json!({}))).await), "is reserved");
    assert_eq!(state(&world).await?, before);
    world.on(0).delete("ConfigMap", "later/settings").await?;
    world.spread("later", ["1"]).await?;

    world.members[0].plane.helm(&["uninstall", "agent", "--namespace", AGENT_NAMESPACE], &[]).await?.ok()?;
    world.members[0].agent = None;
    assert_eq!(state(&world).await?, before);

    // Both come back to what they left, and nobody has to join again.
    world.install(json!({})).await?;
    world.members[0].upgrade(json!({})).await?;
    world.fleet.start_controllers()?;
    world.start_agent(0).await?;
    world.set_image("later", "app:2").await?;
    world.wait_for_image(0, "later", "app:2").await?;
    assert_eq!((state(&world).await?, world.hub.list(REQUEST).await?.len()), (before, 1));
    Ok(())
}

pub async fn keeps_pods_out(world: &World, namespace: &str) -> Result<()> {
    let pods = world.hub.of("Pod").await?;
    eventually("the hub refuses pods there", async || {
        let tried = pods.try_create(Some(namespace), &within(namespace, pod("local"))).await;
        let why = tried.err().context("it takes them")?.to_string();
        anyhow::ensure!(why.contains("only stores workloads"), why);
        Ok(())
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn each_subchart_installs_and_runs_alone() -> Result<()> {
    let mut world = World::bare(&[]).await?;
    world.serve_monitoring_kinds().await?;
    let folder = repository().join("charts/fleethub/charts");
    let path = |name: &str| folder.join(name).display().to_string();
    world
        .helm(
            &["install", "crds", &path("crds"), "--create-namespace"],
            &[json!({"legacyPlacements": true, "etcd": true, "controllerManagerConfig": true})],
        )
        .await?;
    world.hub.wait_until_served(&[crds::hub(), crds::legacy()].concat()).await?;
    world.hub.apply(&cluster("a", json!({"hubAcceptsClient": true}))).await?;
    world.place_settings("alone", json!({})).await?;
    crate::azure::serve_azure_clusters(&world).await?;
    crate::azure::serve_the_rest(&world).await?;

    for entry in fs::read_dir(&folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name == "crds" {
            continue;
        }
        world.helm(&["install", &name, &path(&name)], &[]).await?;
        world.fleet.find_pods().await?;
        match name.as_str() {
            "roles" => drop(world.hub.get("ClusterRole", "fleethub:team").await?),
            "monitoring" => drop(world.hub.get("PrometheusRule", "fleethub-system/fleethub").await?),
            _ => {
                assert_eq!(Vec::from_iter(world.fleet.pods.keys()), [&name]);
                world.fleet.start_controller(&name, &["--metrics-bind-address=127.0.0.1:0"])?;
                world.fleet.settle().await?;
                world.fleet.controllers[&name].stop().await?;
                world.fleet.controllers.clear();
            }
        }
        world.helm(&["uninstall", &name], &[]).await?;
    }

    // The whole chart can leave parts to other releases.
    let off = json!({"enabled": false});
    world
        .helm(&["install", "fleethub", &chart("fleethub")], &[json!({"crds": off, "roles": off})])
        .await
        .map(drop)
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_joins_with_the_charts_secret_through_a_proxy_and_within_a_narrow_role() -> Result<()> {
    let mut world = World::unjoined(&["a"]).await?;
    let (member, tunnel) = (world.on(0), Tunnel::start().await?);
    grant(&member, "settings-only", &[["", "configmaps", "get,list,watch,create,update,patch,delete", ""]])
        .await?;
    let token = world.hubctl(&["token"]).await?;
    let values = json!({"bootstrapKubeconfig": token, "workClusterRole": "settings-only", "proxy": {"url": tunnel.url()}});
    world.members[0].upgrade(values).await?;

    // As a kubelet would mount it.
    let deployment = member.get("Deployment", &format!("{AGENT_NAMESPACE}/hub-agent")).await?;
    let name = text(&deployment["spec"]["template"]["spec"]["volumes"][0]["secret"]["secretName"]);
    let secret = member.get("Secret", &format!("{AGENT_NAMESPACE}/{name}")).await?;
    fs::write(world.members[0].bootstrap_file()?, decoded(&secret["data"]["kubeconfig"])?)?;
    world.members[0].agent = Some(world.members[0].pod.start(&[])?);
    world.fleet.accept("a").await?;
    assert!(tunnel.destinations().iter().any(|address| token.contains(address)));

    world.deliver("settings", &[config_map("default", "c", "1")], json!({})).await?;
    world.withdraw("settings").await?;
    let log = world.members[0].agent()?.log();
    assert!(
        !log.contains(&format!("system:serviceaccount:{AGENT_NAMESPACE}")),
        "the member refused it something: {log}"
    );
    let work = world.offer("beyond", &[namespace("fine"), pod("p")], json!({}), "False").await?;
    assert_mentions(&manifest_condition(&work, 1, "Applied")["message"], "forbidden");

    world.members[0].upgrade(json!({"proxy": {"url": tunnel.url(), "noProxy": ["127.0.0.0/8"]}})).await?;
    let used = tunnel.destinations().len();
    world.start_agent(0).await?;
    world.hub.wait_for_condition(WORK, "a/beyond", "Applied", "True").await?;
    assert_eq!(tunnel.destinations().len(), used);
    Ok(())
}
