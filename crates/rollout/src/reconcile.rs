use std::cmp::Ordering;
use std::time::Duration;

use hub_core::api::placement::{Failure, TrackRecord};
use hub_core::records::{Binding, Placement, Progress, Revision, Standing, latest_policy, latest_revision};
use hub_core::rollout_policy::Governing;
use hub_core::{Error, Key, Meta, Next, Reconciler, Result, Timestamp, Turn, write_a_turn};

use crate::Rollout;
use crate::plan::{self, Goal, Pair, Step};
use crate::trial::Loaded;

impl Reconciler for Rollout {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(placement) = self.placements.get(key).filter(|placement| !placement.meta.deleting) else {
            self.clocks.lock().remove(key);
            return Ok(Next::Idle);
        };
        let asked = placement.record()?;
        let spec = &asked.spec;
        let policies = self.policies.children_of(key);
        let Some(policy) = latest_policy(&policies)? else { return Ok(Next::Idle) };
        // The placement's status says why nothing moves.
        if policy.record()?.policy != spec.policy {
            return Ok(Next::Idle);
        }
        let newest = self.newest(key, asked).await?;
        self.clear_doubts(key).await?;
        let (bindings, governing) =
            (self.bindings.children_of(key), Governing::of(&self.terms, &asked.labels)?);
        let (record, deadline) = self.judge(&placement, &governing, newest.as_ref(), &bindings).await?;
        let target = match record.standing {
            None => newest,
            Some(_) => record
                .returning_to()
                .filter(|_| !asked.is_paused)
                .and_then(|good| self.load(key, &good.revision, &good.overrides)),
        };
        let (now, overrides) =
            (Timestamp::now(), target.as_ref().map(|it| it.overrides.clone()).unwrap_or_default());
        let (gates, is_staged) = (governing.gates(now), asked.is_staged());
        let wanted = bindings.iter().map(|cached| Ok(overrides.in_cache(&self.clusters, cached.record()?)));
        let wanted: Vec<_> = wanted.collect::<Result<_>>()?;
        let head =
            target.as_ref().and_then(|target| self.revisions.get(&key.sibling(&target.edition.revision)));
        let hash = head.as_ref().and_then(|head| head.record().ok()?.head_hash.as_deref());
        let is_undone = asked.rollback.as_ref().is_some_and(|undo| Some(&*undo.to) == hash);
        let pairs = bindings.iter().zip(&wanted).map(|(cached, overrides)| {
            let binding = cached.record()?;
            let standing = Standing::in_cache(&self.clusters, &binding.cluster);
            let is_returning = target.as_ref().is_some_and(|target| match record.standing() {
                Some(failure) => self.is_returning(key, binding, target, failure),
                None => !is_staged && is_taken_back(binding, target, is_undone, &record),
            });
            let is_excused =
                target.as_ref().is_some_and(|target| record.excused.has(&target.edition, &binding.cluster));
            let must_wait =
                !is_returning && (is_staged || gates.in_cache(&self.clusters, &binding.cluster).is_some());
            Ok(Pair { binding, deleting: cached.meta.deleting, standing, overrides, must_wait, is_excused })
        });
        let pairs: Vec<Pair> = pairs.collect::<Result<_>>()?;
        let goal = Goal {
            spec,
            policy_snapshot: &policy.meta.key.name,
            scheduled: policy.record()?.chosen_count(),
            revision: target.as_ref().map(|target| &*target.edition.revision),
            is_rollback: record.returning_to().is_some(),
            apply_strategy: spec.strategy.applying(),
        };
        let plan = plan::plan(&goal, &pairs, now);

        if plan.steps.iter().any(|(_, step)| *step == Step::Remove) {
            self.placements.confirm(&placement.meta).await?;
        }
        let released = plan.steps.iter().filter(|(_, step)| *step == Step::Release).map(|(at, _)| pairs[*at]);
        let dropped = released.flat_map(|Pair { binding, overrides, .. }| {
            let is_new_revision = goal.revision != Some(&binding.resource_snapshot);
            let gone = binding.overrides.keys().filter(|old| !overrides.keys().any(|new| new == *old));
            gone.map(move |snapshot| (snapshot, is_new_revision))
        });
        self.book.confirm_dropped(dropped.collect()).await?;
        let writes =
            plan.steps.iter().map(|&(at, step)| self.take(step, &goal, &bindings[at].meta, pairs[at]));
        if write_a_turn(writes.collect()).await? == Turn::Yielded {
            return Ok(Next::After(Duration::ZERO));
        }
        let window = gates.recheck_after().filter(|_| plan.waits_for_window && !is_staged);
        Ok([plan.recheck_after, deadline, window].into_iter().flatten().min().into())
    }
}

impl Rollout {
    /// What a rolling update is to roll out. None if no cluster is to move.
    async fn newest(&self, key: &Key, placement: &Placement) -> Result<Option<Loaded>> {
        let revisions = self.revisions.children_of(key);
        let Some(head) = latest_revision(&revisions)?.filter(|_| !placement.waits_for_a_person()) else {
            return Ok(None);
        };
        let Ok(overrides) = self.book.applicable(key, &head.meta).await? else { return Ok(None) };
        Ok(Some(Loaded { edition: overrides.edition(head)?, overrides }))
    }

    /// Whether a rollback has something to take back there. A cluster that is merely behind waits like any other.
    fn is_returning(&self, placement: &Key, binding: &Binding, good: &Loaded, failure: &Failure) -> bool {
        let index = Revision::index_of;
        let has_failed = match index(&binding.resource_snapshot).cmp(&index(&good.edition.revision)) {
            Ordering::Greater => true,
            Ordering::Less => *binding.resource_snapshot == *failure.revision,
            Ordering::Equal => {
                binding.overrides.keys().any(|own| !good.edition.overrides.keys().any(|key| key == own))
                    || self
                        .load(placement, &failure.revision, &failure.overrides)
                        .is_some_and(|bad| self.has(binding, &bad))
            }
        };
        has_failed && binding.is_chosen() && !self.has(binding, good)
    }

    async fn take(&self, step: Step, goal: &Goal<'_>, binding: &Meta, pair: Pair<'_>) -> Result<()> {
        let cluster = &*pair.binding.cluster;
        self.in_doubt.lock().insert(binding.key.clone());
        if step == Step::Remove {
            if Standing::of(self.clusters.refresh(&Key::named(cluster)).await?.as_ref()) != pair.standing {
                return Err(Error::NotYet(format!("the cluster {cluster} has changed")));
            }
            self.bindings.delete(binding).await?;
            tracing::info!(binding = %binding.key, cluster, "binding removed");
        } else {
            let release = goal.release(&pair);
            self.bindings.set_fields(binding, release.fields(step == Step::Release)).await?;
            tracing::debug!(binding = %binding.key, cluster, revision = release.revision, ?step, "binding moved");
        }
        self.in_doubt.lock().remove(&binding.key);
        Ok(())
    }

    async fn clear_doubts(&self, placement: &Key) -> Result<()> {
        let mut doubted: Vec<Key> = {
            let mut in_doubt = self.in_doubt.lock();
            in_doubt.retain(|key| self.bindings.get(key).is_some());
            in_doubt.iter().cloned().collect()
        };
        doubted.retain(|key| {
            self.bindings.get(key).is_some_and(|binding| binding.parent.as_deref() == Some(placement))
        });
        for key in doubted {
            self.bindings.refresh(&key).await?;
            self.in_doubt.lock().remove(&key);
        }
        Ok(())
    }
}

/// Whether a person takes a release back there: by an undo, or by giving a failing cluster the good content again.
fn is_taken_back(binding: &Binding, target: &Loaded, is_undone: bool, record: &TrackRecord) -> bool {
    let is_good = record.good.as_ref().is_some_and(|good| good.id == target.edition.id);
    let is_mended = is_good && matches!(binding.progress, Progress::Pending | Progress::Failed);
    binding.is_chosen()
        && binding.is_delivered()
        && (is_mended || (is_undone && *binding.resource_snapshot != *target.edition.revision))
}
