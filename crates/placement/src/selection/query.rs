//! Resource selectors, checked against what the hub serves.

use std::collections::BTreeMap;
use std::sync::Arc;

use hub_core::api::placement::{ResourceSelector, SelectionScope};
use hub_core::{Catalog, Error, Key, Refusal, Result, selector};
use kube::core::{ApiResource, GroupVersionKind, Selector, SelectorExt};

use super::{Filter, rules};

/// Where a placement's selectors may look.
pub enum Ground {
    Cluster,
    /// At cluster scope, and in this namespace.
    Narrowed(Arc<str>),
    /// Only in the placement's own namespace.
    Own(Arc<str>),
}

/// One selector.
#[derive(Clone, Debug)]
pub struct Query {
    pub kind: ApiResource,
    /// None for a cluster-scoped kind.
    pub namespace: Option<Arc<str>>,
    /// Empty matches any.
    name: String,
    labels: Selector,
    /// What comes with it, if it selects Namespaces.
    pub scope: Option<SelectionScope>,
}

impl Query {
    /// None for a kind that is never placed. KubeFleet passes over those, so its manifests may name them.
    pub fn new(
        selector: &ResourceSelector,
        ground: &Ground,
        filter: &Filter,
        catalog: &Catalog,
    ) -> Result<Option<Self>> {
        let ResourceSelector { group, version, kind, name, .. } = selector;
        let described = if group.is_empty() {
            format!("{kind} ({version})")
        } else {
            format!("{kind} ({group}/{version})")
        };
        // KubeFleet has some that this hub does not serve. A slip in any other kind must stay an error.
        let named = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        let is_kubefleets = matches!(kind.as_str(), "MemberCluster" | "InternalMemberCluster" | "Work");
        if !filter.places(&named)
            && (rules::is_hub_only(&named) || (is_kubefleets && rules::is_fleets_own(&named)))
        {
            return Ok(None);
        }
        let Some(served) = catalog.find(group, version, kind) else {
            return Err(match catalog.find_kind(group, kind) {
                _ if catalog.is_unreachable(group) => {
                    Error::Transport(format!("the API group {group} does not answer"))
                }
                Some(other) => {
                    invalid(format!("the hub serves {kind} at {}, not at {version}", other.resource.version))
                }
                None => invalid(format!("the hub does not serve the kind {described}")),
            });
        };
        if !filter.places(&served.resource) {
            return Ok(None);
        }
        let namespace = match (ground, served.namespaced) {
            (Ground::Cluster, true) => {
                return Err(invalid(format!(
                    "{described} is namespaced: select its Namespace, or use a ResourcePlacement"
                )));
            }
            (Ground::Own(_), false) => {
                return Err(invalid(format!(
                    "{described} is cluster-scoped, which takes a ClusterResourcePlacement"
                )));
            }
            (Ground::Narrowed(namespace) | Ground::Own(namespace), true) => Some(namespace.clone()),
            (_, false) => None,
        };
        if !served.watchable {
            return Err(invalid(format!("{described} cannot be listed and watched")));
        }
        let labels = selector::compile(selector.label_selector.as_ref())
            .map_err(|why| invalid(format!("in the selector for {described}, {why}")))?;
        let scope = selector.is_namespace().then_some(selector.selection_scope);
        Ok(Some(Self { kind: served.resource.clone(), namespace, name: name.clone(), labels, scope }))
    }

    /// Whether it looks where an object of this kind and key would be.
    pub fn is_for(&self, group: &str, kind: &str, key: &Key) -> bool {
        self.kind.group == group && self.kind.kind == kind && self.namespace == key.namespace
    }

    pub fn name(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }

    pub fn matches(&self, name: &str, labels: &BTreeMap<String, String>) -> bool {
        self.name().is_none_or(|wanted| wanted == name) && self.labels.matches(labels)
    }
}

pub fn invalid(message: String) -> Error {
    Refusal::new("InvalidResourceSelectors", message).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn query(group: &str, version: &str, kind: &str) -> Result<Option<Query>> {
        query_on(&Ground::Cluster, group, version, kind)
    }

    fn query_on(ground: &Ground, group: &str, version: &str, kind: &str) -> Result<Option<Query>> {
        let served = |kind: &str, scope| json!({"resource": kind, "scope": scope, "verbs": ["list", "watch"], "responseKind": {"kind": kind}});
        let resources =
            [served("Namespace", "Cluster"), served("Node", "Cluster"), served("ConfigMap", "Namespaced")];
        let groups = json!([
            {"versions": [{"version": "v1", "resources": resources}]},
            {"metadata": {"name": "down.example"}, "versions": [{"version": "v1", "freshness": "Stale"}]},
        ]);
        let selector =
            serde_json::from_value(json!({"group": group, "version": version, "kind": kind})).unwrap();
        Query::new(
            &selector,
            ground,
            &Filter::default(),
            &Catalog::new(serde_json::from_value(groups).unwrap()),
        )
    }

    #[test]
    fn each_bad_selector_is_refused_with_its_cause() {
        let refusal = |version, kind| query("", version, kind).unwrap_err().refusal().unwrap().message;
        assert_eq!(refusal("v1", "Namespaze"), "the hub does not serve the kind Namespaze (v1)");
        assert_eq!(refusal("v2", "Namespace"), "the hub serves Namespace at v1, not at v2");
        assert!(refusal("v1", "ConfigMap").contains("is namespaced"));
        assert!(query("", "v1", "Namespace").unwrap().unwrap().scope.is_some());
        assert!(query("", "v1", "Node").unwrap().is_none());
        assert!(query("cluster.kubernetes-fleet.io", "v1", "MemberCluster").unwrap().is_none());
    }

    #[test]
    fn a_group_that_does_not_answer_is_not_the_users_fault() {
        assert!(query("down.example", "v1", "Widget").unwrap_err().refusal().is_none());
    }

    #[test]
    fn a_namespaced_placement_looks_only_in_its_own_namespace() {
        let (own, narrowed) = (Ground::Own("team".into()), Ground::Narrowed("team".into()));
        assert!(query_on(&own, "", "v1", "Namespace").unwrap_err().to_string().contains("is cluster-scoped"));
        assert_eq!(query_on(&narrowed, "", "v1", "Namespace").unwrap().unwrap().namespace, None);
        for ground in [own, narrowed] {
            let query = query_on(&ground, "", "v1", "ConfigMap").unwrap().unwrap();
            assert_eq!(
                ["team", "other"].map(|at| query.is_for("", "ConfigMap", &Key::within(at, "x"))),
                [true, false]
            );
        }
    }
}
