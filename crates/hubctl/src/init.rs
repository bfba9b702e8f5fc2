//! `hubctl init`

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::cluster::{ManagedCluster, ManagedClusterSpec};
use hub_core::api::crds;
use hub_core::api::placement::ObjectRef;
use hub_core::api::profile::ClusterProfile;
use hub_core::{Catalog, Discovery, Key};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::bootstrap::{self, BOOTSTRAP_GROUP};
use crate::policies::{self, CLUSTER_GROUP, PROBE_NAME, Policies};
use crate::{Hub, output, poll};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Args)]
pub struct Flags {
    /// Check the right to execute-as on every change of a work's spec, also if it has no executor. The policy
    /// stays when init is run again without this
    #[arg(long)]
    require_executor: bool,
    /// Also install the CRD that hub-legacy-placement serves
    #[arg(long)]
    legacy_placements: bool,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let discovery = Discovery::new(&hub.client).await?;
    let catalog = discovery.catalog();
    let has_policies =
        catalog.find("admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy").is_some();
    ensure!(has_policies, "a hub needs Kubernetes 1.30 or newer, and {} is older", hub.config.cluster_url);

    let mut crds = crds::hub();
    // Other fleet managers install it too, and theirs may be newer.
    let profiles = hub
        .client
        .of::<CustomResourceDefinition>()
        .metadata_only()
        .get(&Key::named(ClusterProfile::crd_name()))
        .await?;
    let is_foreign = profiles.is_some_and(|crd| crd.label(crds::PART_OF_LABEL) != Some("fleethub"));
    crds.retain(|crd| !is_foreign || crd.spec.names.kind != "ClusterProfile");
    crds.extend(crds::legacy().into_iter().filter(|_| flags.legacy_placements));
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
    let Policies { manifests, mark } = policies::all(&hub.namespace, flags.require_executor);
    apply_all(hub, &catalog, manifests).await?;
    wait_until("the admission policies are in force", async || answers_with(hub, &mark).await).await?;
    apply_all(hub, &catalog, bootstrap::manifests(&hub.namespace)).await?;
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

/// Whether the policies in force are those with this mark, and not those of an earlier run.
async fn answers_with(hub: &Hub, mark: &str) -> anyhow::Result<bool> {
    let probe = ManagedCluster::new(PROBE_NAME, ManagedClusterSpec::default());
    match hub.client.of::<ManagedCluster>().try_create(None, &probe).await {
        Ok(_) => Ok(false),
        Err(error) if error.to_string().contains("ValidatingAdmissionPolicy") => {
            Ok(error.to_string().contains(mark))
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
    Ok(hub.client.allows(&json!({"groups": [BOOTSTRAP_GROUP]}), action).await?)
}
