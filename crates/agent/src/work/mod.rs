//! Applies ManifestWorks, and keeps them applied.
//!
//! Each work has a record on the member, an AppliedManifestWork, and the agent deletes only what a record
//! lists. Objects get no owner reference to it: the garbage collector would then delete them whenever a
//! record vanished, as all do when the agent's CRDs are uninstalled.

mod apply;
mod compare;
mod executor;
mod feedback;
mod ignore;
mod jsonpath;
mod ledger;
mod manifest;
mod orphans;
mod outbox;
mod outcome;
mod ownership;
mod patience;
mod policy;
mod reconcile;
mod recovery;
mod remove;
mod rules;
mod status;
mod takeover;
mod tracker;
mod update;
mod write;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use hub_core::api::work::{
    CLEANUP_FINALIZER, DELETE_ORDER_ANNOTATION, ManifestWork, ManifestWorkSpec, ManifestWorkStatus,
    PropagationPolicy, RENDERING_ANNOTATION,
};
use hub_core::{
    Cache, Change, Client, Discovery, Events, Key, Object, Record, Refusal, Runtime, Scope, hash,
};
use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Flags;
use crate::expression::Evaluator;
use crate::identity::Credentials;
use crate::memo::Memo;
use crate::report::OwnCluster;
use apply::Memory;
use ledger::Ledger;
pub use ledger::StoredRecord;
use outbox::Outbox;
use patience::Patience;
use recovery::Lookout;
pub use recovery::Stamps;
use tracker::Tracker;

/// A work, with its spec as text, which takes a fraction of the memory.
#[derive(PartialEq)]
struct StoredWork {
    generation: i64,
    labels: Option<BTreeMap<String, String>>,
    spec: Box<str>,
    /// The hash of the spec as it is understood, which a new default in the CRD does not change.
    content: String,
    /// In seconds since 1970.
    created: i64,
    /// See [`recovery::placement_of`].
    placement: String,
    status: ManifestWorkStatus,
    /// A placement's work that someone other than workgen is deleting.
    is_swept_away: bool,
    /// For a placement's work: the UID of its binding, which nothing on the member knows.
    salt: Option<Box<str>>,
}

impl Record for StoredWork {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (Option<&RawValue>, _) = object.spec_and_status()?;
        // The deletion itself counts as a generation.
        let ordered_at = object.annotation(DELETE_ORDER_ANNOTATION).and_then(|at| at.parse::<i64>().ok());
        let is_ordered = ordered_at >= Some(object.generation() - 1);
        let is_swept_away =
            object.is_deleting() && object.annotation(RENDERING_ANNOTATION).is_some() && !is_ordered;
        let rendering =
            object.annotation(RENDERING_ANNOTATION).and_then(|json| serde_json::from_str::<Value>(json).ok());
        let spec = spec.map_or("{}", RawValue::get);
        let understood = serde_json::from_str::<ManifestWorkSpec>(spec);
        Ok(Self {
            content: understood.map_or_else(|_| hash::of_json(&spec), |spec| hash::of_json(&spec)),
            created: object.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            placement: recovery::placement_of(object.metadata.labels.as_ref(), object.name()),
            salt: rendering.and_then(|rendering| rendering["binding"].as_str().map(Box::from)),
            generation: object.generation(),
            labels: object.metadata.labels.clone(),
            spec: spec.into(),
            status,
            is_swept_away,
        })
    }
}

impl StoredWork {
    /// The agent's own reports must not wake it, or a refusal whose text varies would never rest.
    fn reasons_to_apply(&self) -> (i64, &str, bool, bool) {
        (self.generation, &self.content, self.is_swept_away, self.status.conditions.is_empty())
    }

    fn orphans_everything(&self) -> bool {
        self.spec().is_ok_and(|spec| {
            spec.delete_option.is_some_and(|option| option.propagation_policy == PropagationPolicy::Orphan)
        })
    }

    fn spec(&self) -> Result<ManifestWorkSpec, Refusal> {
        let mut spec: ManifestWorkSpec = serde_json::from_str(&self.spec)
            .map_err(|error| Refusal::new("Unreadable", format!("the spec cannot be read: {error}")))?;
        // What only compares deletes nothing either.
        if self.is_swept_away || spec.apply_policy.as_ref().is_some_and(|policy| policy.report_diff) {
            spec.delete_option.get_or_insert_default().propagation_policy = PropagationPolicy::Orphan;
        }
        Ok(spec)
    }
}

/// What is kept of a work from one pass to the next.
#[derive(Default)]
struct Recollection {
    uid: Box<str>,
    objects: Memory,
    patience: Patience,
}

struct Applier {
    member: Client,
    discovery: Arc<Discovery>,
    events: Events,
    works: Cache<StoredWork>,
    ledger: Ledger,
    lookout: Lookout,
    tracker: Tracker,
    outbox: Arc<Outbox>,
    evaluator: Evaluator,
    cluster: String,
    raw_feedback: bool,
    evict_after: Option<Duration>,
    /// By work, with its UID. A reconcile takes its work's out, and puts it back.
    memories: Mutex<HashMap<Key, Recollection>>,
}

impl Applier {
    /// The metadata of the member's works, as the hub has them now.
    async fn live_works(&self) -> hub_core::Result<Vec<Object>> {
        self.works.live().clone().metadata_only().list(&Scope::namespace(&self.cluster)).await
    }
}

pub fn setup(
    runtime: &mut Runtime,
    hub: &Client,
    flags: &Flags,
    credentials: &Credentials,
    records: Cache<StoredRecord>,
    own: Cache<OwnCluster>,
) {
    let (queue, cluster) = (runtime.queue("work"), &flags.cluster_name);
    let works = runtime.watch_elsewhere(hub.of::<ManifestWork>(), Scope::namespace(cluster));
    let suspects: Arc<Mutex<HashSet<Key>>> = Arc::default();
    let (for_works, for_records) = (suspects.clone(), suspects.clone());
    works.on_change(queue.on(move |queue, change: &Change<StoredWork>| {
        match change.new {
            Some(_) => for_works.lock().insert(change.key.clone()),
            None => for_works.lock().remove(&change.key),
        };
        if change.affects(StoredWork::reasons_to_apply) {
            queue.add_afresh(change.key.clone());
        } else if change.sides().any(|work| !work.meta.has_finalizer(CLEANUP_FINALIZER)) {
            queue.add(change.key.clone());
        }
    }));
    let ledger = Ledger { records, hub_hash: credentials.hub.hash(), agent: credentials.agent.clone() };
    let (prefix, namespace) = (format!("{}-", ledger.hub_hash), cluster.clone());
    ledger.records.on_change(queue.on(move |queue, change: &Change<StoredRecord>| {
        // A record that was kept for another hub has no work, and so stands for itself.
        let work = change.key.name.strip_prefix(&prefix).map(|work| Key::within(&namespace, work));
        for_records.lock().extend(work.clone().filter(|_| change.new.is_some()));
        queue.add(work.unwrap_or_else(|| change.key.clone()));
    }));
    // These came before the listeners.
    suspects.lock().extend(works.all().iter().map(|work| work.meta.key.clone()));
    let lookout = Lookout {
        own,
        suspects,
        memo: Memo::new(&runtime.client, &runtime.options.namespace, "history", &ledger.hub_hash),
        works: queue.clone(),
        reports: runtime.queue("recovery"),
        known: Mutex::default(),
        turn: Default::default(),
    };
    let applier = Applier {
        lookout,
        member: runtime.client.clone(),
        discovery: runtime.discovery.clone(),
        events: runtime.events.clone(),
        works: works.clone(),
        ledger,
        outbox: Outbox::start(runtime, &works),
        evaluator: Evaluator::default(),
        cluster: cluster.clone(),
        raw_feedback: flags.raw_feedback,
        evict_after: flags.evict_orphans_after,
        tracker: Tracker::new(runtime.client.clone(), queue.clone()),
        memories: Mutex::default(),
    };
    let applier = Arc::new(applier);
    recovery::start(runtime, applier.clone());
    runtime.control(queue, &works, applier);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_hash_of_a_work_is_pinned_and_ignores_defaults() {
        let content = |spec: Value| {
            let work = json!({"metadata": {"name": "w"}, "spec": spec}).to_string();
            StoredWork::read(&serde_json::from_str(&work).unwrap()).unwrap().content
        };
        let workload =
            json!({"manifests": [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}]});
        let configs = json!([{"resourceIdentifier": {"resource": "namespaces", "name": "a"},
            "updateStrategy": {"type": "ServerSideApply", "serverSideApply": {"force": true}},
            "feedbackRules": [{"type": "WellKnownStatus"}]}]);
        let spec = |option: Value| json!({"workload": workload, "manifestConfigs": configs, "deleteOption": option, "applyPolicy": {}});
        assert_eq!(content(spec(json!({}))), content(spec(json!({"propagationPolicy": "Foreground"}))));
        assert_eq!(
            content(spec(json!({}))),
            "f410ac3ad2e52396324e77d107da34d82df543cca5fd185994cfa9c7baf9d748"
        );
    }

    #[test]
    fn an_edit_or_a_wiped_status_is_a_reason_to_apply_and_a_new_report_is_not() {
        let work = |generation: i64, messages: &[&str]| {
            let refused = |message| json!({"type": "Applied", "status": "False", "reason": "Refused", "message": message, "lastTransitionTime": "2026-01-01T00:00:00Z"});
            let status = json!({"conditions": messages.iter().map(refused).collect::<Vec<_>>()});
            let work = json!({"metadata": {"name": "w", "generation": generation}, "status": status});
            StoredWork::read(&serde_json::from_str(&work.to_string()).unwrap()).unwrap()
        };
        let reported = work(1, &["request 17 was denied"]);
        assert_eq!(reported.reasons_to_apply(), work(1, &["request 18 was denied"]).reasons_to_apply());
        assert_ne!(reported.reasons_to_apply(), work(2, &["request 17 was denied"]).reasons_to_apply());
        assert_ne!(reported.reasons_to_apply(), work(1, &[]).reasons_to_apply());
    }
}
