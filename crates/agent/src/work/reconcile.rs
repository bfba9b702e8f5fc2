use std::collections::HashSet;
use std::time::Instant;

use hub_core::api::work::{
    APPLIED, AppliedResource, BINDING_LABEL, CLEANUP_FINALIZER, COMPLETE, ManifestWorkSpec,
    PropagationPolicy, ResourceIdentifier,
};
use hub_core::conditions::{self, Condition};
use hub_core::{Error, Key, Meta, Next, Reconciler, Refusal, Result, Timestamp};

use super::apply::{Look, Memory};
use super::ledger::OpenRecord;
use super::manifest::{self, Manifest, Task};
use super::outcome::{Outcome, Past, Presence, completion_in};
use super::recovery::Mark;
use super::remove::Order;
use super::status::{self, Finding};
use super::{Applier, Recollection, StoredWork, policy, write};

impl Reconciler for Applier {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let remembered = self.memories.lock().remove(key);
        let Some(work) = self.works.get(key) else { return self.tend_orphan(key).await };
        if work.meta.deleting {
            return self.clean_up(&work.meta, work.record()?).await.map(|()| Next::Idle);
        }
        let mut known = remembered.filter(|known| known.uid == work.meta.uid).unwrap_or_default();
        let result = self.sync(&work.meta, work.record()?, &mut known).await;
        self.memories.lock().insert(key.clone(), Recollection { uid: work.meta.uid.clone(), ..known });
        result
    }
}

impl Applier {
    async fn sync(&self, work: &Meta, stored: &StoredWork, known: &mut Recollection) -> Result<Next> {
        let Recollection { objects: memory, patience, .. } = known;
        // First, or deleting the work could go unnoticed and leave its objects behind.
        let work = self.works.add_finalizers(work, &[CLEANUP_FINALIZER]).await?;
        let spec = match stored.spec() {
            Ok(spec) if !stored.is_edited_after_completion() => spec,
            unusable => {
                self.tracker.untrack(&work.key, &HashSet::new());
                memory.clear();
                if let Err(refusal) = unusable {
                    self.outbox.send(&work, Finding::Refused(refusal.message));
                }
                return Ok(Next::Idle);
            }
        };
        let Some(mark) = self.admit(&work, stored).await? else {
            self.tracker.untrack(&work.key, &HashSet::new());
            memory.clear();
            self.outbox.send(&work, Finding::Held);
            return Ok(Next::Idle);
        };
        let mut manifests = manifest::read_all(&spec, &self.discovery.catalog());
        if manifests.iter().any(|manifest| manifest.task.is_err()) {
            manifests = manifest::read_all(&spec, &*self.discovery.refresh().await?);
        }
        let is_dropped =
            |entry: &AppliedResource| !manifests.iter().any(|manifest| manifest.may_be(&entry.id));
        let mut record =
            self.open_record(&work, &mark, stored, &spec, !memory.is_empty(), is_dropped).await?;

        let outcomes = self.apply_all(&work.key, stored, &manifests, &mut record, memory).await?;
        // A failure to prune must not hide what was applied.
        let pruned = self.let_go(&work.key, Order::Follow(&work, &spec), &mut record, is_dropped).await;
        let named: HashSet<_> = manifests.iter().map(Manifest::id).collect();
        memory.retain(|id, _| named.contains(id));
        self.tracker.untrack(
            &work.key,
            &named.into_iter().chain(record.entries.iter().map(|entry| entry.id.clone())).collect(),
        );

        if patience.withholds(&outcomes, stored.generation, stored.is_applied(), Instant::now()) {
            let fault = outcomes.into_iter().find_map(|outcome| outcome.failure);
            return Err(Error::Transport(fault.map(|fault| fault.message).unwrap_or_default()));
        }
        let has_failed = outcomes
            .iter()
            .any(|outcome| outcome.failure.as_ref().is_some_and(|failure| !policy::is_ruling(failure)));
        let due = outcomes.iter().filter_map(|outcome| outcome.retry_at).min();
        self.outbox.send(
            &work,
            Finding::Tried(manifests.into_iter().map(|manifest| manifest.meta).zip(outcomes).collect()),
        );
        if has_failed {
            return Err(Error::NotYet("a manifest was refused".to_owned()));
        }
        pruned.map(|_| due.map(|due| due.saturating_duration_since(Instant::now())).into())
    }

    async fn open_record(
        &self,
        work: &Meta,
        mark: &Mark,
        stored: &StoredWork,
        spec: &ManifestWorkSpec,
        had_one: bool,
        is_dropped: impl Fn(&AppliedResource) -> bool,
    ) -> Result<OpenRecord> {
        // A cache that is out of date looks just like a hub that was set back.
        if !self.ledger.continues(work, mark) {
            self.works.confirm(work).await?;
        }
        let lost = had_one && self.ledger.find(&work.key).is_none();
        let is_evictable = spec
            .delete_option
            .as_ref()
            .is_none_or(|option| option.propagation_policy == PropagationPolicy::Foreground);
        let mut record = self.ledger.open(work, mark, &stored.labels, is_evictable).await?;
        if record.meta.deleting {
            self.abandon(&work.key, &mut record).await?;
            return Err(Error::NotYet("the work's record is being deleted".to_owned()));
        }
        self.take_over(work, &mut record).await?;
        if lost {
            self.warn(
                &record.meta,
                "RecordLost",
                "the record had vanished and is made anew; no object was deleted",
            );
        }
        if !self.ledger.continues(work, mark) && record.entries.iter().any(&is_dropped) {
            let note = "the work was replaced or set back on the hub; the objects that it no longer lists stay, unmanaged";
            self.warn(&record.meta, "ObjectsLeftBehind", note);
            self.let_go(&work.key, Order::Keep, &mut record, is_dropped).await?;
        }
        self.ledger.bind(&mut record, work, mark, is_evictable).await?;
        Ok(record)
    }

    /// An object is on the record before it is created, so that no crash can leave one that nothing knows of.
    async fn apply_all(
        &self,
        work: &Key,
        stored: &StoredWork,
        manifests: &[Manifest],
        record: &mut OpenRecord,
        memory: &mut Memory,
    ) -> Result<Vec<Outcome>> {
        let (digests, mut steps) = (record.digests.clone(), Vec::new());
        for manifest in manifests {
            steps.push(match &manifest.task {
                Ok(task) => {
                    let mut past = stored.past(manifest, task, memory, &digests);
                    let look = self.look(work, &manifest.id(), task, memory).await?;
                    if task.policy.is_some() && matches!(look, Look::Read { live: Some(_), .. }) {
                        past.recorded = self.recorded(stored, record, &manifest.id());
                    }
                    // It has probably finished and gone before its end was seen, and must not run twice.
                    past.is_frozen |=
                        look.is_missing() && task.deletes_itself() && record.has_created(&manifest.id());
                    if look.is_missing() && task.is_recorded() && !past.is_frozen {
                        record.note(manifest.id(), &manifest.meta.version, "");
                    }
                    Ok::<(&Task, Past, Look), _>((task, past, look))
                }
                Err(why) => Err(why),
            });
        }
        self.ledger.save(record).await?;

        let mut outcomes = Vec::new();
        for (manifest, step) in manifests.iter().zip(steps) {
            outcomes.push(match step {
                Ok((task, past, look)) => {
                    let outcome = self.apply(&manifest.id(), task, look, &past, memory).await?;
                    if let Presence::Exists(uid) = &outcome.presence
                        && outcome.failure.as_ref().is_none_or(policy::is_drift)
                        && task.is_recorded()
                        && !past.is_frozen
                    {
                        record.note(manifest.id(), &manifest.meta.version, uid);
                    }
                    outcome
                }
                Err(why) => Outcome::failed(why),
            });
        }
        self.ledger.save(record).await?;
        // A passing failure must not make an old manifest count as new.
        let kept = manifests.iter().zip(&outcomes).filter_map(|(manifest, outcome)| {
            let is_unwritten = outcome.failure.is_some() || manifest.is_read_only();
            let earlier = || write::digest_of(&manifest.id(), &digests).filter(|_| is_unwritten);
            outcome.digest.clone().or_else(earlier)
        });
        self.ledger.remember(record, kept.collect()).await?;
        Ok(outcomes)
    }

    fn recorded(
        &self,
        work: &StoredWork,
        own: &OpenRecord,
        id: &ResourceIdentifier,
    ) -> Option<(AppliedResource, Option<Box<str>>)> {
        match own.entries.iter().find(|entry| entry.id == *id) {
            Some(entry) => Some((entry.clone(), write::digest_of(id, &own.digests))),
            None => self.ledger.sibling_entry(work.labels.as_ref()?.get(BINDING_LABEL)?, id),
        }
    }

    async fn clean_up(&self, work: &Meta, stored: &StoredWork) -> Result<()> {
        if !work.has_finalizer(CLEANUP_FINALIZER) {
            return Ok(());
        }
        match self.ledger.read(&work.key).await? {
            // Its record stays, so that no other work deletes a Namespace around its objects.
            Some(record) if stored.is_swept_away => self.ledger.spare_from_eviction(&record.meta).await?,
            Some(mut record) => {
                match self.admit(work, stored).await? {
                    Some(mark) => self.empty_record(work, &mark, stored, &mut record).await?,
                    None if stored.orphans_everything() || self.is_leaving().await? => {
                        self.let_go(&work.key, Order::Keep, &mut record, |_| true).await?;
                    }
                    None => {
                        self.outbox.send(work, Finding::Held);
                        return Ok(());
                    }
                }
                self.ledger.close(&record.meta).await?;
            }
            None => {}
        }
        self.works.remove_finalizers(work, &[CLEANUP_FINALIZER]).await
    }

    /// Fails, after saying why in the work's status, while anything is left.
    async fn empty_record(
        &self,
        work: &Meta,
        mark: &Mark,
        stored: &StoredWork,
        record: &mut OpenRecord,
    ) -> Result<()> {
        let spec = stored.spec()?;
        self.take_over(work, record).await?;
        // Deleting a work that never ran here is no order about what an earlier one of its name applied.
        let order = if self.ledger.continues(work, mark) { Order::Follow(work, &spec) } else { Order::Keep };
        let error = match self.let_go(&work.key, order, record, |_| true).await {
            Ok(true) => return Ok(()),
            Err(error) if error.is_race() => return Err(error),
            Err(error) => error,
            Ok(false) => Error::NotYet(format!(
                "waiting for {} to go",
                record.entries.first().map_or("objects", |entry| &entry.id.name)
            )),
        };
        let status = status::deleting(&error.to_string(), &stored.status, work.generation, Timestamp::now());
        self.works.update_status(work, &stored.status, &status).await?;
        Err(error)
    }

    pub fn warn(&self, record: &Meta, reason: &'static str, note: &str) {
        tracing::warn!(record = %record.key, reason, note);
        self.events.warning(self.ledger.records.live().kind(), record, &Refusal::new(reason, note));
    }
}

impl StoredWork {
    fn is_applied(&self) -> bool {
        self.has_applied(&self.status.conditions)
    }

    fn has_applied(&self, among: &[Condition]) -> bool {
        conditions::current(among, APPLIED, self.generation).is_some_and(Condition::is_true)
    }

    /// A complete work takes no new spec, and its status goes on describing the one that ran.
    fn is_edited_after_completion(&self) -> bool {
        conditions::is_true(&self.status.conditions, COMPLETE)
            && conditions::current(&self.status.conditions, APPLIED, self.generation).is_none()
    }

    fn past<'a>(
        &'a self,
        manifest: &Manifest,
        task: &Task,
        memory: &Memory,
        digests: &'a [Box<str>],
    ) -> Past<'a> {
        let reported =
            status::earlier(&self.status, &manifest.meta).map_or(&[][..], |report| &report.conditions);
        // The hub may be out of reach, and not know of it yet.
        let remembered = memory.get(&manifest.id()).and_then(|known| known.outcome.completion());
        let completion = completion_in(reported).or(remembered);
        let completion = completion.filter(|_| task.can_complete()).cloned();
        Past {
            was_applied: self.is_applied() || self.has_applied(reported),
            is_frozen: completion.is_some() || conditions::is_true(&self.status.conditions, COMPLETE),
            completion,
            digests,
            salt: self.salt.as_deref(),
            recorded: None,
        }
    }
}
