//! `hubctl init`

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::cluster::{ManagedCluster, ManagedClusterSpec};
use hub_core::api::crds;
use hub_core::api::placement::ObjectRef;
use hub_core::installation::PROJECT;
use hub_core::{Catalog, Discovery, Key, Object};
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use serde_json::{Value, json};

use crate::foundation::bootstrap::{self, BOOTSTRAP_GROUP};
use crate::foundation::policies::{self, CLUSTER_GROUP, PROBE_NAME};
use crate::{Hub, output, poll};

const RELEASE_NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";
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
    /// The Helm release that may take these objects over. Without it: the one that has them, or else fleethub
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let discovery = Discovery::new(&hub.client).await?;
    let catalog = discovery.catalog();
    let has_policies =
        catalog.find("admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy").is_some();
    ensure!(has_policies, "a hub needs Kubernetes 1.30 or newer, and {} is older", hub.config.cluster_url);

    let (mut crds, stored) = (Vec::new(), hub.client.of::<CustomResourceDefinition>().metadata_only());
    for crd in crds::hub() {
        let existing = match crd.metadata.name.as_deref().filter(|_| crds::is_optional(&crd)) {
            Some(name) => stored.get(&Key::named(name)).await?,
            None => None,
        };
        // Another project's may be newer, and in use.
        if existing.is_none_or(|existing| existing.label(crds::PART_OF_LABEL) == Some(PROJECT)) {
            crds.push(crd);
        }
    }
    crds.extend(crds::legacy().into_iter().filter(|_| flags.legacy_placements));
    let release = flags.release_name.as_deref();
    apply_all(hub, &catalog, release, crds.iter().map(|crd| json!(crd))).await?;
    wait_until("the CRDs are served", async || {
        let catalog = discovery.refresh().await?;
        Ok(crds.iter().all(|crd| catalog.serves(crd)))
    })
    .await?;

    // Before anyone may create a cluster, since only a policy keeps it from being created as accepted.
    let note = if flags.require_executor { " with executors" } else { "" };
    let executors = policies::executors().into_iter().filter(|_| flags.require_executor);
    apply_all(hub, &catalog, release, executors.chain(policies::required(&hub.namespace, note))).await?;
    let mark = format!("{}{note})", policies::mark(&hub.namespace));
    wait_until("the admission policies are in force", async || answers_with(hub, &mark).await).await?;

    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": hub.namespace}});
    let created = hub.client.of::<Namespace>().apply(&Key::named(&hub.namespace), &namespace, true).await;
    created.with_context(|| format!("cannot create the namespace {}", hub.namespace))?;
    apply_all(hub, &catalog, release, bootstrap::manifests(&hub.namespace)).await?;
    wait_until("the bootstrap rights are in force", async || bootstrappers_may_ask(hub).await).await?;
    output::print(&format!(
        "{} is a hub. Start its controllers, then run `hubctl token` to join a member.",
        hub.config.cluster_url
    ))
}

/// Applies each as Helm would, so that the chart can take it over and change it without a conflict.
async fn apply_all(
    hub: &Hub,
    catalog: &Catalog,
    release: Option<&str>,
    manifests: impl IntoIterator<Item = Value>,
) -> anyhow::Result<()> {
    for mut manifest in manifests {
        let object = ObjectRef::of(&manifest);
        let kind = catalog.find(&object.group, &object.version, &object.kind);
        let kind = kind.with_context(|| format!("the cluster does not serve {}", object.kind))?;
        let (objects, key) = (
            hub.client.collection(kind.resource.clone()).metadata_only(),
            Key::within(&object.namespace, &object.name),
        );
        let install = async {
            let live = objects.get(&key).await?;
            let held = |annotation| live.as_ref().filter(|_| release.is_none())?.annotation(annotation);
            let metadata = &mut manifest["metadata"];
            metadata["labels"]["app.kubernetes.io/managed-by"] = json!("Helm");
            metadata["annotations"][RELEASE_NAME_ANNOTATION] =
                json!(held(RELEASE_NAME_ANNOTATION).or(release).unwrap_or(PROJECT));
            metadata["annotations"][RELEASE_NAMESPACE_ANNOTATION] =
                json!(held(RELEASE_NAMESPACE_ANNOTATION).unwrap_or(&hub.namespace));
            objects.clone().managed_by("helm").apply(&key, &manifest, true).await?;
            if live.is_some_and(|live| has_fields_of_hubctl(&live)) {
                let nothing = json!({"apiVersion": manifest["apiVersion"], "kind": object.kind, "metadata": {"name": object.name}});
                objects.apply(&key, &nothing, true).await?;
            }
            anyhow::Ok(())
        };
        install.await.with_context(|| format!("cannot install {object}"))?;
    }
    Ok(())
}

/// A hub can hold fields under hubctl's own name, which Helm would have to force.
fn has_fields_of_hubctl(live: &Object) -> bool {
    let whole: Value = live.parse().unwrap_or_default();
    whole["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|entry| entry["manager"] == "hubctl")
}

async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> anyhow::Result<bool>) -> anyhow::Result<()> {
    let reached = poll(TIMEOUT, async || Ok(holds().await?.then_some(())))
        .await
        .with_context(|| format!("cannot check that {what}"))?;
    reached.with_context(|| format!("gave up waiting until {what}"))
}

/// Whether the policies in force are those with this mark, and not those of an earlier run.
pub async fn answers_with(hub: &Hub, mark: &str) -> anyhow::Result<bool> {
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

pub async fn bootstrappers_may_ask(hub: &Hub) -> anyhow::Result<bool> {
    let action = json!({"group": CLUSTER_GROUP, "resource": "managedclusters", "verb": "create"});
    Ok(hub.client.allows(&json!({"groups": [BOOTSTRAP_GROUP]}), action).await?)
}
