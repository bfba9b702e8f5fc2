//! Which kinds an API server serves.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use http::Request;
use http::header::ACCEPT;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::discovery::v2::{ACCEPT_AGGREGATED_DISCOVERY_V2, APIGroupDiscovery};
use kube::core::{ApiResource, GroupVersionKind};
use parking_lot::RwLock;
use serde::Deserialize;

use super::Client;
use super::collection::decode;
use crate::Result;

/// One kind at one version.
#[derive(Clone, Debug, PartialEq)]
pub struct ServedKind {
    pub resource: ApiResource,
    pub namespaced: bool,
    /// Whether it can be listed and watched. Reviews and metrics cannot.
    pub watchable: bool,
    /// Whether this is the version that the server prefers for the kind.
    pub preferred: bool,
}

/// Everything that a server served at one moment.
#[derive(Debug, Default, PartialEq)]
pub struct Catalog {
    kinds: Vec<ServedKind>,
    unreachable_groups: BTreeSet<String>,
}

impl Catalog {
    /// Whether every version of the CRD is served.
    pub fn serves(&self, CustomResourceDefinition { spec, .. }: &CustomResourceDefinition) -> bool {
        spec.versions.iter().all(|version| self.find(&spec.group, &version.name, &spec.names.kind).is_some())
    }

    /// Reads the groups of an aggregated discovery answer.
    pub fn new(groups: Vec<APIGroupDiscovery>) -> Self {
        let mut catalog = Self::default();
        for group in groups {
            let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
            let mut seen = BTreeSet::new();
            // Versions come in order of preference.
            for served in group.versions {
                if served.freshness.as_deref() == Some("Stale") {
                    catalog.unreachable_groups.insert(name.clone());
                    continue;
                }
                let version = served.version.unwrap_or_default();
                for resource in served.resources {
                    let kind =
                        resource.response_kind.and_then(|kind| kind.kind).filter(|kind| !kind.is_empty());
                    let (Some(kind), Some(plural)) = (kind, resource.resource) else { continue };
                    let gvk = GroupVersionKind::gvk(&name, &version, &kind);
                    catalog.kinds.push(ServedKind {
                        resource: ApiResource::from_gvk_with_plural(&gvk, &plural),
                        namespaced: resource.scope.as_deref() == Some("Namespaced"),
                        watchable: ["list", "watch"]
                            .iter()
                            .all(|verb| resource.verbs.iter().any(|has| has == verb)),
                        preferred: seen.insert(plural),
                    });
                }
            }
        }
        catalog
    }

    /// A kind at exactly this version.
    pub fn find(&self, group: &str, version: &str, kind: &str) -> Option<&ServedKind> {
        self.kinds.iter().find(|served| {
            served.resource.kind == kind
                && served.resource.group == group
                && served.resource.version == version
        })
    }

    /// A kind at its preferred version.
    pub fn find_kind(&self, group: &str, kind: &str) -> Option<&ServedKind> {
        self.preferred().find(|served| served.resource.kind == kind && served.resource.group == group)
    }

    /// Each kind once.
    pub fn preferred(&self) -> impl Iterator<Item = &ServedKind> {
        self.kinds.iter().filter(|served| served.preferred)
    }

    /// Whether the group's own server did not answer. Its kinds are then unknown, not absent.
    pub fn is_unreachable(&self, group: &str) -> bool {
        self.unreachable_groups.contains(group)
    }
}

/// Keeps the latest [`Catalog`] of one server.
pub struct Discovery {
    client: Client,
    catalog: RwLock<Arc<Catalog>>,
    /// When the request behind `catalog` began. Its lock lets one refresh run at a time.
    asked_at: tokio::sync::Mutex<Instant>,
}

impl Discovery {
    pub async fn new(client: &Client) -> Result<Self> {
        let asked_at = Instant::now().into();
        Ok(Self { client: client.clone(), catalog: RwLock::new(Arc::new(fetch(client).await?)), asked_at })
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.read().clone()
    }

    /// A catalog that is no older than this call. Callers that arrive together share one request.
    pub async fn refresh(&self) -> Result<Arc<Catalog>> {
        let called_at = Instant::now();
        let mut asked_at = self.asked_at.lock().await;
        if *asked_at < called_at {
            let began = Instant::now();
            let fresh = fetch(&self.client).await?;
            *self.catalog.write() = Arc::new(fresh);
            *asked_at = began;
        }
        Ok(self.catalog())
    }
}

async fn fetch(client: &Client) -> Result<Catalog> {
    // `items` is required: an answer in the older format must fail, not read as "no kinds".
    #[derive(Deserialize)]
    struct Groups {
        items: Vec<APIGroupDiscovery>,
    }
    let mut groups = Vec::new();
    for path in ["/api", "/apis"] {
        let request = Request::get(path).header(ACCEPT, ACCEPT_AGGREGATED_DISCOVERY_V2);
        groups.extend(decode::<Groups>(&client.send(request, Vec::new()).await?)?.items);
    }
    Ok(Catalog::new(groups))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn one_failing_group_costs_only_itself() {
        let widgets = json!([{
            "resource": "widgets", "scope": "Namespaced", "verbs": ["list", "watch"], "responseKind": {"kind": "Widget"},
        }]);
        let groups = json!([
            {"metadata": {"name": "down.example"}, "versions": [{"version": "v1", "freshness": "Stale"}]},
            {"metadata": {"name": "up.example"}, "versions": [
                {"version": "v2", "resources": widgets}, {"version": "v1", "resources": widgets},
            ]},
        ]);
        let catalog = Catalog::new(serde_json::from_value(groups).unwrap());
        assert!(catalog.is_unreachable("down.example") && !catalog.is_unreachable("up.example"));
        assert_eq!(catalog.find_kind("up.example", "Widget").unwrap().resource.version, "v2");
        assert!(
            catalog.find("up.example", "v1", "Widget").is_some_and(|kind| kind.namespaced && kind.watchable)
        );
    }
}
