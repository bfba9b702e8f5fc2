//! Whether what `hubctl init` or the chart installs is there, in this version.

use std::collections::BTreeSet;

use hub_core::api::crds;
use hub_core::api::placement::ObjectRef;
use hub_core::conditions::counted;
use hub_core::installation::VERSION_ANNOTATION;
use hub_core::{Discovery, Key, VERSION};
use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use serde_json::Value;

use super::{Finding, Verdict};
use crate::foundation::bootstrap::BOOTSTRAP_ACCOUNT;
use crate::foundation::policies;
use crate::{Hub, init};

const OLDEST_KUBERNETES: (u32, u32) = (1, 30);
const INSTALL: &str =
    "upgrade the chart, or run `hubctl init`; if the hub's namespace is another, give --hub-namespace";
const ALIGN: &str = "use the hubctl of the hub's version, or upgrade the hub";

pub async fn kubernetes(hub: &Hub) -> anyhow::Result<Finding> {
    let answer: Value = serde_json::from_str(&hub.client.get_path("/version").await?)?;
    let version = answer["gitVersion"].as_str().unwrap_or_default();
    let detail = format!("Kubernetes {version}, hubctl {VERSION}");
    Ok(match is_supported(version) {
        Some(true) => Verdict::Ok.on("versions", detail, ""),
        Some(false) => Verdict::Failed.on("versions", detail, "upgrade the cluster to 1.30 or newer"),
        None => Verdict::Warning.on("versions", detail, "make sure that this is 1.30 or newer"),
    })
}

fn is_supported(version: &str) -> Option<bool> {
    let mut numbers = version.strip_prefix('v')?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?) >= OLDEST_KUBERNETES)
}

pub async fn crds(hub: &Hub) -> anyhow::Result<Finding> {
    let (live, catalog) = (
        hub.client.of::<CustomResourceDefinition>().metadata_only(),
        Discovery::new(&hub.client).await?.catalog(),
    );
    let (wanted, mut missing, mut other_versions) = (crds::hub(), Vec::new(), BTreeSet::new());
    let wanted: Vec<_> = wanted.iter().filter(|crd| !crds::is_optional(crd)).collect();
    for crd in &wanted {
        let name = crd.metadata.name.as_deref().unwrap_or_default();
        match live.get(&Key::named(name)).await?.filter(|stored| !stored.is_deleting()) {
            Some(stored) if catalog.serves(crd) => {
                let version = stored.annotation(VERSION_ANNOTATION).unwrap_or("another project or version");
                other_versions.extend((version != VERSION).then(|| version.to_owned()));
            }
            _ => missing.push(&crd.spec.names.plural),
        }
    }
    Ok(if !missing.is_empty() {
        Verdict::Failed.on("crds", format!("missing or not served: {}", counted("CRD", missing)), INSTALL)
    } else if !other_versions.is_empty() {
        Verdict::Warning.on(
            "crds",
            format!("some are of {}", Vec::from_iter(other_versions).join(", ")),
            ALIGN,
        )
    } else {
        Verdict::Ok.on("crds", format!("{} are served, of {VERSION}", wanted.len()), "")
    })
}

pub async fn policies(hub: &Hub) -> anyhow::Result<Finding> {
    let (catalog, wanted) =
        (Discovery::new(&hub.client).await?.catalog(), policies::required(&hub.namespace, ""));
    let mut missing = Vec::new();
    for object in wanted.iter().map(ObjectRef::of) {
        let stored = match catalog.find(&object.group, &object.version, &object.kind) {
            Some(kind) => hub.client.collection(kind.resource.clone()).get(&Key::named(&object.name)).await?,
            None => None,
        };
        missing.extend(stored.is_none().then_some(object));
    }
    Ok(if !missing.is_empty() {
        Verdict::Failed.on("policies", format!("missing: {}", counted("object", missing)), INSTALL)
    } else if init::answers_with(hub, &policies::mark(&hub.namespace)).await? {
        Verdict::Ok.on("policies", format!("{} are in force", wanted.len() / 2), "")
    } else {
        Verdict::Failed.on(
            "policies",
            "they are not enforced, or are of another version or namespace",
            INSTALL,
        )
    })
}

pub async fn bootstrap(hub: &Hub) -> anyhow::Result<Finding> {
    let account = Key::within(&hub.namespace, BOOTSTRAP_ACCOUNT);
    let exists = hub.client.of::<ServiceAccount>().get(&account).await?.is_some();
    Ok(match exists && init::bootstrappers_may_ask(hub).await? {
        true => Verdict::Ok.on("bootstrap", "agents with a token may ask to join", ""),
        false => Verdict::Failed.on(
            "bootstrap",
            format!("the ServiceAccount {account} or its rights are missing"),
            INSTALL,
        ),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_compared_as_numbers_whatever_a_vendor_appends() {
        let judged = ["v1.4.0", "v1.29.9", "v1.30.0-eks-1", "v2.0.0+k3s1", "dev"].map(super::is_supported);
        assert_eq!(judged, [Some(false), Some(false), Some(true), Some(true), None]);
    }
}
