//! The records of what each work has applied. Their names and annotations are a stored format.

use std::collections::BTreeMap;
use std::sync::Arc;

use hub_core::api::work::{
    AppliedManifestWork, AppliedManifestWorkSpec, AppliedManifestWorkStatus, AppliedResource, BINDING_LABEL,
    ResourceIdentifier,
};
use hub_core::conditions::Stamp;
use hub_core::{Cache, Cached, Collection, Key, Meta, Object, Record, Refusal, Result, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Value, json};

use super::recovery::{Mark, placement_of};
use super::{takeover, write};

/// The work's UID and the generation that was last applied, as `uid/generation`.
const LINEAGE_ANNOTATION: &str = "fleethub.dev/applied-work";
/// The [`Mark`] of the work that was last applied, as JSON.
const MARK_ANNOTATION: &str = "fleethub.dev/applied-mark";
/// Since when the hub has not had the work.
const ORPHANED_ANNOTATION: &str = "fleethub.dev/orphaned-since";
/// The digests of the manifests that were last applied, with spaces between.
const DIGESTS_ANNOTATION: &str = "fleethub.dev/applied-manifests";
/// Present if deleting the work would delete all its objects. No other record is ever evicted.
const EVICTABLE_ANNOTATION: &str = "fleethub.dev/evictable";
/// A stock agent puts this on its records.
const STOCK_FINALIZER: &str = "cluster.open-cluster-management.io/applied-manifest-work-cleanup";

#[derive(PartialEq)]
pub struct StoredRecord {
    spec: AppliedManifestWorkSpec,
    status: AppliedManifestWorkStatus,
    lineage: Option<String>,
    digests: String,
    binding: Option<String>,
    is_orphaned: bool,
    is_foreign: bool,
    pub is_evictable: bool,
    /// None if another agent may have applied something since.
    pub mark: Option<Mark>,
    /// See [`placement_of`].
    pub placement: String,
}

impl StoredRecord {
    pub fn objects(&self) -> impl Iterator<Item = &ResourceIdentifier> {
        self.status.applied_resources.iter().map(|entry| &entry.id)
    }

    pub fn digests(&self) -> Vec<Box<str>> {
        self.digests.split_whitespace().map(Box::from).collect()
    }

    pub fn eviction_start(&self) -> Option<Timestamp> {
        self.status.eviction_start_time.as_ref()?.time()
    }
}

impl Record for StoredRecord {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (Option<_>, _) = object.spec_and_status()?;
        let lineage = object.annotation(LINEAGE_ANNOTATION).map(str::to_owned);
        let is_foreign = lineage.is_none() || !takeover::authors(object).0.is_empty();
        let spec: AppliedManifestWorkSpec = spec.unwrap_or_default();
        Ok(Self {
            mark: object
                .annotation(MARK_ANNOTATION)
                .filter(|_| !is_foreign)
                .and_then(|json| serde_json::from_str(json).ok()),
            placement: placement_of(object.metadata.labels.as_ref(), &spec.manifest_work_name),
            spec,
            status,
            is_foreign,
            lineage,
            digests: object.annotation(DIGESTS_ANNOTATION).unwrap_or_default().to_owned(),
            binding: object.label(BINDING_LABEL).map(str::to_owned),
            is_evictable: object.annotation(EVICTABLE_ANNOTATION).is_some(),
            is_orphaned: object.annotation(ORPHANED_ANNOTATION).is_some(),
        })
    }
}

/// One work's record while a reconcile changes it.
pub struct OpenRecord {
    pub meta: Meta,
    pub entries: Vec<AppliedResource>,
    pub digests: Vec<Box<str>>,
    /// Whether another agent has written `entries`.
    pub is_foreign: bool,
    /// Kept only while an eviction is under way.
    pub eviction_start: Option<Stamp>,
    stored: AppliedManifestWorkStatus,
}

impl OpenRecord {
    fn new(cached: &Cached<StoredRecord>) -> Result<Self> {
        let record @ StoredRecord { status, is_foreign, .. } = cached.record()?;
        Ok(Self {
            meta: cached.meta.clone(),
            entries: status.applied_resources.clone(),
            digests: record.digests(),
            is_foreign: *is_foreign,
            eviction_start: None,
            stored: status.clone(),
        })
    }

    pub fn has_created(&self, id: &ResourceIdentifier) -> bool {
        self.entries.iter().any(|entry| entry.id == *id && !entry.uid.is_empty())
    }

    /// Lists an object. An empty `uid` says that it is about to be created.
    pub fn note(&mut self, id: ResourceIdentifier, version: &str, uid: &str) {
        self.entries.retain(|entry| entry.id != id);
        self.entries.push(AppliedResource { id, version: version.to_owned(), uid: uid.to_owned() });
    }
}

pub struct Ledger {
    pub records: Cache<StoredRecord>,
    pub hub_hash: String,
    pub agent: String,
}

impl Ledger {
    /// A key without a namespace is no work's, but already a record's.
    fn key(&self, work: &Key) -> Key {
        work.namespace
            .as_ref()
            .map_or_else(|| work.clone(), |_| Key::named(&format!("{}-{}", self.hub_hash, work.name)))
    }

    /// Whether this agent looks after the record: it is for this hub, or the agent kept it for an earlier one.
    pub fn is_ours(&self, record: &StoredRecord) -> bool {
        record.spec.hub_hash == self.hub_hash || record.spec.agent_id == self.agent
    }

    /// The name of the record's work, if that is one of this hub.
    pub fn work_of<'r>(&self, record: &'r StoredRecord) -> Option<&'r str> {
        (record.spec.hub_hash == self.hub_hash).then_some(&record.spec.manifest_work_name)
    }

    pub fn find(&self, work: &Key) -> Option<Arc<Cached<StoredRecord>>> {
        self.records.get(&self.key(work))
    }

    /// The work's record as the member has it now, if it has one.
    pub async fn read(&self, work: &Key) -> Result<Option<OpenRecord>> {
        self.records.refresh(&self.key(work)).await?.as_ref().map(OpenRecord::new).transpose()
    }

    /// The work's record, created with the work's labels if need be.
    pub async fn open(
        &self,
        work: &Meta,
        mark: &Mark,
        labels: &Option<BTreeMap<String, String>>,
        is_evictable: bool,
    ) -> Result<OpenRecord> {
        if let Some(cached) = self.find(&work.key) {
            return OpenRecord::new(&cached);
        }
        let spec = AppliedManifestWorkSpec {
            hub_hash: self.hub_hash.clone(),
            manifest_work_name: work.key.name.to_string(),
            agent_id: self.agent.clone(),
        };
        let mut record = AppliedManifestWork::new(&self.key(&work.key).name, spec);
        let evictable = is_evictable.then(|| (EVICTABLE_ANNOTATION.to_owned(), "true".to_owned()));
        record.metadata.annotations = Some(
            [
                (LINEAGE_ANNOTATION.to_owned(), lineage(work)),
                (MARK_ANNOTATION.to_owned(), json!(mark).to_string()),
            ]
            .into_iter()
            .chain(evictable)
            .collect(),
        );
        record.metadata.labels.clone_from(labels);
        Ok(OpenRecord {
            meta: self.records.create(None, &record).await?,
            entries: Vec::new(),
            digests: Vec::new(),
            is_foreign: false,
            eviction_start: None,
            stored: Default::default(),
        })
    }

    /// Notes which manifests are applied, so that after a restart they are not taken for new ones.
    pub async fn remember(&self, record: &mut OpenRecord, digests: Vec<Box<str>>) -> Result<()> {
        if digests != record.digests {
            record.meta = self.annotate(&record.meta, json!({DIGESTS_ANNOTATION: digests.join(" ")})).await?;
            record.digests = digests;
        }
        Ok(())
    }

    async fn annotate(&self, record: &Meta, annotations: Value) -> Result<Meta> {
        self.records.merge(record, json!({"metadata": {"annotations": annotations}})).await
    }

    /// Marks a record that was another agent's as this one's. What that agent applied meanwhile is not known.
    pub async fn sign(&self, record: &mut OpenRecord, work: &Meta) -> Result<()> {
        let Some(live) = self.records.live().get(&record.meta.key).await? else { return Ok(()) };
        let lineage = live.annotation(LINEAGE_ANNOTATION).map_or_else(|| lineage(work), str::to_owned);
        let annotations =
            json!({LINEAGE_ANNOTATION: lineage, DIGESTS_ANNOTATION: null, MARK_ANNOTATION: null});
        let metadata = json!({"annotations": annotations, "managedFields": takeover::authors(&live).1});
        record.meta = self.records.merge(&record.meta, json!({"metadata": metadata})).await?;
        (record.is_foreign, record.digests) = (false, Vec::new());
        Ok(())
    }

    pub async fn spare_from_eviction(&self, record: &Meta) -> Result<()> {
        self.annotate(record, json!({EVICTABLE_ANNOTATION: null})).await.map(drop)
    }

    pub async fn save(&self, record: &mut OpenRecord) -> Result<()> {
        record.entries.sort_by(|a, b| a.id.cmp(&b.id));
        let status = AppliedManifestWorkStatus {
            applied_resources: record.entries.clone(),
            eviction_start_time: record.eviction_start.clone(),
        };
        record.meta = self.records.update_status(&record.meta, &record.stored, &status).await?;
        record.stored = status;
        Ok(())
    }

    /// Whether `work` is the one that the record was kept for, at the same generation or a later one, with no restore
    /// between. Only then is a missing manifest an order to delete.
    pub fn continues(&self, work: &Meta, mark: &Mark) -> bool {
        let cached = self.find(&work.key);
        cached.as_ref().and_then(|cached| cached.record().ok()).is_none_or(|stored| {
            stored.lineage.as_ref().is_none_or(|lineage| follows(lineage, work))
                && mark.shares_era(stored.mark.as_ref())
        })
    }

    /// Marks the record as kept for `work` at its present generation.
    pub async fn bind(
        &self,
        record: &mut OpenRecord,
        work: &Meta,
        mark: &Mark,
        is_evictable: bool,
    ) -> Result<()> {
        let lineage = lineage(work);
        let is_bound = |stored: &StoredRecord| {
            stored.lineage.as_ref() == Some(&lineage)
                && stored.mark.as_ref() == Some(mark)
                && !stored.is_orphaned
                && stored.is_evictable == is_evictable
        };
        if !self.find(&work.key).is_some_and(|cached| cached.record().is_ok_and(is_bound)) {
            let evictable = is_evictable.then_some("true");
            let annotations = json!({
                LINEAGE_ANNOTATION: lineage,
                MARK_ANNOTATION: json!(mark).to_string(),
                ORPHANED_ANNOTATION: null,
                EVICTABLE_ANNOTATION: evictable,
            });
            record.meta = self.annotate(&record.meta, annotations).await?;
        }
        Ok(())
    }

    /// Marks a record whose work has vanished, and says whether that is news.
    pub async fn mark_orphaned(&self, record: &mut OpenRecord) -> Result<bool> {
        if self
            .records
            .get(&record.meta.key)
            .is_some_and(|cached| cached.record().is_ok_and(|stored| stored.is_orphaned))
        {
            return Ok(false);
        }
        record.meta =
            self.annotate(&record.meta, json!({ORPHANED_ANNOTATION: Stamp::from(Timestamp::now())})).await?;
        Ok(true)
    }

    /// Deletes a record. No object may have an owner reference to it any more.
    pub async fn close(&self, record: &Meta) -> Result<()> {
        if record.has_finalizer(STOCK_FINALIZER) {
            self.records.remove_finalizers(record, &[STOCK_FINALIZER]).await?;
        }
        self.records.live().delete_any_version(record).await.map(drop)
    }

    /// The objects that are held by records of vanished works, or of another agent on this member. Records
    /// that this agent kept for an earlier hub hold nothing.
    pub fn held_without_work(
        &self,
        except: &Key,
        has_work: impl Fn(&str) -> bool,
    ) -> Result<Vec<ResourceIdentifier>> {
        let mut held = Vec::new();
        for cached in self.records.all().iter().filter(|cached| cached.meta.key != *except) {
            let StoredRecord { spec, status, .. } = cached.record()?;
            let holds = if spec.hub_hash == self.hub_hash {
                !has_work(&spec.manifest_work_name)
            } else {
                spec.agent_id != self.agent
            };
            if holds {
                held.extend(status.applied_resources.iter().map(|entry| entry.id.clone()));
            }
        }
        Ok(held)
    }

    /// The entry and the digest for an object in another record of this binding, from which it is being handed over.
    pub fn sibling_entry(
        &self,
        binding: &str,
        id: &ResourceIdentifier,
    ) -> Option<(AppliedResource, Option<Box<str>>)> {
        self.records.all().iter().find_map(|cached| {
            let record = cached.record().ok().filter(|record| record.binding.as_deref() == Some(binding))?;
            let entry = record.status.applied_resources.iter().find(|entry| entry.id == *id)?;
            Some((entry.clone(), write::digest_of(id, &record.digests())))
        })
    }

    /// An object's owners, apart from this agent's records.
    pub fn other_owners<'o>(&self, object: &'o Object) -> Vec<&'o OwnerReference> {
        let is_ours = |record: &str| {
            let cached = self.records.get(&Key::named(record));
            record.starts_with(&self.hub_hash)
                || cached.is_some_and(|cached| cached.record().is_ok_and(|record| self.is_ours(record)))
        };
        let owners = object.metadata.owner_references.iter().flatten();
        owners.filter(|owner| owner.kind != "AppliedManifestWork" || !is_ours(&owner.name)).collect()
    }

    /// Removes the owner references to this agent's records that a stock agent has left on an object.
    pub async fn cut_ties(&self, objects: &Collection, object: &Object) -> Result<Option<Object>> {
        let kept = self.other_owners(object);
        if kept.len() == object.metadata.owner_references.as_ref().map_or(0, Vec::len) {
            return Ok(None);
        }
        objects.merge(&object.to_meta(), json!({"metadata": {"ownerReferences": kept}})).await.map(Some)
    }
}

fn lineage(work: &Meta) -> String {
    format!("{}/{}", work.uid, work.generation)
}

fn follows(lineage: &str, work: &Meta) -> bool {
    lineage.split_once('/').is_some_and(|(uid, generation)| {
        uid == &*work.uid && generation.parse().is_ok_and(|generation: i64| generation <= work.generation)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(uid: &str, generation: i64) -> Meta {
        serde_json::from_value::<Object>(json!({"metadata": {"uid": uid, "generation": generation}}))
            .unwrap()
            .to_meta()
    }

    #[test]
    fn only_the_same_work_moving_forward_may_drop_objects() {
        let stored = lineage(&work("a", 5));
        assert_eq!(stored, "a/5");
        assert!(follows(&stored, &work("a", 5)) && follows(&stored, &work("a", 6)));
        assert!(!follows(&stored, &work("a", 4)) && !follows(&stored, &work("b", 6)));
    }
}
