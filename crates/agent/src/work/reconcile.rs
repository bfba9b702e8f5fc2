use std::collections::HashSet;
use std::time::Instant;

use hub_core::api::work::{APPLIED, AppliedResource, CLEANUP_FINALIZER, ManifestWorkSpec};
use hub_core::conditions::{self, Condition};
use hub_core::{Error, Key, Meta, Next, Reconciler, Refusal, Result, Timestamp};

use super::apply::{Look, Memory, Outcome};
use super::ledger::OpenRecord;
use super::manifest::{self, Manifest};
use super::status::{self, Report};
use super::{Applier, StoredWork};

impl Reconciler for Applier {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let remembered = self.memories.lock().remove(key);
        let Some(work) = self.works.get(key) else {
            self.tracker.untrack(key, &HashSet::new());
            return self.report_vanished(key).await.map(|()| Next::Idle);
        };
        if work.meta.deleting {
            return self.clean_up(&work.meta, work.record()?).await.map(|()| Next::Idle);
        }
        let mut memory = remembered.unwrap_or_default();
        let result = self.sync(&work.meta, work.record()?, &mut memory).await;
        self.memories.lock().insert(key.clone(), memory);
        result
    }
}

impl Applier {
    async fn sync(&self, work: &Meta, stored: &StoredWork, memory: &mut Memory) -> Result<Next> {
        // First, or deleting the work could go unnoticed and leave its objects behind.
        let work = self.works.add_finalizers(work, &[CLEANUP_FINALIZER]).await?;
        let spec = match stored.spec().and_then(served) {
            Ok(spec) => spec,
            Err(refusal) => {
                self.tracker.untrack(&work.key, &HashSet::new());
                memory.clear();
                let status =
                    status::refused(&refusal.message, &stored.status, work.generation, Timestamp::now());
                return self.works.update_status(&work, &stored.status, &status).await.map(|_| Next::Idle);
            }
        };
        let mut manifests = manifest::read_all(&spec, &self.discovery.catalog());
        if manifests.iter().any(|manifest| manifest.task.is_err()) {
            manifests = manifest::read_all(&spec, &*self.discovery.refresh().await?);
        }
        let is_dropped =
            |entry: &AppliedResource| !manifests.iter().any(|manifest| manifest.may_be(&entry.id));
        let mut record = self.open_record(&work, !memory.is_empty(), is_dropped).await?;

        let was_applied = conditions::current(&stored.status.conditions, APPLIED, work.generation)
            .is_some_and(Condition::is_true);
        let outcomes = self.apply_all(&work.key, &manifests, was_applied, &mut record, memory).await?;
        // A failure to prune must not hide what was applied.
        let pruned = self.let_go(&work, Some(&spec), &mut record, is_dropped).await;
        let named: HashSet<_> = manifests.iter().map(Manifest::id).collect();
        memory.retain(|id, _| named.contains(id));
        self.tracker.untrack(
            &work.key,
            &named.into_iter().chain(record.entries.iter().map(|entry| entry.id.clone())).collect(),
        );

        let reports = manifests.iter().zip(&outcomes).map(|(manifest, outcome)| Report {
            meta: &manifest.meta,
            outcome,
            has_feedback_rules: manifest.task.as_ref().is_ok_and(|task| !task.feedback.is_empty()),
        });
        let status =
            status::applied(&reports.collect::<Vec<_>>(), &stored.status, work.generation, Timestamp::now());
        self.works.update_status(&work, &stored.status, &status).await?;
        if let Some(why) = outcomes.iter().find_map(|outcome| outcome.failure.as_ref()) {
            if status != stored.status {
                tracing::warn!(work = %work.key, why, "a manifest was refused");
            }
            return Err(Error::NotYet("a manifest was refused".to_owned()));
        }
        pruned?;
        let due = outcomes.iter().filter_map(|outcome| outcome.retry_at).min();
        Ok(due.map(|due| due.saturating_duration_since(Instant::now())).into())
    }

    async fn open_record(
        &self,
        work: &Meta,
        had_one: bool,
        is_dropped: impl Fn(&AppliedResource) -> bool,
    ) -> Result<OpenRecord> {
        // A cache that is out of date looks just like a hub that was set back.
        if !self.ledger.continues(work) {
            self.works.confirm(work).await?;
        }
        let lost = had_one && self.ledger.find(&work.key).is_none();
        let mut record = self.ledger.open(work).await?;
        if record.meta.deleting {
            self.abandon(work, &mut record).await?;
            return Err(Error::NotYet("the work's record is being deleted".to_owned()));
        }
        if lost {
            self.warn(
                &record.meta,
                "RecordLost",
                "the record had vanished and is made anew; no object was deleted",
            );
        }
        if !self.ledger.continues(work) && record.entries.iter().any(&is_dropped) {
            let note = "the work was replaced or set back on the hub; the objects that it no longer lists stay, unmanaged";
            self.warn(&record.meta, "ObjectsLeftBehind", note);
            self.let_go(work, None, &mut record, is_dropped).await?;
        }
        self.ledger.bind(&mut record, work).await?;
        Ok(record)
    }

    /// An object is on the record before it is created, so that no crash can leave one that nothing knows of.
    async fn apply_all(
        &self,
        work: &Key,
        manifests: &[Manifest],
        was_applied: bool,
        record: &mut OpenRecord,
        memory: &mut Memory,
    ) -> Result<Vec<Outcome>> {
        let mut looks = Vec::new();
        for manifest in manifests {
            let look = match &manifest.task {
                Ok(task) => self.look(work, &manifest.id(), task, memory).await?,
                Err(_) => Look::Settled(Outcome::default()),
            };
            if look.is_missing() && !manifest.is_read_only() {
                record.note(manifest.id(), &manifest.meta.version, "");
            }
            looks.push(look);
        }
        self.ledger.save(record).await?;

        let mut outcomes = Vec::new();
        for (manifest, look) in manifests.iter().zip(looks) {
            let outcome = match (&manifest.task, look) {
                (Ok(task), look) => self.apply(&manifest.id(), task, look, was_applied, memory).await?,
                (Err(why), _) => Outcome { failure: Some(why.clone()), ..Outcome::default() },
            };
            if let Some(uid) =
                outcome.uid.as_ref().filter(|_| !manifest.is_read_only() && outcome.failure.is_none())
            {
                record.note(manifest.id(), &manifest.meta.version, uid);
            }
            outcomes.push(outcome);
        }
        self.ledger.save(record).await?;
        Ok(outcomes)
    }

    async fn clean_up(&self, work: &Meta, stored: &StoredWork) -> Result<()> {
        if !work.has_finalizer(CLEANUP_FINALIZER) {
            return Ok(());
        }
        // The record of a work that is swept away stays, so that no other work deletes a Namespace around its
        // objects.
        if let Some(mut record) = self.ledger.read(&work.key).await?.filter(|_| !stored.is_swept_away) {
            let spec = stored.spec()?;
            // Deleting a work that never ran here is no order about what an earlier one of its name applied.
            let spec = Some(&spec).filter(|_| self.ledger.continues(work));
            let settled = self.let_go(work, spec, &mut record, |_| true).await;
            if !matches!(settled, Ok(true)) {
                let why = match (&settled, record.entries.first()) {
                    (Err(error), _) if error.is_race() => return settled.map(drop),
                    (Err(error), _) => error.to_string(),
                    (_, first) => {
                        format!("waiting for {} to go", first.map_or("objects", |entry| &entry.id.name))
                    }
                };
                let status = status::deleting(&why, &stored.status, work.generation, Timestamp::now());
                self.works.update_status(work, &stored.status, &status).await?;
                return Err(settled.err().unwrap_or(Error::NotYet(why)));
            }
            self.ledger.close(&record.meta).await?;
        }
        self.works.remove_finalizers(work, &[CLEANUP_FINALIZER]).await
    }

    /// A work that is simply not there, as after a hub is restored, is no order to delete anything.
    async fn report_vanished(&self, work: &Key) -> Result<()> {
        let Some(record) = self.ledger.find(work) else { return Ok(()) };
        if record.meta.deleting {
            let Some(mut open) = self.ledger.read(work).await? else { return Ok(()) };
            return self.abandon(&Meta { key: work.clone(), ..record.meta.clone() }, &mut open).await;
        }
        // The agent's own deletion of a record may not have reached the cache yet.
        if self.ledger.read(work).await?.is_some()
            && self.works.refresh(work).await?.is_none()
            && self.ledger.mark_orphaned(&record).await?
        {
            self.warn(
                &record.meta,
                "WorkVanished",
                "the hub no longer has this work; its objects stay, unmanaged",
            );
        }
        Ok(())
    }

    /// Lets a record that someone else has deleted go, without its objects.
    async fn abandon(&self, work: &Meta, record: &mut OpenRecord) -> Result<()> {
        self.let_go(work, None, record, |_| true).await?;
        self.ledger.close(&record.meta).await
    }

    pub fn warn(&self, record: &Meta, reason: &'static str, note: &str) {
        tracing::warn!(record = %record.key, reason, note);
        self.events.warning(self.ledger.records.live().kind(), record, &Refusal::new(reason, note));
    }
}

fn served(spec: ManifestWorkSpec) -> Result<ManifestWorkSpec, Refusal> {
    match &manifest::unserved_fields(&spec)[..] {
        [] => Ok(spec),
        fields => Err(Refusal::new(
            "UnsupportedField",
            format!("this version of the agent does not support {}", fields.join(", ")),
        )),
    }
}
