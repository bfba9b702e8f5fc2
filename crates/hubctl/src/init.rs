//! `hubctl init`

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::api::cluster::{ManagedCluster, ManagedClusterSpec};
use hub_core::api::crds;
use hub_core::api::placement::ObjectRef;
use hub_core::{Catalog, Discovery, Key};
use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use serde_json::{Value, json};

use crate::install::{self, BOOTSTRAP_GROUP, CLUSTER_GROUP, CLUSTER_POLICY};
use crate::{Hub, output, poll};

const TIMEOUT: Duration = Duration::from_secs(120);

pub async fn run(hub: &Hub) -> anyhow::Result<()> {
    let discovery = Discovery::new(&hub.client).await?;
    let catalog = discovery.catalog();
    let has_policies =
        catalog.find("admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy").is_some();
    ensure!(has_policies, "a hub needs Kubernetes 1.30 or newer, and {} is older", hub.config.cluster_url);

    let crds = crds::hub();
    apply_all(hub, &catalog, crds.iter().map(|crd| json!(crd))).await?;
    wait_until("the CRDs are served", async || {
        let catalog = discovery.refresh().await?;
        let mut specs = crds.iter().map(|crd| &crd.spec);
        Ok(specs.all(|spec| {
            spec.versions.iter().all(|v| catalog.find(&spec.group, &v.name, &spec.names.kind).is_some())
        }))
    })
    .await?;

    // Before anyone may create a cluster, since only a policy keeps it from being created as accepted.
    apply_all(hub, &catalog, install::policies(&hub.namespace)).await?;
    wait_until("the admission policies are in force", async || refuses_reserved_name(hub).await).await?;
    apply_all(hub, &catalog, install::bootstrap(&hub.namespace)).await?;
    wait_until("the bootstrap rights are in force", async || bootstrappers_may_ask(hub).await).await?;
    output::print(&format!(
        "{} is a hub. Start its controllers, then run `hubctl token` to join a member.",
        hub.config.cluster_url
    ))
}

async fn apply_all(
    hub: &Hub,
    catalog: &Catalog,
    manifests: impl IntoIterator<Item = Value>,
) -> anyhow::Result<()> {
    for manifest in manifests {
        let object = ObjectRef::of(&manifest);
        let kind = catalog.find(&object.group, &object.version, &object.kind);
        let kind = kind.with_context(|| format!("the cluster does not serve {}", object.kind))?;
        let objects = hub.client.collection(kind.resource.clone()).metadata_only();
        let applied = objects.apply(&Key::within(&object.namespace, &object.name), &manifest, true).await;
        applied.with_context(|| format!("cannot install {object}"))?;
    }
    Ok(())
}

async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> anyhow::Result<bool>) -> anyhow::Result<()> {
    let reached = poll(TIMEOUT, async || Ok(holds().await?.then_some(())))
        .await
        .with_context(|| format!("cannot check that {what}"))?;
    reached.with_context(|| format!("gave up waiting until {what}"))
}

async fn refuses_reserved_name(hub: &Hub) -> anyhow::Result<bool> {
    let probe = ManagedCluster::new("kube-policy-probe", ManagedClusterSpec::default());
    match hub.client.of::<ManagedCluster>().try_create(None, &probe).await {
        Ok(_) => Ok(false),
        Err(error) if error.to_string().contains(CLUSTER_POLICY) => {
            Ok(error.to_string().contains("is reserved"))
        }
        // A new CRD takes a moment to reach every part of the API server.
        Err(error) if error.status().is_some_and(|status| status.code == 404 || status.code >= 500) => {
            Ok(false)
        }
        Err(error) => Err(error.into()),
    }
}

async fn bootstrappers_may_ask(hub: &Hub) -> anyhow::Result<bool> {
    let action = json!({"group": CLUSTER_GROUP, "resource": "managedclusters", "verb": "create"});
    let review = json!({"spec": {"groups": [BOOTSTRAP_GROUP], "resourceAttributes": action}});
    Ok(
        hub.client.of::<SubjectAccessReview>().create(None, &review).await?.parse::<Value>()?["status"]["allowed"]
            == true,
    )
}
