//! One object made ready for a work, and the spec of a work that holds some.

use std::collections::HashSet;
use std::sync::Arc;

use hub_core::api::placement::{Comparison, ObjectRef, Opened, WhenToApply, WhenToTakeOver};
use hub_core::api::work::{
    ApplyPolicy, ManifestConfig, ManifestWorkSpec, ResourceIdentifier, ServerSideApply, UpdateStrategy,
    UpdateType, Workload,
};
use hub_core::records::stored_size;
use hub_core::{Catalog, Refusal, hash};
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::Value;

use crate::pack::ObjectId;
use crate::readiness::{self, Rule, STAMP_ANNOTATION};
use crate::work;

pub struct Item {
    pub id: ObjectId,
    pub object: ObjectRef,
    pub bytes: usize,
    pub manifest: Value,
    /// Without the update strategy, which is the binding's.
    config: ManifestConfig,
    hash: String,
    is_stampable: bool,
}

impl Item {
    fn new(object: ObjectRef, resource: String, manifest: Value) -> Result<Arc<Self>, Refusal> {
        // An envelope or an override can hold anything, and a work that cannot be read back could not be mended.
        let text = manifest.to_string();
        if !work::is_readable(&text) {
            return Err(Refusal::new("InvalidManifest", format!("the metadata of {object} is malformed")));
        }
        let rule =
            Rule::of(&object.group, &object.kind, || manifest["spec"]["type"].as_str().map(str::to_owned));
        let ObjectRef { group, namespace, name, .. } = object.clone();
        let config = ManifestConfig {
            resource_identifier: ResourceIdentifier { group, resource, namespace, name },
            feedback_rules: rule.feedback_rules(),
            ..ManifestConfig::default()
        };
        Ok(Arc::new(Self {
            id: ObjectId::of(&object),
            bytes: stored_size(&text),
            hash: hash::of_json(&(&manifest, &config)),
            is_stampable: rule.has_generations()
                && manifest["metadata"].is_object()
                && matches!(manifest["metadata"]["annotations"], Value::Null | Value::Object(_)),
            object,
            manifest,
            config,
        }))
    }

    /// The same object with other content.
    pub fn with(&self, manifest: Value) -> Result<Arc<Self>, Refusal> {
        Self::new(self.object.clone(), self.config.resource_identifier.resource.clone(), manifest)
    }
}

/// The objects of a placement that is in `namespace`, or in none.
pub fn prepare(
    opened: Vec<Opened>,
    namespace: Option<&str>,
    catalog: &Catalog,
) -> Result<Vec<Arc<Item>>, Refusal> {
    let mut seen = HashSet::new();
    let item = |(object, manifest): Opened| {
        if !seen.insert(ObjectId::of(&object)) {
            return Err(Refusal::new("Duplicated", format!("the snapshot holds {object} twice")));
        }
        let misplaced = |why: &str| Err(Refusal::new("InvalidEnvelope", format!("{object} {why}")));
        let known = catalog.find_kind(&object.group, &object.kind);
        match (known.map(|kind| kind.namespaced), object.namespace.is_empty()) {
            (Some(true), true) => return misplaced("needs a namespace"),
            (Some(false), false) => {
                return misplaced("is of a cluster-scoped kind, and cannot be in a namespace");
            }
            _ if namespace.is_some_and(|own| own != object.namespace) => {
                return misplaced("is outside the placement's namespace");
            }
            _ => {}
        }
        // The hub need not serve a kind that travels in an envelope.
        let guess = || {
            ApiResource::from_gvk(&GroupVersionKind::gvk(&object.group, &object.version, &object.kind)).plural
        };
        let resource = known.map_or_else(guess, |kind| kind.resource.plural.clone());
        Item::new(object, resource, manifest)
    };
    opened.into_iter().map(item).collect()
}

/// Identifies the spec that [`spec`] gives. Stamps do not count, so a change of agent rewrites no work.
pub fn spec_hash(items: &[&Item], policy: &ApplyPolicy) -> Box<str> {
    let hashes: Vec<&str> = items.iter().map(|item| item.hash.as_str()).collect();
    hash::of_json(&(hashes, policy)).chars().take(32).collect()
}

/// A spec that any agent understands: server-side apply, and feedback where readiness takes it. Under a policy
/// that a stock agent cannot serve, such an agent applies nothing.
///
/// With `stamped`, each workload carries a hash of its manifest and feeds that back. A stock agent may report a
/// new generation as applied beside feedback from before the apply, which would pass for ready.
pub fn spec(items: &[&Item], policy: &ApplyPolicy, stamped: bool) -> ManifestWorkSpec {
    let strategy = match beyond_stock(policy).is_empty() {
        true => UpdateStrategy {
            type_: UpdateType::ServerSideApply,
            server_side_apply: Some(ServerSideApply { force: policy.force, ..ServerSideApply::default() }),
        },
        false => UpdateStrategy { type_: UpdateType::ReadOnly, server_side_apply: None },
    };
    let render = |item: &&Item| {
        let mut manifest = item.manifest.clone();
        // An object that was copied from a member may bring one along.
        manifest
            .pointer_mut("/metadata/annotations")
            .and_then(Value::as_object_mut)
            .map(|own| own.remove(STAMP_ANNOTATION));
        let mut config = ManifestConfig { update_strategy: Some(strategy.clone()), ..item.config.clone() };
        if stamped && item.is_stampable {
            manifest["metadata"]["annotations"][STAMP_ANNOTATION] = format!("{:.16}", item.hash).into();
            config.feedback_rules.iter_mut().for_each(|rule| rule.json_paths.push(readiness::stamp_path()));
        }
        (manifest, config)
    };
    let (manifests, manifest_configs) = items.iter().map(render).unzip();
    ManifestWorkSpec {
        workload: Workload { manifests },
        manifest_configs,
        apply_policy: Some(policy.clone()),
        ..ManifestWorkSpec::default()
    }
}

/// The settings that a stock agent cannot serve, by their names in a placement.
pub fn beyond_stock(policy: &ApplyPolicy) -> Vec<&'static str> {
    let settings = [
        (policy.report_diff, "ReportDiff"),
        (policy.comparison_option != Comparison::default(), "FullComparison"),
        (policy.when_to_apply != WhenToApply::default(), "IfNotDrifted"),
        (policy.when_to_take_over != WhenToTakeOver::default(), "whenToTakeOver"),
        (policy.mirror_status, "Mirror"),
    ];
    settings.into_iter().filter_map(|(in_use, name)| in_use.then_some(name)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn prepared(manifests: Vec<Value>, namespace: Option<&str>) -> Result<Vec<Arc<Item>>, Refusal> {
        let served =
            |kind: &str, scope| json!({"resource": kind, "scope": scope, "responseKind": {"kind": kind}});
        let resources = [served("Namespace", "Cluster"), served("ConfigMap", "Namespaced")];
        let groups =
            serde_json::from_value(json!([{"versions": [{"version": "v1", "resources": resources}]}]));
        prepare(
            hub_core::api::placement::open_envelopes(manifests)?,
            namespace,
            &Catalog::new(groups.unwrap()),
        )
    }

    fn deployment(api_version: &str) -> Value {
        json!({"apiVersion": api_version, "kind": "Deployment", "metadata": {"namespace": "app", "name": "web"}})
    }

    #[test]
    fn a_workload_is_applied_server_side_and_reports_its_generations() {
        let items = prepared(vec![deployment("apps/v1")], None).unwrap();
        let policy = ApplyPolicy { force: true, ..ApplyPolicy::default() };
        let config = &json!(spec(&[&items[0]], &policy, false))["manifestConfigs"][0];
        let identifier =
            json!({"group": "apps", "resource": "deployments", "namespace": "app", "name": "web"});
        assert_eq!(config["resourceIdentifier"], identifier);
        let strategy = json!({"type": "ServerSideApply", "serverSideApply": {"force": true, "fieldManager": "work-agent"}});
        assert_eq!(config["updateStrategy"], strategy);
        let paths = &config["feedbackRules"][0]["jsonPaths"];
        assert_eq!(
            [&paths[0]["path"], &paths[1]["path"]],
            [".metadata.generation", ".status.observedGeneration"]
        );
    }

    #[test]
    fn one_object_at_two_versions_is_a_duplicate() {
        let refusal = prepared(vec![deployment("apps/v1"), deployment("apps/v2")], None).err().unwrap();
        assert_eq!(refusal.message, "the snapshot holds Deployment app/web twice");
    }

    #[test]
    fn a_stock_agent_is_told_to_apply_nothing_under_a_policy_that_it_cannot_serve() {
        let items = prepared(vec![deployment("apps/v1")], None).unwrap();
        let spec =
            json!(spec(&[&items[0]], &ApplyPolicy { report_diff: true, ..ApplyPolicy::default() }, false));
        assert_eq!(spec["manifestConfigs"][0]["updateStrategy"], json!({"type": "ReadOnly"}));
    }

    #[test]
    fn an_enveloped_object_of_the_wrong_scope_or_shape_is_refused() {
        let refusal = |kind: &str, metadata: Value, namespace| {
            let inner = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata}).to_string();
            let annotations = json!({"kubernetes-fleet.io/envelope-configmap": "true"});
            let outer = json!({"namespace": "app", "name": "e", "annotations": annotations});
            let envelope =
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": outer, "data": {"x": inner}});
            prepared(vec![envelope], namespace).err().map(|refusal| refusal.message).unwrap_or_default()
        };
        assert_eq!(refusal("Namespace", json!({"name": "x"}), None), "");
        assert!(
            refusal("Namespace", json!({"name": "x"}), Some("app"))
                .contains("outside the placement's namespace")
        );
        assert!(
            refusal("Namespace", json!({"name": "x", "namespace": "app"}), Some("app"))
                .contains("cluster-scoped")
        );
        assert!(refusal("ConfigMap", json!({"name": "x"}), None).contains("needs a namespace"));
        assert!(
            refusal("Namespace", json!({"name": "x", "annotations": "text"}), None).contains("malformed")
        );
    }
}
