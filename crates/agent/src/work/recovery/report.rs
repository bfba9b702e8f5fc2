//! Tells the hub where the member differs from it, while a recovery lasts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hub_core::api::recovery::{Difference, DifferenceKind, Recovery};
use hub_core::api::work::ResourceIdentifier;
use hub_core::{Change, Key, Next, Reconciler, Result, Runtime};
use serde_json::json;

use super::{History, Mark, no_epoch};
use crate::memo::Memo;
use crate::report::OwnCluster;
use crate::work::ignore::Ignored;
use crate::work::ledger::StoredRecord;
use crate::work::tracker::key_of;
use crate::work::{Applier, StoredWork, manifest, write};

const DIFFERENCES_LISTED: usize = 200;
const OBJECTS_LISTED: usize = 5;

struct Reporter {
    applier: Arc<Applier>,
    membership: Memo,
    /// Whether the watch has shown the cluster's deletion. An empty cache does not say so.
    was_deleted: Arc<AtomicBool>,
}

pub fn start(runtime: &mut Runtime, applier: Arc<Applier>) {
    let (queue, own) = (applier.lookout.reports.clone(), applier.lookout.own.clone());
    let was_deleted = Arc::new(AtomicBool::new(false));
    let noted = was_deleted.clone();
    own.on_change(queue.on(move |queue, change: &Change<OwnCluster>| {
        noted.store(change.new.is_none(), Ordering::Relaxed);
        queue.add(change.key.clone());
    }));
    let weak = Arc::downgrade(&applier);
    let wake = move || {
        let Some(applier) = weak.upgrade() else { return };
        if applier.lookout.known.lock().as_ref().is_some_and(|history| history.recovery.is_some()) {
            applier.lookout.reports.add(Key::named(&applier.cluster));
        }
    };
    let for_records = wake.clone();
    applier.works.on_change(move |_| wake());
    applier.ledger.records.on_change(move |_| for_records());
    let membership =
        Memo::of_membership(&applier.member, &runtime.options.namespace, &applier.ledger.hub_hash);
    runtime.control(queue, &own, Arc::new(Reporter { applier, membership, was_deleted }));
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let (applier, lookout) = (&self.applier, &self.applier.lookout);
        let Some(cached) = lookout.own.get(key) else {
            if self.was_deleted.load(Ordering::Relaxed) {
                self.membership.write(&false).await?;
                applier.note_departure().await?;
            }
            return Ok(Next::Idle);
        };
        let own = cached.record()?;
        let is_member = own.is_accepted && !cached.meta.deleting;
        if self.membership.read().await? != Some(is_member) {
            self.membership.write(&is_member).await?;
        }
        if cached.meta.deleting {
            applier.note_departure().await?;
        }
        if !is_member {
            return Ok(Next::Idle);
        }
        let is_known = |history: &Arc<History>| {
            (&history.cluster_uid, &history.epoch, &history.accepted)
                == (&own.stamps.cluster_uid, &own.stamps.epoch, &own.stamps.accepted)
        };
        let history = match applier.history().await?.filter(is_known) {
            Some(history) => history,
            None => applier.look_out().await?.ok_or_else(no_epoch)?,
        };
        let survey = || {
            history.recovery.clone().map(|recovery| applier.with_differences(recovery, &history)).transpose()
        };
        let is_settled =
            |report: &Option<Recovery>| report.as_ref().is_some_and(|report| report.differing_works == 0);
        let mut report = survey()?;
        // Again afterwards, since the cache may have caught up with the restored hub only meanwhile.
        if !history.is_stamped
            && is_settled(&report)
            && applier.has_all_works().await?
            && is_settled(&survey()?)
        {
            let _turn = lookout.turn.lock().await;
            if applier.history().await?.as_ref() == Some(&history) {
                applier.remember(Some(&history), History::clone(&history).ended()).await?;
                report = None;
            }
        }
        if report != own.status.recovery {
            let mut fields = json!({"recovery": report});
            // A merge patch keeps a list that it does not name.
            if let Some(report) = &report {
                fields["recovery"]["differences"] = json!(report.differences);
            }
            lookout.own.merge_status(&cached.meta, fields).await?;
        }
        Ok(Next::Idle)
    }
}

impl Applier {
    /// Whether the cache has the works as the hub has them now. If not, its next change wakes the report.
    async fn has_all_works(&self) -> Result<bool> {
        let live = self.live_works().await?;
        let is_cached = |live: &hub_core::Object| {
            self.works
                .get(&live.key())
                .is_some_and(|cached| cached.meta.resource_version == live.to_meta().resource_version)
        };
        Ok(live.len() == self.works.all().len() && live.iter().all(is_cached))
    }

    fn with_differences(&self, recovery: Recovery, history: &History) -> Result<Recovery> {
        let (works, records) = (self.works.all(), self.ledger.records.all());
        let recorded = records.iter().filter_map(|record| self.ledger.work_of(record.record().ok()?));
        let names: BTreeSet<&str> = works.iter().map(|work| &*work.meta.key.name).chain(recorded).collect();
        let mut differences = Vec::new();
        for name in names {
            let key = Key::within(&self.cluster, name);
            let (cached, record) = (self.works.get(&key), self.ledger.find(&key));
            let work = cached.as_ref().map(|work| work.record()).transpose()?;
            let record = record.as_ref().map(|record| record.record()).transpose()?;
            let applied = record.and_then(|record| record.mark.as_ref());
            let (kind, placement) = match (work, record) {
                (Some(work), Some(_)) if cached.as_ref().is_some_and(|it| it.meta.deleting) => {
                    (DifferenceKind::Deleted, &work.placement)
                }
                (Some(work), Some(_))
                    if applied.is_some_and(|it| it.digest == history.digest(&work.content)) =>
                {
                    continue;
                }
                (Some(work), Some(_)) if applied.is_none() => (DifferenceKind::Unknown, &work.placement),
                (Some(work), Some(_)) => (DifferenceKind::Changed, &work.placement),
                (Some(work), None) => (DifferenceKind::NotOnMember, &work.placement),
                (None, Some(record)) => (DifferenceKind::NotOnHub, &record.placement),
                (None, None) => continue,
            };
            if history.holds(placement) {
                let (changed, lacking) =
                    self.compare(work.filter(|_| kind != DifferenceKind::Deleted), record);
                let deletes = match work {
                    Some(work) => {
                        Mark { era: history.era.clone(), ..Mark::default() }.shares_era(applied)
                            && !work.orphans_everything()
                    }
                    None => self.evict_after.is_some() && record.is_some_and(|record| record.is_evictable),
                };
                let (affected, only_on_member) = match deletes {
                    true => (listed(lacking.iter().chain(&changed)), Vec::new()),
                    false => (listed(changed.iter()), listed(lacking.iter())),
                };
                differences.push(Difference {
                    work: name.to_owned(),
                    placement: placement.clone(),
                    kind,
                    affected,
                    only_on_member,
                });
            }
        }
        let differing_works = differences.len().try_into().unwrap_or(i64::MAX);
        differences.truncate(DIFFERENCES_LISTED);
        Ok(Recovery { differing_works, differences, ..recovery })
    }

    /// The objects that the work has otherwise than they were applied, and those that it lacks.
    fn compare(
        &self,
        work: Option<&StoredWork>,
        record: Option<&StoredRecord>,
    ) -> (Vec<ResourceIdentifier>, Vec<ResourceIdentifier>) {
        let spec = work.and_then(|work| work.spec().ok());
        let manifests =
            spec.map(|spec| manifest::read_all(&spec, &self.discovery.catalog())).unwrap_or_default();
        let (digests, salt) = (
            record.map(StoredRecord::digests).unwrap_or_default(),
            work.and_then(|work| work.salt.as_deref()),
        );
        let changed = manifests.iter().filter(|manifest| {
            let digest = manifest
                .task
                .as_ref()
                .ok()
                .and_then(|task| write::digest(&manifest.id(), task, &Ignored::default(), salt));
            digest.is_none_or(|digest| !digests.contains(&digest))
        });
        let changed: Vec<_> = changed.map(manifest::Manifest::id).collect();
        let lacking = record
            .into_iter()
            .flat_map(StoredRecord::objects)
            .filter(|id| !manifests.iter().any(|manifest| manifest.may_be(id)));
        (changed, lacking.cloned().collect())
    }
}

fn listed<'a>(objects: impl Iterator<Item = &'a ResourceIdentifier>) -> Vec<String> {
    objects.take(OBJECTS_LISTED).map(|id| format!("{} {}", id.resource, key_of(id))).collect()
}
