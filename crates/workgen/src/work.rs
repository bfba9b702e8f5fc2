//! What workgen keeps of a ManifestWork: where it came from, what it holds, and how it is doing.

use std::sync::Arc;

use hub_core::api::placement::{Envelope, ObjectRef};
use hub_core::api::work::{
    self, ApplyPolicy, BINDING_LABEL, DeleteOption, ManifestWorkStatus, NAMESPACE_LABEL, PropagationPolicy,
    RENDERING_ANNOTATION,
};
use hub_core::{Key, Object, Record, Refusal, shared_name};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::pack::ObjectId;
use crate::readiness::Rule;
use crate::verdict::{self, Expected, Findings, Verdict};

/// What a work was rendered from, as stored on it. It lets workgen see that a work is up to date without
/// reading the snapshot, so neither a restart nor an upgrade rewrites one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rendering {
    /// The binding's UID. A later placement of the same name uses the same snapshot names.
    pub binding: Box<str>,
    #[serde(deserialize_with = "shared")]
    pub snapshot: Arc<str>,
    /// A hash of the overrides and the apply policy.
    #[serde(deserialize_with = "shared")]
    pub settings: Arc<str>,
    /// How many works the binding has at this snapshot.
    pub works: usize,
    /// A hash of this work's content, which a new snapshot may leave as it is.
    #[serde(deserialize_with = "shared")]
    pub content: Arc<str>,
    /// The work's generation when this was written. Any other means that its spec was edited since.
    pub generation: i64,
    /// Whether objects were left out, because another placement has them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    /// Each envelope, with the positions of the manifests that came in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub enveloped: Vec<(Envelope, Vec<usize>)>,
}

/// For what is the same on most clusters.
fn shared<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<str>, D::Error> {
    Ok(shared_name(&String::deserialize(deserializer)?))
}

#[derive(Debug, PartialEq)]
pub struct Work {
    /// None if it is missing, the spec has been edited since, or a deletion was begun.
    pub rendering: Option<Rendering>,
    pub has_delete_order: bool,
    /// Whether deleting the work leaves its objects.
    pub orphans: bool,
    /// Whether an agent has ever reported on it.
    pub was_reported: bool,
    pub cluster: Arc<str>,
    pub only_compares: bool,
    pub objects: Box<[ObjectId]>,
    pub verdict: Verdict,
    pub findings: Option<Box<Findings>>,
}

/// The name of a placement's work with this number. Names are a stored format.
pub fn name(placement: &Key, number: u32) -> String {
    let last = number.checked_sub(1).map_or_else(|| "work".to_owned(), |part| part.to_string());
    format!("{}{last}", name_prefix(placement))
}

/// The inverse of [`name`].
pub fn number(placement: &Key, name: &str) -> Option<u32> {
    match name.strip_prefix(&name_prefix(placement))? {
        "work" => Some(0),
        part => part.parse::<u32>().ok()?.checked_add(1),
    }
}

/// The last separator keeps the placement `a.b` apart from the placement `b` in the namespace `a`.
fn name_prefix(Key { namespace, name }: &Key) -> String {
    namespace.as_ref().map_or_else(|| format!("{name}-"), |namespace| format!("{namespace}.{name}."))
}

/// Whether a work that holds this manifest could be read.
pub fn is_readable(manifest: &str) -> bool {
    serde_json::from_str::<SlimManifest>(manifest).is_ok()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SlimSpec<'a> {
    #[serde(borrow)]
    workload: SlimWorkload<'a>,
    delete_option: DeleteOption,
    apply_policy: ApplyPolicy,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SlimWorkload<'a> {
    #[serde(borrow)]
    manifests: Vec<SlimManifest<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SlimManifest<'a> {
    api_version: String,
    kind: String,
    metadata: SlimMetadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SlimMetadata {
    namespace: String,
    name: String,
    annotations: Option<SlimAnnotations>,
}

#[derive(Deserialize)]
struct SlimAnnotations {
    #[serde(rename = "fleethub.dev/manifest-hash")]
    stamp: Option<String>,
}

impl SlimManifest<'_> {
    fn read(self) -> (ObjectRef, Expected) {
        let (group, version) = self.api_version.split_once('/').unwrap_or(("", &self.api_version));
        let service_type = || {
            let spec: serde_json::Value = serde_json::from_str(self.spec?.get()).ok()?;
            spec["type"].as_str().map(str::to_owned)
        };
        let rule = Rule::of(group, &self.kind, service_type);
        let (group, version, SlimMetadata { namespace, name, annotations }) =
            (group.to_owned(), version.to_owned(), self.metadata);
        let stamp = annotations.and_then(|annotations| annotations.stamp).filter(|_| rule.has_generations());
        (
            ObjectRef { group, version, kind: self.kind, namespace, name, envelope: None },
            Expected { rule, stamp },
        )
    }
}

impl Record for Work {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (SlimSpec, ManifestWorkStatus) = object.spec_and_status()?;
        let mut manifests: Vec<_> = spec.workload.manifests.into_iter().map(SlimManifest::read).collect();
        let has_delete_order = object.annotation(work::DELETE_ORDER_ANNOTATION).is_some();
        let rendering: Option<Rendering> =
            object.annotation(RENDERING_ANNOTATION).and_then(|json| serde_json::from_str(json).ok());
        for (envelope, positions) in rendering.iter().flat_map(|rendering| &rendering.enveloped) {
            for position in positions {
                if let Some((object, _)) = manifests.get_mut(*position) {
                    object.envelope = Some(Box::new(envelope.clone()));
                }
            }
        }
        let only_compares = spec.apply_policy.report_diff;
        let verdict = verdict::judge(&manifests, &status, object.generation(), only_compares);
        Ok(Self {
            rendering: rendering
                .filter(|rendering| rendering.generation == object.generation() && !has_delete_order),
            has_delete_order,
            orphans: spec.delete_option.propagation_policy == PropagationPolicy::Orphan,
            was_reported: !status.conditions.is_empty(),
            objects: manifests.iter().map(|(object, _)| ObjectId::of(object)).collect(),
            cluster: shared_name(object.metadata.namespace.as_deref().unwrap_or_default()),
            findings: verdict::findings(&manifests, &status).filter(|_| verdict != Verdict::Unseen),
            only_compares,
            verdict,
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        Some(Key::within(object.label(NAMESPACE_LABEL).unwrap_or_default(), object.label(BINDING_LABEL)?))
    }

    fn cluster(&self) -> Option<&str> {
        Some(&self.cluster)
    }
}

#[cfg(test)]
mod tests {
    use hub_core::conditions::Condition;
    use serde_json::{Value, json};

    use super::*;
    use crate::readiness::{self, tests::feedback};

    fn condition(type_: &str, holds: bool, generation: i64) -> Value {
        json!(Condition::new(type_, holds, "", "quota exceeded").at_generation(generation))
    }

    /// Reads a work at generation 2 that holds one object of the group apps.
    fn read(kind: &str, conditions: &[Value], report: Value) -> Work {
        let rendering = r#"{"binding":"u","snapshot":"p-0-snapshot","settings":"s","works":1,"content":"c","generation":1}"#;
        let mut report = report;
        report["resourceMeta"] = json!({"ordinal": 0, "group": "apps", "kind": kind, "name": "web"});
        let work = json!({
            "metadata": {"generation": 2, "annotations": {RENDERING_ANNOTATION: rendering}},
            "spec": {"workload": {"manifests": [{"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}}]}},
            "status": {"conditions": conditions, "resourceStatus": {"manifests": [report]}},
        });
        Work::read(&serde_json::from_value(work).unwrap()).unwrap()
    }

    fn verdict(kind: &str, applied_at: i64, values: Value) -> Verdict {
        let conditions = [condition("Applied", true, applied_at), condition("Available", true, 2)];
        read(kind, &conditions, json!({"conditions": [], "statusFeedback": {"values": feedback(&values)}}))
            .verdict
    }

    #[test]
    fn available_means_nothing_until_this_generation_is_applied() {
        assert_eq!(verdict("ControllerRevision", 1, json!({})), Verdict::Unseen);
        assert_eq!(verdict("ControllerRevision", 2, json!({})), Verdict::Ready { trackable: true });
        assert_eq!(verdict("ReplicaSet", 2, json!({})), Verdict::Ready { trackable: false });
    }

    #[test]
    fn feedback_has_to_agree() {
        let ready = json!({"generation": 4, "observedGeneration": 4, "replicas": 0});
        assert_eq!(verdict("Deployment", 2, ready), Verdict::Ready { trackable: true });
        assert!(
            matches!(verdict("Deployment", 2, json!({})), Verdict::Unready(objects) if objects[0].object.name == "web")
        );
    }

    #[test]
    fn feedback_from_before_the_apply_does_not_pass_for_ready() {
        let is_ready = |fed_back: &str| {
            let metadata = json!({"name": "web", "annotations": {readiness::STAMP_ANNOTATION: "new"}});
            let values = feedback(
                &json!({"generation": 4, "observedGeneration": 4, "replicas": 0, "manifestHash": fed_back}),
            );
            let report = json!({
                "resourceMeta": {"ordinal": 0, "group": "apps", "kind": "Deployment", "name": "web"},
                "conditions": [],
                "statusFeedback": {"values": values},
            });
            let conditions = [condition("Applied", true, 2), condition("Available", true, 2)];
            let work = json!({
                "metadata": {"generation": 2},
                "spec": {"workload": {"manifests": [{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}]}},
                "status": {"conditions": conditions, "resourceStatus": {"manifests": [report]}},
            });
            matches!(
                Work::read(&serde_json::from_value(work).unwrap()).unwrap().verdict,
                Verdict::Ready { .. }
            )
        };
        assert!(is_ready("new") && !is_ready("old"));
    }

    #[test]
    fn a_refusal_carries_the_members_words() {
        let refused = [condition("Applied", false, 2)];
        let work = read("Deployment", &refused, json!({"conditions": refused}));
        assert!(
            matches!(work.verdict, Verdict::Refused(objects) if objects[0].condition.message == "quota exceeded")
        );
    }

    #[test]
    fn an_edited_spec_voids_the_rendering() {
        assert_eq!(read("Deployment", &[], json!({"conditions": []})).rendering, None);
    }

    #[test]
    fn names_and_renderings_are_a_stored_format() {
        let (plain, namespaced) = (Key::named("a.b"), Key::within("a", "b"));
        assert_eq!([0, 1, 2].map(|n| name(&plain, n)), ["a.b-work", "a.b-0", "a.b-1"]);
        assert_eq!([0, 1].map(|n| name(&namespaced, n)), ["a.b.work", "a.b.0"]);
        assert_eq!(["a.b-work", "a.b-1", "a.b.1"].map(|work| number(&plain, work)), [Some(0), Some(2), None]);
        let stored = r#"{"binding":"u","snapshot":"p-0-snapshot","settings":"s","works":1,"content":"c","generation":1}"#;
        assert_eq!(
            serde_json::to_string(&serde_json::from_str::<Rendering>(stored).unwrap()).unwrap(),
            stored
        );
    }
}
