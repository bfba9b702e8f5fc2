//! Which overrides a cluster is to be given. The rollout, staged runs and the status all have to agree on it.

mod book;
mod contents;

use std::sync::Arc;

use kube::core::{Selector, SelectorExt};
use serde::de::IgnoredAny;
use serde_json::Value;

pub use book::{Book, Unsnapshotted};
pub use contents::{Contents, Listing};

use crate::api::placement::{
    Edition, LATEST_LABEL, NamespacedName, OVERRIDE_INDEX_LABEL, OVERRIDE_LABEL, ObjectRef, OverrideRule,
    OverrideSet, OverrideSnapshotSpec, OverrideSpec, PatchVerb, PlacementScope, ResourceSelector,
};
use crate::records::{Binding, Labels, Site, SnapshotPart};
use crate::{Cache, Cached, Key, Object, Record, Refusal, hash, selector};

/// What a variable that stands for a cluster's label starts with. The label's key and a brace follow.
pub const LABEL_VARIABLE: &str = "${MEMBER-CLUSTER-LABEL-KEY-";

/// An override's spec, ready for matching.
#[derive(Debug, PartialEq)]
pub struct Override {
    pub spec: OverrideSpec,
    pub hash: String,
    namespace: Option<Arc<str>>,
    /// For each rule, the terms of which a cluster must meet one.
    terms: Vec<Vec<Selector>>,
    /// The keys of the cluster labels that its selectors and variables read.
    reads: Vec<String>,
}

impl Record for Override {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Self::new(&object.key(), object.spec_and_status::<_, IgnoredAny>()?.0)
    }
}

impl Override {
    pub fn new(key: &Key, spec: OverrideSpec) -> Result<Self, Refusal> {
        let (mut terms, mut reads) = (Vec::new(), Vec::new());
        for rule in &spec.policy.override_rules {
            let selectors =
                rule.cluster_selector.iter().flat_map(|selector| &selector.cluster_selector_terms);
            let selectors: Vec<_> = selectors.map(|term| term.label_selector.as_ref()).collect();
            let compiled =
                selectors.iter().map(|labels| selector::compile(*labels)).collect::<Result<Vec<_>, _>>();
            let mut compiled = compiled
                .map_err(|why| Refusal::new("InvalidOverride", format!("in the override {key}, {why}")))?;
            compiled
                .extend((rule.cluster_selector.is_some() && selectors.is_empty()).then(Selector::default));
            terms.push(compiled);
            for labels in selectors.into_iter().flatten() {
                reads.extend(labels.match_labels.iter().flatten().map(|(key, _)| key.clone()));
                reads.extend(
                    labels.match_expressions.iter().flatten().map(|requirement| requirement.key.clone()),
                );
            }
            for text in
                rule.json_patch_overrides.iter().filter_map(|patch| Some(patch.value.as_ref()?.to_string()))
            {
                reads.extend(
                    text.split(LABEL_VARIABLE)
                        .skip(1)
                        .filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())),
                );
            }
        }
        Ok(Self { hash: hash::of_json(&spec), namespace: key.namespace.clone(), spec, terms, reads })
    }

    /// What is wrong with it that the CRD cannot see.
    pub fn flaw(&self) -> Option<String> {
        let mut patches = self.spec.policy.override_rules.iter().flat_map(|rule| &rule.json_patch_overrides);
        patches.find_map(|patch| match (patch.op, &patch.value) {
            (PatchVerb::Remove, None | Some(Value::Null)) => None,
            (PatchVerb::Remove, Some(_)) => Some(format!("removing {} takes no value", patch.path)),
            (_, None) => Some(format!("setting {} needs a value", patch.path)),
            (_, Some(value)) => has_open_variable(value)
                .then(|| format!("a variable for {} lacks its closing brace", patch.path)),
        })
    }

    /// The one placement that it names, if it names one.
    pub fn placement(&self) -> Option<Key> {
        let named = self.spec.placement.as_ref()?;
        let namespace = self.namespace.clone().filter(|_| named.scope == PlacementScope::Namespaced);
        Some(Key { namespace, name: named.name.as_str().into() })
    }

    /// Whether it could apply to this placement, whatever that carries.
    pub fn is_for(&self, placement: &Key) -> bool {
        let in_reach = self.namespace.is_none()
            || placement.namespace.is_none()
            || self.namespace == placement.namespace;
        in_reach && self.placement().is_none_or(|named| named == *placement)
    }

    pub fn selects(&self, object: &ObjectRef) -> bool {
        self.spec.selectors.iter().any(|selector| self.selects_by(selector, object))
    }

    /// Whether this one of its selectors reaches the object.
    pub fn selects_by(&self, selector: &ResourceSelector, object: &ObjectRef) -> bool {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let is_named = (&selector.name, &selector.kind, &selector.group, &selector.version)
            == (&object.name, &object.kind, &object.group, &object.version);
        (is_named && namespace == object.namespace)
            || (namespace.is_empty() && selector.is_namespace() && selector.name == object.namespace)
    }

    /// The rules that match a cluster with these labels, in order.
    pub fn rules_for(&self, labels: &Labels) -> impl Iterator<Item = &OverrideRule> {
        let rules = self.spec.policy.override_rules.iter().zip(&self.terms);
        rules.filter(|(_, terms)| terms.iter().any(|term| term.matches(labels))).map(|(rule, _)| rule)
    }
}

fn has_open_variable(value: &Value) -> bool {
    let is_open = |text: &str| text.split(LABEL_VARIABLE).skip(1).any(|rest| !rest.contains('}'));
    match value {
        Value::String(text) => is_open(text),
        Value::Array(items) => items.iter().any(has_open_variable),
        Value::Object(map) => map.iter().any(|(key, value)| is_open(key) || has_open_variable(value)),
        _ => false,
    }
}

/// An override snapshot.
#[derive(Debug, PartialEq)]
pub struct OverrideSnapshot {
    pub index: u64,
    pub labelled_latest: bool,
    pub content: Override,
}

impl Record for OverrideSnapshot {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, _): (OverrideSnapshotSpec, IgnoredAny) = object.spec_and_status()?;
        let index = object.label(OVERRIDE_INDEX_LABEL).and_then(|index| index.parse().ok());
        Ok(Self {
            index: index.ok_or_else(|| {
                Refusal::new("Unreadable", format!("the snapshot {} has no index", object.key()))
            })?,
            labelled_latest: object.label(LATEST_LABEL) == Some("true"),
            content: Override::new(&object.key(), spec.override_spec)?,
        })
    }

    /// Its override.
    fn parent(object: &Object) -> Option<Key> {
        Some(object.key().sibling(object.label(OVERRIDE_LABEL)?))
    }
}

/// The override snapshots that hit an object of one revision, in the order in which they apply.
#[derive(Clone, Debug, Default)]
pub struct Applicable(pub Vec<Arc<Cached<OverrideSnapshot>>>);

impl Applicable {
    pub fn for_cluster(&self, labels: &Labels) -> OverrideSet {
        self.gather(|content| content.rules_for(labels).next().is_some(), labels)
    }

    /// For a binding's cluster, as the cache has it. One that cannot be read keeps what it has.
    pub fn in_cache(&self, clusters: &Cache<Site>, binding: &Binding) -> OverrideSet {
        if self.0.is_empty() {
            return OverrideSet::default();
        }
        let cluster = clusters.get(&Key::named(&binding.cluster));
        let labels = cluster.as_ref().and_then(|cluster| Some(&cluster.record().ok()?.labels));
        labels.map_or_else(|| (*binding.overrides).clone(), |labels| self.for_cluster(labels))
    }

    /// All of them, for whichever cluster.
    pub fn names(&self) -> OverrideSet {
        self.gather(|_| true, &Labels::new())
    }

    /// The edition that these make with the revision that has this head.
    pub fn edition(&self, head: &Cached<SnapshotPart>) -> Result<Edition, Refusal> {
        let hashes = self.0.iter().map(|cached| {
            let name = cached.parent.as_deref().unwrap_or(&cached.meta.key).to_string();
            Ok((name, cached.record()?.content.hash.clone()))
        });
        let hashes: Vec<_> = hashes.collect::<Result<_, Refusal>>()?;
        let id = Edition::id_of(head.record()?.head_hash.as_deref().unwrap_or_default(), hashes);
        Ok(Edition { id, revision: head.meta.key.name.to_string(), overrides: self.names() })
    }

    fn gather(&self, matches: impl Fn(&Override) -> bool, labels: &Labels) -> OverrideSet {
        let mut set = OverrideSet::default();
        let readable =
            self.0.iter().filter_map(|cached| Some((&cached.meta.key, &cached.record().ok()?.content)));
        for (key, content) in readable.filter(|(_, content)| matches(content)) {
            let name = key.name.to_string();
            match &key.namespace {
                None => set.cluster_scoped.push(name),
                Some(namespace) => {
                    set.namespaced.push(NamespacedName { namespace: namespace.to_string(), name })
                }
            }
            set.labels
                .extend(content.reads.iter().filter_map(|key| Some((key.clone(), labels.get(key)?.clone()))));
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn snapshot(namespace: &str, kind: &str, name: &str, rule: Value) -> Arc<Cached<OverrideSnapshot>> {
        let selector = json!({"group": "", "version": "v1", "kind": kind, "name": name});
        let spec = json!({"resourceSelectors": [selector], "policy": {"overrideRules": [rule]}});
        let metadata = json!({"namespace": namespace, "name": "o-0", "labels": {OVERRIDE_INDEX_LABEL: "0"}});
        let object = json!({"metadata": metadata, "spec": {"overrideSpec": spec, "overrideHash": ""}});
        Arc::new(Cached::read(&serde_json::from_value(object).unwrap()))
    }

    #[test]
    fn a_namespace_stands_for_all_in_it_and_a_namespaced_override_for_its_own_namespace_only() {
        let selects = |snapshot: Arc<Cached<OverrideSnapshot>>, namespace| {
            let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "cfg"}});
            snapshot.record().unwrap().content.selects(&ObjectRef::of(&object))
        };
        let (whole, own) =
            (snapshot("", "Namespace", "app", json!({})), snapshot("app", "ConfigMap", "cfg", json!({})));
        assert!(selects(whole.clone(), "app") && !selects(whole, "other"));
        assert!(selects(own.clone(), "app") && !selects(own, "other"));
    }

    #[test]
    fn no_selector_matches_no_cluster_and_no_terms_match_all() {
        let given =
            |rule| Applicable(vec![snapshot("", "Namespace", "app", rule)]).for_cluster(&Labels::new());
        assert!(given(json!({})).is_empty());
        assert_eq!(given(json!({"clusterSelector": {"clusterSelectorTerms": []}})).cluster_scoped, ["o-0"]);
    }

    #[test]
    fn a_cluster_is_given_just_the_labels_that_are_read() {
        let rule = json!({
            "clusterSelector": {"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"env": "prod"}}}]},
            "jsonPatchOverrides": [{"op": "add", "path": "/data/a", "value": {"b": "${MEMBER-CLUSTER-LABEL-KEY-topo.io/region}"}}],
        });
        let labels =
            serde_json::from_value(json!({"env": "prod", "topo.io/region": "eu", "other": "x"})).unwrap();
        let given = Applicable(vec![snapshot("app", "ConfigMap", "cfg", rule)]).for_cluster(&labels);
        assert_eq!(json!(given.labels), json!({"env": "prod", "topo.io/region": "eu"}));
    }
}
