//! Resource selectors, checked against what the hub serves.

use std::collections::BTreeMap;

use hub_core::api::placement::{ResourceSelector, SelectionScope};
use hub_core::{Catalog, Error, Refusal, Result, selector};
use kube::core::{ApiResource, Selector, SelectorExt};

use super::rules;

/// One selector of a cluster-scoped kind.
#[derive(Clone, Debug)]
pub struct Query {
    pub kind: ApiResource,
    /// Empty matches any.
    name: String,
    labels: Selector,
    /// Whether it selects Namespaces together with what is in them.
    pub with_contents: bool,
}

impl Query {
    /// None for a kind that is never placed. KubeFleet passes over those, so its manifests may name them.
    pub fn new(selector: &ResourceSelector, catalog: &Catalog) -> Result<Option<Self>> {
        let ResourceSelector { group, version, kind, name, .. } = selector;
        let described = if group.is_empty() {
            format!("{kind} ({version})")
        } else {
            format!("{kind} ({group}/{version})")
        };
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
        if rules::is_hub_only(&served.resource) {
            return Ok(None);
        }
        if served.namespaced {
            return Err(invalid(format!("{described} is namespaced: select its Namespace instead")));
        }
        if !served.watchable {
            return Err(invalid(format!("{described} cannot be listed and watched")));
        }
        let labels = selector::compile(selector.label_selector.as_ref())
            .map_err(|why| invalid(format!("in the selector for {described}, {why}")))?;
        let with_contents =
            selector.is_namespace() && selector.selection_scope == SelectionScope::NamespaceWithResources;
        Ok(Some(Self { kind: served.resource.clone(), name: name.clone(), labels, with_contents }))
    }

    pub fn is_for(&self, group: &str, kind: &str) -> bool {
        self.kind.group == group && self.kind.kind == kind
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
        let served = |kind: &str, scope| json!({"resource": kind, "scope": scope, "verbs": ["list", "watch"], "responseKind": {"kind": kind}});
        let resources =
            [served("Namespace", "Cluster"), served("Node", "Cluster"), served("ConfigMap", "Namespaced")];
        let groups = json!([
            {"versions": [{"version": "v1", "resources": resources}]},
            {"metadata": {"name": "down.example"}, "versions": [{"version": "v1", "freshness": "Stale"}]},
        ]);
        let selector =
            serde_json::from_value(json!({"group": group, "version": version, "kind": kind})).unwrap();
        Query::new(&selector, &Catalog::new(serde_json::from_value(groups).unwrap()))
    }

    #[test]
    fn each_bad_selector_is_refused_with_its_cause() {
        let refusal = |version, kind| query("", version, kind).unwrap_err().refusal().unwrap().message;
        assert_eq!(refusal("v1", "Namespaze"), "the hub does not serve the kind Namespaze (v1)");
        assert_eq!(refusal("v2", "Namespace"), "the hub serves Namespace at v1, not at v2");
        assert!(refusal("v1", "ConfigMap").contains("is namespaced"));
        assert!(query("", "v1", "Namespace").unwrap().unwrap().with_contents);
        assert!(query("", "v1", "Node").unwrap().is_none());
    }

    #[test]
    fn a_group_that_does_not_answer_is_not_the_users_fault() {
        assert!(query("down.example", "v1", "Widget").unwrap_err().refusal().is_none());
    }
}
