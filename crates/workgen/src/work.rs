//! What workgen keeps of a ManifestWork: where it came from, what it holds, and how it is doing.

use std::collections::HashMap;

use hub_core::api::placement::{FailedObject, ObjectRef};
use hub_core::api::work::{
    self, DeleteOption, ManifestStatus, ManifestWorkStatus, PropagationPolicy, RENDERING_ANNOTATION,
    ResourceMeta,
};
use hub_core::conditions::{self, Condition};
use hub_core::{Key, Object, Record, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::pack::ObjectId;
use crate::readiness::{self, Rule};

/// Label: the binding that a work was rendered from.
pub const BINDING_LABEL: &str = "kubernetes-fleet.io/parent-resource-binding";

/// What a work was rendered from, as stored on it. It lets workgen see that a work is up to date without
/// reading the snapshot, so neither a restart nor an upgrade rewrites one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rendering {
    /// The binding's UID. A later placement of the same name uses the same snapshot names.
    pub binding: Box<str>,
    pub snapshot: Box<str>,
    pub force: bool,
    /// How many works the binding has at this snapshot.
    pub works: usize,
    /// A hash of this work's content, which a new snapshot may leave as it is.
    pub content: Box<str>,
    /// The work's generation when this was written. Any other means that its spec was edited since.
    pub generation: i64,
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
    pub objects: Box<[ObjectId]>,
    pub verdict: Verdict,
}

/// How a work is doing at its present generation.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The agent has not tried this generation.
    Unseen,
    /// The member refused these objects.
    Refused(Vec<FailedObject>),
    /// All is applied, and these objects are not ready.
    Unready(Vec<FailedObject>),
    Ready {
        trackable: bool,
    },
}

impl Verdict {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::Unready(_) | Self::Ready { .. })
    }

    /// Whether this one of the work's objects is applied, whatever became of the others.
    pub fn has_applied(&self, id: ObjectId) -> bool {
        match self {
            Self::Refused(failures) => failures.iter().all(|failure| ObjectId::of(&failure.object) != id),
            _ => self.is_applied(),
        }
    }
}

/// The name of a placement's work with this number. Names are a stored format.
pub fn name(placement: &str, number: u32) -> String {
    match number.checked_sub(1) {
        None => format!("{placement}-work"),
        Some(part) => format!("{placement}-{part}"),
    }
}

/// The inverse of [`name`].
pub fn number(placement: &str, name: &str) -> Option<u32> {
    match name.strip_prefix(placement)?.strip_prefix('-')? {
        "work" => Some(0),
        part => part.parse::<u32>().ok()?.checked_add(1),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SlimSpec<'a> {
    #[serde(borrow)]
    workload: SlimWorkload<'a>,
    delete_option: DeleteOption,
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

/// What it takes for an object to count as ready.
struct Expected {
    rule: Rule,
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
        let manifests: Vec<_> = spec.workload.manifests.into_iter().map(SlimManifest::read).collect();
        let has_delete_order = object.annotation(work::DELETE_ORDER_ANNOTATION).is_some();
        let rendering =
            object.annotation(RENDERING_ANNOTATION).and_then(|json| serde_json::from_str(json).ok());
        Ok(Self {
            rendering: rendering.filter(|rendering: &Rendering| {
                rendering.generation == object.generation() && !has_delete_order
            }),
            has_delete_order,
            orphans: spec.delete_option.propagation_policy == PropagationPolicy::Orphan,
            was_reported: !status.conditions.is_empty(),
            objects: manifests.iter().map(|(object, _)| ObjectId::of(object)).collect(),
            verdict: judge(&manifests, &status, object.generation()),
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        object.label(BINDING_LABEL).map(Key::named)
    }
}

fn judge(manifests: &[(ObjectRef, Expected)], status: &ManifestWorkStatus, generation: i64) -> Verdict {
    let Some(applied) = conditions::current(&status.conditions, work::APPLIED, generation) else {
        return Verdict::Unseen;
    };
    let reports: HashMap<_, &ManifestStatus> = status
        .resource_status
        .manifests
        .iter()
        .map(|report| (identity(&report.resource_meta), report))
        .collect();
    let lacking = |object: &ObjectRef, type_| {
        conditions::find(&reports.get(&object.identity())?.conditions, type_)
            .filter(|condition| !condition.is_true())
    };
    // The time is the agent's, so that the same report always gives the same entry.
    let entry = |object: &ObjectRef, type_, reason, message: &str| FailedObject {
        object: object.clone(),
        condition: Condition {
            last_transition_time: applied.last_transition_time.clone(),
            ..Condition::new(type_, false, reason, message)
        },
    };

    if !applied.is_true() {
        let refused = |object, message| entry(object, work::APPLIED, "ManifestApplyFailed", message);
        let named = manifests
            .iter()
            .filter_map(|(object, _)| Some(refused(object, &lacking(object, work::APPLIED)?.message)));
        let mut failures: Vec<_> = named.collect();
        if failures.is_empty() {
            failures.extend(manifests.iter().map(|(object, _)| refused(object, &applied.message)));
        }
        return Verdict::Refused(failures);
    }
    let unready = manifests.iter().filter_map(|(object, Expected { rule, stamp })| {
        let feedback =
            reports.get(&object.identity()).map_or(&[][..], |report| &report.status_feedback.values);
        let why = lacking(object, work::AVAILABLE)
            .map(|_| "it does not exist")
            .or_else(|| rule.why_unready(feedback))
            .or_else(|| {
                let is_stale = stamp.is_some() && stamp.as_deref() != readiness::stamp_in(feedback);
                is_stale.then_some("the agent has not reported on this version yet")
            })?;
        Some(entry(object, work::AVAILABLE, "ManifestNotAvailableYet", why))
    });
    let unready: Vec<_> = unready.collect();
    let exists =
        conditions::current(&status.conditions, work::AVAILABLE, generation).is_some_and(Condition::is_true);
    if exists && unready.is_empty() {
        Verdict::Ready { trackable: manifests.iter().all(|(_, expected)| expected.rule != Rule::Untrackable) }
    } else {
        Verdict::Unready(unready)
    }
}

fn identity(meta: &ResourceMeta) -> (&str, &str, &str, &str) {
    (&meta.group, &meta.kind, &meta.namespace, &meta.name)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::readiness::tests::feedback;

    fn condition(type_: &str, holds: bool, generation: i64) -> Value {
        json!(Condition::new(type_, holds, "", "quota exceeded").at_generation(generation))
    }

    /// Reads a work at generation 2 that holds one object of the group apps.
    fn read(kind: &str, conditions: &[Value], report: Value) -> Work {
        let rendering = r#"{"binding":"u","snapshot":"p-0-snapshot","force":true,"works":1,"content":"c","generation":1}"#;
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
        assert_eq!([0, 1, 2].map(|n| name("p", n)), ["p-work", "p-0", "p-1"]);
        assert_eq!(["p-work", "p-1", "q-1"].map(|work| number("p", work)), [Some(0), Some(2), None]);
        let stored = r#"{"binding":"u","snapshot":"p-0-snapshot","force":true,"works":1,"content":"c","generation":1}"#;
        assert_eq!(
            serde_json::to_string(&serde_json::from_str::<Rendering>(stored).unwrap()).unwrap(),
            stored
        );
    }
}
